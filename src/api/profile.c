#include "api/profile.h"

#include <errno.h>

#include "api/boundary.h"
#include "view/export/export.h"
#include "view/page/page.h"

static const struct profile_label *label_of(const struct perfline_stack *stack)
{
	return profile_label_of(stack->profile->inner, stack->row);
}

const struct perfline_notice *perfline_profile_notice_at(const struct perfline_profile *profile,
							 size_t index)
{
	return public_notice_at(&profile->notices, index);
}

const char *perfline_profile_event_name(const struct perfline_profile *profile)
{
	return profile->inner->events.items[profile->event].name;
}

uint64_t perfline_profile_sample_count(const struct perfline_profile *profile)
{
	return profile->sample_count;
}

uint64_t perfline_profile_weight(const struct perfline_profile *profile)
{
	return profile->weight;
}

bool perfline_profile_weighs_time(const struct perfline_profile *profile)
{
	return profile->inner->events.items[profile->event].unit == UNIT_NANOSECONDS;
}

size_t perfline_profile_function_count(const struct perfline_profile *profile)
{
	return profile->functions.count;
}

const struct perfline_function *perfline_profile_function_at(const struct perfline_profile *profile,
							     size_t index)
{
	return index < profile->functions.count ? &profile->functions.items[index] : NULL;
}

const struct perfline_frame *perfline_function_frame(const struct perfline_function *function)
{
	return function->frame;
}

uint64_t perfline_function_own_weight(const struct perfline_function *function)
{
	return function->own_weight;
}

uint64_t perfline_function_total_weight(const struct perfline_function *function)
{
	return function->total_weight;
}

size_t perfline_profile_stack_count(const struct perfline_profile *profile)
{
	return profile->inner->rows.count;
}

const struct perfline_stack *perfline_profile_stack_at(const struct perfline_profile *profile,
						       size_t index)
{
	return index < profile->inner->rows.count ? &profile->stacks[index] : NULL;
}

uint64_t perfline_stack_sample_count(const struct perfline_stack *stack)
{
	return stack->row->samples;
}

uint64_t perfline_stack_weight(const struct perfline_stack *stack)
{
	return stack->row->weight;
}

pid_t perfline_stack_pid(const struct perfline_stack *stack)
{
	return label_of(stack)->pid;
}

pid_t perfline_stack_tid(const struct perfline_stack *stack)
{
	return label_of(stack)->tid;
}

const char *perfline_stack_task_name(const struct perfline_stack *stack)
{
	return label_of(stack)->comm ?: ":?";
}

bool perfline_stack_is_waiting(const struct perfline_stack *stack)
{
	return label_of(stack)->activity != ACTIVITY_RUNNING;
}

bool perfline_stack_is_cut(const struct perfline_stack *stack)
{
	return stack_end_is_cut(stack->row->end);
}

size_t perfline_stack_frame_count(const struct perfline_stack *stack)
{
	return stack->row->depth;
}

const struct perfline_frame *perfline_stack_frame_at(const struct perfline_stack *stack,
						     size_t index)
{
	return index < stack->row->depth ? &stack->profile->frames[stack->row->frames[index]]
					 : NULL;
}

static struct error *write_format(const struct perfline_profile *profile,
				  enum perfline_format format, struct output *output)
{
	/* An export's notices tell of its event and its unit, which the caller knows. */
	CLEANUP(notices_deinit) struct notices notices = { 0 };
	struct export_options options = { EXPORT_PPROF };
	struct page_options page = { .profile = profile->inner,
				     .title = perfline_profile_event_name(profile),
				     .threads = profile->threads };

	switch (format) {
	case PERFLINE_FORMAT_FOLDED:
		options.format = EXPORT_FOLDED;
		/* As the command does: a clock's ticks are counted, and not timed. */
		if (perfline_profile_weighs_time(profile) && !profile->inner->has_waits)
			options.weight = EXPORT_WEIGHT_SAMPLES;
		return export_write(profile->inner, NULL, &options, output, &notices);
	case PERFLINE_FORMAT_PPROF:
		return export_write(profile->inner, NULL, &options, output, &notices);
	case PERFLINE_FORMAT_HTML:
		return page_write_html(&page, output);
	case PERFLINE_FORMAT_SVG:
		return page_write_svg(&page, output);
	}
	return error_new(ERROR_UNSUPPORTED, "format %d is unknown", (int)format);
}

struct perfline_error *perfline_profile_export(const struct perfline_profile *profile,
					       enum perfline_format format, int fd)
{
	CLEANUP(output_deinit) struct output output = OUTPUT_TO_FD(fd);

	/* An output would take -1 to mean memory, and report success. */
	if (fd < 0)
		return public_error(error_from_errno(EBADF, "cannot export to descriptor %d", fd));
	return public_error(write_format(profile, format, &output) ?: output_flush(&output));
}
