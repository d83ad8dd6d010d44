// Every job that the head knows, by id and in order of submission. Finding, adding and removing
// take O(log n), whatever ids the clients choose. A zeroed roster is empty.
#pragma once

#include "base/util/array.h"
#include "head/state/job.h"

struct roster_slot {
    uint64_t sequence;
    struct live_job *job; // NULL once it is removed
};

// The slots are sorted by sequence. Removing a job leaves a gap, and the gaps are closed once they
// outnumber the jobs.
struct roster {
    void *by_id; // a tree of tsearch
    ARRAY(struct roster_slot) slots;
    size_t count; // of jobs
    size_t bytes; // of what clients sent
};

// Takes over the job, whose id must be new and whose sequence must be the highest.
void roster_add(struct roster *roster, struct live_job *job);

// Removes the job and destroys it.
void roster_remove(struct roster *roster, struct live_job *job);

// Destroys all the jobs.
void roster_free(struct roster *roster);

// Both give NULL for a job that is not there.
struct live_job *roster_find(const struct roster *roster, const char *id);
struct live_job *roster_get(const struct roster *roster, uint64_t sequence);

// The first slot whose sequence is at least this. Slots move when a job is removed.
size_t roster_seek(const struct roster *roster, uint64_t sequence);
