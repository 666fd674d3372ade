#include "record/events/pmu.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>

#include "base/directory.h"
#include "base/file.h"
#include "base/text.h"
#include "format/wire.h"
#include "proc/reading.h"

struct path {
	char text[PATH_MAX];
};

/* Empty if it does not fit, and then no file has it. */
static struct path path_in(const struct pmu *pmu, const char *folder, const char *name)
{
	struct path path;

	if (snprintf(path.text, PATH_MAX, "%s/%s/%s", pmu->path, folder, name) >= PATH_MAX)
		*path.text = '\0';
	return path;
}

static bool read_setting(const struct pmu *pmu, const char *folder, const char *name,
			 char text[PMU_TEXT_SIZE])
{
	struct path path = path_in(pmu, folder, name);

	return !strchr(name, '/') && file_read_line(AT_FDCWD, path.text, text, PMU_TEXT_SIZE);
}

static bool describes_another(const char *name)
{
	static const char *const endings[] = { ".scale", ".unit", ".per-pkg", ".snapshot" };

	for (size_t i = 0; i < ARRAY_SIZE(endings); i++) {
		if (text_ends_with(name, endings[i]))
			return true;
	}
	return false;
}

struct error *names_in_folder(int directory, const char *path, struct arena *arena,
			      struct names *names)
{
	AUTO_CLOSE_DIRECTORY DIR *folder = directory_open(directory, path);

	for (const struct dirent *entry; (entry = directory_next(folder));) {
		if (describes_another(entry->d_name))
			continue;
		const char *name = arena_string(arena, entry->d_name);

		TRY_ALLOC(name && vector_push(names, name));
	}
	vector_sort(names, text_compare_items);
	return NULL;
}

struct error *pmu_names(const struct pmu *pmu, const char *folder, struct arena *arena,
			struct names *names)
{
	struct path path = path_in(pmu, folder, "");

	return names_in_folder(AT_FDCWD, path.text, arena, names);
}

struct error *pmus_read(struct pmus *pmus, const char *sysfs)
{
	AUTO_VECTOR struct names names = { 0 };
	const char *folder =
		arena_printf(&pmus->arena, "%s/bus/event_source/devices", sysfs ?: "/sys");

	TRY_ALLOC(folder);
	TRY(names_in_folder(AT_FDCWD, folder, &pmus->arena, &names));
	vector_for_each(name, &names) {
		struct pmu pmu = { *name, arena_printf(&pmus->arena, "%s/%s", folder, *name) };
		char text[PMU_TEXT_SIZE];
		uint64_t type;

		TRY_ALLOC(pmu.path);
		if (!read_setting(&pmu, ".", "type", text) || !text_to_number(text, &type) ||
		    type > UINT32_MAX)
			continue;
		pmu.type = (uint32_t)type;
		/* Where the cores are of several kinds, and on Arm, each PMU lists its CPUs. */
		bool lists_cpus = read_setting(&pmu, ".", "cpus", text);

		pmu.is_core = type == WIRE_TYPE_RAW || !strcmp(pmu.name, "cpu") || lists_cpus;
		pmu.is_offline = lists_cpus && !*text;
		pmus->offline_count += pmu.is_offline;
		pmus->core_count += pmu.is_core;
		TRY_ALLOC(vector_push(&pmus->list, pmu));
	}
	return NULL;
}

void pmus_deinit(struct pmus *pmus)
{
	vector_deinit(&pmus->list);
	arena_deinit(&pmus->arena);
	pmus->core_count = pmus->offline_count = 0;
}

static bool is_instance_of(const char *own, const char *name)
{
	if (strpbrk(name, "*?["))
		return !fnmatch(name, own, 0);
	if (!*name || !text_starts_with(own, name))
		return false;
	own += strlen(name);
	scan_character(&own, '_');
	return strspn(own, "0123456789") == strlen(own);
}

