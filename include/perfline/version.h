/* The version of these headers, and of the library that is loaded. */
#ifndef PERFLINE_VERSION_H
#define PERFLINE_VERSION_H

#include <stdint.h>

#include <perfline/linkage.h>

PERFLINE_BEGIN_DECLARATIONS

#define PERFLINE_VERSION_MAJOR 0
#define PERFLINE_VERSION_MINOR 1
#define PERFLINE_VERSION_PATCH 0

/* Versions compare as these numbers do, also in #if. */
#define PERFLINE_MAKE_VERSION(major, minor, patch) ((major)*1000000 + (minor)*1000 + (patch))
#define PERFLINE_VERSION                                                      \
	PERFLINE_MAKE_VERSION(PERFLINE_VERSION_MAJOR, PERFLINE_VERSION_MINOR, \
			      PERFLINE_VERSION_PATCH)

/* The loaded library's PERFLINE_VERSION. For any thread. */
PERFLINE_API uint32_t perfline_version(void);
/* The same as "0.1.0", in static memory. For any thread. */
PERFLINE_API const char *perfline_version_text(void);

PERFLINE_END_DECLARATIONS

#endif
