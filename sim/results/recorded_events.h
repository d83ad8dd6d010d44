// What happened in a recorded schedule, apart from the submits, in order of time.
#pragma once

#include "scheduler/cluster.h"
#include "workloads/model/workload.h"

// Within an instant they come in this order, but for the nodes' among themselves. So a job that
// starts finds the room that it really took.
enum recorded_kind {
    NODE_GOES_DOWN, // or begins to drain
    NODE_COMES_UP,
    RECORDED_END,
    RECORDED_START, // only of a job that waited
};

struct recorded_event {
    int64_t time;
    uint32_t subject; // a job or a node
    enum recorded_kind kind;
};

typedef ARRAY(struct recorded_event) event_list;

// The caller frees the list. `nodes_change` gets whether any event is a node's.
event_list recorded_events_of(const struct cluster *cluster, const struct workload *workload,
                              bool *nodes_change);

// NEVER if the trace does not say.
static inline int64_t recorded_start_of(const struct job *job)
{
    if (job->already_running)
        return job->submit;
    if (job->recorded_wait == NEVER)
        return NEVER;
    return job->submit + job->recorded_wait;
}

// For a job that has a recorded start. It has no RECORDED_END unless this is later than that.
static inline int64_t recorded_end_of(const struct job *job)
{
    return min_i64(recorded_start_of(job) + job_duration(job), job->cancel);
}
