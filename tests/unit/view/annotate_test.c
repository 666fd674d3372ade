#include "support/elf_builder.h"
#include "support/test.h"
#include "view/annotate/listing.h"

/* spin: subs x0, x0, #1; b.ne spin; bl done; an undefined word. done: ret */
static const uint32_t words[] = { 0xf1000400, 0x54ffffe1, 0x94000002, 0xffffffff, 0xd65f03c0 };

static void write_program(void)
{
	struct elf_builder builder = { .machine = EM_AARCH64 };

	built_begin(&builder, NULL);
	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		built_patch(&builder, BUILT_TEXT + 4 * i, words[i], 4);
	built_symbols(&builder, SHT_SYMTAB,
		      (struct built_symbol[]){ { "spin", BUILT_TEXT, 16, STB_GLOBAL, STT_FUNC },
					       { "done", BUILT_TEXT + 16, 4, STB_GLOBAL, STT_FUNC },
					       { 0 } });
	built_finish(&builder, "program");
}

static void add_samples(struct profile *profile, uint64_t offset, uint64_t samples)
{
	struct profile_function function = { .name = "spin", .start = BUILT_TEXT, .named = true };
	struct profile_frame frame = { .offset = offset };
	uint32_t id;
	struct profile_row row = { &id, .depth = 1, .samples = samples, .weight = samples };

	assert_ok(profile_add_event(profile, (struct profile_event){ "ticks" }, &id));
	assert_ok(profile_add_object(profile, (struct profile_object){ "/program", "program" },
				     &function.object));
	assert_ok(profile_add_function(profile, function, &frame.function));
	assert_ok(profile_add_frame(profile, frame, &id));
	assert_ok(profile_add_label(profile, profile_blank_label(0), &row.label));
	assert_ok(profile_add_row(profile, &row));
}

TEST(aarch64_code_gets_its_samples_and_its_targets)
{
	AUTO(symbols) struct symbols *symbols = test_symbols(TEST_SYMFS);
	AUTO(profile) struct profile *profile = NULL;
	AUTO_VECTOR struct annotate_choices choices = { 0 };
	CLEANUP(annotation_deinit) struct annotation annotation = { 0 };
	CLEANUP(output_deinit) struct output text = OUTPUT_TO_MEMORY;
	const struct annotate_options options = { 0 };

	write_program();
	test_object(symbols, (struct object_key){ "/program" }, NULL);
	assert_ok(profile_create(&profile));
	add_samples(profile, BUILT_TEXT + 4, 3);
	add_samples(profile, BUILT_TEXT + 12, 1);
	assert_ok(annotate_choose(profile, symbols, "spin", 0, 0, &choices));
	assert_ok(annotation_init(&annotation, choices.items, &options));
	assert_ok(annotation_print(&annotation, &options, &text));
	assert_contains(output_text(&text), "> 400400:  subs    x0, x0, #1\n");
	assert_contains(text.bytes, "75.00%       3     400404:  b.ne    #0x400400 <spin>\n");
	assert_contains(text.bytes, "400408:  bl      #0x400410 <done>\n");
	assert_contains(text.bytes, "25.00%       1     40040c:  (unknown)\n");
}
