#include "perfline/samples.h"

#include "analysis/aggregate/naming.h"
#include "analysis/file/stream.h"
#include "api/boundary.h"
#include "api/frame.h"
#include "api/function_ids.h"
#include "api/recording.h"

struct perfline_sample {
	struct sample decoded;
	struct resolved_sample resolved;
	VECTOR(struct perfline_frame) frames;
};

struct perfline_samples {
	const struct schema *schema;
	const struct selection *span;
	struct aggregate_options wanted;
	struct stream *stream;
	struct resolver *resolver;
	struct function_ids function_ids;
	struct perfline_sample current;
};

static struct error *samples_init(struct perfline_samples *samples,
				  const struct perfline_recording *recording,
				  const struct perfline_samples_options *given)
{
	const struct analysis *analysis = analysis_of(recording);
	struct perfline_samples_options options;

	TRY(options_copy(&options, sizeof(options), given));
	TRY(frame_flags_apply(options.frame_flags, &samples->wanted));
	samples->schema = &analysis->recording->schema;
	samples->span = &recording->span;
	TRY(stream_create(analysis, &samples->stream));
	return resolver_create(&analysis->model, analysis->recording->header.architecture,
			       &samples->resolver);
}

struct perfline_error *perfline_samples_create(const struct perfline_recording *recording,
					       const struct perfline_samples_options *options,
					       struct perfline_samples **samples)
{
	*samples = calloc(1, sizeof(**samples));
	struct error *error =
		*samples ? samples_init(*samples, recording, options) : error_no_memory();

	if (error)
		perfline_samples_destroy(TAKE(*samples));
	return public_error(error);
}

void perfline_samples_destroy(struct perfline_samples *samples)
{
	if (!samples)
		return;
	stream_destroy(samples->stream);
	resolver_destroy(samples->resolver);
	function_ids_deinit(&samples->function_ids);
	vector_deinit(&samples->current.frames);
	free(samples);
}

static struct error *add_address(struct perfline_samples *samples, const struct stack_address *at)
{
	struct location location = address_location(&samples->current.resolved, at);
	struct location_frame found[SOURCE_FRAMES_MAX];
	size_t count =
		location_frames(location, at->is_return,
				aggregate_frames_flags(&samples->wanted) & ~FRAMES_BOUNDS, found);
	struct perfline_frame frame = { .object = "[unknown]",
					.offset = frame_code(location, at->is_return).offset,
					.kind = CODE_UNMAPPED,
					.in_kernel = at->in_kernel };

	if (location.object) {
		frame.object = object_path(location.object);
		frame.build_id = object_build_id(location.object);
		frame.kind = kind_of_code(location.object);
	}
	for (size_t i = 0; i < count; i++) {
		frame.function = found[i].function.name;
		frame.linkage_name = found[i].function.linkage_name;
		frame.file = found[i].file;
		frame.line = found[i].line;
		frame.inlined = i + 1 < count;
		TRY(function_ids_find(&samples->function_ids, location.object, &found[i].function,
				      frame.inlined, &frame.function_id));
		TRY_ALLOC(vector_push(&samples->current.frames, frame));
	}
	return NULL;
}

static struct error *resolve(struct perfline_samples *samples)
{
	struct resolved_sample *resolved = &samples->current.resolved;

	samples->current.frames.count = 0;
	resolver_sample(samples->resolver, &samples->current.decoded, resolved);
	if (samples->wanted.stacks)
		TRY(resolver_stack(samples->resolver, resolved, 0));
	else
		resolved->stack_end = STACK_END_UNKNOWN;
	for (size_t i = 0; i < resolved->depth; i++)
		TRY(add_address(samples, &resolved->addresses[i]));
	return resolved->depth ? NULL : add_address(samples, &resolved->leaf);
}

static struct error *advance(struct perfline_samples *samples,
			     const struct perfline_sample **sample)
{
	const struct raw_record *raw;

	/* The recording has a notice of the samples that cannot be decoded. */
	do {
		TRY(stream_next(samples->stream, &raw));
		if (!raw)
			return NULL;
	} while (raw->type != WIRE_RECORD_SAMPLE ||
		 !sample_decode(samples->schema, raw, &samples->current.decoded) ||
		 !selection_has_time(samples->span, samples->current.decoded.origin.time));
	TRY(resolve(samples));
	*sample = &samples->current;
	return NULL;
}

struct perfline_error *perfline_samples_next(struct perfline_samples *samples,
					     const struct perfline_sample **sample)
{
	*sample = NULL;
	return public_error(advance(samples, sample));
}

uint64_t perfline_sample_time(const struct perfline_sample *sample)
{
	return sample->decoded.origin.time;
}

size_t perfline_sample_event(const struct perfline_sample *sample)
{
	return sample->decoded.origin.event->index;
}

const char *perfline_sample_core_type(const struct perfline_sample *sample)
{
	return sample->decoded.origin.event->core_type;
}

uint64_t perfline_sample_period(const struct perfline_sample *sample)
{
	return sample->decoded.period;
}

uint64_t perfline_sample_ip(const struct perfline_sample *sample)
{
	return sample->decoded.ip;
}

int perfline_sample_cpu(const struct perfline_sample *sample)
{
	return sample->decoded.origin.cpu <= INT32_MAX ? (int)sample->decoded.origin.cpu : -1;
}

pid_t perfline_sample_pid(const struct perfline_sample *sample)
{
	return sample->decoded.origin.pid;
}

pid_t perfline_sample_tid(const struct perfline_sample *sample)
{
	return sample->decoded.origin.tid;
}

const char *perfline_sample_task_name(const struct perfline_sample *sample)
{
	return sample->resolved.moment.name;
}

const struct perfline_task *perfline_sample_task(const struct perfline_sample *sample)
{
	return (const void *)sample->resolved.moment.task;
}

const struct perfline_image *perfline_sample_image(const struct perfline_sample *sample)
{
	return (const void *)sample->resolved.moment.image;
}

size_t perfline_sample_frame_count(const struct perfline_sample *sample)
{
	return sample->frames.count;
}

const struct perfline_frame *perfline_sample_frame_at(const struct perfline_sample *sample,
						      size_t index)
{
	return index < sample->frames.count ? &sample->frames.items[index] : NULL;
}

bool perfline_sample_is_cut(const struct perfline_sample *sample)
{
	return stack_end_is_cut(sample->resolved.stack_end);
}
