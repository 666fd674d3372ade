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

struct error *frames_of_profile(struct profile *profile, struct perfline_frame **frames)
{
	CLEANUP(interner_deinit) struct interner functions = { 0 };

	TRY_ALLOC(*frames = arena_array(&profile->arena, struct perfline_frame,
					profile->frames.count + 1));
	for (uint32_t id = 0; id < profile->frames.count; id++) {
		const struct profile_frame *frame = &profile->frames.items[id];
		const struct profile_function *function = profile_function_of(profile, id);
		const struct profile_object *object = profile_object_of(profile, id);
		/* In a profile, namesakes already differ in their names. */
		const uintptr_t key[] = { function->object, (uintptr_t)function->name };
		uint32_t index;

		TRY_ALLOC(interner_add(&functions, key, sizeof(key), &index));
		(*frames)[id] = (struct perfline_frame){
			.function = function->named ? function->name : NULL,
			.linkage_name = function->linkage_name,
			.object = object->path,
			.file = frame->file,
			.offset = frame->offset,
			.line = frame->line,
			.function_id = function->named ? index + 1 : 0,
			.kind = object->kind,
			.build_id = object->build_id,
			.inlined = function->inlined,
			.in_kernel = object->kind == CODE_KERNEL,
		};
	}
	return NULL;
}

enum perfline_language perfline_frame_language(const struct perfline_frame *frame)
{
	static const enum perfline_language languages[CODE_KIND_COUNT] = {
		[CODE_PYTHON] = PERFLINE_LANGUAGE_PYTHON,
		[CODE_JAVA] = PERFLINE_LANGUAGE_JAVA,
		[CODE_JAVASCRIPT] = PERFLINE_LANGUAGE_JAVASCRIPT,
	};

	return languages[frame->kind];
}

uint64_t perfline_frame_function_id(const struct perfline_frame *frame)
{
	return frame->function_id;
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
