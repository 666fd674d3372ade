/* What was read of blocked threads, as every view writes it. */
#pragma once

#include "base/formats/json.h"
#include "format/parts/locks.h"

/* Stands below such a stack: see unwind/scan.h. */
#define INFERRED_STACK_MARK "[inferred by a scan of the stack]"

/* The name may be NULL, and counts only for an owner in the same process. */
void lock_wait_print_owner(const struct lock_wait *wait, const char *owner_name,
			   struct output *output);
/* Likewise. `wait` may be NULL too. */
void lock_wait_print_json(struct json *json, const char *key, const struct lock_wait *wait,
			  const char *owner_name);
void deadlocks_print_json(struct json *json, const char *key, const struct lock_waits *waits);
