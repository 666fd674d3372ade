#include "analysis/aggregate/tally.h"

#include "analysis/file/selection.h"
#include "base/text.h"

enum {
	LABEL_CACHE = 64,
	LABELS_OF_A_LEAF = 2,
};

/* In place of the index of a row that the filter keeps out. */
#define FILTERED_OUT (UINT32_MAX - 1)

struct cached_label {
	struct tally_label label;
	uint32_t id;
	bool filled;
};

/* A sample's row, until a batch of them is added. */
struct pending_row {
	struct profile_row row;
	size_t stack; /* where in the scratch it starts */
	uint64_t order;
	uint64_t time;
	uint32_t cpu;
};

/* The row of a label and a lone leaf. */
struct cached_row {
	uint32_t label;
	uint32_t number; /* from 1; 0 if unused */
};

struct tally_caches {
	/* By location, and then by label. Most locations are met under few labels. */
	VECTOR(struct cached_row) leaf_rows;
	/* By location: 1 if it passes the filter, -1 if not, 0 if untried. */
	VECTOR(int8_t) verdicts;
	struct cached_label labels[LABEL_CACHE];
	struct pending_row pending[ROW_BATCH];
	uint32_t hashes[ROW_BATCH];
	size_t pending_count;
};

struct error *tally_init(struct tally *tally, struct tally_plan *plan)
{
	*tally = (struct tally){ .plan = plan, .first_time = TIME_NEVER };
	tally->index.headroom = tally_headroom(plan->options);
	TRY_ALLOC(tally->caches = calloc(1, sizeof(*tally->caches)));
	TRY_ALLOC(
		vector_extend(&tally->unfiltered, plan->schema->events.count +
							  CACHE_LINE / sizeof(struct tally_total)));
	vector_for_each(event, &plan->schema->events)
		TRY_ALLOC(vector_push(&tally->events,
				      event_counted_as(&plan->options->filter, *event).index));
	return location_table_init(&tally->locations, plan->options, &plan->loading);
}

static void drop_caches(struct tally *tally)
{
	if (tally->caches) {
		vector_deinit(&tally->caches->leaf_rows);
		vector_deinit(&tally->caches->verdicts);
	}
	free(TAKE(tally->caches));
	row_index_deinit(&tally->index);
	vector_deinit(&tally->scratch);
	location_table_drop_caches(&tally->locations);
}

void tally_deinit(struct tally *tally)
{
	drop_caches(tally);
	location_table_deinit(&tally->locations);
	vector_deinit(&tally->events);
	interner_deinit(&tally->labels);
	interner_deinit(&tally->traces);
	vector_deinit(&tally->wanted);
	vector_deinit(&tally->rows);
	vector_deinit(&tally->orders);
	vector_deinit(&tally->samples);
	vector_deinit(&tally->sample_orders);
	vector_deinit(&tally->unfiltered);
	arena_deinit(&tally->stacks);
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
	result.core_type = label->core_type;
	result.trace = label->trace;
	result.title = label->title;
	result.waker = label->waker;
	result.cpu = label->cpu;
	result.slice = label->slice;
	if (!label->task)
		return result;
	const struct process *process = label->task->process;

	result.task = label->task->id;
	result.process = process->id;
	result.image = label->image->id;
	result.process_name = process->last_image->name ?: image_program_name(process->last_image);
	result.image_name = image_program_name(label->image);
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
		const struct filter *filter = &plan->options->filter;
		const char *event =
			event_counted_as(filter, plan->schema->events.items[label.event]).name;

		TRY_ALLOC(vector_push(&tally->wanted, filter_has_label(filter, &label, event)));
	}
	cached->filled = true;
	return NULL;
}

static uint32_t slice_of(const struct tally_plan *plan, uint64_t time)
{
	if (!plan->slice_duration)
		return PROFILE_NONE;
	uint64_t elapsed = MAX(time, plan->start_time) - plan->start_time;

	return (uint32_t)MIN(elapsed / plan->slice_duration, plan->options->slices - 1);
}

