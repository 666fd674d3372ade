#include "view/annotate/sources.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/text.h"
#include "symbols/code.h"

#define LARGEST_SOURCE (64 * MIB)

/* libiberty has it, but does not install its header. */
void *md5_buffer(const char *buffer, size_t size, void *digest);

struct opened_source {
	const char *path;
	struct location location; /* of some code from it */
};

struct finder {
	struct annotation *annotation;
	struct object *object;
	const struct annotate_options *options;
	struct map texts; /* the annotation's copies, by the address of the object's text */
	struct map lines; /* one more than the index, by the file's number and the line's */
	struct interner paths;
	VECTOR(struct opened_source) files; /* as `paths` */
	struct interner call_keys;
	VECTOR(struct inlined_call *) calls; /* as `call_keys` */
};

static void finder_deinit(struct finder *finder)
{
	map_deinit(&finder->texts);
	map_deinit(&finder->lines);
	interner_deinit(&finder->paths);
	vector_deinit(&finder->files);
	interner_deinit(&finder->call_keys);
	vector_deinit(&finder->calls);
}

static struct error *keep_text(struct finder *finder, const char *text, const char **copy)
{
	struct map_entry *entry = map_insert(&finder->texts, (uintptr_t)text);

	TRY_ALLOC(entry);
	if (text && !entry->pointer)
		TRY_ALLOC(entry->pointer = arena_string(&finder->annotation->arena, text));
	*copy = entry->pointer;
	return NULL;
}

static struct error *add_line(struct finder *finder, struct annotated_instruction *instruction,
			      const struct source_frame *frame)
{
	struct annotation *annotation = finder->annotation;
	uint32_t file;

	TRY_ALLOC(interner_add(&finder->paths, frame->file, strlen(frame->file), &file));
	if (file == finder->files.count) {
		struct opened_source source = { .location = { finder->object,
							      instruction->offset } };

		TRY(keep_text(finder, frame->file, &source.path));
		TRY_ALLOC(vector_push(&finder->files, source));
	}
	struct map_entry *entry = map_insert(&finder->lines, map_pair(file, frame->line));
	struct annotated_line line = { finder->files.items[file].path, frame->line };

	TRY_ALLOC(entry);
	if (!entry->value) {
		TRY_ALLOC(vector_push(&annotation->lines, line));
		entry->value = annotation->lines.count;
	}
	instruction->line = (uint32_t)entry->value - 1;
	amount_add(&annotation->lines.items[instruction->line].amount, instruction->amount);
	return NULL;
}

/* `callee` is followed by its caller's frame. `*call` goes from the caller's to the callee's. */
static struct error *add_call(struct finder *finder, const struct source_frame *callee,
			      const struct inlined_call **call)
{
	struct inlined_call added = { .line = callee[1].line, .caller = *call };
	uint32_t id;

	TRY(keep_text(finder, callee->function ?: "[unknown]", &added.function));
	TRY(keep_text(finder, callee[1].file, &added.file));
	const uintptr_t key[] = { (uintptr_t)added.function, (uintptr_t)added.file, added.line,
				  (uintptr_t)added.caller };

	TRY_ALLOC(interner_add(&finder->call_keys, key, sizeof(key), &id));
	if (id == finder->calls.count) {
		struct inlined_call *copy =
			arena_copy(&finder->annotation->arena, &added, sizeof(added));

		TRY_ALLOC(copy && vector_push(&finder->calls, copy));
	}
	*call = finder->calls.items[id];
	return NULL;
}

static struct error *place(struct finder *finder, struct annotated_instruction *instruction)
{
	struct source_frame frames[SOURCE_FRAMES_MAX];
	size_t count =
		location_source((struct location){ finder->object, instruction->offset }, frames);

	for (size_t i = count; i > 1; i--)
		TRY(add_call(finder, &frames[i - 2], &instruction->inlined));
	return count && frames->file && frames->line ? add_line(finder, instruction, frames) : NULL;
}

/* Lists every line from the declaration to the last that has samples. An offset from the start of a
 * runtime's function is a line, and 0 if that is unknown. */
static struct error *list_every_line(struct finder *finder)
{
	struct annotation *annotation = finder->annotation;
	AUTO_VECTOR VECTOR(struct annotated_instruction) sampled = { 0 };
	struct source_frame frames[SOURCE_FRAMES_MAX];
	uint32_t line = 0;

	TRY_ALLOC(vector_append(&sampled, annotation->instructions.items,
				annotation->instructions.count));
	annotation->instructions.count = 0;
	vector_for_each(hit, &sampled) {
		uint32_t last = (uint32_t)(hit->offset - annotation->start);

		if (!location_source((struct location){ finder->object, hit->offset }, frames) ||
		    !frames->file || !last) {
			TRY_ALLOC(vector_push(&annotation->instructions, *hit));
			continue;
		}
		for (line = line ?: MIN(frames->declared_line ?: last, last); line <= last;
		     line++) {
			struct annotated_instruction row = *hit;

			row.offset = row.address = annotation->start + line;
			row.amount = line == last ? hit->amount : (struct amount){ 0 };
			frames->line = line;
			TRY(add_line(finder, &row, frames));
			TRY_ALLOC(vector_push(&annotation->instructions, row));
		}
	}
	return NULL;
}

static int open_joined(const char *folder, const char *rest, char found[PATH_MAX])
{
	if (snprintf(found, PATH_MAX, "%s/%s", folder, rest + (*rest == '/')) >= PATH_MAX)
		return -1;
	return file_open_regular(AT_FDCWD, found);
}

