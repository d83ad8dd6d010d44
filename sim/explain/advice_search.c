#include "sim/explain/advice_search.h"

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
