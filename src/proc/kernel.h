/* Where the running kernel's code lies, and how the kernel is set. */
#pragma once

#include "base/containers/arena.h"
#include "proc/proc.h"

struct kernel_text {
	const char *symbol; /* "_text" or "_stext", a constant; NULL if addresses are hidden */
	uint64_t address;
};

/* Reads only the head of kallsyms. Addresses that are hidden from us are no error. */
MUST_USE struct error *proc_kernel_text(const struct proc *proc, struct kernel_text *text);

struct kernel_module {
	const char *name; /* without brackets */
	uint64_t address;
	uint64_t size;
};

/* All zeros is an empty list. */
struct kernel_modules {
	VECTOR(struct kernel_module) list;
	struct arena arena;
};

/* Appends the loaded modules, by address and without overlaps. There are none where their addresses
 * are hidden from us. */
MUST_USE struct error *proc_kernel_modules(const struct proc *proc, struct kernel_modules *modules);
void kernel_modules_deinit(struct kernel_modules *modules);

/* The number in sys/kernel/NAME, such as "perf_event_max_sample_rate". False if there is none. */
MUST_USE bool proc_kernel_setting(const struct proc *proc, const char *name, int64_t *value);
