// A whole stress test, from greeting the head to cleaning up after it. Zeroed at first.
#pragma once

#include "base/metrics/goal.h"
#include "loadgen/run/cleanup.h"
#include "loadgen/run/pacer.h"
#include "loadgen/tracking/audit.h"
#include "loadgen/tracking/estimate.h"
#include "loadgen/tracking/journal.h"

struct campaign {
    // The caller sets these.
    struct target target;
    struct conduct conduct;
    struct source source; // on the wall clock already
    struct goals goals;
    size_t shard, shards; // it sends the jobs whose number leaves this remainder
    int64_t until;        // NEVER for none
    int64_t start_at;     // microseconds since 1970; 0 for at once
    bool keeps;           // its jobs, on the head
    struct warnings *warnings;

    struct phrase run;
    struct client *client;
    struct run_journal journal;
    struct driver *driver;
    struct tally *total;
    enum ending ending;
    struct head_estimate estimate;
    struct remains remains;
    struct interruptions interruptions;
};

extern const char *const ENDING_NAMES[ENDINGS];

// Finds out what answers at the target's address, and sends nothing else.
bool campaign_connect(struct campaign *campaign, struct error *error);

// Refuses jobs that the target cannot be asked for, among the first `max_jobs`.
bool campaign_vet(const struct campaign *campaign, struct error *error);

// Opens the journal and the ledger. `rows` gets requests.csv, unless it is NULL.
bool campaign_begin(struct campaign *campaign, FILE *rows, struct error *error);

// The plan for a job of the workload.
struct booking campaign_booking(const struct campaign *campaign, size_t index);

// Sends the workload as it is. It fails only before anything is sent.
bool campaign_replay(struct campaign *campaign, struct error *error);

// Cleans up, unless it keeps its jobs, counts everything into `total`, and lets go of the signals.
// Fails if the head's answers stopped the test; it then keeps no jobs, and its figures mean
// nothing.
bool campaign_end(struct campaign *campaign, struct error *error);

// Removes the jobs of an earlier run, which sets `remains`.
bool campaign_clean(struct campaign *campaign, const char *run, struct error *error);

void campaign_free(struct campaign *campaign);
