#include <inttypes.h>

#include "base/text.h"
#include "view/script/script.h"

static void print_text(struct output *output, const char *key, const char *value)
{
	if (value)
		output_line(output, "# %s : %s", key, value);
}

static void print_time(struct output *output, const char *which, uint64_t time)
{
	output_printf(output, "# time of %s sample : %" PRIu64 ".%06" PRIu64 "\n", which,
		      time / NS_PER_SECOND, time % NS_PER_SECOND / NS_PER_US);
}

static void print_event(struct output *output, const struct event *event)
{
	output_line(output,
		    "# event : name = %s, type = %u, config = %#" PRIx64
		    ", { sample_period, sample_freq } = %" PRIu64 "%s",
		    event->name, event->attr.type, event->attr.config, event->attr.sample_period,
		    attr_has(&event->attr, ATTR_FREQ) ? ", freq = 1" : "");
}

static void print_date(struct output *output, time_t time)
{
	char text[64];
	struct tm local;

	if (time && localtime_r(&time, &local) &&
	    strftime(text, sizeof(text), "%a %b %e %H:%M:%S %Y", &local))
		output_line(output, "# captured on    : %s", text);
}

void script_print_header(const struct recording *recording, time_t captured, struct output *output)
{
	const struct recording_header *header = &recording->header;
	const struct recording_totals *totals = &recording->totals;

	output_string(output, "# ========\n");
	print_date(output, captured);
	print_text(output, "hostname", header->hostname);
	print_text(output, "os release", header->kernel_release);
	print_text(output, "perf version", header->tool_version);
	print_text(output, "arch", header->machine);
	if (header->cpus_available)
		output_printf(output, "# nrcpus online : %u\n# nrcpus avail : %u\n",
			      header->cpus_online, header->cpus_available);
	print_text(output, "cpudesc", header->cpu_description);
	if (header->command_line.count) {
		output_string(output, "# cmdline : ");
		vector_for_each(word, &header->command_line) {
			output_escaped(output, *word);
			output_char(output, ' ');
		}
		output_char(output, '\n');
	}
	vector_for_each(event, &recording->schema.events)
		print_event(output, *event);
	if (recording->has_timestamps && totals->samples) {
		print_time(output, "first", totals->first_sample_time);
		print_time(output, "last", totals->last_sample_time);
		output_printf(output, "# sample duration : %10.3f ms\n",
			      (double)(totals->last_sample_time - totals->first_sample_time) /
				      NS_PER_MS);
	}
	output_string(output, "# ========\n#\n");
}
