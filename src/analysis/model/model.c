#include "analysis/model/model.h"

#include <sys/mman.h>

#include "analysis/model/moved_text.h"
#include "base/text.h"

#define KERNEL_NAME "[kernel.kallsyms]"

struct error *model_init(struct model *model, const struct symbols_options *options)
{
	*model = (struct model){ .interpreter_frames = options->interpreter_frames };
	TRY(timeline_create(&model->timeline));
	return symbols_create(options, &model->symbols);
}

void model_deinit(struct model *model)
{
	timeline_destroy(model->timeline);
	symbols_destroy(model->symbols);
	interner_deinit(&model->paths);
	vector_deinit(&model->build_ids);
	*model = (struct model){ 0 };
}

struct error *model_know_build_id(struct model *model, const char *path, const struct build_id *id)
{
	uint32_t index;

	TRY_ALLOC(vector_reserve(&model->build_ids, 1));
	TRY_ALLOC(interner_add(&model->paths, path, strlen(path), &index));
	if (index == model->build_ids.count)
		TRY_ALLOC(vector_push(&model->build_ids, *id));
	return NULL;
}

static struct build_id build_id_for(const struct model *model, const struct record *record)
{
	const char *path = record->mmap.path;
	/* The kernel's mapping has the name of a symbol after its own. */
	size_t length = text_starts_with(path, KERNEL_NAME) ? strlen(KERNEL_NAME) : strlen(path);
	uint32_t index;

	if (!record->mmap.build_id.size && interner_find(&model->paths, path, length, &index))
		return model->build_ids.items[index];
	return record->mmap.build_id;
}

struct when record_subject(const struct record *record)
{
	uint64_t time = record->origin.time;

	switch (record->type) {
	case WIRE_RECORD_COMM:
		return (struct when){ time, record->comm.pid, record->comm.tid };
	case WIRE_RECORD_FORK:
	case WIRE_RECORD_EXIT:
		return (struct when){ time, record->task.pid, record->task.tid };
	case WIRE_RECORD_MMAP:
	case WIRE_RECORD_MMAP2:
		return (struct when){ time, record->mmap.pid, record->mmap.tid };
	default:
		return (struct when){ time, record->origin.pid, record->origin.tid };
	}
}

static bool is_of_guest(const struct record *record)
{
	unsigned mode = record->misc & WIRE_MISC_CPUMODE_MASK;

	return mode == WIRE_MISC_GUEST_KERNEL || mode == WIRE_MISC_GUEST_USER;
}

static bool is_of_kernel(const struct record *record)
{
	return (record->misc & WIRE_MISC_CPUMODE_MASK) == WIRE_MISC_KERNEL;
}

bool record_maps_user_code(const struct record *record)
{
	return (record->type == WIRE_RECORD_MMAP || record->type == WIRE_RECORD_MMAP2) &&
	       record->mmap.executable && !is_of_kernel(record) && !is_of_guest(record);
}

/* Old tools give the kernel all of the address space, and may do so after its modules. */
static struct error *map_kernel_beneath(struct timeline *timeline, uint64_t time,
					const struct mapping *kernel)
{
	AUTO_VECTOR VECTOR(struct mapping) above = { 0 };
	const struct space *space = timeline_kernel_space(timeline);

	for (const struct mapping *mapping = space_next(space, kernel->start);
	     mapping && mapping->start < kernel->end; mapping = space_next(space, mapping->end))
		if (object_kind(mapping->object) != OBJECT_KERNEL)
			TRY_ALLOC(vector_push(&above, *mapping));
	TRY(timeline_map_kernel(timeline, time, kernel));
	vector_for_each(mapping, &above)
		TRY(timeline_map_kernel(timeline, time, mapping));
	return NULL;
}

/* Since Linux 6.4 a module's size adds up parts that lie apart, so it may reach over the next. What
 * is left of a mapping after another was laid over its middle begins no module. */
static void end_at_next_module(const struct space *space, struct mapping *module)
{
	for (const struct mapping *next = space_next(space, module->start);
	     next && next->start < module->end; next = space_next(space, next->end))
		if (next->start > module->start && object_kind(next->object) == OBJECT_MODULE &&
		    next->start == object_start(next->object))
			module->end = next->start;
}

struct object_key model_object_key(const struct model *model, const struct record *record)
{
	return (struct object_key){
		.path = record->mmap.path,
		.in_kernel = is_of_kernel(record),
		.executable = record->mmap.executable,
		.shared = record->mmap.flags & MAP_SHARED,
		.has_absolute_symbols = record->mmap.prot & WIRE_PROT_SIMPLEPERF_JIT,
		.build_id = build_id_for(model, record),
		.major = record->mmap.major,
		.minor = record->mmap.minor,
		.inode = record->mmap.inode,
		.generation = record->mmap.generation,
		.start = record->mmap.start,
		.length = record->mmap.length,
		.offset = record->mmap.offset,
		.pid = record->mmap.pid,
	};
}

