#include <inttypes.h>

#include "base/text.h"
#include "profile/doubt.h"
#include "view/common/locks.h"
#include "view/stacks/stacks.h"

enum {
	MOST_LISTED = 6, /* threads in the head of a group, and mutexes below it */
	WIDEST_NAME = 48, /* that the others are padded to */
};

static void print_thread(const struct thread_dump *dump, int32_t tid, struct output *output)
{
	output_escaped(output, thread_dump_name_of(dump, tid) ?: "thread");
	output_printf(output, " (%d)", tid);
}

static void print_mutex(const struct thread_dump *dump, const struct lock_wait *wait,
			struct output *output)
{
	output_printf(output, "mutex 0x%" PRIx64 ", held by ", wait->mutex);
	lock_wait_print_owner(wait, thread_dump_name_of(dump, wait->owner), output);
	output_char(output, '\n');
}

static void print_deadlocks(const struct thread_dump *dump, struct output *output)
{
	for (size_t first = 0; first < dump->locks.count; first++) {
		size_t length = lock_waits_cycle_length(&dump->locks, first);

		if (length)
			output_string(output, "\nDeadlock:\n");
		for (size_t at = first; at < first + length; at++) {
			output_string(output, "  ");
			print_thread(dump, dump->locks.items[at].tid, output);
			output_string(output, " waits for ");
			print_mutex(dump, &dump->locks.items[at], output);
		}
	}
}

static void print_head(const struct thread_dump *dump, const struct dumped_group *group,
		       struct output *output)
{
	size_t count = group->threads.count, listed = MIN(count, (size_t)MOST_LISTED);

	output_printf(output, "\n%zu thread%s %s: ", count, text_plural(count),
		      dumped_state_names[group->state]);
	for (size_t i = 0; i < listed; i++) {
		output_string(output, i ? ", " : "");
		print_thread(dump, group->threads.items[i].tid, output);
	}
	if (count > listed)
		output_printf(output, " and %zu more", count - listed);
	output_char(output, '\n');
}

static void print_locks(const struct thread_dump *dump, const struct dumped_group *group,
			struct output *output)
{
	struct {
		const struct lock_wait *wait;
		size_t waiters;
	} mutexes[MOST_LISTED];
	size_t count = 0, others = 0;

	vector_for_each(thread, &group->threads) {
		const struct lock_wait *wait = thread_dump_lock_of(dump, thread->tid);
		size_t at = 0;

		if (!wait)
			continue;
		while (at < count && (mutexes[at].wait->mutex != wait->mutex ||
				      mutexes[at].wait->owner != wait->owner))
			at++;
		if (at == MOST_LISTED) {
			others++;
			continue;
		}
		if (at == count) {
			mutexes[count].wait = wait;
			mutexes[count++].waiters = 0;
		}
		mutexes[at].waiters++;
	}
	for (size_t at = 0; at < count; at++) {
		if (group->threads.count == 1)
			output_string(output, "  It waits for ");
		else if (mutexes[at].waiters == 1)
			output_printf(output, "  Thread %d waits for ", mutexes[at].wait->tid);
		else
			output_printf(output, "  %zu of them wait for ", mutexes[at].waiters);
		print_mutex(dump, mutexes[at].wait, output);
	}
	if (others)
		output_printf(output, "  %zu more wait for other mutexes\n", others);
}

static size_t columns_of(const struct dumped_frame *frame)
{
	return frame->function ? text_escaped_columns(frame->function) : strlen("0x") + 12;
}

static void print_frame(const struct dumped_frame *frame, size_t width, struct output *output)
{
	output_string(output, "    ");
	if (frame->function)
		output_escaped(output, frame->function);
	else
		output_printf(output, "0x%012" PRIx64, frame->address);
	output_repeat(output, ' ', 2 + width - MIN(width, columns_of(frame)));
	output_escaped(output, frame->file ? text_base_name(frame->file) : frame->object ?: "[unknown]");
	if (frame->file && frame->line)
		output_printf(output, ":%" PRIu32, frame->line);
	output_string(output, frame->is_inlined ? " (inlined)\n" : "\n");
}

static void print_stack(const struct dumped_group *group, struct output *output)
{
	size_t width = 0;

	vector_for_each(frame, &group->frames)
		if (columns_of(frame) <= WIDEST_NAME)
			width = MAX(width, columns_of(frame));
	vector_for_each(frame, &group->frames)
		print_frame(frame, width, output);
	if (!group->frames.count)
		output_string(output, "    [no stack]\n");
	if (stack_end_is_cut(group->end))
		output_printf(output, "    [cut short: %s]\n", doubt_cause_of_cut(group->end));
	if (group->is_inferred)
		output_string(output, "    " INFERRED_STACK_MARK "\n");
}

void thread_dump_print(const struct thread_dump *dump, struct output *output)
{
	output_line(output, "Process %d (%s): %zu thread%s, %zu distinct stack%s", dump->pid,
		    dump->name, dump->names.count, text_plural(dump->names.count),
		    dump->groups.count, text_plural(dump->groups.count));
	print_deadlocks(dump, output);
	vector_for_each(group, &dump->groups) {
		print_head(dump, group, output);
		print_locks(dump, group, output);
		print_stack(group, output);
	}
}
