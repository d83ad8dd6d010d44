// Decides which variant each waiting job has, and moves it when that changes.
#include "scheduler/core/variants.h"

#include "base/util/format.h"
#include "scheduler/core/state.h"

// If reservations that only repeat have kept a job out through so many changes, they always will.
enum { MAX_REPEATED_CHANGES = 500 };

struct variant_inputs {
    struct shape *original;
    int64_t limit; // as planned
    int64_t submit_time;
};

// A job's shape, and the time until which that is right for it.
struct timed_shape {
    struct shape *shape;
    int64_t until;
};

void variants_free(struct variants *variants)
{
    for (size_t index = 0; index < variants->by_shape.count; index++)
        array_free(&variants->by_shape.items[index].reservations);
    array_free(&variants->by_shape);
    intern_free(&variants->keys);
    array_free(&variants->list);
    array_free(&variants->submit_times);
    heap_free(&variants->timers);
    array_free(&variants->scratch);
    arena_free(&variants->arena);
}

static const struct request_ext *submitted_ext(const struct scheduler *scheduler,
                                               const struct shape *original)
{
    return request_ext(request_set_at(&scheduler->requests, original->number));
}

// The result is valid until the next call.
static const struct shape_variation *variation_of(struct scheduler *scheduler,
                                                  const struct shape *original)
{
    struct variants *variants = &scheduler->variants;
    while (variants->by_shape.count <= original->number)
        array_push(&variants->by_shape, (struct shape_variation){0});

    struct shape_variation *variation = &variants->by_shape.items[original->number];
    if (variation->is_known)
        return variation;

    reservations_list_relevant(&scheduler->reservations, original, &variation->reservations);
    variation->is_known = true;
    variation->varies = variation->reservations.count > 0 || shape_has_limits(original) ||
                        scheduler->policy.slurm.size_is_relative_to_time ||
                        switches_lapse(submitted_ext(scheduler, original));
    return variation;
}

// Whether jobs of the shape that have this limit must be queued apart from those with others.
static bool depends_on_limit(const struct scheduler *scheduler, const struct variant_inputs *job)
{
    if (scheduler->policy.slurm.size_is_relative_to_time)
        return true;

    struct error why;
    for (const struct shape *part = job->original; part; part = part->alternative) {
        if (part->limits &&
            (part->limits->has_minutes || !limits_allow_time(part, job->limit, &why)))
            return true;
    }
    return false;
}

// When the job gives up waiting for few switches. That has long passed if it never waited for them.
static int64_t switches_lapse_at(const struct scheduler *scheduler,
                                 const struct variant_inputs *job)
{
    const struct request_ext *ext = submitted_ext(scheduler, job->original);
    if (!switches_lapse(ext))
        return INT64_MIN;

    int64_t usual = scheduler->policy.slurm.max_switch_wait;
    int64_t wait = ext->queue.switch_wait;
    if (wait == 0 || (wait > usual && policy_models_slurm(&scheduler->policy)))
        wait = usual;
    return job->submit_time + wait;
}

static struct timed_shape shape_at(struct scheduler *scheduler, const struct variant_inputs *job,
                                   int64_t time)
{
    bearing_list *bearings = &scheduler->variants.scratch;
    const relevant_list *relevant = &variation_of(scheduler, job->original)->reservations;
    int64_t until =
        reservations_bear_on(&scheduler->reservations, relevant, job->limit, time, bearings);

    struct variant_terms terms = {.original = job->original, .bearings = bearings};
    if (depends_on_limit(scheduler, job))
        terms.limit = max_i64(job->limit, 1);

    int64_t lapse = switches_lapse_at(scheduler, job);
    if (time < lapse) {
        terms.keeps_switches = true;
        until = min_i64(until, lapse);
    }
    return (struct timed_shape){.shape = variant_shape_for(scheduler, &terms), .until = until};
}

