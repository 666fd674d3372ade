#include "analysis/aggregate/naming.h"

#include "base/output.h"
#include "profile/namesakes.h"
#include "symbols/runtime/functions.h"

enum {
	LOCATIONS_PER_JOB = 512,
	PREFETCH_DISTANCE = 8,
};

/* What the symbols know of a location. */
struct finding {
	const struct location_frame *frames;
	size_t count;
};

struct namer {
	struct naming *naming;
	const struct aggregate_options *options;
	const struct progress *progress;
	struct profile *profile;
	struct finding *findings;
	size_t jobs;
	struct {
		struct arena arena;
		char apart[CACHE_LINE];
	} workers[WORKERS_MAX];
	struct interner
		inlined_keys; /* by the addresses of their texts, which spares hashing those */
	VECTOR(uint32_t) inlined;
	/* Of the location before, since neighbours share them. */
	uint32_t object;
	uint32_t function;
	struct output address;
};

static struct error *look_up_some(void *context, size_t job, unsigned worker)
{
	struct namer *namer = context;
	/* From both ends in turn, so that two threads seldom wait for one object's tables. */
	size_t piece = job % 2 ? namer->jobs - 1 - job / 2 : job / 2;
	size_t end = MIN((piece + 1) * LOCATIONS_PER_JOB, namer->naming->locations.count);

	TRY(progress_report(namer->progress, "naming code", job, namer->jobs));
	for (size_t i = piece * LOCATIONS_PER_JOB; i < end; i++) {
		const struct stack_location *where = &namer->naming->locations.items[i].where;
		struct location_frame frames[SOURCE_FRAMES_MAX];
		struct finding *finding = &namer->findings[i];

		finding->count = location_frames(stack_location_in_code(where), where->is_return,
						 aggregate_frames_flags(namer->options), frames);
		TRY_ALLOC(finding->frames = arena_copy(&namer->workers[worker].arena, frames,
						       finding->count * sizeof(*frames)));
	}
	return NULL;
}

enum code_kind kind_of_code(const struct object *object)
{
	static const enum code_kind code_kinds[] = {
		[OBJECT_FILE] = CODE_USER,     [OBJECT_KERNEL] = CODE_KERNEL,
		[OBJECT_MODULE] = CODE_KERNEL, [OBJECT_VDSO] = CODE_USER,
		[OBJECT_JIT] = CODE_JIT,       [OBJECT_OTHER] = CODE_USER,
	};
	static const enum code_kind by_language[LANGUAGE_COUNT] = {
		[LANGUAGE_PYTHON] = CODE_PYTHON,
		[LANGUAGE_JAVA] = CODE_JAVA,
		[LANGUAGE_JAVASCRIPT] = CODE_JAVASCRIPT,
	};

	return object_kind(object) == OBJECT_RUNTIME ? by_language[object_language(object)]
						     : code_kinds[object_kind(object)];
}

static struct profile_object describe_object(const struct stack_location *where)
{
	struct profile_object object = { "[unknown]", "[unknown]", .kind = CODE_UNMAPPED };

	if (where->object)
		return (struct profile_object){ object_path(where->object),
						object_name(where->object),
						object_build_id(where->object),
						kind_of_code(where->object) };
	if (where->kind == LOCATION_UNMAPPED_KERNEL) {
		object.kind = CODE_KERNEL;
		object.doubt_cause = "the recording does not say where the kernel's code lies";
		object.doubt_remedy = "record as root, or with kernel.kptr_restrict=0";
	} else if (where->kind == LOCATION_CODE) {
		object.doubt_cause = "they lie in no known mapping";
		object.doubt_remedy = "code without frame pointers needs --call-graph dwarf";
	}
	return object;
}

static struct error *explain_object(struct namer *namer, const struct stack_location *where)
{
	if (!where->object || namer->profile->objects.items[namer->object].doubt_cause)
		return NULL;
	struct profile_object object = describe_object(where);
	struct object_doubt doubt = object_doubt(where->object);

	object.doubt_cause = doubt.cause;
	object.doubt_remedy = doubt.remedy;
	return profile_add_object(namer->profile, object, &namer->object);
}

static struct error *add_real_function(struct namer *namer, const struct stack_location *where,
				       const struct function_names *names)
{
	struct profile_function function = profile_function_from(namer->object, names, false);
	struct output *address = &namer->address;

	if (location_stand_in(where->kind))
		function.name = location_stand_in(where->kind);
	function.named = function.name;
	if (!function.named) {
		address->size = 0;
		output_string(address, "0x");
		output_hex(address, function.start, 0);
		TRY_ALLOC(function.name = output_text(address));
		TRY(explain_object(namer, where));
	}
	return profile_add_function(namer->profile, function, &namer->function);
}

