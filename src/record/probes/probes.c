#include "record/probes/probes.h"

#include <fnmatch.h>

#include "base/containers/interner.h"
#include "base/spelling.h"
#include "base/text.h"
#include "format/parts/asked_names.h"
#include "record/probes/call_sites.h"
#include "record/probes/definitions.h"
#include "record/probes/files.h"
#include "symbols/find/capture.h"

enum {
	FUNCTIONS_MAX = 2000,
	CALL_SITE_PROBES_MAX = 1000, /* in each file */
};

struct probes {
	struct definitions definitions;
	struct probed_files files;
	struct disassembler *disassembler;
	struct interner probed; /* each function by its file and its start */
	struct extra_event events[3];
	struct output names;
	struct part names_part;
	struct arena arena;
};

/* One pattern in one file. */
struct probe_search {
	const char *pattern;
	struct object *object;
	struct spelling spelling;
	VECTOR(struct object_function) matches;
	VECTOR(struct object_function) cold_parts;
	bool has_mangled_names;
};

static void search_deinit(struct probe_search *search)
{
	vector_deinit(&search->matches);
	vector_deinit(&search->cold_parts);
}

static bool is_glob(const char *pattern)
{
	return strpbrk(pattern, "*?[");
}

static bool name_matches(const char *pattern, const char *name)
{
	size_t length = strlen(pattern);

	/* The compiler has made a variant of the whole function, and may have kept no other. */
	if (!strncmp(name, pattern, length) &&
	    (!name[length] || text_starts_with(name + length, ".isra.") ||
	     text_starts_with(name + length, ".constprop.") || name[length] == '@'))
		return true;
	return is_glob(pattern) && !fnmatch(pattern, name, 0);
}

/* As `app::Parser::run` is of `run`. */
static bool is_scoped_form(const char *name, const char *bare)
{
	size_t length = strlen(name), tail = strlen(bare) + 2;

	return length > tail && text_ends_with(name, bare) &&
	       text_starts_with(name + length - tail, "::");
}

static struct error *visit_function(void *context, const struct object_function *function)
{
	struct probe_search *search = context;
	const char *name = function->linkage_name;
	const char *shown = object_demangle(search->object, name);

	search->has_mangled_names |= shown != name;
	if (strstr(name, ".cold"))
		TRY_ALLOC(vector_push(&search->cold_parts, *function));
	else if (name_matches(search->pattern, name) || name_matches(search->pattern, shown))
		TRY_ALLOC(vector_push(&search->matches, *function));
	else if (is_scoped_form(shown, search->pattern))
		search->spelling = (struct spelling){ search->pattern, shown };
	else
		spelling_offer(&search->spelling, shown);
	return NULL;
}

static struct object_function cold_part_of(const struct probe_search *search, const char *name)
{
	vector_for_each(part, &search->cold_parts)
		if (text_starts_with(part->linkage_name, name) &&
		    text_starts_with(part->linkage_name + strlen(name), ".cold"))
			return *part;
	return (struct object_function){ 0 };
}

/* Whether no exception can pass through the file's functions, as far as files can tell. The C
 * library has handlers of its own, for cancelling threads, so those prove nothing there. */
static bool is_free_of_exceptions(const struct probes *probes, const struct probed_file *file,
				  const struct probe_search *search)
{
	bool knows_a_program = object_has_section(file->object, ".interp") &&
			       !object_has_section(file->object, ".gcc_except_table");

	if (search->has_mangled_names || knows_a_program)
		return !search->has_mangled_names;
	vector_for_each(other, &probes->files.list) {
		if ((*other)->is_program &&
		    object_has_section((*other)->object, ".gcc_except_table"))
			return false;
		knows_a_program |= (*other)->is_program;
	}
	return knows_a_program;
}

/* The kernel keeps one list of hooked returns for a thread, so with two stacks it sends a function
 * back to the wrong caller, or kills the program. */
static bool switches_stacks(const struct probes *probes, const struct probed_file *probed)
{
	static const char *const names[] = { "makecontext", "swapcontext", "sigaltstack" };
	struct symbol symbol;

	vector_for_each(file, &probes->files.list) {
		struct object *object = (*file)->object;

		if (*file != probed && !(*file)->is_default)
			continue;
		for (size_t i = 0; i < ARRAY_SIZE(names); i++)
			if (object_imports(object, names[i]) ||
			    ((*file)->is_program &&
			     object_find_function(object, names[i], &symbol)))
				return true;
	}
	return false;
}

static struct error *keep_name(struct probes *probes, const struct probed_function *function)
{
	const char *name = object_demangle(function->object, function->body.linkage_name);
	struct build_id file = object_captured_build_id(function->object);

	TRY_ALLOC(name = arena_substring(&probes->arena, name, strcspn(name, "@")));
	asked_name_write(&probes->names, &file, function->body.start, name);
	return output_flush(&probes->names);
}

