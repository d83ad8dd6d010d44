// Writes a capture as the files of a site's folder, in the forms in which Slurm prints them.
#pragma once

#include "base/io/folder.h"
#include "sim/capture/capture.h"

// Adds the files to the folder. The caller commits them.
bool capture_save(struct capture *capture, struct folder *folder, struct error *error);
