/* The names of one image's JIT code, from its jitdump and its perf map. Safe on any thread. */
#pragma once

#include <sys/stat.h>

#include "symbols/elf/budget.h"
#include "symbols/jit/jitdump.h"
#include "symbols/jit/perf_map.h"
#include "symbols/once.h"
#include "symbols/symbols.h"

/* In order of preference: a jitdump has exact times. */
enum jit_source {
	JIT_DUMP,
	JIT_MAP,
	JIT_SOURCES,
};

/* A file that is read as it grows. */
struct followed_file {
	int fd; /* or -1 */
	struct stat status; /* at the last reading */
	bool is_parked; /* closed between readings, because descriptors are short */
};

struct jit_image {
	struct jit_images *images;
	int32_t pid;
	uint64_t image_start;
	unsigned users; /* the objects that point at it */

	/* Of an image that is not followed, the files are read at the first lookup. */
	struct once loaded;
	atomic_bool followed; /* set before any lookup, and makes lookups take the lock */
	pthread_mutex_t lock;
	struct jit_history histories[JIT_SOURCES];
	const char *dump_path; /* may be NULL */
	/* In nanoseconds since 1970, or 0. An older map is another process's, with the same pid. */
	uint64_t born;
	bool map_was_stale;

	int directory; /* the process's own /tmp, or -1 if that is ours */
	int32_t inner_pid; /* as the process knows it */
	struct followed_file files[JIT_SOURCES];
	struct jitdump_reader dump_reader;
	struct perf_map_reader map_reader;
	uint64_t last_look; /* at the map; 0 before the first */
	unsigned vain_looks;
};

struct jit_images {
	const char *root;
	struct storage_budget *budget; /* of the followed images' descriptors */
	uint64_t created; /* in nanoseconds since 1970 */
	int64_t clock_offset; /* for clock_read_kernels() */
	pthread_mutex_t lock;
	struct map by_pid; /* all its images, by their start */
	VECTOR(struct jit_image *) followed;
	_Atomic uint64_t ended_codes; /* in the histories of all images that are followed no more */
};

/* NULL when short of memory. */
struct jit_images *jit_images_create(const char *root);
/* Accepts NULL. */
void jit_images_destroy(struct jit_images *images);
/* Finds or adds the image, and notes its jitdump unless that is NULL. NULL when short of memory. */
struct jit_image *jit_images_find(struct jit_images *images, int32_t pid, uint64_t image_start,
				  const char *dump_path);

/* Undoes one jit_images_find(), whose `dump_path` was `path` if it had one. The last frees it. */
void jit_image_release(struct jit_image *image, const char *path);
/* The latest image of the same pid that had started by `time`, or else the first. */
const struct jit_image *jit_image_at(const struct jit_image *image, uint64_t time);
/* Whether its process may still add code. */
bool jit_image_is_followed(const struct jit_image *image);

/* Reads the files of an image that is not followed, unless it has names already. Only for whoever
 * is doing the work of `loaded`. */
void jit_image_read_files(struct jit_image *image);
uint32_t jit_image_generation(struct jit_image *image, uint64_t address, uint64_t time);
/* Generation 0 gives the latest code. */
MUST_USE bool jit_image_symbol(struct jit_image *image, uint64_t address, uint32_t generation,
			       struct symbol *symbol);

bool jit_image_map_is_stale(const struct jit_image *image, const struct stat *status);
