#include "unit/format/by_hand.h"

#include <inttypes.h>

#include "support/seeds.h"
#include "support/test.h"

void hand_deinit(struct hand *hand)
{
	output_deinit(&hand->bytes);
}

void hand_put(struct hand *hand, const char *layout, const uint64_t *numbers, const char *text)
{
	for (; *layout; layout++) {
		if (*layout == 's') {
			output_string(&hand->bytes, text);
			output_repeat(&hand->bytes, 0, 8 - strlen(text) % 8);
			continue;
		}
		for (int width = *layout - '0', i = 0; i < width; i++)
			output_char(&hand->bytes,
				    (char)(*numbers >> 8 * (hand->big_endian ? width - 1 - i : i)));
		numbers++;
	}
}

void hand_append(struct hand *hand, const struct hand *other)
{
	output_bytes(&hand->bytes, other->bytes.bytes, other->bytes.size);
}

void hand_record(struct hand *hand, uint32_t type, uint16_t misc, const char *layout,
		 const uint64_t *numbers, const char *text)
{
	HAND(body, hand->big_endian);

	hand_put(&body, layout, numbers, text);
	hand_put(hand, "422", NUMBERS(type, misc, 8 + body.bytes.size), NULL);
	hand_append(hand, &body);
}

static void put_attr(struct hand *hand, const struct hand_event *event, size_t index, uint32_t size)
{
	size_t start = hand->bytes.size;
	uint64_t flags = 0;

	for (int bit = 0; bit < 64; bit++)
		flags |= (event->flags >> bit & 1) << (hand->big_endian ? 63 - bit : bit);
	hand_put(hand, "4488888448",
		 NUMBERS(WIRE_TYPE_SOFTWARE, size, index, 1000, event->sample_type,
			 event->read_format, flags, 0, 0, 0),
		 NULL);
	if (size >= 88)
		hand_put(hand, "888", NUMBERS(0, 0, event->regs), NULL);
	output_repeat(&hand->bytes, 0, start + size - hand->bytes.size);
}

static void put_magic(struct hand *file, const struct hand_file *form, uint64_t header_size)
{
	const char *magic = file->big_endian ? "2ELIFREP" : "PERFILE2";

	output_string(&file->bytes, form->version_1 ? "PERFFILE" : magic);
	hand_put(file, "8", &header_size, NULL);
}

static void put_feature_bits(struct hand *file, const struct hand_file *form)
{
	unsigned word_bits = form->narrow_longs ? 32 : 64;

	for (unsigned word = 0; word < 256 / word_bits; word++) {
		uint64_t bits = !word && form->hostname ? 1 << 3 : 0;

		if (form->empty_feature && form->empty_feature / word_bits == word)
			bits |= UINT64_C(1) << form->empty_feature % word_bits;
		hand_put(file, form->narrow_longs ? "4" : "8", &bits, NULL);
	}
}

static void put_features(struct hand *file, const struct hand_file *form)
{
	uint64_t start = file->bytes.size + 16 * (!!form->hostname + !!form->empty_feature);

	if (form->hostname)
		hand_put(file, "88", NUMBERS(start, 12), NULL);
	if (form->empty_feature)
		hand_put(file, "88", NUMBERS(start, 0), NULL);
	if (form->hostname)
		hand_put(file, "4s", NUMBERS(8), form->hostname);
}

static void put_pipe_head(struct hand *file, const struct hand_file *form, size_t count,
			  uint32_t size)
{
	put_magic(file, form, 16);
	/* Its size is not a multiple of 8, as in perf before 6.12. */
	if (form->hostname)
		hand_record(file, WIRE_RECORD_FEATURE, 0, "84s", NUMBERS(3, 8), form->hostname);
	for (size_t i = 0; i < count; i++) {
		hand_put(file, "422",
			 NUMBERS(WIRE_RECORD_ATTR, 0, 8 + size + (form->events[i].id ? 8 : 0)),
			 NULL);
		put_attr(file, &form->events[i], i, size);
		hand_put(file, form->events[i].id ? "8" : "", &form->events[i].id, NULL);
	}
}

static void put_file_head(struct hand *file, const struct hand_file *form, size_t count,
			  uint32_t size, size_t data_size)
{
	uint64_t attrs = 104 + 8 * count;

	put_magic(file, form, 104);
	hand_put(file, "8888888",
		 NUMBERS(size + 16, attrs, count * (size + 16), attrs + count * (size + 16),
			 form->killed ? 0 : data_size, 0, 0),
		 NULL);
	put_feature_bits(file, form);
	for (size_t i = 0; i < count; i++)
		hand_put(file, "8", &form->events[i].id, NULL);
	for (size_t i = 0; i < count; i++) {
		put_attr(file, &form->events[i], i, size);
		hand_put(file, "88", NUMBERS(104 + 8 * i, form->events[i].id ? 8 : 0), NULL);
	}
}

