#include "runtime/hotspot/layout.h"

enum {
	MAX_FLAGS = 4096,
	MAX_FLAG_NAME = 32,
};

#define AT(member) offsetof(struct hotspot_layout, member)
#define WELL_KNOWN(name)                                                                \
	"SystemDictionary::_well_known_klasses[SystemDictionary::" name "_klass_knum]|" \
	"vmClasses::_klasses[static_cast<int>(vmClassID::" name "_klass_knum)]"

static const uint8_t known_versions[] = { 8, 11, 17, 21, 25 };

static const struct layout_member {
	size_t offset;
	const char *names;
	uint8_t since;
	uint8_t until; /* 0 if the newest version has it */
} members[] = {
	{ AT(counters), "PerfMemory::_start" },
	{ AT(heap.heaps), "CodeCache::_heaps|CodeCache::_heap" },
	{ AT(heap.list_length), "GrowableArrayBase::_len|GenericGrowableArray::_len" },
	{ AT(heap.list_data), "GrowableArray<int>::_data" },
	{ AT(heap.memory), "CodeHeap::_memory" },
	{ AT(heap.segment_map), "CodeHeap::_segmap" },
	{ AT(heap.segment_shift), "CodeHeap::_log2_segment_size" },
	{ AT(heap.low), "VirtualSpace::_low" },
	{ AT(heap.high_boundary), "VirtualSpace::_high_boundary" },
	{ AT(heap.block_used), "HeapBlock::Header::_used" },
	{ AT(heap.block_size), "HeapBlock" },
	{ AT(blob.name), "CodeBlob::_name" },
	{ AT(blob.size), "CodeBlob::_size" },
	{ AT(blob.frame_size), "CodeBlob::_frame_size" },
	{ AT(blob.frame_complete), "CodeBlob::_frame_complete_offset" },
	{ AT(blob.code), "CodeBlob::_code_begin|CodeBlob::_code_offset" },
	{ AT(blob.relocation_size), "CodeBlob::_relocation_size", 25 },
	{ AT(blob.mutable_data), "CodeBlob::_mutable_data", 25 },
	{ AT(blob.mutable_size), "CodeBlob::_mutable_data_size", 25 },
	{ AT(nmethod.size), "nmethod" },
	{ AT(nmethod.method), "CompiledMethod::_method|nmethod::_method" },
	{ AT(nmethod.compile_id), "nmethod::_compile_id" },
	{ AT(nmethod.state), "nmethod::_state" },
	{ AT(nmethod.level), "nmethod::_comp_level" },
	{ AT(nmethod.verified_entry),
	  "nmethod::_verified_entry_point|nmethod::_verified_entry_offset" },
	{ AT(nmethod.osr_entry), "nmethod::_osr_entry_point" },
	{ AT(nmethod.original_pc), "nmethod::_orig_pc_offset" },
	{ AT(nmethod.deopt_handler), "nmethod::_deoptimize_offset", 8, 8 },
	{ AT(nmethod.deopt_handler), "CompiledMethod::_deopt_handler_begin", 11, 21 },
	{ AT(nmethod.deopt_handler), "nmethod::_deopt_handler_offset", 25 },
	{ AT(nmethod.deopt_mh_handler), "nmethod::_deoptimize_mh_offset", 8, 8 },
	{ AT(nmethod.deopt_mh_handler), "CompiledMethod::_deopt_mh_handler_begin", 11, 21 },
	{ AT(nmethod.deopt_mh_handler), "nmethod::_deopt_mh_handler_offset", 25 },
	{ AT(nmethod.scopes), "CompiledMethod::_scopes_data_begin|nmethod::_scopes_data_offset" },
	{ AT(nmethod.pcs), "nmethod::_scopes_pcs_offset" },
	{ AT(nmethod.dependencies), "nmethod::_dependencies_offset", 8, 21 },
	{ AT(nmethod.metadata), "nmethod::_metadata_offset", 8, 21 },
	{ AT(nmethod.immutable_data), "nmethod::_immutable_data", 25 },
	{ AT(nmethod.immutable_size), "nmethod::_immutable_data_size", 25 },
	{ AT(pc_desc.size), "PcDesc" },
	{ AT(pc_desc.pc), "PcDesc::_pc_offset" },
	{ AT(pc_desc.scope), "PcDesc::_scope_decode_offset" },
	{ AT(interpreter.queue), "AbstractInterpreter::_code" },
	{ AT(interpreter.buffer), "StubQueue::_stub_buffer" },
	{ AT(interpreter.end), "StubQueue::_queue_end" },
	{ AT(interpreter.codelet_size), "InterpreterCodelet::_size" },
	{ AT(interpreter.codelet_description), "InterpreterCodelet::_description" },
	{ AT(interpreter.call_stub_return), "StubRoutines::_call_stub_return_address" },
	{ AT(method.constant_part), "Method::_constMethod" },
	{ AT(method.size), "ConstMethod" },
	{ AT(method.words), "ConstMethod::_constMethod_size" },
	{ AT(method.pool), "ConstMethod::_constants" },
	{ AT(method.flags), "ConstMethod::_flags._flags|ConstMethod::_flags" },
	{ AT(method.code_size), "ConstMethod::_code_size" },
	{ AT(method.name), "ConstMethod::_name_index" },
	{ AT(pool.size), "ConstantPool" },
	{ AT(pool.holder), "ConstantPool::_pool_holder" },
	{ AT(pool.cache), "ConstantPool::_cache" },
	{ AT(pool.source_file), "InstanceKlass::_source_file_name_index", 8, 11 },
	{ AT(pool.source_file), "ConstantPool::_source_file_name_index", 17 },
	{ AT(pool.cache_size), "ConstantPoolCache" },
	{ AT(pool.cache_methods), "ConstantPoolCache::_resolved_method_entries", 25 },
	{ AT(pool.entries), "Array<ResolvedMethodEntry>::_data", 25 },
	{ AT(pool.entry_size), "ResolvedMethodEntry|ConstantPoolCacheEntry" },
	{ AT(pool.entry_index),
	  "ResolvedMethodEntry::_cpool_index|ConstantPoolCacheEntry::_indices" },
	{ AT(klass.name), "Klass::_name" },
	{ AT(klass.pool), "InstanceKlass::_constants" },
	{ AT(klass.fields), "InstanceKlass::_fieldinfo_stream|InstanceKlass::_fields" },
	{ AT(klass.thread), WELL_KNOWN("Thread") },
	{ AT(klass.string), WELL_KNOWN("String") },
	{ AT(symbol.length), "Symbol::_length" },
	{ AT(symbol.body), "Symbol::_body" },
	{ AT(thread.object), "JavaThread::_threadObj" },
	{ AT(thread.stack_base), "JavaThread::_stack_base|Thread::_stack_base" },
	{ AT(thread.stack_size), "JavaThread::_stack_size|Thread::_stack_size" },
	{ AT(thread.first), "Threads::_thread_list", 8, 11 },
	{ AT(thread.next), "JavaThread::_next", 8, 11 },
	{ AT(thread.list), "ThreadsSMRSupport::_java_thread_list", 17 },
	{ AT(thread.count), "ThreadsList::_length", 17 },
	{ AT(thread.items), "ThreadsList::_threads", 17 },
	{ AT(compression.base), "Universe::_narrow_oop._base", 8, 11 },
	{ AT(compression.base), "CompressedOops::_narrow_oop._base|CompressedOops::_base", 17 },
	{ AT(compression.shift), "Universe::_narrow_oop._shift", 8, 11 },
	{ AT(compression.shift), "CompressedOops::_narrow_oop._shift|CompressedOops::_shift", 17 },
	{ AT(compression.klass_base), "Universe::_narrow_klass._base", 8, 11 },
	{ AT(compression.klass_base), "CompressedKlassPointers::_narrow_klass._base", 17, 21 },
	{ AT(compression.klass_base), "CompressedKlassPointers::_base", 25 },
	{ AT(compression.klass_shift), "Universe::_narrow_klass._shift", 8, 11 },
	{ AT(compression.klass_shift), "CompressedKlassPointers::_narrow_klass._shift", 17, 21 },
	{ AT(compression.klass_shift), "CompressedKlassPointers::_shift", 25 },
	{ AT(flag.first), "JVMFlag::flags|Flag::flags" },
	{ AT(flag.count), "JVMFlag::numFlags|Flag::numFlags" },
	{ AT(flag.size), "JVMFlag|Flag" },
	{ AT(flag.name), "JVMFlag::_name|Flag::_name" },
	{ AT(flag.address), "JVMFlag::_addr|Flag::_addr" },
};