static struct error *add_frame(struct namer *namer, uint32_t function,
			       const struct stack_location *where,
			       const struct location_frame *source)
{
	struct profile_frame frame = { .function = function,
				       .line = source->line,
				       .file = source->file,
				       .offset = stack_location_code_offset(where) };
	uint32_t id;

	if (locations_are_functions(namer->options) &&
	    namer->profile->functions.items[function].named)
		frame.offset = namer->profile->functions.items[function].start;
	TRY(profile_add_frame(namer->profile, frame, &id));
	TRY_ALLOC(vector_push(&namer->naming->frames, id));
	return NULL;
}

static struct error *add_frames(struct namer *namer, const struct stack_location *where,
				const struct finding *finding)
{
	const struct location_frame *frame = finding->frames;

	for (uint32_t id; frame + 1 < finding->frames + finding->count; frame++) {
		const struct function_names *names = &frame->function;
		const uintptr_t key[] = { namer->object, (uintptr_t)names->name,
					  (uintptr_t)names->linkage_name, (uintptr_t)names->file,
					  names->line };

		TRY_ALLOC(interner_add(&namer->inlined_keys, key, sizeof(key), &id));
		if (id == namer->inlined.count) {
			TRY_ALLOC(vector_push(&namer->inlined, 0));
			TRY(profile_add_function(namer->profile,
						 profile_function_from(namer->object, names, true),
						 &namer->inlined.items[id]));
		}
		TRY(add_frame(namer, namer->inlined.items[id], where, frame));
	}
	return add_frame(namer, namer->function, where, frame);
}

static const struct function_names *real_function(const struct finding *finding)
{
	return &finding->frames[finding->count - 1].function;
}

static bool same_symbol(const struct function_names *a, const struct function_names *b)
{
	return a->name && a->name == b->name && a->start == b->start;
}

static struct error *add_all(struct namer *namer)
{
	struct named_location *locations = namer->naming->locations.items;

	TRY_ALLOC(vector_reserve(&namer->profile->frames, namer->naming->locations.count));
	for (size_t i = 0; i < namer->naming->locations.count; i++) {
		const struct stack_location *where = &locations[i].where;
		const struct finding *finding = &namer->findings[i];
		bool same_object = i && where->object == locations[i - 1].where.object &&
				   where->kind == locations[i - 1].where.kind;

		if (i + PREFETCH_DISTANCE < namer->naming->locations.count)
			__builtin_prefetch(real_function(finding + PREFETCH_DISTANCE)->name);
		if (!same_object)
			TRY(profile_add_object(namer->profile, describe_object(where),
					       &namer->object));
		if (!same_object ||
		    !same_symbol(real_function(finding), real_function(finding - 1)))
			TRY(add_real_function(namer, where, real_function(finding)));
		locations[i].first = (uint32_t)namer->naming->frames.count;
		TRY(add_frames(namer, where, finding));
		locations[i].count = (uint32_t)namer->naming->frames.count - locations[i].first;
	}
	return NULL;
}

/* Declarations cost debug information, so without inline frames only namesakes get theirs. */
static struct error *tell_namesakes_apart(const struct namer *namer)
{
	const struct naming *naming = namer->naming;
	struct profile *profile = namer->profile;
	const struct profile_function *last = NULL;

	TRY(profile_tell_namesakes_apart(profile));
	vector_for_each(location, &naming->locations) {
		uint32_t frame = naming->frames.items[location->first + location->count - 1];
		struct profile_function *function =
			&profile->functions.items[profile->frames.items[frame].function];
		struct function_names names = { .start = function->start };
		bool is_alone = function->name == function->plain_name;

		if (function == last || function->file || !location->where.object ||
		    (is_alone && !namer->options->declarations))
			continue;
		last = function;
		function_find_declaration(location->where.object, &names, is_alone);
		TRY_ALLOC(!names.file ||
			  (function->file = interner_string(&profile->strings, names.file)));
		function->line = names.line;
	}
	return last ? profile_tell_namesakes_apart(profile) : NULL;
}

struct error *naming_run(struct naming *naming, const struct aggregate_options *options,
			 unsigned threads, const struct progress *progress, struct profile *profile)
{
	AUTO_FREE struct finding *findings = calloc(naming->locations.count + 1, sizeof(*findings));
	struct namer namer = {
		naming,	  options,
		progress, profile,
		findings, (naming->locations.count + LOCATIONS_PER_JOB - 1) / LOCATIONS_PER_JOB
	};

	TRY_ALLOC(findings);
	namer.address = OUTPUT_TO_MEMORY;
	struct error *error = workers_for_each(threads, namer.jobs, look_up_some, &namer);

	if (!error)
		error = add_all(&namer);
	if (!error && !options->perf_names)
		error = tell_namesakes_apart(&namer);
	interner_deinit(&namer.inlined_keys);
	vector_deinit(&namer.inlined);
	output_deinit(&namer.address);
	for (size_t i = 0; i < WORKERS_MAX; i++)
		arena_deinit(&namer.workers[i].arena);
	return error;
}
