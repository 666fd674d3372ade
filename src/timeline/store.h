/* How a timeline keeps its processes, images and tasks, for this folder alone. All lie in one
 * arena, and the id of each is its index in the timeline's vector of them. */
#pragma once

#include "base/containers/interner.h"
#include "base/containers/map.h"
#include "timeline/timeline.h"

struct timeline {
	struct arena arena;
	struct interner names;
	VECTOR(struct process *) processes;
	VECTOR(struct task *) tasks;
	VECTOR(struct image *) images;
	struct map by_pid; /* the latest holder of each */
	struct map by_tid; /* likewise, by task_key() */
	struct image kernel; /* only its versions */
	/* The one version of a space that may still be changed in place, if any. */
	const struct image *open_image;
	uint32_t stamp;
};

/* A dying thread is sampled with tid -1. Each process has its own task for those. */
static inline uint64_t task_key(int32_t pid, int32_t tid)
{
	return map_pair(tid < 0 ? (uint32_t)pid : 0, (uint32_t)tid);
}

/* All give NULL or false when short of memory. A new process still needs its first image. */
MUST_USE struct process *store_process(struct timeline *timeline, int32_t pid, uint64_t start);
MUST_USE struct image *store_image(struct timeline *timeline, struct process *process,
				   uint64_t start, enum image_origin origin);
MUST_USE struct task *store_task(struct timeline *timeline, struct process *process, int32_t tid,
				 uint64_t start);
/* Copies the name's text. */
MUST_USE bool store_name(struct timeline *timeline, struct task *task, struct task_name name);
/* Copies the title's text. */
MUST_USE bool store_title(struct timeline *timeline, struct image *image, struct image_title title);
/* The one copy of those bytes, with a NUL after them. */
MUST_USE const char *store_arguments(struct timeline *timeline, const char *arguments, size_t size);
MUST_USE bool store_version(struct timeline *timeline, struct image *image,
			    struct space_version version);

/* The holder of `pid` at `time`, or else its first one. NULL if it never had one. */
struct process *stored_process_at(const struct timeline *timeline, int32_t pid, uint64_t time);
struct image *stored_image_at(const struct process *process, uint64_t time);
