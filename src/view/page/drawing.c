#include "view/page/drawing.h"

#include "profile/table/table.h"

enum {
	/* A source takes about a fortieth of this, and its task about a fifth. */
	PAGE_BYTES_FOR_SOURCE = 1000
};

static const enum page_frame_kind kinds_of_code[] = {
	[CODE_USER] = FRAME_USER,
	[CODE_KERNEL] = FRAME_KERNEL,
	[CODE_JIT] = FRAME_JIT,
	[CODE_UNMAPPED] = FRAME_USER,
	[CODE_PYTHON] = FRAME_PYTHON,
	[CODE_JAVA] = FRAME_JAVA,
	[CODE_JAVASCRIPT] = FRAME_JAVASCRIPT,
};

struct drawing_limits drawing_limits_of(const struct page_options *options)
{
	size_t size = options->size_max ?: PAGE_SIZE_MAX;

	return (struct drawing_limits){
		.size = size,
		.nodes = options->nodes_max ?: PAGE_NODES_MAX,
		.sources = (uint32_t)(size / PAGE_BYTES_FOR_SOURCE),
	};
}

/* Names tell the functions of an object apart. A diff matches them as its table does. */
static struct error *add_function(struct drawing *drawing, struct interner *keys,
				  const struct page_run *run, size_t index, const char *object_name,
				  uint32_t *id)
{
	const struct profile *profile = run->profile;
	const struct profile_function *function = &profile->functions.items[index];
	const struct profile_object *object = &profile->objects.items[function->object];
	const struct diff *diff = drawing->options->diff;
	struct drawn_function drawn = {
		.name = diff ? diff->function_names[run - drawing->runs][index] : function->name,
		.object = object_name,
		.kind = kinds_of_code[object->kind],
		.inlined = function->inlined && !diff,
		.has_no_row = true,
	};

	/* Such addresses are mostly what a walk by frame pointers found in other registers. */
	if (!diff && !function->named && object->kind == CODE_UNMAPPED)
		drawn.name = "[unknown]";
	else if (!diff && table_is_bare_address(profile, function))
		drawn.name = "[unnamed]";
	const uintptr_t key[] = {
		(uintptr_t)drawn.name,
		diff ? drawn.kind == FRAME_KERNEL : function->object,
		drawn.inlined,
	};

	if (!function->named && drawn.kind == FRAME_USER)
		drawn.kind = FRAME_UNNAMED;
	TRY_ALLOC(interner_add(keys, key, sizeof(key), id));
	if (*id == drawing->functions.count)
		TRY_ALLOC(vector_push(&drawing->functions, drawn));
	drawing->functions.items[*id].object = drawn.object;
	if (!diff || diff_has_row(diff, profile, function))
		drawing->functions.items[*id].has_no_row = false;
	return NULL;
}

/* By object. Files with one name, such as two builds of a program, get their build ids too. */
static struct error *name_objects(struct drawing *drawing, const struct profile *profile,
				  const char **names)
{
	CLEANUP(map_deinit) struct map counts = { 0 };

	vector_for_each(object, &profile->objects) {
		struct map_entry *entry = map_insert(&counts, (uintptr_t)object->name);

		TRY_ALLOC(entry);
		entry->value++;
	}
	for (size_t i = 0; i < profile->objects.count; i++) {
		const struct profile_object *object = &profile->objects.items[i];
		struct build_id_text build_id = build_id_to_text(&object->build_id);

		names[i] = object->name;
		if (*build_id.text && map_find(&counts, (uintptr_t)object->name)->value > 1)
			TRY_ALLOC(names[i] = arena_printf(&drawing->arena, "%s (%.8s)",
							  object->name, build_id.text));
	}
	return NULL;
}

static struct error *add_functions(struct drawing *drawing, struct interner *keys,
				   struct page_run *run)
{
	const struct profile *profile = run->profile;
	AUTO_FREE uint32_t *ids = calloc(profile->functions.count + 1, sizeof(*ids));
	const char **objects =
		arena_array(&drawing->arena, const char *, profile->objects.count + 1);

	run->function_of_frame = arena_array(&drawing->arena, uint32_t, profile->frames.count + 1);
	TRY_ALLOC(ids && objects && run->function_of_frame);
	TRY(name_objects(drawing, profile, objects));
	for (size_t i = 0; i < profile->functions.count; i++)
		TRY(add_function(drawing, keys, run, i, objects[profile->functions.items[i].object],
				 &ids[i]));
	for (size_t i = 0; i < profile->frames.count; i++)
		run->function_of_frame[i] = ids[profile->frames.items[i].function];
	return NULL;
}

/* A diff of some functions only counts the stacks that hold one. The run gets a profile of those,
 * which shares all else with its own. */
static struct error *keep_counted_rows(struct drawing *drawing, struct page_run *run)
{
	const struct profile *whole = run->profile;
	struct profile *part = arena_array(&drawing->arena, struct profile, 1);
	struct profile_row *rows =
		arena_array(&drawing->arena, struct profile_row, whole->rows.count + 1);

	TRY_ALLOC(part && rows);
	*part = *whole;
	part->rows = (struct profile_rows){ rows };
	vector_for_each(row, &whole->rows) {
		size_t at = 0;

		while (at < row->depth &&
		       drawing->functions.items[run->function_of_frame[row->frames[at]]].has_no_row)
			at++;
		if (at < row->depth)
			rows[part->rows.count++] = *row;
	}
	run->profile = part;
	return NULL;
}

struct error *drawing_init(struct drawing *drawing, const struct page_options *options,
			   struct drawing_limits limits)
{
	CLEANUP(interner_deinit) struct interner function_keys = { 0 };
	const struct diff *diff = options->diff;

	*drawing = (struct drawing){ options, limits, { { options->profile } }, .run_count = 1 };
	if (diff) {
		drawing->run_count = DIFF_SIDES;
		for (size_t side = 0; side < DIFF_SIDES; side++)
			drawing->runs[side] = (struct page_run){
				diff->profiles[side],
				diff->events[side],
				.sample_weight = diff_sample_weight(diff->profiles[side],
								    diff->events[side]),
			};
	}
	drawing_for_each_run(run, drawing)
		TRY(add_functions(drawing, &function_keys, run));
	if (diff && diff->options.only)
		drawing_for_each_run(run, drawing)
			TRY(keep_counted_rows(drawing, run));
	TRY(names_shorten(drawing));
	return sources_find(drawing);
}

void drawing_deinit(struct drawing *drawing)
{
	drawing_for_each_run(run, drawing)
		free(run->placements);
	vector_deinit(&drawing->functions);
	vector_deinit(&drawing->sources);
	vector_deinit(&drawing->nodes);
	free(drawing->slots);
	interner_deinit(&drawing->short_names);
	map_deinit(&drawing->thread_names);
	arena_deinit(&drawing->arena);
}
