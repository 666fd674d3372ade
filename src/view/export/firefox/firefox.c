#include "view/export/firefox/firefox.h"

/* By enum code_kind. The grey one is the viewer's default. */
static const struct {
	const char *name;
	const char *colour;
} categories[] = {
	[CODE_USER] = { "User", "yellow" },
	[CODE_KERNEL] = { "Kernel", "orange" },
	[CODE_JIT] = { "JIT", "green" },
	[CODE_UNMAPPED] = { "Other", "grey" },
	[CODE_PYTHON] = { "Python", "blue" },
	[CODE_JAVA] = { "Java", "lightgreen" },
	[CODE_JAVASCRIPT] = { "JavaScript", "purple" },
};

void firefox_constant_column(struct json *json, const char *key, const char *value, size_t count)
{
	json_begin_array(json, key);
	for (size_t i = 0; i < count; i++) {
		if (i)
			output_char(json->output, ',');
		output_string(json->output, value);
	}
	json_end_array(json);
}

void firefox_write_milliseconds(struct json *json, const char *key, uint64_t nanoseconds)
{
	json_unsigned(json, key, nanoseconds / NS_PER_MS);
	output_char(json->output, '.');
	output_zero_padded(json->output, nanoseconds % NS_PER_MS, 6);
}

void firefox_write_time(const struct profile *profile, struct json *json, const char *key,
			uint64_t time)
{
	uint64_t start = profile->samples.items[0].time;

	if (time == TIME_NEVER && key)
		json_null(json, key);
	else
		firefox_write_milliseconds(json, key, time - MIN(time, start));
}

uint64_t firefox_interval(const struct profile *profile)
{
	vector_for_each(row, &profile->rows) {
		const struct profile_label *label = profile_label_of(profile, row);

		if (profile->events.items[label->event].unit == UNIT_NANOSECONDS &&
		    label->activity == ACTIVITY_RUNNING && row->samples &&
		    row->weight >= row->samples)
			return row->weight / row->samples;
	}
	return NS_PER_MS;
}

static void write_categories(struct json *json)
{
	json_begin_array(json, "categories");
	for (size_t i = 0; i < ARRAY_SIZE(categories); i++) {
		json_begin_object(json, NULL);
		json_string(json, "name", categories[i].name);
		json_string(json, "color", categories[i].colour);
		firefox_constant_column(json, "subcategories", "\"Other\"", 1);
		json_end_object(json);
	}
	json_end_array(json);
}

static void write_meta(const struct export_job *job, struct json *json)
{
	static const struct recording_header unknown;
	const struct recording_header *header =
		job->analysis ? &job->analysis->recording->header : &unknown;

	json_begin_object(json, "meta");
	json_unsigned(json, "version", FIREFOX_GECKO_VERSION);
	json_unsigned(json, "preprocessedProfileVersion", FIREFOX_PROCESSED_VERSION);
	json_string(json, "product", header->hostname ? header->hostname : "perfline");
	json_string(json, "importedFrom", "perfline");
	json_real(json, "interval", (double)firefox_interval(job->profile) / NS_PER_MS);
	json_unsigned(json, "startTime", 0);
	json_unsigned(json, "processType", 0);
	json_unsigned(json, "stackwalk", 1);
	json_bool(json, "symbolicated", true);
	json_bool(json, "symbolicationNotSupported", true);
	json_bool(json, "usesOnlyOneStackType", true);
	json_bool(json, "sourceCodeIsNotOnSearchfox", true);
	if (header->cpu_description)
		json_string(json, "CPUName", header->cpu_description);
	if (header->cpus_online)
		json_unsigned(json, "logicalCPUs", header->cpus_online);
	firefox_write_marker_schema(job, json);
	write_categories(json);
	json_end_object(json);
}

struct error *export_firefox(const struct export_job *job)
{
	AUTO_FREE uint32_t *row_stacks = calloc(job->profile->rows.count + 1, sizeof(uint32_t));
	struct json json = { .output = job->output };

	TRY_ALLOC(row_stacks);
	json_begin_object(&json, NULL);
	write_meta(job, &json);
	TRY(firefox_write_shared(job, &json, row_stacks));
	TRY(firefox_write_threads(job, &json, row_stacks));
	json_end_document(&json);
	return NULL;
}
