#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <sys/resource.h>

#include "base/file.h"
#include "format/repair.h"
#include "support/recipe.h"
#include "support/seeds.h"
#include "support/test.h"
#include "unit/format/by_hand.h"

static struct recording *open_path(const char *path, unsigned threads)
{
	struct recording *recording = NULL;

	assert_ok(recording_open(&(struct recording_options){ path, threads }, &recording));
	return recording;
}

static void read_back(const char *path, struct output *bytes)
{
	assert_ok(file_read_path(AT_FDCWD, path, SIZE_MAX, bytes));
	test_seed("recording", bytes->bytes, bytes->size);
}

/* `expected` gets the lines that describe_records() must give. */
static void add_random_history(struct recipe *recipe, uint64_t seed, size_t count,
			       struct output *expected)
{
	for (size_t i = 0; i < count; i++) {
		uint64_t time = 1 + test_random_below(&seed, 1000000);
		uint64_t address = test_random(&seed) >> 20;
		int32_t pid = (int32_t)test_random_below(&seed, 50);

		output_printf(expected, "%" PRIu64 " %d/%d ", time, pid, pid);
		switch (test_random_below(&seed, 6)) {
		case 0:
			recipe_exec(recipe, time, pid, &"fifteen-letters"[pid % 16]);
			output_printf(expected, "COMM %d %s\n", pid, &"fifteen-letters"[pid % 16]);
			break;
		case 1:
			recipe_map(recipe, time, pid, address, address + 16, "/lib/x");
			output_printf(expected, "MMAP2 %" PRIx64 "+10 inode 0 prot 5 /lib/x\n",
				      address);
			break;
		case 2:
			recipe_fork(recipe, time, pid, pid + 1);
			recipe_end_round(recipe);
			output_printf(expected, "FORK %d of %d\n", pid + 1, pid);
			break;
		default:
			recipe_sample(recipe, time, pid, pid, STACK(address, 0x77));
			output_printf(expected, "sample 0 %" PRIx64 " x1 user %" PRIx64 " 77\n",
				      address, address);
		}
	}
}

TEST(what_is_written_is_read_in_every_form)
{
	for (unsigned choice = 0; choice < 4; choice++) {
		CLEANUP(output_deinit) struct output expected = OUTPUT_TO_MEMORY;
		AUTO(recipe) struct recipe *recipe = recipe_create();

		recipe->pipe = choice & 1;
		recipe->compression = choice & 2;
		add_random_history(recipe, choice, 5000, &expected);
		AUTO(recording) struct recording *recording = recipe_open(recipe);

		assert_records(recording, output_text(&expected));
		assert_int_equal(recording->notices.list.count, 0);
		assert_int_equal(recording->form.compressed, choice >= 2);
		for (size_t i = 1; i < recording->lifecycle.count; i++)
			assert_true(recording->lifecycle.items[i - 1].origin.time <=
				    recording->lifecycle.items[i].origin.time);
	}
}

TEST(the_header_and_the_parts_are_read_as_written)
{
	static uint8_t names[100000] = { [99999] = 7 };
	struct build_id id = build_id_from_bytes("short id", 8);

	for (unsigned choice = 0; choice < 4; choice++) {
		CLEANUP(output_deinit) struct output bytes = OUTPUT_TO_MEMORY;
		AUTO(recipe) struct recipe *recipe = recipe_create();
		size_t size = choice & 2 ? sizeof(names) : 5;

		recipe->pipe = choice & 1;
		recipe->header.kernel_release = "6.1.0";
		recipe->header.cpus_online = 3;
		recipe->header.cpus_available = 4;
		assert_true(vector_push(&recipe->header.command_line, "perfline") &&
			    vector_push(&recipe->header.command_line, ""));
		recipe_event(recipe, "alone", NULL);
		recipe_event(recipe, "leader", NULL);
		recipe_event(recipe, "member", NULL)->leader = 1;
		recipe_build_id(recipe, "/bin/sh", &id);
		recipe_part(recipe, &(struct part){ PART_TASKS, 1, (const uint8_t *)"abc", 3 });
		recipe_part(recipe, &(struct part){ PART_NAMES, 9, names, size });
		AUTO(recording) struct recording *recording = recipe_open(recipe);
		const struct recording_header *header = &recording->header;

		assert_string_equal(header->kernel_release, "6.1.0");
		assert_null(header->hostname);
		assert_int_equal(header->architecture, ARCHITECTURE_X86_64);
		assert_int_equal(header->cpus_online, 3);
		assert_string_equal(header->command_line.items[1], "");
		assert_string_equal(recording->schema.events.items[2]->name, "member");
		assert_int_equal(recording->schema.events.items[2]->leader, 1);
		assert_string_equal(header->build_ids.items[0].path, "/bin/sh");
		assert_memory_equal(&header->build_ids.items[0].id, &id, sizeof(id));
		assert_int_equal(recording_part(recording, PART_NAMES)->version, 9);
		assert_int_equal(recording_part(recording, PART_NAMES)->size, size);
		assert_memory_equal(recording_part(recording, PART_NAMES)->bytes, names, size);
		assert_null(recording_part(recording, PART_RECORDER));
		assert_int_equal(recording->notices.list.count, 0);
		read_back(test_path("perf.data"), &bytes);
	}
}

