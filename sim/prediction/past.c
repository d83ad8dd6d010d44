#include "sim/prediction/past.h"

#include <math.h>

#include "base/util/heap.h"

// Of a longer history, only the last so many submits are used.
enum { MAX_PAST_JOBS = 100000 };

// An export gives a job that still runs its time so far, so that it seems to end as the export is
// made. A job that ends this close to the history's end is therefore taken to be running.
#define EXPORT_TIME MINUTE

// The traits that a group of jobs shares. They are joined with |.
enum likeness { ANY_JOB = 0, SAME_USER = 1, SAME_SIZE = 2, SAME_LIMIT = 4 };

enum { MAX_LEVELS = 5 };

// Waits go by what jobs ask for, and run times by whose they are.
static const struct levels {
    size_t count;
    enum likeness likeness[MAX_LEVELS];
} LEVELS[JOB_EVENTS] = {
    [JOB_EVENT_START] = {3, {SAME_SIZE | SAME_LIMIT, SAME_SIZE, ANY_JOB}},
    [JOB_EVENT_END] = {5,
                       {SAME_USER | SAME_SIZE | SAME_LIMIT, SAME_USER | SAME_LIMIT, SAME_USER,
                        SAME_LIMIT, ANY_JOB}},
};

struct past_group {
    ARRAY(uint32_t) by_event[JOB_EVENTS];
};

BEGIN_COMPARED_AS_BYTES

// A trait that the group's jobs need not share is 0.
struct group_key {
    int64_t size; // negative for GPUs
    int64_t limit;
    uint32_t user;
    uint32_t likeness;
};

END_COMPARED_AS_BYTES

struct job_traits job_traits_of(const struct request *request, uint32_t user, int64_t limit)
{
    struct request_totals total = request_total(request);
    bool has_gpus = total.gpus > 0;
    double size = fmin(has_gpus ? total.gpus : total.cpus, (double)AMOUNT_MAX);
    const char *partition = request_ext(request)->partition.name;
    return (struct job_traits){
        .user = user,
        .size = (int64_t)size,
        .has_gpus = has_gpus,
        .hardware = mix64_text(has_gpus, partition ? partition : ""),
        .limit = limit,
    };
}

// The job as the history has it, whenever its events were.
static struct past_job recorded_job(const struct workload *history, const struct job *job)
{
    struct past_job recorded = {
        .submit = job->submit,
        .start = NEVER,
        .end = job->cancel,
        .is_whole = !job->already_running,
        .recorded = job,
    };
    if (job->already_running || !history->has_recorded_waits)
        recorded.start = job->submit;
    else if (job->recorded_wait != NEVER)
        recorded.start = job->submit + job->recorded_wait;

    if (recorded.start != NEVER)
        recorded.end = recorded.start + job_duration(job);
    return recorded;
}

// The time of the last event that the history records.
static int64_t last_event(const struct workload *history)
{
    int64_t last = 0;
    for (size_t index = 0; index < history->jobs.count; index++) {
        struct past_job job = recorded_job(history, &history->jobs.items[index]);
        last = max_i64(last, job.end == NEVER ? job.submit : job.end);
    }
    return last;
}

static void add_job(struct past *past, const struct job *job, int64_t last_known_end)
{
    struct past_job known = recorded_job(past->workload, job);
    if (known.end < past->from)
        return;
    if (known.start > past->to)
        known.start = NEVER;
    if (known.end > last_known_end)
        known.end = NEVER;

    const struct request *request = workload_request(past->workload, job->request);
    known.traits = job_traits_of(request, job->user, job->limit);
    array_push(&past->jobs, known);
}

static struct group_key group_key_of(const struct job_traits *traits, enum likeness likeness)
{
    struct group_key key = {.likeness = likeness};
    if (likeness & SAME_USER)
        key.user = traits->user;
    if (likeness & SAME_SIZE)
        key.size = traits->has_gpus ? -traits->size : traits->size;
    if (likeness & SAME_LIMIT)
        key.limit = traits->limit;
    return key;
}

static int64_t event_time(const struct past_job *job, enum job_event event)
{
    return event == JOB_EVENT_START ? job->start : job->end;
}

static void add_to_groups(struct past *past, uint32_t job, enum job_event event)
{
    for (size_t level = 0; level < LEVELS[event].count; level++) {
        enum likeness likeness = LEVELS[event].likeness[level];
        struct group_key key = group_key_of(&past->jobs.items[job].traits, likeness);
        uint32_t group = intern_add(&past->group_keys, &key, sizeof key);
        if (group == past->groups.count)
            array_push(&past->groups, (struct past_group){0});
        array_push(&past->groups.items[group].by_event[event], job);
    }
}

static void group_by_event(struct past *past, enum job_event event)
{
    struct heap events = {0};
    for (uint32_t index = 0; index < past->jobs.count; index++) {
        const struct past_job *job = &past->jobs.items[index];
        if (job->is_whole && job->start != NEVER && event_time(job, event) != NEVER)
            heap_set(&events, index, event_time(job, event), index);
    }

    while (!heap_is_empty(&events))
        add_to_groups(past, heap_pop(&events).item, event);
    heap_free(&events);
}

struct past past_create(const struct workload *history, int64_t now, int64_t span)
{
    int64_t last = last_event(history);
    struct past past = {
        .workload = history, .to = min_i64(now, last), .has_waits = history->has_recorded_waits};

    const struct job *jobs = history->jobs.items;
    size_t count = 0;
    while (count < history->jobs.count && jobs[count].submit <= past.to)
        count++;

    past.from = past.to;
    if (count > 0) {
        size_t first = count > MAX_PAST_JOBS ? count - MAX_PAST_JOBS : 0;
        past.from = max_i64(jobs[first].submit, past.to - min_i64(span, past.to));
    }

    for (size_t index = 0; index < count; index++)
        add_job(&past, &jobs[index], min_i64(now, last - EXPORT_TIME));
    group_by_event(&past, JOB_EVENT_START);
    group_by_event(&past, JOB_EVENT_END);
    return past;
}

void past_free(struct past *past)
{
    for (size_t group = 0; group < past->groups.count; group++)
        for (size_t event = 0; event < JOB_EVENTS; event++)
            array_free(&past->groups.items[group].by_event[event]);
    array_free(&past->groups);
    intern_free(&past->group_keys);
    array_free(&past->jobs);
}

size_t past_level_count(enum job_event event)
{
    return LEVELS[event].count;
}

struct past_list past_like_jobs(const struct past *past, const struct job_traits *traits,
                                size_t level, enum job_event event, int64_t moment)
{
    struct group_key key = group_key_of(traits, LEVELS[event].likeness[level]);
    uint32_t group = intern_find(&past->group_keys, &key, sizeof key);
    if (group == NO_INDEX)
        return (struct past_list){0};

    const uint32_t *jobs = past->groups.items[group].by_event[event].items;
    size_t low = 0;
    size_t high = past->groups.items[group].by_event[event].count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (event_time(&past->jobs.items[jobs[middle]], event) < moment)
            low = middle + 1;
        else
            high = middle;
    }
    return (struct past_list){.items = jobs, .count = low};
}

size_t past_submitted_by(const struct past *past, int64_t moment)
{
    size_t low = 0;
    size_t high = past->jobs.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (past->jobs.items[middle].submit <= moment)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}
