/* Browses a live profile. When the recording ends, its last frame stays. */
#include <inttypes.h>
#include <stdio.h>

#include "base/clock.h"
#include "tui/display.h"

#define FIRST_INTERVAL (300 * NS_PER_MS)

enum {
	WAIT_MILLISECONDS = 50
};

struct watcher {
	struct live *live;
	struct display display;
	struct recent *latest;
	struct recent *shown; /* the same, unless it is paused */
	struct notices notices;
	bool has_ended;
	char title[96];
};

static void watcher_deinit(struct watcher *watcher)
{
	display_close(&watcher->display);
	if (watcher->shown != watcher->latest)
		recent_destroy(watcher->shown);
	recent_destroy(watcher->latest);
	notices_deinit(&watcher->notices);
}

static struct error *advance(struct watcher *watcher)
{
	struct browser *browser = &watcher->display.browser;
	struct recent *next;

	watcher->has_ended = live_ends_within(watcher->live, 0);
	if (watcher->has_ended)
		TRY(live_finish(watcher->live));
	TRY(live_advance(watcher->live, browser->wants_zero ? NULL : watcher->latest, &next));
	browser->wants_zero = false;
	if (watcher->latest != watcher->shown)
		recent_destroy(watcher->latest);
	watcher->latest = next;
	return NULL;
}

/* The command's output is not shown, so its status is the only sign that it failed. */
static void write_title(struct watcher *watcher)
{
	struct recorder *recorder = live_recorder(watcher->live);
	struct recorder_totals totals = recorder_totals(recorder);
	int status = watcher->has_ended ? recorder_exit_status(recorder) : 0;
	char failure[32];

	snprintf(failure, sizeof(failure), "ended with status %d", status);
	snprintf(watcher->title, sizeof(watcher->title),
		 "%s: %" PRIu64 " samples, %" PRIu64 " records lost",
		 status		      ? failure
		 : watcher->has_ended ? "ended"
				      : "live",
		 totals.samples, totals.lost);
}

static struct error *show_latest(struct watcher *watcher)
{
	struct recorder *recorder = live_recorder(watcher->live);
	AUTO(recent) struct recent *before = watcher->shown;
	struct subject subject = {
		.title = watcher->title,
		.profile = watcher->latest->profile,
		.family = &watcher->latest->family,
		.notices = &watcher->notices,
		.symbols = live_symbols(watcher->live),
		.is_live = true,
	};

	watcher->shown = watcher->latest;
	if (watcher->has_ended)
		TRY_ALLOC(recorder_take_notices(recorder, &watcher->notices));
	write_title(watcher);
	TRY(browser_show(&watcher->display.browser, &subject));
	return display_draw(&watcher->display);
}

struct error *tui_top(struct live *live, uint64_t interval, const struct tui_options *options)
{
	CLEANUP(watcher_deinit) struct watcher watcher = { live };
	const struct browser *browser = &watcher.display.browser;
	uint64_t due = clock_read(CLOCK_MONOTONIC) + MIN(interval, FIRST_INTERVAL);

	TRY_ALLOC(recorder_take_notices(live_recorder(live), &watcher.notices));
	TRY(recent_create(&watcher.latest));
	TRY(display_open(&watcher.display, options));
	if (options->on_screen)
		options->on_screen(live_recorder(live));
	while (!browser->wants_quit) {
		if (watcher.shown != watcher.latest && !browser->is_paused)
			TRY(show_latest(&watcher));
		TRY(display_step(&watcher.display, WAIT_MILLISECONDS));
		if (watcher.has_ended || browser->wants_quit ||
		    (clock_read(CLOCK_MONOTONIC) < due && !browser->wants_zero &&
		     !live_ends_within(live, 0)))
			continue;
		TRY(advance(&watcher));
		due = clock_read(CLOCK_MONOTONIC) + interval;
	}
	return NULL;
}
