// The auditor's own books: what is free on each node, and which berths each job has.
#pragma once

#include "sim/audit.h"

struct device_account {
    int64_t free, busy, jobs;
    wide_int memory; // in use
};

struct account {
    int64_t cpus;
    wide_int memory;
    struct device_account *devices;
    int64_t *resources; // in the order of the pool's list
};

struct books {
    const struct setup *setup;
    const struct schedule *schedule;
    struct account *accounts; // by node
    size_t *first_berths;     // by job; past the last for one that has none
    struct head_model head;
    int64_t *served; // by job: when the head was done with its submit
    double *work;    // by job: done so far; NULL where nothing can slow it
    int64_t *slots;  // scratch, by node
    struct findings findings;
    struct arena arena;
};

void books_open(struct books *books, const struct setup *setup, const struct schedule *schedule);
void books_close(struct books *books);
void books_note(struct books *books, size_t job, int64_t time, const char *fault);

const struct request *books_request(const struct books *books, size_t job);

// The job's berth after `berth`, or its first after NULL; NULL past its last.
const struct berth *books_next_berth(const struct books *books, size_t job,
                                     const struct berth *berth);

// Takes (-1) or returns (1) all that the job holds. False if that leaves a node overbooked.
bool books_move(struct books *books, size_t job, int sign);

bool books_fit(struct books *books, const struct request *request);

// Goes through time, and checks overbooking and the policy's rules. Berths must be sound.
void audit_replay(struct books *books);
