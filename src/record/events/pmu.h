/* The performance monitoring units that sysfs describes. */
#pragma once

#include "record/events/events.h"

struct pmu {
	const char *name;
	const char *path; /* of its folder */
	uint32_t type;
	bool is_core; /* it counts the hardware and cache events */
	bool is_offline; /* all of its cores are */
};

/* By name. All zeros is an empty list. */
struct pmus {
	VECTOR(struct pmu) list;
	size_t core_count;
	size_t offline_count; /* of those */
	struct arena arena;
};

/* A machine without sysfs has none. */
MUST_USE struct error *pmus_read(struct pmus *pmus, const char *sysfs);
void pmus_deinit(struct pmus *pmus);

/* Whether `name` means this PMU: exactly, by wildcards, or as "imc" means "uncore_imc_0". */
bool pmu_matches(const struct pmu *pmu, const char *name);

/* Sets the event's `cpus` and `cpu_wide_only`. */
MUST_USE struct error *pmu_read_cpus(const struct pmu *pmu, struct event_choice *choice);

enum {
	PMU_TEXT_SIZE = 1024
};

/* The terms for which one of its named events stands, such as "event=0x3c,umask=1". */
MUST_USE bool pmu_find_alias(const struct pmu *pmu, const char *name, char terms[PMU_TEXT_SIZE]);

/* Sets the `scale` and the `unit` of that named event, if it has them. */
void pmu_read_unit(const struct pmu *pmu, const char *name, struct event_choice *choice);

bool pmu_has_field(const struct pmu *pmu, const char *name);
/* Spreads `value` over the bits that the PMU's format gives to the field. */
MUST_USE struct error *pmu_set_field(const struct pmu *pmu, const char *name, uint64_t value,
				     struct event_attr *attr);

/* The field of `attr` that is called "config", "config1"..., or NULL. */
uint64_t *config_by_name(struct event_attr *attr, const char *name);

struct names {
	const char **items;
	size_t count;
	size_t capacity;
};

/* Appends the entries of a folder in order, with their texts in `arena`. Those such
 * as "energy.scale", which only describe another, are left out. A folder that cannot be read has
 * none. */
MUST_USE struct error *names_in_folder(int directory, const char *path, struct arena *arena,
				       struct names *names);
/* The same for the PMU's folder "events" or "format". */
MUST_USE struct error *pmu_names(const struct pmu *pmu, const char *folder, struct arena *arena,
				 struct names *names);
