#include "manuals.h"

/* It needs nothing of the bash-completion package. bash splits --flag=value into three words. */
static const char driver[] =
	"_perfline() {\n"
	"  local word=${COMP_WORDS[COMP_CWORD]} flags operands value flag= program= i\n"
	"  local IFS=$' \\t\\n'\n"
	"  COMPREPLY=()\n"
	"  if ((COMP_CWORD == 1)); then\n"
	"    _perfline_offer -W \"$_perfline_commands --help --version\"\n"
	"    return\n"
	"  fi\n"
	"  _perfline_flags \"${COMP_WORDS[1]}\"\n"
	"  for ((i = 2; i < COMP_CWORD; i++)); do\n"
	"    if [[ ${COMP_WORDS[i]} == [=:] ]]; then\n"
	"      flag=${COMP_WORDS[i - 1]}=\n"
	"    elif [[ $flag ]]; then\n"
	"      flag=\n"
	"    elif [[ ${COMP_WORDS[i]} == -- ]]; then\n"
	"      flags=\n"
	"    elif [[ $flags && ${COMP_WORDS[i]} == -* ]]; then\n"
	"      _perfline_value \"${COMP_WORDS[1]} ${COMP_WORDS[i]}\" && flag=${COMP_WORDS[i]}\n"
	"    elif [[ $operands == program ]]; then\n"
	"      program=$i\n"
	"      break\n"
	"    fi\n"
	"  done\n"
	"  [[ $word == = ]] && word= flag=${COMP_WORDS[COMP_CWORD - 1]}=\n"
	"  if [[ $program ]]; then\n"
	"    _perfline_offer -f\n"
	"  elif [[ $flag ]]; then\n"
	"    _perfline_value \"${COMP_WORDS[1]} $flag\" ||\n"
	"      _perfline_value \"${COMP_WORDS[1]} ${flag%=}\" || return 0\n"
	"    ((${#value[@]} == 0)) || _perfline_offer \"${value[@]}\"\n"
	"  elif [[ $word == -* || $operands == none ]]; then\n"
	"    _perfline_offer -W \"$flags\"\n"
	"  elif [[ $operands == command ]]; then\n"
	"    _perfline_offer -W \"$_perfline_commands\"\n"
	"  elif [[ $operands == program && $word != */* ]]; then\n"
	"    _perfline_offer -c\n"
	"  else\n"
	"    _perfline_offer -f\n"
	"  fi\n"
	"}\n\n"
	"_perfline_offer() {\n"
	"  [[ $1 != -f ]] || compopt -o filenames 2>/dev/null\n"
	"  mapfile -t COMPREPLY < <(compgen \"$@\" -- \"$word\")\n"
	"}\n\n"
	"complete -F _perfline perfline\n";

static const char *const operand_names[] = {
	[OPERAND_NONE] = "none",
	[OPERAND_FILE] = "file",
	[OPERAND_PROGRAM] = "program",
	[OPERAND_COMMAND_NAME] = "command",
};

static void write_flags(struct output *output, const struct command *command)
{
	struct offer offer;

	output_printf(output, "  %s) operands=%s flags='--help", command->name,
		      operand_names[offer_for_operands(command)]);
	command_for_each_flag(group, flag, command) {
		if (!offer_for_flag(command, flag, &offer))
			continue;
		if (offer.letter)
			output_printf(output, " -%c", offer.letter);
		if (offer.name)
			output_printf(output, " --%s", offer.name);
		if (offer.negatable)
			output_printf(output, " --no-%s", offer.name);
	}
	output_string(output, "' ;;\n");
}

static void write_values(struct output *output, const struct command *command)
{
	struct offer offer;

	command_for_each_flag(group, flag, command) {
		if (!offer_for_flag(command, flag, &offer) || offer.value == VALUE_NONE)
			continue;
		const char *sign = offer.joined ? "=" : "";

		output_string(output, "  ");
		if (offer.letter)
			output_printf(output, "'%s -%c%s'%s", command->name, offer.letter, sign,
				      offer.name ? " | " : "");
		if (offer.name)
			output_printf(output, "'%s --%s%s'", command->name, offer.name, sign);
		output_string(output, offer.value == VALUE_FILE ? ") value=(-f" : ") value=(");
		if (offer.value == VALUE_CHOICE) {
			output_string(output, "-W '");
			offer_choices(output, flag);
			output_char(output, '\'');
		}
		output_string(output, ") ;;\n");
	}
}

void bash_completion(struct output *output)
{
	output_string(output,
		      "# bash completion for perfline, written from its tables of flags.\n\n"
		      "_perfline_commands='");
	offer_command_names(output);
	output_string(output, "'\n\n_perfline_flags() {\n  case $1 in\n");
	commands_for_each(command) {
		write_flags(output, *command);
	}
	output_string(output, "  esac\n}\n\n_perfline_value() {\n  case $1 in\n");
	commands_for_each(command) {
		write_values(output, *command);
	}
	output_string(output, "  *) return 1 ;;\n  esac\n}\n\n");
	output_string(output, driver);
}
