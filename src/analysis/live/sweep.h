/* When and for which files the live stage lets go: those that no living process maps. Finding them
 * walks every address space, so it is done only after an exit or an exec, and for at most a
 * fiftieth of the time. All zeros is a sweeper with nothing to do. */
#pragma once

#include "analysis/model/model.h"

struct sweeper {
	bool is_wanted; /* something may have become unneeded */
	uint64_t swept_at; /* as the records have it */
	uint64_t not_before;
	uint64_t next_look_for_deleted;
};

/* Call it with each record that changes the model. */
void sweeper_note(struct sweeper *sweeper, const struct record *record);

/* Call it after each round, with a `time` up to which all records have been taken. True if there
 * are files to let go of: have their samples named, and then call sweeper_let_go(). */
bool sweeper_find(struct sweeper *sweeper, const struct model *model, uint64_t time);
void sweeper_let_go(struct sweeper *sweeper, const struct model *model, uint64_t time);
