#include <inttypes.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/text.h"
#include "tui/screens/screen.h"

enum {
	SHIFT_STEP = 8
};

static const struct screen *const screens[SCREEN_COUNT] = {
	[SCREEN_FUNCTIONS] = &functions_screen, [SCREEN_FLAME] = &flame_screen,
	[SCREEN_TASKS] = &tasks_screen,		[SCREEN_CODE] = &code_screen,
	[SCREEN_NOTES] = &notes_screen,		[SCREEN_HELP] = &help_screen,
};

static void close_pages(struct browser *browser)
{
	vector_for_each(page, &browser->pages)
		code_page_deinit(page);
	vector_deinit(&browser->pages);
}

void browser_deinit(struct browser *browser)
{
	close_pages(browser);
	task_list_deinit(&browser->task_list);
	flame_deinit(&browser->flame);
	outline_deinit(&browser->outline);
	doubts_deinit(&browser->doubts);
	excerpt_deinit(&browser->excerpt);
}

void browser_say(struct browser *browser, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(browser->message, sizeof(browser->message), format, arguments);
	va_end(arguments);
}

struct error *browser_rescope(struct browser *browser)
{
	memset(browser->fresh, 0, sizeof(browser->fresh));
	return excerpt_fill(&browser->excerpt, browser->subject.profile, browser->subject.family,
			    &browser->scope);
}

struct error *browser_widen(struct browser *browser)
{
	if (*browser->scope.object)
		*browser->scope.object = '\0';
	else if (browser->scope.task.kind)
		browser->scope.task.kind = SORT_UNSET;
	else
		return NULL;
	return browser_rescope(browser);
}

static bool has_rows(const struct profile *profile, uint32_t event)
{
	vector_for_each(row, &profile->rows)
		if (profile_label_of(profile, row)->event == event)
			return true;
	return false;
}

/* The next event with samples, or else the same. */
static uint32_t event_after(const struct profile *profile, uint32_t event, bool backwards)
{
	size_t count = profile->events.count;

	for (size_t step = 1; step < count; step++) {
		uint32_t other = (uint32_t)((event + (backwards ? count - step : step)) % count);

		if (has_rows(profile, other))
			return other;
	}
	return event;
}

struct error *browser_show(struct browser *browser, const struct subject *subject)
{
	browser->subject = *subject;
	if (!subject->is_live && !has_rows(subject->profile, browser->scope.event))
		browser->scope.event = event_after(subject->profile, browser->scope.event, false);
	if (!browser->scope.time_spent)
		browser->scope.time_spent = subject->time_spent ?: TIME_SPENT_WALL;
	doubts_deinit(&browser->doubts);
	TRY(doubts_init(&browser->doubts, subject->profile));
	return browser_rescope(browser);
}

static struct error *freshen(struct browser *browser)
{
	const struct screen *screen = screens[browser->screen];

	if (!browser->fresh[browser->screen] && screen->load)
		TRY(screen->load(browser));
	browser->fresh[browser->screen] = true;
	return NULL;
}

static struct error *switch_event(struct browser *browser, bool backwards)
{
	uint32_t event = event_after(browser->subject.profile, browser->scope.event, backwards);

	if (event == browser->scope.event) {
		browser_say(browser, "no other event has samples");
		return NULL;
	}
	browser->scope.event = event;
	return browser_rescope(browser);
}

static struct error *switch_time_spent(struct browser *browser)
{
	enum time_spent held = browser->subject.time_spent, *shown = &browser->scope.time_spent;

	if (!browser->subject.profile->has_waits) {
		browser_say(browser, "there are no waits here: use `perfline record --off-cpu`");
		return NULL;
	}
	if (held == TIME_SPENT_CPU || held == TIME_SPENT_WAITING) {
		browser_say(browser, "only one kind of time was read: leave out --time-spent");
		return NULL;
	}
	*shown = *shown == TIME_SPENT_WALL ? TIME_SPENT_CPU : *shown + 1;
	return browser_rescope(browser);
}

