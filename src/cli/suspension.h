/* Has a recorder let go of its targets before Ctrl-Z or the terminal suspends this process. */
#pragma once

#include <stdbool.h>

struct recorder;

/* Until the release. It goes in front of the handlers that are there, and a screen sets its own
 * only where there is none, so call it once that is open. */
void suspension_catch(struct recorder *recorder);
/* Harmless without the above. */
void suspension_release(void);

/* For brief work that has no recorder: between true and false, a suspension waits. */
void suspension_put_off(bool is_put_off);