static struct error *find_trace(struct tally *tally, const struct sample *sample,
				const char **trace)
{
	CLEANUP(output_deinit) struct output text = OUTPUT_TO_MEMORY;

	if (!tracepoints_print(tally->plan->tracepoints, sample, &text))
		output_string(&text, "N/A");
	TRY_ALLOC(output_text(&text) && (*trace = interner_string(&tally->traces, text.bytes)));
	return NULL;
}

static struct error *find_label(struct tally *tally, const struct resolved_sample *resolved,
				const struct tally_weight *weight, uint32_t *id)
{
	const struct origin *origin = &resolved->sample->origin;
	const struct moment *moment = &resolved->moment;
	uint32_t cpu = tally->plan->options->by_cpu ? origin->cpu : PROFILE_NONE;
	uint32_t slice = slice_of(tally->plan, origin->time);
	uint32_t event = tally->events.items[weight->event];
	const char *core_type = weight->no_stack ? NULL : origin->event->core_type;
	struct cached_label *cached =
		&tally->caches->labels[((uint32_t)origin->tid + 7 * weight->event) % LABEL_CACHE];
	struct tally_label *label = &cached->label;
	const char *trace = NULL;

	if (UNLIKELY(tally->plan->tracepoints))
		TRY(find_trace(tally, resolved->sample, &trace));
	if (UNLIKELY(!cached->filled || label->task != moment->task ||
		     label->image != moment->image || label->name != moment->name ||
		     label->pid != origin->pid || label->tid != origin->tid ||
		     label->event != event || label->core_type != core_type ||
		     label->activity != weight->activity || label->cpu != cpu ||
		     label->trace != trace || label->slice != slice ||
		     label->title != moment->title || label->waker != weight->waker)) {
		*label = (struct tally_label){ .task_bits = 0,
					       .image_bits = 0,
					       .name_bits = 0,
					       .core_type_bits = 0,
					       .trace_bits = 0,
					       .title_bits = 0,
					       .waker_bits = 0,
					       origin->pid,
					       origin->tid,
					       event,
					       weight->activity,
					       cpu,
					       slice };
		label->task = moment->task;
		label->image = moment->image;
		label->name = moment->name;
		label->core_type = core_type;
		label->trace = trace;
		label->title = moment->title;
		label->waker = weight->waker;
		TRY(add_label(tally, cached));
	}
	*id = cached->id;
	return NULL;
}

static struct error *find_stack(struct tally *tally, const struct resolved_sample *resolved,
				uint32_t *ids, struct profile_row *row)
{
	const struct stack_address *addresses = resolved->addresses;
	size_t most = MIN(tally->plan->options->max_depth ?: UINT32_MAX, PROFILE_DEPTH_MAX - 1);
	size_t count = MIN(resolved->depth, most);
	bool has_ip = resolved->sample->origin.event->attr.sample_type & WIRE_SAMPLE_IP;

	row->depth = 0;
	row->end = (uint8_t)(count < resolved->depth ? STACK_END_DEPTH_LIMIT : resolved->stack_end);
	/* A stack may begin elsewhere than the sample: a little later than an exact ip, or in user
	 * space if the kernel's frames were left out. */
	if (has_ip && addresses[0].address != resolved->leaf.address) {
		TRY(location_table_find(&tally->locations, resolved, &resolved->leaf, 1, ids++));
		row->depth++;
		if (resolved->sample->misc & WIRE_MISC_EXACT_IP &&
		    addresses[0].in_kernel == resolved->leaf.in_kernel) {
			addresses++;
			count--;
		}
	}
	row->depth += (uint16_t)count;
	return location_table_find(&tally->locations, resolved, addresses, count, ids);
}

/* Whether the filter lets through what that location owns. */
static inline struct error *try_owner(struct tally *tally, uint32_t id, bool *passes)
{
	const struct filter *filter = &tally->plan->options->filter;
	struct tally_caches *caches = tally->caches;

	if (id >= caches->verdicts.count)
		TRY_ALLOC(vector_extend(&caches->verdicts, id + 1 - caches->verdicts.count));
	if (UNLIKELY(!caches->verdicts.items[id])) {
		const struct stack_location *where = &tally->locations.list.items[id];

		*passes = location_stand_in(where->kind)
				  ? filter_has_function(filter, "[unknown]", "[unknown]",
							&(struct function_names){
								location_stand_in(where->kind) })
				  : filter_has_location(filter, stack_location_in_code(where),
							where->is_return);
		caches->verdicts.items[id] = *passes ? 1 : -1;
	}
	*passes = caches->verdicts.items[id] > 0;
	return NULL;
}