static struct error *object_for(struct model *model, const struct record *record,
				struct object **object)
{
	struct when when = record_subject(record);
	struct object_key key = model_object_key(model, record);
	struct moment moment;

	if (!key.in_kernel) {
		TRY(timeline_sight(model->timeline, when));
		if (timeline_moment(model->timeline, when, &moment))
			key.image_start = moment.image->start;
	}
	return symbols_object(model->symbols, &key, object);
}

static struct error *apply_mmap(struct model *model, const struct record *record,
				struct object **object)
{
	if (is_of_guest(record))
		return NULL;
	TRY(object_for(model, record, object));

	enum object_kind kind = object_kind(*object);
	struct mapping mapping = {
		.start = record->mmap.start,
		.end = saturating_add(record->mmap.start, record->mmap.length),
		.offset = kind == OBJECT_FILE ? record->mmap.offset : record->mmap.start,
		.object = *object,
		.path = kind == OBJECT_FILE ? object_path(*object) : NULL,
		.executable = record->mmap.executable,
		.is_vdso = kind == OBJECT_VDSO,
	};

	/* Old kernels give the vdso's address as its offset. */
	if (kind == OBJECT_VDSO)
		mapping.offset = 0;
	if (!is_of_kernel(record))
		return map_keeping_moved_text(model->timeline, record_subject(record), &mapping);
	if (kind == OBJECT_MODULE)
		end_at_next_module(timeline_kernel_space(model->timeline), &mapping);
	if (kind != OBJECT_KERNEL)
		return timeline_map_kernel(model->timeline, record->origin.time, &mapping);
	if (!record->mmap.length)
		mapping.end = UINT64_MAX;
	return map_kernel_beneath(model->timeline, record->origin.time, &mapping);
}

static struct error *apply_ksymbol(struct model *model, const struct record *record)
{
	const uint16_t unregistered = 1;
	uint64_t address = record->ksymbol.address;
	struct mapping mapping = { address, saturating_add(address, record->ksymbol.length),
				   address, .executable = true };

	if (record->ksymbol.flags & unregistered)
		return NULL;
	TRY(symbols_kernel_code(model->symbols, record->ksymbol.name, address,
				record->ksymbol.length, &mapping.object));
	return timeline_map_kernel(model->timeline, record->origin.time, &mapping);
}

struct error *model_apply(struct model *model, const struct record *record, struct object **mapped)
{
	struct when when = record_subject(record);
	struct object *ignored;

	mapped = mapped ? mapped : &ignored;
	*mapped = NULL;
	switch (record->type) {
	case WIRE_RECORD_COMM:
		if (record->misc & WIRE_MISC_COMM_EXEC && when.time)
			return timeline_exec(model->timeline, when, record->comm.name,
					     record->misc & WIRE_MISC_AFTER_LOSS
						     ? IMAGE_EXEC_INFERRED
						     : IMAGE_EXEC_FLAGGED);
		return timeline_rename(model->timeline, when, record->comm.name, false);
	case WIRE_RECORD_FORK:
		/* In files of old tools only its time tells that a FORK was read from /proc. */
		return timeline_fork(model->timeline, when, record->task.parent_pid,
				     record->task.parent_tid,
				     when.time && !(record->misc & WIRE_MISC_FORK_FROM_PROC));
	case WIRE_RECORD_EXIT:
		return timeline_exit(model->timeline, when);
	case WIRE_RECORD_MMAP:
	case WIRE_RECORD_MMAP2:
		return apply_mmap(model, record, mapped);
	case WIRE_RECORD_KSYMBOL:
		return apply_ksymbol(model, record);
	default:
		return NULL;
	}
}

static void keep_objects(const struct image *image)
{
	for (size_t i = 0; i < image->version_count; i++) {
		const struct space *space = image->versions[i].space;

		for (const struct mapping *mapping = space_next(space, 0); mapping;
		     mapping = space_next(space, mapping->end))
			object_keep(mapping->object);
	}
}

struct error *model_retire(struct model *model, uint64_t time)
{
	struct timeline *remainder;

	TRY(timeline_retire(model->timeline, time, &remainder));
	timeline_destroy(model->timeline);
	model->timeline = remainder;
	for (size_t id = 0; id < timeline_image_count(remainder); id++)
		keep_objects(timeline_image(remainder, id));
	return symbols_retire(model->symbols);
}
