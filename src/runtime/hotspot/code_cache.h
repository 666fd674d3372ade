/* The code that the JVM has generated, by address: compiled methods, the interpreter and stubs. */
#pragma once

#include "runtime/hotspot/vm.h"

enum blob_kind {
	BLOB_STUB,
	BLOB_ADAPTER, /* moves arguments between compiled and interpreted frames */
	BLOB_INTERPRETER,
	BLOB_METHOD, /* compiled, or the wrapper of a native method */
};

/* A copy of some of the JVM's memory. */
struct copied_table {
	uint8_t *bytes;
	size_t size;
};

/* What the code does at one address. */
struct site {
	uint32_t frames; /* 0 if it cannot be named */
	bool is_call; /* a call that the compiler described ends exactly here */
	uint64_t called; /* as from method_called_at() */
	uint64_t name; /* the Symbol of the method that owns the frame */
};

struct code_blob {
	struct observation observation;
	uint64_t identity; /* a digest of the header's fixed fields */
	enum blob_kind kind;
	uint32_t frames; /* its name, unless it is a method */
	uint64_t start;
	uint64_t end;
	uint64_t code;
	uint64_t frame_size; /* in bytes, with the return address; 0 if it has none, or it varies */
	uint64_t frame_complete; /* where the prologue ends, or 0 */

	/* The rest is a method's. */
	uint64_t method;
	bool is_optimised; /* by C2 or its like */
	uint64_t verified_entry;
	uint64_t osr_entry;
	/* Deoptimisation returns a frame to one of these, and keeps the true address in it. */
	uint64_t deopt_handlers[2];
	uint64_t original_pc; /* from the frame's stack pointer */
	struct copied_table pcs;
	struct copied_table scopes;
	struct copied_table metadata;
	VECTOR(struct site) sites;
	struct map site_indexes; /* by twice the address, plus one for a return */
};

/* Also reads the JVM's layout, once it has started. */
bool code_cache_holds(struct hotspot *vm, uint64_t address);
/* NULL if no code is there any longer. It holds to the end of the sample. */
struct code_blob *code_cache_find(struct hotspot *vm, uint64_t address);
/* Reads its header again, however lately it was seen. */
bool code_cache_still_has(const struct hotspot *vm, const struct code_blob *blob);
/* Frees the blobs that have been replaced, or all. */
void code_cache_forget(struct hotspot *vm, bool all);
