/* An object's instructions, functions and source files, for those who look inside functions. */
#pragma once

#include "symbols/symbols.h"

/* That of its file, or else of the recording. */
enum architecture object_architecture(struct object *object);

/* Copies `size` bytes of code. The error says why they cannot be had, such as a missing file. */
MUST_USE struct error *object_read_code(struct object *object, uint64_t offset, void *bytes,
					size_t size);

/* The address that the linker gave an offset, as objdump shows it, and back. Both give their
 * argument where the file is missing or the object has no file offsets. */
uint64_t object_link_address(struct object *object, uint64_t offset);
uint64_t object_link_offset(struct object *object, uint64_t address);

/* The file that was found for it, as a path to show, or NULL. */
const char *object_file_path(struct object *object);
/* When that file was last changed, in seconds since 1970; 0 if unknown. */
int64_t object_file_time(struct object *object);
/* Whether its file has a section of that name, such as ".gopclntab". */
bool object_has_section(struct object *object, const char *name);

struct object_function {
	const char *linkage_name;
	uint64_t start; /* an offset, as in a location */
	uint64_t size; /* 0 if the file does not say */
	bool indirect; /* an IFUNC: the code only chooses the function */
};

/* Calls `visit` for each function that the symbol tables define, aliases included and PLT entries
 * not, in no useful order. A function may come twice. An error from `visit` ends the walk. */
typedef struct error *function_visitor(void *context, const struct object_function *function);
MUST_USE struct error *object_for_each_function(struct object *object, function_visitor *visit,
						void *context);

/* Whether it takes a symbol of that name from a shared library. */
bool object_imports(struct object *object, const char *name);

/* Whether it exports that symbol. Takes a few small reads, and loads no table. */
bool object_exports(struct object *object, const char *name);
/* The link address of a symbol: at that cost if it is exported, and else from the file's .symtab.
 */
MUST_USE bool object_find_variable(struct object *object, const char *name, uint64_t *address);
/* What makes link addresses a process's, which has mapped the code at `offset` to `start`. */
MUST_USE bool object_load_bias(struct object *object, uint64_t start, uint64_t offset,
			       uint64_t *bias);

/* The first function with that name, demangled or not, aliases included. */
MUST_USE bool object_find_function(struct object *object, const char *name, struct symbol *symbol);

/* As `symbol.name` would be. Gives `linkage_name` itself if it is not mangled. */
const char *object_demangle(struct object *object, const char *linkage_name);

struct source_file {
	const char *compile_directory; /* may be NULL */
	bool has_md5;
	uint8_t md5[16];
};

/* More about `file`, which location_source() or location_line() gave for the same location. That
 * path is already joined to the compile directory, and is relative only if the directory is. */
MUST_USE bool location_source_file(struct location location, const char *file,
				   struct source_file *details);
