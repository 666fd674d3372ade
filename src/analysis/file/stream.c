/* Chunks are read in the order of their earliest records, and merged through a heap. A record is
 * due once no unread chunk starts at or before it. */
#include "analysis/file/stream.h"

#include "base/workers.h"

/* Small enough for a batch's text to stay in the processor's cache until it is written. */
#define BATCH_BYTES (24 * KIB)

enum {
	/* How far a worker may get ahead of one that is held up, as by loading symbols. */
	PAGES_OF_A_WORKER = 16
};

struct stream_entry {
	uint64_t time;
	struct raw_record raw;
};

/* A stretch of a chunk in which time does not go back. */
struct stream_run {
	const struct stream_entry *next;
	const struct stream_entry *end;
	struct held *held;
};

/* A chunk in memory. */
struct held {
	struct chunk_buffer buffer;
	VECTOR(struct stream_entry) entries;
	size_t chunk;
	size_t users; /* its runs, and the batches that point into it */
	struct held *next_spare;
};

struct stream_batch {
	VECTOR(struct raw_record) records;
	VECTOR(struct held *) holds;
};

struct waiting_chunk {
	uint64_t first_time;
	size_t index;
};

struct stream {
	const struct analysis *analysis;
	VECTOR(struct waiting_chunk) chunks;
	size_t chunks_read;
	VECTOR(struct stream_run) heap;
	VECTOR(struct held *) all_held;
	struct held *spare;
	struct stream_batch batch; /* of stream_next() */
	size_t batch_position;
};

static int compare_chunks(const void *left, const void *right)
{
	const struct waiting_chunk *a = left, *b = right;

	return a->first_time != b->first_time ? COMPARE(a->first_time, b->first_time)
					      : COMPARE(a->index, b->index);
}

struct error *stream_create(const struct analysis *analysis, struct stream **stream)
{
	AUTO(stream) struct stream *created = calloc(1, sizeof(*created));

	TRY_ALLOC(created);
	created->analysis = analysis;
	for (size_t i = 0; i < analysis->recording->chunks.count; i++) {
		const struct chunk *chunk = &analysis->recording->chunks.items[i];

		if (chunk->first_time <= chunk->last_time)
			TRY_ALLOC(vector_push(&created->chunks,
					      (struct waiting_chunk){ chunk->first_time, i }));
	}
	vector_sort(&created->chunks, compare_chunks);
	*stream = TAKE(created);
	return NULL;
}

static void batch_deinit(struct stream_batch *batch)
{
	vector_deinit(&batch->records);
	vector_deinit(&batch->holds);
}

void stream_destroy(struct stream *stream)
{
	if (!stream)
		return;
	vector_for_each(held, &stream->all_held) {
		chunk_buffer_deinit(&(*held)->buffer);
		vector_deinit(&(*held)->entries);
		free(*held);
	}
	vector_deinit(&stream->all_held);
	vector_deinit(&stream->chunks);
	vector_deinit(&stream->heap);
	batch_deinit(&stream->batch);
	free(stream);
}

static void release(struct stream *stream, struct held *held)
{
	if (--held->users)
		return;
	held->next_spare = stream->spare;
	stream->spare = held;
}

static bool comes_before(const struct stream_run *a, const struct stream_run *b)
{
	if (a->next->time != b->next->time)
		return a->next->time < b->next->time;
	return a->held != b->held ? a->held->chunk < b->held->chunk : a->next < b->next;
}

static bool heap_push(struct stream *stream, struct stream_run run)
{
	if (!vector_push(&stream->heap, run))
		return false;
	struct stream_run *heap = stream->heap.items;
	size_t at = stream->heap.count - 1;

	for (; at && comes_before(&run, &heap[(at - 1) / 2]); at = (at - 1) / 2)
		heap[at] = heap[(at - 1) / 2];
	heap[at] = run;
	run.held->users++;
	return true;
}

