/* A growable array of any type. All zeros is an empty vector.
 *
 *	AUTO_VECTOR VECTOR(int) numbers = { 0 };
 *	TRY_ALLOC(vector_push(&numbers, 7));
 *	vector_for_each(number, &numbers)
 *		sum += *number;
 *
 * The macros evaluate `vector` more than once. Those that allocate give false or NULL when short
 * of memory, and leave the vector as it was. */
#pragma once

#include <stdlib.h>
#include <string.h>

#include "base/cleanup.h"
#include "base/compiler.h"

#define VECTOR(type)             \
	struct {                 \
		type *items;     \
		size_t count;    \
		size_t capacity; \
	}

#define AUTO_VECTOR CLEANUP(cleanup_free)

MUST_USE bool vector_grow(void *items, size_t *capacity, size_t item_size, size_t count,
			  size_t more);

/* Makes room for `more` items past the count. */
#define vector_reserve(vector, more)                                                  \
	(LIKELY((vector)->capacity - (vector)->count >= (more)) ||                    \
	 vector_grow(&(vector)->items, &(vector)->capacity, sizeof(*(vector)->items), \
		     (vector)->count, (more)))

#define vector_push(vector, ...) \
	(vector_reserve(vector, 1) && ((vector)->items[(vector)->count++] = (__VA_ARGS__), true))

/* Appends `more` (at least one) zeroed items, and gives the first. */
#define vector_extend(vector, more)                                     \
	({                                                              \
		size_t more_ = (more);                                  \
		__typeof__((vector)->items) first_ = NULL;              \
		if (vector_reserve(vector, more_) && (vector)->items) { \
			first_ = (vector)->items + (vector)->count;     \
			memset(first_, 0, more_ * sizeof(*first_));     \
			(vector)->count += more_;                       \
		}                                                       \
		first_;                                                 \
	})

#define vector_append(vector, source, more)                                 \
	({                                                                  \
		size_t added_ = (more);                                     \
		bool room_ = vector_reserve(vector, added_);                \
		if (room_ && added_ && (vector)->items) {                   \
			memcpy((vector)->items + (vector)->count, (source), \
			       added_ * sizeof(*(vector)->items));          \
			(vector)->count += added_;                          \
		}                                                           \
		room_;                                                      \
	})

#define vector_last(vector) (&(vector)->items[(vector)->count - 1])

#define vector_sort(vector, compare)                                                      \
	do {                                                                              \
		if ((vector)->count > 1)                                                  \
			qsort((vector)->items, (vector)->count, sizeof(*(vector)->items), \
			      compare);                                                   \
	} while (0)

/* `item` points at each item in turn. The vector must not grow meanwhile. */
#define vector_for_each(item, vector)                                                              \
	for (__auto_type item = (vector)->items; item && item < (vector)->items + (vector)->count; \
	     item++)

#define vector_deinit(vector)                             \
	do {                                              \
		free((vector)->items);                    \
		(vector)->items = NULL;                   \
		(vector)->count = (vector)->capacity = 0; \
	} while (0)
