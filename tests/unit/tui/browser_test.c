#include "tui/browser.h"

#include "support/named_stacks.h"
#include "support/test.h"
#include "tui/live/recent.h"

struct view {
	struct profile *profile;
	struct family family;
	struct browser browser;
	struct canvas canvas;
	char text[80 * 24 + 25];
};

static void view_deinit(struct view *view)
{
	browser_deinit(&view->browser);
	canvas_deinit(&view->canvas);
	family_deinit(&view->family);
	profile_destroy(view->profile);
}

static void add(struct profile *profile, int32_t pid, int32_t tid, const char *name,
		const char *stack, uint64_t weight)
{
	struct profile_label label = profile_blank_label(0);

	label.process = label.image = (uint32_t)(label.pid = pid);
	label.task = (uint32_t)(label.tid = tid);
	label.comm = label.process_name = label.image_name = name;
	named_stacks_add_labelled(profile, label, stack, weight);
}

static void show(struct view *view, struct profile *profile)
{
	view->browser.outline.keys = DEFAULT_SORT_KEYS;
	assert_ok(
		browser_show(&view->browser, &(struct subject){ "test", profile, &view->family }));
	profile_destroy(view->profile);
	view->profile = profile;
}

/* make starts cc, which has two threads, and ld. The weights add up to 100. */
static void show_build(struct view *view)
{
	struct profile *profile = named_stacks_create();

	assert_ok(family_add(&view->family, (struct relative){ 1, PROFILE_NONE, 1, 0, "make" }));
	assert_ok(family_add(&view->family, (struct relative){ 2, 1, 2, 0, "cc" }));
	assert_ok(family_add(&view->family, (struct relative){ 4, 1, 4, 0, "ld" }));
	add(profile, 2, 2, "cc", "main parse parse parse lex", 50);
	add(profile, 2, 3, "cc", "main emit lex", 20);
	add(profile, 4, 4, "ld", "main link !write", 30);
	show(view, profile);
}

/* The screen after the keys, with each run of spaces as one. */
static const char *after(struct view *view, const char *keys)
{
	char *at = view->text;

	for (;; keys++) {
		assert_ok(canvas_reset(&view->canvas, 80, 24));
		assert_ok(browser_draw(&view->browser, &view->canvas));
		if (!*keys)
			break;
		assert_ok(browser_handle_key(&view->browser, *keys));
	}
	for (int i = 0; i < 80 * 24; i++) {
		char character = (char)view->canvas.cells[i].text[0];

		if (character != ' ' || (i && at[-1] != ' ' && at[-1] != '\n'))
			*at++ = character;
		if (i % 80 == 79)
			*at++ = '\n';
	}
	*at = '\0';
	return view->text;
}

TEST(the_table_sorts_and_searches)
{
	CLEANUP(view_deinit) struct view view = { 0 };

	show_build(&view);
	assert_contains(after(&view, ""), "> 70.00% 70.00% 2 + cc app lex");
	assert_contains(after(&view, "ss"), "> 0.00% 20.00% 0 + cc app emit");
	assert_contains(after(&view, "/WRI\n"), "> 30.00% 30.00% 1 + ld [kernel] [k] write");
	assert_null(strstr(view.text, "lex"));
	assert_contains(after(&view, "\033"), "lex");
	assert_contains(after(&view, "o/main\n"), "0.00% 100.00% 0 + app main");
}

TEST(callers_unfold_with_recursion_folded)
{
	CLEANUP(view_deinit) struct view view = { 0 };

	show_build(&view);
	assert_contains(after(&view, "+"), "called by \n50.00% + parse \n20.00% + emit");
	assert_contains(after(&view, "jjl"), "> 50.00% - parse \n50.00% main \n20.00% + emit");
	assert_contains(after(&view, "C/parse\ne"), "50.00% main \ncalls \n50.00% lex");
}

