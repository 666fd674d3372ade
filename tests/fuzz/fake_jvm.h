/* The memory of a very small JVM and one thread's stack, laid out by hand, for the unit tests and
 * the fuzzer. From the root, the stack holds the call stub, the interpreted Shop.main, and the
 * compiled Shop.order with Shop.price inlined. */
#pragma once

#include <stdio.h>

#include "runtime/hotspot/hotspot.h"
#include "unwind/arch/machine.h"

/* Addresses in the JVM, and then distances. */
enum {
	JVM_STATICS = 0x10000,
	JVM_VERSION = JVM_STATICS,
	JVM_HEAP = JVM_STATICS + 0x100,
	JVM_SEGMENT_MAP = JVM_STATICS + 0x180,
	JVM_CLASS = JVM_STATICS + 0x200,
	JVM_POOL = JVM_STATICS + 0x280,
	JVM_POOL_CACHE = JVM_STATICS + 0x340,
	JVM_MAIN = JVM_STATICS + 0x400,
	JVM_ORDER = JVM_STATICS + 0x480,
	JVM_PRICE = JVM_STATICS + 0x500,
	JVM_COUNTERS = JVM_STATICS + 0x580,
	JVM_UNLOADED = JVM_COUNTERS + 96,
	JVM_CODE = JVM_STATICS + 0x600,
	JVM_STUBS = JVM_CODE + 16,
	JVM_INTERPRETER = JVM_CODE + 0x110,
	JVM_COMPILED = JVM_CODE + 0x210,
	JVM_STACK = JVM_STATICS + 0xc00,
	JVM_TEXTS = JVM_STATICS + 0xe00,
	JVM_EXPORTS = JVM_STATICS + 0x3000,
	JVM_FIELDS = JVM_STATICS + 0x3100,
	JVM_TYPES = JVM_STATICS + 0x4400,
	JVM_END = JVM_STATICS + 0x5000,

	JVM_NATIVE_CALLER = 0x400000,
	JVM_CALL_STUB_RETURN = JVM_STUBS + 0xc0,
	JVM_RETURN_ENTRY = JVM_INTERPRETER + 0xc0,
	JVM_ENTRY = JVM_COMPILED + 0x100,
	JVM_LOOP = JVM_ENTRY + 0x10,
	JVM_AFTER_CALL = JVM_ENTRY + 0x20,
	JVM_EPILOGUE = JVM_ENTRY + 0x30,
	JVM_DEOPT_HANDLER = JVM_ENTRY + 0x50,
	JVM_RETURN_SLOT = JVM_STACK + 0x28,
	JVM_MAIN_FP = JVM_STACK + 0x80,
	JVM_STUB_FP = JVM_STACK + 0x100,

	JVM_STACK_SIZE = 0x200,
	JVM_COMPILE_ID = 48,
	JVM_NMETHOD_METHOD = 40,
	JVM_MAX_NAMES = 64,
};

struct fake_jvm {
	uint8_t bytes[JVM_END - JVM_STATICS];
	uint64_t texts;
	bool has_ended;
	char names[JVM_MAX_NAMES][64]; /* by a runtime address's function */
	size_t name_count;
};

static inline uint8_t *jvm_at(struct fake_jvm *jvm, uint64_t address)
{
	return jvm->bytes + (address - JVM_STATICS);
}

static inline void jvm_put(struct fake_jvm *jvm, uint64_t address, size_t size, uint64_t value)
{
	for (size_t i = 0; i < size; i++)
		*jvm_at(jvm, address + i) = (uint8_t)(value >> 8 * i);
}

#define JVM_PUT_BYTES(jvm, address, text) memcpy(jvm_at(jvm, address), text, sizeof(text) - 1)

static inline uint64_t jvm_text(struct fake_jvm *jvm, const char *text, size_t length)
{
	uint64_t address = jvm->texts;

	memcpy(jvm_at(jvm, address), text, length);
	jvm->texts += ALIGN_UP(length + 1, 2);
	return address;
}