/* Samples whose stack copies are full of what looks like records, so that guesses go wrong. */
static void add_decoys(struct recipe *recipe, size_t count, bool incompressible)
{
	static uint64_t stack[7000];
	struct event_attr attr = recipe_default_attr();
	struct wire_record_header decoy = { WIRE_RECORD_SAMPLE, 0, 8 };
	uint64_t seed = 5;

	attr.sample_type |= WIRE_SAMPLE_STACK_USER;
	recipe_event(recipe, NULL, &attr);
	for (size_t i = 0; i < ARRAY_SIZE(stack); i++)
		memcpy(&stack[i], &decoy, 8);
	for (size_t i = 0; i < count; i++) {
		struct sample sample = { recipe_origin(recipe, i + 1, 7, 7),
					 .stack = (const uint8_t *)stack,
					 .stack_size = sizeof(stack) - 8 * i };

		for (size_t word = 0; incompressible && word < ARRAY_SIZE(stack); word++)
			stack[word] = test_random(&seed);
		recipe_add_sample(recipe, &sample);
	}
}

TEST(wrong_guesses_and_the_number_of_threads_change_nothing)
{
	for (int compression = 0; compression < 2; compression++) {
		CLEANUP(output_deinit) struct output text = OUTPUT_TO_MEMORY;
		AUTO(recipe) struct recipe *recipe = recipe_create();
		size_t count = compression ? 20 : 120;

		recipe->compression = compression;
		add_decoys(recipe, count, compression);
		AUTO(recording) struct recording *alone = open_path(recipe_write(recipe), 1);
		AUTO(recording) struct recording *together = open_path(test_path("perf.data"), 5);

		assert_int_equal(alone->totals.samples, count);
		assert_int_equal(alone->notices.list.count + together->notices.list.count, 0);
		assert_int_equal(alone->chunks.count, together->chunks.count);
		for (size_t i = 0; i < alone->chunks.count; i++)
			assert_memory_equal(&alone->chunks.items[i], &together->chunks.items[i],
					    offsetof(struct chunk, heads));
		describe_records(alone, &text);
		assert_records(together, output_text(&text));
	}
}

TEST(every_prefix_of_a_compressed_file_reads)
{
	CLEANUP(output_deinit) struct output expected = OUTPUT_TO_MEMORY;
	CLEANUP(output_deinit) struct output file = OUTPUT_TO_MEMORY;
	AUTO(recipe) struct recipe *recipe = recipe_create();
	size_t complete = 0;

	recipe->compression = 1;
	add_random_history(recipe, 3, 6, &expected);
	read_back(recipe_write(recipe), &file);
	for (size_t size = 0; size < file.size; size++) {
		CLEANUP(output_deinit) struct output text = OUTPUT_TO_MEMORY;
		AUTO(recording) struct recording *recording = NULL;

		error_destroy(open_bytes(file.bytes, size, &recording));
		if (!recording)
			continue;
		describe_records(recording, &text);
		assert_true(text.size <= expected.size);
		assert_memory_equal(output_text(&text), expected.bytes, text.size);
		assert_int_equal(recording->notices.list.count, 1);
		complete += text.size == expected.size;
	}
	assert_true(complete > 100);
}

static struct writer *start_writer(struct recipe *recipe, int fd)
{
	struct writer *writer = NULL;

