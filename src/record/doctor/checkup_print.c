#include <inttypes.h>

#include "base/formats/json.h"
#include "base/text.h"
#include "record/doctor/advice.h"
#include "record/doctor/checkup.h"

#define INDENT "       "

static void print_lines(struct output *output, const char *text)
{
	AUTO_FREE char *copy = strdup(text);
	char *rest = copy;

	for (const char *line; (line = strsep(&rest, "\n"));)
		output_line(output, INDENT "%s", line);
}

static const struct check *first_with_same_obstacle(const struct checkup *checkup,
						    const struct check *check)
{
	const struct check *first = checkup->checks;

	while (!first->obstacle || strcmp(first->obstacle->message, check->obstacle->message) != 0)
		first++;
	return first;
}

static void print_check(const struct checkup *checkup, const struct check *check,
			struct output *output)
{
	const struct error *obstacle = check->obstacle;
	bool is_new = obstacle && first_with_same_obstacle(checkup, check) == check;

	if (obstacle)
		output_line(output, "  no   %s: %s", check->title,
			    is_new ? obstacle->message : "as above");
	else
		output_line(output, "  yes  %s", check->title);
	if (is_new && obstacle->remedy)
		print_lines(output, obstacle->remedy);
}

static uint64_t most_threads(const struct permissions *permissions)
{
	return permissions->descriptors.rlim_max / permissions->online_cpus;
}

static void print_limits(const struct permissions *permissions, struct output *output)
{
	uint64_t lockable = lockable_bytes(permissions);

	output_string(output, "\nLimits:\n");
	if (permissions->max_sample_rate != SETTING_UNKNOWN)
		output_printf(output,
			      "  %" PRId64
			      " samples a second (kernel.perf_event_max_sample_rate)\n",
			      permissions->max_sample_rate);
	if (permissions->max_stack != SETTING_UNKNOWN)
		output_printf(output,
			      "  %" PRId64 " frames in a stack that the kernel walks "
			      "(kernel.perf_event_max_stack)\n",
			      permissions->max_stack);
	if (lockable != UINT64_MAX)
		output_printf(output,
			      "  %" PRIu64
			      " KiB of buffers (kernel.perf_event_mlock_kb, ulimit -l)\n",
			      lockable / KIB);
	output_printf(output,
		      "  about %" PRIu64 " threads to attach to, on %zu CPUs (ulimit -Hn)\n",
		      most_threads(permissions), permissions->online_cpus);
}

void checkup_print(const struct checkup *checkup, struct output *output)
{
	output_string(output, "What you can record here:\n");
	for (size_t i = 0; i < CHECK_COUNT; i++)
		print_check(checkup, &checkup->checks[i], output);
	print_limits(&checkup->permissions, output);
}

static void json_setting(struct json *json, const char *key, int64_t value)
{
	if (value == SETTING_UNKNOWN)
		json_null(json, key);
	else
		json_signed(json, key, value);
}

void checkup_print_json(const struct checkup *checkup, struct output *output)
{
	const struct permissions *permissions = &checkup->permissions;
	uint64_t lockable = lockable_bytes(permissions);
	struct json json = { .output = output };

	json_begin_object(&json, NULL);
	json_begin_object(&json, "checks");
	for (const struct check *check = checkup->checks; check < checkup->checks + CHECK_COUNT;
	     check++) {
		json_begin_object(&json, check->key);
		json_bool(&json, "ok", !check->obstacle);
		json_string(&json, "cause", check->obstacle ? check->obstacle->message : NULL);
		json_string(&json, "remedy", check->obstacle ? check->obstacle->remedy : NULL);
		json_end_object(&json);
	}
	json_end_object(&json);
	json_setting(&json, "paranoid", permissions->paranoid);
	json_unsigned(&json, "online_cpus", permissions->online_cpus);
	json_begin_object(&json, "limits");
	json_setting(&json, "sample_rate", permissions->max_sample_rate);
	json_setting(&json, "stack_frames", permissions->max_stack);
	json_setting(&json, "buffer_bytes",
		     lockable == UINT64_MAX ? SETTING_UNKNOWN : (int64_t)lockable);
	json_unsigned(&json, "descriptors", permissions->descriptors.rlim_max);
	json_end_object(&json);
	json_end_document(&json);
}
