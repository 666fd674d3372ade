#include "support/test.h"
#include "symbols/symbols.h"

static bool is_there(struct symbols *symbols, const char *path)
{
	return symbols_next_at_path(symbols, path, &(struct build_id){ 0 }, &(size_t){ 0 });
}

TEST(files_that_nothing_maps_are_retired_unless_held)
{
	AUTO(symbols) struct symbols *symbols = NULL;
	struct object *dead, *living, *again;

	assert_ok(symbols_create(&(struct symbols_options){ 0 }, &symbols));
	assert_ok(symbols_object(symbols, &(struct object_key){ "/dead" }, &dead));
	assert_ok(symbols_object(symbols, &(struct object_key){ "/living" }, &living));
	symbols_hold(symbols);
	for (int turn = 0; turn < 10; turn++)
		assert_ok(symbols_retire(symbols));
	assert_true(is_there(symbols, "/dead"));
	symbols_release(symbols);
	for (int turn = 0; turn < 10; turn++) {
		object_keep(living);
		assert_ok(symbols_retire(symbols));
	}
	assert_false(is_there(symbols, "/dead"));
	assert_ok(symbols_object(symbols, &(struct object_key){ "/living" }, &again));
	assert_ptr_equal(again, living);
	assert_ok(symbols_object(symbols, &(struct object_key){ "/dead" }, &again));
	assert_int_equal(object_id(again), 2);
}
