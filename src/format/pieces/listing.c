#include "format/pieces/listing.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <time.h>

#include "base/directory.h"

struct listed_piece piece_named(uint64_t number, uint64_t start)
{
	struct listed_piece piece = { number, start - start % NS_PER_MS };
	time_t seconds = (time_t)(start / NS_PER_SECOND);
	struct tm utc = { 0 };
	char date[20] = "";

	gmtime_r(&seconds, &utc);
	strftime(date, sizeof(date), "%Y%m%dT%H%M%S", &utc);
	snprintf(piece.name, sizeof(piece.name), "%08" PRIu64 "-%s.%03uZ.data", number, date,
		 (unsigned)(start % NS_PER_SECOND / NS_PER_MS));
	return piece;
}

static bool parse_name(const char *name, struct listed_piece *piece)
{
	static const char shape[] = "-00000000T000000.000Z.data";
	size_t digits = strspn(name, "0123456789");
	const char *at = name + digits;

	if (digits < 8 || digits > 18)
		return false;
	for (size_t i = 0; i < sizeof(shape); i++)
		if (shape[i] == '0' ? at[i] < '0' || at[i] > '9' : at[i] != shape[i])
			return false;
	struct tm utc = { 0 };
	const char *milliseconds = strptime(at, "-%Y%m%dT%H%M%S.", &utc);

	if (!milliseconds)
		return false;
	piece->number = strtoull(name, NULL, 10);
	piece->start = (uint64_t)timegm(&utc) * NS_PER_SECOND +
		       strtoull(milliseconds, NULL, 10) * NS_PER_MS;
	memcpy(piece->name, name, digits + sizeof(shape));
	return true;
}

static int compare_numbers(const void *left, const void *right)
{
	const struct listed_piece *a = left, *b = right;

	return COMPARE(a->number, b->number) ?: COMPARE(a->start, b->start);
}

struct error *pieces_list(int directory, struct piece_list *list)
{
	AUTO_CLOSE_DIRECTORY DIR *entries = directory_open(directory, ".");
	struct listed_piece piece;

	if (!entries)
		return error_from_errno(errno, "cannot list it");
	list->count = 0;
	for (const struct dirent *entry; (entry = directory_next(entries));)
		if (parse_name(entry->d_name, &piece))
			TRY_ALLOC(vector_push(list, piece));
	vector_sort(list, compare_numbers);
	return NULL;
}

bool path_has_pieces(const char *path)
{
	AUTO_CLOSE_DIRECTORY DIR *entries = directory_open(AT_FDCWD, path);
	struct listed_piece piece;

	for (const struct dirent *entry; (entry = directory_next(entries));)
		if (parse_name(entry->d_name, &piece))
			return true;
	return false;
}
