/* The objects that code comes from, and the names in them. Objects live as long as their `symbols`,
 * as does every text handed out. All of it is safe on any thread, and loads at first use. */
#pragma once

#include "base/cleanup.h"
#include "base/error.h"
#include "base/notices.h"
#include "types/architecture.h"
#include "types/build_id.h"
#include "types/function_names.h"

/* The feature in which simpleperf stores symbols, in the older or the newer of its two forms. */
struct simpleperf_section {
	const void *bytes;
	size_t size;
	bool is_protobuf;
};

/* Texts are copied, and may be NULL. */
struct symbols_options {
	const char *symfs; /* look for files below this directory, and nowhere else */
	const char *kallsyms; /* in place of the running kernel's */
	const char *kernel_release; /* of the recording */
	enum architecture architecture; /* of the recording */
	bool no_demangle;
	bool no_debuginfod; /* for one who cannot wait for a server */
	bool interpreter_frames; /* keep them, where a runtime's frames stand for them */
	/* The recording's PART_NAMES, if it has one. Copied. What it holds is asked first. */
	const void *stored_names;
	size_t stored_names_size;
	uint32_t stored_names_version;
	struct simpleperf_section simpleperf; /* likewise */
};

enum object_kind {
	OBJECT_FILE,
	OBJECT_KERNEL,
	OBJECT_MODULE, /* also BPF programs and trampolines */
	OBJECT_VDSO,
	OBJECT_JIT, /* the anonymous code of one image */
	OBJECT_OTHER, /* such as [vsyscall], or anonymous data */
	OBJECT_RUNTIME, /* all the functions of one language, such as Python */
};

/* What a recording tells of the backing of a mapping. What it does not tell is zero. */
struct object_key {
	const char *path; /* as recorded */
	bool in_kernel;
	bool executable;
	bool shared;
	bool has_absolute_symbols; /* simpleperf's stand-in file for JIT code */
	struct build_id build_id;
	uint32_t major, minor;
	uint64_t inode, generation;
	/* The mapping, to place a kernel or a module. */
	uint64_t start, length, offset;
	/* The image that mapped it, to tell one program's anonymous code from another's. */
	int32_t pid;
	uint64_t image_start;
};

struct symbols;
struct object;

MUST_USE struct error *symbols_create(const struct symbols_options *options,
				      struct symbols **symbols);
void symbols_destroy(struct symbols *symbols);
DEFINE_AUTO(symbols);

/* The one object for that key. Reads no file. */
MUST_USE struct error *symbols_object(struct symbols *symbols, const struct object_key *key,
				      struct object **object);

/* The same for a file of this machine, named by the user. Fails unless it is a readable ELF file.
 */
MUST_USE struct error *symbols_open_file(struct symbols *symbols, const char *path,
					 struct object **object);

/* The object for code that a KSYMBOL record announces, such as a BPF program. Map it from `address`
 * with `address` as the offset. */
MUST_USE struct error *symbols_kernel_code(struct symbols *symbols, const char *name,
					   uint64_t address, uint64_t length,
					   struct object **object);

/* The next object after `*position`, which starts at 0, with that path and build id. NULL at the
 * end. */
struct object *symbols_next_at_path(struct symbols *symbols, const char *path,
				    const struct build_id *build_id, size_t *position);

/* For a run without end. Frees the files and JIT code that have been neither asked for by their key
 * nor kept since a few calls ago, with the texts that came from them. */
MUST_USE struct error *symbols_retire(struct symbols *symbols);
void object_keep(struct object *object);
/* Between these two nothing is retired, so that another thread may use the objects. */
void symbols_hold(struct symbols *symbols);
void symbols_release(struct symbols *symbols);

/* One PART_NAMES of several: see struct part. */
struct names_part {
	const void *bytes;
	size_t size;
	uint32_t version;
	uint64_t time_shift;
	uint64_t start_time;
};

