/* Why an object lacks names, and what its user can do about it. */
#include "base/workers.h"
#include "symbols/find/debuginfod.h"
#include "symbols/jit/image.h"
#include "symbols/kernel/kernel.h"
#include "symbols/object.h"
#include "symbols/stored/stored.h"

/* The object's path goes in front of `predicate`. */
static struct object_doubt about(struct object *object, const char *predicate, const char *remedy)
{
	const char *cause = texts_printf(&object->symbols->texts, "%s %s", object->path, predicate);

	return (struct object_doubt){ cause ?: "memory ran short", remedy };
}

static struct object_doubt kernel_doubt(struct object *object)
{
	struct symbols *symbols = object->symbols;

	if (object_names(object)->entries.count)
		return about(object, "has no symbol there", "the code was made at run time");
	if (symbols->options.kallsyms)
		return (struct object_doubt){
			"the file given as --kallsyms lacks these symbols",
			"copy /proc/kallsyms as root, on the recorded machine"
		};
	if (!symbols->options.symfs && kernel_addresses_are_hidden(symbols))
		return (struct object_doubt){ "the kernel hides its addresses from this user",
					      "run as root, or set kernel.kptr_restrict=0 and "
					      "kernel.perf_event_paranoid=1" };
	return (struct object_doubt){ "the symbols of the recorded kernel are not at hand",
				      "give that machine's /proc/kallsyms with --kallsyms" };
}

struct object_doubt jit_doubt(struct object *object)
{
	struct jit_image *image = object->jit;
	const char *ask = "have the runtime write one: node --perf-basic-prof, python -X perf, or "
			  "java -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit";

	object_generation(object, 0, 0);
	LOCKED(&image->lock);

	if (image->dump_reader.damaged || image->dump_reader.is_astray)
		return (struct object_doubt){ "a jitdump is damaged", "record again" };
	if (image->histories[JIT_DUMP].codes.count || image->histories[JIT_MAP].codes.count)
		return about(object, "does not list all of the JIT code",
			     "let the runtime end normally, so that it writes out its list");
	if (object->symbols->budget.ran_out)
		return about(object, "could not be opened for want of descriptors",
			     "raise `ulimit -n`");
	if (image->map_was_stale)
		return about(object, "was left by an earlier process with that pid", ask);
	return about(object, "is missing, so JIT code has no names", ask);
}

struct object_doubt object_file_doubt(struct object *object)
{
	static const struct {
		const char *predicate, *remedy;
	} problems[] = {
		[FILE_MISSING] = { "is missing", "give a directory with a copy as --symfs" },
		[FILE_FORBIDDEN] = { "may not be read by this user",
				     "run as its owner, or as root" },
		[FILE_NO_DESCRIPTOR] = { "could not be opened for want of descriptors",
					 "raise `ulimit -n`" },
		[FILE_NOT_ELF] = { "is not an ELF file",
				   "if it holds compiled code, have its runtime write a perf map" },
		[FILE_DIFFERENT] = { "is not the file that was recorded",
				     "record again, or give a directory with the old one as "
				     "--symfs" },
	};

	if (object->kind == OBJECT_VDSO)
		return about(object, "belongs to another kernel",
			     "read the recording on the machine that made it");
	if (object->key.in_kernel)
		return about(object, "has no file with the recorded build id",
			     "install the kernel's debug package");
	if (object->kind != OBJECT_FILE)
		return about(object, "is memory with no file behind it",
			     "look at its callers instead");
	return about(object, problems[object->problem].predicate, problems[object->problem].remedy);
}

static const char *how_to_get_symbols(struct object *object)
{
	struct debuginfod *debuginfod = object->symbols->debuginfod;

	if (debuginfod_lacks_library(debuginfod))
		return "install libdebuginfod, which DEBUGINFOD_URLS needs and no static "
		       "binary can use";
	if (debuginfod)
		return "install its debug package: the servers in DEBUGINFOD_URLS did not give it";
	if (debuginfod_is_configured() && !object->symbols->options.symfs)
		return "install its debug package: only the commands that read a recording ask "
		       "the servers in DEBUGINFOD_URLS";
	return "install its debug package, or set DEBUGINFOD_URLS";
}

static struct object_doubt file_doubt(struct object *object)
{
	const struct elf_file *file = object_elf(object);

	if (!file)
		return object_file_doubt(object);
	object_names(object);
	if (storage_has_changed(&file->storage))
		return about(object, "was overwritten while it was being read",
			     "record again, and replace programs with mv instead of cp");
	if (object->kind == OBJECT_VDSO && !object->has_full_names)
		return about(object, "names only its entry points",
			     "install the kernel's debug package");
	if (!object->has_full_names)
		return about(object, "is stripped", how_to_get_symbols(object));
	return about(object, "has code that no symbol covers",
		     "link it without -x, and give functions in assembly a .size");
}

struct object_doubt native_doubt(struct object *object)
{
	return object->key.in_kernel ? kernel_doubt(object) : file_doubt(object);
}

struct object_doubt object_doubt(struct object *object)
{
	WATCH_OBJECT(object);
	struct object_doubt stored = { 0 };

	if (object->symbols->ran_short)
		return about(object, "was read while memory ran short", "free some memory");
	if (object->stored)
		stored = stored_object_doubt(object->stored);
	if (stored.cause && (object->kind != OBJECT_FILE || !object_elf(object)))
		return stored;
	return object->ops->doubt(object);
}

static bool has_undated_reuse(struct jit_image *image)
{
	if (!once_is_done(&image->loaded))
		return false;
	LOCKED(&image->lock);

	return image->histories[JIT_DUMP].has_undated_reuse ||
	       image->histories[JIT_MAP].has_undated_reuse;
}

bool symbols_ran_short(const struct symbols *symbols)
{
	return symbols->ran_short;
}

static bool tell_missing_dwarf(const struct symbols *symbols, struct notices *notices)
{
	const char *remedy = "Keep the .dwo files of the build, or pack them into PROGRAM.dwp; for "
			     "a packaged program, install all of its debug packages.";
	const char *first = symbols->missing_dwarf;
	unsigned count = symbols->missing_dwarf_count;

	if (!first)
		return true;
	if (count == 1)
		return notices_add(notices, remedy,
				   "inline frames are lacking: %s is missing, or of another build",
				   first);
	return notices_add(
		notices, remedy,
		"inline frames are lacking: %u files of debug information are missing or "
		"of another build, such as %s",
		count, first);
}

bool symbols_add_notices(struct symbols *symbols, struct notices *notices)
{
	LOCKED(&symbols->lock);

	if (symbols->ran_short &&
	    !notices_add(notices, out_of_memory.remedy,
			 "memory ran short, so names, lines or callers may be missing"))
		return false;
	if (!tell_missing_dwarf(symbols, notices))
		return false;
	if (symbols->budget.ran_out &&
	    !notices_add(notices, "Raise `ulimit -n`.",
			 "descriptors ran out, so names, lines or callers may be missing"))
		return false;
	vector_for_each(object, &symbols->objects)
		if ((*object)->kind == OBJECT_JIT && has_undated_reuse((*object)->jit))
			return notices_add(
				notices,
				"Record with perfline, which dates the lines as they come.",
				"%s gives an address several names and no times, so the last "
				"name is shown",
				(*object)->path);
	return true;
}
