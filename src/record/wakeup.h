/* A descriptor by which one thread, or a signal handler, wakes another that waits in poll(). */
#pragma once

#include "base/error.h"

/* A descriptor that is readable from wakeup_send() until wakeup_clear(). */
MUST_USE struct error *wakeup_create(int *fd);
/* Safe in a signal handler. */
void wakeup_send(int fd);
void wakeup_clear(int fd);
