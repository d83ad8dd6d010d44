// What each user holds, and has held lately.
#pragma once

#include "base/util/error.h"
#include "scheduler/nodes/shape.h"
#include "scheduler/policy.h"

// The weight of a job that holds all the GPUs, or all the CPUs.
#define SHARE_OF_ALL 1e10

struct account {
    double share;
    struct quota quota, held;
    int64_t use;     // of the running jobs: their weights, or for Slurm their CPUs
    double mean_use; // over the past, which counts half as much with each half-life
    int64_t as_of;
    double factor; // kept by order_slurm.c
};

struct accounts {
    const struct policy *policy;
    struct cpu_gpu_count capacity;
    bool counts_cpus;
    int64_t half_life;
    int64_t next_ranking; // kept by order_slurm.c
    struct intern users;
    ARRAY(struct account) list;
};

void accounts_init(struct accounts *accounts, const struct policy *policy,
                   const struct cluster *cluster);
void accounts_free(struct accounts *accounts);

// The first opens the account if need be, and the second gives NULL instead. An account may move
// when another is opened.
struct account *accounts_open(struct accounts *accounts, const char *user);
const struct account *accounts_find(const struct accounts *accounts, const char *user);

// Opens the user's account if need be. It borrows the partition from the request.
struct shape_attrs shape_attrs_of(struct accounts *accounts, const struct request *request);

// Whether one such job is within its quota when nothing else runs.
bool accounts_admit(const struct accounts *accounts, const struct shape_attrs *attrs,
                    struct error *why_not);

// Whether one more may start now, by its quota and its throttle.
bool accounts_allow(const struct accounts *accounts, const struct shape_attrs *attrs);

// For a job that starts (1) or stops (-1). Charges may come in any order of time.
void accounts_charge(struct accounts *accounts, struct shape_attrs *attrs, int64_t sign,
                     int64_t when);

// The first tells what `mean_use` would be at `now`, and the second makes it so.
double account_mean_use(const struct accounts *accounts, const struct account *account,
                        int64_t now);
void account_catch_up(const struct accounts *accounts, struct account *account, int64_t now);
