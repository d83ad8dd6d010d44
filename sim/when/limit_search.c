// Both limits are found by bisection, which assumes that a shorter limit never starts later. Each
// trial stops at the start that it has to match, so most are short.
#include "sim/when/limit_search.h"

#include "base/io/process_copy.h"
#include "workloads/sbatch/sbatch_edit.h"

// The search begins no further trial once it has simulated so many instants. A job that runs makes
// about three.
enum { MAX_INSTANTS = 6000 };

// Starts that are this close count as the same. Slurm's backfill runs twice a minute by default.
#define SAME_START MINUTE

// For a job without a limit, no longer one is tried.
#define MAX_LIMIT (30 * DAY)

struct limit_search {
    struct new_job *job;
    const struct way *way;
    struct shorter_limits *found;
    ARRAY(int64_t) limits; // the round ones to choose from, shortest first
    size_t instants;

    // For the trial at hand.
    int64_t limit;
    int64_t deadline;
};

static int64_t step_after(int64_t limit)
{
    if (limit < 30 * MINUTE)
        return MINUTE;
    if (limit < 4 * HOUR)
        return 5 * MINUTE;
    if (limit < DAY)
        return 15 * MINUTE;
    return HOUR;
}

// A job that needs days has no use for a limit of a few minutes.
static void list_limits(struct limit_search *search)
{
    int64_t own = min_i64(search->way->admitted.submission.limit, MAX_LIMIT);
    int64_t shortest = min_i64(own / 100, 15 * MINUTE);
    for (int64_t limit = MINUTE; limit < own; limit += step_after(limit)) {
        if (limit >= shortest)
            array_push(&search->limits, limit);
    }
}

static void play_limit(void *context, void *answer)
{
    const struct limit_search *search = context;
    struct arena arena = {0};
    const char *options = sbatch_with_limit(search->way->options, search->limit, &arena);
    *(struct trial_result *)answer = new_job_play(search->job, options, search->deadline);
    arena_free(&arena);
}

static int64_t start_with(struct limit_search *search, size_t index, int64_t deadline)
{
    struct shorter_limits *found = search->found;
    search->limit = search->limits.items[index];
    search->deadline = deadline;

    struct trial_result trial;
    if (!process_copy_call(play_limit, search, &trial, sizeof trial, &found->error)) {
        found->has_failed = true;
        return NEVER;
    }
    search->instants += trial.instants;
    return trial.start;
}

// The limit at `index` starts the job by the deadline, at `start`. This moves both on to the
// longest limit that does.
static void lengthen(struct limit_search *search, int64_t deadline, size_t *index, int64_t *start)
{
    size_t too_long = search->limits.count;
    while (too_long - *index > 1) {
        if (search->instants > MAX_INSTANTS) {
            search->found->is_cut_short = true;
            return;
        }

        size_t middle = (*index + too_long) / 2;
        int64_t middle_start = start_with(search, middle, deadline);
        if (middle_start == NEVER) {
            too_long = middle;
        } else {
            *index = middle;
            *start = middle_start;
        }
    }
}

static void find_limits(struct limit_search *search, int64_t deadline)
{
    size_t index = 0;
    int64_t start = start_with(search, index, deadline);
    if (start == NEVER)
        return;

    struct shorter_limits *found = search->found;
    lengthen(search, min_i64(start + SAME_START, deadline), &index, &start);
    found->earliest = (struct tried_limit){.limit = search->limits.items[index], .start = start};

    lengthen(search, deadline, &index, &start);
    if (search->limits.items[index] > found->earliest.limit)
        found->longest = (struct tried_limit){.limit = search->limits.items[index], .start = start};
}

void limit_search_run(struct new_job *job, const struct way *way, int64_t deadline,
                      struct shorter_limits *found)
{
    struct limit_search search = {.job = job, .way = way, .found = found};
    list_limits(&search);
    if (search.limits.count > 0)
        find_limits(&search, deadline);
    array_free(&search.limits);
}
