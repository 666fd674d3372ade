/* Java methods by the address of their Method: their names, lines, and whom they call. */
#pragma once

#include "runtime/hotspot/vm.h"

enum {
	BCI_ENTRY = -1 /* before the first bytecode */
};

struct line_start {
	uint32_t bci;
	uint32_t line;
};

struct java_method {
	struct observation observation;
	uint64_t identity; /* a digest of its names and of where its parts lie */
	uint64_t address; /* that stands for it in a stack, at its first line */
	uint64_t name; /* the Symbol, of which the JVM has one for each text */
	uint64_t pool;
	uint64_t code;
	uint32_t code_size; /* 0 for a native method */
	/* It is part of a method handle, and so may call a method by another name. */
	bool is_linkage;
	VECTOR(struct line_start) lines;
	struct map called; /* by bci */
};

/* NULL if there is no method at that address. It holds to the end of the sample. */
struct java_method *method_at(struct hotspot *vm, uint64_t address);
/* The address that stands for it at that bytecode index. */
uint64_t method_address_at(const struct java_method *method, int32_t bci);
/* The Symbol of the name that it invokes there, or 0 if the bytecode does not tell. */
uint64_t method_called_at(struct hotspot *vm, struct java_method *method, int32_t bci);

/* Frees those that have been replaced, or all. */
void methods_forget(struct hotspot *vm, bool all);

/* The text of the Symbol at that index of a constant pool, cut to fit. */
MUST_USE bool pool_read_text(const struct hotspot *vm, uint64_t pool, uint64_t index, char *text,
			     size_t size);
