#include <stdio.h>

#include "view/annotate/listing.h"
#include "view/report/views.h"

static void write_place(struct json *json, const char *file, uint32_t line)
{
	json_string(json, "file", file);
	json_if_known(json, "line", line, file);
}

static void write_code(const struct annotated_instruction *instruction, struct json *json)
{
	char bytes[2 * INSTRUCTION_MAX + 1];

	for (size_t i = 0; i < instruction->size; i++)
		snprintf(bytes + 2 * i, 3, "%02x", instruction->bytes[i]);
	json_string(json, "bytes", instruction->size ? bytes : NULL);
	json_string(json, "mnemonic", instruction->mnemonic);
	json_string(json, "operands", instruction->operands);
	if (!instruction->has_target) {
		json_null(json, "target");
		return;
	}
	json_begin_object(json, "target");
	json_address(json, "address", instruction->target_address);
	json_string(json, "name", instruction->target_name);
	json_end_object(json);
}

static void write_instruction(const struct annotation *annotation,
			      const struct annotated_instruction *instruction, struct json *json)
{
	struct annotated_line line = { 0 };

	if (instruction->line != PROFILE_NONE)
		line = annotation->lines.items[instruction->line];
	json_begin_object(json, NULL);
	json_address(json, "address", instruction->address);
	report_json_amount(json, "self", instruction->amount, annotation->amount.weight);
	write_code(instruction, json);
	write_place(json, line.file, line.number);
	json_begin_array(json, "inlined_calls");
	for (const struct inlined_call *call = instruction->inlined; call; call = call->caller) {
		json_begin_object(json, NULL);
		json_string(json, "symbol", call->function);
		write_place(json, call->file, call->line);
		json_end_object(json);
	}
	json_end_array(json);
	json_end_object(json);
}

void annotation_to_json(const struct annotation *annotation, struct json *json)
{
	json_begin_object(json, NULL);
	json_string(json, "symbol", annotation->name);
	json_string(json, "dso", annotation->object.name);
	json_string(json, "path", annotation->object.path);
	json_string(json, "event", annotation->event);
	report_json_amount(json, "self", annotation->amount, annotation->whole.weight);
	json_bool(json, "has_code", annotation->has_code);
	json_begin_array(json, "lines");
	vector_for_each(line, &annotation->lines) {
		json_begin_object(json, NULL);
		write_place(json, line->file, line->number);
		json_string(json, "text", line->text);
		report_json_amount(json, "self", line->amount, annotation->amount.weight);
		json_end_object(json);
	}
	json_end_array(json);
	json_begin_array(json, "instructions");
	vector_for_each(instruction, &annotation->instructions)
		if (!annotation_is_by_line(annotation))
			write_instruction(annotation, instruction, json);
	json_end_array(json);
	json_begin_array(json, "notices");
	vector_for_each(notice, &annotation->notices.list) {
		json_begin_object(json, NULL);
		json_string(json, "message", notice->message);
		json_string(json, "remedy", notice->remedy);
		json_end_object(json);
	}
	json_end_array(json);
	json_end_object(json);
}
