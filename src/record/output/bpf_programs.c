#include "record/output/bpf_programs.h"

#include <endian.h>
#include <inttypes.h>
#include <linux/bpf.h>
#include <stdio.h>
#include <sys/syscall.h>

#include "format/write/encode.h"

enum {
	FUNCTIONS_MAX = 257, /* the kernel's limit on subprograms, and the program itself */
	KSYMBOL_BPF = 1,
};

struct bpf_functions {
	uint64_t addresses[FUNCTIONS_MAX];
	uint64_t tags[FUNCTIONS_MAX];
	uint32_t sizes[FUNCTIONS_MAX];
};

/* The kernel refuses a request with anything but zeros after the fields that it reads. */
static union bpf_attr *blank(union bpf_attr *request)
{
	return memset(request, 0, sizeof(*request));
}

static int ask(enum bpf_cmd command, union bpf_attr *request)
{
	return (int)syscall(SYS_bpf, command, request, sizeof(*request));
}

static bool next_program(uint32_t *id)
{
	union bpf_attr request;

	blank(&request)->start_id = *id;
	if (ask(BPF_PROG_GET_NEXT_ID, &request))
		return false;
	*id = request.next_id;
	return true;
}

static bool describe(uint32_t id, struct bpf_prog_info *info, struct bpf_functions *functions)
{
	union bpf_attr request;

	blank(&request)->prog_id = id;
	AUTO_CLOSE int fd = ask(BPF_PROG_GET_FD_BY_ID, &request);

	memset(functions, 0, sizeof(*functions));
	memset(info, 0, sizeof(*info));
	info->nr_jited_ksyms = info->nr_jited_func_lens = info->nr_prog_tags = FUNCTIONS_MAX;
	info->jited_ksyms = (uintptr_t)functions->addresses;
	info->jited_func_lens = (uintptr_t)functions->sizes;
	info->prog_tags = (uintptr_t)functions->tags;
	blank(&request)->info.bpf_fd = (uint32_t)fd;
	request.info.info_len = sizeof(*info);
	request.info.info = (uintptr_t)info;
	return fd >= 0 && !ask(BPF_OBJ_GET_INFO_BY_FD, &request);
}

struct error *bpf_programs_encode(const struct event *event, struct output *output)
{
	struct bpf_functions functions;
	struct bpf_prog_info info;

	for (uint32_t id = 0; next_program(&id);) {
		if (!describe(id, &info, &functions))
			continue;
		for (size_t i = 0; i < MIN(info.nr_jited_ksyms, FUNCTIONS_MAX); i++) {
			char name[64];
			struct record record = {
				.type = WIRE_RECORD_KSYMBOL,
				.origin = { .event = event },
				.ksymbol = { .address = functions.addresses[i],
					     .length = functions.sizes[i],
					     .type = KSYMBOL_BPF,
					     .name = name },
			};

			/* As the kernel names it, where the program has no BTF. */
			snprintf(name, sizeof(name), "bpf_prog_%016" PRIx64 "%s%.*s",
				 be64toh(functions.tags[i]), *info.name ? "_" : "",
				 (int)sizeof(info.name), info.name);
			UNUSED bool is_written = record.ksymbol.address && record.ksymbol.length &&
						 record_encode(output, &record);
		}
	}
	return output_flush(output);
}
