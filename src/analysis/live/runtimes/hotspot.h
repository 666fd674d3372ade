/* Java's frames and thread names, for each image that maps HotSpot's libjvm.so. */
#pragma once

#include "analysis/live/runtimes/runtime.h"

extern const struct runtime_ops hotspot_runtime;
