/* C++, Rust, OCaml, D and Ada symbols as people write them. The work is bounded for any input. */
#pragma once

#include <setjmp.h>

#include "base/text.h"

/* A short mangled name can stand for a text of any length. Past this it stays mangled. */
#define DEMANGLED_MAX (32 * KIB)

struct demangled {
	jmp_buf too_long;
	size_t length;
	char text[DEMANGLED_MAX + 1];
};

/* Leaves out a Rust hash. False if the name is not mangled. */
MUST_USE bool demangle(const char *name, bool with_parameters, struct demangled *demangled);
bool name_may_be_mangled(const char *name);
/* Nothing tells a name of GNAT's from one of C's, so the caller must know. Gives a text to free, or
 * NULL. */
char *demangle_ada(const char *name);
