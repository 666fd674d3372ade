#include "base/formats/json.h"

#include "profile/doubt.h"
#include "view/common/locks.h"
#include "view/stacks/stacks.h"

static void print_thread(const struct thread_dump *dump, const struct dumped_thread *thread,
			 struct json *json)
{
	const struct lock_wait *wait = thread_dump_lock_of(dump, thread->tid);

	json_begin_object(json, NULL);
	json_id(json, "tid", thread->tid);
	json_string(json, "comm", thread->name);
	lock_wait_print_json(json, "mutex", wait,
			     wait ? thread_dump_name_of(dump, wait->owner) : NULL);
	json_end_object(json);
}

static void print_frame(const struct dumped_frame *frame, struct json *json)
{
	json_begin_object(json, NULL);
	json_string(json, "function", frame->function);
	json_string(json, "object", frame->object);
	json_string(json, "file", frame->file);
	json_if_known(json, "line", frame->line, frame->line);
	if (frame->address)
		json_address(json, "address", frame->address);
	else
		json_null(json, "address");
	json_bool(json, "inlined", frame->is_inlined);
	json_end_object(json);
}

static void print_group(const struct thread_dump *dump, const struct dumped_group *group,
			struct json *json)
{
	json_begin_object(json, NULL);
	json_string(json, "state", dumped_state_names[group->state]);
	json_begin_array(json, "threads");
	vector_for_each(thread, &group->threads)
		print_thread(dump, thread, json);
	json_end_array(json);
	json_begin_array(json, "frames");
	vector_for_each(frame, &group->frames)
		print_frame(frame, json);
	json_end_array(json);
	json_bool(json, "inferred", group->is_inferred);
	json_string(json, "cut",
		    stack_end_is_cut(group->end) ? doubt_cause_of_cut(group->end) : NULL);
	json_end_object(json);
}

void thread_dump_print_json(const struct thread_dump *dump, struct output *output)
{
	struct json json = { .output = output };

	json_begin_object(&json, NULL);
	json_id(&json, "pid", dump->pid);
	json_string(&json, "comm", dump->name);
	deadlocks_print_json(&json, "deadlocks", &dump->locks);
	json_begin_array(&json, "stacks");
	vector_for_each(group, &dump->groups)
		print_group(dump, group, &json);
	json_end_array(&json);
	json_end_document(&json);
}
