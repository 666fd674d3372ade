/* CPython, as a runtime of the live stage. Its frames come from a struct python_source. */
#pragma once

#include "analysis/live/runtimes/runtime.h"
#include "runtime/python/layout.h"

extern const struct runtime_ops python_runtime;

/* Describes the CPython of an image from its memory, and gives its PY_VERSION_HEX or 0. */
enum python_verdict python_describe(const struct runtime_image *image,
				    struct python_process *process, uint32_t *version);
