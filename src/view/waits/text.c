#include "base/text.h"

#include <inttypes.h>

#include "base/formats/text_table.h"
#include "base/percent.h"
#include "profile/owner.h"
#include "view/common/locks.h"
#include "view/waits/waits.h"

enum {
	IDLE_SITES = 3,
	ACTIVITIES = 5,
	/* Of a stack in the overview: so many frames beyond its call site. */
	BRIEF_CALLERS = 3,
};

static void write_frame(const struct profile *profile, uint32_t frame, bool with_line,
			struct output *output)
{
	const struct profile_frame *place = &profile->frames.items[frame];
	const struct profile_function *function = profile_function_of(profile, frame);
	bool has_line = with_line && place->file && place->line;

	/* The line tells it from its namesakes. */
	output_escaped(output, has_line ? function->plain_name ?: function->name : function->name);
	if (has_line) {
		output_char(output, ' ');
		output_escaped(output, text_base_name(place->file));
		output_printf(output, ":%" PRIu32, place->line);
	} else if (!function->named && text_starts_with(function->name, "0x")) {
		output_char(output, ' ');
		output_escaped(output, profile_object_of(profile, frame)->name);
	}
}

static void write_function(const struct wait_list *list, const struct profile_row *row,
			   bool with_line, struct output *output)
{
	write_frame(list->profile, row->frames[wait_rules_site(&list->rules, row)], with_line,
		    output);
}

static void write_site(const struct wait_list *list, const struct wait *wait, struct output *output)
{
	write_function(list, wait->row, wait->kind != WAIT_CPU, output);
}

static void write_thread(const char *name, int32_t tid, struct output *output)
{
	output_escaped(output, name ?: "[unknown]");
	if (tid >= 0)
		output_printf(output, " (%" PRId32 ")", tid);
}

static void write_kind(const struct wait *wait, struct output *output)
{
	output_printf(output, wait->is_idle ? "%s, idle" : "%s", wait_kind_names[wait->kind]);
}

static void write_waker(const struct wait_list *list, const struct wait *wait,
			struct output *output)
{
	const struct waker *waker = &wait->waker;

	if (wait->is_open) {
		output_string(output, wait->mutex && wait->mutex->deadlock ? "[deadlock]"
									   : "[still waiting]");
		if (wait->mutex) {
			output_string(output, " held by ");
			lock_wait_print_owner(wait->mutex, wait->owner_name, output);
		}
		return;
	}
	if (wait->kind == WAIT_CPU)
		return;
	write_thread(waker->name, waker->tid, output);
	if (waker->kind == WAKER_EXIT)
		output_string(output, " by its exit");
	if (waker->kind == WAKER_THREAD && waker->stack) {
		output_string(output, waker->earlier_stack ? " last seen in " : " in ");
		write_function(list, waker_shown_stack(waker), false, output);
	}
}

static void print_stack(const struct wait_list *list, const struct profile_row *row, bool is_whole,
			struct output *output)
{
	uint32_t site = wait_rules_site(&list->rules, row);
	uint32_t first = is_whole ? 0 : site - (site > profile_own_position(list->profile, row));
	uint32_t end = is_whole ? row->depth : MIN(row->depth, site + 1 + BRIEF_CALLERS);

	for (uint32_t position = first; position < end; position++) {
		output_string(output, "      ");
		write_frame(list->profile, row->frames[position], true, output);
		output_char(output, '\n');
	}
	if (end < row->depth || row->end == STACK_END_COPY_EXHAUSTED)
		output_string(output, end < row->depth ? "      ...\n" : "      [cut short]\n");
}

static void print_wake_up(const struct wait_list *list, const struct wait *wait, bool is_whole,
			  struct output *output)
{
	const struct waker *waker = &wait->waker;
	uint64_t delay = wait_end(wait) - MAX(waker->time, wait->start);

