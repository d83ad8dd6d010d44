#include "scheduler/scaling/demand.h"

#include <math.h>

#include "base/util/memory.h"
#include "scheduler/core/preempt_state.h"
#include "scheduler/limits/node_limits.h"

bool demand_is_limited(const struct scheduler *scheduler, const struct shape *shape)
{
    return scheduler->policy.quota_count > 0 || shape->attrs.max_running > 0 || shape->charges ||
           shape->rejection || shape_has_limits(shape);
}

bool demand_may_start(const struct scheduler *scheduler, struct shape *shape,
                      const struct shape *part, int64_t now)
{
    if (shape->rejection || !users_may_start(&scheduler->users, shape_original(shape)))
        return false;
    if (part->charges &&
        cohorts_first_lacking(&scheduler->preemption->cohorts->table, part->charges))
        return false;
    if (!part->limits)
        return true;

    // Under a limit on nodes that is reached, a job may still start, but not on a new one.
    return !limits_first_exceeded(&scheduler->limits, part, now) &&
           !node_limits_are_full(&scheduler->limits, part);
}

void demand_count(struct scheduler *scheduler, uint32_t ticket, const struct shape *part,
                  int64_t now, int64_t jobs)
{
    int64_t planned_end = now + queue_limit_of(&scheduler->queue, ticket);
    users_count_held(&scheduler->users, scheduler_original_of(scheduler, ticket), jobs);
    limits_count_expected(&scheduler->limits, part->limits, planned_end, jobs);
    if (part->charges)
        cohorts_count(&scheduler->preemption->cohorts->table, part->charges, jobs);
}

struct counted_job {
    uint32_t ticket;
    const struct shape *part;
};

// How far the survey has come in a class whose jobs it takes one by one.
struct class_progress {
    double jobs_left;  // until they would fill all the room that there is or could be launched
    uint32_t smallest; // the ticket of the smallest job so far
};

struct demand_survey {
    const struct autoscaler *autoscaler;
    demand_list *list;
    struct intern shapes; // their numbers, as the list has them
    struct queue_walk *walk;
    ARRAY(struct counted_job) counted;

    struct intern classes; // their numbers, as `progress` has them
    ARRAY(struct class_progress) progress;
};

static void add_demand(struct demand_survey *survey, uint32_t ticket, int64_t jobs)
{
    const struct autoscaler *autoscaler = survey->autoscaler;
    struct shape *shape = queue_shape_of(&autoscaler->scheduler->queue, ticket);
    uint32_t index = intern_add(&survey->shapes, &shape->number, sizeof shape->number);
    if (index == survey->list->count) {
        struct demand demand = {.shape = shape, .since = autoscaler->queued_at.items[ticket]};
        array_push(survey->list, demand);
    }
    survey->list->items[index].jobs += jobs;
}

// Counts the job if it could start as any of its alternatives, and returns whether it could.
static bool count_if_it_may_start(struct demand_survey *survey, uint32_t ticket)
{
    struct scheduler *scheduler = survey->autoscaler->scheduler;
    int64_t now = survey->autoscaler->now;
    struct shape *shape = queue_shape_of(&scheduler->queue, ticket);
    for (const struct shape *part = shape; part; part = part->alternative) {
        if (demand_may_start(scheduler, shape, part, now)) {
            demand_count(scheduler, ticket, part, now, 1);
            array_push(&survey->counted, (struct counted_job){ticket, part});
            return true;
        }
    }
    return false;
}

// No more jobs of the shape fit on the nodes that are up, are booting or could be launched.
static double most_jobs_with_room(const struct autoscaler *autoscaler, const struct shape *shape)
{
    if (shape->alternative || shape->next_group)
        return INFINITY;

    const struct nodes *nodes = &autoscaler->scheduler->nodes;
    bool may_fit_now = index_first_for(nodes, shape) != BITSET_NONE;
    struct node_constraints storage;
    struct shape anywhere = shape_on_any_node(shape, &storage);

    double slots = 0;
    for (uint32_t pool = 0; pool < autoscaler->cluster->pools.count; pool++) {
        const struct scaling_pool *scaling = autoscaler->by_pool[pool];
        int64_t count = 0;
        if (may_fit_now)
            count = autoscaler->cluster->pools.items[pool].nodes;
        else if (scaling)
            count = scaling->booting + autoscaler_room(autoscaler, scaling);

        if (count > 0)
            slots += (double)count * (double)avail_slots(&nodes->empty_by_pool[pool], &anywhere);
    }
    return slots / (double)shape->tasks;
}

// Adds the class's next job to the walk. Once its jobs would fill all the room, only a smaller one
// might still get a node, so that a round takes no longer for a longer queue.
static void continue_class(struct demand_survey *survey, uint32_t ticket)
{
    const struct queue *queue = &survey->autoscaler->scheduler->queue;
    const struct job_class *job_class = queue_shape_of(queue, ticket)->job_class;
    uint32_t index = intern_add(&survey->classes, &job_class->number, sizeof job_class->number);
    if (index == survey->progress.count) {
        double jobs = most_jobs_with_room(survey->autoscaler, job_class->smallest);
        array_push(&survey->progress, (struct class_progress){jobs, ticket});
    }

    struct class_progress *progress = &survey->progress.items[index];
    if (queue->entries.items[ticket].size < queue->entries.items[progress->smallest].size)
        progress->smallest = ticket;

    progress->jobs_left--;
    if (progress->jobs_left >= 0)
        queue_walk_continue_class(survey->walk, ticket);
    else
        queue_walk_continue_smaller(survey->walk, progress->smallest);
}

static void survey_job(struct demand_survey *survey, uint32_t ticket)
{
    const struct scheduler *scheduler = survey->autoscaler->scheduler;
    const struct shape *shape = queue_shape_of(&scheduler->queue, ticket);
    bool is_limited = demand_is_limited(scheduler, shape);
    if (!is_limited && shape->job_class->smallest == shape->job_class->largest) {
        add_demand(survey, ticket, queue_class_of(&scheduler->queue, ticket)->job_count);
    } else if (!is_limited || count_if_it_may_start(survey, ticket)) {
        add_demand(survey, ticket, 1);
        continue_class(survey, ticket);
    }
}

void demand_list_all(const struct autoscaler *autoscaler, struct queue_walk *walk,
                     demand_list *list)
{
    struct scheduler *scheduler = autoscaler->scheduler;
    const struct queue *queue = &scheduler->queue;
    struct demand_survey survey = {.autoscaler = autoscaler, .list = list, .walk = walk};
    list->count = 0;

    queue_walk_begin(walk, queue);
    for (size_t index = 0; index < queue->held.count; index++)
        queue_walk_add(walk, queue->classes.items[queue->held.items[index].number].first);
    while (!queue_walk_is_done(walk))
        survey_job(&survey, queue_walk_next(walk));

    while (survey.counted.count > 0) {
        struct counted_job job = array_pop(&survey.counted);
        demand_count(scheduler, job.ticket, job.part, autoscaler->now, -1);
    }
    array_free(&survey.counted);
    array_free(&survey.progress);
    intern_free(&survey.classes);
    intern_free(&survey.shapes);
}
