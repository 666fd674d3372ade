/* Which frame owns a row's time. It is the leaf, but every wait ends in the scheduler, so a wait
 * belongs to its innermost frame outside the kernel, if it has one. Every view and filter asks
 * here, or asks sample_owner(), which is the same for addresses that have no names yet. */
#pragma once

#include "profile/profile.h"

/* A position in the row's stack. */
static inline uint32_t profile_own_position(const struct profile *profile,
					    const struct profile_row *row)
{
	if (profile_label_of(profile, row)->activity == ACTIVITY_RUNNING)
		return 0;
	for (uint32_t position = 0; position < row->depth; position++)
		if (profile_object_of(profile, row->frames[position])->kind != CODE_KERNEL)
			return position;
	return 0;
}

/* The position of the real function that holds the code at `position`, which may be inlined. */
static inline uint32_t profile_real_position(const struct profile *profile,
					     const struct profile_row *row, uint32_t position)
{
	while (position + 1 < row->depth &&
	       profile_function_of(profile, row->frames[position])->inlined)
		position++;
	return position;
}