	if (waker->kind == WAKER_UNKNOWN) {
		if (wait->is_open || wait->kind != WAIT_CPU)
			output_string(output,
				      wait->is_open
					      ? "  It still waited when the recording ended.\n"
					      : "  Its waker is unknown.\n");
		return;
	}
	if (waker->kind == WAKER_OUTSIDE) {
		output_string(output, "  It was woken from outside the recording. Record the other "
				      "process too, or use -a.\n");
		return;
	}
	output_string(output, waker->kind == WAKER_EXIT ? "  It was woken by the exit of "
							: "  It was woken by ");
	write_thread(waker->name, waker->tid, output);
	if (waker->time && waker->kind != WAKER_EXIT)
		output_printf(output, ", and had a CPU %s later", text_duration(delay).text);
	output_string(output, ".\n");
	if (waker->earlier_stack)
		output_printf(output, "  The waker's Python frames were last seen %s before:\n",
			      text_duration(waker->earlier_by).text);
	if (waker->stack && (is_whole || waker->kind == WAKER_THREAD))
		print_stack(list, waker_shown_stack(waker), is_whole, output);
}

static void print_wait(const struct wait_list *list, const struct wait *wait, bool is_whole,
		       struct output *output)
{
	const struct profile_label *label = profile_label_of(list->profile, wait->row);

	write_thread(label->comm, label->tid, output);
	output_printf(output, " waited %s (", text_duration(wait->duration).text);
	write_kind(wait, output);
	output_string(output, ")\n");
	print_stack(list, wait->row, is_whole, output);
	if (wait->is_inferred && is_whole)
		output_string(output, "      " INFERRED_STACK_MARK "\n");
	if (wait->mutex) {
		output_printf(output, "  It waited for mutex 0x%" PRIx64 ", held by ",
			      wait->mutex->mutex);
		lock_wait_print_owner(wait->mutex, wait->owner_name, output);
		output_string(output, wait->mutex->deadlock ? ", in a deadlock.\n" : ".\n");
	}
	print_wake_up(list, wait, is_whole, output);
}

/* Beside "running", a wait's kind "cpu" would read as time on a CPU. */
static const char *activity_word(const struct waker_activity *activity)
{
	if (activity->is_running)
		return "running";
	return activity->kind == WAIT_CPU ? "runnable" : wait_kind_names[activity->kind];
}

static void print_meanwhile(const struct wait_list *list, const struct wait_link *link,
			    bool is_whole, struct output *output)
{
	struct text_column columns[] = {
		{ .width = 13 }, { 0 }, { .left = true }, { .left = true }
	};
	struct text_table table = TEXT_TABLE(columns);
	size_t shown = is_whole ? link->meanwhile.count : MIN(link->meanwhile.count, ACTIVITIES);

	if (!shown)
		return;
	output_string(output, "  What ");
	output_escaped(output, link->wait->waker.name);
	output_string(output, " did meanwhile:\n");
	for (size_t i = 0; i < shown; i++) {
		const struct waker_activity *activity = &link->meanwhile.items[i];

		text_table_add(&table, text_duration(activity->duration).text);
		output_printf(text_table_cell(&table), "%.0f%%",
			      percent_of(activity->duration, link->until - link->from));
		text_table_add(&table, activity_word(activity));
		if (activity->row)
			write_function(list, activity->row, false, text_table_cell(&table));
		else
			text_table_add(&table, "[no sample]");
	}
	text_table_print(&table, output);
}

/* The waker's own wait may have begun long before the one that it holds up. */
static void print_overlap(const struct wait_link *held_up, const struct wait *wait,
			  struct output *output)
{
	uint64_t overlap = MIN(wait_end(wait), held_up->until) - MAX(wait->start, held_up->from);

	if (strcmp(text_duration(overlap).text, text_duration(wait->duration).text) != 0)
		output_printf(output, "Of that time, %s lay in a longer wait: ",
			      text_duration(overlap).text);
	else
		output_string(output, "In that time, ");
}

static struct error *print_chain(const struct waits_view *view, const struct wait *wait,
				 struct output *output)
{
	CLEANUP(wait_chain_deinit) struct wait_chain chain = { 0 };

	TRY(wait_chain_init(&chain, view->list, wait));
	for (size_t i = 0; i < chain.count; i++) {
		const struct wait *each = chain.links[i].wait;

		if (i)
			print_overlap(&chain.links[i - 1], each, output);
		print_wait(view->list, each, view->chain, output);
		print_meanwhile(view->list, &chain.links[i], view->chain, output);
	}
	return NULL;
}

static void add_wait(const struct wait_list *list, const struct wait *wait, size_t number,
		     struct text_table *table)
{
	const struct profile_label *label = profile_label_of(list->profile, wait->row);
	uint64_t start = wait->start - MIN(wait->start, list->start_time);

