#include "runtime/v8/layout.h"

#include <stddef.h>
#include <stdio.h>

enum {
	LARGEST_VALUE = 4096, /* of an offset, index or instance type */
	LARGEST_MAJOR = 1000,
};

static const struct v8_version versions[] = {
	/* Node 20 */
	{ 11, 3, .shared_data = 8, .bytecode_positions = 32, .code_data = 16, .code_positions = 24,
	  .code_start = 40, .code_flags = 48, .code_size = 56, .stream_header = 16, .page_flags = 8,
	  .page_heap = 16, .heap_state = 0x228, .bytecode_count = 198 },
	/* Node 22 */
	{ 12, 4, .shared_data = 8, .bytecode_positions = 24, .code_data = 8, .code_positions = 16,
	  .code_start = 40, .code_flags = 48, .code_size = 52, .stream_header = 32, .page_heap = 24,
	  .heap_state = 0x198, .bytecode_count = 203 },
	/* Node 24 */
	{ 13, 6, .shared_data = 8, .bytecode_positions = 24, .code_data = 8, .code_positions = 16,
	  .code_start = 40, .code_flags = 52, .code_size = 56, .stream_header = 32,
	  .safepoint_count = 4, .scope_starts_with_position = true, .page_metadata = 8,
	  .page_heap = 64, .heap_state = 0x220, .bytecode_count = 208 },
};

struct exported {
	size_t field;
	const char *names[3]; /* as the versions spell it */
	bool is_optional;
};

#define AT(field) offsetof(struct v8_layout, field)

static const struct exported exports[] = {
	{ AT(first_nonstring_type), { "FirstNonstringType" } },
	{ AT(bytecode_type), { "type_BytecodeArray__BYTECODE_ARRAY_TYPE" } },
	{ AT(code_type), { "type_Code__CODE_TYPE" } },
	{ AT(stream_type), { "type_InstructionStream__INSTRUCTION_STREAM_TYPE" } },
	{ AT(interpreter_data_type), { "type_InterpreterData__INTERPRETER_DATA_TYPE" } },
	{ AT(scope_type), { "type_ScopeInfo__SCOPE_INFO_TYPE" } },
	{ AT(script_type), { "type_Script__SCRIPT_TYPE" } },
	{ AT(shared_type), { "type_SharedFunctionInfo__SHARED_FUNCTION_INFO_TYPE" } },
	{ AT(shared_wrapper_type),
	  { "type_SharedFunctionInfoWrapper__SHARED_FUNCTION_INFO_WRAPPER_TYPE" },
	  .is_optional = true },
	{ AT(map_type), { "class_Map__instance_type__uint16_t" } },
	{ AT(function_shared), { "class_JSFunction__shared__SharedFunctionInfo" } },
	{ AT(shared_scope),
	  { "class_SharedFunctionInfo__name_or_scope_info__Object",
	    "class_SharedFunctionInfo__name_or_scope_info__Tagged_Object_",
	    "class_SharedFunctionInfo__name_or_scope_info__Tagged_NameOrScopeInfoT_" } },
	{ AT(shared_script),
	  { "class_SharedFunctionInfo__script_or_debug_info__HeapObject",
	    "class_SharedFunctionInfo__script__Tagged_HeapObject_" } },
	{ AT(shared_flags), { "class_SharedFunctionInfo__flags__int" } },
	{ AT(script_source), { "class_Script__source__Object" } },
	{ AT(script_name), { "class_Script__name__Object" } },
	{ AT(script_line_ends), { "class_Script__line_ends__Object" } },
	{ AT(script_lazy_positions),
	  { "class_Script__compiled_lazy_function_positions__Object",
	    "class_Script__compiled_lazy_function_positions__Tagged_Object_" },
	  .is_optional = true },
	{ AT(scope_local_count_index), { "scopeinfo_idx_ncontextlocals" } },
	{ AT(scope_locals_index), { "scopeinfo_idx_first_vars" } },
	{ AT(string_length), { "class_String__length__int32_t" } },
	{ AT(string_characters), { "class_SeqOneByteString__chars__char" } },
	{ AT(string_first), { "class_ConsString__first__String" } },
	{ AT(string_second), { "class_ConsString__second__String" } },
	{ AT(slice_offset), { "class_SlicedString__offset__SMI" } },
	{ AT(array_length), { "class_FixedArrayBase__length__SMI" } },
	{ AT(array_data), { "class_FixedArray__data__uintptr_t" } },
	{ AT(bytecode_data), { "class_BytecodeArray__data__uintptr_t" } },
	{ AT(code_kind_mask), { "CodeKindFieldMask" } },
	{ AT(baseline_kind), { "CodeKindBaseline" } },
	{ AT(literals_index), { "DeoptimizationDataLiteralArrayIndex" } },
	{ AT(optimization_id_index), { "DeoptimizationDataOptimizationIdIndex" } },
	{ AT(shared_index),
	  { "DeoptimizationDataSharedFunctionInfoIndex",
	    "DeoptimizationDataWrappedSharedFunctionInfoIndex",
	    "DeoptimizationDataSharedFunctionInfoWrapperIndex" } },
	{ AT(inlinings_index), { "DeoptimizationDataInliningPositionsIndex" } },
	{ AT(frame_marker), { "off_fp_context" } },
	{ AT(frame_function), { "off_fp_function" } },
	{ AT(frame_bytecode), { "off_fp_bytecode_array" } },
	{ AT(frame_bytecode_offset), { "off_fp_bytecode_offset" } },
	{ AT(stub_frame), { "frametype_StubFrame" } },
	{ AT(wasm_frame), { "frametype_WasmFrame" }, .is_optional = true },
	{ AT(regexp_frame), { "frametype_IrregexpFrame" } },
	{ AT(closure_register), { "JSFunctionRegister" }, .is_optional = true },
	{ AT(bytecode_register), { "InterpreterBytecodeArrayRegister" }, .is_optional = true },
	{ AT(bytecode_offset_register),
	  { "InterpreterBytecodeOffsetRegister" },
	  .is_optional = true },
};

