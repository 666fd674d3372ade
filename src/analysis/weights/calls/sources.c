#include "analysis/weights/calls/sources.h"

#include <inttypes.h>

#include "base/output.h"
#include "format/parts/asked_names.h"
#include "symbols/code.h"

void call_source_deinit(struct call_source *source)
{
	pairing_destroy(source->pairing);
	interner_deinit(&source->point_keys);
	vector_deinit(&source->points);
	disassembler_destroy(source->disassembler);
	map_deinit(&source->resume_addresses);
}

/* The function whose cold part that is: one that was met already, or else the file's. */
static struct function_names hot_part(const struct call_summary *summary, struct object *object,
				      const struct symbol *cold)
{
	AUTO_FREE char *name =
		strndup(cold->linkage_name,
			(size_t)(strstr(cold->linkage_name, ".cold") - cold->linkage_name));
	struct symbol hot;

	for (size_t i = summary->functions.count; name && i--;) {
		const struct called_function *met = &summary->functions.items[i];

		if (met->object_id == object_id(object) &&
		    !strcmp(met->names.linkage_name ?: "", name))
			return met->names;
	}
	if (!name || !object_find_function(object, name, &hot))
		return (struct function_names){ 0 };
	return (struct function_names){ .linkage_name = hot.linkage_name, .start = hot.start };
}

/* A compiler moves a function's rare paths to NAME.cold, which is entered and left by jumps. */
static struct error *name_point(struct call_source *source, struct code_point *point)
{
	CLEANUP(output_deinit) struct output name = OUTPUT_TO_MEMORY;
	struct object *object = point->location.object;
	struct symbol symbol = { .start = point->location.offset };
	bool is_known = location_function(point->location, &symbol);
	const char *cold = NULL;

	if (is_known && symbol.name) {
		struct build_id file = object_build_id(object);

		symbol.name = asked_name_find(source->asked_names, &file, symbol.start)
				      ?: symbol_known_name(object, &symbol);
		cold = strstr(symbol.name, " [clone .cold") ?: strstr(symbol.name, ".cold");
		output_bytes(&name, symbol.name,
			     cold ? (size_t)(cold - symbol.name) : strlen(symbol.name));
		cold = cold ?: strstr(symbol.linkage_name ?: "", ".cold");
	} else {
		output_printf(&name, "0x%" PRIx64,
			      is_known ? symbol.start : point->location.offset);
	}
	point->starts_function = is_known && !cold && symbol.start == point->location.offset;

	struct called_function function = { output_text(&name), object_name(object),
					    object_path(object) };

	TRY_ALLOC(function.name);
	if (cold && symbol.linkage_name && strstr(symbol.linkage_name, ".cold")) {
		function.names = hot_part(source->summary, object, &symbol);
	} else if (symbol.name) {
		function.names = (struct function_names){ NULL, symbol.linkage_name, symbol.aliases,
							  .start = symbol.start };
		function_find_declaration(object, &function.names, true);
	}
	struct function_names names = function.names;

	names.name = function.name;
	function.hidden =
		!filter_has_function(source->filter, function.object, function.path, &names);
	return summary_function(source->summary, object_id(object), function, &point->function);
}

struct error *call_source_point(struct call_source *source, const struct resolved_sample *resolved,
				uint64_t address, struct code_point **point)
{
	struct location location = address_location(resolved, &(struct stack_address){ address });
	const uint64_t key[] = { (uintptr_t)location.object, location.offset, location.generation };
	uint32_t id;

	*point = NULL;
	if (!location.object)
		return NULL;
	TRY_ALLOC(vector_reserve(&source->points, 1) &&
		  interner_add(&source->point_keys, key, sizeof(key), &id));
	if (id == source->points.count) {
		TRY_ALLOC(vector_push(&source->points, (struct code_point){ location }));
		TRY(name_point(source, vector_last(&source->points)));
	}
	*point = &source->points.items[id];
	return NULL;
}
