#include "cli/flags.h"

#include <math.h>

#include "base/spelling.h"
#include "base/text.h"

struct flag_parser {
	const struct command *command;
	void *settings;
	char **next;
};

const struct flag *flag_by_letter(const struct command *command, char letter)
{
	command_for_each_flag(group, flag, command)
		if (flag->letter == letter)
			return flag;
	return NULL;
}

const struct flag *flag_by_name(const struct command *command, const char *name)
{
	command_for_each_flag(group, flag, command)
		if (flag->name && !strcmp(flag->name, name))
			return flag;
	return NULL;
}

static void *field_of(const struct flag_parser *parser, const struct flag *wanted)
{
	command_for_each_flag(group, flag, parser->command)
		if (flag == wanted)
			return (char *)parser->settings + group->offset + flag->offset;
	return parser->settings;
}

static struct error *expected(const char *what, const char *value)
{
	return error_new(ERROR_ARGUMENT, "\"%s\" is not %s", value, what);
}

static struct error *set_choice(const struct flag *flag, int *field, const char *value)
{
	CLEANUP(output_deinit) struct output names = OUTPUT_TO_MEMORY;

	for (int i = 0; flag->choices[i]; i++) {
		if (!*flag->choices[i])
			continue;
		if (!strcmp(flag->choices[i], value)) {
			*field = i;
			return NULL;
		}
		output_printf(&names, "%s%s", names.size ? ", " : "", flag->choices[i]);
	}
	TRY_ALLOC(output_text(&names));
	return error_with_remedy(expected("a known value", value), "Use one of: %s.", names.bytes);
}

static struct error *set_real(double *field, const char *value)
{
	char *end;

	*field = strtod(value, &end);
	if (end == value || (*end && strcmp(end, "%") != 0) || !isfinite(*field) || *field < 0)
		return expected("a number from 0 up", value);
	return NULL;
}

static struct error *set_value(const struct flag *flag, void *field, const char *value)
{
	switch (flag->type) {
	case FLAG_TEXT:
	case FLAG_PATH:
		*(const char **)field = value;
		return NULL;
	case FLAG_LIST:
		TRY_ALLOC(vector_push((struct words *)field, value));
		return NULL;
	case FLAG_CHOICE:
		return set_choice(flag, field, value);
	case FLAG_NUMBER:
		return text_to_number(value, field) ? NULL : expected("a whole number", value);
	case FLAG_REAL:
		return set_real(field, value);
	case FLAG_DURATION:
		return text_to_duration(value, NS_PER_SECOND, field)
			       ? NULL
			       : expected("a duration such as 2.5, 300ms or 1m", value);
	case FLAG_CUSTOM:
		return flag->parse(field, value);
	default:
		return NULL;
	}
}

static struct error *set_bare(const struct flag *flag, void *field, bool negated)
{
	if (flag->type == FLAG_SWITCH)
		*(bool *)field = !negated;
	else if (flag->type == FLAG_TRISTATE)
		*(enum tristate *)field = negated ? TRISTATE_NO : TRISTATE_YES;
	else if (flag->type == FLAG_CUSTOM)
		return flag->parse(field, flag->fallback);
	else if (flag->fallback)
		return set_value(flag, field, flag->fallback);
	return NULL;
}

/* `value` is what was joined to the flag, or NULL. */
static struct error *apply(struct flag_parser *parser, const struct flag *flag, const char *spelled,
			   const char *value, bool negated)
{
	void *field = field_of(parser, flag);

	if (flag->type == FLAG_REFUSED)
		return error_with_remedy(
			error_new(ERROR_UNSUPPORTED, "perfline %s does not have perf's %s",
				  parser->command->name, spelled),
			"%s", flag->help ? flag->help : "Leave it out, or use perf.");
	if (!flag->value && value)
		return error_new(ERROR_ARGUMENT, "%s takes no value", spelled);
	if (flag->value && !value) {
		bool command_may_follow = parser->command->operands == OPERANDS_COMMAND;

		if (flag->fallback &&
		    (command_may_follow || !*parser->next || **parser->next == '-'))
			value = flag->fallback;
		else if (*parser->next)
			value = *parser->next++;
		else
			return error_new(ERROR_ARGUMENT, "%s needs a value: %s", spelled,
					 flag->value);
	}
	struct error *error =
		value ? set_value(flag, field, value) : set_bare(flag, field, negated);

	return error ? error_with_context(error, "%s", spelled) : NULL;
}

