#include "support/test.h"

#include <ftw.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/containers/arena.h"
#include "base/containers/vector.h"
#include "base/text.h"

static struct test *first_test;
static struct test **last_link = &first_test;
static struct arena paths;
static char *folder;

void test_register(struct test *test)
{
	*last_link = test;
	last_link = &test->next;
}

void check_ok(struct error *error, const char *file, int line)
{
	if (!error)
		return;
	char text[1024];

	snprintf(text, sizeof(text), "unexpected error: %s", error->message);
	error_destroy(error);
	_assert_true(0, text, file, line);
}

void check_fails(struct error *error, enum error_kind kind, const char *words, const char *file,
		 int line)
{
	char said[1024], text[2048];

	if (!error) {
		_assert_true(0, "there was no error", file, line);
		return;
	}
	snprintf(said, sizeof(said), "%s\n%s", error->message, error->remedy ?: "");
	snprintf(text, sizeof(text), "wanted kind %d with \"%s\", got kind %d: %s", kind, words,
		 error->kind, said);
	bool matches = error->kind == kind && strstr(said, words);

	error_destroy(error);
	_assert_true(matches, text, file, line);
}

const char *test_path(const char *name)
{
	if (!folder) {
		folder =
			arena_printf(&paths, "%s/perfline-test-XXXXXX", getenv("TMPDIR") ?: "/tmp");
		assert_non_null(mkdtemp(folder));
	}
	return arena_printf(&paths, "%s/%s", folder, name);
}

const char *test_file(const char *name, const void *bytes, size_t size)
{
	char *path = (char *)test_path(name);

	for (char *slash = path + strlen(folder); (slash = strchr(slash + 1, '/'));) {
		*slash = '\0';
		mkdir(path, 0755);
		*slash = '/';
	}
	FILE *file = fopen(path, "w");

	assert_non_null(file);
	assert_true(!size || fwrite(bytes, size, 1, file) == 1);
	assert_int_equal(fclose(file), 0);
	return path;
}

uint64_t test_random(uint64_t *state)
{
	uint64_t mixed = *state += UINT64_C(0x9e3779b97f4a7c15);

	mixed = (mixed ^ mixed >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
	mixed = (mixed ^ mixed >> 27) * UINT64_C(0x94d049bb133111eb);
	return mixed ^ mixed >> 31;
}

static int remove_entry(const char *path, UNUSED const struct stat *status, UNUSED int type,
			UNUSED struct FTW *walk)
{
	return remove(path);
}

static int clean_up(UNUSED void **state)
{
	if (folder)
		nftw(folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
	folder = NULL;
	arena_deinit(&paths);
	return 0;
}

static void run_registered(void **state)
{
	((struct test *)*state)->run();
}

static bool is_chosen(const struct test *test, char **words)
{
	for (char **word = words; *word; word++)
		if (strstr(test->file, *word) || strstr(test->name, *word))
			return true;
	return !*words;
}

int main(UNUSED int argc, char **argv)
{
	AUTO_VECTOR VECTOR(struct CMUnitTest) chosen = { 0 };

	for (struct test *test = first_test; test; test = test->next) {
		struct CMUnitTest entry = { test->name, run_registered, NULL, clean_up, test };

		if (is_chosen(test, argv + 1) && !vector_push(&chosen, entry))
			return 2;
	}
	if (!chosen.count) {
		fputs("no test has such a name\n", stderr);
		return 2;
	}
	return _cmocka_run_group_tests("unit", chosen.items, chosen.count, NULL, NULL) != 0;
}
