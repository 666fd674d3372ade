#include "symbols/stored/tables.h"

#include "symbols/sorted.h"

static uint32_t moved_by(uint32_t number, size_t base)
{
	return number ? number + (uint32_t)base : 0;
}

bool stored_tables_absorb(struct stored_object *object, struct stored_object *other)
{
	if (object->frames.count + other->frames.count > UINT32_MAX ||
	    object->functions.count + other->functions.count > UINT32_MAX)
		return false;
	vector_for_each(frame, &other->frames)
		frame->caller = moved_by(frame->caller, object->frames.count);
	vector_for_each(location, &other->locations) {
		location->function = moved_by(location->function, object->functions.count);
		location->frame = moved_by(location->frame, object->frames.count);
	}
	return vector_append(&object->functions, other->functions.items, other->functions.count) &&
	       vector_append(&object->frames, other->frames.items, other->frames.count) &&
	       vector_append(&object->locations, other->locations.items, other->locations.count);
}

struct function_order {
	uint64_t start;
	uint32_t index;
};

static bool is_same_function(const struct stored_function *a, const struct stored_function *b)
{
	return a->start == b->start && a->size == b->size &&
	       !strcmp(a->linkage_name ?: "", b->linkage_name ?: "");
}

static bool settle_functions(struct stored_object *object)
{
	size_t count = object->functions.count, kept = 0;
	AUTO_FREE struct function_order *order = calloc(count + 1, sizeof(*order));
	AUTO_FREE uint32_t *numbers = calloc(count + 1, sizeof(*numbers));
	AUTO_FREE struct stored_function *sorted = calloc(count + 1, sizeof(*sorted));

	for (size_t i = 0; order && i < count; i++)
		order[i] = (struct function_order){ object->functions.items[i].start, (uint32_t)i };
	if (!order || !numbers || !sorted || !sort_by_start(order, count, sizeof(*order)))
		return false;
	for (size_t i = 0; i < count; i++) {
		const struct stored_function *function = &object->functions.items[order[i].index];

		if (!kept || !is_same_function(&sorted[kept - 1], function))
			memcpy(&sorted[kept++], function, sizeof(*function));
		numbers[order[i].index + 1] = (uint32_t)kept;
	}
	vector_for_each(location, &object->locations)
		location->function = numbers[location->function];
	object->functions.count = 0;
	return vector_append(&object->functions, sorted, kept);
}

/* A file may have been out of the recorder's reach for one part, and not for another. */
static unsigned worth_of(const struct stored_object *object, const struct stored_location *location)
{
	bool is_named =
		location->function && object->functions.items[location->function - 1].linkage_name;

	return 4U * is_named + 2U * !!location->frame + !!location->function;
}

bool stored_tables_settle(struct stored_object *object)
{
	struct stored_location *locations = object->locations.items;
	size_t kept = 0;

	if (!settle_functions(object) || !vector_sort_by_start(&object->locations))
		return false;
	vector_for_each(location, &object->locations) {
		if (!kept || locations[kept - 1].start != location->start)
			locations[kept++] = *location;
		else if (worth_of(object, location) > worth_of(object, &locations[kept - 1]))
			locations[kept - 1] = *location;
	}
	object->locations.count = kept;
	return true;
}
