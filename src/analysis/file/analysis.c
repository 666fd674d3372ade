#include "analysis/file/analysis.h"

#include <stdio.h>

#include "analysis/model/execs.h"
#include "analysis/model/gaps.h"
#include "analysis/model/task_part.h"
#include "base/text.h"
#include "base/workers.h"
#include "format/container.h"
#include "format/parts/name_gaps.h"

static struct error *init_model(struct analysis *analysis, struct symbols_options options)
{
	const struct recording_header *header = &analysis->recording->header;

	options.kernel_release = header->kernel_release;
	options.architecture = header->architecture;
	options.simpleperf = (struct simpleperf_section){ header->simpleperf_files.bytes,
							  header->simpleperf_files.size,
							  header->simpleperf_files.id ==
								  FEATURE_SIMPLEPERF_PROTO_FILES };
	TRY(model_init(&analysis->model, &options));
	vector_for_each(part, &header->parts)
		if (part->kind == PART_NAMES)
			TRY(symbols_add_stored_names(
				analysis->model.symbols,
				&(struct names_part){ part->bytes, part->size, part->version,
						      part->time_shift, part->start_time }));

	const char *problem = symbols_stored_names_problem(analysis->model.symbols);

	if (problem)
		TRY_ALLOC(notices_add(&analysis->notices,
				      "Names come from the files on this machine instead.", "%s",
				      problem));
	vector_for_each(entry, &header->build_ids)
		if (entry->cpumode != WIRE_MISC_GUEST_KERNEL &&
		    entry->cpumode != WIRE_MISC_GUEST_USER)
			TRY(model_know_build_id(&analysis->model, entry->path, &entry->id));
	return NULL;
}

/* The name went with the COMM. The kernel takes it from the program's path, as we do here. */
static struct error *apply_hidden_exec(struct timeline *timeline, const struct record *mapping)
{
	const char *file = text_base_name(mapping->mmap.path);
	bool is_program = mapping->mmap.path[0] == '/' && !strstr(file, ".so");
	char name[16];

	if (is_program)
		snprintf(name, sizeof(name), "%s", file);
	else
		snprintf(name, sizeof(name), ":%d", mapping->mmap.tid);
	return timeline_exec(timeline, record_subject(mapping), name, IMAGE_EXEC_INFERRED);
}

static struct error *apply(struct analysis *analysis, const struct record *record,
			   enum verdict verdict)
{
	struct timeline *timeline = analysis->model.timeline;

	switch (verdict) {
	case VERDICT_REPEAT:
		return NULL;
	case VERDICT_EXEC:
		return timeline_exec(timeline, record_subject(record), record->comm.name,
				     IMAGE_EXEC_INFERRED);
	case VERDICT_DOUBTFUL:
		analysis->execs.doubtful++;
		return timeline_rename(timeline, record_subject(record), record->comm.name, true);
	case VERDICT_HIDDEN_EXEC:
		TRY(apply_hidden_exec(timeline, record));
		break;
	case VERDICT_AS_RECORDED:
		break;
	}
	return model_apply(&analysis->model, record, NULL);
}

static struct error *sight_before(struct analysis *analysis, size_t *next, uint64_t time)
{
	for (; *next < analysis->recording->sightings.count; ++*next) {
		const struct sighting *sighting = &analysis->recording->sightings.items[*next];

		if (sighting->time >= time && time != TIME_NEVER)
			break;
		TRY(timeline_sight(analysis->model.timeline,
				   (struct when){ sighting->time, sighting->pid, sighting->tid }));
	}
	return NULL;
}

struct replay {
	size_t record;
	size_t sighting;
	size_t piece; /* the last that has begun */
};

/* Crosses the gaps before the next record, and takes the preambles that end them. */
static struct error *cross_gaps(struct analysis *analysis, struct replay *next)
{
	const struct recording *recording = analysis->recording;
	const struct record *records = recording->lifecycle.items;
	size_t count = recording->lifecycle.count;

	for (; next->piece + 1 < recording->pieces.count; next->piece++) {
		const struct piece *piece = &recording->pieces.items[next->piece + 1];
		size_t first = next->record;

		if (first < count && records[first].origin.time < piece->start_time)
			break;
		if (piece->continues)
			continue;
		while (next->record < count &&
		       records[next->record].origin.time == piece->start_time)
			next->record++;
		TRY(sight_before(analysis, &next->sighting, piece->start_time));
		TRY(model_cross_gap(&analysis->model, piece - 1, piece,
				    count ? records + first : NULL, next->record - first));
	}
	return NULL;
}

static struct error *build_timeline(struct analysis *analysis)
{
	const struct recording *recording = analysis->recording;
	struct timeline *timeline = analysis->model.timeline;
	AUTO_FREE uint8_t *verdicts = calloc(recording->lifecycle.count + 1, 1);
	struct replay next = { 0 };

