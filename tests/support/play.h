// Runs a scenario given as text, within the test's own process. A scenario that cannot be read or
// run fails the test.
#pragma once

#include "tests/support/check.h"

#include "sim/engine/replication.h"

// A scenario, and its first replication.
struct play {
    struct arena arena;
    struct file_cache file_cache;
    struct scenario scenario;
    struct replication run;
};

// Reads the scenario and draws its jobs, but does not simulate. The caller destroys the play.
struct play *play_prepare(const char *yaml);

// Prepares the scenario that the format gives, and simulates it with its history kept. The caller
// destroys the play.
struct play *play_run(const char *format, ...) __attribute__((format(printf, 1, 2)));

void play_destroy(struct play *play);

// A figure of the summary, such as "wait.mean".
double play_figure(const struct play *play, const char *name);

// Checks the schedule against a transcript and against the auditor, and destroys the play.
//
// A transcript lists the jobs in order of submission. Each has its attempts, as "start-end nodes"
// joined by " + ", and then its state unless it completed: "0-50 n0 + 60-110 n0 n1, (rejected)".
void expect_transcript(struct play *play, const char *wanted);
