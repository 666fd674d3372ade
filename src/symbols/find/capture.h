/* For the recorder and the live view: taking hold of objects while their processes live, and
 * storing their names in the recording. All of it is safe on any thread. */
#pragma once

#include <sys/stat.h>

#include "base/output.h"
#include "symbols/symbols.h"

/* Who maps an object, and where. The ids are those of our own pid namespace. */
struct mapper {
	int32_t pid;
	int32_t tid;
	uint64_t start;
	uint64_t end;
	uint64_t time; /* of the record; 0 if it was mapped before the start */
};

/* Call it for each executable user mapping, anonymous ones too, as soon as its record is seen and
 * before any lookup in the object. It opens the file that the process really maps, or starts to
 * follow the process's perf map or jitdump. It returns at once for an object that is already held,
 * and costs a few system calls otherwise. A failure shows in object_doubt().
 * See release.h for how long a file is held. */
void object_capture(struct object *object, const struct mapper *mapper);

/* Reads what JIT runtimes have added to their perf maps and jitdumps. A perf map has no times, so
 * its lines are dated by these calls: make one at the end, and one every 10 to 20 ms while it gives
 * true. `now` is on CLOCK_MONOTONIC, which the samples must use too. It is cheap when nothing has
 * changed. */
bool symbols_follow(struct symbols *symbols, uint64_t now);

/* The process has ended: its JIT files are read one last time, and closed. */
void symbols_process_ended(struct symbols *symbols, int32_t pid, uint64_t now);

/* How many JIT functions have ended with their processes since the last call. */
uint64_t symbols_take_ended_code(struct symbols *symbols);
/* Whether it is the JIT code of an image that has ended, so that its names are final. */
bool object_has_ended(const struct object *object);

/* As much of its record as tells it from other objects. */
const struct object_key *object_recorded_key(const struct object *object);
/* Whether a KSYMBOL record announced it. */
bool object_is_own_symbol(const struct object *object);

/* Tells apart the contents that one inode has had. An object whose key has a stamp in the upper
 * half of its generation takes only a file with that stamp. Recordings store it. It is odd. */
uint32_t file_stamp(const struct stat *status);
#define FILE_STAMP_OF_NO_FILE UINT32_C(2)

/* That of the file that was captured, which the kernel may not have told. Size 0 if none. */
struct build_id object_captured_build_id(struct object *object);

enum {
	STORED_NAMES_VERSION = 2
};

/* Gathers the sampled locations, and writes what is known of them as the bytes of PART_NAMES. */
struct name_store;

MUST_USE struct error *name_store_create(struct symbols *symbols, struct name_store **store);
void name_store_destroy(struct name_store *store);
DEFINE_AUTO(name_store);

/* Cheap, and a repeat costs one probe of a table. Ignores a location with no object, and the
 * generation: the whole history of a JIT address is kept. For a return address the byte before it
 * is kept too, since the call's line is looked up there. */
MUST_USE struct error *name_store_add(struct name_store *store, struct location location,
				      bool is_return);
/* Loads the tables that the locations so far will need. Call it now and then on a thread that may
 * be slow, so that little is left for the end. */
void name_store_work_ahead(struct name_store *store);
/* The same, but also appends the bytes for those locations alone, unless there are none. JIT code
 * changes, so its locations count again each time that they are added after such a call. */
MUST_USE struct error *name_store_write_fresh(struct name_store *store, struct output *output);
/* Appends the bytes for the objects that have ended, unless there are none, and forgets those. */
MUST_USE struct error *name_store_write_ended(struct name_store *store, struct output *output);
/* As name_store_write(), on one thread, while the recording goes on. */
MUST_USE struct error *name_store_write_so_far(struct name_store *store, struct output *output);
/* Appends the bytes to `output`, with up to `threads` threads (0 for all). */
MUST_USE struct error *name_store_write(struct name_store *store, unsigned threads,
					struct output *output);