	TRY_ALLOC(verdicts);
	TRY(execs_judge(recording, analysis->threads, verdicts));
	for (;;) {
		TRY(cross_gaps(analysis, &next));
		size_t i = next.record++;

		if (i == recording->lifecycle.count)
			break;
		const struct record *record = &recording->lifecycle.items[i];

		if (i % 4096 == 4095)
			TRY(progress_report(&analysis->progress, "following tasks", i,
					    recording->lifecycle.count));
		TRY(sight_before(analysis, &next.sighting, record->origin.time));
		TRY(apply(analysis, record, verdicts[i]));
	}
	TRY(sight_before(analysis, &next.sighting, TIME_NEVER));
	timeline_settle(timeline);
	for (size_t id = 0; id < timeline_image_count(timeline); id++) {
		analysis->execs.flagged +=
			timeline_image(timeline, id)->origin == IMAGE_EXEC_FLAGGED;
		analysis->execs.inferred +=
			timeline_image(timeline, id)->origin == IMAGE_EXEC_INFERRED;
	}
	TRY_ALLOC(name_gaps_load(recording_part(recording, PART_NAME_GAPS), &analysis->notices));
	return task_parts_load(recording->header.parts.items, recording->header.parts.count,
			       timeline, &analysis->notices);
}

static struct error *open_once(const struct analysis_options *options, struct analysis **analysis,
			       bool *index_is_stale)
{
	AUTO(analysis) struct analysis *opened = calloc(1, sizeof(*opened));

	TRY_ALLOC(opened);
	opened->threads = workers_count(options->recording.threads);
	opened->progress = options->recording.progress;
	TRY(recording_open(&options->recording, &opened->recording));
	TRY_ALLOC(notices_add_all(&opened->notices, &opened->recording->notices));
	TRY(init_model(opened, options->symbols));
	struct error *error = build_timeline(opened);

	*index_is_stale = recording_index_is_stale(opened->recording);
	TRY(error);
	TRY(missed_load(&opened->missed, opened->recording, &opened->notices));
	*analysis = TAKE(opened);
	return NULL;
}

struct error *analysis_open(const struct analysis_options *options, struct analysis **analysis)
{
	struct analysis_options without_index = *options;
	bool index_is_stale = false;
	struct error *error = open_once(options, analysis, &index_is_stale);

	if (!error || !index_is_stale)
		return error;
	error_destroy(error);
	without_index.recording.uses_index = false;
	return open_once(&without_index, analysis, &index_is_stale);
}

void analysis_destroy(struct analysis *analysis)
{
	if (!analysis)
		return;
	missed_deinit(&analysis->missed);
	model_deinit(&analysis->model);
	recording_destroy(analysis->recording);
	notices_deinit(&analysis->notices);
	free(analysis);
}

struct sample_pass {
	const struct analysis *analysis;
	sample_chunk_visitor *visit;
	void *context;
	struct resolver *resolvers[WORKERS_MAX];
};

static struct error *visit_samples(void *context, size_t chunk, unsigned worker,
				   struct record_walk walk)
{
	struct sample_pass *pass = context;
	const struct analysis *analysis = pass->analysis;
	struct resolver **resolver = &pass->resolvers[worker];

	if (!*resolver)
		TRY(resolver_create(&analysis->model, analysis->recording->header.architecture,
				    resolver));
	return pass->visit(pass->context, (struct sample_chunk){ chunk, worker, walk, *resolver });
}

struct error *analysis_for_each_chunk(const struct analysis *analysis, unsigned threads,
				      sample_chunk_visitor *visit, void *context)
{
	return analysis_loop_over_chunks(analysis, (struct chunk_loop){ threads }, visit, context);
}

struct error *analysis_loop_over_chunks(const struct analysis *analysis, struct chunk_loop loop,
					sample_chunk_visitor *visit, void *context)
{
	struct sample_pass pass = { analysis, visit, context };

	loop.progress = analysis->progress;
	loop.stage = "reading samples";
	struct error *error =
		recording_for_each_chunk(analysis->recording, loop, visit_samples, &pass);

	for (size_t i = 0; i < ARRAY_SIZE(pass.resolvers); i++)
		resolver_destroy(pass.resolvers[i]);
	return error;
}

const char *analysis_name_kernel_function(void *context, uint64_t address, uint64_t *start)
{
	const struct analysis *analysis = context;
	const struct mapping *mapping =
		space_find(timeline_kernel_space(analysis->model.timeline), address);
	struct location location;
	struct symbol symbol;

	if (!mapping)
		return NULL;
	location = (struct location){ mapping->object, address - mapping->start + mapping->offset };
	if (!location_symbol(location, &symbol))
		return NULL;
	*start = address - (location.offset - symbol.start);
	return symbol.name;
}
