#include "record/output/accounts.h"

#include "base/percent.h"

/* A task's count and its last samples come after its exit record. */
#define CLOSING_DELAY NS_PER_SECOND
/* Less than these is no more than chance, and the start and the end of any program. */
#define LEAST_TIME (10 * NS_PER_MS)

enum {
	LEAST_PERCENT = 3,
	LEAST_SAMPLES = 10,
};

struct account {
	struct missed_task task;
	bool has_ended;
	bool was_counted;
};

struct event_accounts {
	struct counter *counter;
	struct map by_tid; /* of struct account */
	struct task_counts early; /* counts that are ahead of the records */
	struct output entries;
	uint64_t samples;
	uint64_t sampled;
	uint64_t assigned;
	bool has_survivors;
};

static struct error *account_of(struct event_accounts *event, int32_t pid, int32_t tid,
				struct account **account)
{
	struct map_entry *entry = map_insert(&event->by_tid, (uint32_t)tid);

	TRY_ALLOC(entry);
	if (!entry->pointer) {
		entry->pointer = calloc(1, sizeof(**account));
		if (!entry->pointer) {
			map_remove(&event->by_tid, (uint32_t)tid);
			TRY_ALLOC(false);
		}
		((struct account *)entry->pointer)->task =
			(struct missed_task){ event->counter->event, (uint32_t)pid, (uint32_t)tid };
	}
	*account = entry->pointer;
	return NULL;
}

static void close_account(struct event_accounts *event, uint64_t tid)
{
	AUTO_FREE struct account *account = map_pointer(&event->by_tid, tid);

	if (!account)
		return;
	map_remove(&event->by_tid, tid);
	event->has_survivors |= !account->has_ended && !account->was_counted;
	if (!account->was_counted)
		account->task.used = account->task.sampled;
	event->assigned += account->task.used;
	if (account->has_ended || account->was_counted)
		missed_part_encode(&(struct missed_entry){ MISSED_TASK, .task = account->task },
				   &event->entries);
}

static struct error *close_accounts(struct event_accounts *event, uint64_t ended_before)
{
	AUTO_VECTOR VECTOR(uint64_t) tids = { 0 };

	map_for_each(entry, &event->by_tid) {
		const struct account *account = entry->pointer;

		if (ended_before == TIME_NEVER || ((account->has_ended || account->was_counted) &&
						   account->task.time < ended_before))
			TRY_ALLOC(vector_push(&tids, entry->key));
	}
	vector_for_each(tid, &tids)
		close_account(event, *tid);
	return output_flush(&event->entries);
}

static struct error *add_count(struct event_accounts *event, struct task_count count)
{
	struct account *account;

	TRY(account_of(event, count.pid, count.tid, &account));
	account->task.used += count.value;
	account->was_counted = true;
	if (!account->has_ended)
		account->task.time = count.time;
	return NULL;
}

static struct error *add_counts_until(struct event_accounts *event, uint64_t time)
{
	struct task_counts *early = &event->early;
	size_t done = 0;

	TRY(counter_take(event->counter, early));
	for (; done < early->count && early->items[done].time <= time; done++)
		TRY(add_count(event, early->items[done]));
	early->count -= done;
	if (done)
		memmove(early->items, early->items + done, early->count * sizeof(*early->items));
	return NULL;
}

static struct error *on_sample(void *context, UNUSED const struct model *model,
			       const struct live_sample *live)
{
	struct accounts *accounts = context;
	const struct sample *sample = live->resolved.sample;
	struct account *account;

	accounts->now = MAX(accounts->now, sample->origin.time);
	vector_for_each(event, &accounts->events) {
		if (event->counter->event != sample->origin.event->index)
			continue;
		TRY(account_of(event, sample->origin.pid, sample->origin.tid, &account));
		account->task.sampled += sample->period;
		event->sampled += sample->period;
		event->samples++;
	}
	return NULL;
}