/* Gives the index of the row that it was added to, or became. */
static inline struct error *add_row(struct tally *tally, const struct profile_row *row,
				    uint32_t hash, uint64_t order, uint32_t *index)
{
	const struct profile_row *added =
		row_index_add(&tally->index, &tally->rows, row, hash, &tally->stacks);

	TRY_ALLOC(added);
	if (tally->orders.count < tally->rows.count)
		TRY_ALLOC(vector_push(&tally->orders, order));
	*index = (uint32_t)(added - tally->rows.items);
	return NULL;
}

static struct error *add_pending(struct tally *tally)
{
	struct tally_caches *caches = tally->caches;

	row_index_prefetch(&tally->index, &tally->rows, caches->hashes, caches->pending_count);
	for (size_t i = 0; i < caches->pending_count; i++) {
		struct pending_row *pending = &caches->pending[i];
		uint32_t row;

		pending->row.frames = tally->scratch.items + pending->stack;
		TRY(add_row(tally, &pending->row, caches->hashes[i], pending->order, &row));
		if (!tally->plan->options->keep_samples)
			continue;
		struct profile_sample sample = { pending->time, pending->row.weight, row,
						 pending->cpu, !pending->row.samples };

		TRY_ALLOC(vector_push(&tally->samples, sample) &&
			  vector_push(&tally->sample_orders, pending->order));
	}
	caches->pending_count = tally->scratch.count = 0;
	return NULL;
}

struct error *tally_add(struct tally *tally, const struct resolved_sample *resolved,
			const struct tally_weight *weight)
{
	const struct aggregate_options *options = tally->plan->options;
	const struct origin *origin = &resolved->sample->origin;
	struct tally_caches *caches = tally->caches;
	struct pending_row *pending = &caches->pending[caches->pending_count];
	struct tally_total *unfiltered =
		&tally->unfiltered.items[tally->events.items[weight->event]];

	if (options->filter.cpus && !filter_lists_number(options->filter.cpus, origin->cpu))
		return NULL;
	unfiltered->samples += weight->samples;
	unfiltered->weight = saturating_add(unfiltered->weight, weight->weight);
	tally->first_time = MIN(tally->first_time, origin->time);
	tally->last_time = MAX(tally->last_time, origin->time);
	*pending = (struct pending_row){
		{ .depth = 1, .samples = weight->samples, .weight = weight->weight },
		tally->scratch.count,
		weight->order,
		origin->time,
		origin->cpu
	};
	TRY(find_label(tally, resolved, weight, &pending->row.label));
	if (!tally->wanted.items[pending->row.label])
		return NULL;

	TRY_ALLOC(vector_reserve(&tally->scratch, resolved->depth + 1));
	uint32_t *ids = tally->scratch.items + tally->scratch.count;

	bool has_code = !options->no_names && !weight->no_stack;
	bool has_stack = has_code && options->stacks && resolved->depth;
	bool by_code = filter_is_by_code(&options->filter), passes = true;

	tally->saw_stacks |= has_stack;
	if (!has_code)
		TRY(location_table_add(
			&tally->locations,
			&(struct stack_location){ .object_bits = 0,
						  .kind = weight->not_sampled ? LOCATION_NOT_SAMPLED
									      : LOCATION_NO_STACK },
			ids));
	else if (!has_stack || by_code)
		TRY(location_table_find(
			&tally->locations, resolved,
			sample_owner(resolved, weight->activity != ACTIVITY_RUNNING), 1, ids));
	if (by_code)
		TRY(try_owner(tally, *ids, &passes));
	if (!passes)
		return NULL;
	if (has_stack)
		TRY(find_stack(tally, resolved, ids, &pending->row));
	pending->row.frames = ids;
	tally->scratch.count += pending->row.depth;
	caches->hashes[caches->pending_count] = row_hash(&pending->row);
	return ++caches->pending_count == ROW_BATCH ? add_pending(tally) : NULL;
}

