// What the captures of Slurm and of Kubernetes have in common.
#pragma once

#include "base/io/json.h"
#include "cli/command.h"
#include "cli/interruption.h"

bool capture_read_timeout(struct call *call, int64_t *timeout);

// Opens the command's folder, if a capture may be saved there. Close it with guarded_folder_close.
struct folder *capture_folder_open(struct call *call);

// What a user has added to an earlier capture stays as it is, even under --anonymize.
void capture_warn_of_added_files(const struct folder *folder, struct call *call);

// Takes over `files`, with the count of each, and `failures`.
void capture_print_json(const struct folder *folder, json_t *files, json_t *failures,
                        const struct call *call);

bool capture_kubernetes(struct call *call);
