#include "sim/explain/advice_search.h"

#include "workloads/requests/job_spec_write.h"

// When the changed job starts, if the run is played up to `until`. That is NEVER if it does not
// start, or fails, or times out where the original did not.
static int64_t simulate_change(const struct advice_search *search,
                               const struct changed_job *changed, int64_t until)
{
    struct trial_result result = trials_run(search->trials, changed, until);
    enum job_state original_state = search->run->schedule.states[search->job];
    bool newly_times_out = result.state == JOB_TIMEOUT && original_state != JOB_TIMEOUT;
    if ((result.state == JOB_FAILED && !result.fails_by_itself) || newly_times_out)
        return NEVER;
    return result.start;
}

int64_t advice_start_by_deadline(const struct advice_search *search,
                                 const struct changed_job *changed)
{
    return simulate_change(search, changed, search->deadline);
}

bool advice_ends_well(const struct advice_search *search, const struct changed_job *changed,
                      int64_t start)
{
    if (changed->limit == NEVER)
        return true;
    return simulate_change(search, changed, start + changed->limit) != NEVER;
}

bool advice_request_helps(const struct advice_search *search, struct request request,
                          int64_t *start)
{
    struct changed_job changed = {.request = request, .limit = search->original.limit};
    *start = advice_start_by_deadline(search, &changed);
    if (*start == NEVER)
        return false;
    return advice_ends_well(search, &changed, *start);
}

struct changed_job advice_job_with(const struct advice_search *search, enum field field,
                                   const char *text)
{
    const struct workload *workload = &search->run->workload;
    struct job_spec spec;
    job_spec_of_job(&spec, workload, &workload->jobs.items[search->job]);
    job_spec_set_text(&spec, field, text);

    // A job that cannot be built is tried as it was, which does not help.
    struct changed_job changed = search->original;
    struct built_request built;
    struct error ignored;
    request_builder_next_job(search->builder);
    if (request_builder_build(search->builder, &spec, spec.given, &built, &ignored))
        changed.request = built.request;
    return changed;
}

static int64_t steps_to_reach(int64_t value, int64_t step)
{
    return (value + step - 1) / step;
}

bool advice_lower(const struct advice_search *search, struct lowering lowering, int64_t *value,
                  int64_t *start)
{
    // These count steps. A job without a limit has the limit NEVER, which would overflow here.
    int64_t too_high = steps_to_reach(min_i64(lowering.original, DURATION_MAX), lowering.step);
    int64_t low_enough = steps_to_reach(lowering.min_value, lowering.step);
    if (low_enough >= too_high)
        return false;

    struct changed_job best = lowering.change(search, lowering.what, low_enough * lowering.step);
    *start = advice_start_by_deadline(search, &best);
    if (*start == NEVER)
        return false;

    while (too_high - low_enough > 1) {
        int64_t middle = (low_enough + too_high) / 2;
        struct changed_job changed = lowering.change(search, lowering.what, middle * lowering.step);
        int64_t changed_start = advice_start_by_deadline(search, &changed);
        if (changed_start == NEVER) {
            too_high = middle;
        } else {
            low_enough = middle;
            best = changed;
            *start = changed_start;
        }
    }

    *value = low_enough * lowering.step;
    return advice_ends_well(search, &best, *start);
}

int64_t advice_memory_step(int64_t memory)
{
    const int64_t gib = 1024 * MIB;
    if (memory > 4 * gib)
        return gib;
    return gib / 8;
}

void advice_add_change(const struct advice_search *search, int64_t start, struct phrase words,
                       json_t *fields)
{
    double wait = in_seconds(start - search->run->workload.jobs.items[search->job].submit);
    json_t *text;
    if (wait > 0)
        text = json_sprintf("%s it would have started after %s", words.text,
                            human_duration(wait).text);
    else
        text = json_sprintf("%s it would have started at once", words.text);

    json_t *change = json_object();
    json_put(change, "set", fields);
    json_put_number(change, "wait", wait);
    json_put(change, "text", text);
    json_array_append_new(search->changes, change);
}
