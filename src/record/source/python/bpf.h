/* Reads Python's frames in the kernel, by a BPF program on our own events.
 *
 * A child takes over its parent's program only as it forks, so each event must have one from the
 * start. But loading ours takes milliseconds, and most recordings have no Python. So the events get
 * a stub of a few instructions, which jumps to the real program once there is one. */
#pragma once

#include "analysis/live/runtimes/python/source.h"
#include "proc/proc.h"

struct python_bpf {
	int stub_fd; /* for PERF_EVENT_IOC_SET_BPF */
	int jump_fd;
	struct bpf_object *object; /* NULL until it is loaded */
	struct ring_buffer *messages;
	int processes_fd;
	int settings_fd;
	uint64_t epoch;
	struct python_inbox *inbox;
	struct error *error; /* while messages are taken */
};

#define NO_PYTHON_BPF ((struct python_bpf){ .stub_fd = -1, .jump_fd = -1 })

/* Makes the stub. It fails in a build without BPF, and without the privilege. */
MUST_USE struct error *python_bpf_open(struct python_bpf *bpf);
/* Loads the real program, for that many CPUs. It must not move afterwards. */
MUST_USE struct error *python_bpf_load(struct python_bpf *bpf, size_t cpus,
				       struct python_inbox *inbox);
void python_bpf_deinit(struct python_bpf *bpf);

/* A process that has gone is no error. */
MUST_USE struct error *python_bpf_follow(struct python_bpf *bpf, const struct proc *proc,
					 const struct python_target *target);
MUST_USE struct error *python_bpf_collect(struct python_bpf *bpf);
