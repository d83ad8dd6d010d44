// Ctrl-C, and writes that the surroundings refuse. `serve`, `stress` and job arrays hold the
// signals back while they have more to clean up.
#pragma once

#include "base/io/folder.h"

void interruption_prepare(void);

// These are folder_open and folder_close, for a folder that an interruption is to leave clean.
struct folder *guarded_folder_open(const char *path, bool must_be_ours, struct error *error);
void guarded_folder_close(struct folder *folder);