static inline uint64_t jvm_symbol(struct fake_jvm *jvm, const char *text)
{
	uint64_t address = jvm->texts;

	jvm_put(jvm, address, 2, strlen(text));
	jvm->texts += 2;
	jvm_text(jvm, text, strlen(text));
	return address;
}

/* Offsets, sizes, and the addresses of statics from 0x10000 on. With JDK 25's own as well. */
static const char jvm_layout[] =
	"Abstract_VM_Version::_vm_major_version 10000 CodeCache::_heaps 10008 "
	"AbstractInterpreter::_code 10010 StubRoutines::_call_stub_return_address 10018 "
	"PerfMemory::_start 10048 "
	"JVMFlag::flags 10020 JVMFlag::numFlags 10028 ThreadsSMRSupport::_java_thread_list 10030 "
	"CompressedOops::_base 10038 CompressedOops::_shift 10038 "
	"CompressedKlassPointers::_narrow_klass._base 10038 CompressedKlassPointers::_base 10038 "
	"CompressedKlassPointers::_narrow_klass._shift 10038 CompressedKlassPointers::_shift 10038 "
	"vmClasses::_klasses[static_cast<int>(vmClassID::Thread_klass_knum)] 10040 "
	"vmClasses::_klasses[static_cast<int>(vmClassID::String_klass_knum)] 10040 "
	"GrowableArrayBase::_len 0 GrowableArray<int>::_data 8 CodeHeap::_memory 0 "
	"CodeHeap::_segmap 10 CodeHeap::_log2_segment_size 20 VirtualSpace::_low 0 "
	"VirtualSpace::_high_boundary 8 HeapBlock::Header::_used 8 HeapBlock 10 CodeBlob::_name 0 "
	"CodeBlob::_size 8 CodeBlob::_frame_size c CodeBlob::_frame_complete_offset 10 "
	"CodeBlob::_code_begin 18 CompiledMethod::_method 28 nmethod::_compile_id 30 "
	"nmethod::_state 35 "
	"nmethod::_comp_level 34 nmethod::_verified_entry_point 38 nmethod::_osr_entry_point 40 "
	"nmethod::_orig_pc_offset 48 nmethod::_metadata_offset 4c nmethod::_scopes_pcs_offset 50 "
	"nmethod::_dependencies_offset 54 CompiledMethod::_deopt_handler_begin 58 "
	"CompiledMethod::_deopt_mh_handler_begin 60 CompiledMethod::_scopes_data_begin 68 "
	"nmethod::_deopt_handler_offset 58 nmethod::_deopt_mh_handler_offset 60 "
	"CodeBlob::_relocation_size 14 CodeBlob::_mutable_data 70 CodeBlob::_mutable_data_size 78 "
	"nmethod::_immutable_data 80 nmethod::_immutable_data_size 7c nmethod 88 PcDesc 8 "
	"PcDesc::_pc_offset 0 PcDesc::_scope_decode_offset 4 StubQueue::_stub_buffer 0 "
	"StubQueue::_queue_end 8 InterpreterCodelet::_size 8 InterpreterCodelet::_description 0 "
	"Method::_constMethod 0 ConstMethod 18 ConstMethod::_constants 0 "
	"ConstMethod::_constMethod_size 8 ConstMethod::_flags c ConstMethod::_code_size e "
	"ConstMethod::_name_index 10 ConstantPool 18 ConstantPool::_pool_holder 0 "
	"ConstantPool::_cache 8 ConstantPool::_source_file_name_index 10 ConstantPoolCache 8 "
	"ConstantPoolCache::_resolved_method_entries 0 Array<ResolvedMethodEntry>::_data 8 "
	"ConstantPoolCacheEntry 8 ConstantPoolCacheEntry::_indices 0 Klass::_name 0 "
	"InstanceKlass::_constants 8 InstanceKlass::_fields 10 Symbol::_length 0 Symbol::_body 2 "
	"JavaThread::_threadObj 0 JavaThread::_stack_base 8 JavaThread::_stack_size 10 "
	"ThreadsList::_length 0 ThreadsList::_threads 8 JVMFlag 10 JVMFlag::_name 0 JVMFlag::_addr 8";

