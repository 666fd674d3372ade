#include "profile/profile.h"

#include "base/containers/map.h"
#include "profile/row_table.h"

/* Finds items that each belong to something with an id. Most names have one function, and most
 * functions one frame, so only the later ones need a hash. */
struct owned_index {
	VECTOR(uint32_t) firsts; /* by owner: 1 + the id of its first item, or 0 */
	struct interner later;
	VECTOR(uint32_t) later_ids;
};

struct item_key {
	uint64_t words[6];
};

/* Each interner's ids are those of the vector of the same name. */
struct profile_index {
	struct interner events;
	struct interner objects;
	struct owned_index functions; /* by the string of the plain name */
	struct owned_index frames; /* by function */
	struct interner labels;
	struct row_index rows;
};

const char *const unit_names[] = { "count", "nanoseconds", "bytes" };
const char *const activity_names[] = { "running", "blocked", "runnable" };

struct error *profile_create(struct profile **profile)
{
	AUTO_FREE struct profile *created = calloc(1, sizeof(*created));

	TRY_ALLOC(created && (created->index = calloc(1, sizeof(*created->index))));
	*profile = TAKE(created);
	return NULL;
}

static void owned_index_deinit(struct owned_index *index)
{
	vector_deinit(&index->firsts);
	interner_deinit(&index->later);
	vector_deinit(&index->later_ids);
}

void profile_destroy(struct profile *profile)
{
	if (!profile)
		return;
	interner_deinit(&profile->index->events);
	interner_deinit(&profile->index->objects);
	owned_index_deinit(&profile->index->functions);
	owned_index_deinit(&profile->index->frames);
	interner_deinit(&profile->index->labels);
	row_index_deinit(&profile->index->rows);
	free(profile->index);
	vector_deinit(&profile->events);
	vector_deinit(&profile->objects);
	vector_deinit(&profile->functions);
	vector_deinit(&profile->frames);
	vector_deinit(&profile->labels);
	vector_deinit(&profile->rows);
	vector_deinit(&profile->samples);
	vector_deinit(&profile->unfiltered_weights);
	vector_deinit(&profile->unfiltered_samples);
	notices_deinit(&profile->notices);
	arena_deinit(&profile->arena);
	interner_deinit(&profile->strings);
	free(profile);
}

/* Replaces a text by the profile's own copy. */
static bool own(struct profile *profile, const char **text)
{
	return !*text || (*text = interner_string(&profile->strings, *text));
}

/* Gives the id for the numbers after it, and pushes `item` if they are new. */
#define ADD(profile, table, item, id, ...)                                                        \
	({                                                                                        \
		const uint64_t key_[] = { __VA_ARGS__ };                                          \
		vector_reserve(&(profile)->table, 1) &&                                           \
			interner_add(&(profile)->index->table, key_, sizeof(key_), id) &&         \
			(*(id) < (profile)->table.count || vector_push(&(profile)->table, item)); \
	})

struct error *profile_add_event(struct profile *profile, struct profile_event event, uint32_t *id)
{
	TRY_ALLOC(own(profile, &event.name));
	TRY_ALLOC(ADD(profile, events, event, id, (uintptr_t)event.name, event.unit));
	if (profile->unfiltered_weights.count < profile->events.count)
		TRY_ALLOC(vector_push(&profile->unfiltered_weights, 0) &&
			  vector_push(&profile->unfiltered_samples, 0));
	return NULL;
}

struct error *profile_append_event(struct profile *profile, struct profile_event event)
{
	TRY_ALLOC(own(profile, &event.name) && vector_push(&profile->events, event) &&
		  vector_push(&profile->unfiltered_weights, 0) &&
		  vector_push(&profile->unfiltered_samples, 0));
	return NULL;
}

struct error *profile_add_object(struct profile *profile, struct profile_object object,
				 uint32_t *id)
{
	struct build_id_text build_id = build_id_to_text(&object.build_id);
	const char *build_id_text = build_id.text;

	TRY_ALLOC(own(profile, &object.path) && own(profile, &object.name) &&
		  own(profile, &object.doubt_cause) && own(profile, &object.doubt_remedy) &&
		  own(profile, &build_id_text));
	TRY_ALLOC(ADD(profile, objects, object, id, (uintptr_t)object.path, (uintptr_t)object.name,
		      (uintptr_t)build_id_text, object.kind));
	struct profile_object *kept = &profile->objects.items[*id];

	if (!kept->doubt_cause) {
		kept->doubt_cause = object.doubt_cause;
		kept->doubt_remedy = object.doubt_remedy;
	}
	return NULL;
}

/* `*id` is that of an item just past the last. It is changed to that of an equal one, if any. */
static inline bool find_owned(struct owned_index *index, const struct profile *profile,
			      uint32_t owner,
			      struct item_key (*key_of)(const struct profile *, uint32_t),
			      size_t key_size, uint32_t *id)
{
	uint32_t later;

	if (*id >= INT32_MAX ||
	    (owner >= index->firsts.count &&
	     !vector_extend(&index->firsts, (size_t)owner + 1 - index->firsts.count)))
		return false;
	uint32_t *first = &index->firsts.items[owner];

	if (!*first) {
		*first = *id + 1;
		return true;
	}
	struct item_key key = key_of(profile, *id), first_key = key_of(profile, *first - 1);

	if (!memcmp(first_key.words, key.words, key_size)) {
		*id = *first - 1;
		return true;
	}
	if (!vector_reserve(&index->later_ids, 1) ||
	    !interner_add(&index->later, key.words, key_size, &later))
		return false;
	if (later == index->later_ids.count)
		index->later_ids.items[index->later_ids.count++] = *id;
	*id = index->later_ids.items[later];
	return true;
}

