/* What the records other than samples do to a live stage's model. */
#include "analysis/live/moved_libraries.h"
#include "analysis/live/stage/state.h"
#include "format/write/encode.h"
#include "symbols/find/capture.h"

static void capture(struct object *object, const struct record *record)
{
	object_capture(object,
		       &(struct mapper){ record->mmap.pid, record->mmap.tid, record->mmap.start,
					 record->mmap.start + record->mmap.length,
					 record->origin.time });
}

/* A file is known by its record alone. Anonymous code belongs to an image, and waits its turn. */
static struct error *capture_file(struct live_stage *stage, struct record *record)
{
	struct object_key key = model_object_key(&stage->model, record);
	bool has_identity = key.build_id.size || key.inode || record->type == WIRE_RECORD_MMAP;
	struct object *object;

	if (!record_maps_user_code(record) || !has_identity || key.path[0] != '/' ||
	    key.path[1] == '/')
		return NULL;
	TRY(stamper_note(&stage->stamper, record));
	key.generation = record->mmap.generation;
	TRY(symbols_object(stage->model.symbols, &key, &object));
	if (object_kind(object) == OBJECT_FILE)
		capture(object, record);
	return NULL;
}

static bool is_mapping(uint32_t type)
{
	return type == WIRE_RECORD_MMAP || type == WIRE_RECORD_MMAP2;
}

struct error *stage_note_arrival(void *context, const struct raw_record *raw)
{
	struct live_stage *stage = context;
	struct record record;

	if (!is_mapping(raw->type) && raw->type != WIRE_RECORD_COMM)
		return NULL;
	if (!record_decode(stage->options.schema, raw, &record))
		return NULL;
	if (!is_mapping(raw->type))
		return argument_reader_note(&stage->arguments, &record);
	argument_reader_note_mapping(&stage->arguments, &record);
	return capture_file(stage, &record);
}

static void note_exit(struct live_stage *stage, const struct record *record)
{
	struct moment moment;

	chain_maker_forget_thread(&stage->chains, record->task.tid);
	if (timeline_moment(stage->model.timeline, record_subject(record), &moment) &&
	    !moment.task->process->live_tasks)
		symbols_process_ended(stage->model.symbols, record->task.pid,
				      record_clock_now(stage->clock_offset));
}

static bool changes_model(uint32_t type)
{
	return is_mapping(type) || type == WIRE_RECORD_COMM || type == WIRE_RECORD_FORK ||
	       type == WIRE_RECORD_EXIT || type == WIRE_RECORD_KSYMBOL;
}

static struct error *change_model(struct live_stage *stage, struct record *record)
{
	struct object *mapped = NULL;

	if (!stage->first_exec && record->type == WIRE_RECORD_COMM &&
	    record->misc & WIRE_MISC_COMM_EXEC)
		stage->first_exec = record->origin.time;
	/* What /proc told of at the start is alive, so it is no reason to retire. */
	stage->changes += record->origin.time != 0;
	/* A mapping that is no later than the last change may rewrite a space in place. */
	if (record->origin.time <= stage->model_time && is_mapping(record->type))
		early_walks_drop(&stage->walks);
	/* The model cannot go back, so a record that missed its round takes effect now. */
	stage->model_time = record->origin.time = MAX(record->origin.time, stage->model_time);
	TRY(model_apply(&stage->model, record, &mapped));
	sweeper_note(&stage->sweeper, record);
	TRY(memory_sharers_note(&stage->sharers, record));
	if (mapped && record_maps_user_code(record))
		capture(mapped, record);
	TRY(runtimes_note(&stage->runtimes, stage->model.timeline, record, mapped));
	resolver_reset(stage->resolver);
	if (record->type == WIRE_RECORD_EXIT)
		note_exit(stage, record);
	if (record->type == WIRE_RECORD_FORK && record->origin.time &&
	    is_on_record_clock(&record->origin.event->attr))
		TRY(title_reader_note_fork(&stage->titles, record_subject(record)));
	return NULL;
}

struct error *stage_make_up_record(struct live_stage *stage, struct record *record)
{
	CLEANUP(output_deinit) struct output bytes = OUTPUT_TO_MEMORY;
	struct raw_record raw;

	if (!record_encode(&bytes, record))
		return NULL;
	TRY(output_flush(&bytes));
	struct record_walk walk = { (const uint8_t *)bytes.bytes,
				    (const uint8_t *)bytes.bytes + bytes.size };

	if (!record_walk_next(&walk, &raw) || !record_decode(stage->options.schema, &raw, record))
		return NULL;
	TRY(change_model(stage, record));
	TELL_CONSUMERS(stage, record, &raw, record);
	return NULL;
}

struct error *stage_take_record(struct live_stage *stage, const struct raw_record *raw)
{
	struct record record;
	bool of_kernel = raw->type < WIRE_RECORD_FIRST_OF_TOOLS;
	bool decoded = of_kernel && record_decode(stage->options.schema, raw, &record);

	stage->totals.malformed += of_kernel && !decoded;
	if (decoded && changes_model(record.type)) {
		stamper_apply(&stage->stamper, &record);
		if (record_only_moves_text(&stage->model, &record))
			return NULL;
		TRY(change_model(stage, &record));
	}
	TELL_CONSUMERS(stage, record, raw, decoded ? &record : NULL);
	struct record copy;

	for (size_t at = 0; decoded && memory_sharers_next(&stage->sharers, &record, &at, &copy);)
		TRY(stage_make_up_record(stage, &copy));
	return NULL;
}
