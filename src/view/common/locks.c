#include "view/common/locks.h"

#include "base/text.h"

static const char *const owner_kinds[OWNER_KIND_COUNT] = {
	[OWNER_SIBLING] = "here",
	[OWNER_EXITED] = "exited",
	[OWNER_ELSEWHERE] = "elsewhere",
};

void lock_wait_print_owner(const struct lock_wait *wait, const char *owner_name,
			   struct output *output)
{
	if (wait->owner_kind != OWNER_SIBLING) {
		output_printf(output, "thread %d, which %s", wait->owner,
			      wait->owner_kind == OWNER_EXITED ? "has exited"
							       : "is not of this process");
	} else if (wait->owner == wait->tid) {
		output_string(output, "itself");
	} else {
		output_escaped(output, owner_name ?: "thread");
		output_printf(output, " (%d)", wait->owner);
	}
}

void lock_wait_print_json(struct json *json, const char *key, const struct lock_wait *wait,
			  const char *owner_name)
{
	if (!wait) {
		json_null(json, key);
		return;
	}
	json_begin_object(json, key);
	json_address(json, "address", wait->mutex);
	json_id(json, "owner_tid", wait->owner);
	json_string(json, "owner_comm", wait->owner_kind == OWNER_SIBLING ? owner_name : NULL);
	json_string(json, "owner_is", owner_kinds[wait->owner_kind]);
	json_bool(json, "deadlock", wait->deadlock);
	json_end_object(json);
}

void deadlocks_print_json(struct json *json, const char *key, const struct lock_waits *waits)
{
	json_begin_array(json, key);
	for (size_t first = 0; first < waits->count; first++) {
		size_t length = lock_waits_cycle_length(waits, first);

		if (!length)
			continue;
		json_begin_object(json, NULL);
		json_id(json, "pid", waits->items[first].pid);
		json_begin_array(json, "tids");
		for (size_t at = first; at < first + length; at++)
			json_id(json, NULL, waits->items[at].tid);
		json_end_array(json);
		json_end_object(json);
	}
	json_end_array(json);
}
