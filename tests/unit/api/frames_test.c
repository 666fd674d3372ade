/* What tells frames apart: their language and their function's id, in samples and in profiles. */
#include "public.h"
#include "support/dwarf_builder.h"
#include "support/recipe.h"

enum {
	TEXT = 0x10000 + BUILT_TEXT,
	OTHER_TEXT = 0x20000 + BUILT_TEXT,
};

/* Gives each frame a letter by its id, in the order in which they come, or a dot for id 0. */
struct lettering {
	uint64_t ids[16];
	char text[16];
	size_t count;
	char last;
};

static void add_letter(struct lettering *letters, const struct perfline_frame *frame)
{
	uint64_t id = perfline_frame_function_id(frame);
	char letter = id ? 0 : '.';

	assert_true(letters->count + 1 < sizeof(letters->text));
	assert_int_equal(perfline_frame_language(frame), PERFLINE_LANGUAGE_NONE);
	for (size_t i = 0; !letter && i < letters->count; i++)
		if (letters->ids[i] == id)
			letter = letters->text[i];
	letters->ids[letters->count] = id;
	letters->text[letters->count++] = letter ?: ++letters->last;
}

/* Of the recipe's only sample. */
static void assert_functions(struct recipe *recipe, uint64_t flags, const char *expected)
{
	struct perfline_recording_options opening = { sizeof(opening), .symfs = test_path("") };
	struct perfline_samples_options listing = { sizeof(listing), flags };
	struct perfline_profile_options summing = { sizeof(summing), .frame_flags = flags };
	struct lettering of_sample = { .last = 'a' - 1 }, of_stack = of_sample;
	struct perfline_recording *recording;
	struct perfline_samples *samples;
	struct perfline_profile *profile;
	const struct perfline_sample *sample;
	const struct perfline_frame *frame;

	assert_done(perfline_recording_open(recipe_write(recipe), &opening, &recording));
	assert_done(perfline_samples_create(recording, &listing, &samples));
	assert_done(perfline_samples_next(samples, &sample));
	for (size_t i = 0; (frame = perfline_sample_frame_at(sample, i)); i++)
		add_letter(&of_sample, frame);
	assert_done(perfline_profile_create(recording, &summing, &profile));
	const struct perfline_stack *stack = perfline_profile_stack_at(profile, 0);

	for (size_t i = 0; (frame = perfline_stack_frame_at(stack, i)); i++)
		add_letter(&of_stack, frame);
	assert_string_equal(of_sample.text, expected);
	assert_string_equal(of_stack.text, expected);
	perfline_profile_destroy(profile);
	perfline_samples_destroy(samples);
	perfline_recording_destroy(recording);
}

static struct recipe *start_app(void)
{
	struct recipe *recipe = recipe_create();

	recipe_exec(recipe, AT(1), PID(7), "app");
	recipe_map(recipe, AT(2), PID(7), 0x10000, 0x11000, "/app");
	recipe_map(recipe, AT(3), PID(7), 0x20000, 0x21000, "/lib.so");
	return recipe;
}

TEST(public_namesakes_have_their_own_ids)
{
	static const struct built_symbol symbols[] = {
		{ "parse", BUILT_TEXT, 0x10, STB_LOCAL, STT_FUNC },
		{ "parse", BUILT_TEXT + 0x10, 0x10, STB_LOCAL, STT_FUNC },
		{ "_Z4readi", BUILT_TEXT + 0x20, 0x10, STB_GLOBAL, STT_FUNC },
		{ "_Z4readd", BUILT_TEXT + 0x30, 0x10, STB_GLOBAL, STT_FUNC },
		{ 0 },
	};
	AUTO(recipe) struct recipe *recipe = start_app();
	struct elf_builder builder = { 0 };

	built_begin(&builder, NULL);
	built_symbols(&builder, SHT_SYMTAB, symbols);
	built_finish(&builder, "app");
	built_program("lib.so", NULL, "parse");
	recipe_sample(recipe, AT(4), PID(7), TID(7),
		      STACK(TEXT + 2, TEXT + 0x12, TEXT + 8, TEXT + 0x22, TEXT + 0x32, TEXT + 0x28,
			    OTHER_TEXT + 2, 0x90000, TEXT + 0x18));
	assert_functions(recipe, 0, "abacdce.b");
}

TEST(a_public_inlined_function_has_one_id_wherever_it_is_met)
{
	AUTO(recipe) struct recipe *recipe = start_app();

	built_with_dwarf((struct elf_builder){ 0 }, "app", 5, 0);
	recipe_sample(recipe, AT(4), PID(7), TID(7), STACK(TEXT + 0x12, TEXT + 2, TEXT + 0x15));
	assert_functions(recipe, PERFLINE_FRAME_INLINES, "abbab");
}