static struct error *parse_letters(struct flag_parser *parser, const char *letters)
{
	for (; *letters; letters++) {
		const struct flag *flag = flag_by_letter(parser->command, *letters);
		const char spelled[] = { '-', *letters, '\0' };

		if (!flag)
			return error_new(ERROR_ARGUMENT, "unknown flag %s", spelled);
		TRY(apply(parser, flag, spelled, flag->value && letters[1] ? letters + 1 : NULL,
			  false));
		if (flag->value)
			break;
	}
	return NULL;
}

static const struct flag *flag_by_start(const struct command *command, const char *start)
{
	const struct flag *found = NULL;

	command_for_each_flag(group, flag, command) {
		if (!flag->name || !text_starts_with(flag->name, start))
			continue;
		if (found && strcmp(found->name, flag->name) != 0)
			return NULL;
		found = found ? found : flag;
	}
	return found;
}

static struct error *unknown_name(const struct command *command, const char *name)
{
	struct error *error = error_new(ERROR_ARGUMENT, "unknown flag --%s", name);
	struct spelling spelling = { .typed = name };

	command_for_each_flag(group, flag, command)
		if (flag->name && flag->type != FLAG_REFUSED)
			spelling_offer(&spelling, flag->name);
	return spelling.best ? error_with_remedy(error, "Did you mean --%s?", spelling.best)
			     : error;
}

static bool can_be_negated(const struct flag *flag)
{
	return flag && (flag->type == FLAG_SWITCH || flag->type == FLAG_TRISTATE);
}

static struct error *parse_name(struct flag_parser *parser, const char *word)
{
	const struct command *command = parser->command;
	const char *equals = strchrnul(word, '=');
	const char *value = *equals ? equals + 1 : NULL;
	AUTO_FREE char *spelled = strndup(word, (size_t)(equals - word));

	TRY_ALLOC(spelled);
	const char *name = spelled + 2;
	const struct flag *flag = flag_by_name(command, name);

	if (!flag && text_starts_with(name, "no-")) {
		const struct flag *positive = flag_by_name(command, name + 3);

		if (can_be_negated(positive))
			return apply(parser, positive, spelled, value, true);
		/* To do without what we lack is what we do anyway. */
		if (positive && positive->type == FLAG_REFUSED && !value)
			return NULL;
	}
	if (!flag && *name)
		flag = flag_by_start(command, name);
	return flag ? apply(parser, flag, spelled, value, false) : unknown_name(command, name);
}

static struct error *unexpected_word(const struct command *command, const char *word)
{
	struct error *error = error_new(ERROR_ARGUMENT, "unexpected word \"%s\"", word);

	if (flag_by_name(command, "input") && !access(word, F_OK))
		return error_with_remedy(error, "To read that file, write: -i %s", word);
	if (flag_by_name(command, "pid") && *word && !word[strspn(word, "0123456789")])
		return error_with_remedy(error, "To name that process, write: --pid %s", word);
	return error;
}

static struct error *parse_words(struct flag_parser *parser, struct invocation *invocation,
				 bool *wants_help)
{
	const struct command *command = parser->command;
	bool flags_ended = false;

	while (*parser->next) {
		char *word = *parser->next++;

		if (flags_ended || word[0] != '-' || !word[1]) {
			if (command->operands == OPERANDS_NONE)
				return unexpected_word(command, word);
			invocation->operands[invocation->operand_count++] = word;
			flags_ended |= command->operands == OPERANDS_COMMAND;
		} else if (!strcmp(word, "--")) {
			flags_ended = invocation->after_dashes = true;
		} else if (!strcmp(word, "--help") || !strcmp(word, "-h")) {
			*wants_help = true;
			return NULL;
		} else {
			TRY(word[1] == '-' ? parse_name(parser, word)
					   : parse_letters(parser, word + 1));
		}
	}
	invocation->operands[invocation->operand_count] = NULL;
	return NULL;
}

struct error *flags_parse(const struct command *command, char **words,
			  struct invocation *invocation, bool *wants_help)
{
	struct flag_parser parser = { command, invocation->settings, words };

	invocation->operands = words;
	struct error *error = parse_words(&parser, invocation, wants_help);

	if (error && !error->remedy)
		return error_with_remedy(error, "See `perfline %s --help`.", command->name);
	return error;
}

void flags_release(const struct command *command, void *settings)
{
	struct flag_parser parser = { command, settings, NULL };

	command_for_each_flag(group, flag, command)
		if (flag->type == FLAG_LIST)
			vector_deinit((struct words *)field_of(&parser, flag));
}
