// Runs a scenario given as text, within the test's own process.
#pragma once

#include "tests/support/check.h"

#include "sim/trial.h"

struct play {
    struct arena arena;
    struct shelf shelf;
    struct scenario scenario;
    struct trial trial;
};

// Draws the jobs only.
struct play *play_prepare(const char *yaml);

// Simulates too, and keeps the history.
struct play *play_run(const char *format, ...) __attribute__((format(printf, 1, 2)));
void play_destroy(struct play *play);

// A figure of the summary.
double play_figure(const struct play *play, const char *name);
