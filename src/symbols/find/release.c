#include "symbols/find/release.h"

#include "base/workers.h"
#include "symbols/object.h"

#define COPY_PATIENCE NS_PER_SECOND

enum {
	FILES_OF_OBJECT = 3
};

struct open_files {
	struct storage *items[FILES_OF_OBJECT];
	size_t count;
};

static struct open_files open_files_of(struct object *object)
{
	struct lazy_file *all[FILES_OF_OBJECT] = { &object->main, &object->debug,
						   &object->fetched };
	struct open_files files = { 0 };

	for (size_t i = 0; object->kind == OBJECT_FILE && i < FILES_OF_OBJECT; i++)
		if (once_is_done(&all[i]->once) && all[i]->file)
			files.items[files.count++] = &all[i]->file->storage;
	return files;
}

static enum storage_hold strongest_hold(const struct open_files *files)
{
	enum storage_hold strongest = HOLDS_NOTHING;

	for (size_t i = 0; i < files->count; i++) {
		enum storage_hold hold = storage_hold(files->items[i]);

		strongest = MAX(strongest, hold);
	}
	return strongest;
}

void object_needed_at(struct object *object, uint64_t time)
{
	if (time > object->needed_until)
		object->needed_until = time;
}

bool symbols_hold_unneeded(struct symbols *symbols, uint64_t time)
{
	LOCKED(&symbols->lock);

	vector_for_each(object, &symbols->objects) {
		if ((*object)->needed_until >= time)
			continue;
		struct open_files files = open_files_of(*object);

		if (strongest_hold(&files) != HOLDS_NOTHING)
			return true;
	}
	return false;
}

static bool let_go(struct object *object, uint64_t time)
{
	struct open_files files = open_files_of(object);
	enum storage_hold hold = strongest_hold(&files);

	if (hold == HOLDS_NOTHING)
		return true;
	if (object->lookups_due ||
	    (hold == HOLDS_COPY && time - object->needed_until < COPY_PATIENCE))
		return false;
	for (size_t i = 0; i < files.count; i++)
		storage_let_go(files.items[i]);
	object->was_let_go = true;
	return true;
}

bool symbols_let_go(struct symbols *symbols, uint64_t time)
{
	LOCKED(&symbols->lock);
	bool all = true;

	vector_for_each(object, &symbols->objects)
		if ((*object)->needed_until < time)
			all &= let_go(*object, time);
	return all;
}

void symbols_close_deleted(struct symbols *symbols)
{
	LOCKED(&symbols->lock);

	vector_for_each(object, &symbols->objects) {
		struct open_files files = open_files_of(*object);

		for (size_t i = 0; i < files.count; i++)
			if (storage_holds_deleted_file(files.items[i]))
				storage_copy(files.items[i]);
	}
}
