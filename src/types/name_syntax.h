/* The structure of a demangled name: a path of parts that "::" joins, each a word and the groups in
 * brackets after it. All work on the text from `at` up to `end`, and take any bytes. */
#pragma once

#include <string.h>

#include "base/compiler.h"

static inline bool name_starts(const char *at, const char *end, const char *prefix)
{
	return (size_t)(end - at) >= strlen(prefix) && !memcmp(at, prefix, strlen(prefix));
}

static inline bool name_is_opener(char character)
{
	return character == '<' || character == '(' || character == '[' || character == '{';
}

/* These three give `at` if none starts there. An operator's sign belongs to its word. */
const char *name_word_end(const char *at, const char *end);
const char *name_part_end(const char *at, const char *end);
/* Skips "java.util." before a class, and "github.com/user/" before a package of Go. */
const char *name_after_package(const char *at, const char *end);

/* What follows the bracket that closes the one at `at`. NULL if there is no such pair. */
const char *name_group_end(const char *at, const char *end);
/* The first comma outside of brackets, or `end`. */
const char *name_item_end(const char *at, const char *end);
/* The start of the part after the one that ends at `at`, or NULL. */
const char *name_next_part(const char *at, const char *end);

/* Whether a path starts in the standard library of C++ or Rust. */
bool name_is_standard(const char *at, const char *end);
/* A namespace that nobody writes, such as __cxx11, or Rust's hash. */
bool name_part_is_noise(const char *at, const char *end);
/* A lambda, closure or block, which means nothing without the part before it. */
bool name_part_is_closure(const char *at, const char *end);
/* Whether a group is such as [abi:cxx11], or the hash of a crate. */
bool name_is_tag(const char *at, const char *end);
