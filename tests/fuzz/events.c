/* Any text as -e. Further lines are what sysfs says of a field, of a named event, and of CPUs. */
#include "record/events/events.h"

#include "scratch_tree.h"

#define DEVICES "bus/event_source/devices/"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static void make_machine(void)
{
	static const char *const files[][2] = {
		{ DEVICES "cpu_core/type", "4" },
		{ DEVICES "cpu_core/cpus", "0-3" },
		{ DEVICES "cpu_core/format/event", "config:0-7,32-35" },
		{ DEVICES "cpu_atom/type", "10" },
		{ DEVICES "cpu_atom/cpus", "4-7" },
		{ DEVICES "cpu_atom/events/loads", "config=2" },
		{ DEVICES "uncore_imc_0/type", "20" },
		{ "kernel/tracing/events/sched/switch/id", "7" },
		{ "kernel/tracing/events/sched/switch/format", "name: switch" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(files); i++)
		put_file(files[i][0], files[i][1]);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	CLEANUP(event_sources_deinit) struct event_sources sources = EVENT_SOURCES(tree_root);
	CLEANUP(event_choices_deinit) struct event_choices choices = { 0 };
	AUTO_FREE char *input = strndup((const char *)bytes, size);
	char *rest = input;
	const char *text = strsep(&rest, "\n");

	if (!*tree_root)
		make_machine();
	put_file(DEVICES "cpu_core/format/umask", strsep(&rest, "\n") ?: "config:8-15");
	put_file(DEVICES "cpu_core/events/loads", strsep(&rest, "\n") ?: "event=1,umask=2");
	put_file(DEVICES "uncore_imc_0/cpumask", rest ?: "0");
	struct error *error = events_parse(&choices, &sources, text);

	if (!error == !choices.list.count)
		abort();
	error_destroy(error);
	for (size_t i = 0; i < choices.list.count; i++) {
		const struct event_choice *event = &choices.list.items[i];

		/* The members of a group follow their leader with no gap. */
		if (event->leader != i && (!i || event->leader != event[-1].leader))
			abort();
		if (event->attr.precise_ip > 3 || events_restrict_to_user(&choices, i))
			abort();
	}
	return 0;
}