static struct error *on_record(void *context, UNUSED const struct raw_record *raw,
			       const struct record *record)
{
	struct accounts *accounts = context;
	struct account *account;

	if (!record || (record->type != WIRE_RECORD_FORK && record->type != WIRE_RECORD_EXIT))
		return NULL;
	accounts->now = MAX(accounts->now, record->origin.time);
	vector_for_each(event, &accounts->events) {
		uint32_t tid = (uint32_t)record->task.tid;

		/* The number is used again. */
		if (record->type == WIRE_RECORD_FORK && map_find(&event->by_tid, tid) &&
		    !(record->misc & WIRE_MISC_FORK_FROM_PROC)) {
			TRY(add_counts_until(event, record->origin.time));
			close_account(event, tid);
		}
		TRY(account_of(event, record->task.pid, record->task.tid, &account));
		account->has_ended = record->type == WIRE_RECORD_EXIT;
		account->task.time = record->origin.time;
	}
	return NULL;
}

static struct error *on_round(void *context, UNUSED const struct model *model)
{
	struct accounts *accounts = context;
	bool is_due = accounts->now > accounts->last_closing + CLOSING_DELAY;

	vector_for_each(event, &accounts->events) {
		TRY(add_counts_until(event, accounts->now));
		if (is_due)
			TRY(close_accounts(event, accounts->last_closing));
	}
	if (is_due)
		accounts->last_closing = accounts->now;
	return NULL;
}

struct error *accounts_attach(struct accounts *accounts, struct counters *counters, pid_t command,
			      struct live_stage *stage)
{
	accounts->command = command;
	vector_for_each(counter, &counters->list)
		TRY_ALLOC(vector_push(
			&accounts->events,
			(struct event_accounts){ counter, .entries = OUTPUT_TO_MEMORY }));
	if (!accounts->events.count)
		return NULL;
	return live_stage_add_consumer(stage, &(struct live_consumer){ .sample = on_sample,
								       .record = on_record,
								       .round = on_round,
								       .context = accounts });
}

/* The first task tells no count as it exits. */
static struct error *add_first_task(struct accounts *accounts, struct event_accounts *event)
{
	struct task_count count = { accounts->command, accounts->command,
				    counter_first_task_time(event->counter), accounts->now };

	return event->counter->counts_time ? add_count(event, count) : NULL;
}

static uint64_t excess(uint64_t amount, uint64_t over)
{
	return amount - MIN(amount, over);
}

static struct error *tell(uint64_t missed, uint64_t used, enum missed_cause cause,
			  struct notices *notices)
{
	struct missed_words words = missed_cause_words(cause);

	TRY_ALLOC(notices_add(notices, NULL,
			      "%.1f%% of the command's CPU time is shown as [not sampled]: %s (%s)",
			      percent_of(missed, used), words.cause, words.remedy));
	return NULL;
}

struct error *accounts_finish(struct accounts *accounts, enum missed_cause cause,
			      struct output *part, struct notices *notices)
{
	bool was_told = false;

	vector_for_each(event, &accounts->events) {
		bool counts_time = event->counter->counts_time;
		uint64_t counted = counter_total(event->counter);
		/* The counts stop before a task's memory and files are torn down. */
		uint64_t used = MAX(counted, counts_time ? accounts->cpu_time : 0);
		uint64_t missed = excess(used, event->sampled);
		uint64_t period = event->samples ? event->sampled / event->samples : 0;

		if (missed < used / 100 * LEAST_PERCENT || missed < LEAST_TIME ||
		    (cause == MISSED_OUTSIDE_CGROUP && missed < LEAST_SAMPLES * period))
			continue;
		TRY(add_counts_until(event, TIME_NEVER));
		TRY(add_first_task(accounts, event));
		TRY(close_accounts(event, TIME_NEVER));
		struct missed_event total = {
			event->counter->event, cause, missed,
			excess(used, event->has_survivors ? counted : event->assigned)
		};

		missed_part_encode(&(struct missed_entry){ MISSED_EVENT, .event = total }, part);
		output_bytes(part, event->entries.bytes, event->entries.size);
		if (!was_told)
			TRY(tell(missed, used, cause, notices));
		was_told = true;
	}
	return output_flush(part);
}

void accounts_deinit(struct accounts *accounts)
{
	vector_for_each(event, &accounts->events) {
		map_for_each(entry, &event->by_tid)
			free(entry->pointer);
		map_deinit(&event->by_tid);
		vector_deinit(&event->early);
		output_deinit(&event->entries);
	}
	vector_deinit(&accounts->events);
}