	output_unsigned(text_table_cell(table), number, 0);
	text_table_add(table, text_duration(wait->duration).text);
	output_printf(text_table_cell(table), "+%" PRIu64 ".%03" PRIu64 "s", start / NS_PER_SECOND,
		      start % NS_PER_SECOND / NS_PER_MS);
	write_thread(label->comm, label->tid, text_table_cell(table));
	write_kind(wait, text_table_cell(table));
	write_site(list, wait, text_table_cell(table));
	write_waker(list, wait, text_table_cell(table));
}

static void print_longest(const struct waits_view *view, struct output *output)
{
	struct text_column columns[] = {
		{ "#", 3 },
		{ "Took", 8 },
		{ "Start" },
		{ "Thread", .left = true },
		{ "Kind", .left = true },
		{ "Call site", .most = 40, .left = true },
		{ "Ended by", .left = true },
	};
	struct text_table table = TEXT_TABLE(columns);
	size_t count = 0;

	vector_for_each(wait, &view->list->chosen)
		count += waits_view_lists(view, *wait);
	size_t shown = MIN(count, view->limit ?: count), number = 0;

	output_printf(output, "Longest waits (%zu of %zu)\n", shown, count);
	vector_for_each(wait, &view->list->chosen) {
		if (!waits_view_lists(view, *wait))
			continue;
		if (++number > shown)
			break;
		if (view->stacks) {
			output_printf(output, "\n%zu. ", number);
			print_wait(view->list, *wait, true, output);
		} else {
			add_wait(view->list, *wait, number, &table);
		}
	}
	if (!view->stacks)
		text_table_print(&table, output);
}

/* Those of the listed waits, or else those of the waits that are set apart. */
static void print_sites(const struct waits_view *view, const struct wait_sites *sites,
			bool are_listed, struct output *output)
{
	struct text_column columns[] = {
		{ "Count", 7 },
		{ "Total", 8 },
		{ "Median", 8 },
		{ "p99", 8 },
		{ "Max", 8 },
		{ "Kind", .left = true },
		{ "Call site", .left = true },
	};
	struct text_table table = TEXT_TABLE(columns);
	size_t count = 0, limit = !view->limit ? SIZE_MAX : are_listed ? view->limit : IDLE_SITES;

	vector_for_each(site, sites) {
		if (waits_view_lists(view, site->longest) != are_listed || ++count > limit)
			continue;
		output_unsigned(text_table_cell(&table), site->count, 0);
		text_table_add(&table, text_duration(site->total).text);
		text_table_add(&table, text_duration(site->median).text);
		text_table_add(&table, text_duration(site->p99).text);
		text_table_add(&table, text_duration(site->longest->duration).text);
		write_kind(site->longest, text_table_cell(&table));
		write_site(view->list, site->longest, text_table_cell(&table));
	}
	if (!count)
		return;
	output_printf(output,
		      are_listed ? "\nBy call site (%zu of %zu)\n"
				 : "\nIdle, and set apart (%zu of %zu call sites; --idle lists "
				   "their waits)\n",
		      MIN(count, limit), count);
	text_table_print(&table, output);
}

static void print_no_match(const struct wait_list *list, struct output *output)
{
	uint64_t longest = 0;

	vector_for_each(wait, &list->waits)
		longest = MAX(longest, wait->duration);
	if (!list->waits.count) {
		output_string(output, "No thread waited.\n");
		return;
	}
	output_printf(output, "No wait matches. The recording has %zu, and the longest took %s.\n",
		      list->waits.count, text_duration(longest).text);
}

struct error *waits_print(const struct waits_view *view, struct output *output)
{
	AUTO_VECTOR struct wait_sites sites = { 0 };
	const struct wait *chained;

	TRY(waits_view_chained(view, &chained));
	if (view->chain)
		return print_chain(view, chained, output);
	TRY(wait_sites_find(view->list, &sites));
	if (chained)
		print_longest(view, output);
	else if (sites.count)
		output_string(output, "Every wait is idle.\n");
	else
		print_no_match(view->list, output);
	print_sites(view, &sites, true, output);
	print_sites(view, &sites, false, output);
	if (!chained || view->stacks)
		return NULL;
	output_string(output, "\nBehind wait 1 (--chain N shows any, with whole stacks)\n");
	return print_chain(view, chained, output);
}