static const struct {
	const char *name;
	uint64_t value;
} jvm_exports[] = {
	{ "gHotSpotVMStructs", JVM_FIELDS },
	{ "gHotSpotVMStructEntryArrayStride", 32 },
	{ "gHotSpotVMStructEntryTypeNameOffset", 0 },
	{ "gHotSpotVMStructEntryFieldNameOffset", 8 },
	{ "gHotSpotVMStructEntryIsStaticOffset", 16 },
	{ "gHotSpotVMStructEntryOffsetOffset", 24 },
	{ "gHotSpotVMStructEntryAddressOffset", 24 },
	{ "gHotSpotVMTypes", JVM_TYPES },
	{ "gHotSpotVMTypeEntryArrayStride", 32 },
	{ "gHotSpotVMTypeEntryTypeNameOffset", 0 },
	{ "gHotSpotVMTypeEntrySizeOffset", 24 },
};

static inline void jvm_lay_out_tables(struct fake_jvm *jvm)
{
	uint64_t next[] = { JVM_TYPES, JVM_FIELDS };

	for (size_t i = 0; i < ARRAY_SIZE(jvm_exports); i++)
		jvm_put(jvm, JVM_EXPORTS + 8 * i, 8, jvm_exports[i].value);
	for (const char *name = jvm_layout; *name; name += *name == ' ') {
		size_t length = strcspn(name, " "), type = strcspn(name, ": ");
		uint64_t entry = (next[type < length] += 32) - 32;
		char *end;

		jvm_put(jvm, entry, 8, jvm_text(jvm, name, type));
		if (type < length)
			jvm_put(jvm, entry + 8, 8,
				jvm_text(jvm, name + type + 2, length - type - 2));
		jvm_put(jvm, entry + 24, 8, strtoul(name + length, &end, 16));
		name = end;
	}
}

/* It has eight bytecodes: the first four on `line`, and the rest, an invokestatic, on the next. */
static inline void jvm_lay_out_method(struct fake_jvm *jvm, uint64_t method, unsigned name,
				      unsigned line)
{
	uint64_t constant = method + 8, code = constant + 24;

	jvm_put(jvm, method, 8, constant);
	jvm_put(jvm, constant, 8, JVM_POOL);
	jvm_put(jvm, constant + 8, 4, 6);
	jvm_put(jvm, constant + 12, 2, 1);
	jvm_put(jvm, constant + 14, 2, 8);
	jvm_put(jvm, constant + 16, 2, name);
	jvm_put(jvm, code + 4, 1, 184);
	jvm_put(jvm, code + 8, 4, 0xff | line * 2 << 16 | (4U << 3 | 1) << 24);
}

static inline void jvm_lay_out_class(struct fake_jvm *jvm)
{
	static const char *const texts[] = { "main", "order", "price", "Shop.java" };
	const uint64_t slots = JVM_POOL + 24;

	jvm_put(jvm, JVM_CLASS, 8, jvm_symbol(jvm, "town/Shop"));
	jvm_put(jvm, JVM_CLASS + 8, 8, JVM_POOL);
	jvm_put(jvm, JVM_POOL, 8, JVM_CLASS);
	jvm_put(jvm, JVM_POOL + 8, 8, JVM_POOL_CACHE);
	jvm_put(jvm, JVM_POOL + 16, 2, 4);
	for (size_t i = 0; i < ARRAY_SIZE(texts); i++)
		jvm_put(jvm, slots + 8 * (i + 1), 8, jvm_symbol(jvm, texts[i]));
	/* The cache's one entry is the Methodref 5, whose NameAndType 6 has the name "order". */
	jvm_put(jvm, JVM_POOL_CACHE + 8, 2, 5);
	jvm_put(jvm, slots + 40, 4, 6 << 16);
	jvm_put(jvm, slots + 48, 4, 2);
	jvm_lay_out_method(jvm, JVM_MAIN, 1, 10);
	jvm_lay_out_method(jvm, JVM_ORDER, 2, 20);
	jvm_lay_out_method(jvm, JVM_PRICE, 3, 30);
}

