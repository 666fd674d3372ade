/* Only a walk from the start knows where records begin. So each stretch guesses its first record,
 * and its work counts only if the stretch before it ended there. Otherwise it is done again. The
 * stretches do not depend on the number of threads, and so neither do the chunks. */
#include "format/read/scan.h"

#include "base/workers.h"
#include "format/read/survey.h"
#include "format/read/unpack.h"

#define PLAIN_STRETCH (2 * MIB)
#define PACKED_STRETCH (256 * KIB)
#define FIRST_GUESS_SIZE (8 * KIB)
#define NO_GUESS UINT64_MAX

enum {
	/* So many stretches are held before they are merged, whatever the size of the file. */
	WAVE = 128,
	/* Leaves a position for each byte that a compressed byte can become. */
	PACKED_POSITION_SHIFT = 13,
};

struct stretch {
	uint64_t start;
	uint64_t end; /* it takes the records that start before this */
	uint64_t first_record;
	uint64_t next_record; /* before `end` if that one is irregular */
	struct survey survey;
};

struct scanner {
	uint8_t *bytes;
	uint8_t *unpacked;
	ZSTD_DCtx *decompressor;
	struct head_packer packer;
	char apart[CACHE_LINE];
};

struct scan {
	struct opening *opening;
	struct segment segment;
	bool packed;
	uint64_t first_position;
	struct stretch *stretches;
	struct scanner scanners[WORKERS_MAX];
};

static struct error *prepare(const struct scan *scan, struct scanner *scanner)
{
	if (!scanner->bytes)
		TRY_ALLOC(scanner->bytes = malloc(CHUNK_SIZE));
	if (scan->packed && !scanner->unpacked)
		TRY_ALLOC(scanner->unpacked = malloc(UNPACKED_MAX));
	if (scan->packed && !scanner->decompressor)
		TRY_ALLOC(scanner->decompressor = ZSTD_createDCtx());
	return NULL;
}

uint64_t scan_positions(uint64_t size, bool packed)
{
	return size << (packed ? PACKED_POSITION_SHIFT : 0);
}

static uint64_t position_of(const struct scan *scan, uint64_t offset)
{
	return scan->first_position + scan_positions(offset - scan->segment.start, scan->packed);
}

/* Sets the size of the extent, which stays 0 if its first record is irregular. */
static struct error *scan_chunk(const struct scan *scan, struct scanner *scanner,
				struct stretch *stretch, struct extent *extent)
{
	const struct schema *schema = &scan->opening->recording->schema;
	size_t limit = (size_t)MIN(stretch->end - extent->offset, CHUNK_SIZE);
	size_t size = (size_t)MIN(
		scan->segment.end - extent->offset,
		MIN(limit + UINT16_MAX + sizeof(struct wire_record_header), CHUNK_SIZE));
	struct record_walk walk = { scanner->bytes, scanner->bytes + size, extent->position };

	/* A compressed chunk is much smaller, and need only have room for its first record. */
	if (scan->packed)
		size = MIN(size, CHUNK_SIZE / 2);
	TRY(read_known_bytes(extent->fd, scanner->bytes, size, extent->offset));
	if (!scan->packed) {
		TRY(survey_chunk(&stretch->survey, schema, &walk, scanner->bytes + MIN(limit, size),
				 extent->offset + size == scan->segment.end));
		extent->size = (uint32_t)(walk.at - scanner->bytes);
		return NULL;
	}
	struct unpacking unpacking = { scanner->bytes, size, limit, scanner->unpacked,
				       UNPACKED_MAX };

	unpack(scanner->decompressor, &unpacking);
	stretch->survey.record_counts[WIRE_RECORD_COMPRESSED] += unpacking.frames;
	extent->size = (uint32_t)unpacking.consumed;
	extent->unpacked_size = (uint32_t)unpacking.produced;
	walk.at = scanner->unpacked;
	walk.end = scanner->unpacked + unpacking.produced;
	TRY(survey_chunk(&stretch->survey, schema, &walk, walk.end, true));
	scanner->packer.has_failed |= walk.at != walk.end;
	return NULL;
}

static struct error *scan_stretch(const struct scan *scan, struct scanner *scanner,
				  struct stretch *stretch)
{
	const struct recording *recording = scan->opening->recording;
	struct head_store *store = &recording->source->heads;

