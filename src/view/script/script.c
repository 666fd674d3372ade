#include "view/script/script.h"

#include "analysis/file/stream.h"
#include "base/text.h"
#include "base/workers.h"
#include "view/script/printer.h"

enum {
	PREFETCH_BYTES = 512
};

struct script_job {
	struct script script;
	struct printer printers[WORKERS_MAX]; /* each is set up when its thread first needs it */
};

static void job_deinit(struct script_job *job)
{
	for (size_t i = 0; i < ARRAY_SIZE(job->printers); i++) {
		if (job->printers[i].resolver)
			resolver_destroy(job->printers[i].resolver);
		if (job->printers[i].locations)
			location_texts_destroy(job->printers[i].locations);
	}
	if (job->script.tracepoints)
		tracepoints_destroy(job->script.tracepoints);
	selection_deinit(&job->script.selection);
	free(job->script.layouts);
}

static struct error *lay_out_events(struct script *script)
{
	const struct schema *schema = &script->analysis->recording->schema;
	const struct script_options *options = script->options;

	TRY_ALLOC(script->layouts = calloc(schema->events.count + 1, sizeof(*script->layouts)));
	for (size_t i = 0; i < schema->events.count; i++) {
		const struct event *event = schema->events.items[i];
		struct event_layout *layout = &script->layouts[i];
		bool has_stack =
			event->attr.sample_type & WIRE_SAMPLE_CALLCHAIN && !options->hide_stacks;
		int name_width = (int)text_escaped_length(event->name);

		layout->fields = field_choice_for_event(&options->fields, event, has_stack);
		layout->shows_stack = has_stack && layout->fields & FIELD_IP;
		script->event_name_width = MAX(script->event_name_width, name_width);
	}
	return NULL;
}

static struct error *print_batch(void *context, unsigned worker, const struct raw_record *records,
				 size_t count, struct output *text)
{
	struct script_job *job = context;
	const struct analysis *analysis = job->script.analysis;
	struct printer *printer = &job->printers[worker];

	if (!printer->resolver)
		TRY(resolver_create(&analysis->model, analysis->recording->header.architecture,
				    &printer->resolver));
	if (!printer->locations)
		TRY(location_texts_create(job->script.options, &printer->locations));
	printer->script = &job->script;
	printer->text = text;
	for (const struct raw_record *raw = records; raw < records + count; raw++) {
		/* Another thread may have read it. */
		if (raw + 1 < records + count)
			for (size_t at = 0; at < MIN(raw[1].size, PREFETCH_BYTES); at += CACHE_LINE)
				__builtin_prefetch(raw[1].bytes + at);
		if (raw->type == WIRE_RECORD_SAMPLE)
			TRY(print_sample(printer, raw));
		else
			print_side_record(printer, raw);
	}
	return NULL;
}

/* For options under which a line depends on those before it. */
static struct error *print_one_by_one(struct script_job *job, struct output *output)
{
	AUTO(stream) struct stream *stream = NULL;
	const struct raw_record *raw;

	TRY(stream_create(job->script.analysis, &stream));
	while (!output->errno_value) {
		TRY(stream_next(stream, &raw));
		if (!raw)
			break;
		TRY(print_batch(job, 0, raw, 1, output));
	}
	return output_flush(output);
}

struct error *script_print(const struct analysis *analysis, const struct script_options *options,
			   struct output *output, struct script_counts *printed)
{
	CLEANUP(job_deinit) struct script_job job = { .script = { analysis, options } };

	TRY(selection_init(&job.script.selection, &options->filter, analysis));
	/* With perf's flags and perf's file, the samples are those that perf would print. */
	job.script.selection.filter.ignores_inlined = options->inlines != SCRIPT_INLINES_ALL;
	if (!options->filter.time_spent && !recording_part(analysis->recording, PART_RECORDER))
		job.script.selection.by_spans = false;
	TRY(tracepoints_create(analysis->recording, &job.script.tracepoints));
	tracepoints_name_functions(job.script.tracepoints, analysis_name_kernel_function,
				   (void *)analysis);
	TRY(lay_out_events(&job.script));
	if (options->relative_time || options->delta_time)
		TRY(print_one_by_one(&job, output));
	else
		TRY(stream_print(analysis, print_batch, &job, output));
	*printed = (struct script_counts){ 0 };
	for (size_t i = 0; i < ARRAY_SIZE(job.printers); i++) {
		printed->samples += job.printers[i].counts.samples;
		printed->cut_stacks += job.printers[i].counts.cut_stacks;
	}
	return NULL;
}
