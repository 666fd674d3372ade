/* A thread that waits for the disk, so that what was written survives a reboot and the thread that
 * writes need not wait. It starts at the first request. */
#pragma once

#include "record/helper_thread.h"

enum {
	SYNCER_MAX_FILES = 4
};

/* All zeros is one that has not started. It must not move afterwards. */
struct syncer {
	struct helper_thread helper;
	pthread_mutex_t lock;
	pthread_cond_t wake;
	int waiting[SYNCER_MAX_FILES]; /* descriptors of its own */
	size_t count;
	bool stopping;
};

/* Has the file or folder written out soon. The caller may close `fd` at once. While the disk is so
 * slow that several requests wait, one more is dropped. */
void syncer_request(struct syncer *syncer, int fd);
/* Drops the requests that still wait. */
void syncer_deinit(struct syncer *syncer);
