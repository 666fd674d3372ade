#include <inttypes.h>

#include "base/text.h"
#include "format/parts/asked_names.h"
#include "format/parts/locks.h"
#include "format/parts/missed.h"
#include "format/parts/name_gaps.h"
#include "format/parts/piece.h"
#include "format/parts/recorder.h"
#include "format/parts/tasks.h"
#include "format/parts/thinned.h"
#include "format/parts/wakeups.h"
#include "format/read/opening.h"

#define REPAIR "`perfline repair` writes a copy that perf opens too."

static bool warn_of_damage(struct recording *recording, const char *name)
{
	const struct recording_form *form = &recording->form;
	const struct damage *first = form->damage.items;

	if (form->unfinished && !notices_add(&recording->notices, REPAIR,
					     "%s is unfinished: its recorder was killed or still "
					     "runs; every whole record was read",
					     name))
		return false;
	if (form->cut && !form->unfinished &&
	    !notices_add(&recording->notices, REPAIR,
			 "%s is cut short after %" PRIu64 " bytes; every whole record was read",
			 name, form->size))
		return false;
	if (first &&
	    !notices_add(&recording->notices, "`perfline info` lists the damage, and " REPAIR,
			 "%s%s%s is damaged at offset %" PRIu64 ": %" PRIu64 " bytes in %" PRIu64
			 " place%s were skipped",
			 name, first->file ? "/" : "", first->file ? first->file : "",
			 first->offset, form->damaged_bytes, form->damaged_places,
			 text_plural(form->damaged_places)))
		return false;
	return !form->damaged_features.count || form->cut ||
	       notices_add(
		       &recording->notices, REPAIR,
		       "%s has %zu damaged header section%s, so names or build ids may be missing",
		       name, form->damaged_features.count,
		       text_plural(form->damaged_features.count));
}

static bool warn_of_skipped(const struct opening *opening, const char *name)
{
	struct recording *recording = opening->recording;
	const struct {
		uint64_t count;
		const char *noun;
		const char *fate;
		const char *remedy;
	} kinds[] = {
		{ recording->totals.malformed, "record",
		  "that could not be decoded and went unused", NULL },
		{ recording->totals.unknown, "record", "of an unknown type, which went unused",
		  "`perfline info` lists the types." },
		{ opening->unjoined_samples, "sample", "whose deferred user stack never came",
		  NULL },
	};

	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		if (kinds[i].count &&
		    !notices_add(&recording->notices, kinds[i].remedy, "%s has %" PRIu64 " %s%s %s",
				 name, kinds[i].count, kinds[i].noun, text_plural(kinds[i].count),
				 kinds[i].fate))
			return false;
	return true;
}

/* Their readers skip them. A recording may have many parts of one kind. */
static bool warn_of_newer_parts(struct recording *recording, const char *name)
{
	static const struct {
		enum part_kind kind;
		uint32_t version;
		const char *content;
	} known[] = {
		{ PART_TASKS, TASK_PART_VERSION, "the programs' arguments" },
		{ PART_ASKED_NAMES, ASKED_NAMES_VERSION, "the names of its probes" },
		{ PART_RECORDER, RECORDER_PART_VERSION, "how it was recorded" },
		{ PART_MISSED, MISSED_PART_VERSION, "what the samples miss" },
		{ PART_PIECE, PIECE_PART_VERSION, "its time of day" },
		{ PART_WAKEUPS, WAKEUPS_PART_VERSION, "who ended its waits" },
		{ PART_LOCKS, LOCKS_PART_VERSION, "who held its mutexes" },
		{ PART_NAME_GAPS, NAME_GAPS_PART_VERSION, "what its names lack" },
		{ PART_THINNED, THINNED_PART_VERSION, "how many samples were thinned out" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(known); i++) {
		bool is_newer = false;

		vector_for_each(part, &recording->header.parts)
			is_newer |= part->kind == known[i].kind && part->version > known[i].version;
		if (is_newer && !notices_add(&recording->notices, "Use a newer perfline.",
					     "%s stores %s in a newer format, which was skipped",
					     name, known[i].content))
			return false;
	}
	return true;
}

struct error *opening_warn(const struct opening *opening)
{
	struct recording *recording = opening->recording;
	const char *name = recording->source->name;

	TRY_ALLOC(warn_of_damage(recording, name) && warn_of_skipped(opening, name) &&
		  warn_of_newer_parts(recording, name));
	if (recording->form.has_hardware_trace)
		TRY_ALLOC(notices_add(&recording->notices,
				      "To decode it, use `perf script --itrace`.",
				      "%s holds a hardware trace, which was skipped; its ordinary "
				      "samples were read",
				      name));
	if (opening->unknown_parts_version)
		TRY_ALLOC(notices_add(&recording->notices, "Use a newer perfline.",
				      "%s stores its names in a section of version %" PRIu64
				      ", which was skipped",
				      name, opening->unknown_parts_version));
	if (opening->sections[FEATURE_DIRECTORY].present &&
	    recording->form.kind != RECORDING_DIRECTORY)
		TRY_ALLOC(notices_add(
			&recording->notices, "Name its directory with -i.",
			"%s is one file of a directory recording, whose samples are in the others",
			name));
	return NULL;
}
