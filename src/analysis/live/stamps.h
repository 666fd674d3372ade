/* A file with no build id is known by its inode, which `cp` keeps when it writes another program
 * into it. So the recorder puts the file's stamp into the upper half of the record's inode
 * generation, where the kernel leaves zeros. All zeros is a ready stamper. */
#pragma once

#include "base/containers/map.h"
#include "format/record.h"

struct stamper {
	struct map latest; /* by inode: the stamp, for when the file is out of reach */
	struct map waiting; /* by the position of a record: its stamp */
	int64_t clock_offset; /* for record_clock_now() */
};

/* For a mapping that has just arrived. Changes `record` if it needs a stamp. */
MUST_USE struct error *stamper_note(struct stamper *stamper, struct record *record);
/* For the same record in its turn. */
void stamper_apply(struct stamper *stamper, struct record *record);
/* Puts the stamp of `record`, if it has one, into a copy of its raw bytes. */
void stamp_encode(const struct record *record, void *bytes);
void stamper_deinit(struct stamper *stamper);
