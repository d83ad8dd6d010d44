// An order or a placement that the user supplies as a callback: a script's function, or one of a
// program that uses the library. These are all that such a rule is shown.
//
// Amounts are in wholes, memory is in bytes, and times are in seconds.
#pragma once

#include <stdint.h>

#include "base/util/error.h"

struct scheduler;

// A text that a job lacks is NULL.
struct job_facts {
    uint32_t ticket;
    double submit;
    double eligible; // since when it has waited in the queue
    double limit;    // as planned, if it has none
    bool has_limit;

    double tasks;
    double nodes; // the fewest that it asks for; 0 for any
    double cpus;  // these three are for each task
    double gpus;
    double memory;
    double total_cpus;
    double total_gpus;
    const char *gpu_model;

    double priority; // with that of its QOS and of its account
    const char *user;
    const char *account;
    const char *qos;
    const char *partition;

    // The user's attained service: the time for which they have had the whole cluster, with use
    // counting half as much for each half-life that it lies back. It is NaN under Slurm's order.
    double user_service;

    // What the user's running jobs hold.
    double user_jobs;
    double user_cpus;
    double user_gpus;
};

struct node_facts {
    double number;
    const char *name;
    const char *pool;
    const char *rack;
    const char *gpu_model;
    double speed;
    double price; // for an hour

    double cpus;
    double gpus;
    double memory; // infinite if it is never the limit
    double free_cpus;
    double free_gpus;
    double free_memory;
};

// When the priority of a waiting job can change, and so must be asked for again.
enum priority_change {
    PRIORITY_IS_FIXED,
    PRIORITY_CHANGES_WITH_TIME,
    PRIORITY_CHANGES_WITH_STARTS, // and with time
};

// What is known of an order so far. Any call of `priority` may show that less holds.
struct priority_traits {
    enum priority_change change;
    bool is_repeatable; // it keeps no state and draws no numbers, so a call may be left out
    bool is_of_user;    // it is repeatable, and the same for all jobs of a user in an account
};

// Each scheduler opens a session of its own, so the rule itself never changes, and threads may
// share it. A function that fails fills in the error, and is not called again.
struct own_rule {
    const char *name;
    const char *text;       // its source, for results; or NULL
    const void *definition; // for `open`

    void *(*open)(const void *definition, uint64_t seed, struct error *error);
    void (*close)(void *session);

    // An order has these two. The highest number goes first, and none may be NaN.
    bool (*priority)(void *session, const struct job_facts *job, double now, double *priority,
                     struct error *error);
    struct priority_traits (*traits)(const void *session);

    // A placement has this one.
    bool (*score)(void *session, const struct node_facts *node, const struct job_facts *job,
                  double *score, struct error *error);

    bool uses_limits;
    bool is_random;
};

// The rules are borrowed.
struct own_rules {
    const struct own_rule *order;     // or NULL
    const struct own_rule *placement; // or NULL

    // Where the scheduler's clock is not the scenario's, the rules are still shown the latter.
    int64_t origin; // the scheduler's time at the scenario's time 0
    int64_t speed;  // in millionths; 0 for 1
};

// Lets the scheduler leave the queue unsorted in a pass in which no job can start. The caller must
// make a pass after each event, and not ask for the first job or for the demand on GPUs.
void scheduler_allow_unsorted_queue(struct scheduler *scheduler);

// Fails if one of the scheduler's own rules has. The pass in which that happened may have started
// one more job, where it fits, and later passes do nothing.
bool scheduler_check_own_rules(const struct scheduler *scheduler, struct error *error);
