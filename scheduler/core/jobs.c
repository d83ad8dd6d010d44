// The book-keeping for one job: its ticket, and what it takes from the nodes, from its user's quota
// and from its limits while it runs.
#include "base/util/memory.h"
#include "scheduler/core/preempt_state.h"

static void learn_from_submit(struct scheduler *scheduler, uint32_t shape)
{
    if (!scheduler->knows_mix_in_advance)
        placer_learn(&scheduler->placer, scheduler_shape_at(scheduler, shape), 1);
}

static uint32_t take_ticket(struct scheduler *scheduler)
{
    if (scheduler->unused_tickets.count > 0)
        return array_pop(&scheduler->unused_tickets);

    array_push(&scheduler->running_by_ticket, NULL);
    return (uint32_t)scheduler->running_by_ticket.count - 1;
}

uint64_t scheduler_take_place(struct scheduler *scheduler)
{
    scheduler->queue.submissions++;
    return scheduler->queue.submissions;
}

// The order rule sees the limit with which the job is planned.
static int64_t key_of(const struct scheduler *scheduler, const struct submission *job,
                      int64_t limit)
{
    if (!scheduler->rules.order->key)
        return 0;

    struct submission planned = *job;
    planned.limit = limit;
    return scheduler->rules.order->key(&scheduler->policy, &planned);
}

uint32_t scheduler_register_job(struct scheduler *scheduler, const struct submission *job)
{
    learn_from_submit(scheduler, job->shape);

    struct queue *queue = &scheduler->queue;
    uint64_t place = job->place ? job->place : scheduler_take_place(scheduler);
    uint32_t ticket = take_ticket(scheduler);
    struct queue_entry *entry = queue_set_shape(queue, ticket, job->shape);
    entry->sequence = place - 1;
    entry->limit = job->limit != NEVER ? job->limit : PLANNED_WITHOUT_LIMIT;
    entry->key = key_of(scheduler, job, entry->limit);

    variants_note_submit(scheduler, ticket, job->time);
    if (scheduler->own)
        own_note_submit(scheduler, ticket, job);
    if (scheduler->has_limits)
        limits_count_submitted(&scheduler->limits, queue_shape_of(queue, ticket)->limits, 1);
    return ticket;
}

void scheduler_enqueue(struct scheduler *scheduler, uint32_t ticket, int64_t now)
{
    if (scheduler->own)
        own_note_queued(scheduler, ticket);
    if (!scheduler->has_variants) {
        queue_insert(&scheduler->queue, ticket);
        return;
    }

    variants_assign(scheduler, ticket, now);
    queue_insert(&scheduler->queue, ticket);
    class_holds_note_queued(scheduler, ticket);
}

struct running_job *scheduler_add_running(struct scheduler *scheduler, uint32_t ticket,
                                          int64_t started)
{
    INVARIANT(!scheduler->running_by_ticket.items[ticket]);
    struct running_job *job;
    if (scheduler->unused_records.count > 0)
        job = array_pop(&scheduler->unused_records);
    else
        job = memory_zeroed(1, sizeof *job);

    job->ticket = ticket;
    job->position = (uint32_t)scheduler->running.count;
    job->started = started;
    job->prior_runtime = 0;
    job->evict_at = NEVER;
    job->awaits_room = false;
    job->is_allocated = false;
    job->limits = NULL;
    job->planned_end = started + queue_limit_of(&scheduler->queue, ticket);
    array_push(&scheduler->running, job);
    scheduler->running_by_ticket.items[ticket] = job;

    users_note_start(&scheduler->users, scheduler_original_of(scheduler, ticket), started);
    if (scheduler->preemption)
        preemption_note_start(scheduler, job);
    return job;
}

// A job is charged as the alternative that it runs as. `jobs` is 1 for a start, and -1 for a stop.
static void charge_alternative(struct scheduler *scheduler, const struct running_job *job,
                               int64_t jobs, int64_t time)
{
    struct shape *original = scheduler_original_of(scheduler, job->ticket);
    if (original->alternative)
        users_note_part(&scheduler->users, original, running_part(scheduler, job), jobs, time);
}

static void tell_of_allocation(struct scheduler *scheduler, const struct running_job *job,
                               int32_t sign, int64_t time)
{
    if (scheduler->watcher.note)
        scheduler->watcher.note(scheduler->watcher.context, job, sign, time);
    if (scheduler->placer.rule->note_alloc)
        placer_note_allocation(&scheduler->placer, queue_shape_of(&scheduler->queue, job->ticket),
                               &job->allocation, sign);
}

