#include "analysis/file/build_ids.h"

#include <errno.h>
#include <fcntl.h>

#include "analysis/aggregate/aggregate.h"
#include "base/file.h"
#include "symbols/elf/file.h"

struct error *build_id_of_file(const char *path, struct build_id *id)
{
	int fd = file_open_regular(AT_FDCWD, path);

	if (fd < 0)
		return error_from_errno(errno, "cannot open %s", path);

	AUTO(elf_file) struct elf_file *file = elf_file_from_fd(fd, path);

	if (!file)
		return error_new(ERROR_FORMAT, "%s cannot be read as an ELF file", path);
	*id = file->build_id;
	return NULL;
}

struct build_id_gatherer {
	struct build_id_list *list;
	struct interner seen; /* each path with its id, and each path that was looked at */
	struct output key;
};

static void gatherer_deinit(struct build_id_gatherer *gatherer)
{
	interner_deinit(&gatherer->seen);
	output_deinit(&gatherer->key);
}

static struct error *note(struct build_id_gatherer *gatherer, const char *path,
			  const struct build_id *id, bool *is_new)
{
	size_t count = interner_count(&gatherer->seen);
	uint32_t number;

	gatherer->key.size = 0;
	output_bytes(&gatherer->key, id->bytes, sizeof(id->bytes));
	output_string(&gatherer->key, path);
	TRY_ALLOC(output_text(&gatherer->key) &&
		  interner_add(&gatherer->seen, gatherer->key.bytes, gatherer->key.size, &number));
	*is_new = number == count;
	return NULL;
}

static struct error *add(struct build_id_gatherer *gatherer, struct recorded_build_id entry)
{
	bool is_new;

	if (!entry.id.size)
		return NULL;
	TRY(note(gatherer, entry.path, &entry.id, &is_new));
	TRY_ALLOC(!is_new || vector_push(gatherer->list, entry));
	return note(gatherer, entry.path, &(struct build_id){ 0 }, &is_new);
}

/* A file that has been replaced since would lend its names to other code. */
static struct error *read_missing(struct build_id_gatherer *gatherer, const struct record *record,
				  struct build_id *id)
{
	struct stat status;
	bool is_new;

	TRY(note(gatherer, record->mmap.path, id, &is_new));
	if (!is_new || *record->mmap.path != '/' || stat(record->mmap.path, &status) ||
	    status.st_ino != record->mmap.inode)
		return NULL;
	/* A file that cannot be read keeps the lack of an id that it was recorded with. */
	error_destroy(build_id_of_file(record->mmap.path, id));
	return NULL;
}

static struct error *add_mappings(struct build_id_gatherer *gatherer,
				  const struct recording *recording, bool reads_files)
{
	vector_for_each(record, &recording->lifecycle) {
		if (record->type != WIRE_RECORD_MMAP2 || !record->mmap.executable ||
		    (record->misc & WIRE_MISC_CPUMODE_MASK) != WIRE_MISC_USER)
			continue;

		struct recorded_build_id entry = { record->mmap.path, record->mmap.build_id, -1,
						   WIRE_MISC_USER };

		if (!entry.id.size && reads_files)
			TRY(read_missing(gatherer, record, &entry.id));
		TRY(add(gatherer, entry));
	}
	return NULL;
}

static struct error *keep_sampled(const struct analysis *analysis, struct build_id_list *list)
{
	AUTO(profile) struct profile *profile = NULL;
	size_t kept = 0;

	TRY(analysis_profile(analysis,
			     &(struct aggregate_options){ .stacks = true, .by_function = true },
			     &profile));
	vector_for_each(entry, list) {
		bool is_sampled = false;

		vector_for_each(object, &profile->objects)
			is_sampled |= build_id_equal(&object->build_id, &entry->id);
		if (is_sampled)
			list->items[kept++] = *entry;
	}
	list->count = kept;
	return NULL;
}

struct error *build_ids_list(const struct analysis *analysis, enum build_id_scope scope,
			     struct build_id_list *list)
{
	CLEANUP(gatherer_deinit)
	struct build_id_gatherer gatherer = { list, .key = OUTPUT_TO_MEMORY };
	const struct recording *recording = analysis->recording;

	vector_for_each(entry, &recording->header.build_ids)
		TRY(add(&gatherer, *entry));
	if (scope != BUILD_IDS_LISTED || !list->count)
		TRY(add_mappings(&gatherer, recording, scope == BUILD_IDS_COMPLETED));
	return scope == BUILD_IDS_SAMPLED ? keep_sampled(analysis, list) : NULL;
}
