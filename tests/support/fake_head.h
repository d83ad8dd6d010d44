// A stand-in for a Ray or Slurm head, on loopback, that misbehaves in one chosen way. It always
// holds one job of somebody else's. There is one at a time.
#pragma once

#include "tests/support/sandbox.h"

// Up to FAULT_UNSTOPPABLE, these strike every fifth job.
enum fault {
    FAULT_NONE,
    FAULT_LOSES,
    FAULT_DUPLICATES,
    FAULT_HANGS_UP,     // after making the job
    FAULT_ANSWERS_LATE, // and makes the job only then, after 1.3 s
    FAULT_FAILS,
    FAULT_STICKS,
    FAULT_REFUSES,  // with a 500 that echoes the request's headers
    FAULT_PRETENDS, // with a 200 that is a web page
    FAULT_UNSTOPPABLE,
    FAULT_REVIVES,  // counts the jobs that are deleted within 300 ms of their end
    FAULT_RENAMES,  // it gives ids of its own
    FAULT_RESTARTS, // at the tenth submit, forgetting all; its next job is somebody else's
    FAULT_NEVER_STARTS,
    FAULT_CUTS_LISTS, // short
    FAULT_FREEZES,    // for a second, at the tenth submit
};

// What keeps slurmrestd from serving, answered as Slurm 24.11 does; the last two as 25.11
// and 23.02.
enum slurm_trouble {
    SLURM_WELL,
    SLURM_BAD_TOKEN,
    SLURM_DOWN,
    SLURM_DENIES_STOPS,
    SLURM_UNKNOWN_USER,
    SLURM_NO_DATABASE,
};

struct fake_setup {
    enum fault fault;
    enum slurm_trouble trouble;
    const char *remarks; // a JSON object, whose members join Slurm's answer to each submit; or NULL
    int slurm_version;   // 0 for Ray
    int max_live;        // of the test's jobs, beyond which submits are refused; 0 for any number
    int cpus; // a job that asks for one while so many are held waits for good; 0 for any number
    const char *reason;         // for which Slurm says that jobs wait; NULL for "None"
    bool stays_broken;          // once it has refused one
    bool has_tls;               // with cert.pem and key.pem, which are in the working folder
    const char *header, *value; // that every request must have; or NULL
};

struct fake_facts {
    int requests, submits, lists;
    int revived;    // records that Ray would have made anew
    int jobs, live; // other than somebody else's
    bool others_job_is_intact;
    const char *last_submit;
};

// Returns its URL.
const char *fake_start(struct fake_setup setup);
struct fake_facts fake_facts(void);
void fake_stop(void);

// Stops it, if it still runs, and leaves the sandbox.
int fake_leave(void **state);
#define FAKED(test) cmocka_unit_test_setup_teardown(test, sandbox_enter, fake_leave)
