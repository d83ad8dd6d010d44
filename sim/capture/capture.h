// A capture of a Slurm site, while it is in memory. The usual sequence is capture_init,
// capture_fetch for each export in its order, capture_finish, capture_save and capture_free.
#pragma once

#include "base/util/warnings.h"
#include "sim/capture/slurm_exports.h"
#include "sim/capture/slurm_runner.h"
#include "sim/engine/progress.h"
#include "sim/scenario/site/capture_note.h"

struct capture_request {
    int64_t from;    // the date at which the history is to begin; NEVER for no history
    int64_t timeout; // for each command
    bool anonymizes;
    const char *user; // who runs the commands
    bool is_root;
    const char *zone; // the site's; NULL if it has no name
};

struct fetched_export {
    bool is_fetched;
    const char *failure; // why it is missing, or only a part of it is there; or NULL
    struct records records;
};

struct capture {
    struct capture_request request;
    struct slurm_runner runner;
    const char *delimiter; // for sacct

    struct fetched_export exports[SLURM_EXPORTS];
    int64_t moment;       // the date at which the queue was seen
    int64_t history_from; // the date from which the history is whole
    struct capture_note note;
    bool is_private; // the site keeps something from its ordinary users

    struct arena arena;
};

void capture_init(struct capture *capture, const struct capture_request *request);
void capture_free(struct capture *capture);

// The command for an export, with FROM and TO in it if it is run for each slice of the history.
// NULL if the export was not asked for.
const char *capture_command(struct capture *capture, enum slurm_export export);

// Runs the export's command, unless the site has no such thing. A failure is only noted.
// `progress` counts the history as one run; it may be NULL.
void capture_fetch(struct capture *capture, enum slurm_export export, struct progress *progress);

// Works out what PrivateData hid, and warns of what follows from each missing export. It fails if
// there is nothing to save.
bool capture_finish(struct capture *capture, struct warnings *warnings, struct error *error);

// Whether the folder is to have a file for this export.
bool capture_has_file(const struct capture *capture, enum slurm_export export);

// The value of one of the site's settings; empty if it is not known.
const char *capture_setting(const struct capture *capture, enum slurm_export export,
                            const char *key);
