/* A persistent treap of mappings that do not overlap, ordered by address. */
#include "timeline/space.h"

struct space {
	const struct space *left;
	const struct space *right;
	const struct mapping *mapping;
	uint32_t priority;
	uint32_t stamp;
};

struct edit {
	struct arena *arena;
	uint32_t stamp;
	bool failed;
};

const struct mapping *space_next(const struct space *space, uint64_t address)
{
	const struct mapping *found = NULL;

	while (space) {
		if (address >= space->mapping->end) {
			space = space->right;
			continue;
		}
		found = space->mapping;
		if (address >= found->start)
			break;
		space = space->left;
	}
	return found;
}

const struct mapping *space_find(const struct space *space, uint64_t address)
{
	const struct mapping *mapping = space_next(space, address);

	return mapping && mapping->start <= address ? mapping : NULL;
}

/* The node itself if it is this version's own, else a copy. */
static struct space *own(struct edit *edit, const struct space *node)
{
	if (node->stamp == edit->stamp)
		return (struct space *)node;
	struct space *copy = arena_copy(edit->arena, node, sizeof(*node));

	if (copy)
		copy->stamp = edit->stamp;
	edit->failed |= !copy;
	return copy;
}

/* Into the mappings that start below `address`, and the others. */
static void split(struct edit *edit, const struct space *rest, uint64_t address,
		  const struct space **below, const struct space **others)
{
	for (struct space *node; rest && (node = own(edit, rest));) {
		if (node->mapping->start < address) {
			*below = node;
			below = &node->right;
			rest = node->right;
		} else {
			*others = node;
			others = &node->left;
			rest = node->left;
		}
	}
	*below = *others = NULL;
}

static const struct space *join(struct edit *edit, const struct space *low,
				const struct space *high)
{
	const struct space *root = NULL;
	const struct space **link = &root;

	while (low && high) {
		bool low_leads = low->priority > high->priority;
		struct space *node = own(edit, low_leads ? low : high);

		if (!node)
			return NULL;
		*link = node;
		link = low_leads ? &node->right : &node->left;
		*(low_leads ? &low : &high) = *link;
	}
	*link = low ? low : high;
	return root;
}

/* A space of one mapping: the part of `whole` from `start` to `end`. */
static const struct space *part_of(struct edit *edit, const struct mapping *whole, uint64_t start,
				   uint64_t end)
{
	struct mapping *mapping = arena_copy(edit->arena, whole, sizeof(*whole));
	struct space *node = arena_new(edit->arena, struct space);

	if (!mapping || !node) {
		edit->failed = true;
		return NULL;
	}
	mapping->offset += start - whole->start;
	mapping->start = start;
	mapping->end = end;
	node->mapping = mapping;
	/* From where it lies in memory, so that no input can unbalance the tree. */
	node->priority = (uint32_t)hash_number((uintptr_t)node);
	node->stamp = edit->stamp;
	return node;
}

bool space_map(struct arena *arena, const struct space **space, const struct mapping *mapping,
	       uint32_t stamp)
{
	if (mapping->start >= mapping->end)
		return true;

	struct edit edit = { .arena = arena, .stamp = stamp };
	const struct mapping *first = space_find(*space, mapping->start);
	const struct mapping *last = space_find(*space, mapping->end - 1);
	const struct space *below, *covered, *above;

	split(&edit, *space, first ? first->start : mapping->start, &below, &above);
	split(&edit, above, mapping->end, &covered, &above);
	if (first && first->start < mapping->start)
		below = join(&edit, below, part_of(&edit, first, first->start, mapping->start));
	if (last && last->end > mapping->end)
		above = join(&edit, part_of(&edit, last, mapping->end, last->end), above);
	below = join(&edit, below, part_of(&edit, mapping, mapping->start, mapping->end));
	*space = join(&edit, below, above);
	return !edit.failed;
}

/* The one copy of `original`. Sets `*is_new` if that had to be made. */
static void *copy_once(struct arena *arena, const void *original, size_t size, struct map *copies,
		       bool *is_new)
{
	struct map_entry *entry = map_insert(copies, (uintptr_t)original);

	*is_new = entry && !entry->pointer;
	if (*is_new)
		entry->pointer = arena_copy(arena, original, size);
	return entry ? entry->pointer : NULL;
}

bool space_copy(struct arena *arena, const struct space **space, struct map *copies)
{
	bool is_new;

	if (!*space)
		return true;
	struct space *node = copy_once(arena, *space, sizeof(**space), copies, &is_new);

	*space = node;
	if (!node || !is_new)
		return node;
	node->stamp = 0;
	node->mapping = copy_once(arena, node->mapping, sizeof(*node->mapping), copies, &is_new);
	return node->mapping && space_copy(arena, &node->left, copies) &&
	       space_copy(arena, &node->right, copies);
}
