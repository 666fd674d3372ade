/* What the files of this folder share about objects and their set. */
#pragma once

#include "base/containers/map.h"
#include "base/output.h"
#include "symbols/find/object_files.h"
#include "symbols/names/table.h"
#include "symbols/object_ops.h"
#include "symbols/once.h"
#include "symbols/shortage.h"
#include "symbols/stored/simpleperf.h"
#include "types/runtime_frame.h"

struct symbols {
	struct symbols_options options; /* without the stored names */
	const char *root; /* what goes before each path: the symfs, or "" */
	const char *build_id_cache; /* perf's, or NULL */
	struct texts texts;
	struct storage_budget budget;
	struct kernel_sources *kernel;
	struct jit_images *jit;
	struct stored_names *stored; /* may be NULL */
	struct simpleperf_names *simpleperf; /* may be NULL */
	const char *stored_problem;
	atomic_bool ran_short; /* of memory, so that a table may be missing or partial */
	/* Files of DWARF that a lookup needed, and that are missing or of another build. */
	atomic_uint missing_dwarf_count;
	_Atomic(const char *) missing_dwarf; /* the first by name */
	struct debuginfod *debuginfod; /* NULL unless it is configured */
	struct object *_Atomic runtimes[LANGUAGE_COUNT];

	pthread_mutex_t lock; /* of the members below */
	struct interner identities; /* by index in `objects` */
	VECTOR(struct object *) objects;
	uint32_t next_id;
	unsigned holders;
	struct map by_build_id; /* the first file of each path and build id that has an inode */
	struct arena arena;
};

/* Why no file stands behind an object, from the least telling reason to the most. */
enum file_problem {
	FILE_MISSING,
	FILE_FORBIDDEN,
	FILE_NO_DESCRIPTOR,
	FILE_NOT_ELF,
	FILE_DIFFERENT,
};

struct lazy_file {
	struct once once;
	struct elf_file *file;
};

struct object {
	struct symbols *symbols;
	struct arena arena; /* of its texts */
	uint32_t id;
	atomic_uint idle_retirements;
	enum object_kind kind;
	const struct object_ops *ops;
	const char *path;
	const char *name;
	struct object_key key;
	bool named_by_user; /* its path is not below the symfs */
	bool is_own_symbol; /* announced by a KSYMBOL record */
	/* perf gives all files of one path one build id, so it may be that of another. */
	atomic_bool build_id_in_doubt;
	struct jit_image *jit; /* of anonymous code, and of the mapping of a jitdump */
	struct map runtime_functions; /* of a runtime, by start; under the set's lock */
	struct stored_object *stored; /* may be NULL */
	struct simpleperf_table from_simpleperf;
	bool has_mapped_code; /* kept only for that */

	/* Of a file that running processes map: see find/release.h. */
	_Atomic uint64_t needed_until;
	atomic_uint lookups_due; /* sampled locations whose tables are yet to be loaded */
	atomic_bool was_let_go;

	struct lazy_file main;
	enum file_problem problem;
	struct lazy_file debug; /* found on this machine */
	struct lazy_file fetched; /* by debuginfod */
	struct lazy_file embedded; /* from .gnu_debugdata */

	struct once names_once;
	const struct symbol_table *names; /* `own_names`, or the kernel's; never NULL once loaded */
	uint64_t bias; /* what makes an offset of an address in `names` */
	struct symbol_table own_names;
	bool has_full_names; /* more than the exported ones */
	struct once stubs_once;
	struct symbol_table stubs;

	struct once dwarf_once;
	struct dwarf *dwarf; /* may be NULL */
	uint64_t kernel_bias; /* what makes a kernel address of one in vmlinux; set with `main` */
	struct once kernel_bias_once;

	struct once go_once;
	struct go_table *go; /* may be NULL */

	struct once cfi_once;
	void *cfi;
	void (*destroy_cfi)(void *tables);
};

/* Opens each lookup that may load a table. `object` may be NULL. */
#define WATCH_OBJECT(object) WATCH_SHORTAGE((object) ? &(object)->symbols->ran_short : NULL)

/* The one object of that kind and key. */
MUST_USE struct error *symbols_find_object(struct symbols *symbols, enum object_kind kind,
					   const struct object_key *key, struct object **object);
/* Makes the object of each language that the stored names have. */
MUST_USE struct error *symbols_add_stored_runtimes(struct symbols *symbols);

/* Appends the bytes that tell an object from all others, the same on every host. Images of one
 * process differ in `image_start`, which is left out. */
void object_write_identity(struct output *output, enum object_kind kind,
			   const struct object_key *key);

/* The symbols from its files or from kallsyms, whatever the recording stores. */
const struct symbol_table *object_names(struct object *object);
/* The file that has its .symtab, or NULL. */
struct elf_file *object_symtab_elf(struct object *object);

/* Its debug information, or NULL. */
struct dwarf *object_dwarf(struct object *object);
/* The address that its file and its debug information give an offset. */
MUST_USE bool object_offset_to_address(struct object *object, uint64_t offset, uint64_t *address);
/* As location_source(), but leaves the names mangled. */
size_t location_mangled_source(struct location location,
			       struct source_frame frames[SOURCE_FRAMES_MAX]);
/* Why object_elf() gives NULL. */
struct object_doubt object_file_doubt(struct object *object);
