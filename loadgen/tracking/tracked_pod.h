// The pods of a stress test's jobs, where the API has such. pod_ledger.h keeps them up to date.
#pragma once

#include "base/util/intern.h"
#include "loadgen/targets/pod_api.h"
#include "loadgen/tracking/time_window.h"

struct tracked_pod {
    uint32_t job;
    uint32_t stages_reached; // how many, from the first
    uint32_t last_list;      // the number of the last list that had it; 0 for none
    bool is_gone;
    int64_t first_heard; // when the first answer about it arrived
    int64_t last_found;  // when the latest call was sent that found it
};

// What keeps a job from making its pods.
enum pod_block {
    BLOCK_NONE,
    BLOCK_SUSPENDED, // as by Kueue, until that admits it
    BLOCK_QUOTA,
    BLOCK_REFUSAL, // another rule refuses its pods
};

// What one job's pods have done. A job has reached a stage once as many pods have as it has tasks.
struct job_pods {
    uint32_t present; // those that are not gone
    uint32_t in_or_past[POD_STAGES];
    struct time_window last_arrival[POD_STAGES]; // of those pods, at that stage

    enum pod_block block;
    int64_t unblocked;           // when its latest block ended; LONG_AGO if none has
    int64_t unschedulable_since; // when the scheduler first found no node for a pod; or NEVER
};

// Zeroed, it is empty.
struct pod_table {
    ARRAY(struct tracked_pod) all;
    struct intern ids;             // pod N has entry N
    ARRAY(struct job_pods) of_job; // by job; empty where the API has no pods
};
