/* What the files of one `struct symbols` may still take, and whether descriptors have run out.
 * All that is taken is given back, so it follows what is held now. Safe on any thread. */
#pragma once

#include <stdatomic.h>

#include "base/compiler.h"

struct storage_budget {
	atomic_long descriptors;
	atomic_long copied_bytes;
	/* Files come from running processes: the soft limit on descriptors may be raised. */
	atomic_bool is_live;
	atomic_bool ran_out; /* a file could not be opened for want of a descriptor */
};

void storage_budget_init(struct storage_budget *budget);

/* Counts one descriptor in any case. False if that overdraws the budget. */
bool storage_budget_take(struct storage_budget *budget);
void storage_budget_give_back(struct storage_budget *budget);
/* Gives `fd`, the result of an open, and notes if that failed for want of a descriptor. */
int storage_budget_check(struct storage_budget *budget, int fd);
