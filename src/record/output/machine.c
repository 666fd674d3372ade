#include "record/output/machine.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/utsname.h>

#if defined(__x86_64__) || defined(__i386__)
#include <cpuid.h>
#endif

#include "base/file.h"
#include "format/write/encode.h"
#include "proc/kernel.h"
#include "record/output/bpf_programs.h"
#include "symbols/kernel/kernel.h"

/* The true end is the last line of kallsyms, which takes 50 ms to reach. Readers find it there. */
#define KERNEL_SPAN (UINT64_C(256) << 20)

/* Not from /proc/cpuinfo, whose opening interrupts every CPU, and sleeps before Linux 5.19. */
static const char *describe_cpu(UNUSED struct arena *arena)
{
#if defined(__x86_64__) || defined(__i386__)
	const unsigned first_leaf = 0x80000002;
	unsigned words[13] = { 0 };
	const char *brand = (const char *)words;

	if ((unsigned)__get_cpuid_max(0x80000000, NULL) < first_leaf + 2)
		return NULL;
	for (unsigned leaf = 0; leaf < 3; leaf++)
		__cpuid(first_leaf + leaf, words[4 * leaf], words[4 * leaf + 1],
			words[4 * leaf + 2], words[4 * leaf + 3]);
	return arena_string(arena, brand + strspn(brand, " "));
#else
	return NULL;
#endif
}

struct error *machine_describe(const struct scope *scope, struct arena *arena,
			       struct recording_header *header)
{
	struct utsname names = { 0 };

	uname(&names);
	TRY_ALLOC(header->hostname = arena_string(arena, names.nodename));
	TRY_ALLOC(header->kernel_release = arena_string(arena, names.release));
	TRY_ALLOC(header->machine = arena_string(arena, names.machine));
	header->tool_version = "perfline " PERFLINE_VERSION_TEXT;
	header->cpu_description = describe_cpu(arena);
	header->architecture = architecture_of_host();
	header->cpus_online = (uint32_t)scope->online.count;
	header->cpus_available = (uint32_t)*vector_last(&scope->online) + 1;
	return NULL;
}

static struct record kernel_mapping(const struct event *event, const char *path, uint64_t start,
				    uint64_t length)
{
	return (struct record){
		.type = WIRE_RECORD_MMAP,
		.misc = WIRE_MISC_KERNEL,
		.origin = { .event = event },
		.mmap = { .pid = -1,
			  .start = start,
			  .length = length,
			  .prot = PROT_READ | PROT_EXEC,
			  .executable = true,
			  .path = path },
	};
}

static void encode_text(const struct kernel_text *text, const struct kernel_modules *modules,
			const struct event *event, struct output *output)
{
	uint64_t length = MIN(KERNEL_SPAN, UINT64_MAX - text->address);
	char path[64];

	vector_for_each(module, &modules->list)
		if (module->address > text->address)
			length = MIN(length, module->address - text->address);
	snprintf(path, sizeof(path), "[kernel.kallsyms]%s", text->symbol);

	struct record record = kernel_mapping(event, path, text->address, length);

	record.mmap.offset = text->address;
	record.mmap.build_id = kernel_notes_build_id("/sys/kernel/notes");
	if (record.mmap.build_id.size)
		record.type = WIRE_RECORD_MMAP2;

	UNUSED bool fits = record_encode(output, &record);
}

struct error *machine_encode_kernel(const struct scope *scope, const struct event *event,
				    struct output *output, struct notices *notices)
{
	CLEANUP(kernel_modules_deinit) struct kernel_modules modules = { 0 };
	struct kernel_text text = { 0 };

	if (scope->proc.fd >= 0) {
		TRY(proc_kernel_text(&scope->proc, &text));
		TRY(proc_kernel_modules(&scope->proc, &modules));
	}
	if (!text.symbol) {
		TRY_ALLOC(notices_add(
			notices, "Run with sudo, or allow it: sudo sysctl kernel.kptr_restrict=0",
			"the kernel's functions will have no names: /proc/kallsyms "
			"does not show their addresses"));
		return NULL;
	}
	encode_text(&text, &modules, event, output);
	vector_for_each(module, &modules.list) {
		const char *path = arena_printf(&modules.arena, "[%s]", module->name);

		TRY_ALLOC(path);

		struct record record = kernel_mapping(event, path, module->address, module->size);
		UNUSED bool fits = record_encode(output, &record);
	}
	return bpf_programs_encode(event, output);
}
