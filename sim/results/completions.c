#include "sim/results/completions.h"

#include "base/util/sort.h"

typedef ARRAY(int64_t) time_array;

// The head's work: it records ends one at a time, in the time that its starts leave free.
struct head_work {
    struct head_model model;
    time_array starts; // in order
    size_t next_start; // the first that has not been allowed for
    int64_t busy_until;
};

// Returns when the head has recorded this end. Ends must come in order.
static int64_t record_end(struct head_work *work, int64_t end)
{
    int64_t time = max_i64(work->busy_until, end);
    int64_t remaining = work->model.completion_gap;

    for (; work->next_start < work->starts.count; work->next_start++) {
        int64_t start = work->starts.items[work->next_start];
        if (start >= time + remaining)
            break;
        remaining -= max_i64(start - time, 0);
        time = max_i64(time, start + work->model.start_gap);
    }

    // An absurd rate must not make the sum overflow.
    work->busy_until = min_i64(time + remaining, NEVER / 2);
    return work->busy_until;
}

void completions_add(json_t *figures, const struct replication *run)
{
    struct head_work work = {.model = sim_config_head(&run->config)};
    if (work.model.completion_gap == 0)
        return;

    const struct schedule *schedule = &run->schedule;
    time_array ends = {0};
    for (size_t job = 0; job < schedule->submitted; job++) {
        struct outcome outcome = schedule->outcomes[job];
        if (outcome.start == NEVER)
            continue;
        array_push(&work.starts, outcome.start);
        if (outcome.end != NEVER)
            array_push(&ends, outcome.end);
    }
    sort_i64(work.starts.items, work.starts.count);
    sort_i64(ends.items, ends.count);

    double total_delay = 0;
    int64_t max_delay = 0;
    for (size_t index = 0; index < ends.count; index++) {
        int64_t delay = record_end(&work, ends.items[index]) - ends.items[index];
        total_delay += in_seconds(delay);
        max_delay = max_i64(max_delay, delay);
    }

    json_t *completion = json_put(figures, "completion", json_object());
    json_put_number(completion, "mean_delay", ratio(total_delay, (double)ends.count));
    json_put_number(completion, "max_delay", in_seconds(max_delay));
    json_put_number(completion, "last", in_seconds(work.busy_until));
    array_free(&work.starts);
    array_free(&ends);
}