/* A start says it all, whether or not the declaration was looked up. */
static struct item_key function_key(const struct profile *profile, uint32_t id)
{
	const struct profile_function *function = &profile->functions.items[id];

	return (struct item_key){ {
		map_pair(function->object, function->named * 2U + function->inlined),
		(uintptr_t)function->plain_name,
		(uintptr_t)function->linkage_name,
		function->start,
		function->start ? 0 : (uintptr_t)function->file,
		function->start ? 0 : function->line,
	} };
}

struct error *profile_add_function(struct profile *profile, struct profile_function function,
				   uint32_t *id)
{
	const char *plain = function.plain_name ?: function.name;
	const char **texts[] = { &function.name, &function.linkage_name, &function.aliases,
				 &function.file };
	uint32_t string;

	TRY_ALLOC(interner_add(&profile->strings, plain, strlen(plain), &string));
	function.plain_name = interner_key(&profile->strings, string);
	function.short_name = NULL;
	for (size_t i = 0; i < ARRAY_SIZE(texts); i++) {
		if (*texts[i] == plain)
			*texts[i] = function.plain_name;
		else
			TRY_ALLOC(own(profile, texts[i]));
	}
	TRY_ALLOC(vector_reserve(&profile->functions, 1));
	*id = (uint32_t)profile->functions.count;
	profile->functions.items[*id] = function;
	TRY_ALLOC(find_owned(&profile->index->functions, profile, string, function_key,
			     sizeof(struct item_key), id));
	profile->functions.count += *id == profile->functions.count;
	return NULL;
}

static struct item_key frame_key(const struct profile *profile, uint32_t id)
{
	const struct profile_frame *frame = &profile->frames.items[id];

	return (struct item_key){ { map_pair(frame->function, frame->line), (uintptr_t)frame->file,
				    frame->offset } };
}

struct error *profile_add_frame(struct profile *profile, struct profile_frame frame, uint32_t *id)
{
	TRY_ALLOC(own(profile, &frame.file) && vector_reserve(&profile->frames, 1));
	*id = (uint32_t)profile->frames.count;
	profile->frames.items[*id] = frame;
	TRY_ALLOC(find_owned(&profile->index->frames, profile, frame.function, frame_key,
			     3 * sizeof(uint64_t), id));
	profile->frames.count += *id == profile->frames.count;
	return NULL;
}

struct error *profile_add_label(struct profile *profile, struct profile_label label, uint32_t *id)
{
	TRY_ALLOC(own(profile, &label.comm) && own(profile, &label.process_name) &&
		  own(profile, &label.image_name) && own(profile, &label.host) &&
		  own(profile, &label.core_type) && own(profile, &label.trace) &&
		  own(profile, &label.title) && own(profile, &label.waker));
	TRY_ALLOC(ADD(profile, labels, label, id, map_pair(label.event, label.activity),
		      map_pair((uint32_t)label.pid, (uint32_t)label.tid), (uintptr_t)label.comm,
		      (uintptr_t)label.process_name, (uintptr_t)label.image_name,
		      (uintptr_t)label.host, (uintptr_t)label.core_type, (uintptr_t)label.trace,
		      map_pair(label.task, label.process), map_pair(label.image, label.cpu),
		      label.slice, (uintptr_t)label.title, (uintptr_t)label.waker));
	return NULL;
}

struct error *profile_add_row(struct profile *profile, const struct profile_row *row)
{
	struct row_index *index = &profile->index->rows;

	/* Rows may also have been put in or taken out directly. */
	if (index->count != profile->rows.count)
		TRY_ALLOC(row_index_rebuild(index, &profile->rows));
	TRY_ALLOC(row_index_add(index, &profile->rows, row, row_hash(row), &profile->arena));
	return NULL;
}

void profile_rows_changed(struct profile *profile)
{
	row_index_deinit(&profile->index->rows);
}

struct profile_label profile_blank_label(uint32_t event)
{
	return (struct profile_label){
		.event = event,
		.pid = -1,
		.tid = -1,
		.task = PROFILE_NONE,
		.process = PROFILE_NONE,
		.image = PROFILE_NONE,
		.cpu = PROFILE_NONE,
		.slice = PROFILE_NONE,
	};
}

bool profile_event_has_waits(const struct profile *profile, uint32_t event)
{
	bool others_wait = false;

	if (!profile->has_waits || profile->events.items[event].unit != UNIT_NANOSECONDS)
		return false;
	vector_for_each(label, &profile->labels) {
		if (label->activity != ACTIVITY_RUNNING && label->event == event)
			return true;
		others_wait |= label->activity != ACTIVITY_RUNNING;
	}
	return !others_wait;
}
