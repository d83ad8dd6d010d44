// A stand-in for a Ray, Slurm or Kubernetes head, on loopback, that misbehaves in one chosen way.
// It always holds one job of somebody else's, which no test may harm. One stand-in runs at a time.
#pragma once

#include "tests/support/fake_kubernetes.h"
#include "tests/support/sandbox.h"

enum fault {
    FAULT_NONE,

    // These strike every fifth job.
    FAULT_LOSES,        // accepts the job and forgets it
    FAULT_DUPLICATES,   // makes the job twice
    FAULT_HANGS_UP,     // makes the job, and closes the connection without an answer
    FAULT_ANSWERS_LATE, // makes the job and answers only after 1.3 s
    FAULT_FAILS,        // the job ends as failed
    FAULT_STICKS,       // the job runs until it is stopped
    FAULT_REFUSES,      // answers with a 500, which on Ray echoes the request's secret headers
    FAULT_PRETENDS,     // makes no job, and answers with a 200 that is a web page
    FAULT_UNSTOPPABLE,  // the job runs on even when it is stopped

    // These strike once, at the tenth submit.
    FAULT_RESTARTS, // forgets the test's jobs, and gives the next id to somebody else's job
    FAULT_FREEZES,  // answers nothing for a second

    // These hold throughout.
    FAULT_REVIVES,      // counts the jobs that are deleted within 300 ms of their end
    FAULT_RENAMES,      // gives ids of its own, in place of those that were asked for
    FAULT_NEVER_STARTS, // leaves every job pending
    FAULT_CUTS_LISTS,   // sends only the first half of each list
};

// What keeps slurmrestd from serving. It is answered as Slurm 24.11 does, unless noted.
enum slurm_trouble {
    SLURM_WELL,
    SLURM_BAD_TOKEN,
    SLURM_DOWN,
    SLURM_DENIES_STOPS,
    SLURM_UNKNOWN_USER, // as 25.11
    SLURM_NO_DATABASE,  // as 23.02
};

// A zeroed one is a sound Ray head without limits.
struct fake_config {
    enum fault fault;
    int max_live;       // submits are refused while so many of the test's jobs live; 0 for no limit
    bool stays_broken;  // once it has refused a submit, it refuses all
    int cpus;           // a job that finds them all held waits for good; 0 for no limit
    bool has_tls;       // with cert.pem and key.pem, which are in the working folder
    const char *header; // a header that every request must have, or NULL
    const char *value;  // the value that this header must have

    int slurm_version; // 42 for v0.0.42; 0 for Ray
    enum slurm_trouble trouble;
    const char *remarks; // a JSON object whose members join the answer to each submit, or NULL
    const char *reason;  // why Slurm says that jobs wait; NULL for "None"

    struct kubernetes_config kubernetes; // it has faults of its own
};

// What the stand-in has seen, and what it holds.
struct fake_facts {
    int requests;
    int submits;
    int lists;
    int revived; // deleted records that Ray would have made anew
    int jobs;    // the test's jobs that are still stored
    int live;    // those of them that have not ended
    bool others_job_is_intact;
    const char *last_submit; // its body, which lasts until the tear-down
};

// Starts the stand-in, in place of any that runs, and returns its URL.
const char *fake_start(struct fake_config config);
struct fake_facts fake_facts(void);
void fake_stop(void);

// cmocka tear-down: stops the stand-in, if it still runs, and leaves the sandbox.
int fake_leave(void **state);
#define FAKED(test) cmocka_unit_test_setup_teardown(test, sandbox_enter, fake_leave)
