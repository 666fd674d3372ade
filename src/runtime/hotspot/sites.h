/* Which methods, at which lines, an address in compiled code or a bytecode stands for. */
#pragma once

#include "runtime/hotspot/code_cache.h"

/* A `frames` number, and a bit of one. */
#define FRAMES_UNNAMED UINT32_MAX
#define FRAMES_LACK_INLINED (UINT32_C(1) << 31)

struct java_method;

struct site site_in_compiled(struct hotspot *vm, struct code_blob *blob, uint64_t address,
			     bool is_return);
struct site site_in_bytecode(struct hotspot *vm, struct java_method *method, int32_t bci);
