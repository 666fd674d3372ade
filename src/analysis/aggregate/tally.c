#include "analysis/aggregate/tally.h"

#include "base/memory.h"
#include "base/text.h"

enum {
	SMALLEST_SITE_CACHE = 1 << 10,
	LARGEST_SITE_CACHE = 1 << 17,
	LABEL_CACHE = 64,
};

/* `tag` is the number of a version of an address space, doubled, plus `is_return`. Never 0. */
struct cached_site {
	uint64_t address;
	uint32_t tag;
	uint32_t place;
};

struct cached_label {
	struct tally_label label;
	uint32_t id;
	bool filled;
};

struct cached_space {
	const struct space *space;
	uint32_t tag;
};

struct tally_caches {
	struct cached_site *sites;
	size_t site_count;
	size_t misses;
	struct cached_label labels[LABEL_CACHE];
	struct cached_space user;
	struct cached_space kernel;
};

struct error *tally_init(struct tally *tally, struct tally_plan *plan)
{
	*tally = (struct tally){ .plan = plan, .first_time = TIME_NEVER };
	TRY_ALLOC(tally->caches = calloc(1, sizeof(*tally->caches)));
	tally->caches->site_count = SMALLEST_SITE_CACHE;
	TRY_ALLOC(tally->caches->sites = calloc(SMALLEST_SITE_CACHE, sizeof(struct cached_site)));
	TRY_ALLOC(vector_extend(&tally->unfiltered, plan->schema->events.count + 1));
	return NULL;
}

void tally_close(struct tally *tally)
{
	if (tally->caches)
		free(tally->caches->sites);
	free(TAKE(tally->caches));
	row_index_deinit(&tally->index);
	map_deinit(&tally->space_numbers);
	vector_deinit(&tally->scratch);
}

void tally_deinit(struct tally *tally)
{
	tally_close(tally);
	interner_deinit(&tally->places);
	interner_deinit(&tally->labels);
	vector_deinit(&tally->wanted);
	vector_deinit(&tally->rows);
	vector_deinit(&tally->orders);
	vector_deinit(&tally->samples);
	vector_deinit(&tally->sample_orders);
	vector_deinit(&tally->unfiltered);
	arena_deinit(&tally->stacks);
}

static const char *name_of_image(const struct image *image)
{
	return image->path ? text_base_name(image->path) : image->name;
}

struct profile_label tally_label_for_profile(const struct tally_plan *plan,
					     const struct tally_label *label)
{
	struct profile_label result = profile_blank_label(label->event);

	result.activity = label->activity;
	result.pid = label->pid;
	result.tid = label->tid;
	result.comm = label->name;
	result.host = plan->host;
	result.cpu = label->cpu;
	result.slice = label->slice;
	if (!label->task)
		return result;
	const struct process *process = label->task->process;

	result.task = label->task->id;
	result.process = process->id;
	result.image = label->image->id;
	result.process_name = process->last_image->name ?: name_of_image(process->last_image);
	result.image_name = name_of_image(label->image);
	if (!result.process_name)
		result.process_name = process->first_task->placeholder;
	if (!result.image_name)
		result.image_name = result.process_name;
	return result;
}

static struct error *add_label(struct tally *tally, struct cached_label *cached)
{
	const struct tally_plan *plan = tally->plan;

	TRY_ALLOC(interner_add(&tally->labels, &cached->label, sizeof(cached->label), &cached->id));
	if (cached->id == tally->wanted.count) {
		struct profile_label label = tally_label_for_profile(plan, &cached->label);

		TRY_ALLOC(vector_push(
			&tally->wanted,
			filter_has_label(&plan->options->filter, &label,
					 plan->schema->events.items[label.event]->name)));
	}
	cached->filled = true;
	return NULL;
}

