#include "analysis/live/moved_libraries.h"

#include <sys/uio.h>

#include "base/text.h"
#include "symbols/code.h"

enum {
	COMPARED_BYTES = 512
};

static bool has_files_bytes(int32_t pid, const struct mapping *mapping, uint64_t address)
{
	uint8_t in_file[COMPARED_BYTES], in_memory[COMPARED_BYTES];
	struct iovec ours = { in_memory, sizeof(in_memory) };
	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	struct iovec theirs = { (void *)(uintptr_t)address, sizeof(in_memory) };
	struct error *error =
		object_read_code(mapping->object, address - mapping->start + mapping->offset,
				 in_file, sizeof(in_file));
	bool was_read = !error;

	error_destroy(error);
	/* Padding would also match memory that is still empty. */
	return was_read && memcmp(in_file, in_file + 1, sizeof(in_file) - 1) != 0 &&
	       process_vm_readv(pid, &ours, 1, &theirs, 1, 0) == COMPARED_BYTES &&
	       !memcmp(in_file, in_memory, sizeof(in_file));
}

bool record_only_moves_text(const struct model *model, const struct record *record)
{
	struct moment moment;

	if (!record_maps_user_code(record) ||
	    !(text_starts_with(record->mmap.path, "//anon") ||
	      text_starts_with(record->mmap.path, "/anon_hugepage")) ||
	    !timeline_moment(model->timeline, record_subject(record), &moment))
		return false;
	const struct mapping *under = space_find(moment.space, record->mmap.start);

	return under && under->executable && under->path &&
	       record->mmap.length <= under->end - record->mmap.start &&
	       has_files_bytes(record->mmap.pid, under, record->mmap.start);
}
