// The figures of a stress test, in a fixed space however many calls it makes. Tallies can be added
// to one another, which is how the steps of a ramp and the shards of a test are joined. A zeroed
// tally is empty. docs/reference/output.md defines the figures, and tally.c gives each its name.
#pragma once

#include "base/metrics/histogram.h"
#include "loadgen/targets/quote.h"
#include "loadgen/tracking/job_stage.h"

// What the audit can find wrong with a job.
enum job_finding {
    FINDING_LOST,
    FINDING_DUPLICATED,
    FINDING_UNACKNOWLEDGED,
    FINDING_FAILED,
    FINDING_STUCK,
    FINDING_LEFT_BEHIND,
    JOB_FINDINGS,
};

extern const char *const JOB_FINDING_NAMES[JOB_FINDINGS];

// Results list the counts in this order.
enum tally_count {
    // Each of these begins a group, as in counts[COUNT_ERRORS + CALL_LIST].
    COUNT_CALLS,
    COUNT_ERRORS = COUNT_CALLS + MEASURED_CALLS,
    COUNT_TIMEOUTS = COUNT_ERRORS + MEASURED_CALLS,
    COUNT_THROTTLED = COUNT_TIMEOUTS + MEASURED_CALLS,
    COUNT_BYTES = COUNT_THROTTLED + MEASURED_CALLS,

    // Jobs, and the states in which the test left them.
    COUNT_PLANNED = COUNT_BYTES + MEASURED_CALLS,
    COUNT_SUBMITTED,
    COUNT_JOBS_COMPLETED,
    COUNT_JOBS_TIMEOUT,
    COUNT_JOBS_FAILED,
    COUNT_JOBS_CANCELLED,
    COUNT_JOBS_REJECTED,
    COUNT_JOBS_PENDING,
    COUNT_JOBS_RUNNING,
    COUNT_JOBS_LOST,
    COUNT_JOBS_BLOCKED, // those of the pending ones that a quota or a suspension keeps without pods

    // This begins a group, as in counts[COUNT_FINDINGS + FINDING_STUCK].
    COUNT_FINDINGS,

    // Oddities.
    COUNT_IGNORED_STOPS = COUNT_FINDINGS + JOB_FINDINGS,
    COUNT_WENT_BACKWARDS,
    COUNT_ENDED_EARLY,
    COUNT_STOPPED_BY_OTHERS,

    COUNT_COMPLETE_LISTS,
    COUNT_WATCHED_CHANGES,
    COUNT_BROKEN_WATCHES,
    COUNT_HELD_BACK,     // submits that were delayed by the cap on calls in flight
    COUNT_SHORTAGES,     // calls for which this machine had no port or file
    COUNT_STALLED_CALLS, // that were late only because the generator stalled

    // The clean-up.
    COUNT_CLEANUP_CALLS,
    COUNT_CLEANUP_RETRIES,
    COUNT_STOPPED,
    COUNT_DELETED,
    COUNT_UNDELETED,
    COUNT_PODS_LEFT,
    COUNT_UNSURE,

    COUNT_SIMULATED_FAILURES,
    COUNT_CPU_TIME,

    // Joining two tallies adds up the counts above, and takes the larger of each peak.
    FIRST_PEAK,
    PEAK_IN_FLIGHT = FIRST_PEAK,
    PEAK_LIVE,
    PEAK_STORED,
    PEAK_SENDING_TIME, // when the last submit was sent
    PEAK_DURATION,
    PEAK_SILENT_TIME, // for how long before the end the head gave no good answer
    PEAK_CLEANUP_TIME,
    PEAK_STAGE_ENDS, // when the last job left each stage; it begins a group
    TALLY_COUNTS = PEAK_STAGE_ENDS + JOB_STAGES,
};

enum tally_timing {
    // From the time for which a call was planned. It begins a group, with one for each kind.
    TIMING_LATENCY,

    TIMING_LATENCY_FROM_SEND = TIMING_LATENCY + MEASURED_CALLS, // of submits
    TIMING_TO_RUNNING,
    TIMING_POLL_LATENCY,
    TIMING_START_ERROR, // how far the estimate of a start may be off
    TIMING_LAG,         // how late a call was sent
    TIMING_CLEANUP_STOP_LATENCY,
    TIMING_SIMULATED_WAIT,
    TIMING_STAGES, // it begins a group, with one for each stage
    TALLY_TIMINGS = TIMING_STAGES + JOB_STAGES,
};

// A group of errors, or of findings, that have the same cause.
struct trouble {
    struct phrase topic; // the kind of call, or the finding
    struct phrase cause;
    enum error_blame blame;
    int64_t count;
    struct quote sample; // what the head said of the first
};

struct tally {
    int64_t counts[TALLY_COUNTS];
    struct histogram timings[TALLY_TIMINGS];
    ARRAY(struct trouble) troubles;
};

// A tally is too large for the stack. Destroying NULL does nothing.
struct tally *tally_create(void);
void tally_destroy(struct tally *tally);

// Frees what the tally holds, and leaves it empty.
void tally_clear(struct tally *tally);

static inline void tally_count_if(struct tally *tally, enum tally_count count, bool condition)
{
    if (condition)
        tally->counts[count]++;
}

static inline void tally_raise_peak(struct tally *tally, enum tally_count peak, int64_t value)
{
    tally->counts[peak] = max_i64(tally->counts[peak], value);
}

// Finds or adds the trouble with this topic and cause, for the caller to count. A new one has no
// sample yet. The pointer is valid until the next call.
struct trouble *tally_trouble(struct tally *tally, const char *topic, const char *cause,
                              enum error_blame blame);

void tally_join(struct tally *into, const struct tally *other);

// Adds the figures to a summary.
void tally_put_figures(const struct tally *tally, json_t *summary);

// Returns all that the tally holds, exactly, as a tree that the caller owns.
json_t *tally_save(const struct tally *tally);

// Joins a saved tally to this one. Returns false if the tree is not such a tally.
bool tally_load(struct tally *tally, const json_t *saved);
