#include "analysis/file/selection.h"

#include <inttypes.h>
#include <stdio.h>

#include "analysis/resolve/frames.h"
#include "base/text.h"

/* An entry of the cache is an object's id and 1, an offset, is_return and the verdict. */
enum {
	VERDICT_SLOTS = 1 << 16,
	VERDICT_OBJECT_BITS = 22,
	VERDICT_OFFSET_BITS = 40,
};

static struct error *bad_times(const char *times)
{
	return error_with_remedy(
		error_new(ERROR_ARGUMENT, "\"%s\" is not a span of time", times),
		"Give START,END in seconds as `perfline script` prints them (either may be left "
		"out),\nor shares of the recording, such as 0%%-10%% or 10%%/2.");
}

/* "10%", "10%/2" or "20%-30%" */
static bool parse_share(const char *text, struct time_span whole, struct time_span *span)
{
	char *end;
	double from = 0, to = strtod(text, &end);

	if (end == text || *end++ != '%')
		return false;
	if (*end == '/') {
		uint64_t slice;

		if (!text_to_number(end + 1, &slice) || !slice)
			return false;
		from = to * (double)(slice - 1);
		to *= (double)slice;
	} else if (*end == '-') {
		from = to;
		to = strtod(text = end + 1, &end);
		if (end == text || strcmp(end, "%") != 0)
			return false;
	} else if (*end) {
		return false;
	}
	if (!(from >= 0 && from < to && to <= 100))
		return false;
	double length = (double)(whole.last - whole.first);
	uint64_t first = whole.first + (uint64_t)(length * from / 100 + 0.5);
	uint64_t after = whole.first + (uint64_t)(length * to / 100 + 0.5);

	/* Waits and time that was not sampled reach beyond the samples, and the shares must add up.
	 */
	*span = (struct time_span){ from == 0 ? 0 : MAX(first, 1),
				    to == 100 ? TIME_NEVER : MAX(after, 1) - 1 };
	return true;
}

/* "START,END" */
static bool parse_seconds(char *text, struct time_span *span)
{
	const char *start = strsep(&text, ",");

	*span = (struct time_span){ 0, TIME_NEVER };
	if (*start && !text_to_duration(start, NS_PER_SECOND, &span->first))
		return false;
	if (text && *text && !text_to_duration(text, NS_PER_SECOND, &span->last))
		return false;
	return span->first <= span->last;
}

static struct error *parse_times(struct selection *selection, const struct recording *recording)
{
	const char *times = selection->filter.times;
	AUTO_FREE char *copy = strdup(times);
	bool in_shares = strchr(times, '%');
	char *rest = copy;
	const struct recording_totals *totals = &recording->totals;
	struct time_span sampled = { totals->first_sample_time, totals->last_sample_time };
	struct time_span whole = totals->samples ? sampled : recording->covered;

	TRY_ALLOC(copy);
	if (!recording->has_timestamps)
		return error_with_remedy(
			error_new(ERROR_ARGUMENT, "the recording has no timestamps"),
			"Leave out --time.");
	while (rest) {
		char *item = strsep(&rest, in_shares ? ", " : " ");
		struct time_span span;

		if (!*item)
			continue;
		if (!(in_shares ? parse_share(item, whole, &span) : parse_seconds(item, &span)))
			return bad_times(times);
		TRY_ALLOC(vector_push(&selection->spans, span));
	}
	return selection->spans.count ? NULL : bad_times(times);
}

struct counted_event event_counted_as(const struct filter *filter, const struct event *event)
{
	if (filter_lists_event(filter->events, event->logical_name))
		return (struct counted_event){ event->logical, event->logical_name };
	return (struct counted_event){ event->index, event->name };
}

/* A span of which nothing is left stays, with its first time after its last. */
static struct error *narrow_times(struct selection *selection, struct time_span chosen)
{
	if (!selection->spans.count)
		TRY_ALLOC(vector_push(&selection->spans, chosen));
	vector_for_each(span, &selection->spans)
		*span = (struct time_span){ MAX(span->first, chosen.first),
					    MIN(span->last, chosen.last) };
	return NULL;
}

static struct error *check_events(const struct filter *filter, const struct schema *schema)
{
	vector_for_each(event, &schema->events)
		if (filter_lists_event(filter->events, event_counted_as(filter, *event).name))
			return NULL;
	return error_with_remedy(
		error_new(ERROR_ARGUMENT, "the recording has no event \"%s\"", filter->events),
		"`perfline info` lists its events.");
}

static struct error *check_cpus(const struct schema *schema)
{
	vector_for_each(event, &schema->events)
		if ((*event)->attr.sample_type & WIRE_SAMPLE_CPU)
			return NULL;
	return error_with_remedy(error_new(ERROR_ARGUMENT, "the recording's samples name no CPU"),
				 "Record with --sample-cpu.");
}

