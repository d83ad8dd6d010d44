// What a job's fields mean to its life cycle, for the engine and the live head alike.
#pragma once

#include "scheduler/lifecycle/job.h"
#include "workloads/model/request_source.h"

static inline bool request_source_holds_job(const struct request_source *source)
{
    return source->after || source->is_held || source->begin_after > 0;
}

static inline bool request_source_has_speed(const struct request_source *source)
{
    return source->speeds || source->recorded_speed != 0;
}

// The caller finds the jobs that the dependency names, and owns it. The terms borrow the source's
// speeds. Nothing holds a job that is running already.
static inline struct job_terms request_source_terms(const struct request_source *source,
                                                    bool is_running)
{
    struct job_terms terms = {.fails = source->fails != 0,
                              .prior_runtime = source->prior_runtime,
                              .across_racks = source->across_racks,
                              .speeds = source->speeds,
                              .recorded_speed = source->recorded_speed};
    if (is_running)
        return terms;

    terms.is_on_hold = source->is_held != 0;
    terms.begin_after = source->begin_after;
    terms.prior_age = source->prior_age;
    terms.kills_unsatisfiable = (int8_t)source->kill_on_invalid_dependency;
    if (source->after)
        terms.dependency = dependency_parse(source->after);
    return terms;
}