static enum v8_support read_variable(const struct memory_reader *memory,
				     const struct v8_variables *variables, const char *name,
				     int32_t *value)
{
	uint64_t address, number;

	if (!variables->find(variables->context, name, &address))
		return V8_UNKNOWN_BUILD;
	if (!memory_read_number(memory, address, sizeof(*value), &number))
		return V8_UNREADABLE;
	*value = (int32_t)number;
	return *value > -LARGEST_VALUE && *value < LARGEST_VALUE ? V8_SUPPORTED : V8_UNKNOWN_BUILD;
}

static enum v8_support read_export(const struct memory_reader *memory,
				   const struct v8_variables *variables,
				   const struct exported *export, struct v8_layout *layout)
{
	for (size_t i = 0; i < ARRAY_SIZE(export->names) && export->names[i]; i++) {
		char name[128];
		int32_t value;

		snprintf(name, sizeof(name), "v8dbg_%s", export->names[i]);
		enum v8_support support = read_variable(memory, variables, name, &value);

		if (support == V8_SUPPORTED)
			memcpy((char *)layout + export->field, &value, sizeof(value));
		if (support != V8_UNKNOWN_BUILD)
			return support;
	}
	return export->is_optional ? V8_SUPPORTED : V8_UNKNOWN_BUILD;
}

static enum v8_support read_version(const struct memory_reader *memory,
				    const struct v8_variables *variables,
				    struct v8_version *version)
{
	int32_t word = 0;

	if (read_variable(memory, variables, V8_MAJOR_SYMBOL, &version->major) != V8_SUPPORTED ||
	    version->major <= 0 || version->major > LARGEST_MAJOR)
		return V8_UNREADABLE;
	enum v8_support support = read_variable(memory, variables,
						"_ZN2v88internal7Version6minor_E", &version->minor);

	if (support == V8_SUPPORTED)
		support = read_variable(memory, variables, "v8dbg_TaggedSize", &word);
	if (support != V8_SUPPORTED)
		return support;
	for (size_t i = 0; word == V8_WORD && i < ARRAY_SIZE(versions); i++) {
		if (versions[i].major == version->major && versions[i].minor == version->minor) {
			*version = versions[i];
			return V8_SUPPORTED;
		}
	}
	return V8_UNKNOWN_BUILD;
}

static void read_bytecode_sizes(const struct memory_reader *memory,
				const struct v8_variables *variables, struct v8_layout *layout)
{
	size_t count = (size_t)layout->version.bytecode_count;
	uint8_t sizes[V8_OPERAND_SCALES * V8_MAX_BYTECODES];
	uint64_t address;

	if (!variables->find(variables->context,
			     "_ZN2v88internal11interpreter9Bytecodes14kBytecodeSizesE", &address) ||
	    !memory_read(memory, address, sizes, V8_OPERAND_SCALES * count))
		return;
	for (size_t scale = 0; scale < V8_OPERAND_SCALES; scale++)
		memcpy(layout->bytecode_sizes[scale], sizes + scale * count, count);
}

enum v8_support v8_layout_read(const struct memory_reader *memory,
			       const struct v8_variables *variables, struct v8_layout *layout)
{
	*layout = (struct v8_layout){ 0 };
	enum v8_support support = read_version(memory, variables, &layout->version);

	for (size_t i = 0; support == V8_SUPPORTED && i < ARRAY_SIZE(exports); i++)
		support = read_export(memory, variables, &exports[i], layout);
	if (support == V8_SUPPORTED)
		read_bytecode_sizes(memory, variables, layout);
	return support;
}