/* Adds to the stored names, before any object is asked for. Copies the part. */
MUST_USE struct error *symbols_add_stored_names(struct symbols *symbols,
						const struct names_part *part);
/* Why the stored names are not used, or NULL. */
const char *symbols_stored_names_problem(const struct symbols *symbols);

/* Whether any lookup so far may have lacked an answer for want of memory. */
bool symbols_ran_short(const struct symbols *symbols);
/* Adds that, and what had to be guessed in the lookups so far. False when short of memory. */
MUST_USE bool symbols_add_notices(struct symbols *symbols, struct notices *notices);

enum object_tables {
	OBJECT_NAMES = 1 << 0,
	OBJECT_LINES = 1 << 1, /* what all lines and inline frames need; units still load at need */
};

/* Loads now what the first lookup would. Different objects load in parallel. */
void object_prepare(struct object *object, unsigned tables);

uint32_t object_id(const struct object *object); /* in order of creation, and never used again */
enum object_kind object_kind(const struct object *object);
/* Where a module was mapped. */
uint64_t object_start(const struct object *object);
const char *object_path(const struct object *object); /* as perf script shows it */
const char *object_name(const struct object *object); /* as perf report shows it */
struct build_id object_build_id(const struct object *object); /* as recorded */

/* Offsets into a file or the vdso are file offsets. Into other objects they are addresses. */
static inline bool object_kind_has_file_offsets(enum object_kind kind)
{
	return kind == OBJECT_FILE || kind == OBJECT_VDSO;
}

/* A place in code. */
struct location {
	struct object *object;
	uint64_t offset;
	uint32_t generation; /* which of the JIT functions that have stood there; else 0 */
};

/* The generation of the JIT code at `address` at `time`. */
uint32_t object_generation(struct object *object, uint64_t address, uint64_t time);

struct symbol {
	const char *name; /* demangled as perf does; NULL if only the bounds are known */
	const char *linkage_name; /* as in the file; NULL with `name`, and in a runtime */
	uint64_t start; /* an offset, as in a location */
	uint64_t size;
	const char *aliases; /* as in struct function_names */
};

/* The name that people know it by: "free", where perf shows "cfree@GLIBC_2.2.5". */
const char *symbol_known_name(struct object *object, const struct symbol *symbol);

/* False if nothing is known of the function there. */
MUST_USE bool location_symbol(struct location location, struct symbol *symbol);
/* The same, but falls back on the nameless bounds in the unwind tables, which costs more. */
MUST_USE bool location_function(struct location location, struct symbol *symbol);

struct source_frame {
	const char *function; /* demangled; may be NULL */
	const char *file; /* may be NULL */
	uint32_t line; /* 0 if unknown */
	uint32_t declared_line; /* of the function; 0 if unknown */
	const char *declared_file; /* may be NULL, as may the next */
	const char *linkage_name;
};

static inline struct function_names source_frame_names(const struct source_frame *frame)
{
	return (struct function_names){ frame->function, frame->linkage_name,
					.file = frame->declared_file,
					.line = frame->declared_line };
}

enum {
	SOURCE_FRAMES_MAX = 64
};

/* The functions inlined at a location, innermost first, and last the real one, each with the line
 * that it is at. Gives their number: 0 if there is no debug information. */
size_t location_source(struct location location, struct source_frame frames[SOURCE_FRAMES_MAX]);
/* The first of those without its function, which costs less. */
MUST_USE bool location_line(struct location location, struct source_frame *frame);

/* Sets `file` and `line` of the real function at `function->start`, if they are known. */
void function_find_declaration(struct object *object, struct function_names *function,
			       bool stored_only);

/* Why an object may lack names. Neither text is NULL. */
struct object_doubt {
	const char *cause; /* such as "/usr/lib/libfoo.so is stripped" */
	const char *remedy; /* such as "install its debug package, or set DEBUGINFOD_URLS" */
};

struct object_doubt object_doubt(struct object *object);
