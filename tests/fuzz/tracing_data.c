/* Any bytes as perf's tracing data. libtraceevent, which parses the formats in it, is not ours. */
#include "format/events/tracing_data.h"

#include "format/wire.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	CLEANUP(schema_deinit) struct schema schema = { 0 };
	CLEANUP(tracing_data_deinit) struct tracing_data data = { 0 };
	CLEANUP(tracing_data_deinit) struct tracing_data again = { 0 };
	CLEANUP(output_deinit) struct output copy = OUTPUT_TO_MEMORY;

	for (uint64_t id = 40; id < 44; id++)
		if (schema_add_event(&schema, &(struct event_attr){ WIRE_TYPE_TRACEPOINT, id },
				     NULL, NULL))
			abort();
	if (tracing_data_init(&data, bytes, size) || tracing_data_describe(&data, &schema))
		abort();
	tracing_data_encode(&copy, &schema);
	if (tracing_data_init(&again, copy.bytes, copy.size) || again.damaged ||
	    again.formats.count != schema.events.count)
		abort();
	return 0;
}
