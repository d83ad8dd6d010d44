// Runs a scenario given as text, within the test's own process.
#pragma once

#include "tests/support/check.h"

#include "sim/engine/replication.h"

struct play {
    struct arena arena;
    struct file_cache file_cache;
    struct scenario scenario;
    struct replication trial;
};

// Draws the jobs only.
struct play *play_prepare(const char *yaml);

// Simulates too, and keeps the history.
struct play *play_run(const char *format, ...) __attribute__((format(printf, 1, 2)));
void play_destroy(struct play *play);

// A figure of the summary.
double play_figure(const struct play *play, const char *name);

// Each job's attempts and their nodes, as in "0-50 n0 + 60-110 n0 n1, (rejected)". It also audits
// the schedule, and destroys the play.
void expect_transcript(struct play *play, const char *wanted);
