/* The counts of records, in the text of `perf report --stats`. */
#include <inttypes.h>

#include "base/percent.h"
#include "base/text.h"
#include "view/info/info.h"

static void print_count(const char *name, uint64_t count, struct output *output)
{
	output_printf(output, "%16s events: %10" PRIu64, name, count);
}

void info_print_stats(const struct info *info, struct output *output)
{
	const struct recording *recording = info->analysis->recording;
	uint64_t total = 0;

	vector_for_each(records, &recording->form.records)
		total += records->count;
	output_string(output, "\nAggregated stats:\n");
	print_count("TOTAL", total, output);
	output_char(output, '\n');
	vector_for_each(records, &recording->form.records) {
		print_count(record_type_name(records->type) ?: "UNKNOWN", records->count, output);
		output_printf(output, "  (%4.1f%%)\n", percent_of(records->count, total));
	}
	vector_for_each(event, &recording->schema.events) {
		uint64_t samples = info->events.items[(*event)->index].samples;

		if (!samples)
			continue;
		output_line(output, "%s stats:", (*event)->name);
		print_count("SAMPLE", samples, output);
		output_char(output, '\n');
	}
}
