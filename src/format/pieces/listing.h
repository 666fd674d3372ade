/* The pieces of a folder, by their names alone: NUMBER-START.data, such as
 * 00000042-20260314T021205.250Z.data. Numbers rise by one, whatever the time of day does. */
#pragma once

#include "base/containers/vector.h"
#include "base/error.h"

struct listed_piece {
	uint64_t number;
	uint64_t start; /* the time of day, cut to milliseconds */
	char name[56];
};

struct piece_list {
	struct listed_piece *items; /* by number */
	size_t count;
	size_t capacity;
};

struct listed_piece piece_named(uint64_t number, uint64_t start);

/* Replaces the list by the entries of `directory` that are named as pieces. */
MUST_USE struct error *pieces_list(int directory, struct piece_list *list);
/* Whether `path` is a folder that a recorder has kept pieces in. */
bool path_has_pieces(const char *path);
