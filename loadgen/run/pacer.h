// The pacer sends each call of the load when it is due, whether or not earlier ones have been
// answered. A slow head thus cannot lower the load that it is offered.
//
// A test runs in segments. A segment submits the ledger's jobs that have not been sent yet, and
// follows them. Replaying a workload is one segment, and each step of a ramp has a few.
#pragma once

#include "loadgen/run/dispatcher.h"

// What ends a segment early, once all of its jobs have been submitted.
enum segment_wait {
    WAIT_FOR_ENDS,   // all jobs have ended
    WAIT_FOR_STARTS, // all jobs have started
    WAIT_FOR_TIME,   // nothing does: it lasts until its time is up
};

struct load_segment {
    enum call_purpose purpose; // of its submits: PURPOSE_LOAD or PURPOSE_FILL
    enum segment_wait wait;
    int64_t until; // when its time is up; or NEVER

    // It gives up waiting when no job has changed its state for this long. If it waits for ends,
    // the longest run time comes on top.
    int64_t patience;
};

// Why a segment, or a test, ended. A test in shards has the latest in this list that any shard had.
enum test_ending {
    ENDING_FINISHED, // what it waited for has happened
    ENDING_PATIENCE,
    ENDING_UNTIL,
    ENDING_MAX_TIME,
    ENDING_INTERRUPTED,
    ENDINGS,
};

// As results spell them.
extern const char *const ENDING_NAMES[ENDINGS];

// Runs a segment. When it returns, no call is in flight, and the ledger has read a final list if
// the head would give one. Jobs that have not been sent by then never are.
enum test_ending pacer_run_segment(struct dispatcher *dispatcher, struct load_segment segment);
