/* The events that have the same name and number on every machine. */
#pragma once

#include "format/attr.h"

struct generic_event {
	const char *name;
	const char *alias; /* may be NULL */
	uint32_t type;
	uint64_t config;
	const char *description;
};

/* Hardware and software events. Ends with { 0 }. */
extern const struct generic_event generic_events[];

/* Sets `type` and `config` if `name` is a hardware, software, cache or raw event. */
MUST_USE bool generic_event_find(const char *name, struct event_attr *attr);

/* "r1a8" or "r0x1a8" */
MUST_USE bool raw_event_config(const char *name, uint64_t *config);

enum {
	CACHE_EVENT_COUNT = 7 * 3 * 2,
	CACHE_EVENT_NAME_SIZE = 40,
};

/* The usual name of each cache event. False for one that makes no sense, such as iTLB-stores. */
MUST_USE bool cache_event_name(unsigned index, char name[CACHE_EVENT_NAME_SIZE]);