/* Steps past the earliest record. */
static void heap_advance(struct stream *stream)
{
	struct stream_run *heap = stream->heap.items;
	struct stream_run run = heap[0];
	size_t at = 0;

	if (++run.next == run.end) {
		release(stream, run.held);
		run = heap[--stream->heap.count];
	}
	for (size_t child; (child = 2 * at + 1) < stream->heap.count; at = child) {
		child += child + 1 < stream->heap.count &&
			 comes_before(&heap[child + 1], &heap[child]);
		if (!comes_before(&heap[child], &run))
			break;
		heap[at] = heap[child];
	}
	heap[at] = run;
}

static struct held *take_spare(struct stream *stream)
{
	struct held *held = stream->spare;

	if (held) {
		stream->spare = held->next_spare;
		return held;
	}
	held = calloc(1, sizeof(*held));
	if (held && vector_push(&stream->all_held, held))
		return held;
	free(held);
	return NULL;
}

static struct error *read_next_chunk(struct stream *stream)
{
	const struct recording *recording = stream->analysis->recording;
	struct held *held = take_spare(stream);
	struct record_walk walk;
	struct raw_record raw;
	struct origin origin;

	TRY_ALLOC(held);
	TRY(progress_report(&stream->analysis->progress, "reading samples", stream->chunks_read,
			    stream->chunks.count));
	held->chunk = stream->chunks.items[stream->chunks_read++].index;
	held->entries.count = 0;
	held->users = 1;
	TRY(recording_read_chunk(recording, held->chunk, &held->buffer, &walk));
	while (record_walk_next(&walk, &raw))
		if (raw.type < WIRE_RECORD_FIRST_OF_TOOLS &&
		    origin_decode(&recording->schema, &raw, &origin))
			TRY_ALLOC(vector_push(&held->entries,
					      (struct stream_entry){ origin.time, raw }));

	const struct stream_entry *entries = held->entries.items;

	for (size_t start = 0, end = 1; start < held->entries.count; end++) {
		if (end < held->entries.count && entries[end].time >= entries[end - 1].time)
			continue;
		TRY_ALLOC(heap_push(stream,
				    (struct stream_run){ entries + start, entries + end, held }));
		start = end;
	}
	release(stream, held);
	return NULL;
}

static bool must_read(const struct stream *stream)
{
	if (stream->chunks_read == stream->chunks.count)
		return false;
	if (!stream->heap.count)
		return true;
	const struct waiting_chunk *unread = &stream->chunks.items[stream->chunks_read];
	const struct stream_run *earliest = &stream->heap.items[0];

	if (unread->first_time != earliest->next->time)
		return unread->first_time < earliest->next->time;
	return unread->index < earliest->held->chunk;
}

/* Replaces the batch by the next one, which is empty at the end. */
static struct error *fill(struct stream *stream, struct stream_batch *batch)
{
	vector_for_each(held, &batch->holds)
		release(stream, *held);
	batch->holds.count = batch->records.count = 0;
	for (size_t bytes = 0; bytes < BATCH_BYTES;) {
		while (must_read(stream))
			TRY(read_next_chunk(stream));
		if (!stream->heap.count)
			break;
		const struct stream_run *run = &stream->heap.items[0];

		if (!batch->holds.count || *vector_last(&batch->holds) != run->held) {
			TRY_ALLOC(vector_push(&batch->holds, run->held));
			run->held->users++;
		}
		TRY_ALLOC(vector_push(&batch->records, run->next->raw));
		/* A copy of the stack makes a record large, but not its text. */
		bytes += MIN(run->next->raw.size, KIB);
		heap_advance(stream);
	}
	return NULL;
}

struct error *stream_next(struct stream *stream, const struct raw_record **raw)
{
	if (stream->batch_position == stream->batch.records.count) {
		TRY(fill(stream, &stream->batch));
		stream->batch_position = 0;
	}
	*raw = stream->batch.records.count ? &stream->batch.records.items[stream->batch_position++]
					   : NULL;
	return NULL;
}

/* A batch's text, until those before it have been written. */
struct page {
	struct output text;
	bool is_taken;
	char apart[CACHE_LINE];
};

struct printing {
	struct stream *stream;
	batch_printer *printer;
	void *context;
	struct output *output;

	pthread_mutex_t reading; /* guards the stream and `taken` */
	size_t taken;

