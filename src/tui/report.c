/* Browses a file, which is read on another thread so that the terminal answers meanwhile. */
#include <stdatomic.h>

#include "analysis/file/load.h"
#include "base/workers.h"
#include "profile/namesakes.h"
#include "tui/display.h"
#include "tui/terminal.h"

enum {
	LOADING_MILLISECONDS = 20,
	IDLE_MILLISECONDS = 500, /* in which a signal that came just before the wait is seen */
};

struct loader {
	struct analysis_options input;
	const struct aggregate_options *wanted;
	bool whole_names;
	const char *_Atomic stage;
	atomic_int percent; /* negative if unknown */
	atomic_bool is_cancelled;
	atomic_bool is_done;

	struct error *error;
	struct analysis *analysis;
	struct profile *profile;
	struct profile *leaves;
	struct family family;
};

static void loader_deinit(struct loader *loader)
{
	error_destroy(loader->error);
	family_deinit(&loader->family);
	profile_destroy(loader->leaves);
	profile_destroy(loader->profile);
	analysis_destroy(loader->analysis);
}

static bool note_progress(void *context, const char *stage, uint64_t done, uint64_t total)
{
	struct loader *loader = context;

	loader->stage = stage;
	loader->percent = total ? (int)percent_of(MIN(done, total), total) : -1;
	return !loader->is_cancelled;
}

static void *load(void *context)
{
	struct loader *loader = context;

	loader->error =
		load_profile(&loader->input, loader->wanted, &loader->analysis, &loader->profile);
	if (!loader->error && loader->analysis)
		loader->error =
			family_add_timeline(&loader->family, loader->analysis->model.timeline);
	if (!loader->error && !loader->whole_names)
		loader->error = profile_shorten_names(loader->profile);
	loader->is_done = true;
	return NULL;
}

static struct error *draw_progress(struct loader *loader, struct canvas *canvas)
{
	int percent = loader->percent;

	TRY(terminal_blank(canvas));
	struct pen pen = canvas_row(canvas, 0, STYLE_BAR);

	pen_printf(&pen, "Loading %s", loader->input.recording.path);
	pen = canvas_row(canvas, 2, STYLE_PLAIN);
	pen_printf(&pen, percent < 0 ? "%s" : "%s: %d%%", loader->stage, percent);
	pen = canvas_row(canvas, 3, STYLE_PLAIN);
	pen_take(&pen, canvas->width * percent / 100, STYLE_BAR);
	pen = canvas_row(canvas, canvas->height - 1, STYLE_BAR);
	pen_text(&pen, "q quit");
	terminal_show(canvas);
	return NULL;
}

static struct error *load_with_progress(struct loader *loader, struct display *display)
{
	struct error *error = NULL;
	pthread_t thread;

	TRY(thread_start(&thread, load, loader));
	while (!loader->is_done && !loader->is_cancelled) {
		error = draw_progress(loader, &display->canvas);
		int key = terminal_read(LOADING_MILLISECONDS);

		loader->is_cancelled = error || key == 'q' || key == 'Q' || key == TERMINAL_GONE;
	}
	/* A pipe may keep the loader waiting, and Ctrl-C should then work as ever. */
	if (loader->is_cancelled)
		display_close(display);
	pthread_join(thread, NULL);
	return loader->is_cancelled ? error : TAKE(loader->error);
}

static struct error *find_leaves(void *context, const struct profile **profile)
{
	struct loader *loader = context;
	struct aggregate_options needs = { loader->wanted->filter };

	/* These may name an inlined function, whose host is annotated whole. */
	needs.filter.symbols = NULL;
	if (!loader->leaves) {
		TRY(analysis_profile(loader->analysis, &needs, &loader->leaves));
		TRY(loader->whole_names ? NULL : profile_shorten_names(loader->leaves));
	}
	*profile = loader->leaves;
	return NULL;
}

struct error *tui_report(const struct analysis_options *input,
			 const struct aggregate_options *wanted, const struct tui_options *options)
{
	CLEANUP(loader_deinit)
	struct loader loader = { *input, wanted, options->annotate.whole_names, "opening", -1 };
	CLEANUP(display_close) struct display display = { 0 };

	loader.input.recording.progress = (struct progress){ note_progress, &loader };
	TRY(display_open(&display, options));
	TRY(load_with_progress(&loader, &display));
	if (loader.is_cancelled)
		return NULL;
	struct subject subject = {
		.title = input->recording.path,
		.profile = loader.profile,
		.family = &loader.family,
		.notices = loader.analysis ? &loader.analysis->notices : NULL,
		.symbols = loader.analysis ? loader.analysis->model.symbols : NULL,
		.leaves = find_leaves,
		.context = &loader,
		.time_spent = wanted->filter.time_spent,
	};

	TRY(browser_show(&display.browser, &subject));
	if (options->annotates)
		TRY(browser_annotate(&display.browser, options->symbol));
	TRY(display_draw(&display));
	while (!display.browser.wants_quit)
		TRY(display_step(&display, IDLE_MILLISECONDS));
	return NULL;
}
