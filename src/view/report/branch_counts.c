#include "view/report/branch_counts.h"

#include <stdio.h>

#include "analysis/file/selection.h"
#include "view/common/branch.h"

/* All that any key can tell apart, before anything is named. What no key needs is zero. */
struct raw_branch {
	struct location from;
	struct location to;
	uint64_t flags;
	const char *comm;
	const struct task *task;
	uint32_t cpu;
	uint32_t event;
};

struct branch_counting {
	struct branch_counts *counts;
	const struct analysis *analysis;
	struct selection selection;
	struct interner raw_branches;
	VECTOR(uint64_t) raw_counts;
};

static void counting_deinit(struct branch_counting *counting)
{
	selection_deinit(&counting->selection);
	interner_deinit(&counting->raw_branches);
	vector_deinit(&counting->raw_counts);
}

void branch_counts_deinit(struct branch_counts *counts)
{
	vector_deinit(&counts->rows);
	free(counts->unfiltered);
	interner_deinit(&counts->texts);
	interner_deinit(&counts->values);
}

/* Field by field, so that the padding stays zero. */
static void locate(const struct resolved_sample *resolved, uint64_t address, struct location *into)
{
	struct stack_address at = address_in_any_space(resolved, address);
	struct location location = address_location(resolved, &at);

	into->object = location.object;
	into->offset = location.offset;
	into->generation = location.generation;
}

static struct error *count_sample(struct branch_counting *counting, struct resolver *resolver,
				  const struct sample *sample)
{
	const struct sort_keys *keys = &counting->counts->keys;
	struct resolved_sample resolved;
	struct raw_branch raw;
	bool passes;

	if (!selection_has_time(&counting->selection, sample->origin.time))
		return NULL;
	uint32_t event = event_counted_as(&counting->selection.filter, sample->origin.event).index;

	counting->counts->unfiltered[event] += sample->branch_count;
	resolver_sample(resolver, sample, &resolved);
	TRY(selection_try_sample(&counting->selection, resolver, &resolved, &passes));
	if (!passes)
		return NULL;
	memset(&raw, 0, sizeof(raw));
	raw.event = event;
	raw.comm = resolved.moment.name;
	if (sort_keys_have(keys, SORT_PID) || sort_keys_have(keys, SORT_THREAD))
		raw.task = resolved.moment.task;
	if (sort_keys_have(keys, SORT_CPU))
		raw.cpu = sample->origin.cpu;
	for (uint32_t i = 0; i < sample->branch_count; i++) {
		uint32_t id;

		locate(&resolved, sample->branches[i].from, &raw.from);
		locate(&resolved, sample->branches[i].to, &raw.to);
		raw.flags = sample->branches[i].flags;
		TRY_ALLOC(interner_add(&counting->raw_branches, &raw, sizeof(raw), &id));
		if (id == counting->raw_counts.count)
			TRY_ALLOC(vector_push(&counting->raw_counts, 0));
		counting->raw_counts.items[id]++;
	}
	return NULL;
}

static struct error *count_chunk(void *context, struct sample_chunk chunk)
{
	struct branch_counting *counting = context;
	struct sample sample;

	while (record_walk_next_sample(&chunk.walk, &counting->analysis->recording->schema,
				       &sample))
		TRY(count_sample(counting, chunk.resolver, &sample));
	return NULL;
}

static const char *describe_object(struct location location, struct branch_value *value)
{
	value->rank = !location.object;
	return location.object ? object_name(location.object) : "[unknown]";
}

static const char *describe_symbol(struct location location, struct branch_value *value)
{
	struct symbol symbol = { 0 };
	enum object_kind kind = location.object ? object_kind(location.object) : OBJECT_OTHER;

	if (!location.object || !location_symbol(location, &symbol) || !symbol.name)
		symbol = (struct symbol){ .start = location.offset };
	value->rank = !symbol.name;
	value->offset = symbol.start;
	value->object = location.object;
	value->level = kind == OBJECT_KERNEL || kind == OBJECT_MODULE ? 'k' : '.';
	/* perf has tried the hypervisor last when it gives up. */
	if (!location.object)
		value->level = 'H';
	return symbol.name;
}

static const char *describe_thread(const struct task *task, struct branch_value *value, char *text,
				   size_t size)
{
	if (!task)
		return "[unknown]";
	value->rank = task->tid;
	snprintf(text, size, "%7d:%s", task->tid, task_last_name(task));
	return text;
}

/* The result may lie in `text`. */
static const char *describe(const struct raw_branch *raw, enum sort_key column,
			    struct branch_value *value, char *text, size_t size)
{
	struct branch_flags flags = branch_flags(&(struct branch){ .flags = raw->flags });

