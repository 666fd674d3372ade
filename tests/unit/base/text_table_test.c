#include "base/formats/text_table.h"

#include <errno.h>

#include "support/test.h"

#define CELLS(...) ((const char *const[]){ __VA_ARGS__, NULL })

static void assert_printed(struct text_table *table, const char *const *cells, const char *wanted)
{
	CLEANUP(output_deinit) struct output text = OUTPUT_TO_MEMORY;

	for (; *cells; cells++)
		text_table_add(table, *cells);
	text_table_print(table, &text);
	assert_string_equal(output_text(&text), wanted);
}

TEST(text_table_aligns_escaped_cells_and_pads_no_end)
{
	struct text_column columns[] = {
		{ "N", 2 }, { "Gone", .hidden = true }, { "Name", .left = true }, { "X" }
	};

	assert_printed(&TEXT_TABLE(columns), CELLS("1", "a", "a\033b", "x", "100", "b", "c", ""),
		       "  N  Name    X\n"
		       "  1  a\\x1bb  x\n"
		       "100  c\n");
}

TEST(text_table_lets_a_long_cell_push_the_rest_along)
{
	struct text_column columns[] = { { .most = 3, .left = true }, { .left = true } };

	assert_printed(&TEXT_TABLE(columns), CELLS("a", "1", "longer", "2"), "a    1\nlonger  2\n");
}

TEST(text_table_fits_a_line_and_cuts_between_characters)
{
	struct text_column columns[] = { { .gives_way_to = 5, .left = true },
					 { .width = 6, .left = true } };
	struct text_table table = TEXT_TABLE(columns);

	table.line_width = 14;
	assert_printed(&table, CELLS("\u00e9\u00e9\u00e9\u00e9abcdef", "ab\tcdefg", "a", "fitted"),
		       "\u00e9\u00e9\u00e9...  ab...\n"
		       "a       fitted\n");
}

TEST(text_table_styles_take_no_room)
{
	struct text_column columns[] = { { "Two" } };
	struct text_table table = TEXT_TABLE(columns);

	table.style = "2";
	assert_printed(&table, CELLS("a"), "Two\n  \033[2ma\033[0m\n");
}

TEST(text_table_hands_its_failure_to_the_output)
{
	CLEANUP(output_deinit) struct output text = OUTPUT_TO_MEMORY;
	struct text_column columns[] = { { "A" } };
	struct text_table table = TEXT_TABLE(columns);

	output_fail(text_table_cell(&table), ENOMEM);
	text_table_print(&table, &text);
	assert_int_equal(text.errno_value, ENOMEM);
}
