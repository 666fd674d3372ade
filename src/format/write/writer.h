/* Writes a perf.data that stock perf reads. For one thread at a time.
 *
 * A file is readable at every moment: after a kill or a full disk it holds the events, the features
 * given at the start, and every record up to the last flush. A finished one has an index. */
#pragma once

#include "format/recording.h"

enum {
	WRITER_DEFAULT_COMPRESSION = 1,
	WRITER_MAX_COMPRESSION = 22,
};

/* For a file that shares a budget, or a disk, with others that can be deleted. */
struct writer_space {
	/* Asked before the file grows by `size`. False fails the write as a full disk does. */
	bool (*reserve)(void *context, size_t size);
	/* Asked when the disk is full. True if it has made room, so that the write is tried again.
	 */
	bool (*free_some)(void *context);
	void *context;
};

struct writer_options {
	int fd; /* not owned. For the file form, empty and able to seek. */
	const char *name; /* for messages */
	bool pipe; /* the form that never seeks */
	int compression; /* zstd's level, or 0 for none */
	/* Must be whole, ids included, and outlive the writer. Names and groups come from it, and
	 * so does the tracing data: give each tracepoint its `format`, and "system:name" as name.
	 */
	const struct schema *schema;
	/* What is known at the start. May be NULL, and need not outlive the call. */
	const struct recording_header *header;
	struct writer_space space; /* may be all zeros */
};

struct writer_totals {
	uint64_t record_bytes; /* as appended */
	uint64_t written_bytes; /* all that has gone to the descriptor */
};

struct writer;

/* Writes the head at once. */
MUST_USE struct error *writer_create(const struct writer_options *options, struct writer **writer);
/* Writes nothing more. */
void writer_destroy(struct writer *writer);
DEFINE_AUTO(writer);

/* Takes any number of whole raw records that lie back to back, and buffers them. After one of these
 * has failed, all later calls fail too. */
MUST_USE struct error *writer_append(struct writer *writer, const void *records, size_t size);
/* Says that every ring has been drained once since the last call, so that perf may sort and release
 * what came before that. Does nothing after an empty round. */
MUST_USE struct error *writer_end_round(struct writer *writer);
/* Hands all that is buffered to the kernel, where it survives SIGKILL. Cheap if there is none. */
MUST_USE struct error *writer_flush(struct writer *writer);

/* Flushes, and completes the recording. `header` replaces the one given at the start, and may be
 * NULL to keep it. In a pipe only its build ids and parts are still in time. */
MUST_USE struct error *writer_finish(struct writer *writer, const struct recording_header *header);

struct writer_totals writer_totals(const struct writer *writer);
