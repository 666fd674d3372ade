#include "analysis/model/execs.h"

#include <stdatomic.h>

#include "analysis/model/model.h"
#include "base/text.h"

#define NO_RECORD SIZE_MAX
/* Each event that asks for a record gets its own copy, with its own timestamp. */
#define REPEAT_WINDOW NS_PER_MS
/* Longer than this between two mappings, and they are not of one execve. */
#define EXECVE_WINDOW (100 * NS_PER_MS)

enum {
	/* The program, maybe in two parts, an executable stack, the interpreter and the vdso. */
	MAPPINGS_TO_LOOK_AT = 5,
	NAME_LENGTH = 15,
};

/* A COMM that may be an exec. */
struct candidate {
	size_t record;
	struct when when;
	_Atomic uint64_t first_user_sample;
};

struct judge {
	const struct recording *recording;
	const struct record *records;
	uint8_t *verdicts;
	/* For each record, its thread's next and previous one that tells anything here. */
	size_t *next;
	size_t *previous;
	VECTOR(struct candidate) candidates; /* by tid, then time */
};

static bool is_evidence(const struct record *record)
{
	/* The recorder has judged those itself. */
	if (record_maps_user_code(record) && record->misc & WIRE_MISC_AFTER_LOSS)
		return false;
	return record->type == WIRE_RECORD_COMM || record->type == WIRE_RECORD_FORK ||
	       record->type == WIRE_RECORD_EXIT || record_maps_user_code(record);
}

static bool tell_the_same(const struct record *a, const struct record *b)
{
	if (a->type != b->type || a->misc != b->misc)
		return false;
	if (a->type == WIRE_RECORD_COMM)
		return !strcmp(a->comm.name, b->comm.name);
	if (a->type == WIRE_RECORD_FORK || a->type == WIRE_RECORD_EXIT)
		return a->task.pid == b->task.pid && a->task.parent_tid == b->task.parent_tid;
	return a->mmap.start == b->mmap.start && a->mmap.length == b->mmap.length &&
	       a->mmap.offset == b->mmap.offset && !strcmp(a->mmap.path, b->mmap.path);
}

static bool repeats(const struct record *record, const struct record *earlier)
{
	uint64_t gap = record->origin.time - earlier->origin.time;
	bool other_event = record->origin.event != earlier->origin.event;

	return (!gap || (other_event && gap < REPEAT_WINDOW)) && tell_the_same(record, earlier);
}

static struct error *link_threads(struct judge *judge)
{
	CLEANUP(map_deinit) struct map latest = { 0 };

	for (size_t i = 0; i < judge->recording->lifecycle.count; i++) {
		const struct record *record = &judge->records[i];

		judge->next[i] = judge->previous[i] = NO_RECORD;
		if (!record->origin.time || !is_evidence(record))
			continue;
		struct map_entry *last = map_insert(&latest, (uint32_t)record_subject(record).tid);

		TRY_ALLOC(last);
		if (last->value) {
			size_t before = (size_t)last->value - 1;

			if (repeats(record, &judge->records[before])) {
				judge->verdicts[i] = VERDICT_REPEAT;
				continue;
			}
			judge->next[before] = i;
			judge->previous[i] = before;
		}
		last->value = i + 1;
	}
	return NULL;
}

/* perf 3.16 and simpleperf get the flag without asking for it. */
static bool flags_execs(const struct recording *recording)
{
	vector_for_each(event, &recording->schema.events)
		if (attr_has(&(*event)->attr, ATTR_COMM_EXEC))
			return true;
	vector_for_each(record, &recording->lifecycle)
		if (record->type == WIRE_RECORD_COMM && record->misc & WIRE_MISC_COMM_EXEC)
			return true;
	return false;
}

static const struct record *mapping_at(const struct judge *judge, size_t index)
{
	if (index == NO_RECORD || !record_maps_user_code(&judge->records[index]))
		return NULL;
	return &judge->records[index];
}

static int compare_candidates(const void *left, const void *right)
{
	const struct candidate *a = left, *b = right;

	return a->when.tid != b->when.tid ? COMPARE(a->when.tid, b->when.tid)
					  : COMPARE(a->record, b->record);
}

static struct error *find_candidates(struct judge *judge)
{
	for (size_t i = 0; i < judge->recording->lifecycle.count; i++) {
		const struct record *record = &judge->records[i];
		const struct record *mapping = mapping_at(judge, judge->next[i]);

		if (record->type != WIRE_RECORD_COMM || record->comm.pid != record->comm.tid ||
		    !mapping)
			continue;
		/* simpleperf stamps all that it reads of a process from /proc with one time. */
		if (judge->recording->header.from_simpleperf &&
		    mapping->origin.time == record->origin.time)
			continue;
		TRY_ALLOC(vector_push(&judge->candidates,
				      (struct candidate){ i, record_subject(record), TIME_NEVER }));
	}
	vector_sort(&judge->candidates, compare_candidates);
	return NULL;
}

static void note_user_sample(struct judge *judge, const struct origin *origin)
{
	struct candidate *candidates = judge->candidates.items;
	size_t low = PARTITION_POINT(judge->candidates.count, i,
				     candidates[i].when.tid == origin->tid
					     ? candidates[i].when.time <= origin->time
					     : candidates[i].when.tid < origin->tid);

	if (!low || candidates[low - 1].when.tid != origin->tid)
		return;
	_Atomic uint64_t *first = &candidates[low - 1].first_user_sample;

	for (uint64_t seen = atomic_load(first); origin->time < seen;)
		if (atomic_compare_exchange_weak(first, &seen, origin->time))
			break;
}

