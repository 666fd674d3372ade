/* What the BPF program and its loader agree on. */
#pragma once

#include "runtime/python/layout.h"

/* A process is found by what a fork keeps and an exec changes, so the program needs no word of
 * either. Where Python lies in the executable, the key is the size of that file's code, and holds
 * for each run of it. Otherwise it is the start of the stack. Neither is unique, so the program
 * looks whether Python is really there. */
struct python_bpf_key {
	uint64_t code_size;
	uint64_t stack_start;
};

struct python_bpf_settings {
	uint64_t pid_namespace; /* the inode of the recorder's */
	uint64_t epoch; /* a new one has all code objects sent again */
};

/* The compiled frames.bpf.c. */
extern const unsigned char python_bpf_object[];
extern const size_t python_bpf_object_size;
