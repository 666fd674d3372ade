#include "record/count/counter_set.h"

#include <errno.h>
#include <math.h>

#include "format/wire.h"
#include "support/test.h"
#include "view/stat/stat.h"

/* Each counter is a pipe with one reading in it. The PMU lacks branches, never gets to count the
 * cache's misses, and counts instructions for a quarter of the time. */
static int open_stand_in(UNUSED void *context, const struct event_attr *attr,
			 const struct event_target *target)
{
	static const struct counter_reading readings[] = {
		{ 3000, 1000, 1000 }, { 1500, 1000, 250 }, { 0 }, { 0, 1000, 0 }
	};
	struct counter_reading reading = { 1000, 1000, 1000 };
	int ends[2];

	if (attr->type == WIRE_TYPE_HARDWARE && (uint32_t)attr->config >= ARRAY_SIZE(readings)) {
		errno = ENOENT;
		return -1;
	}
	if (attr->type == WIRE_TYPE_HARDWARE)
		reading = readings[(uint32_t)attr->config];
	reading.value *= (uint64_t)target->cpu + 1;
	assert_int_equal(pipe(ends), 0);
	assert_int_equal(write(ends[1], &reading, sizeof(reading)), sizeof(reading));
	close(ends[1]);
	return ends[0];
}

static void assert_csv(enum count_split split, const char *wanted, const char *expected)
{
	CLEANUP(counted_events_deinit) struct counted_events events = { 0 };
	CLEANUP(counter_set_deinit)
	struct counter_set counters = { &events, &(struct kernel){ open_stand_in }, split };
	CLEANUP(counts_deinit) struct counts counts = { .elapsed = { 1, 1000 } };
	CLEANUP(output_deinit) struct output text = OUTPUT_TO_MEMORY;

	assert_ok(counted_events_init(&events, &wanted, 1, 0, true));
	if (events.owners.count != events.list.count)
		skip(); /* this machine has several kinds of core */
	for (int cpu = 0; cpu < 2; cpu++)
		assert_true(vector_push(&counters.targets, (struct count_target){ -1, NULL, cpu }));
	assert_ok(counter_set_open(&counters));
	assert_ok(counter_set_read(&counters, &counts));
	stat_print(&(struct stat_view){ "," }, &counts, &text);
	assert_string_equal(output_text(&text), expected);
}

TEST(a_shared_counter_is_scaled_and_a_missing_one_is_named)
{
	assert_csv(SPLIT_NONE, "cpu-clock,cycles,instructions,cache-misses,branches",
		   "0.00,msec,cpu-clock,2000,100.00,3.000,CPUs utilized\n"
		   "9000,,cycles,2000,100.00,3.000,GHz\n"
		   "18000,,instructions,500,25.00,2.00,insn per cycle\n"
		   "<not counted>,,cache-misses,0,0.00,,\n"
		   "<not supported>,,branches,0,100.00,,\n");
	assert_csv(SPLIT_BY_CPU, "cycles",
		   "CPU0,3000,,cycles,1000,100.00,,\n"
		   "CPU1,6000,,cycles,1000,100.00,,\n");
}

TEST(students_t_is_that_of_the_printed_tables)
{
	static const double table[][3] = {
		{ 0.025, 1, 12.706 },  { 0.025, 4, 2.776 }, { 0.005, 8, 3.355 },
		{ 0.0005, 3, 12.924 }, { 0.05, 30, 1.697 }, { 0.025, INFINITY, 1.960 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(table); i++)
		assert_true(fabs(student_critical(table[i][0], table[i][1]) - table[i][2]) < 0.004);
}
