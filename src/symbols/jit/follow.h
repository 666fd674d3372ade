/* Reads the JIT files of running processes as they grow, also inside their containers. */
#pragma once

#include "symbols/find/capture.h"
#include "symbols/jit/image.h"

/* Starts to follow the image's perf map, unless that is under way. */
void jit_follow_map(struct jit_image *image, const struct mapper *mapper);
/* The same for its jitdump too. Takes over `fd`, which may be -1. */
void jit_follow_dump(struct jit_image *image, const struct mapper *mapper, int fd);
/* Reads all that has been written so far. */
void jit_follow_catch_up(struct jit_images *images);
