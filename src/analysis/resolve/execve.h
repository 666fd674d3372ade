/* The kernel writes an exec's records in the middle of execve. Until that returns, samples still
 * hold the user registers of the image that called it. */
#pragma once

#include "analysis/resolve/resolver.h"

/* The space of the innermost user address of a sample taken in the kernel. `kernel` holds the
 * frames above it. */
const struct space *execve_user_space(const struct resolved_sample *resolved, uint64_t address,
				      const struct stack_address *kernel, size_t kernel_count);
