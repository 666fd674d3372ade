/* A recording with its timeline built: the start of every reader. Constant once open. */
#pragma once

#include "analysis/file/missed.h"
#include "analysis/resolve/resolver.h"
#include "format/recording.h"

struct analysis_options {
	struct recording_options recording;
	struct symbols_options symbols; /* the kernel release and the architecture are the file's */
};

struct exec_counts {
	uint64_t flagged;
	uint64_t inferred;
	uint64_t doubtful;
};

struct analysis {
	struct recording *recording;
	struct model model;
	struct exec_counts execs;
	struct missed missed;
	struct notices notices; /* the recording's too */
	unsigned threads;
	struct progress progress;
};

MUST_USE struct error *analysis_open(const struct analysis_options *options,
				     struct analysis **analysis);
void analysis_destroy(struct analysis *analysis);
DEFINE_AUTO(analysis);

/* A function_namer for tracepoints, whose context is the analysis. */
const char *analysis_name_kernel_function(void *context, uint64_t address, uint64_t *start);

/* One chunk's samples, and the resolver of the worker that is given them. */
struct sample_chunk {
	size_t index;
	unsigned worker;
	struct record_walk walk;
	struct resolver *resolver;
};

typedef struct error *sample_chunk_visitor(void *context, struct sample_chunk chunk);

/* recording_for_each_chunk() for a pass that resolves samples. */
MUST_USE struct error *analysis_for_each_chunk(const struct analysis *analysis, unsigned threads,
					       sample_chunk_visitor *visit, void *context);
/* The same, with all that a loop may choose. Its progress and its stage are filled in. */
MUST_USE struct error *analysis_loop_over_chunks(const struct analysis *analysis,
						 struct chunk_loop loop,
						 sample_chunk_visitor *visit, void *context);
