#include "profile/table/table.h"

#include <inttypes.h>
#include <stdio.h>

#include "support/named_stacks.h"
#include "support/test.h"

/* Each row as "VALUE... OWN/INCLUSIVE". */
static void assert_rows(const struct profile *profile, struct table_options options,
			const char *rows)
{
	CLEANUP(output_deinit) struct output text = OUTPUT_TO_MEMORY;
	CLEANUP(table_deinit) struct table table = { 0 };

	assert_ok(table_init(&table, profile, &options));
	vector_for_each(row, &table.rows) {
		for (size_t i = 0; i < options.keys.count; i++) {
			table_write_value(&table, row, options.keys.items[i], &text);
			output_char(&text, ' ');
		}
		output_printf(&text, "%" PRIu64 "/%" PRIu64 "\n", row->own.weight,
			      row->inclusive.weight);
	}
	assert_string_equal(output_text(&text), rows);
}

static const struct sort_keys by_symbol = { { SORT_SYMBOL }, 1 };

TEST(recursion_counts_once_in_inclusive_weight)
{
	AUTO(profile) struct profile *profile = named_stacks_create();

	named_stacks_add(profile, "a", "main walk visit walk walk", 5);
	named_stacks_add(profile, "a", "main walk visit", 2);
	named_stacks_add(profile, "b", "main", 1);
	assert_rows(profile, (struct table_options){ by_symbol, .inclusive = true },
		    "walk 5/7\nvisit 2/7\nmain 1/8\n");
	assert_rows(profile,
		    (struct table_options){ by_symbol, .inclusive = true,
					    .order = { { SORT_CHILDREN }, 1 } },
		    "main 1/8\nwalk 5/7\nvisit 2/7\n");
	assert_rows(profile,
		    (struct table_options){ { { SORT_COMM, SORT_DSO }, 2 }, .inclusive = true },
		    "a app 7/7\nb app 1/1\n");
}

TEST(own_weight_can_pass_over_inlined_frames_and_the_scheduler)
{
	AUTO(profile) struct profile *profile = named_stacks_create();
	struct profile_label blocked = profile_blank_label(0);

	blocked.activity = ACTIVITY_BLOCKED;
	named_stacks_add(profile, "a", "main parse +next +peek", 9);
	named_stacks_add(profile, "a", "main read !copy", 4);
	named_stacks_add_labelled(profile, blocked, "main poll !do_poll !schedule", 3);
	named_stacks_add_labelled(profile, blocked, "!kthread !schedule", 1);
	assert_rows(profile, (struct table_options){ by_symbol },
		    "peek 9/9\ncopy 4/4\npoll 3/3\nschedule 1/1\n");
	assert_rows(profile, (struct table_options){ by_symbol, .own_skips_inlined = true },
		    "parse 9/9\ncopy 4/4\npoll 3/3\nschedule 1/1\n");
}

TEST(a_reused_pid_is_another_row)
{
	AUTO(profile) struct profile *profile = named_stacks_create();
	struct profile_label label = profile_blank_label(0);

	label.pid = label.tid = 7;
	label.comm = label.process_name = label.image_name = "cc";
	for (uint32_t life = 0; life < 2; life++) {
		label.task = label.process = label.image = life;
		named_stacks_add_labelled(profile, label, "main", 2 - life);
	}
	assert_rows(profile, (struct table_options){ { { SORT_COMM }, 1 } }, "cc 3/3\n");
	static const enum sort_key keys[] = { SORT_THREAD, SORT_PID, SORT_PROCESS, SORT_IMAGE };

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		assert_rows(profile, (struct table_options){ { { keys[i] }, 1 } },
			    "7:cc 2/2\n7:cc 1/1\n");
}

enum {
	COMMS = 3,
	FUNCTIONS = 12,
	STACKS = 70000, /* enough for several jobs */
};

struct plain_sums {
	uint64_t own[COMMS][FUNCTIONS];
	uint64_t inclusive[COMMS][FUNCTIONS];
};

