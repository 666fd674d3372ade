#include "api/frame.h"

#include "api/boundary.h"

struct error *frame_flags_apply(uint64_t flags, struct aggregate_options *options)
{
	options->stacks = !(flags & PERFLINE_FRAME_LEAF_ONLY);
	options->inlines = flags & PERFLINE_FRAME_INLINES;
	options->lines = flags & PERFLINE_FRAME_LINES;
	return options_check_flags(flags, PERFLINE_FRAME_INLINES | PERFLINE_FRAME_LINES |
						  PERFLINE_FRAME_LEAF_ONLY);
}

const char *perfline_frame_function(const struct perfline_frame *frame)
{
	return frame->function;
}

const char *perfline_frame_linkage_name(const struct perfline_frame *frame)
{
	return frame->inlined ? NULL : frame->linkage_name;
}

bool perfline_frame_is_inlined(const struct perfline_frame *frame)
{
	return frame->inlined;
}

bool perfline_frame_in_kernel(const struct perfline_frame *frame)
{
	return frame->in_kernel;
}

const char *perfline_frame_object(const struct perfline_frame *frame)
{
	return frame->object;
}

const uint8_t *perfline_frame_build_id(const struct perfline_frame *frame, size_t *size)
{
	*size = frame->build_id.size;
	return *size ? frame->build_id.bytes : NULL;
}

uint64_t perfline_frame_offset(const struct perfline_frame *frame)
{
	return frame->offset;
}

const char *perfline_frame_file(const struct perfline_frame *frame)
{
	return frame->file;
}

uint32_t perfline_frame_line(const struct perfline_frame *frame)
{
	return frame->line;
}
