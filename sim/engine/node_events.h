// The event source for nodes that drain, go down and come back. outages.h says when they do; this
// applies each change to the scheduler and its jobs, and counts it.
#pragma once

#include "scheduler/instance.h"
#include "sim/engine/outages.h"

struct engine;

// After so many changes in which no job could start, the queued jobs are given up.
enum { MAX_STALLED_CHANGES = 200000 };

struct node_events {
    struct outages outages;
    double gpus_down;       // at present
    double gpu_time_down;   // so far, as in struct usage
    size_t failures;        // so far, after the warm-up
    size_t stalled_changes; // since a job last started: changes while jobs waited and none ran
};

// When the next outage begins or ends; NEVER if none will.
int64_t node_events_next(const struct engine *engine);
void node_events_play(struct engine *engine);

// For the nodes of pools that scale.
void node_events_note_launch(struct engine *engine, const struct instance *instance);
void node_events_note_removal(struct engine *engine, const struct instance *instance);