/* Label n and frame n stand for the nth letter. */
static void add_random_stacks(struct profile *profile, struct plain_sums *sums)
{
	uint64_t seed = 1;

	for (int i = 0; i < FUNCTIONS; i++)
		named_stacks_add(profile, (char[]){ (char)('a' + i % COMMS), 0 },
				 (char[]){ (char)('a' + i), 0 }, 0);
	for (int i = 0; i < STACKS; i++) {
		uint32_t frames[8], seen = 0;
		struct profile_row row = { frames, test_random_below(&seed, COMMS),
					   ARRAY_SIZE(frames), .samples = 1,
					   .weight = test_random_below(&seed, 1000) };

		for (size_t position = 0; position < row.depth; position++) {
			frames[position] = test_random_below(&seed, FUNCTIONS);
			seen |= 1U << frames[position];
		}
		sums->own[row.label][frames[0]] += row.weight;
		for (int function = 0; function < FUNCTIONS; function++)
			sums->inclusive[row.label][function] +=
				seen >> function & 1 ? row.weight : 0;
		assert_ok(profile_add_row(profile, &row));
	}
}

TEST(table_equals_plain_sums_on_any_number_of_threads)
{
	AUTO(profile) struct profile *profile = named_stacks_create();
	struct plain_sums sums = { 0 };

	add_random_stacks(profile, &sums);
	for (unsigned threads = 1; threads <= 3; threads += 2) {
		struct table_options options = { { { SORT_COMM, SORT_SYMBOL }, 2 },
						 .inclusive = true,
						 .threads = threads };
		CLEANUP(table_deinit) struct table table = { 0 };

		assert_ok(table_init(&table, profile, &options));
		assert_int_equal(table.rows.count, COMMS * FUNCTIONS);
		vector_for_each(row, &table.rows) {
			assert_int_equal(row->own.weight, sums.own[row->label][row->frame]);
			assert_int_equal(row->inclusive.weight,
					 sums.inclusive[row->label][row->frame]);
		}
	}
}

TEST(a_long_table_is_in_order_on_any_number_of_threads)
{
	enum {
		ROWS = 20011 /* a prime, so that the weights below are all of 1 to ROWS */
	};
	AUTO(profile) struct profile *profile = named_stacks_create();
	char name[16];

	for (uint64_t i = 0; i < ROWS; i++) {
		snprintf(name, sizeof(name), "f%" PRIu64, i);
		named_stacks_add(profile, "a", name, 1 + i * 7919 % ROWS);
	}
	for (unsigned threads = 1; threads <= 5; threads++) {
		CLEANUP(table_deinit) struct table table = { 0 };

		assert_ok(table_init(&table, profile,
				     &(struct table_options){ by_symbol, .threads = threads }));
		assert_int_equal(table.rows.count, ROWS);
		for (size_t i = 0; i < ROWS; i++)
			assert_int_equal(table.rows.items[i].own.weight, ROWS - i);
	}
}

TEST(the_start_of_a_key_means_what_it_does_in_perf)
{
	const enum sort_key expected[] = { SORT_PERIOD, SORT_PROCESS, SORT_SAMPLES,  SORT_COMM,
					   SORT_THREAD, SORT_IMAGE,   SORT_ACTIVITY, SORT_DSO };
	struct sort_keys keys;

	assert_ok(sort_keys_parse(&keys, "p,pr,s,c,thread,i,a,d"));
	assert_int_equal(keys.count, ARRAY_SIZE(expected));
	assert_memory_equal(keys.items, expected, sizeof(expected));
}

TEST(rows_of_one_weight_stand_as_strcmp_has_their_names)
{
	static const char letters[] = "ab\xff";
	const struct sort_keys keys = { { SORT_COMM, SORT_SYMBOL }, 2 };
	AUTO(profile) struct profile *profile = named_stacks_create();
	CLEANUP(table_deinit) struct table table = { 0 };
	uint64_t seed = 1;

	/* They differ, and end, on both sides of every eighth byte. */
	for (int i = 0; i < 3000; i++) {
		char name[32] = "xxxxxxxxxxxxxxxxxxxxxxxxxxx";
		size_t length = 3 + test_random_below(&seed, 24);

		for (size_t at = length - 3; at < length; at++)
			name[at] = letters[test_random_below(&seed, 3)];
		name[length] = '\0';
		named_stacks_add(profile, i % 3 ? "eight_ch" : "eight_chars", name, 1);
	}
	assert_ok(table_init(&table, profile, &(struct table_options){ keys }));
	for (size_t i = 1; i < table.rows.count; i++) {
		const struct table_row *a = &table.rows.items[i - 1], *b = a + 1;
		int order = COMPARE(b->own.weight, a->own.weight);

		order = order
				?: strcmp(profile->labels.items[a->label].comm,
					  profile->labels.items[b->label].comm);
		order = order
				?: strcmp(profile_function_of(profile, a->frame)->name,
					  profile_function_of(profile, b->frame)->name);
		assert_true(order < 0);
		assert_int_equal(b->rank, i);
	}
}
