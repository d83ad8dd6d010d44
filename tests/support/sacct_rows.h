// Small exports of Slurm's accounting, and a site to replay them on.
#pragma once

#include "tests/support/sandbox.h"

#define SACCT_HEADER                                                                               \
    "JobID|User|Partition|State|Submit|Start|End|Elapsed|Timelimit|NodeList|ReqTRES|AllocTRES|"    \
    "Constraints\n"

// Times are minutes since 2026-01-05, and negative where unknown. What is left out has a default.
struct history_row {
    const char *id, *user, *partition, *state;
    int submit, start, end;
    int limit;
    const char *node_list, *tres, *constraint;
};

const char *sacct_line(struct history_row row);

// Writes slurm.conf: these lines, after settings that count memory and account for GPUs.
void write_site(const char *nodes_and_partitions);

// The summary of a command on jobs.txt and slurm.conf.
json_t *on_site(const char *command, const char *options);

// What the same command says as it fails.
const char *refusal_on_site(const char *command, const char *options);
