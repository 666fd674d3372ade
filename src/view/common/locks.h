/* Mutexes' owners and deadlocks, as every view that has them writes them. */
#pragma once

#include "base/json.h"
#include "format/parts/locks.h"

/* `wait` may be NULL, and so may the name, which counts only for an owner in the same process. */
void lock_wait_print_json(struct json *json, const char *key, const struct lock_wait *wait,
			  const char *owner_name);
void deadlocks_print_json(struct json *json, const char *key, const struct lock_waits *waits);
