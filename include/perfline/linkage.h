/* What every header of libperfline shares. They are C99, and also C++. */
#ifndef PERFLINE_LINKAGE_H
#define PERFLINE_LINKAGE_H

/* Marks a function of the public API. The library hides all its other symbols. */
#if defined(__GNUC__)
#define PERFLINE_API __attribute__((visibility("default")))
#define PERFLINE_MUST_USE __attribute__((warn_unused_result))
#else
#define PERFLINE_API
#define PERFLINE_MUST_USE
#endif

/* clang-format off */
#ifdef __cplusplus
#define PERFLINE_BEGIN_DECLARATIONS extern "C" {
#define PERFLINE_END_DECLARATIONS }
#else
#define PERFLINE_BEGIN_DECLARATIONS
#define PERFLINE_END_DECLARATIONS
#endif
/* clang-format on */

#endif
