/* Where one JVM keeps what a walk needs. Offsets, sizes and addresses come from its own tables; the
 * version tells only what they leave out. A member that a version lacks is 0. */
#pragma once

#include "runtime/hotspot/tables.h"

struct hotspot_layout {
	uint64_t version; /* 8, 11, 17... */
	uint64_t version_address;
	uint64_t counters; /* the address of a pointer to the performance counters */

	struct {
		uint64_t
			heaps; /* the address of a pointer: to the one heap in JDK 8, else a list */
		uint64_t list_length, list_data;
		uint64_t memory, segment_map, segment_shift;
		uint64_t low, high_boundary; /* of a VirtualSpace */
		uint64_t block_used, block_size;
	} heap;
	struct {
		uint64_t name, size, frame_size, frame_complete;
		uint64_t code; /* an address from JDK 11 to 21, else an offset */
		uint64_t relocation_size, mutable_data, mutable_size;
	} blob;
	struct {
		uint64_t size, method, compile_id, level, state;
		uint64_t verified_entry, osr_entry, original_pc;
		uint64_t deopt_handler, deopt_mh_handler, scopes; /* as blob.code */
		uint64_t pcs, dependencies, metadata, immutable_data, immutable_size;
	} nmethod;
	struct {
		uint64_t size, pc, scope;
	} pc_desc;
	struct {
		uint64_t queue, buffer, end; /* of codelets */
		uint64_t codelet_size, codelet_description;
		uint64_t call_stub_return;
	} interpreter;
	struct {
		uint64_t constant_part; /* its ConstMethod, of which the rest are */
		uint64_t size, words, pool, flags, code_size, name;
	} method;
	struct {
		uint64_t size, holder, cache;
		uint64_t source_file; /* in the class before JDK 17 */
		uint64_t cache_size, cache_methods, entries, entry_size, entry_index;
	} pool;
	struct {
		uint64_t name, pool, fields;
		uint64_t thread, string; /* the addresses of pointers to those classes */
	} klass;
	struct {
		uint64_t length, body;
	} symbol;
	struct {
		uint64_t object, stack_base, stack_size;
		uint64_t first, next; /* a linked list, up to JDK 11 */
		uint64_t list, count, items;
	} thread;
	struct {
		uint64_t base, shift, klass_base, klass_shift; /* addresses */
	} compression;
	struct {
		uint64_t first, count, size, name, address;
	} flag;
};

/* The JVM's flags that bear on a walk. */
struct hotspot_flags {
	bool debug_non_safepoints;
	bool loop_safepoints;
	bool compressed_oops;
	bool compressed_classes;
	bool compact_headers;
	bool zgc;
	bool generational_zgc;
};

/* False for a version that is not known, or if something is missing. Sets `version` if it can. */
MUST_USE bool hotspot_layout_init(struct hotspot_layout *layout,
				  const struct hotspot_tables *tables,
				  const struct memory_reader *memory);
struct hotspot_flags hotspot_read_flags(const struct hotspot_layout *layout,
					const struct memory_reader *memory);
