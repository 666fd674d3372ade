/* The explanations of refusal.h, as functions of their arguments alone. */
#pragma once

#include "record/doctor/permissions.h"
#include "record/doctor/refusal.h"

/* `owner` is that of the target task, if there is one. */
MUST_USE NEVER_NULL struct error *advise_on_open(const struct permissions *permissions,
						 const struct task_owner *owner,
						 const struct refused_open *refused);
/* The same, without saying what could not be sampled. */
MUST_USE NEVER_NULL struct error *cause_of_refusal(const struct permissions *permissions,
						   const struct task_owner *owner,
						   const struct refused_open *refused);
MUST_USE NEVER_NULL struct error *advise_on_ring(const struct permissions *permissions,
						 int errno_value, size_t ring_bytes, size_t rings);
MUST_USE NEVER_NULL struct error *advise_on_descriptors(const struct permissions *permissions,
							uint64_t needed);

/* Whether perf_event_paranoid lets us do what it lets everyone do up to the `highest` level. */
bool level_allows(const struct permissions *permissions, int highest);

/* The bytes of rings that may be locked, or UINT64_MAX. */
uint64_t lockable_bytes(const struct permissions *permissions);

/* Adds the remedy of getting the privileges of root, in the ways that work here. `before` is put
 * in front: whole sentences with a space after them, or "". */
MUST_USE NEVER_NULL struct error *with_privilege_remedy(struct error *error, const char *before,
							const struct permissions *permissions);
