#include "format/index/part.h"

#include <endian.h>

#include "base/formats/checksum.h"
#include "format/bytes.h"
#include "format/read/opening.h"
#include "format/read/unpack.h"

/* In place of the number of runs. */
enum {
	WHOLE_CHUNK = INDEX_RUNS_MAX + 1
};

/* The length wraps around for a span that is empty. */
static void put_span(struct output *output, struct time_span span)
{
	output_uleb128(output, span.first);
	output_uleb128(output, span.last - span.first);
}

static struct time_span take_span(struct cursor *cursor)
{
	uint64_t first = cursor_uleb128(cursor);

	return (struct time_span){ first, first + cursor_uleb128(cursor) };
}

static uint32_t take_up_to(struct cursor *cursor, uint64_t limit)
{
	uint64_t number = cursor_uleb128(cursor);

	if (number <= limit)
		return (uint32_t)number;
	cursor_fail(cursor);
	return 0;
}

void index_entry_encode(const struct index_entry *entry, struct output *entries)
{
	uint32_t end = 0;

	output_uleb128(entries, entry->size);
	output_uleb128(entries, entry->unpacked_size);
	put_u64(entries, htole64(entry->checksum));
	output_uleb128(entries, entry->chunk.sample_count);
	put_span(entries, (struct time_span){ entry->chunk.first_time, entry->chunk.last_time });
	output_uleb128(entries, entry->needs_survey ? WHOLE_CHUNK : entry->run_count);
	if (entry->needs_survey || !entry->run_count)
		return;
	for (const struct record_run *run = entry->runs; run < entry->runs + entry->run_count;
	     run++) {
		output_uleb128(entries, run->offset - end);
		output_uleb128(entries, run->size);
		end = run->offset + run->size;
	}
	put_u64(entries, htole64(entry->runs_checksum));
}

static void take_runs(struct cursor *entries, struct index_entry *entry)
{
	uint32_t end = 0;

	for (struct record_run *run = entry->runs; run < entry->runs + entry->run_count; run++) {
		run->offset = end + take_up_to(entries, entry->size - end);
		run->size = take_up_to(entries, entry->size - run->offset);
		end = run->offset + run->size;
		if (run->size % 8)
			cursor_fail(entries);
	}
	entry->runs_checksum = entry->run_count ? cursor_u64(entries) : 0;
}

bool index_entry_decode(struct cursor *entries, bool is_compressed, struct index_entry *entry)
{
	entry->size = take_up_to(entries, CHUNK_SIZE);
	entry->unpacked_size = take_up_to(entries, is_compressed ? UNPACKED_MAX : 0);
	entry->checksum = cursor_u64(entries);
	uint32_t samples = take_up_to(entries, (entry->unpacked_size ?: entry->size) /
						       sizeof(struct wire_record_header));
	struct time_span times = take_span(entries);
	uint32_t runs = take_up_to(entries, WHOLE_CHUNK);

	entry->chunk = (struct chunk){ times.first, times.last, samples };
	entry->needs_survey = runs == WHOLE_CHUNK;
	entry->run_count = entry->needs_survey ? 0 : runs;
	take_runs(entries, entry);
	return !entries->failed && entry->size &&
	       (!is_compressed || (entry->unpacked_size && !entry->run_count));
}

void index_part_encode(const struct index_summary *summary, const struct output *entries,
		       struct output *output)
{
	size_t start = output->size;

	put_u64(output, htole64(summary->head_checksum));
	output_uleb128(output, summary->is_compressed);
	output_uleb128(output, summary->has_provisional);
	put_span(output, summary->samples);
	for (uint32_t type = 1; type < COMMON_TYPES; type++) {
		if (summary->record_counts[type]) {
			output_uleb128(output, type);
			output_uleb128(output, summary->record_counts[type]);
		}
	}
	output_uleb128(output, 0);
	output_bytes(output, entries->bytes, entries->size);
	if (!output->errno_value)
		put_u64(output, htole64(checksum_of(output->bytes + start, output->size - start)));
}

bool index_part_decode(const struct part *part, struct index_summary *summary,
		       struct cursor *entries)
{
	if (part->version != INDEX_PART_VERSION || part->size < sizeof(uint64_t))
		return false;
	size_t size = part->size - sizeof(uint64_t);

	if (checksum_of(part->bytes, size) != le64toh(load_u64(part->bytes + size)))
		return false;
	*entries = cursor_over(part->bytes, size, HOST_IS_BIG_ENDIAN);
	*summary = (struct index_summary){ .head_checksum = cursor_u64(entries) };
	summary->is_compressed = take_up_to(entries, 1);
	summary->has_provisional = take_up_to(entries, 1);
	summary->samples = take_span(entries);
	for (uint32_t type; (type = take_up_to(entries, COMMON_TYPES - 1));)
		summary->record_counts[type] = cursor_uleb128(entries);
	return !entries->failed;
}