bool pmu_matches(const struct pmu *pmu, const char *name)
{
	return is_instance_of(pmu->name, name) ||
	       (text_starts_with(pmu->name, "uncore_") &&
		is_instance_of(pmu->name + strlen("uncore_"), name));
}

struct error *pmu_read_cpus(const struct pmu *pmu, struct event_choice *choice)
{
	CLEANUP(output_deinit) struct output text = OUTPUT_TO_MEMORY;
	struct path path = path_in(pmu, ".", pmu->is_core ? "cpus" : "cpumask");

	if (access(path.text, R_OK))
		return NULL;
	TRY(read_whole(AT_FDCWD, path.text, &text));
	/* Arm's statistical profiler names its CPUs so, and yet follows tasks. */
	choice->cpu_wide_only = !pmu->is_core && !text_starts_with(pmu->name, "arm_spe");
	return cpu_list_parse(text.bytes, &choice->cpus);
}

bool pmu_find_alias(const struct pmu *pmu, const char *name, char terms[PMU_TEXT_SIZE])
{
	struct path path = path_in(pmu, "events", "");
	AUTO_CLOSE_DIRECTORY DIR *folder = directory_open(AT_FDCWD, path.text);

	for (const struct dirent *entry; (entry = directory_next(folder));) {
		if (!strcasecmp(entry->d_name, name) && !describes_another(entry->d_name))
			return read_setting(pmu, "events", entry->d_name, terms);
	}
	return false;
}

void pmu_read_unit(const struct pmu *pmu, const char *name, struct event_choice *choice)
{
	char file[NAME_MAX + 1], text[PMU_TEXT_SIZE];

	snprintf(file, sizeof(file), "%s.scale", name);
	if (read_setting(pmu, "events", file, text))
		choice->scale = strtod(text, NULL);
	snprintf(file, sizeof(file), "%s.unit", name);
	if (read_setting(pmu, "events", file, text))
		snprintf(choice->unit, sizeof(choice->unit), "%.*s", (int)sizeof(choice->unit) - 1,
			 text);
}

bool pmu_has_field(const struct pmu *pmu, const char *name)
{
	char format[PMU_TEXT_SIZE];

	return read_setting(pmu, "format", name, format);
}

uint64_t *config_by_name(struct event_attr *attr, const char *name)
{
	static const char *const names[] = { "config", "config1", "config2", "config3" };
	uint64_t *const fields[] = { &attr->config, &attr->config1, &attr->config2,
				     &attr->config3 };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		if (!strcmp(name, names[i]))
			return fields[i];
	}
	return NULL;
}

/* "0-7,32-35" as a mask, or 0 if it is malformed. */
static uint64_t parse_bits(const char *at)
{
	uint64_t mask = 0;

	do {
		uint64_t first, last;

		if (!scan_number(&at, 10, &first))
			return 0;
		last = first;
		if ((scan_character(&at, '-') && !scan_number(&at, 10, &last)) || last < first ||
		    last > 63)
			return 0;
		mask |= UINT64_MAX >> (63 - last) & UINT64_MAX << first;
	} while (scan_character(&at, ','));
	return *at ? 0 : mask;
}

struct error *pmu_set_field(const struct pmu *pmu, const char *name, uint64_t value,
			    struct event_attr *attr)
{
	char format[PMU_TEXT_SIZE], *bits = format;
	uint64_t *config = read_setting(pmu, "format", name, format)
				   ? config_by_name(attr, strsep(&bits, ":"))
				   : NULL;
	uint64_t mask = config && bits ? parse_bits(bits) : 0;

	if (!mask)
		return error_new(ERROR_FORMAT, "cannot understand %s/format/%s", pmu->path, name);
	uint64_t largest = UINT64_MAX >> (64 - __builtin_popcountll(mask));

	if (value > largest)
		return error_new(ERROR_ARGUMENT, "%s is at most %#" PRIx64, name, largest);
	*config &= ~mask;
	for (; value; value >>= 1, mask &= mask - 1) {
		if (value & 1)
			*config |= mask & -mask;
	}
	return NULL;
}
