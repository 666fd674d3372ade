#include <inttypes.h>

#include "base/text.h"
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

struct error *opening_warn(const struct opening *opening)
{
	struct recording *recording = opening->recording;
	const char *name = recording->source->name;

	TRY_ALLOC(warn_of_damage(recording, name) && warn_of_skipped(opening, name));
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