static struct error *find_label(struct tally *tally, const struct resolved_sample *resolved,
				const struct tally_weight *weight, uint32_t *id)
{
	const struct tally_plan *plan = tally->plan;
	const struct origin *origin = &resolved->sample->origin;
	struct tally_label label = {
		.task_bits = 0,
		.image_bits = 0,
		.name_bits = 0,
		.pid = origin->pid,
		.tid = origin->tid,
		.event = weight->event,
		.activity = weight->activity,
		.cpu = plan->options->by_cpu ? origin->cpu : PROFILE_NONE,
		.slice = PROFILE_NONE,
	};
	struct cached_label *cached =
		&tally->caches->labels[((uint32_t)label.tid + 7 * label.event) % LABEL_CACHE];

	label.task = resolved->moment.task;
	label.image = resolved->moment.image;
	label.name = resolved->moment.name;
	if (plan->slice_duration) {
		uint64_t elapsed = MAX(origin->time, plan->start_time) - plan->start_time;

		label.slice =
			(uint32_t)MIN(elapsed / plan->slice_duration, plan->options->slices - 1);
	}
	if (UNLIKELY(!cached->filled || memcmp(&cached->label, &label, sizeof(label)) != 0)) {
		*cached = (struct cached_label){ label };
		TRY(add_label(tally, cached));
	}
	*id = cached->id;
	return NULL;
}

/* The first thread to meet an object loads it, while the others go on reading. */
static void prepare(struct tally_plan *plan, struct object *object)
{
	const struct aggregate_options *options = plan->options;

	pthread_mutex_lock(&plan->lock);
	struct map_entry *entry = map_insert(&plan->prepared, object_id(object));
	bool first = entry && !entry->value++;

	pthread_mutex_unlock(&plan->lock);
	if (first)
		object_prepare(object,
			       OBJECT_NAMES |
				       (options->lines || options->inlines ? OBJECT_LINES : 0));
}

static struct error *add_place(struct tally *tally, const struct place *place, uint32_t *id)
{
	size_t known = interner_count(&tally->places);

	TRY_ALLOC(interner_add(&tally->places, place, sizeof(*place), id));
	if (*id == known && place->object && tally->plan->prepares_objects)
		prepare(tally->plan, place->object);
	return NULL;
}

static inline struct cached_site *cached_site_for(const struct tally_caches *caches,
						  uint64_t address, uint32_t tag)
{
	uint64_t hash = (address + ((uint64_t)tag << 24)) * UINT64_C(0x9e3779b97f4a7c15);

	return &caches->sites[(size_t)(hash >> 44) & (caches->site_count - 1)];
}

/* A short recording never pays for a large cache. Short of memory, the small one serves. */
static void grow_site_cache(struct tally_caches *caches)
{
	struct cached_site *larger = memory_large_zeroed(4 * caches->site_count, sizeof(*larger));

	caches->misses = 0;
	if (!larger)
		return;
	free(caches->sites);
	caches->sites = larger;
	caches->site_count *= 4;
}

static struct error *look_up_site(struct tally *tally, const struct resolved_sample *resolved,
				  const struct site *site, uint32_t tag, uint32_t *id)
{
	struct tally_caches *caches = tally->caches;
	struct location location = site_location(resolved, site);
	struct place place = {
		.object_bits = 0,
		.offset = location.offset,
		.generation = location.generation,
		.is_return = site->is_return,
		.kind = !location.object && site->in_kernel ? PLACE_UNMAPPED_KERNEL : PLACE_CODE,
	};

	place.object = location.object;
	TRY(add_place(tally, &place, id));
	if (site->foreign || (location.object && object_kind(location.object) == OBJECT_JIT))
		return NULL;
	if (++caches->misses > caches->site_count && caches->site_count < LARGEST_SITE_CACHE)
		grow_site_cache(caches);
	*cached_site_for(caches, site->address, tag) =
		(struct cached_site){ site->address, tag, *id };
	return NULL;
}

static bool number_space(struct tally *tally, struct cached_space *cached,
			 const struct space *space, bool in_kernel)
{
	if (LIKELY(cached->tag && cached->space == space))
		return true;
	/* The low bit keeps the kernel's empty space apart from a process's. */
	struct map_entry *entry = map_insert(&tally->space_numbers, (uintptr_t)space | in_kernel);

	if (!entry)
		return false;
	if (!entry->value)
		entry->value = 2 * tally->space_numbers.count;
	*cached = (struct cached_space){ space, (uint32_t)entry->value };
	return true;
}