/* Two probes on one instruction would fire in no known order, so they become one. */
static struct error *add_sites(struct probed_file *file, const struct probe_sites *sites)
{
	vector_for_each(site, sites) {
		struct map_entry *entry = map_insert(&file->sites, site->offset);

		TRY_ALLOC(entry);
		entry->value |= site->traits;
	}
	return NULL;
}

static struct error *define_sites(struct probes *probes, struct probed_file *file)
{
	AUTO_VECTOR struct probe_sites calls = { 0 };

	if (file->unhooked.count)
		TRY(find_call_sites(probes->disassembler, file->object, &file->unhooked,
				    CALL_SITE_PROBES_MAX, &calls));
	TRY(add_sites(file, &calls));
	map_for_each(site, &file->sites)
		TRY(definitions_add(&probes->definitions, file->path,
				    (struct probe_site){ site->key, (unsigned)site->value }));
	return NULL;
}

static struct error *probe_function(struct probes *probes, struct probed_file *file,
				    const struct probed_function *function)
{
	AUTO_VECTOR struct probe_sites sites = { 0 };
	const uint64_t key[] = { (uint64_t)file->fd, function->body.start };
	bool outlives_probes = false;
	uint32_t id;

	if (interner_find(&probes->probed, key, sizeof(key), &id))
		return NULL;
	TRY(place_probes(probes->disassembler, function, &sites, &outlives_probes));
	TRY_ALLOC(interner_add(&probes->probed, key, sizeof(key), &id));
	if (id >= FUNCTIONS_MAX)
		return error_with_remedy(
			error_new(ERROR_LIMIT, "--calls matches more than %d functions",
				  FUNCTIONS_MAX),
			"Narrow the pattern. `perfline report` shows which functions matter.");
	if (outlives_probes)
		TRY_ALLOC(map_insert(&file->unhooked, function->body.start));
	TRY(add_sites(file, &sites));
	return keep_name(probes, function);
}

/* What a request has come to, over all the files that were searched for it. */
struct outcome {
	size_t probed;
	size_t refused;
	const char *refusal; /* the first */
	struct spelling spelling;
};

static struct error *probe_in_file(struct probes *probes, struct probed_file *file,
				   struct outcome *outcome)
{
	CLEANUP(search_deinit)
	struct probe_search search = { outcome->spelling.typed, file->object, outcome->spelling };

	TRY(object_for_each_function(file->object, visit_function, &search));
	outcome->spelling = search.spelling;
	if (search.matches.count && object_has_section(file->object, ".gopclntab"))
		return error_with_remedy(error_new(ERROR_UNSUPPORTED,
						   "%s is a Go program, whose calls move between "
						   "threads and stacks",
						   file->name),
					 "Sample it instead, or use Go's own execution tracer.");
	/* Beside an IFUNC there may be an old version of the same name, which nothing calls. */
	vector_for_each(match, &search.matches)
		if (match->indirect && !is_glob(search.pattern))
			return error_with_remedy(
				error_new(
					ERROR_UNSUPPORTED,
					"cannot probe: %s only chooses among variants, which have "
					"names of their own",
					search.pattern),
				"`perfline report` shows which one runs. Or probe its caller.");

	bool may_hook = search.matches.count && is_free_of_exceptions(probes, file, &search) &&
			!switches_stacks(probes, file);

	vector_for_each(match, &search.matches) {
		struct probed_function function = { file->object, *match,
						    cold_part_of(&search, match->linkage_name),
						    may_hook };
		struct error *error = probe_function(probes, file, &function);

		if (error && error->kind != ERROR_UNSUPPORTED)
			return error;
		outcome->probed += !error;
		if (error && !outcome->refused++)
			outcome->refusal = arena_printf(
				&probes->arena, "%s %s",
				object_demangle(file->object, match->linkage_name), error->message);
		error_destroy(error);
	}
	return NULL;
}

static struct error *explain(const struct outcome *outcome, const char *where,
			     struct notices *notices)
{
	static const char instead[] = "Probe its caller, or a function that it calls.";
	const char *refusal = outcome->refusal ?: "it is not safe";

	if (outcome->probed && outcome->refused)
		TRY_ALLOC(notices_add(notices, NULL, "%zu matches of %s are left out; for one, %s",
				      outcome->refused, outcome->spelling.typed, refusal));
	if (outcome->probed)
		return NULL;
	if (outcome->refused)
		return error_with_remedy(error_new(ERROR_UNSUPPORTED, "cannot probe: %s", refusal),
					 instead);
	struct error *error = error_new(ERROR_NOT_FOUND, "there is no function %s in %s",
					outcome->spelling.typed, where);

