/* Loads a BPF program that is attached to nothing, prints its tag, and has the kernel run it on a
 * made-up packet for ever. Prints nothing if the kernel refuses it, or does not compile it. */
#include <linux/bpf.h>
#include <string.h>
#include <sys/syscall.h>

#include "burn.h"

enum {
	LENGTH = 2000
};

static struct bpf_insn code[LENGTH];
static struct bpf_prog_info info;
static union bpf_attr load, query, trial;
static char packet[64];

int main(void)
{
	code[0] = (struct bpf_insn){ BPF_ALU64 | BPF_MOV | BPF_K, .imm = 1 };
	for (int i = 1; i < LENGTH - 1; i++)
		code[i] = (struct bpf_insn){ BPF_ALU64 | BPF_MUL | BPF_K, .imm = 12345 };
	code[LENGTH - 1] = (struct bpf_insn){ BPF_JMP | BPF_EXIT };
	load.prog_type = BPF_PROG_TYPE_SOCKET_FILTER;
	load.insn_cnt = LENGTH;
	load.insns = (unsigned long)code;
	load.license = (unsigned long)"MIT";
	strcpy(load.prog_name, "multiply");
	int fd = syscall(SYS_bpf, BPF_PROG_LOAD, &load, sizeof(load));

	query.info.bpf_fd = trial.test.prog_fd = fd;
	query.info.info_len = sizeof(info);
	query.info.info = (unsigned long)&info;
	if (syscall(SYS_bpf, BPF_OBJ_GET_INFO_BY_FD, &query, sizeof(query)) || !info.jited_prog_len)
		return 0;
	for (int i = 0; i < BPF_TAG_SIZE; i++)
		printf("%02x", info.tag[i]);
	puts("");
	fflush(stdout);
	trial.test.data_in = (unsigned long)packet;
	trial.test.data_size_in = sizeof(packet);
	trial.test.repeat = 10000;
	for (;;)
		MUST(!syscall(SYS_bpf, BPF_PROG_TEST_RUN, &trial, sizeof(trial)));
}
