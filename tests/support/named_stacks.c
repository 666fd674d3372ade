#include "support/named_stacks.h"

#include "support/test.h"

enum {
	DEPTH_MAX = 256
};

struct profile *named_stacks_create(void)
{
	struct profile *profile;
	uint32_t event;

	assert_ok(profile_create(&profile));
	assert_ok(profile_add_event(profile, (struct profile_event){ "ticks" }, &event));
	profile->has_stacks = true;
	return profile;
}

static uint32_t add_frame(struct profile *profile, const char *word)
{
	struct profile_object program = { "/bin/app", "app" };
	struct profile_object kernel = { "[kernel]", "[kernel]", .kind = CODE_KERNEL };
	struct profile_object python = { "[python]", "[python]", .kind = CODE_PYTHON };
	struct profile_object object = *word == '!' ? kernel : *word == '%' ? python : program;
	struct profile_function function = { .name = word + (strchr("+!%", *word) != NULL),
					     .named = true,
					     .inlined = *word == '+' };
	struct profile_frame frame = { 0 };
	uint32_t id;

	assert_ok(profile_add_object(profile, object, &function.object));
	assert_ok(profile_add_function(profile, function, &frame.function));
	assert_ok(profile_add_frame(profile, frame, &id));
	return id;
}

void named_stacks_add_labelled(struct profile *profile, struct profile_label label,
			       const char *stack, uint64_t weight)
{
	struct profile_row row = { .samples = 1, .weight = weight };
	AUTO_FREE char *words = strdup(stack);
	uint32_t frames[DEPTH_MAX];
	char *rest = NULL;

	assert_non_null(words);
	for (char *word = strtok_r(words, " ", &rest); word; word = strtok_r(NULL, " ", &rest)) {
		assert_true(row.depth < DEPTH_MAX);
		frames[DEPTH_MAX - ++row.depth] = add_frame(profile, word);
	}
	row.frames = frames + DEPTH_MAX - row.depth;
	assert_ok(profile_add_label(profile, label, &row.label));
	assert_ok(profile_add_row(profile, &row));
}

void named_stacks_add(struct profile *profile, const char *comm, const char *stack, uint64_t weight)
{
	struct profile_label label = profile_blank_label(0);

	label.comm = comm;
	named_stacks_add_labelled(profile, label, stack, weight);
}