void scheduler_note_allocated(struct scheduler *scheduler, struct running_job *job)
{
    job->is_allocated = job->allocation.nodes.count > 0;
    if (job->is_allocated) {
        charge_alternative(scheduler, job, 1, job->started);
        tell_of_allocation(scheduler, job, 1, job->started);
    }
    if (job->is_allocated && scheduler->preemption)
        preemption_note_allocated(scheduler, job);
    if (!scheduler->has_limits || job->allocation.nodes.count == 0)
        return;

    job->limits = running_part(scheduler, job)->limits;
    limits_count_running(&scheduler->limits, job->limits, &job->allocation, job->planned_end, 1);
}

void scheduler_take_allocation(struct scheduler *scheduler, struct running_job *job)
{
    for (size_t index = 0; index < job->allocation.nodes.count; index++)
        nodes_take(&scheduler->nodes, &job->allocation.nodes.items[index], job->planned_end);
    scheduler_note_allocated(scheduler, job);
}

const struct running_job *scheduler_allocate(struct scheduler *scheduler, uint32_t ticket,
                                             const struct avail_view *view, bool is_packing)
{
    struct running_job *job = scheduler_add_running(scheduler, ticket, scheduler->pass.now);

    // Quotas and limits are charged with what the job asks for, so under those it may get no more.
    struct placement_request request = {
        .shape = queue_shape_of(&scheduler->queue, ticket),
        .view = view,
        .random_bits = mix64(scheduler->seed + queue_sequence_of(&scheduler->queue, ticket)),
        .is_packing = is_packing,
        .may_add_tasks = scheduler->policy.quota_count == 0,
    };
    if (scheduler->has_variants) {
        heap_remove(&scheduler->variants.timers, ticket);
        if (shape_has_limits(request.shape))
            request.may_add_tasks = false;
        permits_narrow_placement(scheduler, &request.shape, &request.view);
    }
    if (scheduler->own)
        own_note_placing(scheduler, ticket);
    placer_place(&scheduler->placer, &request, &job->allocation);
    scheduler_take_allocation(scheduler, job);
    return job;
}

struct running_job *scheduler_release(struct scheduler *scheduler, uint32_t ticket, int64_t now)
{
    struct running_job *job = scheduler->running_by_ticket.items[ticket];
    if (scheduler->preemption)
        preemption_note_stop(scheduler, job, now);
    if (job->is_allocated) {
        charge_alternative(scheduler, job, -1, now);
        tell_of_allocation(scheduler, job, -1, now);
    }

    for (size_t index = 0; !job->awaits_room && index < job->allocation.nodes.count; index++)
        nodes_release(&scheduler->nodes, &job->allocation.nodes.items[index], job->planned_end);
    users_note_stop(&scheduler->users, scheduler_original_of(scheduler, ticket), now);
    if (job->limits)
        limits_count_running(&scheduler->limits, job->limits, &job->allocation, job->planned_end,
                             -1);

    // The last running job takes this one's position.
    struct running_job *last = array_pop(&scheduler->running);
    last->position = job->position;
    scheduler->running.items[job->position] = last;
    scheduler->running_by_ticket.items[ticket] = NULL;
    return job;
}

void scheduler_evict(struct scheduler *scheduler, uint32_t ticket, enum preempt_mode mode)
{
    struct running_job *record = scheduler_release(scheduler, ticket, scheduler->pass.now);
    array_push(&scheduler->evicted, record);
    array_push(&scheduler->decisions.evictions, (struct eviction){.ticket = ticket, .mode = mode});
    if (mode == PREEMPT_MODE_RESUME)
        scheduler_enqueue(scheduler, ticket, scheduler->pass.now);
    else
        array_push(&scheduler->taken_out, ticket);
}

bool scheduler_place(struct scheduler *scheduler, uint32_t shape)
{
    struct pass *pass = &scheduler->pass;
    struct shape *placed = scheduler_shape_at(scheduler, shape);
    if (placed->rejection)
        return false;

    // A job that finds no room is part of the mix all the same.
    if (!pass_may_start_job(pass, placed) || !pass_fits_now(pass, placed)) {
        learn_from_submit(scheduler, shape);
        return false;
    }

    // No time passes in a packing, so the job takes no minutes of any limit.
    struct submission job = {.shape = shape, .limit = 0};
    uint32_t ticket = scheduler_register_job(scheduler, &job);
    scheduler_allocate(scheduler, ticket, &scheduler->nodes.free, true);
    return true;
}

static void free_records(running_job_list *list)
{
    for (size_t index = 0; index < list->count; index++) {
        allocation_free(&list->items[index]->allocation);
        free(list->items[index]);
    }
    array_free(list);
}

void scheduler_free_jobs(struct scheduler *scheduler)
{
    free_records(&scheduler->running);
    free_records(&scheduler->unused_records);
    free_records(&scheduler->evicted);
    array_free(&scheduler->running_by_ticket);
    array_free(&scheduler->unused_tickets);
    array_free(&scheduler->taken_out);
}