	for (stretch->next_record = stretch->first_record; stretch->next_record < stretch->end;) {
		struct extent extent = {
			.fd = scan->segment.fd,
			.offset = stretch->next_record,
			.position = position_of(scan, stretch->next_record),
		};

		stretch->survey.packer = head_store_has_room(store) ? &scanner->packer : NULL;
		TRY(scan_chunk(scan, scanner, stretch, &extent));
		if (!extent.size)
			break;
		const struct kept_heads *heads =
			head_packer_finish(&scanner->packer, &recording->schema,
					   extent.unpacked_size ?: extent.size, store);

		if (heads)
			vector_last(&stretch->survey.chunks)->heads = heads;
		TRY_ALLOC(vector_push(&stretch->survey.extents, extent));
		stretch->next_record += extent.size;
	}
	return NULL;
}

static struct error *guess(const struct scan *scan, struct scanner *scanner,
			   struct stretch *stretch)
{
	static const size_t sizes[] = { FIRST_GUESS_SIZE, CHUNK_SIZE / 4, CHUNK_SIZE };
	uint64_t left = scan->segment.end - stretch->start;

	for (size_t i = 0; i < ARRAY_SIZE(sizes) && stretch->first_record == NO_GUESS; i++) {
		struct window window = { scanner->bytes, (size_t)MIN(left, sizes[i]), false,
					 left <= sizes[i] };

		TRY(read_known_bytes(scan->segment.fd, scanner->bytes, window.size,
				     stretch->start));
		size_t found = window_find_record(&window, MIN(window.size, UINT16_MAX),
						  scan->packed ? 1 : 8);

		if (found != SIZE_MAX)
			stretch->first_record = stretch->start + found;
	}
	return NULL;
}

static struct error *guess_and_scan(void *context, size_t job, unsigned worker)
{
	struct scan *scan = context;
	struct stretch *stretch = &scan->stretches[job];

	TRY(progress_report(&scan->opening->options->progress, "opening", stretch->start,
			    scan->segment.end));
	TRY(prepare(scan, &scan->scanners[worker]));
	TRY(guess(scan, &scan->scanners[worker], stretch));
	return scan_stretch(scan, &scan->scanners[worker], stretch);
}

/* Moves `*next` on, and leaves it inside the stretch if an irregular record stands there. */
static struct error *accept_stretch(struct scan *scan, struct stretch *stretch, uint64_t *next,
				    bool count_records)
{
	if (stretch->first_record != *next) {
		survey_deinit(&stretch->survey);
		stretch->first_record = *next;
		TRY(prepare(scan, &scan->scanners[0]));
		TRY(scan_stretch(scan, &scan->scanners[0], stretch));
	}
	*next = stretch->next_record;
	TRY(survey_merge(&stretch->survey, scan->opening, count_records));
	survey_deinit(&stretch->survey);
	return NULL;
}

static struct error *scan_waves(struct scan *scan, uint64_t *next, bool count_records)
{
	uint64_t length = scan->packed ? PACKED_STRETCH : PLAIN_STRETCH;
	unsigned workers = workers_count(scan->opening->options->threads);

	for (uint64_t start = *next; start < scan->segment.end;) {
		size_t count = 0;

		for (; count < WAVE && start < scan->segment.end; count++, start += length) {
			struct stretch *stretch = &scan->stretches[count];

			stretch->start = start;
			stretch->end = MIN(start + length, scan->segment.end);
			stretch->first_record = count ? NO_GUESS : *next;
		}
		TRY(workers_for_each(workers, count, guess_and_scan, scan));
		for (size_t i = 0; i < count; i++) {
			TRY(accept_stretch(scan, &scan->stretches[i], next, count_records));
			if (*next < scan->stretches[i].end)
				return NULL;
		}
	}
	return NULL;
}

struct error *scan_segment(struct opening *opening, struct segment *segment,
			   enum scan_source source)
{
	size_t most = (size_t)MIN((segment->end - segment->start) / PACKED_STRETCH + 1, WAVE);
	struct scan scan = {
		.opening = opening,
		.segment = *segment,
		.packed = source == SCAN_PACKED,
		.first_position = MAX(opening->next_position, segment->start),
		.stretches = calloc(most, sizeof(*scan.stretches)),
	};

	TRY_ALLOC(scan.stretches);
	struct error *error = scan_waves(&scan, &segment->start, source != SCAN_SPOOLED);

	opening->next_position = position_of(&scan, segment->start);
	for (size_t i = 0; i < most; i++)
		survey_deinit(&scan.stretches[i].survey);
	free(scan.stretches);
	for (size_t i = 0; i < WORKERS_MAX; i++) {
		head_packer_deinit(&scan.scanners[i].packer);
		free(scan.scanners[i].bytes);
		free(scan.scanners[i].unpacked);
		ZSTD_freeDCtx(scan.scanners[i].decompressor);
	}
	return error;
}