TEST(a_task_filters_the_other_screens)
{
	CLEANUP(view_deinit) struct view view = { 0 };

	show_build(&view);
	assert_contains(after(&view, "3"), "> 0.00% 100.00% 0 1 make \n70.00% 70.00% 2 2 cc \n"
					   "50.00% 50.00% 1 thread 2 cc \n"
					   "20.00% 20.00% 1 thread 3 cc \n30.00% 30.00% 1 4 ld");
	assert_contains(after(&view, "jjj\n"), "only thread 3 cc (20.0%)");
	assert_null(strstr(after(&view, "2"), "parse"));
	assert_contains(after(&view, "\033"), "parse");
	assert_contains(after(&view, "3g\n"), "only all from 1 make (100.0%)");
}

TEST(flame_boxes_are_as_wide_as_their_shares)
{
	CLEANUP(view_deinit) struct view view = { 0 };
	const struct flame *flame = &view.browser.flame;

	show_build(&view);
	assert_contains(after(&view, "2jjl"), "|parse >link |emit");
	assert_int_equal(flame->boxes.items[3].x, 40);
	assert_int_equal(flame->boxes.items[3].width, 24);
	assert_contains(after(&view, "+"), ">link \n|write");
	assert_int_equal(vector_last(&flame->boxes)->width, 80);
	assert_contains(after(&view, "-/emi\n"), "20.00% emit in app");
}

TEST(the_cursor_and_the_folds_outlast_a_new_profile)
{
	CLEANUP(view_deinit) struct view view = { 0 };
	struct profile *later = named_stacks_create();

	show_build(&view);
	after(&view, "j+");
	add(later, 5, 5, "as", "main first", 60);
	add(later, 5, 5, "as", "main second", 30);
	add(later, 4, 4, "ld", "main link !write", 10);
	show(&view, later);
	assert_contains(after(&view, ""), "> 10.00% 10.00% 1 - ld [kernel] [k] write \ncalled by");
}

TEST(any_keys_at_any_size_leave_no_control_character)
{
	static const char keys[] = "123hjklgG+- eCsodtKw/n?i<>\t\n\033maq\004\025";
	CLEANUP(view_deinit) struct view view = { 0 };
	uint64_t seed = 8;

	show_build(&view);
	add(view.profile, 9, 9, "\033]0;x\a", "main \033[2J\x9b\xff\xe4\xb8\xad", 40);
	for (int turn = 0; turn < 1500; turn++) {
		struct canvas *canvas = &view.canvas;

		if (turn % 300 == 0)
			assert_ok(browser_show(&view.browser, &view.browser.subject));
		assert_ok(browser_handle_key(&view.browser,
					     keys[test_random_below(&seed, sizeof(keys) - 1)]));
		assert_ok(canvas_reset(canvas, (int)test_random_below(&seed, 70),
				       (int)test_random_below(&seed, 10)));
		assert_ok(browser_draw(&view.browser, canvas));
		for (int i = 0; i < canvas->width * canvas->height; i++)
			if (canvas->cells[i].text[0] < ' ' || canvas->cells[i].text[0] > '~')
				fail_msg("turn %d shows a raw character", turn);
	}
}

TEST(what_has_faded_leaves_nothing_behind)
{
	struct recent old = { named_stacks_create() };
	AUTO(profile) struct profile *owned = old.profile;
	AUTO(recent) struct recent *sum = NULL;

	add(old.profile, 2, 2, "stays", "main hot", 800);
	add(old.profile, 3, 3, "goes", "main cold", 8);
	old.profile->rows.items[0].samples = UINT64_C(100) * RECENT_SAMPLE;
	old.profile->rows.items[1].samples = RECENT_SAMPLE;
	assert_ok(recent_create(&sum));
	assert_ok(recent_add(sum, &old, 1.0 / 64));
	assert_ok(recent_add(sum, &old, 1.0 / 64));
	assert_int_equal(sum->profile->rows.count, 1);
	assert_int_equal(sum->profile->rows.items->weight, 24);
	assert_int_equal(sum->profile->labels.count, 1);
	assert_int_equal(sum->profile->functions.count, 2);
}
