// EASY backfill (Lifka, 1995). The first job in the queue does not fit, and gets a reservation for
// the earliest time at which it will: the shadow time. Another job may start now if it cannot delay
// that one, which holds in two cases:
//
// - It is short: by its limit, it ends by the shadow time. It may use all that is free now.
// - It is long, but fits in the spare resources, which the first job will not need even then.
//
// Only the first job is protected. planner/easy_reservation.h works out the reservation.
#include "base/util/memory.h"
#include "scheduler/planner/easy_reservation.h"
#include "scheduler/policies/backfill_search.h"
#include "scheduler/policies/builtin_rules.h"

struct easy_backfill {
    struct easy_reservation reservation;
    struct backfill_search search;
};

// The longest limit of a short job.
static int64_t time_until_shadow(const struct pass *pass, const struct easy_backfill *easy)
{
    return easy->reservation.shadow_time - pass->now;
}

static uint32_t first_that_cannot_delay(struct pass *pass, const struct class_queue *class_queue,
                                        void *state)
{
    struct easy_backfill *easy = state;
    struct easy_reservation *reservation = &easy->reservation;
    const struct shape *reserved_shape = queue_first_class(pass->queue)->shape;

    // The reservation is the costly step. It is put off until some job fits now, and could use it.
    if (!easy_reservation_is_current(reservation, reserved_shape)) {
        struct shape *smallest = class_queue->shape->job_class->smallest;
        if (smallest == reserved_shape || !pass_fits_now(pass, smallest))
            return NO_INDEX;
        easy_reservation_update(reservation, reserved_shape, pass->now);
    }

    // Most classes have no short job, and need more in total than is spare.
    int64_t short_limit = time_until_shadow(pass, easy);
    bool has_short_job = pass->queue->entries.items[class_queue->root].min_limit <= short_limit;
    if (!has_short_job && !shape_is_within_totals(class_queue->shape, &reservation->spare))
        return NO_INDEX;

    return class_first_fitting(pass, class_queue, short_limit, &reservation->spare);
}

static uint32_t find_job(struct pass *pass, struct easy_backfill *easy)
{
    if (!backfill_prefers_sizes(pass, &easy->search))
        return backfill_find_job(pass, &easy->search, first_that_cannot_delay, easy);

    struct easy_reservation *reservation = &easy->reservation;
    const struct shape *reserved_shape = queue_first_class(pass->queue)->shape;
    if (!easy_reservation_is_current(reservation, reserved_shape))
        easy_reservation_update(reservation, reserved_shape, pass->now);
    return backfill_find_by_size(pass, &easy->search, time_until_shadow(pass, easy),
                                 &reservation->spare);
}

// A start changes what is free, and may change the order of the queue. So this starts one job, and
// asks to be called again.
static bool start_one_job(struct pass *pass, void *state)
{
    struct easy_backfill *easy = state;
    uint32_t ticket = find_job(pass, easy);
    if (ticket == NO_INDEX)
        return false;

    if (queue_limit_of(pass->queue, ticket) <= time_until_shadow(pass, easy))
        pass_start(pass, ticket, &pass->nodes->free);
    else
        pass_start(pass, ticket, &easy->reservation.spare);
    return true;
}

static void *create(struct pass *pass)
{
    struct easy_backfill *easy = memory_zeroed(1, sizeof *easy);
    easy_reservation_init(&easy->reservation, pass->fitter);
    return easy;
}

static void destroy(void *state)
{
    struct easy_backfill *easy = state;
    easy_reservation_free(&easy->reservation);
    backfill_search_free(&easy->search);
    free(easy);
}

const struct backfill_rule BACKFILL_EASY = {
    .start_jobs = start_one_job,
    .create = create,
    .destroy = destroy,
    .uses_limits = true,
    .protects_first_job = true,
};