static inline void jvm_lay_out_blob(struct fake_jvm *jvm, uint64_t blob, const char *name,
				    unsigned segments, uint64_t code)
{
	for (unsigned i = 0; i < segments; i++)
		jvm_put(jvm, JVM_SEGMENT_MAP + (blob - JVM_CODE) / 128 + i, 1, i);
	jvm_put(jvm, blob - 8, 1, true);
	jvm_put(jvm, blob, 8, jvm_text(jvm, name, strlen(name)));
	jvm_put(jvm, blob + 8, 4, segments * 128 - 16);
	jvm_put(jvm, blob + 24, 8, code);
}

static inline void jvm_lay_out_nmethod(struct fake_jvm *jvm)
{
	const uint64_t blob = JVM_COMPILED, metadata = 0x180, scopes = 0x1a0, pcs = 0x1c0;

	jvm_lay_out_blob(jvm, blob, "nmethod", 4, JVM_ENTRY);
	jvm_put(jvm, blob + 12, 4, 6);
	jvm_put(jvm, blob + 16, 4, 12);
	jvm_put(jvm, blob + JVM_NMETHOD_METHOD, 8, JVM_ORDER);
	jvm_put(jvm, blob + JVM_COMPILE_ID, 4, 1);
	jvm_put(jvm, blob + 52, 4, 3);
	jvm_put(jvm, blob + 56, 8, JVM_ENTRY);
	jvm_put(jvm, blob + 72, 4, 8);
	jvm_put(jvm, blob + 76, 4, metadata);
	jvm_put(jvm, blob + 80, 4, pcs);
	jvm_put(jvm, blob + 84, 4, pcs + 8);
	jvm_put(jvm, blob + 88, 8, JVM_DEOPT_HANDLER);
	jvm_put(jvm, blob + 104, 8, blob + scopes);
	/* A stack bang; push %rbp; sub $32, %rsp. And add $32, %rsp; pop %rbp; a poll; ret. */
	JVM_PUT_BYTES(jvm, JVM_ENTRY, "\x89\x84\x24\x00\xc0\xfe\xff\x55\x48\x83\xec\x20");
	JVM_PUT_BYTES(
		jvm, JVM_EPILOGUE,
		"\x48\x83\xc4\x20\x5d\x49\x3b\xa7\x40\x03\x00\x00\x0f\x87\x01\x00\x00\x00\xc3");
	jvm_put(jvm, blob + metadata, 8, JVM_ORDER);
	jvm_put(jvm, blob + metadata + 8, 8, JVM_PRICE);
	/* At 1, order's fifth bytecode. At 4, price's first, within that. */
	JVM_PUT_BYTES(jvm, blob + scopes + 1, "\x00\x01\x05\x01\x02\x01");
	jvm_put(jvm, blob + pcs, 8, (JVM_AFTER_CALL - JVM_ENTRY) | UINT64_C(4) << 32);
}

static inline void jvm_lay_out_counters(struct fake_jvm *jvm)
{
	const uint64_t entry = JVM_COUNTERS + 32;

	jvm_put(jvm, JVM_STATICS + 72, 8, JVM_COUNTERS);
	jvm_put(jvm, JVM_COUNTERS + 24, 4, 32);
	jvm_put(jvm, JVM_COUNTERS + 28, 4, 1);
	jvm_put(jvm, entry + 4, 4, 20);
	jvm_put(jvm, entry + 16, 4, JVM_UNLOADED - entry);
	JVM_PUT_BYTES(jvm, entry + 20, "java.cls.unloadedClasses");
}

