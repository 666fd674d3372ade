/* The signals that end a recording or a counting in good order. For one at a time. */
#pragma once

/* Called in a handler. `signal` is what to send the command, or 0 if it has had it already. */
typedef void stop_function(void *work, int signal);

/* Until the release, SIGINT, SIGTERM and SIGHUP call `stop`, and a closed pipe or a file past its
 * size limit is an error of the write and no signal. SIGUSR2 calls `switch_output`, if there is
 * one. */
void signals_catch(stop_function *stop, void (*switch_output)(void *work), void *work);
void signals_release(void);