	pthread_mutex_t lock; /* guards all below */
	pthread_cond_t progressed;
	struct page *pages; /* by worker, and then in the order of their use */
	struct page **ready; /* that of batch n is at n % place_count, once it is done */
	size_t place_count;
	size_t written;
	bool writing;
	bool failed;
};

static struct error *take_batch(struct printing *printing, struct stream_batch *batch,
				size_t *number)
{
	LOCKED(&printing->reading);

	*number = printing->taken++;
	return fill(printing->stream, batch);
}

/* The worker's first that is free, which is likely still in its processor's cache. The worker of
 * the batch that is due always has one. NULL if another worker has failed. */
static struct page *wait_for_page(struct printing *printing, unsigned worker)
{
	struct page *pages = &printing->pages[(size_t)worker * PAGES_OF_A_WORKER];
	LOCKED(&printing->lock);

	for (; !printing->failed; pthread_cond_wait(&printing->progressed, &printing->lock))
		for (struct page *page = pages; page < pages + PAGES_OF_A_WORKER; page++)
			if (!page->is_taken) {
				page->is_taken = true;
				return page;
			}
	return NULL;
}

/* Whoever finishes the page that is due writes it, and all that are ready after it. */
static struct error *hand_in(struct printing *printing, struct page *page, size_t number)
{
	LOCKED(&printing->lock);

	printing->ready[number % printing->place_count] = page;
	while (!printing->writing &&
	       (page = TAKE(printing->ready[printing->written % printing->place_count]))) {
		printing->writing = true;
		pthread_mutex_unlock(&printing->lock);
		output_bytes(printing->output, page->text.bytes, page->text.size);
		pthread_mutex_lock(&printing->lock);
		if (printing->output->errno_value)
			return output_flush(printing->output);
		page->text.size = 0;
		page->is_taken = printing->writing = false;
		printing->written++;
		pthread_cond_broadcast(&printing->progressed);
	}
	return NULL;
}

static struct error *print_batches(struct printing *printing, unsigned worker)
{
	CLEANUP(batch_deinit) struct stream_batch batch = { 0 };

	for (;;) {
		size_t number;

		TRY(take_batch(printing, &batch, &number));
		struct page *page = batch.records.count ? wait_for_page(printing, worker) : NULL;

		if (!page)
			return NULL;
		TRY(printing->printer(printing->context, worker, batch.records.items,
				      batch.records.count, &page->text));
		TRY(output_flush(&page->text));
		TRY(hand_in(printing, page, number));
	}
}

static struct error *run_printing(void *context, UNUSED size_t job, unsigned worker)
{
	struct printing *printing = context;
	struct error *error = print_batches(printing, worker);
	LOCKED(&printing->lock);

	printing->failed |= !!error;
	pthread_cond_broadcast(&printing->progressed);
	return error;
}

struct error *stream_print(const struct analysis *analysis, batch_printer *printer, void *context,
			   struct output *output)
{
	AUTO(stream) struct stream *stream = NULL;
	size_t page_count = (size_t)analysis->threads * PAGES_OF_A_WORKER;
	/* Each worker may also hold a batch that has no page yet. */
	size_t place_count = page_count + analysis->threads;
	AUTO_FREE struct page **ready = (struct page **)calloc(place_count, sizeof(struct page *));
	AUTO_FREE struct page *pages = calloc(page_count, sizeof(*pages));

	TRY_ALLOC(pages && ready);
	TRY(stream_create(analysis, &stream));
	for (size_t i = 0; i < page_count; i++)
		pages[i].text = OUTPUT_TO_MEMORY;

	struct printing printing = {
		.stream = stream,
		.printer = printer,
		.context = context,
		.output = output,
		.reading = PTHREAD_MUTEX_INITIALIZER,
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.progressed = PTHREAD_COND_INITIALIZER,
		.pages = pages,
		.ready = ready,
		.place_count = place_count,
	};
	struct error *error =
		workers_for_each(analysis->threads, analysis->threads, run_printing, &printing);

	for (size_t i = 0; i < page_count; i++)
		output_deinit(&pages[i].text);
	return error;
}
