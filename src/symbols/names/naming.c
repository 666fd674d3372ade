#include "symbols/names/naming.h"

#include <inttypes.h>

#include "base/text.h"

static const char *const anonymous_prefixes[] = {
	"//anon", "/dev/zero",	  "/anon_hugepage",	 "/SYSV", "[stack", "[heap]",
	"[anon:", "[anon_shmem:", "/memfd:doublemapper", /* .NET's code, which it maps twice */
};

static bool is_anonymous(const char *path)
{
	for (size_t i = 0; i < ARRAY_SIZE(anonymous_prefixes); i++)
		if (text_starts_with(path, anonymous_prefixes[i]))
			return true;
	return !*path;
}

/* A JIT that may not have memory that is both writable and executable maps one nameless file
 * twice. A loader maps a program in such a file privately. */
static bool is_jit_alias(const struct object_key *key)
{
	return key->executable && key->shared && !key->build_id.size &&
	       (text_starts_with(key->path, "/memfd:") ||
		text_starts_with(key->path, "/dev/shm/") ||
		text_ends_with(key->path, " (deleted)")) &&
	       !path_is_jitdump(key->path);
}

static enum object_kind kind_in_kernel(const char *path)
{
	if (text_starts_with(path, "[kernel.kallsyms") ||
	    text_starts_with(path, "[guest.kernel.kallsyms") ||
	    text_starts_with(text_base_name(path), "vmlinux") ||
	    !strcmp(path, "__entry_SYSCALL_64_trampoline"))
		return OBJECT_KERNEL;
	return OBJECT_MODULE;
}

bool path_is_jitdump(const char *path)
{
	const char *name = text_base_name(path);

	if (!text_starts_with(name, "jit-"))
		return false;
	name += strlen("jit-");
	size_t digits = strspn(name, "0123456789");

	return digits && text_starts_with(name + digits, ".dump");
}

enum object_kind kind_of_key(const struct object_key *key)
{
	if (key->in_kernel)
		return kind_in_kernel(key->path);
	if (is_anonymous(key->path) || is_jit_alias(key))
		return key->executable ? OBJECT_JIT : OBJECT_OTHER;
	if (!strcmp(key->path, "[vdso]"))
		return OBJECT_VDSO;
	return key->path[0] == '[' || path_is_jitdump(key->path) ? OBJECT_OTHER : OBJECT_FILE;
}

struct object_key key_essentials(enum object_kind kind, const struct object_key *key)
{
	struct object_key essentials = { .path = key->path, .in_kernel = key->in_kernel };

	if (kind != OBJECT_JIT)
		essentials.build_id = key->build_id;
	if (kind == OBJECT_FILE) {
		essentials.major = key->major;
		essentials.minor = key->minor;
		essentials.inode = key->inode;
		essentials.generation = key->generation;
	}
	if (key->in_kernel || key->has_absolute_symbols) {
		essentials.start = key->start;
		essentials.length = key->length;
		essentials.offset = key->offset;
	}
	/* A 32-bit program on a 64-bit kernel has another vdso, and has it below 4 GiB. */
	if (kind == OBJECT_VDSO)
		essentials.start = key->start > UINT32_MAX ? UINT64_MAX : 0;
	if (kind == OBJECT_JIT || (kind == OBJECT_OTHER && path_is_jitdump(key->path))) {
		essentials.pid = key->pid;
		essentials.image_start = key->image_start;
	}
	if (kind == OBJECT_JIT)
		essentials.path = "//anon";
	return essentials;
}

/* "/lib/modules/6.1/snd-pcm.ko.xz" gives "[snd_pcm]". */
static const char *module_name(const char *path, struct arena *arena)
{
	const char *base = text_base_name(path);
	const char *suffix = base[0] == '[' ? NULL : strstr(base, ".ko");
	char *name = suffix ? arena_printf(arena, "[%.*s]", (int)(suffix - base), base) : NULL;

	if (!suffix)
		return base;
	for (char *dash = name; dash && (dash = strchr(dash, '-'));)
		*dash = '_';
	return name;
}

bool name_object(enum object_kind kind, const struct object_key *key, struct arena *arena,
		 const char **path, const char **name)
{
	*path = key->path;
	*name = *text_base_name(key->path) ? text_base_name(key->path) : key->path;
	if (kind == OBJECT_KERNEL) {
		*path = *name = text_starts_with(key->path, "[guest.") ? "[guest.kernel.kallsyms]"
								       : KERNEL_PATH;
	} else if (kind == OBJECT_MODULE) {
		*name = module_name(key->path, arena);
		/* perf knows a module by its path only if its list of build ids has it. */
		if (!key->build_id.size)
			*path = *name;
	} else if (kind == OBJECT_JIT) {
		*path = arena_printf(arena, "/tmp/perf-%" PRId32 ".map", key->pid);
		*name = arena_printf(arena, "[JIT] tid %" PRId32, key->pid);
	}
	return *path && *name;
}
