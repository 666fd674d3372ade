#include "view/info/info.h"

const char *info_form_name(enum recording_kind kind)
{
	static const char *const names[] = {
		[RECORDING_FILE] = "file",
		[RECORDING_PIPE] = "pipe",
		[RECORDING_DIRECTORY] = "directory",
		[RECORDING_PIECES] = "pieces",
	};

	return names[kind];
}

const char *info_field_name(unsigned bit)
{
	static const char *const names[] = {
		"ip",
		"tid",
		"time",
		"addr",
		"read",
		"callchain",
		"id",
		"cpu",
		"period",
		"stream_id",
		"raw",
		"branch_stack",
		"regs_user",
		"stack_user",
		"weight",
		"data_src",
		"identifier",
		"transaction",
		"regs_intr",
		"phys_addr",
		"aux",
		"cgroup",
		"data_page_size",
		"code_page_size",
		"weight_struct",
	};

	return bit < ARRAY_SIZE(names) ? names[bit] : NULL;
}

static struct error *sum_events(void *context, struct sample_chunk chunk)
{
	struct info *info = context;
	const struct recording *recording = info->analysis->recording;
	struct sample sample;

	while (record_walk_next_sample(&chunk.walk, &recording->schema, &sample)) {
		if (recording->has_chosen_span && (sample.origin.time < recording->chosen.first ||
						   sample.origin.time > recording->chosen.last))
			continue;
		info->samples++;
		info->events.items[sample.origin.event->index].samples++;
		info->events.items[sample.origin.event->index].period += sample.period;
	}
	return NULL;
}

struct error *info_init(struct info *info, const struct analysis *analysis)
{
	const struct timeline *timeline = analysis->model.timeline;

	*info = (struct info){ analysis };
	for (size_t id = 0; id < timeline_image_count(timeline); id++) {
		const struct image *image = timeline_image(timeline, id);

		if (image->origin == IMAGE_EXEC_FLAGGED || image->origin == IMAGE_EXEC_INFERRED)
			TRY_ALLOC(vector_push(&info->execs, image));
	}
	TRY_ALLOC(vector_extend(&info->events, analysis->recording->schema.events.count));
	return analysis_for_each_chunk(analysis, 1, sum_events, info);
}

void info_deinit(struct info *info)
{
	vector_deinit(&info->events);
	vector_deinit(&info->execs);
}