static uint64_t read_static_int(const struct hotspot_tables *tables,
				const struct memory_reader *memory, const char *name,
				uint64_t *address)
{
	uint64_t value;

	if (!hotspot_tables_find(tables, name, address) ||
	    !memory_read_number(memory, *address, 4, &value))
		return 0;
	return value;
}

/* Up to JDK 8, HotSpot had version numbers of its own. JDK 8's is 25, as is that of JDK 25. */
static void read_version(struct hotspot_layout *layout, const struct hotspot_tables *tables,
			 const struct memory_reader *memory)
{
	uint64_t unused;

	layout->version = read_static_int(tables, memory, "Abstract_VM_Version::_vm_major_version",
					  &layout->version_address);
	if (layout->version > 17 && hotspot_tables_find(tables, "CodeCache::_heap", &unused))
		layout->version -= 17;
}

bool hotspot_layout_init(struct hotspot_layout *layout, const struct hotspot_tables *tables,
			 const struct memory_reader *memory)
{
	*layout = (struct hotspot_layout){ 0 };
	read_version(layout, tables, memory);
	if (layout->version > UINT8_MAX ||
	    !memchr(known_versions, (int)layout->version, sizeof(known_versions)))
		return false;
	for (const struct layout_member *member = members; member < members + ARRAY_SIZE(members);
	     member++) {
		uint64_t value;

		if (layout->version < member->since ||
		    (member->until && layout->version > member->until))
			continue;
		if (!hotspot_tables_find(tables, member->names, &value))
			return false;
		memcpy((char *)layout + member->offset, &value, sizeof(value));
	}
	return true;
}

