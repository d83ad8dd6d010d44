// The inside of the engine. engine.c plays the instants, and attempts.c the life of a job that the
// scheduler has.
#pragma once

#include "sim/engine/contention.h"
#include "sim/engine/engine.h"
#include "sim/engine/idle_blame.h"
#include "sim/engine/outages.h"
#include "sim/engine/shapes.h"

// Far enough below the end of 64 bits that any one more duration can be added.
#define CLOCK_MAX (100000 * YEAR)

// A job that the scheduler knows.
struct active {
    uint32_t job;  // NO_INDEX once it has ended
    uint32_t user; // this and the request are copies, as the job itself is far off in memory
    const struct request *request;
    uint32_t fruitless; // attempts in a row that a node ended with nothing saved
    int64_t saved;      // work, by checkpoints

    // Of its present attempt.
    int64_t start;        // NEVER while it waits
    enum failure failure; // as it starts
    int64_t cpus, gpus;
    double memory;
    int64_t length;
    int64_t finish; // at its present pace
    int64_t paced;  // since when it has had that pace
    double slowdown, work_done;
    size_t attempt; // in the history
};

struct engine {
    const struct sim_config *config;
    const struct job *jobs;
    struct schedule *schedule;
    struct shapes shapes;
    struct contention *contention; // or NULL
    struct idle_blame *blame;      // NULL unless the run explains
    struct heap events;            // of tickets
    ARRAY(struct active) active;   // by ticket
    struct moment now;
    int64_t wake;
    bool takes_stock, counts_gpus;

    struct outages outages;
    double gpus_down;
    double down; // as in struct usage, but so far
    size_t node_failures;
    size_t vain_changes; // of nodes, since a job last started

    struct head_model head;
    size_t taken;       // the first so many jobs have got through the head, or timed out
    int64_t served;     // when the head was done with the last of those
    int64_t next_start; // the head starts no job before this
    uint32_t failing;   // of the running jobs, so many have just started only to fail
    int64_t steps_reported;
};

// Nodes may go on failing after the last job's end, and that does not count.
static inline void engine_extend_makespan(struct engine *engine)
{
    engine->schedule->makespan = engine->now.time;
    engine->schedule->usage.down = engine->down;
    engine->schedule->usage.node_failures = engine->node_failures;
}

void engine_close_job(struct engine *engine, size_t job, enum job_state state);
void engine_fail_job(struct engine *engine, size_t job, enum failure failure);

// Returns its ticket.
uint32_t attempt_queue(struct engine *engine, size_t index);
void attempt_begin(struct engine *engine, const struct start *start);
void attempt_retime(void *context, uint32_t ticket, double slowdown);

// The job is at its end, its limit or its cancel; or, if `failure` is one, it is given up.
void attempt_end(struct engine *engine, uint32_t ticket, enum failure failure);

// The scheduler has queued the job again.
void attempt_interrupt(struct engine *engine, uint32_t ticket, enum interruption interruption);

// Whether the job is running, and at its present pace meets its limit before its end or its cancel.
bool attempt_will_time_out(const struct engine *engine, const struct active *active);

// Books what a running job has used so far.
void attempt_take_stock(struct engine *engine, struct active *active);
