/* An attr, then one record, in a buffer of its exact size. What decodes must encode, and decode to
 * the same again. */
#include "format/read/spool/stages.h"
#include "format/write/encode.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static bool reencode(const struct schema *schema, struct record_walk walk, struct output *output)
{
	struct raw_record raw;
	struct sample sample;
	struct record record;

	if (!record_walk_next(&walk, &raw))
		return false;
	if (sample_decode(schema, &raw, &sample))
		return sample_encode(output, &sample);
	return record_decode(schema, &raw, &record) && record_encode(output, &record);
}

static void check(const struct schema *schema, const uint8_t *bytes, size_t size)
{
	CLEANUP(output_deinit) struct output first = OUTPUT_TO_MEMORY;
	CLEANUP(output_deinit) struct output second = OUTPUT_TO_MEMORY;
	struct raw_record raw = { WIRE_RECORD_SAMPLE, 0, (uint32_t)size, bytes };

	if (reencode(schema, (struct record_walk){ bytes, bytes + size, 1 }, &first) &&
	    (!reencode(schema, walk_output(&first), &second) || first.size != second.size ||
	     memcmp(first.bytes, second.bytes, first.size) != 0))
		abort();
	UNUSED bool whole = sample_rewrite(&first, schema->events.items[0], &raw,
					   &(struct sample_rewrite){ 0 });
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	CLEANUP(schema_deinit) struct schema schema = { 0 };
	struct wire_record_header header;
	struct event_attr attr;

	if (size < ATTR_WIRE_MAX + sizeof(header))
		return 0;
	attr_decode(&attr, bytes, ATTR_WIRE_MAX, false);
	if (schema_add_event(&schema, &attr, NULL, NULL))
		abort();
	memcpy(&header, bytes + ATTR_WIRE_MAX, sizeof(header));
	header.size = (uint16_t)(MIN(size - ATTR_WIRE_MAX, WIRE_RECORD_MAX) / 8 * 8);
	AUTO_FREE uint8_t *record = memcpy(malloc(header.size), bytes + ATTR_WIRE_MAX, header.size);

	memcpy(record, &header, sizeof(header));
	check(&schema, record, header.size);
	record_swap(&schema, record, header.size);
	check(&schema, record, header.size);
	return 0;
}
