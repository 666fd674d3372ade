/* All of libperfline. These rules hold in every header:
 *
 * - A function that can fail returns an error, which the caller owns, or NULL for success. After a
 *   failure, the object that it was to give is NULL.
 * - What comes from a function named open, create, start or take is the caller's to destroy. All
 *   else is borrowed, from the object that its header names.
 * - Functions that take a pointer to const may be called on any number of threads at once. Others
 *   need the object to themselves, unless they say otherwise.
 * - Options start with their size. Zero them and set it: 0 is the default of every field. Nothing
 *   that they point at is needed after the call.
 * - No pointer may be NULL unless its function says so.
 * - Names and paths are raw bytes, and need not be UTF-8.
 * - Later versions may add values to any enum. */
#ifndef PERFLINE_PERFLINE_H
#define PERFLINE_PERFLINE_H

#include <perfline/counting.h>
#include <perfline/error.h>
#include <perfline/frame.h>
#include <perfline/profile.h>
#include <perfline/recorder.h>
#include <perfline/recording.h>
#include <perfline/samples.h>
#include <perfline/snapshot.h>
#include <perfline/timeline.h>
#include <perfline/version.h>
#include <perfline/waits.h>

#endif