size_t hand_file(struct hand *file, const struct hand_file *form, const struct hand *records)
{
	uint32_t size = form->attr_size ? form->attr_size : 96;
	size_t count = 0;

	while (count < ARRAY_SIZE(form->events) && form->events[count].sample_type)
		count++;
	if (form->pipe)
		put_pipe_head(file, form, count, size);
	else
		put_file_head(file, form, count, size, records->bytes.size);
	size_t first_record = file->bytes.size;

	hand_append(file, records);
	if (!form->pipe && !form->killed)
		put_features(file, form);
	test_seed("recording", file->bytes.bytes, file->bytes.size);
	return first_record;
}

struct error *open_bytes(const void *bytes, size_t size, struct recording **recording)
{
	/* ext4 takes a file that is emptied and written again to the disk at once. */
	unlink(test_path("hand.data"));
	return recording_open(
		&(struct recording_options){ .path = test_file("hand.data", bytes, size) },
		recording);
}

struct recording *hand_open(const struct hand_file *form, const struct hand *records)
{
	struct recording *recording = NULL;
	HAND(file, records->big_endian);

	hand_file(&file, form, records);
	assert_ok(open_bytes(file.bytes.bytes, file.bytes.size, &recording));
	return recording;
}

static void describe_sample(const struct sample *sample, struct output *text)
{
	output_printf(text, "sample %" PRIu32 " %" PRIx64 " x%" PRIu64, sample->origin.event->index,
		      sample->ip, sample->period);
	for (uint32_t i = 0; i < sample->callchain_length; i++) {
		uint64_t entry = sample->callchain[i];

		if (entry == WIRE_CONTEXT_USER || entry == WIRE_CONTEXT_KERNEL)
			output_string(text, entry == WIRE_CONTEXT_USER ? " user" : " kernel");
		else
			output_printf(text, " %" PRIx64, entry);
	}
}

static void describe_other(const struct record *record, struct output *text)
{
	output_string(text, record_type_name(record->type) ?: "unknown");
	if (record->type == WIRE_RECORD_COMM)
		output_printf(text, " %d %s", record->comm.tid, record->comm.name);
	if (record->type == WIRE_RECORD_FORK || record->type == WIRE_RECORD_EXIT)
		output_printf(text, " %d of %d", record->task.tid, record->task.parent_tid);
	if (record->type == WIRE_RECORD_MMAP || record->type == WIRE_RECORD_MMAP2)
		output_printf(text,
			      " %" PRIx64 "+%" PRIx64 " inode %" PRIu64 " prot %" PRIu32 " %s",
			      record->mmap.start, record->mmap.length, record->mmap.inode,
			      record->mmap.prot, record->mmap.path);
	if (record->type == WIRE_RECORD_LOST)
		output_printf(text, " %" PRIu64, record->lost.count);
}

static void describe_chunk(const struct schema *schema, const struct chunk *chunk,
			   struct record_walk walk, struct output *text)
{
	uint64_t samples = 0;
	struct raw_record raw;

	while (record_walk_next(&walk, &raw)) {
		struct sample sample;
		struct record record;
		bool is_sample = sample_decode(schema, &raw, &sample);

		if (!is_sample && !record_decode(schema, &raw, &record))
			continue;
		const struct origin *origin = is_sample ? &sample.origin : &record.origin;

		assert_true(origin->time >= chunk->first_time && origin->time <= chunk->last_time);
		output_printf(text, "%" PRIu64 " %d/%d ", origin->time, origin->pid, origin->tid);
		if (is_sample)
			describe_sample(&sample, text);
		else
			describe_other(&record, text);
		output_char(text, '\n');
		samples += is_sample;
	}
	assert_int_equal(samples, chunk->sample_count);
}

void describe_records(const struct recording *recording, struct output *text)
{
	CLEANUP(chunk_buffer_deinit) struct chunk_buffer buffer = { 0 };
	uint64_t next_position = 1;

	for (size_t i = 0; i < recording->chunks.count; i++) {
		struct record_walk walk;

		assert_ok(recording_read_chunk(recording, i, &buffer, &walk));
		assert_true(walk.position >= next_position);
		next_position = walk.position + (uint64_t)(walk.end - walk.at);
		describe_chunk(&recording->schema, &recording->chunks.items[i], walk, text);
	}
}

void check_records(const struct recording *recording, const char *expected, const char *file,
		   int line)
{
	CLEANUP(output_deinit) struct output text = OUTPUT_TO_MEMORY;

	describe_records(recording, &text);
	if (strcmp(output_text(&text), expected) != 0)
		fail_msg("%s:%d: the records are\n%.2000s\nand not\n%.2000s", file, line,
			 text.bytes, expected);
}