bool tally_takes_heads(const struct aggregate_options *options)
{
	return !options->stacks && !options->keep_samples && !options->no_names &&
	       !options->by_trace && !options->by_cpu && !options->filter.cpus && !options->slices;
}

static size_t leaf_slot(uint32_t where, uint32_t label)
{
	return (size_t)where * LABELS_OF_A_LEAF + label % LABELS_OF_A_LEAF;
}

/* A flat profile has few rows and needs no hash to find them. Gives an index in `rows`. */
static struct error *find_leaf_row(struct tally *tally, uint32_t where, uint32_t label,
				   uint64_t order, uint32_t *index)
{
	struct cached_row *cached = &tally->caches->leaf_rows.items[leaf_slot(where, label)];

	if (UNLIKELY(!cached->number || cached->label != label)) {
		struct profile_row empty = { .frames = &where, .depth = 1, .label = label };
		bool passes = true;

		if (filter_is_by_code(&tally->plan->options->filter))
			TRY(try_owner(tally, where, &passes));
		*index = FILTERED_OUT;
		if (passes)
			TRY(add_row(tally, &empty, row_hash(&empty), order, index));
		*cached = (struct cached_row){ label, *index + 1 };
	}
	*index = cached->number - 1;
	return NULL;
}

/* In passes, so that the samples wait for memory together. */
static struct error *add_leaves(struct tally *tally, const struct resolved_sample *resolved,
				const struct sample_head *heads, size_t count, uint32_t label,
				uint64_t order)
{
	struct tally_caches *caches = tally->caches;
	uint32_t ids[TALLY_HEADS_MAX];

	TRY(location_table_find_leaves(&tally->locations, resolved, heads, count, ids));
	size_t slots = tally->locations.list.count * LABELS_OF_A_LEAF;

	if (slots > caches->leaf_rows.count)
		TRY_ALLOC(vector_extend(&caches->leaf_rows, slots - caches->leaf_rows.count));
	for (size_t i = 0; i < count; i++)
		__builtin_prefetch(&caches->leaf_rows.items[leaf_slot(ids[i], label)]);
	for (size_t i = 0; i < count; i++) {
		TRY(find_leaf_row(tally, ids[i], label, order + i, &ids[i]));
		if (ids[i] != FILTERED_OUT)
			__builtin_prefetch(&tally->rows.items[ids[i]].weight);
	}
	for (size_t i = 0; i < count; i++)
		if (ids[i] != FILTERED_OUT)
			row_add_up(
				&tally->rows.items[ids[i]],
				&(struct profile_row){ .samples = 1, .weight = heads[i].period });
	return NULL;
}

struct error *tally_add_heads(struct tally *tally, const struct resolved_sample *resolved,
			      const struct sample_head *heads, size_t count, uint64_t order)
{
	uint32_t event = resolved->sample->origin.event->index, label;
	struct tally_total total = tally->unfiltered.items[tally->events.items[event]];
	uint64_t first_time = tally->first_time, last_time = tally->last_time;

	for (const struct sample_head *head = heads; head < heads + count; head++) {
		total.weight = saturating_add(total.weight, head->period);
		first_time = MIN(first_time, head->time);
		last_time = MAX(last_time, head->time);
	}
	total.samples += count;
	tally->unfiltered.items[tally->events.items[event]] = total;
	tally->first_time = first_time;
	tally->last_time = last_time;
	TRY(find_label(tally, resolved, &(struct tally_weight){ .event = event }, &label));
	if (!tally->wanted.items[label])
		return NULL;
	/* Rows must come in the order of their first samples. */
	if (tally->caches->pending_count)
		TRY(add_pending(tally));
	return add_leaves(tally, resolved, heads, count, label, order);
}

struct error *tally_close(struct tally *tally)
{
	TRY(add_pending(tally));
	drop_caches(tally);
	return NULL;
}
