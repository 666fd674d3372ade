/* Finds a function's samples and its code, and puts the two together. */
#include "view/annotate/annotate.h"
#include "types/short_names.h"

#include <inttypes.h>

#include "symbols/code.h"
#include "view/annotate/sources.h"

#define LARGEST_FUNCTION (4 * MIB)

struct hit {
	uint64_t offset;
	struct amount amount;
};

struct annotator {
	struct annotation *annotation;
	const struct annotate_request *request;
	struct object *object; /* may be NULL */
	VECTOR(struct hit) hits; /* by offset */
	uint8_t *code;
	struct disassembler *disassembler;
};

static void annotator_deinit(struct annotator *annotator)
{
	vector_deinit(&annotator->hits);
	free(annotator->code);
	disassembler_destroy(annotator->disassembler);
}

void annotation_deinit(struct annotation *annotation)
{
	vector_deinit(&annotation->instructions);
	vector_deinit(&annotation->lines);
	notices_deinit(&annotation->notices);
	arena_deinit(&annotation->arena);
	map_deinit(&annotation->short_names);
	interner_deinit(&annotation->short_texts);
	*annotation = (struct annotation){ 0 };
}

/* Several files may have stood at one path. The first that has the function there is taken. */
static struct error *find_function(struct annotator *annotator)
{
	const struct annotate_request *request = annotator->request;
	const struct profile_object *wanted = request->object;
	struct annotation *annotation = annotator->annotation;
	struct symbol best = { .start = request->offset }, symbol;
	struct arena *arena = &annotation->arena;
	size_t position = 0;

	for (struct object *object;
	     (object = symbols_next_at_path(request->symbols, wanted->path, &wanted->build_id,
					    &position));) {
		bool fits =
			location_function((struct location){ object, request->offset }, &symbol) &&
			(!request->linkage_name || !symbol.linkage_name ||
			 !strcmp(symbol.linkage_name, request->linkage_name));

		if (fits || !annotator->object)
			annotator->object = object;
		if (fits)
			best = symbol;
		if (fits && object_file_path(object))
			break;
	}
	const char *name = request->name
				   ?: best.name ? symbol_known_name(annotator->object, &best)
						: NULL;

	annotation->start = best.start;
	annotation->size = best.size;
	annotation->object = (struct profile_object){ arena_string(arena, wanted->path),
						      arena_string(arena, wanted->name),
						      wanted->build_id, wanted->kind };
	annotation->name =
		name ? arena_string(arena, name) : arena_printf(arena, "0x%" PRIx64, best.start);
	annotation->event =
		arena_string(arena, request->profile->events.items[request->event].name);
	TRY_ALLOC(annotation->name && annotation->event && annotation->object.path &&
		  annotation->object.name);
	return NULL;
}

static bool is_in_function(const struct annotation *annotation, const struct profile *profile,
			   uint32_t frame)
{
	const struct profile_object *object = profile_object_of(profile, frame);
	const struct profile_function *function = profile_function_of(profile, frame);
	uint64_t offset = profile->frames.items[frame].offset;

	if (annotation->size && offset - annotation->start >= annotation->size)
		return false;
	/* Other code may have stood at these addresses at another time. */
	if ((function->named || !annotation->size) &&
	    !profile_function_is_called(function, annotation->name))
		return false;
	return !strcmp(object->path, annotation->object.path) &&
	       build_id_equal(&object->build_id, &annotation->object.build_id);
}

static int compare_hits(const void *a, const void *b)
{
	return COMPARE(((const struct hit *)a)->offset, ((const struct hit *)b)->offset);
}

static struct error *find_hits(struct annotator *annotator)
{
	const struct profile *profile = annotator->request->profile;
	struct annotation *annotation = annotator->annotation;

	vector_for_each(row, &profile->rows) {
		uint32_t frame = row->frames[profile_own_position(profile, row)];
		struct hit hit = { profile->frames.items[frame].offset,
				   { row->weight, row->samples } };

		if (profile_label_of(profile, row)->event != annotator->request->event)
			continue;
		amount_add(&annotation->whole, hit.amount);
		if (!is_in_function(annotation, profile, frame))
			continue;
		amount_add(&annotation->amount, hit.amount);
		TRY_ALLOC(vector_push(&annotator->hits, hit));
	}
	vector_sort(&annotator->hits, compare_hits);
	return NULL;
}

static struct error *read_code(struct annotator *annotator)
{
	const struct annotation *annotation = annotator->annotation;
	const struct profile_object *wanted = annotator->request->object;
	uint8_t byte;

	if (!annotator->object)
		return error_new(ERROR_NOT_FOUND, "%s",
				 wanted->kind == CODE_UNMAPPED || wanted->doubt_cause
					 ? "it lies in no known file"
					 : "its file is no longer held");
	if (wanted->kind == CODE_JIT)
		return error_new(ERROR_UNSUPPORTED, "it was compiled in memory, and not kept");
	TRY(object_read_code(annotator->object, annotation->start, &byte, 1));
	if (!annotation->size) {
		struct object_doubt doubt = object_doubt(annotator->object);

		return error_with_remedy(
			error_new(ERROR_NOT_FOUND, "its bounds are unknown: %s", doubt.cause),
			"To see its code, %s.", doubt.remedy);
	}
	if (annotation->size > LARGEST_FUNCTION)
		return error_new(ERROR_LIMIT, "it is larger than %zu MiB", LARGEST_FUNCTION / MIB);
	TRY_ALLOC(annotator->code = malloc((size_t)annotation->size));
	TRY(object_read_code(annotator->object, annotation->start, annotator->code,
			     (size_t)annotation->size));
	return disassembler_create(object_architecture(annotator->object),
				   &annotator->disassembler);
}

