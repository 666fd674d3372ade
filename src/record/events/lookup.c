#include "record/events/lookup.h"

#include "base/text.h"
#include "format/wire.h"
#include "record/events/catalog.h"
#include "record/events/generic.h"
#include "record/events/tracefs.h"

enum {
	BREAK_ON_READ = 1,
	BREAK_ON_WRITE = 2,
	BREAK_ON_EXECUTION = 4,
};

/* One typed event, taken apart. */
struct request {
	struct event_lookup *lookup;
	const struct event_text *text;
	char *name; /* the head, up to its first colon */
	char *rest; /* what followed that colon, or NULL */
	const char *modifiers;
	struct terms terms;
};

static void request_deinit(struct request *request)
{
	vector_deinit(&request->terms);
}

void event_lookup_deinit(struct event_lookup *lookup)
{
	pmus_deinit(&lookup->pmus);
	arena_deinit(&lookup->scratch);
}

static struct error *need_pmus(struct event_lookup *lookup)
{
	if (lookup->has_pmus)
		return NULL;
	lookup->has_pmus = true;
	return pmus_read(&lookup->pmus, lookup->sources->sysfs);
}

/* Appends `event`, with the request's terms and modifiers. `pmu` may be NULL. */
static struct error *add_event(struct request *request, const struct pmu *pmu,
			       const struct event_choice *event)
{
	struct event_choices *choices = request->lookup->choices;

	if (choices->list.count >= EVENTS_MAX)
		return error_new(ERROR_LIMIT, "more than %d events", EVENTS_MAX);
	TRY_ALLOC(vector_push(&choices->list, *event));
	struct event_choice *choice = vector_last(&choices->list);

	choice->leader = (uint32_t)choices->list.count - 1;
	if (pmu)
		TRY(pmu_read_cpus(pmu, choice));
	TRY(terms_apply(&request->terms, pmu, &request->lookup->scratch, choice));
	choice->name = arena_string(&choices->arena, choice->name ?: request->text->whole);
	TRY_ALLOC(choice->name);
	/* As in perf, guests are left out unless there are modifiers, which then decide. */
	attr_set(&choice->attr, ATTR_EXCLUDE_GUEST, !*request->modifiers);
	return modifiers_apply(request->modifiers, true, choice);
}

/* Takes what is left of the head as the modifiers. */
static struct error *take_modifiers(struct request *request)
{
	if (!request->rest)
		return NULL;
	if (!*request->rest)
		return error_new(ERROR_ARGUMENT, "nothing follows the colon");
	if (request->text->terms)
		return error_new(ERROR_ARGUMENT, "modifiers go after the last slash");
	request->modifiers = TAKE(request->rest);
	return NULL;
}

/* "cpu_core/cycles/u", for the events that "cycles:u" stands for on several PMUs. */
static struct error *name_after_pmu(struct request *request, const struct pmu *pmu,
				    const char *event, struct event_choice *choice)
{
	const char *terms = request->text->terms ?: "";

	choice->spread_over = pmu->type;
	TRY_ALLOC(choice->name =
			  arena_printf(&request->lookup->scratch, "%s/%s%s%s/%s", pmu->name, event,
				       *event && *terms ? "," : "", terms, request->modifiers));
	return NULL;
}

static struct error *add_generic_on(struct request *request, const struct event_attr *generic,
				    const struct pmu *core)
{
	const struct pmus *pmus = &request->lookup->pmus;
	struct event_choice event = { *generic };

	if (generic->type == WIRE_TYPE_RAW)
		event.attr.type = core->type;
	else
		event.attr.config |= (uint64_t)core->type << 32;
	if (pmus->core_count - pmus->offline_count > 1)
		TRY(name_after_pmu(request, core, request->name, &event));
	return add_event(request, core, &event);
}

static struct error *add_generic(struct request *request, const struct event_attr *generic)
{
	const struct pmus *pmus = &request->lookup->pmus;

	TRY(take_modifiers(request));
	if (generic->type != WIRE_TYPE_SOFTWARE)
		TRY(need_pmus(request->lookup));
	if (generic->type == WIRE_TYPE_SOFTWARE || pmus->core_count < 2 ||
	    pmus->core_count == pmus->offline_count)
		return add_event(request, NULL, &(struct event_choice){ *generic });
	vector_for_each(pmu, &pmus->list) {
		if (pmu->is_core && !pmu->is_offline)
			TRY(add_generic_on(request, generic, pmu));
	}
	return NULL;
}

static uint32_t parse_access(const char *text)
{
	uint32_t access = 0;

	for (; *text; text++) {
		const char *letters = "rwx", *letter = strchr(letters, *text);

		if (!letter || access >> (letter - letters) & 1)
			return 0;
		access |= 1U << (letter - letters);
	}
	return access;
}

/* "mem:ADDRESS[/LENGTH][:ACCESS][:MODIFIERS]" */
static struct error *add_breakpoint(struct request *request)
{
	struct event_attr attr = { .type = WIRE_TYPE_BREAKPOINT, .sample_period = 1 };
	char *length = strsep(&request->rest, ":");
	const char *address = strsep(&length, "/");

