/* The bits of an attr's `branch_sample_type`, by the names that perf's -j gives them. */
#pragma once

#include "base/error.h"

enum branch_filter {
	BRANCH_FILTER_USER = 1 << 0,
	BRANCH_FILTER_LEVELS = 7, /* user, kernel and hypervisor */
	BRANCH_FILTER_ANY = 1 << 3,
	BRANCH_FILTER_NO_FLAGS = 1 << 14,
	BRANCH_FILTER_NO_CYCLES = 1 << 15,
};

/* Reads a list such as "any_call,u". One that names only levels means any branch there. */
MUST_USE struct error *branch_filter_parse(const char *list, uint64_t *filter);
/* As the kernel's headers name that bit, in lower case. NULL if it is unknown. */
const char *branch_filter_name(unsigned bit);
