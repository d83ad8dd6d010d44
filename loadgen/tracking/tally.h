// The figures of a stress test, in a fixed space. Tallies add up, so steps and shards can be
// joined. A zeroed one is empty.
#pragma once

#include "base/metrics/histogram.h"
#include "loadgen/targets/target.h"

enum audit_finding {
    AUDIT_LOST,
    AUDIT_DUPLICATED,
    AUDIT_UNACKNOWLEDGED,
    AUDIT_FAILED,
    AUDIT_STUCK,
    AUDIT_LEFT_BEHIND,
    AUDIT_FINDINGS
};

extern const char *const AUDIT_NAMES[AUDIT_FINDINGS];

// Where several stand in a row, the first is named, and an enum indexes them.
enum count {
    COUNT_CALLS,
    COUNT_ERRORS = COUNT_CALLS + MEASURED_CALLS,
    COUNT_TIMEOUTS = COUNT_ERRORS + MEASURED_CALLS,
    COUNT_BYTES = COUNT_TIMEOUTS + MEASURED_CALLS,
    COUNT_PLANNED = COUNT_BYTES + MEASURED_CALLS,
    COUNT_SUBMITTED,
    COUNT_STATES,
    COUNT_VANISHED = COUNT_STATES + JOB_STATES,
    COUNT_FINDINGS,
    COUNT_IGNORED_STOPS = COUNT_FINDINGS + AUDIT_FINDINGS,
    COUNT_WENT_BACKWARDS,
    COUNT_ENDED_EARLY,
    COUNT_STOPPED_BY_OTHERS,
    COUNT_WHOLE_LISTS,
    COUNT_HELD_BACK,
    COUNT_SHORTAGES,
    COUNT_CLEANUP_CALLS,
    COUNT_CLEANUP_RETRIES,
    COUNT_STOPPED,
    COUNT_DELETED,
    COUNT_UNDELETED,
    COUNT_UNSURE,
    COUNT_SIMULATED_FAILURES,
    COUNT_CPU_TIME,
    // These are joined by their maximum.
    FIRST_PEAK,
    PEAK_IN_FLIGHT = FIRST_PEAK,
    PEAK_LIVE,
    PEAK_STORED,
    PEAK_SENDING_TIME,
    PEAK_DURATION,
    PEAK_SILENCE,
    PEAK_CLEANUP_TIME,
    COUNTS,
};

enum timing {
    TIMING_LATENCY,
    TIMING_FROM_SEND = TIMING_LATENCY + MEASURED_CALLS,
    TIMING_TO_RUNNING,
    TIMING_POLLS,
    TIMING_START_ERROR,
    TIMING_LAG,
    TIMING_CLEANUP_STOPS,
    TIMING_SIMULATED,
    TIMINGS,
};

// Errors, or findings, of one cause.
struct trouble {
    struct phrase topic, cause; // the topic is a kind of call, or a finding
    struct quote sample;
    enum blame blame;
    int64_t count;
};

struct tally {
    int64_t counts[COUNTS];
    struct histogram timings[TIMINGS];
    ARRAY(struct trouble) troubles;
};

// Leaves it empty.
void tally_clear(struct tally *tally);

static inline void tally_peak(struct tally *tally, enum count peak, int64_t value)
{
    tally->counts[peak] = value > tally->counts[peak] ? value : tally->counts[peak];
}

// The trouble with this topic and cause, for the caller to count. A new one has no sample yet.
struct trouble *tally_trouble(struct tally *tally, const char *topic, const char *cause,
                              enum blame blame);

void tally_join(struct tally *into, const struct tally *other);

// Adds what a summary says of it; docs/stress.md defines the figures.
void tally_put_figures(const struct tally *tally, json_t *summary);

// All of it, exactly. Loading adds to the tally, and is false if the tree is not such a one.
json_t *tally_saved(const struct tally *tally);
bool tally_load(struct tally *tally, const json_t *saved);
