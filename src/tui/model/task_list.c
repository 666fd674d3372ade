#include "tui/model/task_list.h"

#include <assert.h>
#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>

#include "profile/stack_order.h"
#include "view/common/process_tree.h"

enum {
	ROOT = 0
};

/* Each comes after its parent. */
struct task_entry {
	struct task_line line;
	uint32_t parent;
	uint32_t images;
	uint32_t threads;
};

struct builder {
	const struct family *family;
	VECTOR(struct task_entry) entries;
	struct map indexes; /* by kind and id */
	VECTOR(const struct relative *) line_of_descent;
	struct ranking ranking;
	struct process_lines lines;
};

static void builder_deinit(struct builder *builder)
{
	vector_deinit(&builder->entries);
	map_deinit(&builder->indexes);
	vector_deinit(&builder->line_of_descent);
	ranking_deinit(&builder->ranking);
	vector_deinit(&builder->lines);
}

void task_list_deinit(struct task_list *task_list)
{
	vector_deinit(&task_list->lines);
}

static struct error *find_entry(struct builder *builder, const struct task_choice *task,
				uint32_t parent, uint32_t *index)
{
	struct map_entry *known = map_insert(&builder->indexes, map_pair(task->kind, task->id));

	TRY_ALLOC(known);
	if (!known->value) {
		struct task_entry *above = &builder->entries.items[parent];
		struct task_entry entry = { { *task }, parent };

		above->images += task->kind == SORT_IMAGE;
		above->threads += task->kind == SORT_THREAD;
		known->value = builder->entries.count;
		TRY_ALLOC(vector_push(&builder->entries, entry));
	}
	*index = (uint32_t)known->value;
	return NULL;
}

/* Adds the process, if the family has it, below all its ancestors. */
static struct error *add_ancestry(struct builder *builder, uint32_t process)
{
	const struct family *family = builder->family;
	uint32_t parent = ROOT;

	builder->line_of_descent.count = 0;
	for (const struct relative *relative = family_find(family, process);
	     relative && builder->line_of_descent.count < family->members.count;
	     relative = family_find(family, relative->parent)) {
		TRY_ALLOC(vector_push(&builder->line_of_descent, relative));
		if (map_find(&builder->indexes, map_pair(SORT_PROCESS, relative->process)))
			break;
	}
	for (size_t i = builder->line_of_descent.count; i--;) {
		const struct relative *relative = builder->line_of_descent.items[i];
		struct task_choice task = { SORT_PROCESS, relative->process, relative->pid };

		snprintf(task.name, sizeof(task.name), "%s", relative->name);
		TRY(find_entry(builder, &task, parent, &parent));
	}
	return NULL;
}

static struct error *add_label(struct builder *builder, const struct profile_label *label,
			       struct amount amount)
{
	static const enum sort_key kinds[] = { SORT_PROCESS, SORT_IMAGE, SORT_THREAD };
	uint32_t process = ROOT, index;

	TRY(add_ancestry(builder, label_task_id(label, SORT_PROCESS)));
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		struct task_choice task = task_choice_of(label, kinds[i]);

		TRY(find_entry(builder, &task, process, &index));
		struct task_line *line = &builder->entries.items[index].line;

		/* A thread goes by the name under which it did the most. */
		if (task.kind == SORT_THREAD && amount.weight > line->own.weight)
			line->task = task;
		amount_add(&line->own, amount);
		amount_add(&line->inclusive, amount);
		process = process ?: index;
	}
	return NULL;
}

static_assert(SORT_IMAGE > SORT_THREAD && SORT_THREAD > SORT_PROCESS, "for compare_entries()");

static int compare_entries(const void *context, uint32_t left, uint32_t right)
{
	const struct task_entry *entries = context;
	const struct task_line *a = &entries[left].line;
	const struct task_line *b = &entries[right].line;

	/* A process's images, then its threads, then its children. Their keys fall in that order.
	 */
	if (a->task.kind != b->task.kind)
		return COMPARE(b->task.kind, a->task.kind);
	return COMPARE(b->inclusive.weight, a->inclusive.weight)
		       ?: COMPARE(a->task.number, b->task.number);
}

static struct error *list_entries(struct builder *builder)
{
	struct task_entry *entries = builder->entries.items;
	uint32_t count = (uint32_t)builder->entries.count;
	AUTO_FREE struct process_node *nodes = calloc(count, sizeof(*nodes));

	TRY_ALLOC(nodes);
	nodes[ROOT] = (struct process_node){ PROCESS_TREE_NONE, .hidden = true };
	for (uint32_t i = count; --i;) {
		struct task_entry *parent = &entries[entries[i].parent];
		enum sort_key kind = entries[i].line.task.kind;

		nodes[i].parent = entries[i].parent;
		if (kind == SORT_PROCESS)
			amount_add(&parent->line.inclusive, entries[i].line.inclusive);
		else
			nodes[i].hidden =
				(kind == SORT_IMAGE ? parent->images : parent->threads) == 1;
	}
	TRY(ranking_init(&builder->ranking, count, compare_entries, entries));
	return process_tree_list(nodes, count, builder->ranking.order, &builder->lines);
}

struct error *task_list_load(struct task_list *task_list, const struct profile *profile,
			     const struct family *family, const struct view_scope *scope)
{
	CLEANUP(builder_deinit) struct builder builder = { family };
	AUTO_FREE struct amount *amounts = calloc(profile->labels.count + 1, sizeof(*amounts));
	struct task_choice followed = { 0 };

	TRY_ALLOC(amounts && vector_extend(&builder.entries, 1));
	vector_for_each(row, &profile->rows)
		amount_add(&amounts[row->label], (struct amount){ row->weight, row->samples });
	for (size_t i = 0; i < profile->labels.count; i++)
		if ((amounts[i].weight || amounts[i].samples) &&
		    scope_counts(scope, &profile->labels.items[i]))
			TRY(add_label(&builder, &profile->labels.items[i], amounts[i]));
	TRY(list_entries(&builder));
	const struct task_entry *entries = builder.entries.items;

	if (task_list->scroll.cursor && task_list->scroll.cursor < task_list->lines.count)
		followed = task_list->lines.items[task_list->scroll.cursor].task;
	task_list->lines.count = 0;
	task_list->total = entries[ROOT].line.inclusive;
	vector_for_each(listed, &builder.lines) {
		struct task_line line = entries[listed->node].line;

		line.depth = listed->depth;
		if (line.task.kind == followed.kind && line.task.id == followed.id)
			task_list->scroll.cursor = task_list->lines.count;
		TRY_ALLOC(vector_push(&task_list->lines, line));
	}
	return NULL;
}

void task_choice_write(const struct task_choice *task, struct output *text)
{
	if (task->with_family)
		output_string(text, "all from ");
	else if (task->kind != SORT_PROCESS)
		output_printf(text, "%c%s ", tolower(*key_kinds[task->kind].title),
			      key_kinds[task->kind].title + 1);
	if (task->number >= 0 && task->kind != SORT_IMAGE)
		output_printf(text, "%" PRId32 " ", task->number);
	output_string(text, task->name);
}