	if (outcome->spelling.best)
		return error_with_remedy(error, "Did you mean %s?", outcome->spelling.best);
	return error_with_remedy(
		error, "It may be inlined or stripped. For one in a library, or in a program "
		       "that starts later, write FUNCTION@FILE, as in malloc@libc.so.6.");
}

static struct error *probe_request(struct probes *probes, char *request, struct notices *notices)
{
	char *at = strchr(request, '@');
	struct outcome outcome = { .spelling.typed = request };
	const char *where = "what is recorded";
	struct probed_file *file = NULL;

	if (at) {
		*at = '\0';
		TRY(probed_files_find(&probes->files, at + 1, &file));
		TRY(probe_in_file(probes, file, &outcome));
		return explain(&outcome, file->name, notices);
	}
	vector_for_each(each, &probes->files.list) {
		if (!(*each)->is_default)
			continue;
		where = file ? "the target's program and libraries" : (*each)->name;
		file = *each;
		TRY(probe_in_file(probes, file, &outcome));
	}
	return explain(&outcome, where, notices);
}

/* A comma between a C++ name's brackets belongs to the name. */
static size_t request_length(const char *list)
{
	size_t length = 0;

	for (int depth = 0; list[length] && (list[length] != ',' || depth > 0); length++)
		depth +=
			(list[length] == '<' && !strstr(list, "operator<")) - (list[length] == '>');
	return length;
}

static struct error *probe_list(struct probes *probes, const char *list, struct notices *notices)
{
	for (const char *rest = list;; rest++) {
		size_t length = request_length(rest);
		char *request = arena_substring(&probes->arena, rest, length);

		TRY_ALLOC(request);
		if (!length || *request == '@')
			return error_with_remedy(
				error_new(ERROR_ARGUMENT, "--calls \"%s\" lacks a function's name",
					  list),
				"Write FUNCTION or FUNCTION@FILE, apart by commas.");
		TRY(probe_request(probes, request, notices));
		rest += length;
		if (!*rest)
			return NULL;
	}
}

/* To switch fast between related tasks, the kernel swaps their inherited events. Probes do not
 * follow: when one of the tasks exits, it can take the breakpoints out of the other's process.
 * Since Linux 6.12 an inherited event that samples its own count turns the swapping off. */
static struct error *stop_swapping(struct recorder_options *options, struct extra_event *event,
				   struct notices *notices)
{
	struct event_attr attr = { WIRE_TYPE_SOFTWARE, WIRE_SOFTWARE_DUMMY,
				   .sample_type = WIRE_SAMPLE_READ | WIRE_SAMPLE_TID };
	const struct event_target ourselves = { 0, -1, -1, OPEN_CLOSE_ON_EXEC };

	if (options->no_inherit)
		return NULL;
	*event = (struct extra_event){ attr, "dummy" };
	attr_set(&attr, ATTR_INHERIT, true);
	attr_set(&attr, ATTR_DISABLED, true);
	AUTO_CLOSE int trial = kernel_open_event(options->kernel, &attr, &ourselves);

	if (trial >= 0)
		options->extra_event_count++;
	else
		TRY_ALLOC(notices_add(
			notices, "For exact counts, use Linux 6.12 or later.",
			"this kernel can drop a process's probes when one of its threads "
			"or children exits, and its later calls are then missed"));
	return NULL;
}

struct error *probes_create(const char *const *requests, size_t count,
			    struct recorder_options *options, struct notices *notices,
			    struct probes **probes)
{
	AUTO(probes) struct probes *created = calloc(1, sizeof(*created));

	TRY_ALLOC(created);
	created->names = OUTPUT_TO_MEMORY;
	TRY(definitions_init(&created->definitions));
	TRY(disassembler_create(architecture_of_host(), &created->disassembler));
	TRY(probed_files_init(&created->files, options));
	for (size_t i = 0; i < count; i++)
		TRY(probe_list(created, requests[i], notices));
	vector_for_each(file, &created->files.list)
		TRY(define_sites(created, *file));
	TRY(definitions_events(&created->definitions, &created->arena, created->events,
			       &options->extra_event_count));
	TRY(stop_swapping(options, &created->events[options->extra_event_count], notices));
	options->extra_events = created->events;
	created->names_part =
		(struct part){ PART_ASKED_NAMES, ASKED_NAMES_VERSION,
			       (const uint8_t *)created->names.bytes, created->names.size };
	options->extra_parts = &created->names_part;
	options->extra_part_count = 1;
	*probes = TAKE(created);
	return NULL;
}

void probes_destroy(struct probes *probes)
{
	if (!probes)
		return;
	definitions_deinit(&probes->definitions);
	disassembler_destroy(probes->disassembler);
	probed_files_deinit(&probes->files);
	interner_deinit(&probes->probed);
	output_deinit(&probes->names);
	arena_deinit(&probes->arena);
	free(probes);
}
