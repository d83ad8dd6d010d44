// Small exports of Slurm's accounting, and a site to replay them on.
#pragma once

#include "tests/support/sandbox.h"

#define SACCT_HEADER                                                                               \
    "JobID|User|Partition|State|Submit|Start|End|Elapsed|Timelimit|NodeList|ReqTRES|AllocTRES|"    \
    "Constraints\n"

// A time that sacct writes as "Unknown".
enum { TIME_UNKNOWN = -1 };

// One record. Times are minutes since 2026-01-05, or TIME_UNKNOWN.
struct history_row {
    const char *id;
    const char *user;      // by default ann
    const char *partition; // by default main
    const char *state;     // by default COMPLETED
    int submit;
    int start;
    int end;
    int limit;             // in minutes; by default UNLIMITED
    const char *node_list; // by default g1
    const char *tres;      // by default one CPU and one GPU on one node
    const char *constraint;
};

// The record as a line under SACCT_HEADER.
const char *sacct_line(struct history_row row);

// Writes slurm.conf: these lines, after settings that count memory and account for GPUs.
void write_site(const char *nodes_and_partitions);

// The summary of a command on jobs.txt and slurm.conf.
json_t *on_site(const char *command, const char *options);

// What the same command says as it fails.
const char *refusal_on_site(const char *command, const char *options);
