// Signals. Ctrl-C, SIGTERM and SIGHUP end the program at once, but first remove any half-written
// result and say what is left. `serve`, `stress` and job arrays have more to clean up, so they
// block these signals and wait for them themselves.
#pragma once

#include "base/io/folder.h"

// Installs the handlers. Call it once, at the start of the program.
void interruption_prepare(void);

// Ends the process by the signal's default action. Unlike an exit status, that also stops a shell
// loop which is running the program. It is safe in a signal handler.
void interruption_raise(int signal_number);

// These are folder_open() and folder_close() for the folder that an interruption cleans up.
// Only one such folder may be open at a time.
struct folder *guarded_folder_open(const char *path, bool must_be_ours, struct error *error);
void guarded_folder_close(struct folder *folder);