	assert_ok(writer_create(&(struct writer_options){ fd, "out", false, recipe->compression,
							  &recipe->schema, &recipe->header },
				&writer));
	return writer;
}

static int create(const char *name)
{
	return open(test_path(name), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
}

TEST(a_writer_that_is_killed_leaves_what_it_flushed_and_repair_completes_it)
{
	for (int compression = 0; compression < 2; compression++) {
		CLEANUP(output_deinit) struct output expected = OUTPUT_TO_MEMORY;
		AUTO(recipe) struct recipe *recipe = recipe_create();
		AUTO_CLOSE int fd = create("killed"), copy = create("copy");

		recipe->compression = compression;
		recipe_event(recipe, "named early", NULL);
		add_random_history(recipe, 1, 20, &expected);
		AUTO(writer) struct writer *writer = start_writer(recipe, fd);

		assert_ok(writer_append(writer, recipe->records.bytes, recipe->records.size));
		assert_ok(writer_flush(writer));
		assert_ok(writer_append(writer, recipe->records.bytes, recipe->records.size));
		AUTO(recording) struct recording *killed = open_path(test_path("killed"), 0);

		assert_true(killed->form.unfinished);
		assert_records(killed, output_text(&expected));
		assert_ok(recording_repair(killed, (struct writer_options){ copy },
					   &(struct progress){ 0 }));
		AUTO(recording) struct recording *repaired = open_path(test_path("copy"), 0);

		assert_int_equal(repaired->notices.list.count, 0);
		assert_string_equal(repaired->schema.events.items[0]->name, "named early");
		assert_records(repaired, output_text(&expected));
	}
}

TEST(a_damaged_frame_costs_only_its_own_records)
{
	CLEANUP(output_deinit) struct output file = OUTPUT_TO_MEMORY;
	AUTO(recipe) struct recipe *recipe = recipe_create();
	AUTO(recording) struct recording *recording = NULL;
	AUTO_CLOSE int fd = create("frames");
	uint64_t ends[3];

	recipe->compression = 1;
	recipe_sample(recipe, AT(1), PID(7), TID(7), STACK(0x10));
	AUTO(writer) struct writer *writer = start_writer(recipe, fd);

	for (size_t i = 0; i < ARRAY_SIZE(ends); i++) {
		assert_ok(writer_append(writer, recipe->records.bytes, recipe->records.size));
		assert_ok(writer_flush(writer));
		ends[i] = writer_totals(writer).written_bytes;
	}
	assert_ok(writer_finish(writer, NULL));
	read_back(test_path("frames"), &file);
	file.bytes[ends[1] - 1] ^= 1;
	assert_ok(open_bytes(file.bytes, file.size, &recording));
	assert_int_equal(recording->totals.samples, 2);
	assert_int_equal(recording->form.damage.items[0].offset, ends[0]);
}

TEST(a_full_disk_gives_an_error_and_a_readable_file)
{
	CLEANUP(output_deinit) struct output expected = OUTPUT_TO_MEMORY;
	CLEANUP(output_deinit) struct output text = OUTPUT_TO_MEMORY;
	AUTO(recipe) struct recipe *recipe = recipe_create();
	AUTO_CLOSE int fd = create("full");
	struct rlimit before;

	add_random_history(recipe, 1, 200, &expected);
	AUTO(writer) struct writer *writer = start_writer(recipe, fd);

	assert_ok(writer_append(writer, recipe->records.bytes, recipe->records.size));
	assert_int_equal(getrlimit(RLIMIT_FSIZE, &before), 0);
	void (*handler)(int) = signal(SIGXFSZ, SIG_IGN);

	setrlimit(RLIMIT_FSIZE, &(struct rlimit){ 8001, before.rlim_max });
	struct error *error = writer_finish(writer, NULL);

	setrlimit(RLIMIT_FSIZE, &before);
	signal(SIGXFSZ, handler);
	assert_fails(error, ERROR_SYSTEM, "Free some space");
	assert_fails(writer_flush(writer), ERROR_SYSTEM, "cannot write out");
	AUTO(recording) struct recording *recording = open_path(test_path("full"), 0);

	describe_records(recording, &text);
	assert_true(recording->totals.samples > 20);
	assert_memory_equal(text.bytes, expected.bytes, text.size);
	assert_int_equal(recording->notices.list.count, 1);
}
