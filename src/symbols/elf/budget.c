#include "symbols/elf/budget.h"

#include <errno.h>
#include <sys/resource.h>

#define ALL_COPIES_MAX (128 * MIB)

static long share_of(rlim_t limit)
{
	return (long)MIN(limit / 4, (rlim_t)1 << 20);
}

void storage_budget_init(struct storage_budget *budget)
{
	struct rlimit limit = { .rlim_cur = 1024 };

	getrlimit(RLIMIT_NOFILE, &limit);
	atomic_init(&budget->descriptors, share_of(limit.rlim_cur));
	atomic_init(&budget->copied_bytes, ALL_COPIES_MAX);
}

/* A recorded command was forked before, and keeps its own limit. */
static bool grow(struct storage_budget *budget)
{
	struct rlimit limit;

	if (!budget->is_live || getrlimit(RLIMIT_NOFILE, &limit) ||
	    limit.rlim_cur >= limit.rlim_max)
		return false;
	long before = share_of(limit.rlim_cur);

	limit.rlim_cur = MIN(limit.rlim_max, 2 * limit.rlim_cur);
	if (setrlimit(RLIMIT_NOFILE, &limit))
		return false;
	budget->descriptors += share_of(limit.rlim_cur) - before;
	return budget->descriptors >= 0;
}

bool storage_budget_take(struct storage_budget *budget)
{
	return budget->descriptors-- > 0 || grow(budget);
}

void storage_budget_give_back(struct storage_budget *budget)
{
	budget->descriptors++;
}

int storage_budget_check(struct storage_budget *budget, int fd)
{
	if (fd < 0 && (errno == EMFILE || errno == ENFILE) && budget)
		budget->ran_out = true;
	return fd;
}
