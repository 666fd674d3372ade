/* A temporary recording and its folder, which go also if a signal ends the command. */
#pragma once

/* Until leftovers_keep(), a fatal signal removes both. The texts must last as long. */
void leftovers_watch(const char *file, const char *folder);
/* Removes what is watched, if anything. Safe in a signal handler. */
void leftovers_remove(void);
/* The same, and then the signal ends the process. */
void leftovers_remove_and_die(int signal);
void leftovers_keep(void);