static inline void jvm_lay_out(struct fake_jvm *jvm)
{
	const uint64_t list = JVM_STATICS + 0x80;

	memset(jvm, 0, sizeof(*jvm));
	jvm->texts = JVM_TEXTS;
	jvm_lay_out_tables(jvm);
	jvm_put(jvm, JVM_VERSION, 4, 17);
	jvm_put(jvm, JVM_STATICS + 8, 8, list);
	jvm_put(jvm, JVM_STATICS + 24, 8, JVM_CALL_STUB_RETURN);
	jvm_put(jvm, JVM_STATICS + 64, 8, JVM_CLASS);
	jvm_put(jvm, list, 4, 1);
	jvm_put(jvm, list + 8, 8, list + 16);
	jvm_put(jvm, list + 16, 8, JVM_HEAP);
	jvm_put(jvm, JVM_HEAP, 8, JVM_CODE);
	jvm_put(jvm, JVM_HEAP + 8, 8, JVM_STACK);
	jvm_put(jvm, JVM_HEAP + 16, 8, JVM_SEGMENT_MAP);
	jvm_put(jvm, JVM_HEAP + 32, 4, 7);
	jvm_lay_out_counters(jvm);
	jvm_lay_out_class(jvm);
	jvm_lay_out_blob(jvm, JVM_STUBS, "StubRoutines", 2, JVM_STUBS + 0x90);
	jvm_lay_out_blob(jvm, JVM_INTERPRETER, "Interpreter", 2, JVM_INTERPRETER + 0x90);
	jvm_lay_out_nmethod(jvm);

	jvm_put(jvm, JVM_RETURN_SLOT - 8, 8, JVM_MAIN_FP);
	jvm_put(jvm, JVM_RETURN_SLOT, 8, JVM_RETURN_ENTRY);
	jvm_put(jvm, JVM_MAIN_FP - 64, 8, JVM_MAIN + 32 + 4);
	jvm_put(jvm, JVM_MAIN_FP - 24, 8, JVM_MAIN);
	jvm_put(jvm, JVM_MAIN_FP - 8, 8, JVM_MAIN_FP + 16);
	jvm_put(jvm, JVM_MAIN_FP, 8, JVM_STUB_FP);
	jvm_put(jvm, JVM_MAIN_FP + 8, 8, JVM_CALL_STUB_RETURN);
	jvm_put(jvm, JVM_STUB_FP + 8, 8, JVM_NATIVE_CALLER);
}

static inline bool jvm_read(void *context, uint64_t address, void *bytes, size_t size)
{
	struct fake_jvm *jvm = context;

	if (jvm->has_ended || address < JVM_STATICS || address > JVM_END ||
	    size > JVM_END - address)
		return false;
	memcpy(bytes, jvm_at(jvm, address), size);
	return true;
}

static inline bool jvm_find_symbol(UNUSED void *context, const char *name, uint64_t *address)
{
	for (size_t i = 0; i < ARRAY_SIZE(jvm_exports); i++) {
		*address = JVM_EXPORTS + 8 * i;
		if (!strcmp(name, jvm_exports[i].name))
			return true;
	}
	return false;
}

static inline bool jvm_name_frame(void *context, const struct runtime_frame *frame,
				  uint64_t *address)
{
	struct fake_jvm *jvm = context;
	size_t index = jvm->name_count++ % JVM_MAX_NAMES;

	snprintf(jvm->names[index], sizeof(jvm->names[index]), "%.30s%s%.30s", frame->function,
		 frame->file ? "@" : "", frame->file ?: "");
	*address = runtime_address_at_line(index * RUNTIME_FUNCTION_SIZE, frame->line);
	return true;
}

static inline struct hotspot *jvm_attach(struct fake_jvm *jvm)
{
	return hotspot_create(&(struct hotspot_host){
		{ jvm_read, jvm }, { jvm_find_symbol, jvm }, jvm_name_frame, jvm });
}

static inline struct stack_copy jvm_stack(struct fake_jvm *jvm)
{
	return (struct stack_copy){ JVM_STACK, jvm_at(jvm, JVM_STACK), JVM_STACK_SIZE, 8 };
}

static inline struct frame_state jvm_frame(uint64_t ip, uint64_t sp, uint64_t fp, bool is_return)
{
	struct frame_state state = { .registers.ip = ip, .is_return = is_return };

	register_set(&state.registers, machine_x86_64.stack_pointer, sp);
	register_set(&state.registers, machine_x86_64.frame_pointer, fp);
	return state;
}
