// The folder of `serve --state`. Jobs' records hold secrets, such as their `env_vars`, so what is
// in it is for its owner alone.
#pragma once

#include "base/util/error.h"

// The database. SQLite names its other files after it, and gives them its mode.
#define STATE_FILE "jobs.sqlite"

// Makes the folder and an empty database if need be, and locks it against other servers. Returns
// the folder's descriptor, whose closing unlocks it; or -1 with an error.
int state_folder_open(const char *path, struct error *error);

// Takes all access to the state's files from group and others. The same goes for the folder, unless
// it also holds something else, which others may need.
bool state_folder_make_private(int folder, const char *path, struct error *error);

// Whether the folder has a STATE_FILE, whatever that holds.
bool state_folder_has_state(const char *folder);
