// The auditor's own books: what is free on each node, and what each user holds.
#pragma once

#include "sim/audit/audit.h"

struct device_account {
    int64_t free, busy, jobs;
    uint64_t last_move; // a job may have several bundles on it
    wide_int memory;    // in use
};

struct account {
    int64_t cpus, gpus;
    wide_int memory;
    struct device_account *devices;
    int64_t *resources; // in the order of the pool's list
    int64_t node_allocs;
    bool is_down;
};

struct books {
    const struct sim_config *config;
    const struct schedule *schedule;
    struct account *accounts, *blanks; // by node; the second never have jobs
    struct quota *held;                // by user, where there are quotas
    uint32_t *throttle_of;             // by request; 0 for none
    int64_t *running;                  // by throttle
    struct head_model head;
    int64_t *served; // by job: when the head was done with its submit
    double *work;    // by attempt: done so far; NULL where nothing can slow it
    int64_t *slots;  // scratch, by node
    uint64_t moves;
    struct findings findings;
    struct arena arena;
};

void books_open(struct books *books, const struct sim_config *config,
                const struct schedule *schedule);
void books_close(struct books *books);
void books_note(struct books *books, size_t job, int64_t time, const char *fault);

const struct request *books_request(const struct books *books, size_t job);

static inline const struct attempt *books_attempt(const struct books *books, size_t attempt)
{
    return &books->schedule->history.attempts.items[attempt];
}

// The attempt's berth after `berth`, or its first after NULL; NULL past its last.
const struct attempt_node *books_next_attempt_node(const struct books *books, size_t attempt,
                                                   const struct attempt_node *attempt_node);

// Takes (-1) or returns (1) all that the attempt holds. False if that leaves a node overbooked.
bool books_move(struct books *books, size_t attempt, int sign);

// Whether the job is within its quota and its throttle, with so many more like it.
bool books_allow(const struct books *books, size_t job, int64_t more);

// `accounts` is either of the books' two. Of bundles it sees only the first group, so it can tell
// only that they do not fit.
bool books_fit(struct books *books, const struct account *accounts, const struct request *request);
bool books_may_use(const struct books *books, size_t node, const struct request *request);

// Goes through time, and checks overbooking and the policy's rules. Berths must be sound.
void audit_replay(struct books *books);
