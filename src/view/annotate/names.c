/* The short names of all the functions that an annotation mentions. */
#include "types/short_names.h"
#include "view/annotate/annotate.h"

struct mentions {
	VECTOR(const char *) whole;
	VECTOR(const char *) chosen;
};

static void mentions_deinit(struct mentions *mentions)
{
	vector_deinit(&mentions->whole);
	vector_deinit(&mentions->chosen);
}

static bool mention(struct annotation *annotation, struct mentions *mentions, const char *name)
{
	if (!name || map_find(&annotation->short_names, (uintptr_t)name))
		return true;
	return map_insert(&annotation->short_names, (uintptr_t)name) &&
	       vector_push(&mentions->whole, name) && vector_push(&mentions->chosen, name);
}

/* What the profile calls the function, so that the heading tells it from all others there. */
static const char *name_in_profile(const struct profile *profile, const char *name)
{
	vector_for_each(function, &profile->functions)
		if (function->short_name && !strcmp(function->name, name))
			return function->short_name;
	return NULL;
}

struct error *annotation_shorten_names(struct annotation *annotation, const struct profile *profile)
{
	CLEANUP(mentions_deinit) struct mentions mentions = { 0 };
	const char *heading = name_in_profile(profile, annotation->name);

	TRY_ALLOC(mention(annotation, &mentions, annotation->name));
	vector_for_each(instruction, &annotation->instructions) {
		TRY_ALLOC(mention(annotation, &mentions, instruction->target_symbol));
		for (const struct inlined_call *call = instruction->inlined; call;
		     call = call->caller)
			TRY_ALLOC(mention(annotation, &mentions, call->function));
	}
	TRY(short_names_choose(mentions.chosen.items, mentions.chosen.count, SHORT_NAME_ROOM,
			       &annotation->short_texts));
	for (size_t i = 0; i < mentions.whole.count; i++) {
		const char *chosen = mentions.chosen.items[i];

		if (!i && heading && strlen(heading) > strlen(chosen))
			TRY_ALLOC(chosen = interner_string(&annotation->short_texts, heading));
		TRY_ALLOC(map_set_pointer(&annotation->short_names,
					  (uintptr_t)mentions.whole.items[i], (void *)chosen));
	}
	return NULL;
}
