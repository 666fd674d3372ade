#include "base/formats/demangle.h"

#include <assert.h>
#include <ctype.h>
#include <errno.h>
#include <libiberty/demangle.h>
#include <pthread.h>
#include <stdlib.h>

#include "base/cleanup.h"

/* libiberty refuses a longer C++ name unless told otherwise, since it works on the stack. */
#define LONGEST_ON_ANY_STACK 1024
#define OWN_STACK_MAX (256 * MIB)
/* Its demangler of D cannot be stopped, and each two back references can double the text. */
#define D_REFERENCES_MAX 27
#define D_LONGEST_ON_ANY_STACK 256

/* libiberty's demanglers of D and Ada allocate with xmalloc() and xrealloc(), and its own two exit
 * when memory runs out. The linker takes these in their place. They have no argument for a context,
 * so the way out stands here for the length of one call. */
static _Thread_local jmp_buf *on_shortage;

void *xrealloc(void *block, size_t size)
{
	void *moved = realloc(block, size ?: 1);

	if (moved)
		return moved;
	free(block);
	errno = ENOMEM;
	assert(on_shortage);
	longjmp(*on_shortage, 1);
}

void *xmalloc(size_t size)
{
	return xrealloc(NULL, size);
}

/* Gives NULL if memory runs out. The pieces of a D name that were begun by then are not freed. */
static char *run_allocating(char *(*demangler)(const char *, int), const char *name, int options)
{
	jmp_buf way_out;

	if (setjmp(way_out)) {
		on_shortage = NULL;
		return NULL;
	}
	on_shortage = &way_out;
	char *text = demangler(name, options);

	on_shortage = NULL;
	return text;
}

static void append(const char *piece, size_t length, void *context)
{
	struct demangled *demangled = context;

	/* libiberty's callbacks have no way to say stop. */
	if (length > DEMANGLED_MAX - demangled->length)
		longjmp(demangled->too_long, 1);
	memcpy(demangled->text + demangled->length, piece, length);
	demangled->length += length;
}

static bool is_ocaml(const char *name)
{
	return !strncmp(name, "caml", 4) && isupper((unsigned char)name[4]);
}

/* "__" joins modules, and "$" starts a byte in hexadecimal. */
static int ocaml_demangle(const char *name, UNUSED int options, demangle_callbackref emit,
			  void *context)
{
	if (!is_ocaml(name))
		return 0;
	for (const char *at = name + strlen("caml"); *at; at++) {
		char character = *at;

		if (at[0] == '_' && at[1] == '_') {
			character = '.';
			at++;
		} else if (at[0] == '$' && isxdigit((unsigned char)at[1]) &&
			   isxdigit((unsigned char)at[2])) {
			character = (char)strtol((char[]){ at[1], at[2], 0 }, NULL, 16);
			at += 2;
		}
		emit(&character, 1, context);
	}
	return 1;
}

static size_t count_of(const char *name, const char *characters)
{
	size_t count = 0;

	for (const char *at = name; (at = strpbrk(at, characters)); at++)
		count++;
	return count;
}

static bool is_d(const char *name)
{
	return text_starts_with(name, "_D") &&
	       (isdigit((unsigned char)name[2]) || !strcmp(name, "_Dmain"));
}

static size_t length_without_parameters(const char *text)
{
	const char *last = strrchr(text, ')');
	size_t depth = 0;

	/* What follows the parameters is attributes. What follows a template's is a name. */
	if (!last || strchr(last, '.'))
		return strlen(text);
	for (const char *at = last; at > text; at--) {
		depth += *at == ')';
		if (*at == '(' && !--depth)
			return at[-1] == '!' ? strlen(text) : (size_t)(at - text);
	}
	return strlen(text);
}

static int d_demangle(const char *name, int options, demangle_callbackref emit, void *context)
{
	if (!is_d(name) || strlen(name) > LONGEST_ON_ANY_STACK ||
	    count_of(name, "Q") > D_REFERENCES_MAX)
		return 0;
	AUTO_FREE char *text = run_allocating(dlang_demangle, name, options);

	if (!text || strlen(text) > DEMANGLED_MAX)
		return 0;
	emit(text, options & DMGL_PARAMS ? strlen(text) : length_without_parameters(text), context);
	return 1;
}

static int cxx_demangle(const char *name, int options, demangle_callbackref emit, void *context)
{
	return cplus_demangle_v3_callback(name, options | DMGL_NO_RECURSE_LIMIT, emit, context);
}

/* Rust comes first, since its older names are valid C++ names too. */
static int (*const demanglers[])(const char *, int, demangle_callbackref, void *) = {
	rust_demangle_callback,
	cxx_demangle,
	ocaml_demangle,
	d_demangle,
};

static bool try_demanglers(const char *name, int options, struct demangled *demangled)
{
	for (size_t i = 0; i < ARRAY_SIZE(demanglers); i++) {
		demangled->length = 0;
		if (demanglers[i](name, options, append, demangled) && demangled->length) {
			demangled->text[demangled->length] = '\0';
			return true;
		}
	}
	return false;
}

struct demangling {
	const char *name;
	int options;
	struct demangled *demangled;
};

/* Gives NULL if it fails. */
static void *run_demanglers(void *context)
{
	const struct demangling *job = context;

	if (setjmp(job->demangled->too_long))
		return NULL;
	return try_demanglers(job->name, job->options, job->demangled) ? context : NULL;
}

/* The parser takes room for each byte, and the printer for each pair of a template and a reference
 * to a parameter of one. */
static uint64_t stack_needed(const char *name, size_t length)
{
	return MIB + length * KIB + UINT64_C(64) * count_of(name, "I") * count_of(name, "RO");
}

static bool run_on_own_stack(struct demangling *job, uint64_t size)
{
	pthread_attr_t attributes;
	pthread_t thread;
	void *result = NULL;

	if (size > OWN_STACK_MAX || pthread_attr_init(&attributes))
		return false;
	if (!pthread_attr_setstacksize(&attributes, (size_t)ALIGN_UP(size, MIB)) &&
	    !pthread_create(&thread, &attributes, run_demanglers, job))
		pthread_join(thread, &result);
	pthread_attr_destroy(&attributes);
	return result;
}

bool demangle(const char *name, bool with_parameters, struct demangled *demangled)
{
	struct demangling job = { name,
				  with_parameters ? DMGL_PARAMS | DMGL_ANSI | DMGL_RET_DROP
						  : DMGL_NO_OPTS,
				  demangled };
	size_t length = strlen(name);

	if (length <= (is_d(name) ? D_LONGEST_ON_ANY_STACK : LONGEST_ON_ANY_STACK))
		return run_demanglers(&job);
	return length <= DEMANGLED_MAX && run_on_own_stack(&job, stack_needed(name, length));
}

char *demangle_ada(const char *name)
{
	/* libiberty leaves room for the name of one attribute, which begins with S or D. */
	if (count_of(name, "SD") > 1 || !(strstr(name, "__") || text_starts_with(name, "_ada_")))
		return NULL;
	AUTO_FREE char *text = run_allocating(ada_demangle, name, DMGL_NO_OPTS);

	return !text || text[0] == '<' ? NULL : TAKE(text);
}

bool name_may_be_mangled(const char *name)
{
	if (name[0] != '_')
		return name[0] == 'c' && is_ocaml(name);
	return name[1] == 'Z' || name[1] == 'R' || is_d(name) || text_starts_with(name, "_GLOBAL_");
}
