// Arrivals and starts mostly come in order already. They are listed apart from the other events,
// which spares sorting two thirds of a usual run, and the three lists are then merged.
#include "sim/audit/events.h"

#include "base/util/sort.h"
#include "sim/audit/holds.h"
#include "sim/audit/nodes.h"

struct event_lists {
    replay_event_array arrivals;
    replay_event_array starts;
    replay_event_array others;
};

static void add_event(replay_event_array *list, int64_t time, enum replay_event_kind kind,
                      uint32_t job, size_t subject)
{
    struct replay_event event = {.time = time, .kind = kind, .job = job, .subject = subject};
    array_push(list, event);
}

// Does nothing if the job has ended, or the clock has stopped, before then.
static void add_release(const struct auditor *auditor, uint32_t job, struct audit_moment moment,
                        struct event_lists *lists)
{
    int64_t last = min_i64(auditor->schedule->outcomes[job].end, auditor->config->until);
    if (moment.time != NEVER && moment.time <= last)
        add_event(&lists->others, moment.time,
                  moment.is_late ? REPLAY_LATE_RELEASE : REPLAY_RELEASE, job, job);
}

static void add_job_events(const struct auditor *auditor, uint32_t job, struct event_lists *lists)
{
    int64_t arrival = auditor->submit_served_at[job];
    struct outcome outcome = auditor->schedule->outcomes[job];
    enum job_state state = auditor->schedule->states[job];

    bool ended_before_queueing = outcome.start == NEVER && outcome.end <= arrival;
    if (state == JOB_REJECTED || arrival > auditor->config->until || ended_before_queueing)
        return;

    struct audit_moment release = audit_release_of(auditor, job).moment;
    if (release.time == arrival && !release.is_late)
        add_event(&lists->arrivals, arrival, REPLAY_ARRIVE, job, job);
    else
        add_release(auditor, job, release, lists);

    if (outcome.end != NEVER && state != JOB_COMPLETED)
        add_event(&lists->others, outcome.end, REPLAY_DEQUEUE, job, job);
}

bool audit_never_left_queue(const struct auditor *auditor, const struct attempt *attempt)
{
    if (attempt->start != attempt->end || !attempt->interruption ||
        attempt->mode == PREEMPT_MODE_CANCEL)
        return false;
    return attempt->mode != PREEMPT_MODE_REQUEUE ||
           auditor->config->policy->preemption.requeue_delay == 0;
}

static void add_attempt_events(const struct auditor *auditor, size_t index,
                               struct event_lists *lists)
{
    const struct attempt *attempt = auditor_attempt(auditor, index);
    uint32_t job = attempt->job;

    if (attempt->start == attempt->end) {
        add_event(&lists->others, attempt->start, REPLAY_ZERO_LENGTH_RUN, job, index);
    } else {
        add_event(&lists->starts, attempt->start, REPLAY_START, job, index);
        if (attempt->end != NEVER)
            add_event(&lists->others, attempt->end, REPLAY_END, job, index);
    }

    int64_t delay = auditor->config->policy->preemption.requeue_delay;
    if (attempt->interruption && attempt->mode == PREEMPT_MODE_REQUEUE)
        add_release(auditor, job, (struct audit_moment){attempt->end + delay, delay == 0}, lists);
    else if (attempt->interruption && attempt->mode != PREEMPT_MODE_CANCEL &&
             !audit_never_left_queue(auditor, attempt))
        add_event(&lists->others, attempt->end, REPLAY_RESUME, job, job);

    int64_t gap_end = attempt->start + auditor->head.start_gap;
    if (auditor->head.start_gap > 0 && gap_end <= auditor->config->until)
        add_event(&lists->others, gap_end, REPLAY_START_GAP_OVER, job, index);
}