static bool *flag_named(struct hotspot_flags *flags, const char *name)
{
	const struct {
		const char *name;
		bool *value;
	} wanted[] = {
		{ "DebugNonSafepoints", &flags->debug_non_safepoints },
		{ "UseCountedLoopSafepoints", &flags->loop_safepoints },
		{ "UseCompressedOops", &flags->compressed_oops },
		{ "UseCompressedClassPointers", &flags->compressed_classes },
		{ "UseCompactObjectHeaders", &flags->compact_headers },
		{ "UseZGC", &flags->zgc },
		{ "ZGenerational", &flags->generational_zgc },
	};

	for (size_t i = 0; i < ARRAY_SIZE(wanted); i++) {
		if (!strcmp(name, wanted[i].name))
			return wanted[i].value;
	}
	return NULL;
}

struct hotspot_flags hotspot_read_flags(const struct hotspot_layout *layout,
					const struct memory_reader *memory)
{
	struct hotspot_flags flags = { .generational_zgc = layout->version > 21 };
	uint64_t first, count, address, value;
	char name[MAX_FLAG_NAME];

	if (!memory_read_number(memory, layout->flag.first, 8, &first) ||
	    !memory_read_number(memory, layout->flag.count, 8, &count))
		return flags;
	for (uint64_t i = 0; i < MIN(count, MAX_FLAGS); i++) {
		uint64_t entry = first + i * layout->flag.size;

		if (!memory_read_number(memory, entry + layout->flag.name, 8, &address) ||
		    !hotspot_read_string(memory, address, name, sizeof(name)))
			continue;
		bool *flag = flag_named(&flags, name);

		if (flag && memory_read_number(memory, entry + layout->flag.address, 8, &address) &&
		    memory_read_number(memory, address, 1, &value))
			*flag = value;
	}
	return flags;
}
