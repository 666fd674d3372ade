/* Names of functions as people read them: shortened by their structure, and never without their
 * method. It goes by the text alone, in C++, Rust, Java and Go, and leaves alone what it does not
 * know. A name may carry what tells it from its namesakes: see function_names.h. */
#pragma once

#include "base/containers/interner.h"
#include "base/output.h"

enum {
	SHORT_NAME_MAX = 120, /* bytes, before a tag */
	SHORT_NAME_ROOM = 40, /* in a terminal, a name of this length is short enough */
};

/* What a short name keeps, in the order in which it is tried. */
enum name_form {
	FORM_SHORTEST, /* std::map<>::find(...) */
	FORM_FIRST_ARGUMENT, /* std::map<vector<>, ...>::find(Key const&) */
	FORM_FIRST_NESTED, /* std::map<vector<Key, ...>, ...>::find(Key const&) */
	FORM_ARGUMENTS, /* std::map<vector<>, int, less<>>::find(Key const&) */
	FORM_NESTED, /* one level more */
	FORM_SCOPES, /* and with the scopes and packages of all */
	FORM_TAGGED, /* std::map<>::find(...) #5e1f09, with a hash of the whole name */
	FORM_COUNT,
};

/* Appends one form of `name`. Different names may have the same. */
void short_name_write(const char *name, enum name_form form, struct output *text);

/* Replaces each of `names` by its first form that no other name has, so that different names stay
 * different and equal ones equal. NULL stays, and so does the text of a name of at most `room`
 * bytes. All results are kept in `strings`. */
MUST_USE struct error *short_names_choose(const char **names, size_t count, size_t room,
					  struct interner *strings);

/* Whether `length` bytes at `typed` are a form of `name`. For a name that is always shown whole,
 * only a form with "<>" or "..." counts. */
bool short_name_matches(const char *name, const char *typed, size_t length);
/* A quick test. If false, they are no form of `name`, whatever detail is added to it. */
bool short_name_may_match(const char *name, const char *typed, size_t length);