	switch (column) {
	case SORT_COMM:
		return raw->comm ?: "[unknown]";
	case SORT_CPU:
		snprintf(text, size, "%03d", (int)raw->cpu);
		return text;
	case SORT_DSO_FROM:
	case SORT_DSO_TO:
		return describe_object(column == SORT_DSO_FROM ? raw->from : raw->to, value);
	case SORT_SYMBOL_FROM:
	case SORT_SYMBOL_TO:
		return describe_symbol(column == SORT_SYMBOL_FROM ? raw->from : raw->to, value);
	case SORT_MISPREDICT:
		if (flags.predicted)
			return "N";
		return flags.mispredicted ? "Y" : "N/A";
	case SORT_ABORT:
		return flags.aborted ? "A" : ".";
	case SORT_IN_TX:
		return flags.in_transaction ? "T" : ".";
	case SORT_CYCLES:
		value->rank = -(int64_t)flags.cycles;
		snprintf(text, size, "%u", flags.cycles);
		return flags.cycles ? text : "-";
	default:
		return describe_thread(raw->task, value, text, size);
	}
}

static struct error *add_named(struct branch_counts *counts, const struct raw_branch *raw,
			       uint64_t count)
{
	struct branch_value values[SORT_KEY_COUNT + 1];
	size_t key_count = counts->keys.count;
	uint32_t id;

	memset(values, 0, (key_count + 1) * sizeof(*values));
	values[key_count].rank = raw->event;
	for (size_t i = 0; i < key_count; i++) {
		char buffer[96];
		const char *text =
			describe(raw, counts->keys.items[i], &values[i], buffer, sizeof(buffer));

		if (text)
			TRY_ALLOC(values[i].text = interner_string(&counts->texts, text));
	}
	TRY_ALLOC(interner_add(&counts->values, values, (key_count + 1) * sizeof(*values), &id));
	if (id == counts->rows.count)
		TRY_ALLOC(vector_push(
			&counts->rows,
			(struct branch_count){ raw->event, 0, interner_key(&counts->values, id) }));
	counts->rows.items[id].count += count;
	return NULL;
}

static int compare_values(const struct branch_value *a, const struct branch_value *b)
{
	int order = COMPARE(a->rank, b->rank);

	if (!order)
		order = COMPARE(a->offset, b->offset);
	if (!order && a->text && b->text)
		order = strcmp(a->text, b->text);
	if (!order && a->object && b->object)
		order = COMPARE(object_id(a->object), object_id(b->object));
	return order;
}

static int compare_rows(const void *left, const void *right, void *context)
{
	const struct branch_count *a = left, *b = right;
	const struct branch_counts *counts = context;
	int order =
		a->event != b->event ? COMPARE(a->event, b->event) : COMPARE(b->count, a->count);

	for (size_t i = 0; i < counts->keys.count && !order; i++) {
		enum sort_key key = counts->keys.items[i];

		order = compare_values(&a->values[i], &b->values[i]);
		/* perf lists the files of branches backwards. */
		if (key == SORT_DSO_FROM || key == SORT_DSO_TO)
			order = -order;
	}
	return order;
}

static struct error *take_keys(struct branch_counts *counts, const struct sort_keys *columns)
{
	for (size_t i = 0; i < columns->count; i++) {
		enum sort_key column = columns->items[i];

		if (key_is_measure(column))
			continue;
		if (key_kinds[column].source != KEY_OF_BRANCH && column != SORT_COMM &&
		    column != SORT_PID && column != SORT_THREAD && column != SORT_CPU)
			return error_with_remedy(error_new(ERROR_ARGUMENT,
							   "branches cannot be sorted by %s",
							   key_kinds[column].name),
						 "Use comm, pid, tid, cpu, dso_from, dso_to, "
						 "symbol_from, symbol_to, mispredict, abort, in_tx "
						 "or cycles.");
		sort_keys_add(&counts->keys, column);
	}
	return NULL;
}

struct error *branch_counts_init(struct branch_counts *counts, const struct analysis *analysis,
				 const struct filter *filter, const struct sort_keys *columns)
{
	CLEANUP(counting_deinit) struct branch_counting counting = { counts, analysis };
	const struct recording *recording = analysis->recording;

	*counts = (struct branch_counts){ 0 };
	TRY(take_keys(counts, columns));
	TRY_ALLOC(counts->unfiltered =
			  calloc(recording->schema.events.count + 1, sizeof(uint64_t)));
	TRY(selection_init(&counting.selection, filter, analysis));
	TRY(analysis_for_each_chunk(analysis, 1, count_chunk, &counting));
	for (uint32_t id = 0; id < counting.raw_counts.count; id++)
		TRY(add_named(counts, interner_key(&counting.raw_branches, id),
			      counting.raw_counts.items[id]));
	if (counts->rows.count > 1)
		qsort_r(counts->rows.items, counts->rows.count, sizeof(*counts->rows.items),
			compare_rows, counts);
	return NULL;
}
