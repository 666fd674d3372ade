#include "analysis/live/titles.h"

#include "analysis/live/clock.h"
#include "base/text.h"

/* Between two readings of a process. It doubles for as long as the process has no title. */
#define INTERVAL_MIN (50 * NS_PER_MS)
#define INTERVAL_MAX NS_PER_SECOND
/* A reading takes this much of the budget, of which a second's worth can be saved up. */
#define READING_COST (2 * NS_PER_MS)
/* By then a child has its own title, or has gone on to another program. */
#define FORK_DELAY (100 * NS_PER_MS)

enum {
	FORKS_MAX = 512
};

void title_reader_deinit(struct title_reader *reader)
{
	vector_deinit(&reader->forks);
	vector_deinit(&reader->readings);
}

static bool spend(struct title_reader *reader, uint64_t time)
{
	if (reader->spent_until > time)
		return false;
	reader->spent_until =
		MAX(reader->spent_until, time - MIN(time, NS_PER_SECOND)) + READING_COST;
	return true;
}

struct error *title_reader_note_sample(struct title_reader *reader, const struct image *image,
				       uint64_t time)
{
	int32_t pid = image->process->pid;
	struct title_watch *watch = &reader->watches[(uint32_t)pid % TITLE_WATCHES];
	bool is_known = watch->pid == pid && watch->image_start == image->start;

	if (LIKELY(is_known && time < watch->due) || !reader->proc || pid <= 0 ||
	    image->process->kernel_thread || !spend(reader, time))
		return NULL;
	struct title_reading reading = { { time, pid, pid } };
	bool was_read = proc_first_argument(reader->proc, pid, reading.text);
	uint64_t interval = is_known && !image->title_count ? 2 * watch->interval : INTERVAL_MIN;

	reading.ended = record_clock_now(reader->clock_offset);
	interval = MIN(interval, INTERVAL_MAX);
	*watch = (struct title_watch){ pid, image->start, reading.ended + interval, interval };
	TRY_ALLOC(!was_read || vector_push(&reader->readings, reading));
	return NULL;
}

struct error *title_reader_note_fork(struct title_reader *reader, struct when child)
{
	if (reader->proc && child.pid == child.tid && reader->forks.count < FORKS_MAX)
		TRY_ALLOC(vector_push(&reader->forks, child));
	return NULL;
}

/* So that a worker that only sleeps has its title too. */
static struct error *look_at_forks(struct title_reader *reader, const struct timeline *timeline)
{
	uint64_t now = reader->forks.count ? record_clock_now(reader->clock_offset) : 0;
	size_t kept = 0;

	vector_for_each(child, &reader->forks) {
		struct moment moment;

		if (now < child->time + FORK_DELAY)
			reader->forks.items[kept++] = *child;
		else if (timeline_moment(timeline, *child, &moment) &&
			 moment.image->end == TIME_NEVER)
			TRY(title_reader_note_sample(reader, moment.image, child->time));
	}
	reader->forks.count = kept;
	return NULL;
}

/* Other programs write into their arguments too: they split them, or hide a password. So only the
 * first one counts, and not if it was merely cut. It may have been a title when it was first read.
 */
static bool is_title(const struct image *image, const char *text)
{
	if (!image->arguments)
		return proc_looks_like_title(text);
	if (!text_starts_with(image->arguments, text))
		return true;
	return strlen(image->arguments) + 1 == image->arguments_size && proc_looks_like_title(text);
}

struct error *title_from_arguments(struct timeline *timeline, const struct image *image,
				   size_t *changes)
{
	char text[PROC_TITLE_SIZE];

	if (image->origin != IMAGE_RUNNING || image->title_count || !image->arguments)
		return NULL;
	*(char *)mempcpy(text, image->arguments, strnlen(image->arguments, sizeof(text) - 1)) =
		'\0';
	proc_trim_title(text);
	if (!is_title(image, text))
		return NULL;
	++*changes;
	return timeline_set_title(timeline, image->process->pid, image->start, text);
}

static struct error *deliver(const struct title_reading *reading, struct timeline *timeline,
			     size_t *changes)
{
	struct moment moment;

	if (!timeline_moment(timeline, reading->since, &moment) ||
	    moment.image->end <= reading->ended)
		return NULL;
	size_t before = moment.image->title_count;

	TRY(timeline_set_title(timeline, reading->since.pid, reading->since.time,
			       is_title(moment.image, reading->text) ? reading->text : ""));
	*changes += moment.image->title_count - before;
	return NULL;
}

struct error *title_reader_deliver(struct title_reader *reader, struct timeline *timeline,
				   uint64_t time, size_t *changes)
{
	size_t kept = 0;

	TRY(look_at_forks(reader, timeline));
	vector_for_each(reading, &reader->readings) {
		if (reading->ended > time)
			reader->readings.items[kept++] = *reading;
		else
			TRY(deliver(reading, timeline, changes));
	}
	reader->readings.count = kept;
	return NULL;
}