static struct error *type_key(struct browser *browser, int key)
{
	char *search = browser->searches[browser->screen], bytes[MB_LEN_MAX];
	size_t length = strlen(search);

	browser->is_typing = key != INPUT_ENTER && key != INPUT_ESCAPE;
	if (key == INPUT_ENTER)
		return length ? screens[browser->screen]->search(browser, true) : NULL;
	if (key == INPUT_ESCAPE || key == CONTROL('u')) {
		length = 0;
	} else if (key == INPUT_BACKSPACE) {
		while (length && (search[--length] & 0xc0) == 0x80)
			continue;
	} else if (key >= ' ' && key < INPUT_UP) {
		size_t size = wcrtomb(bytes, (wchar_t)key, &(mbstate_t){ 0 });

		if (size < SEARCH_SIZE - length) {
			memcpy(search + length, bytes, size);
			length += size;
		}
	}
	search[length] = '\0';
	return screens[browser->screen]->search(browser, false);
}

static int without_aliases(int key)
{
	static const int aliases[][2] = {
		{ 'h', INPUT_LEFT },
		{ 'j', INPUT_DOWN },
		{ 'k', INPUT_UP },
		{ 'l', INPUT_RIGHT },
		{ 'g', INPUT_HOME },
		{ 'G', INPUT_END },
		{ CONTROL('f'), INPUT_PAGE_DOWN },
		{ CONTROL('b'), INPUT_PAGE_UP },
		{ INPUT_BACKSPACE, INPUT_ESCAPE },
		{ INPUT_HELP, '?' },
		{ 'f', 'p' },
	};

	for (size_t i = 0; i < ARRAY_SIZE(aliases); i++)
		if (key == aliases[i][0])
			return aliases[i][1];
	return key;
}

static void toggle_text(struct browser *browser, enum screen_id screen)
{
	if (browser->screen < SCREEN_NOTES)
		browser->behind_text = browser->screen;
	browser->screen = browser->screen == screen ? browser->behind_text : screen;
	browser->text.top = 0;
}

/* The keys that only set a field or two. False for any other. */
static bool handle_simple_key(struct browser *browser, int key)
{
	if (key >= '1' && key <= '3') {
		close_pages(browser);
		browser->screen = (enum screen_id)(key - '1');
		browser->shift = 0;
	} else if (key == '?' || key == 'i') {
		toggle_text(browser, key == '?' ? SCREEN_HELP : SCREEN_NOTES);
	} else if (key == 'Q' || (key == 'q' && browser->screen < SCREEN_CODE)) {
		browser->wants_quit = true;
	} else if (key == '>') {
		browser->shift += SHIFT_STEP;
	} else if (key == '<') {
		browser->shift -= MIN(browser->shift, SHIFT_STEP);
	} else if (key == 'p' && browser->subject.is_live) {
		browser->is_paused = !browser->is_paused;
	} else if (key == 'z' && browser->subject.is_live) {
		browser->wants_zero = true;
	} else {
		return false;
	}
	return true;
}

struct error *browser_handle_key(struct browser *browser, int key)
{
	const struct screen *screen = screens[browser->screen];

	*browser->message = '\0';
	TRY(freshen(browser));
	if (browser->is_typing)
		return type_key(browser, key);
	key = without_aliases(key);
	if (handle_simple_key(browser, key))
		return NULL;
	if (screen->search && (key == '/' || (key == INPUT_ESCAPE && *browser_search(browser)))) {
		TRY(type_key(browser, INPUT_ESCAPE));
		browser->is_typing = key == '/';
		return NULL;
	}
	if (key == 'n' && screen->search && *browser_search(browser))
		return screen->search(browser, true);
	if (key == 'w')
		return switch_time_spent(browser);
	if ((key == INPUT_TAB || key == INPUT_BACK_TAB) && browser->screen != SCREEN_CODE)
		return switch_event(browser, key == INPUT_BACK_TAB);
	return screen->handle_key(browser, key);
}

