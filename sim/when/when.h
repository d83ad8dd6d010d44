// Answers the `when` command: plays a snapshot's queue forward, with every job running to its
// limit, and adds each job's start to a summary. docs/reference/output.md defines what is added.
#pragma once

#include <jansson.h>

#include "sim/engine/replication.h"

// It borrows what it points to.
struct when_question {
    const struct scenario *scenario;
    struct file_cache *files;
    struct replication *run; // prepared from the snapshot, and not yet simulated

    const char *job;     // the id of a job whose wait is to be explained; or NULL
    const char *request; // sbatch's options for a job that is submitted now; or NULL
    const struct job_spec *request_fields; // if set, `request` is only what the user called them
    const char *user;   // who submits that; NULL for somebody whom the site does not know
    const char *groups; // that user's Unix groups, in lower case and joined by '|'; or NULL
    size_t processes;   // how many trials may run at once
};

// It changes the replication.
bool when_answer(const struct when_question *question, json_t *summary, struct warnings *warnings,
                 struct error *error);