struct error *selection_init(struct selection *selection, const struct filter *filter,
			     const struct analysis *analysis)
{
	const struct recording *recording = analysis->recording;

	*selection = (struct selection){ .filter = *filter, .host = recording->header.hostname };
	selection->by_label = filter->events || filter->hosts || filter->comms || filter->pids ||
			      filter->tids || filter->cpus || filter->time_spent;
	TRY(filter_check(filter));
	TRY(waiting_plan(analysis, filter->time_spent, &selection->waiting, &selection->by_spans));
	if (filter_is_by_code(filter))
		TRY_ALLOC(selection->verdicts = calloc(VERDICT_SLOTS, sizeof(uint64_t)));
	if (filter->events)
		TRY(check_events(filter, &recording->schema));
	if (filter->cpus)
		TRY(check_cpus(&recording->schema));
	if (filter->times)
		TRY(parse_times(selection, recording));
	return recording->has_chosen_span ? narrow_times(selection, recording->chosen) : NULL;
}

void selection_deinit(struct selection *selection)
{
	vector_deinit(&selection->spans);
	free(selection->verdicts);
}

bool selection_has_time(const struct selection *selection, uint64_t time)
{
	vector_for_each(span, &selection->spans)
		if (span->first <= time && time <= span->last)
			return true;
	return !selection->spans.count;
}

bool selection_has_chunk(const struct selection *selection, const struct chunk *chunk)
{
	vector_for_each(span, &selection->spans)
		if (span->first <= chunk->first_time && chunk->last_time <= span->last)
			return true;
	return !selection->spans.count;
}

uint64_t selection_next_edge(const struct selection *selection, uint64_t time)
{
	uint64_t edge = TIME_NEVER;

	vector_for_each(span, &selection->spans) {
		if (span->first > time)
			edge = MIN(edge, span->first);
		else if (span->last >= time)
			edge = MIN(edge, saturating_add(span->last, 1));
	}
	return edge;
}

static bool has_label(const struct selection *selection, const struct resolved_sample *resolved,
		      bool is_wait)
{
	const struct origin *origin = &resolved->sample->origin;
	struct profile_label label = {
		.activity = is_wait ? ACTIVITY_BLOCKED : ACTIVITY_RUNNING,
		.pid = origin->pid,
		.tid = origin->tid,
		.comm = resolved->moment.name,
		.host = selection->host,
		.cpu = origin->cpu,
	};

	return filter_has_label(&selection->filter, &label,
				event_counted_as(&selection->filter, origin->event).name);
}

bool filter_has_location(const struct filter *filter, struct location location, bool is_return)
{
	const char *object = location.object ? object_name(location.object) : "[unknown]";
	const char *path = location.object ? object_path(location.object) : object;
	struct location_frame frames[SOURCE_FRAMES_MAX];
	unsigned flags = filter_sees_inlined(filter) ? FRAMES_INLINES : 0;
	char address[24];

	/* An object that is not listed need not be loaded. */
	if (!filter_has_function(&(struct filter){ .objects = filter->objects }, object, path,
				 NULL))
		return false;
	if (!filter->symbols)
		return true;
	for (size_t i = location_frames(location, is_return, flags | FRAMES_BOUNDS, frames); i--;) {
		if (!frames[i].function.name) {
			snprintf(address, sizeof(address), "0x%" PRIx64, frames[i].function.start);
			frames[i].function.name = address;
		}
		if (filter_has_function(filter, object, path, &frames[i].function))
			return true;
	}
	return false;
}

static bool has_location(const struct selection *selection, struct location location,
			 bool is_return)
{
	uint64_t object = location.object ? object_id(location.object) + UINT64_C(1) : 0;

	if (!object || location.generation || object >> VERDICT_OBJECT_BITS ||
	    location.offset >> VERDICT_OFFSET_BITS)
		return filter_has_location(&selection->filter, location, is_return);
	uint64_t key = (object << VERDICT_OFFSET_BITS | location.offset) << 1 | is_return;
	uint64_t *slot = &selection->verdicts[hash_number(key) % VERDICT_SLOTS];
	uint64_t entry = __atomic_load_n(slot, __ATOMIC_RELAXED);

	if (entry >> 1 != key) {
		entry = key << 1 | filter_has_location(&selection->filter, location, is_return);
		__atomic_store_n(slot, entry, __ATOMIC_RELAXED);
	}
	return entry & 1;
}

struct error *selection_try_sample(const struct selection *selection, struct resolver *resolver,
				   const struct resolved_sample *resolved, bool *passes)
{
	const struct origin *origin = &resolved->sample->origin;
	bool is_wait = selection->by_spans && event_samples_switches(origin->event);

	*passes = selection_has_time(selection, origin->time) &&
		  (!selection->by_label || has_label(selection, resolved, is_wait));
	if (!*passes || !filter_is_by_code(&selection->filter))
		return NULL;
	struct resolved_sample whole = *resolved;

	if (is_wait)
		TRY(resolver_stack(resolver, &whole, 0));
	const struct stack_address *owner = sample_owner(&whole, is_wait);

	*passes = has_location(selection, address_location(&whole, owner), owner->is_return);
	return NULL;
}