static void draw_title(const struct browser *browser, struct canvas *canvas)
{
	static const char *const tabs[] = { "1 Functions", "2 Flame", "3 Tasks" };
	struct pen pen = canvas_row(canvas, 0, STYLE_BAR);

	for (size_t i = 0; i < ARRAY_SIZE(tabs); i++)
		pen_printf(&pen, browser->screen == i ? "[%s]" : " %s ", tabs[i]);
	pen_printf(&pen, "  %s%s", browser->is_paused ? "PAUSED  " : "", browser->subject.title);
}

static void write_amounts(const struct browser *browser, struct output *text)
{
	static const char *const times[] = { [TIME_SPENT_CPU] = "CPU time",
					     [TIME_SPENT_WAITING] = "waiting time",
					     [TIME_SPENT_WALL] = "wall time" };
	const struct profile *profile = browser->subject.profile;
	const struct profile_event *event = &profile->events.items[browser->scope.event];
	struct amount total = browser->excerpt.total;

	output_string(text, profile_event_has_waits(profile, browser->scope.event)
				    ? times[browser->scope.time_spent]
				    : event->name);
	if (browser->subject.is_live)
		return;
	output_printf(text, ": %" PRIu64 " samples", total.samples);
	if (event->unit == UNIT_NANOSECONDS)
		output_printf(text, ", %s", text_duration(total.weight).text);
}

static void draw_scope(const struct browser *browser, struct canvas *canvas)
{
	CLEANUP(output_deinit) struct output text = OUTPUT_TO_MEMORY;
	const struct view_scope *scope = &browser->scope;
	const struct subject *subject = &browser->subject;
	struct pen pen = canvas_row(canvas, 1, STYLE_PLAIN);
	size_t notes = browser->doubts.list.count + subject->profile->notices.list.count +
		       (subject->notices ? subject->notices->list.count : 0);

	if (scope->event < subject->profile->events.count)
		write_amounts(browser, &text);
	if (scope->task.kind || *scope->object) {
		output_string(&text, "  only ");
		if (scope->task.kind)
			task_choice_write(&scope->task, &text);
		output_printf(
			&text, "%s%s (%.1f%%)", scope->task.kind && *scope->object ? ", " : "",
			scope->object,
			percent_of(browser->excerpt.total.weight, browser->excerpt.counted.weight));
	}
	if (*browser_search(browser))
		output_printf(&text, "  /%s", browser_search(browser));
	pen_output(&pen, &text, 0);
	pen.style = STYLE_NOTE;
	if (notes)
		pen_printf(&pen, "  %zu note%s (i)", notes, text_plural(notes));
}

struct error *browser_draw(struct browser *browser, struct canvas *canvas)
{
	const struct screen *screen = screens[browser->screen];
	struct pen status = canvas_row(canvas, canvas->height - 2, STYLE_PLAIN);

	browser->page = (size_t)MAX(canvas->height - BROWSER_OWN_ROWS - 1, 1);
	TRY(freshen(browser));
	TRY(screen->draw(browser, canvas, &status));
	draw_title(browser, canvas);
	draw_scope(browser, canvas);
	if (*browser->message) {
		status = canvas_row(canvas, canvas->height - 2, STYLE_NOTE);
		pen_text(&status, browser->message);
	}
	struct pen hints = canvas_row(canvas, canvas->height - 1, STYLE_BAR);

	if (browser->is_typing)
		pen_printf(&hints, "Search: %s_", browser_search(browser));
	else
		pen_printf(&hints, "? help  %s  %s", screen->hints,
			   browser->screen < SCREEN_CODE ? "q quit" : "");
	TRY_ALLOC(!canvas->failed);
	return NULL;
}
