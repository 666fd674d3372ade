#include "api/function_ids.h"

#include "analysis/aggregate/naming.h"

struct function_copy {
	struct namesake namesake; /* without a name if there is no such copy */
	bool was_looked_up; /* its declaration */
};

struct numbered_function {
	struct function_copy copies[2]; /* the first real one, and the first inlined one */
	uint32_t previous; /* the id of another of its object and name, or 0 */
};

void function_ids_deinit(struct function_ids *ids)
{
	interner_deinit(&ids->seen);
	vector_deinit(&ids->ids);
	interner_deinit(&ids->names);
	map_deinit(&ids->latest);
	vector_deinit(&ids->functions);
}

/* Declarations cost debug information, so as in a profile only namesakes get theirs. */
static const struct namesake *with_declaration(struct object *object, struct function_copy *copy)
{
	struct function_names *names = &copy->namesake.names;

	if (!copy->was_looked_up && !names->file && names->start)
		function_find_declaration(object, names, false);
	copy->was_looked_up = true;
	return &copy->namesake;
}

static bool is_copy_of(struct object *object, struct function_copy *copy,
		       struct numbered_function *function)
{
	for (size_t i = 0; i < ARRAY_SIZE(function->copies); i++)
		if (function->copies[i].namesake.names.name &&
		    !namesakes_are_same(with_declaration(object, copy),
					with_declaration(object, &function->copies[i])))
			return false;
	return true;
}

static struct error *add_copy(struct function_ids *ids, struct object *object,
			      struct function_copy *copy, uint32_t *id)
{
	const char *name = copy->namesake.names.name;
	uint32_t name_id;

	TRY_ALLOC(interner_add(&ids->names, name, strlen(name), &name_id));
	struct map_entry *latest = map_insert(&ids->latest, map_pair(object_id(object), name_id));

	TRY_ALLOC(latest);
	*id = (uint32_t)latest->value;
	while (*id && !is_copy_of(object, copy, &ids->functions.items[*id - 1]))
		*id = ids->functions.items[*id - 1].previous;
	if (!*id) {
		struct numbered_function function = { .previous = (uint32_t)latest->value };

		TRY_ALLOC(vector_push(&ids->functions, function));
		latest->value = *id = (uint32_t)ids->functions.count;
	}
	struct function_copy *first = &ids->functions.items[*id - 1].copies[copy->namesake.inlined];

	if (!first->namesake.names.name)
		*first = *copy;
	return NULL;
}

struct error *function_ids_find(struct function_ids *ids, struct object *object,
				const struct function_names *names, bool inlined, uint32_t *id)
{
	const uint64_t key[] = {
		(uintptr_t)object,
		(uintptr_t)names->name,
		(uintptr_t)names->linkage_name,
		(uintptr_t)names->file,
		names->start,
		(uint64_t)names->line << 1 | inlined,
	};
	uint32_t seen;

	*id = 0;
	if (!object || !names->name)
		return NULL;
	TRY_ALLOC(interner_add(&ids->seen, key, sizeof(key), &seen));
	if (seen < ids->ids.count) {
		*id = ids->ids.items[seen];
		return NULL;
	}
	struct function_copy copy = {
		namesake_from(object_id(object), kind_of_code(object), names, inlined),
	};

	TRY(add_copy(ids, object, &copy, id));
	TRY_ALLOC(vector_push(&ids->ids, *id));
	return NULL;
}
