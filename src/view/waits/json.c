#include "base/formats/json.h"

#include "view/common/locks.h"
#include "view/waits/waits.h"

static void write_stack(struct json *json, const char *key, const struct profile *profile,
			const struct profile_row *row)
{
	json_begin_array(json, key);
	for (uint32_t position = 0; row && position < row->depth; position++)
		json_string(json, NULL, profile_function_of(profile, row->frames[position])->name);
	json_end_array(json);
}

static void write_site(struct json *json, const struct wait_list *list,
		       const struct profile_row *row)
{
	if (!row) {
		json_null(json, "site");
		return;
	}
	uint32_t frame = row->frames[wait_rules_site(&list->rules, row)];
	const struct profile_frame *place = &list->profile->frames.items[frame];

	json_begin_object(json, "site");
	json_string(json, "symbol", profile_function_of(list->profile, frame)->name);
	json_string(json, "dso", profile_object_of(list->profile, frame)->name);
	json_string(json, "file", place->file);
	json_if_known(json, "line", place->line, place->line);
	json_end_object(json);
}

static void write_waker(struct json *json, const struct wait_list *list, const struct waker *waker)
{
	if (waker->kind == WAKER_UNKNOWN) {
		json_null(json, "waker");
		return;
	}
	json_begin_object(json, "waker");
	json_string(json, "kind", waker_words[waker->kind].key);
	json_string(json, "comm", waker->name);
	json_id(json, "pid", waker->pid);
	json_id(json, "tid", waker->tid);
	json_if_known(json, "time", waker->time, waker->time);
	write_stack(json, "stack", list->profile, waker_shown_stack(waker));
	json_unsigned(json, "stack_age", waker->earlier_by);
	if (waker->earlier_stack)
		write_stack(json, "native_stack", list->profile, waker->stack);
	json_end_object(json);
}

static void write_wait(struct json *json, const char *key, const struct wait_list *list,
		       const struct wait *wait)
{
	const struct profile_label *label = profile_label_of(list->profile, wait->row);
	const struct profile_row *stack = wait->has_stack ? wait->row : NULL;

	json_begin_object(json, key);
	json_unsigned(json, "start", wait->start);
	json_unsigned(json, "duration", wait->duration);
	json_string(json, "comm", label->comm);
	json_id(json, "pid", label->pid);
	json_id(json, "tid", label->tid);
	json_string(json, "kind", wait_kind_names[wait->kind]);
	json_bool(json, "idle", wait->is_idle);
	json_bool(json, "open", wait->is_open);
	write_site(json, list, stack);
	write_stack(json, "stack", list->profile, stack);
	json_bool(json, "inferred", wait->is_inferred);
	lock_wait_print_json(json, "mutex", wait->mutex, wait->owner_name);
	write_waker(json, list, &wait->waker);
	json_end_object(json);
}

static void write_sites(struct json *json, const struct wait_list *list,
			const struct wait_sites *sites)
{
	json_begin_array(json, "sites");
	vector_for_each(site, sites) {
		const struct wait *longest = site->longest;

		json_begin_object(json, NULL);
		write_site(json, list, longest->has_stack ? longest->row : NULL);
		json_string(json, "kind", wait_kind_names[longest->kind]);
		json_bool(json, "idle", longest->is_idle);
		json_unsigned(json, "count", site->count);
		json_unsigned(json, "total", site->total);
		json_unsigned(json, "median", site->median);
		json_unsigned(json, "p99", site->p99);
		json_unsigned(json, "max", longest->duration);
		json_end_object(json);
	}
	json_end_array(json);
}

static void write_link(struct json *json, const struct wait_list *list,
		       const struct wait_link *link)
{
	json_begin_object(json, NULL);
	write_wait(json, "wait", list, link->wait);
	json_begin_array(json, "meanwhile");
	vector_for_each(activity, &link->meanwhile) {
		json_begin_object(json, NULL);
		json_string(json, "kind",
			    activity->is_running ? "running" : wait_kind_names[activity->kind]);
		json_unsigned(json, "duration", activity->duration);
		write_site(json, list, activity->row);
		json_end_object(json);
	}
	json_end_array(json);
	json_end_object(json);
}

struct error *waits_print_json(const struct waits_view *view, struct output *output)
{
	const struct wait_list *list = view->list;
	AUTO_VECTOR struct wait_sites sites = { 0 };
	CLEANUP(wait_chain_deinit) struct wait_chain chain = { 0 };
	struct json json = { .output = output };
	const struct wait *chained;

	TRY(wait_sites_find(list, &sites));
	TRY(waits_view_chained(view, &chained));
	if (chained)
		TRY(wait_chain_init(&chain, list, chained));
	json_begin_object(&json, NULL);
	json_begin_array(&json, "waits");
	vector_for_each(wait, &list->chosen)
		write_wait(&json, NULL, list, *wait);
	json_end_array(&json);
	write_sites(&json, list, &sites);
	json_begin_array(&json, "chain");
	for (size_t i = 0; i < chain.count; i++)
		write_link(&json, list, &chain.links[i]);
	json_end_array(&json);
	deadlocks_print_json(&json, "deadlocks", &list->locks);
	json_unsigned(&json, "left_out", list->doubtful);
	json_end_document(&json);
	return NULL;
}