// As shape_at. But a job that cannot run keeps its variant until it can, or for ever, so that
// reservations which recur do not call for passes without end.
static struct timed_shape shape_until_runnable(struct scheduler *scheduler,
                                               const struct variant_inputs *job, int64_t now)
{
    struct timed_shape present = shape_at(scheduler, job, now);
    int64_t last_novelty =
        max_i64(scheduler->reservations.last_novelty, switches_lapse_at(scheduler, job));

    int repeated_changes = 0;
    while (present.shape->rejection && present.until != NEVER) {
        struct timed_shape later = shape_at(scheduler, job, present.until);
        if (!later.shape->rejection)
            break;

        if (present.until > last_novelty)
            repeated_changes++;
        present.until = repeated_changes < MAX_REPEATED_CHANGES ? later.until : NEVER;
    }
    return present;
}

void variants_note_submit(struct scheduler *scheduler, uint32_t ticket, int64_t time)
{
    struct variants *variants = &scheduler->variants;
    while (variants->submit_times.count <= ticket)
        array_push(&variants->submit_times, 0);
    variants->submit_times.items[ticket] = time;
}

// Sets the job's timer, and returns its shape for `now`.
static struct shape *choose_variant(struct scheduler *scheduler, uint32_t ticket, int64_t now)
{
    struct variants *variants = &scheduler->variants;
    struct variant_inputs job = {.original =
                                     shape_original(queue_shape_of(&scheduler->queue, ticket)),
                                 .limit = queue_limit_of(&scheduler->queue, ticket),
                                 .submit_time = variants->submit_times.items[ticket]};
    if (!variation_of(scheduler, job.original)->varies)
        return job.original;

    struct timed_shape chosen = shape_until_runnable(scheduler, &job, now);
    if (chosen.until != NEVER)
        heap_set(&variants->timers, ticket, chosen.until, ticket);
    return chosen.shape;
}

void variants_assign(struct scheduler *scheduler, uint32_t ticket, int64_t now)
{
    queue_set_shape(&scheduler->queue, ticket, choose_variant(scheduler, ticket, now)->number);
}

void variants_move(struct scheduler *scheduler, uint32_t ticket, const struct shape *shape)
{
    queue_remove(&scheduler->queue, ticket);
    queue_set_shape(&scheduler->queue, ticket, shape->number);
    queue_insert(&scheduler->queue, ticket);
    class_holds_note_queued(scheduler, ticket);
}

bool variants_update(struct scheduler *scheduler, int64_t now)
{
    struct heap *timers = &scheduler->variants.timers;
    bool has_moved = false;
    while (heap_min_key(timers) <= now) {
        uint32_t ticket = heap_pop(timers).item;
        const struct shape *shape = choose_variant(scheduler, ticket, now);
        if (shape == queue_shape_of(&scheduler->queue, ticket))
            continue;

        variants_move(scheduler, ticket, shape);
        has_moved = true;
    }
    return has_moved;
}

bool variants_allow(struct scheduler *scheduler, struct shape *shape, int64_t limit, int64_t now,
                    struct error *why_not)
{
    if (!variation_of(scheduler, shape)->varies)
        return true;

    struct variant_inputs job = {.original = shape, .limit = limit, .submit_time = now};
    struct timed_shape chosen = shape_until_runnable(scheduler, &job, now);
    if (!chosen.shape->rejection || chosen.until != NEVER)
        return true;

    const char *own = shape->attrs.names[QUEUE_NAME_RESERVATION];
    if (own)
        return fail(why_not, "its reservation %.80s is over, or has too little for it", own);

    if (limit == PLANNED_WITHOUT_LIMIT)
        error_write(why_not, false, "without a time limit");
    else
        error_write(why_not, false, "with a time limit of %s",
                    human_duration(in_seconds(limit)).text);
    error_append(why_not, " it would always run into ");
    variant_describe_reservations(scheduler, chosen.shape, why_not);
    return false;
}

int64_t variants_deadline(const struct scheduler *scheduler, const struct shape *shape, int64_t now)
{
    const struct variant *variant = variant_of(&scheduler->variants, shape);
    int64_t deadline = 0;
    for (size_t index = 0; variant && index < variant->bearing_count; index++) {
        struct bearing bearing = variant->bearings[index];
        const struct reservation *reservation =
            &scheduler->catalog.cluster->reservations[bearing.reservation];
        if (bearing.effect == RESERVATION_CONFINES)
            deadline = max_i64(deadline, reservation_window(reservation, now).to);
    }
    return deadline == NEVER ? 0 : deadline;
}
