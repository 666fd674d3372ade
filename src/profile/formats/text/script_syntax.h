/* What a line of `perf script` says. Nothing in the text names its fields, so they are known by
 * their shape, their order and the widths that perf pads them to:
 *
 *	COMM PID/TID [CPU] MISC TIME: PERIOD EVENT: TRACE ADDRESS SYMBOL+0xOFFSET (OBJECT)
 *
 * Any may be missing. With call chains, the last three stand on lines of their own. */
#pragma once

#include "profile/formats/text/lines.h"

struct script_frame {
	uint64_t address;
	struct text_span symbol; /* each is empty if it is not told */
	struct text_span object;
	bool inlined;
};

/* What shows that a line starts a sample. All heads of a file show it alike. */
enum head_evidence {
	EVIDENCE_IDS,
	EVIDENCE_EVENT_OR_FRAME,
	EVIDENCE_TIME,
};

struct script_head {
	struct text_span comm;
	struct text_span event;
	struct text_span rest; /* after the event */
	int32_t pid; /* these three are -1 if they are not told */
	int32_t tid;
	int32_t cpu;
	uint64_t time; /* 0 if it is not told */
	uint64_t period;
	bool has_period;
	enum head_evidence evidence;
	struct text_span frame; /* for script_parse_frame(); empty if it has none */
};

MUST_USE bool script_parse_head(struct text_span line, struct script_head *head);
MUST_USE bool script_parse_frame(struct text_span line, struct script_frame *frame);
/* Whether it is a line of a call chain that still has perf's indentation. */
bool script_is_chain_line(struct text_span line);
