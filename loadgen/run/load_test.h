// A whole stress test, from the first contact with the head to the clean-up.
//
// The caller zeroes a struct load_test, sets its first group of members, and then calls:
//
//     load_test_connect, load_test_check_jobs and load_test_begin,
//     load_test_replay or ramp_run,
//     load_test_end, which must follow even if the call before it failed,
//     load_test_free, which may be called at any point.
//
// To clean up after an earlier run, it calls load_test_connect and then load_test_clean_run.
#pragma once

#include "base/metrics/goal.h"
#include "loadgen/run/cleanup.h"
#include "loadgen/run/pacer.h"
#include "loadgen/tracking/head_estimate.h"
#include "loadgen/tracking/job_audit.h"
#include "loadgen/tracking/run_journal.h"

struct load_test {
    // Set by the caller.
    struct phrase run; // its name
    struct target target;
    struct load_config config;
    struct test_workload source;
    struct goals goals;
    size_t shard; // it sends the jobs whose index, modulo `shard_count`, is this
    size_t shard_count;
    int64_t until;    // when to stop, from the start; or NEVER
    int64_t start_at; // in microseconds since 1970; 0 means at once, and is replaced at the start
    bool keeps_jobs;  // on the head, instead of cleaning up
    struct warnings *warnings;

    // Its own, while it runs.
    struct http_client *client;
    struct run_journal journal;
    struct dispatcher *dispatcher;
    int64_t cpu_time_before; // of the process

    // Its results.
    struct tally *total;
    enum test_ending ending;
    struct head_estimate estimate;
    struct cleanup_report cleanup; // of the latest clean-up
    struct interruptions interruptions;
};

// Finds out what answers at the target's address, and sends nothing else.
bool load_test_connect(struct load_test *test, struct error *error);

// Fails if the target cannot be asked for one of the jobs that the test may send.
bool load_test_check_jobs(const struct load_test *test, struct error *error);

// Opens the journal and the ledger. `requests_csv` may be NULL.
bool load_test_begin(struct load_test *test, FILE *requests_csv, struct error *error);

// Sends the workload as it is. It can fail only before anything is sent.
bool load_test_replay(struct load_test *test, struct error *error);

// Cleans up unless the test keeps its jobs, counts everything into `total`, and lets signals end
// the process again. Fails if the head's answers aborted the test. Its jobs are then removed in any
// case, and its figures mean nothing.
bool load_test_end(struct load_test *test, struct error *error);

// Removes the jobs of the earlier run with this name, and sets `cleanup` and `interruptions`.
bool load_test_clean_run(struct load_test *test, const char *run, struct error *error);

void load_test_free(struct load_test *test);

// The plan for the workload's job with this index.
struct job_plan load_test_plan_job(const struct load_test *test, size_t index);

// Whether the workload has a job with this index, which is submitted by the test's `until`.
bool load_test_includes_job(const struct load_test *test, size_t index);
