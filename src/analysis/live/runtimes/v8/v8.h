/* JavaScript's frames in processes that hold V8, as Node does. */
#pragma once

#include "analysis/live/runtimes/runtime.h"

extern const struct runtime_ops v8_runtime;
