#include "public.h"

static struct perfline_error *try_to_start(struct perfline_recorder_options options)
{
	struct perfline_recorder *recorder = (void *)&options;

	options.size = sizeof(options);
	struct perfline_error *error = perfline_recorder_start(&options, &recorder);

	assert_null(recorder);
	return error;
}

TEST(the_public_recorder_refuses_senseless_options)
{
	typedef struct perfline_recorder_options options;
	const char *const command[] = { "true", NULL };
	const char *path = test_path("perf.data");

	assert_refused(try_to_start((options){ .command = command }), PERFLINE_ERROR_ARGUMENT,
		       "path");
	assert_refused(try_to_start((options){ .path = path }), PERFLINE_ERROR_ARGUMENT,
		       "exactly one");
	assert_refused(try_to_start((options){ 0, path, command, .flags = PERFLINE_RECORDER_SELF }),
		       PERFLINE_ERROR_ARGUMENT, "exactly one");
	assert_refused(try_to_start((options){ 0, path, command + 1 }), PERFLINE_ERROR_ARGUMENT,
		       "command");
	assert_refused(try_to_start((options){ 0, path, .pid_count = 1 }), PERFLINE_ERROR_ARGUMENT,
		       "pids is NULL");
	assert_refused(try_to_start((options){ 0, path, command, .frequency = 1, .period = 1 }),
		       PERFLINE_ERROR_ARGUMENT, "period");
	assert_refused(try_to_start((options){ 0, path, command, .call_graph = 3 }),
		       PERFLINE_ERROR_UNSUPPORTED, "call graph");
	assert_refused(try_to_start((options){ 0, path, command, .flags = 1 << 5 }),
		       PERFLINE_ERROR_UNSUPPORTED, "0x20");
	perfline_recorder_destroy(NULL);
}