/* The samples can be shown without the code, so the lack of it is only a notice. */
static struct error *try_reading_code(struct annotator *annotator)
{
	struct annotation *annotation = annotator->annotation;
	struct error *error = read_code(annotator);

	annotation->has_code = !error;
	if (!error || error->kind == ERROR_NO_MEMORY)
		return error;
	CLEANUP(output_deinit) struct output name = OUTPUT_TO_MEMORY;

	if (strlen(annotation->name) > SHORT_NAME_ROOM)
		short_name_write(annotation->name, FORM_SHORTEST, &name);
	else
		output_string(&name, annotation->name);
	bool noted =
		output_text(&name) && notices_add(&annotation->notices, error->remedy,
						  "no code for %s: %s", name.bytes, error->message);

	error_destroy(error);
	TRY_ALLOC(noted);
	return NULL;
}

static struct annotated_instruction *add_instruction(struct annotator *annotator, uint64_t offset)
{
	struct annotated_instruction *added =
		vector_extend(&annotator->annotation->instructions, 1);

	if (added) {
		added->offset = added->address = offset;
		if (annotator->object)
			added->address = object_link_address(annotator->object, offset);
		added->target = added->line = PROFILE_NONE;
	}
	return added;
}

/* A sample proves that an instruction starts at its address, so `room` ends at the next one. */
static struct error *decode(struct annotator *annotator, struct annotated_instruction *into,
			    size_t room)
{
	const uint8_t *bytes = annotator->code + (into->offset - annotator->annotation->start);
	struct arena *arena = &annotator->annotation->arena;
	struct instruction decoded;

	if (!disassemble(annotator->disassembler, bytes, room, into->address, &decoded))
		decoded = (struct instruction){
			.size = (uint8_t)disassembler_unknown_size(annotator->disassembler, bytes,
								   room),
			.mnemonic = "(unknown)",
			.operands = "",
		};
	into->size = MIN(decoded.size, INSTRUCTION_MAX);
	memcpy(into->bytes, bytes, into->size);
	into->flow = decoded.flow;
	into->has_target = decoded.has_target || decoded.has_data_address;
	into->is_direct = decoded.has_target;
	into->target_address = decoded.target;
	TRY_ALLOC((into->mnemonic = arena_string(arena, decoded.mnemonic)) &&
		  (into->operands = arena_string(arena, decoded.operands)));
	return NULL;
}

static struct error *list_instructions(struct annotator *annotator)
{
	const struct annotation *annotation = annotator->annotation;
	const struct hit *hits = annotator->hits.items;
	size_t next = 0, count = annotator->hits.count;
	uint64_t done = 0;

	while (annotation->has_code ? done < annotation->size : next < count) {
		uint64_t offset =
			annotation->has_code ? annotation->start + done : hits[next].offset;
		struct annotated_instruction *instruction = add_instruction(annotator, offset);

		TRY_ALLOC(instruction);
		for (; next < count && hits[next].offset == offset; next++)
			amount_add(&instruction->amount, hits[next].amount);
		if (!annotation->has_code || !annotator->code)
			continue;
		TRY(decode(annotator, instruction,
			   (size_t)(next < count ? hits[next].offset - offset
						 : annotation->size - done)));
		done += instruction->size;
	}
	return NULL;
}

static int compare_address(const void *address, const void *instruction)
{
	return COMPARE(*(const uint64_t *)address,
		       ((const struct annotated_instruction *)instruction)->address);
}

static struct error *name_target(struct annotator *annotator, struct annotated_instruction *from)
{
	struct annotation *annotation = annotator->annotation;
	struct annotated_instruction *to =
		bsearch(&from->target_address, annotation->instructions.items,
			annotation->instructions.count, sizeof(*to), compare_address);
	struct symbol symbol = { annotation->name, .start = annotation->start };
	uint64_t offset = object_link_offset(annotator->object, from->target_address);

	if (to && from->is_direct) {
		from->target = (uint32_t)(to - annotation->instructions.items);
		to->is_target = true;
	}
	/* Data that is not in the file has no offset, and its address may be some function's. */
	if (!to && (object_link_address(annotator->object, offset) != from->target_address ||
		    !location_symbol((struct location){ annotator->object, offset }, &symbol) ||
		    !symbol.name))
		return NULL;
	/* A symbol without a size reaches up to the next, over data that is not its own. */
	if (!to && !from->is_direct && offset != symbol.start)
		return NULL;
	from->target_offset = offset;
	from->target_name = offset == symbol.start
				    ? arena_string(&annotation->arena, symbol.name)
				    : arena_printf(&annotation->arena, "%s+0x%" PRIx64, symbol.name,
						   offset - symbol.start);
	from->target_symbol = to ? annotation->name : arena_string(&annotation->arena, symbol.name);
	TRY_ALLOC(from->target_name && from->target_symbol);
	return NULL;
}

struct error *annotation_init(struct annotation *annotation, const struct annotate_request *request,
			      const struct annotate_options *options)
{
	CLEANUP(annotator_deinit) struct annotator annotator = { annotation, request };

	*annotation = (struct annotation){ 0 };
	annotation->has_waits = profile_event_has_waits(request->profile, request->event);
	TRY(find_function(&annotator));
	TRY(find_hits(&annotator));
	if (!annotation_is_by_line(annotation))
		TRY(try_reading_code(&annotator));
	TRY(list_instructions(&annotator));
	vector_for_each(instruction, &annotation->instructions)
		if (instruction->has_target)
			TRY(name_target(&annotator, instruction));
	if ((!options->no_source || annotation_is_by_line(annotation)) && annotator.object)
		TRY(sources_add(annotation, annotator.object, options));
	return options->whole_names ? NULL : annotation_shorten_names(annotation, request->profile);
}