// A node that an event takes down is also in the history's downtimes, which evict its jobs.
static void add_drain_events(const struct auditor *auditor, const struct node_event *drain,
                             struct event_lists *lists)
{
    uint32_t node = intern_find(&auditor->nodes->names, drain->node, strlen(drain->node));
    int64_t from = max_i64(drain->from, 0);
    if (node == NO_INDEX || drain->to <= from || from > auditor->config->until)
        return;

    add_event(&lists->others, from, REPLAY_DRAIN_BEGINS, NO_INDEX, node);
    if (drain->to != NEVER && drain->to <= auditor->config->until)
        add_event(&lists->others, drain->to, REPLAY_DRAIN_ENDS, NO_INDEX, node);
}

static void add_instance_events(const struct auditor *auditor, size_t index,
                                struct event_lists *lists)
{
    const struct instance *instance = &auditor->schedule->instances.items[index];

    // The history of outages may end with the run, so a later boot would prove nothing.
    bool is_in_run = instance->up <= auditor->schedule->makespan;
    if (is_in_run && instance->up < min_i64(instance->noticed, instance->removed))
        add_event(&lists->others, instance->up, REPLAY_INSTANCE_UP, NO_INDEX, index);
    if (instance->noticed != NEVER)
        add_event(&lists->others, instance->noticed, REPLAY_INSTANCE_NOTICED, NO_INDEX, index);
    if (instance->removed != NEVER)
        add_event(&lists->others, instance->removed, REPLAY_INSTANCE_REMOVED, NO_INDEX, index);
}

static int compare_events(const void *left, const void *right)
{
    const struct replay_event *a = left;
    const struct replay_event *b = right;
    if (a->time != b->time)
        return compare_i64(a->time, b->time);
    if (a->kind != b->kind)
        return compare_i64(a->kind, b->kind);
    return compare_i64((int64_t)a->subject, (int64_t)b->subject);
}

static bool is_sorted(const replay_event_array *list)
{
    for (size_t index = 1; index < list->count; index++)
        if (compare_events(&list->items[index - 1], &list->items[index]) > 0)
            return false;
    return true;
}

static void sort_events(replay_event_array *list)
{
    if (!is_sorted(list))
        array_sort(list, compare_events);
}

// Merges one sorted list into another. It works from the back, so that it needs no third list.
static void merge_into(replay_event_array *target, const replay_event_array *added)
{
    size_t own_left = target->count;
    size_t added_left = added->count;
    target->count += added->count;
    array_reserve(target, target->count);

    while (added_left > 0) {
        struct replay_event *place = &target->items[own_left + added_left - 1];
        const struct replay_event *last_added = &added->items[added_left - 1];
        if (own_left > 0 && compare_events(&target->items[own_left - 1], last_added) > 0) {
            *place = target->items[own_left - 1];
            own_left--;
        } else {
            *place = *last_added;
            added_left--;
        }
    }
}

replay_event_array audit_list_events(const struct auditor *auditor)
{
    const struct history *history = &auditor->schedule->history;
    struct event_lists lists = {0};

    for (uint32_t job = 0; job < auditor->schedule->submitted; job++)
        add_job_events(auditor, job, &lists);
    for (size_t index = 0; index < history->attempts.count; index++)
        add_attempt_events(auditor, index, &lists);
    for (size_t index = 0; index < history->downtimes.count; index++) {
        int64_t time = history->downtimes.items[index].time;
        add_event(&lists.others, time, REPLAY_NODE_CHANGE, NO_INDEX, index);
    }
    for (size_t index = 0; index < auditor->config->cluster->node_event_count; index++)
        add_drain_events(auditor, &auditor->config->cluster->node_events[index], &lists);
    for (size_t index = 0; index < auditor->schedule->instances.count; index++)
        add_instance_events(auditor, index, &lists);

    sort_events(&lists.arrivals);
    sort_events(&lists.starts);
    sort_events(&lists.others);

    replay_event_array all = lists.arrivals;
    merge_into(&all, &lists.starts);
    array_free(&lists.starts);
    merge_into(&all, &lists.others);
    array_free(&lists.others);
    return all;
}