static struct error *find_places(struct tally *tally, const struct resolved_sample *resolved,
				 const struct site *sites, size_t count, uint32_t *ids)
{
	const struct tally_caches *caches = tally->caches;
	const uint32_t tags[2] = { caches->user.tag, caches->kernel.tag };

	for (size_t i = 0; i < count; i++) {
		uint32_t tag = tags[sites[i].in_kernel] + sites[i].is_return;
		const struct cached_site *cached = cached_site_for(caches, sites[i].address, tag);

		if (LIKELY(cached->address == sites[i].address && cached->tag == tag &&
			   !sites[i].foreign))
			ids[i] = cached->place;
		else
			TRY(look_up_site(tally, resolved, &sites[i], tag, &ids[i]));
	}
	return NULL;
}

static struct error *find_stack(struct tally *tally, const struct resolved_sample *resolved,
				struct profile_row *row)
{
	const struct site *sites = resolved->sites;
	size_t count = MIN(resolved->site_count, PROFILE_DEPTH_MAX - 1);
	uint32_t *ids = tally->scratch.items;
	bool has_ip = resolved->sample->origin.event->attr.sample_type & WIRE_SAMPLE_IP;

	TRY_ALLOC(number_space(tally, &tally->caches->user, resolved->user_space, false) &&
		  number_space(tally, &tally->caches->kernel, resolved->moment.kernel, true));
	tally->saw_stacks |= count > 0;
	/* A stack may begin elsewhere than the sample: a little later than an exact ip, or in user
	 * space if the kernel's frames were left out. */
	if (!count || (has_ip && sites[0].address != resolved->leaf.address)) {
		TRY(find_places(tally, resolved, &resolved->leaf, 1, ids++));
		if (count && resolved->sample->misc & WIRE_MISC_EXACT_IP &&
		    sites[0].in_kernel == resolved->leaf.in_kernel) {
			sites++;
			count--;
		}
	}
	row->depth = (uint16_t)(ids - tally->scratch.items + count);
	row->end = resolved->site_count ? (uint8_t)resolved->stack_end : STACK_END_UNKNOWN;
	return find_places(tally, resolved, sites, count, ids);
}

static struct error *keep_sample(struct tally *tally, const struct origin *origin,
				 const struct tally_weight *weight, const struct profile_row *row)
{
	struct profile_sample sample = { origin->time, weight->weight,
					 (uint32_t)(row - tally->rows.items), origin->cpu };

	TRY_ALLOC(vector_push(&tally->samples, sample) &&
		  vector_push(&tally->sample_orders, weight->order));
	return NULL;
}

struct error *tally_add(struct tally *tally, const struct resolved_sample *resolved,
			const struct tally_weight *weight)
{
	const struct aggregate_options *options = tally->plan->options;
	const struct origin *origin = &resolved->sample->origin;
	struct profile_row row = { .depth = 1,
				   .samples = weight->samples,
				   .weight = weight->weight };
	struct tally_total *unfiltered = &tally->unfiltered.items[weight->event];

	if (options->filter.cpus && !filter_lists_number(options->filter.cpus, origin->cpu))
		return NULL;
	unfiltered->samples += weight->samples;
	unfiltered->weight = saturating_add(unfiltered->weight, weight->weight);
	tally->first_time = MIN(tally->first_time, origin->time);
	tally->last_time = MAX(tally->last_time, origin->time);
	TRY(find_label(tally, resolved, weight, &row.label));
	if (!tally->wanted.items[row.label])
		return NULL;

	TRY_ALLOC(vector_reserve(&tally->scratch, resolved->site_count + 1));
	row.frames = tally->scratch.items;
	if (options->no_names || weight->no_stack)
		TRY(add_place(tally, &(struct place){ .object_bits = 0, .kind = PLACE_NO_STACK },
			      tally->scratch.items));
	else
		TRY(find_stack(tally, resolved, &row));

	const struct profile_row *added =
		row_index_add(&tally->index, &tally->rows, &row, row_hash(&row), &tally->stacks);

	TRY_ALLOC(added);
	if (tally->orders.count < tally->rows.count)
		TRY_ALLOC(vector_push(&tally->orders, weight->order));
	return options->keep_samples ? keep_sample(tally, origin, weight, added) : NULL;
}