static struct error *find_user_samples(void *context, UNUSED size_t chunk, UNUSED unsigned worker,
				       struct record_walk walk)
{
	struct judge *judge = context;
	struct raw_record raw;
	struct origin origin;

	while (record_walk_next(&walk, &raw))
		if (raw.type == WIRE_RECORD_SAMPLE &&
		    (raw.misc & WIRE_MISC_CPUMODE_MASK) == WIRE_MISC_USER &&
		    origin_decode(&judge->recording->schema, &raw, &origin))
			note_user_sample(judge, &origin);
	return NULL;
}

static bool is_vdso(const struct record *mapping)
{
	return text_starts_with(mapping->mmap.path, "[vdso");
}

static bool is_interpreter(const struct record *mapping)
{
	const char *name = text_base_name(mapping->mmap.path);

	if (text_starts_with(name, "ld-") || text_starts_with(name, "ld.") ||
	    text_starts_with(name, "ld64."))
		return strstr(name, ".so");
	return !strcmp(name, "linker") || !strcmp(name, "linker64");
}

static bool is_file(const struct record *mapping)
{
	return mapping->mmap.path[0] == '/' && mapping->mmap.path[1] != '/';
}

static enum verdict judge_candidate(const struct judge *judge, const struct candidate *candidate)
{
	const char *name = judge->records[candidate->record].comm.name;
	uint64_t until = atomic_load(&candidate->first_user_sample);
	size_t index = judge->next[candidate->record];
	unsigned files = 0;

	for (unsigned seen = 0; seen < MAPPINGS_TO_LOOK_AT; seen++, index = judge->next[index]) {
		const struct record *mapping = mapping_at(judge, index);

		if (!mapping || mapping->origin.time > until)
			break;
		if (is_vdso(mapping) || is_interpreter(mapping))
			return VERDICT_EXEC;
		if (is_file(mapping) && !files++ &&
		    !strncmp(text_base_name(mapping->mmap.path), name, NAME_LENGTH))
			return VERDICT_EXEC;
	}
	return files ? VERDICT_DOUBTFUL : VERDICT_AS_RECORDED;
}

static struct error *infer_execs(struct judge *judge, unsigned threads)
{
	TRY(find_candidates(judge));
	if (judge->candidates.count)
		TRY(recording_for_each_chunk(judge->recording, (struct chunk_loop){ threads },
					     find_user_samples, judge));
	vector_for_each(candidate, &judge->candidates)
		judge->verdicts[candidate->record] = (uint8_t)judge_candidate(judge, candidate);
	return NULL;
}

static bool is_exec(const struct judge *judge, size_t index)
{
	return judge->verdicts[index] == VERDICT_EXEC ||
	       judge->verdicts[index] == VERDICT_HIDDEN_EXEC ||
	       (judge->records[index].type == WIRE_RECORD_COMM &&
		judge->records[index].misc & WIRE_MISC_COMM_EXEC);
}

/* Only execve maps a vdso. Is there an exec to account for this one? */
static bool vdso_is_explained(const struct judge *judge, size_t index)
{
	for (unsigned seen = 0; seen <= MAPPINGS_TO_LOOK_AT; seen++) {
		index = judge->previous[index];
		if (index == NO_RECORD)
			return false;
		const struct record *mapping = mapping_at(judge, index);

		if (mapping && is_vdso(mapping))
			return false;
		if (is_exec(judge, index) || !mapping)
			return is_exec(judge, index);
	}
	return false;
}

/* Goes back from the vdso over the interpreter to the program, as far as they are there. */
static size_t start_of_image(const struct judge *judge, size_t vdso, size_t last_loss)
{
	for (size_t start = vdso;;) {
		size_t index = judge->previous[start];
		const struct record *mapping = mapping_at(judge, index);

		if (!mapping || !is_file(mapping) ||
		    (last_loss != NO_RECORD && index < last_loss) ||
		    judge->records[vdso].origin.time - mapping->origin.time > EXECVE_WINDOW)
			return start;
		if (start != vdso || !is_interpreter(mapping))
			return strstr(text_base_name(mapping->mmap.path), ".so") ? start : index;
		start = index;
	}
}

static void find_hidden_execs(struct judge *judge)
{
	size_t last_loss = NO_RECORD;

	for (size_t i = 0; i < judge->recording->lifecycle.count; i++) {
		const struct record *record = &judge->records[i];

		if (record->type == WIRE_RECORD_LOST)
			last_loss = i;
		else if (record->origin.time && judge->verdicts[i] != VERDICT_REPEAT &&
			 is_evidence(record) && record_maps_user_code(record) &&
			 record->mmap.pid == record->mmap.tid && is_vdso(record) &&
			 !vdso_is_explained(judge, i) &&
			 /* A process that simpleperf read from /proc has it all at one time. */
			 !(judge->recording->header.from_simpleperf && last_loss == NO_RECORD))
			judge->verdicts[start_of_image(judge, i, last_loss)] = VERDICT_HIDDEN_EXEC;
	}
}

struct error *execs_judge(const struct recording *recording, unsigned threads, uint8_t *verdicts)
{
	size_t count = recording->lifecycle.count;
	AUTO_FREE size_t *links = calloc(2 * count + 1, sizeof(*links));

	TRY_ALLOC(links);
	struct judge judge = { recording, recording->lifecycle.items, verdicts, links,
			       links + count };
	struct error *error = link_threads(&judge);

	if (!error && !flags_execs(recording))
		error = infer_execs(&judge, threads);
	if (!error && recording->totals.lost)
		find_hidden_execs(&judge);
	vector_deinit(&judge.candidates);
	return error;
}