	if (!text_to_number(address, &attr.config1) ||
	    (length && (!text_to_number(length, &attr.config2) || !attr.config2)))
		return error_with_remedy(
			error_new(ERROR_ARGUMENT, "it is not a breakpoint"),
			"Write mem:ADDRESS[/LENGTH][:ACCESS], as in mem:0x4040/8:w.");
	attr.bp_type = BREAK_ON_READ | BREAK_ON_WRITE;
	if (request->rest && *request->rest && strchr("rwx", *request->rest))
		attr.bp_type = parse_access(strsep(&request->rest, ":"));
	if (!attr.bp_type)
		return error_new(ERROR_ARGUMENT, "a breakpoint's access is r, w, rw or x");
	if (!length)
		attr.config2 = attr.bp_type == BREAK_ON_EXECUTION ? sizeof(long) : 4;
	TRY(take_modifiers(request));
	return add_event(request, NULL, &(struct event_choice){ attr });
}

/* "SYSTEM:EVENT[:MODIFIERS]" */
static struct error *add_tracepoints(struct request *request)
{
	struct event_lookup *lookup = request->lookup;
	AUTO_VECTOR struct names names = { 0 };
	const char *event = strsep(&request->rest, ":");
	struct error *error =
		tracefs_find(lookup->sources, request->name, event, &lookup->scratch, &names);

	/* "cycels:u" is more likely a slip than a tracepoint. */
	if (!names.count && are_modifiers(event)) {
		error_destroy(error);
		return unknown_event(lookup->sources, request->name);
	}
	TRY(error);
	if (!names.count)
		return unknown_event(lookup->sources, request->text->head);
	TRY(take_modifiers(request));
	vector_for_each(name, &names) {
		struct event_choice choice = { .name = *name };

		TRY(tracefs_describe(lookup->sources, *name, &lookup->choices->arena, &choice));
		TRY(add_event(request, NULL, &choice));
	}
	return NULL;
}

typedef VECTOR(struct pmu) pmu_selection;

static struct error *select_by_name(const struct pmus *pmus, const char *name, pmu_selection *found)
{
	vector_for_each(pmu, &pmus->list) {
		bool exact = !strcmp(pmu->name, name);

		if (exact)
			found->count = 0;
		if (exact && pmu->is_offline)
			return error_with_remedy(
				error_new(ERROR_UNSUPPORTED, "%s has no CPU online", name),
				"Name the event without its PMU.");
		if (exact || (!pmu->is_offline && pmu_matches(pmu, name)))
			TRY_ALLOC(vector_push(found, *pmu));
		if (exact)
			break;
	}
	return NULL;
}

static struct error *select_by_alias(const struct pmus *pmus, const char *name,
				     pmu_selection *found)
{
	char terms[PMU_TEXT_SIZE];

	vector_for_each(pmu, &pmus->list) {
		if (!pmu->is_offline && pmu_find_alias(pmu, name, terms))
			TRY_ALLOC(vector_push(found, *pmu));
	}
	return NULL;
}

/* `alias` is "" where the PMUs themselves were named. */
static struct error *add_on_pmus(struct request *request, const pmu_selection *pmus,
				 const char *alias)
{
	TRY(take_modifiers(request));
	if (*alias)
		TRY_ALLOC(vector_push(&request->terms, (struct term){ alias, NULL }));
	vector_for_each(pmu, pmus) {
		struct event_choice event = { .attr.type = pmu->type };

		if (pmus->count > 1)
			TRY(name_after_pmu(request, pmu, alias, &event));
		TRY(add_event(request, pmu, &event));
	}
	return NULL;
}

static struct error *add_by_sysfs(struct request *request)
{
	struct event_lookup *lookup = request->lookup;
	AUTO_VECTOR pmu_selection found = { 0 };

	TRY(need_pmus(lookup));
	if (request->text->terms && !request->rest)
		TRY(select_by_name(&lookup->pmus, request->name, &found));
	if (found.count)
		return add_on_pmus(request, &found, "");
	if (!request->rest || are_modifiers(request->rest))
		TRY(select_by_alias(&lookup->pmus, request->name, &found));
	if (found.count)
		return add_on_pmus(request, &found, request->name);
	if (request->rest)
		return add_tracepoints(request);
	return unknown_event(lookup->sources, request->text->whole);
}

struct error *event_lookup_add(struct event_lookup *lookup, const struct event_text *text)
{
	CLEANUP(request_deinit) struct request request = { lookup, text, .modifiers = text->tail };
	struct event_attr generic = { 0 };

	TRY_ALLOC(request.rest = arena_string(&lookup->scratch, text->head));
	request.name = strsep(&request.rest, ":");
	if (text->terms)
		TRY(terms_split(text->terms, &lookup->scratch, &request.terms));
	if (request.rest && !strcmp(request.name, "mem"))
		return add_breakpoint(&request);
	if (!generic_event_find(request.name, &generic))
		return add_by_sysfs(&request);
	/* A system of tracepoints may be called like a cache or raw event: "node:", "r8169:". */
	if (request.rest && !are_modifiers(request.rest) &&
	    (generic.type == WIRE_TYPE_RAW || generic.type == WIRE_TYPE_HW_CACHE))
		return add_tracepoints(&request);
	return add_generic(&request, &generic);
}
