#include "analysis/model/moved_text.h"

#include "base/containers/vector.h"
#include "base/text.h"
#include "symbols/symbols.h"

struct mapping_list {
	struct mapping *items;
	size_t count;
	size_t capacity;
};

/* Anonymous, or of a file that only stands for huge pages. */
static bool mapping_is_memory(const struct mapping *mapping)
{
	if (mapping->path)
		return text_ends_with(mapping->path, " (deleted)") &&
		       (strstr(mapping->path, "hugepage") || strstr(mapping->path, "hugetlb"));
	return object_kind(mapping->object) == OBJECT_JIT ||
	       (object_kind(mapping->object) == OBJECT_OTHER && !mapping->executable);
}

static bool is_file_code(const struct mapping *mapping)
{
	return mapping && mapping->executable && mapping->path;
}

/* execve first maps code over all of a program's span. What is left of that holds the bss. */
static bool is_last_of_file(const struct space *space, const struct mapping *mapping)
{
	const struct mapping *next = space_next(space, mapping->end);

	return !next || next->object != mapping->object;
}

static bool find_covered_text(const struct moment *moment, const struct mapping *memory,
			      struct mapping_list *text)
{
	const char *program = moment->image->path;

	for (const struct mapping *under = space_next(moment->space, memory->start);
	     program && under && under->start < memory->end;
	     under = space_next(moment->space, under->end)) {
		if (!is_file_code(under) || strcmp(under->path, program) != 0 ||
		    (!memory->executable && is_last_of_file(moment->space, under)))
			continue;
		if (!vector_push(text, *under))
			return false;
	}
	return true;
}

/* /proc lists a file's code, then what was moved, and then `after`, the rest of it. */
static bool find_hole(const struct space *space, const struct mapping *after,
		      struct mapping_list *text)
{
	const struct mapping *hole = space_find(space, after->start - 1);
	const struct mapping *before = hole ? space_find(space, hole->start - 1) : NULL;

	if (!is_file_code(before) || before->object != after->object || !hole->executable ||
	    !mapping_is_memory(hole) ||
	    before->start - before->offset != after->start - after->offset)
		return true;
	struct mapping whole = *before;

	whole.end = after->start;
	return vector_push(text, whole);
}

struct error *map_keeping_moved_text(struct timeline *timeline, struct when when,
				     const struct mapping *mapping)
{
	AUTO_VECTOR struct mapping_list text = { 0 };
	struct moment moment;
	bool is_memory = mapping_is_memory(mapping);

	if ((is_memory || is_file_code(mapping)) && timeline_moment(timeline, when, &moment))
		TRY_ALLOC(is_memory ? find_covered_text(&moment, mapping, &text)
				    : find_hole(moment.space, mapping, &text));
	TRY(timeline_map(timeline, when, mapping));
	vector_for_each(piece, &text)
		TRY(timeline_map(timeline, when, piece));
	return NULL;
}