static int open_by_rule(const char *rule, const char *path, char found[PATH_MAX])
{
	const char *equals = strchr(rule, '=');
	int fd = -1;

	if (equals) {
		size_t length = (size_t)(equals - rule);

		length -= length && rule[length - 1] == '/';
		if (strncmp(path, rule, length) != 0 || path[length] != '/')
			return -1;
		return open_joined(equals + 1, path + length, found);
	}
	/* The longest end of the path that the folder has. */
	for (const char *rest = path; fd < 0 && rest && *rest; rest = strchr(rest + 1, '/'))
		fd = open_joined(rule, rest, found);
	return fd;
}

static int open_source(const struct annotate_options *options, const char *path,
		       char found[PATH_MAX])
{
	for (size_t i = 0; i < options->source_path_count; i++) {
		int fd = open_by_rule(options->source_paths[i], path, found);

		if (fd >= 0)
			return fd;
	}
	snprintf(found, PATH_MAX, "%s", path);
	return file_open_regular(AT_FDCWD, path);
}

/* A checksum settles the matter. Only without one does the time count. */
static struct error *check_age(struct finder *finder, const struct opened_source *source, int fd,
			       const char *found, const struct output *content)
{
	const char *remedy = "Its lines may not be those of the code. Name the sources that were "
			     "compiled with --source-path, or build and record again.";
	struct notices *notices = &finder->annotation->notices;
	const char *program = finder->annotation->object.name;
	int64_t built = object_file_time(finder->object);
	struct source_file details;
	struct stat status;
	uint32_t digest[4];

	if (location_source_file(source->location, source->path, &details) && details.has_md5) {
		md5_buffer(content->bytes, content->size, digest);
		if (memcmp(digest, details.md5, sizeof(digest)) != 0)
			TRY_ALLOC(notices_add(notices, remedy,
					      "%s does not match the checksum that %s has for it",
					      found, program));
	} else if (!built) {
		TRY_ALLOC(notices_add(notices, remedy, "%s cannot be checked without %s", found,
				      program));
	} else if (!fstat(fd, &status) && status.st_mtime > built) {
		TRY_ALLOC(notices_add(notices, remedy, "%s is newer than %s", found, program));
	}
	return NULL;
}

static struct error *copy_lines(struct finder *finder, uint32_t file, const struct output *content)
{
	struct annotation *annotation = finder->annotation;
	const char *end = content->bytes + content->size, *start = content->bytes;

	for (uint32_t number = 1; start < end; number++) {
		const char *stop = memchr(start, '\n', (size_t)(end - start)) ?: end;
		const struct map_entry *entry = map_find(&finder->lines, map_pair(file, number));
		size_t length = (size_t)(stop - start) - (stop > start && stop[-1] == '\r');

		if (entry)
			TRY_ALLOC(annotation->lines.items[entry->value - 1].text =
					  arena_substring(&annotation->arena, start, length));
		start = stop + 1;
	}
	return NULL;
}

static struct error *read_source(struct finder *finder, uint32_t file, bool *was_read)
{
	const struct opened_source *source = &finder->files.items[file];
	CLEANUP(output_deinit) struct output content = OUTPUT_TO_MEMORY;
	char found[PATH_MAX];
	AUTO_CLOSE int fd = open_source(finder->options, source->path, found);

	*was_read = false;
	if (fd < 0)
		return NULL;
	struct error *error = file_read_all(fd, LARGEST_SOURCE, &content);

	if (error && error->kind == ERROR_NO_MEMORY)
		return error;
	*was_read = !error;
	error_destroy(error);
	if (!*was_read)
		return NULL;
	TRY_ALLOC(output_text(&content));
	if (!annotation_is_by_line(finder->annotation))
		TRY(check_age(finder, source, fd, found, &content));
	return copy_lines(finder, file, &content);
}

static struct error *check_source_paths(struct finder *finder)
{
	for (size_t i = 0; i < finder->options->source_path_count; i++) {
		const char *rule = finder->options->source_paths[i];
		const char *equals = strchr(rule, '=');
		const char *folder = equals ? equals + 1 : rule;
		struct stat status;

		if (*folder && (stat(folder, &status) || !S_ISDIR(status.st_mode)))
			TRY_ALLOC(notices_add(&finder->annotation->notices,
					      "Give --source-path a folder on this machine.",
					      "there is no folder %s", folder));
	}
	return NULL;
}

static struct error *read_sources(struct finder *finder)
{
	const char *remedy = "Say where the sources are with --source-path DIR, or --source-path "
			     "OLD=NEW.";
	const char *first = NULL;
	size_t missing = 0;

	for (uint32_t file = 0; file < finder->files.count; file++) {
		bool was_read;

		TRY(read_source(finder, file, &was_read));
		if (!was_read && !missing++)
			first = finder->files.items[file].path;
	}
	if (!missing)
		return NULL;
	TRY_ALLOC(notices_add(&finder->annotation->notices, remedy, "cannot read the source %s%s",
			      first, missing > 1 ? ", nor others" : ""));
	return check_source_paths(finder);
}

struct error *sources_add(struct annotation *annotation, struct object *object,
			  const struct annotate_options *options)
{
	CLEANUP(finder_deinit) struct finder finder = { annotation, object, options };

	if (annotation_is_by_line(annotation)) {
		TRY(list_every_line(&finder));
		return read_sources(&finder);
	}
	vector_for_each(instruction, &annotation->instructions)
		TRY(place(&finder, instruction));
	if (annotation->has_code && !annotation->lines.count)
		TRY_ALLOC(notices_add(&annotation->notices,
				      "Build it with -g, install its debug package, or set "
				      "DEBUGINFOD_URLS.",
				      "%s has no source lines", annotation->object.name));
	return read_sources(&finder);
}
