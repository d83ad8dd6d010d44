#include "head/state/wall_clock.h"

#include "base/util/numbers.h"

static int64_t time_on(struct wall_clock clock, int64_t time)
{
    if (time == NEVER)
        return NEVER;
    if (time < 0)
        return clock.origin - scale_time(-time, clock.speed);
    return clock.origin + scale_time(time, clock.speed);
}

// The times that are drawn for each node are scaled as they are drawn; see scaling.c.
static struct pool *scale_pools(const struct cluster *cluster, int64_t idle_timeout, int64_t speed,
                                struct arena *arena)
{
    struct pool *scaled =
        arena_copy(arena, cluster->pools.items, cluster->pools.count * sizeof *scaled);
    for (size_t index = 0; index < cluster->pools.count; index++) {
        struct pool *pool = &scaled[index];
        if (pool->autoscale.idle == IDLE_BY_RULE)
            pool->autoscale.idle = idle_timeout;

        pool->autoscale.idle = scale_time(pool->autoscale.idle, speed);
        pool->autoscale.boot = scale_time(pool->autoscale.boot, speed);
        pool->spot.notice = scale_time(pool->spot.notice, speed);
    }
    return scaled;
}

struct cluster wall_clock_cluster(struct wall_clock clock, const struct cluster *cluster,
                                  const struct policy *policy, struct arena *arena)
{
    struct reservation *moved = arena_zeroed(arena, cluster->reservation_count, sizeof *moved);
    for (size_t index = 0; index < cluster->reservation_count; index++) {
        struct reservation reservation = cluster->reservations[index];
        reservation.from = time_on(clock, reservation.from);
        reservation.to = time_on(clock, reservation.to);

        // Rounding must not make two windows meet.
        if (reservation.every != 0)
            reservation.every = max_i64(scale_time(reservation.every, clock.speed),
                                        reservation.to - reservation.from + 1);
        moved[index] = reservation;
    }

    struct cluster copy = *cluster;
    copy.reservations = moved;
    copy.pools.items = scale_pools(cluster, policy_idle_timeout(policy), clock.speed, arena);
    return copy;
}

static bool grows_with_time(const struct limit *limit)
{
    switch (limit->scope) {
    case LIMIT_GROUP_MINUTES:
    case LIMIT_JOB_MINUTES:
    case LIMIT_ACCOUNT_MINUTES:
    case LIMIT_USER_MINUTES:
        return true;
    default:
        return limit->tres.kind == TRES_TIME;
    }
}

static struct limits scale_limits(struct limits limits, int64_t speed, struct arena *arena)
{
    struct limit *scaled = arena_zeroed(arena, limits.count, sizeof *scaled);
    for (size_t index = 0; index < limits.count; index++) {
        scaled[index] = limits.items[index];
        if (!grows_with_time(&scaled[index]))
            continue;

        // This rounds up, so that a job which just meets a limit still does.
        wide_int amount = ((wide_int)scaled[index].amount * MILLION + speed - 1) / speed;
        if (scaled[index].amount == UNLIMITED || amount > UNLIMITED)
            amount = UNLIMITED;
        scaled[index].amount = (int64_t)amount;
    }
    return (struct limits){.items = scaled, .count = limits.count};
}

static struct victim_terms scale_victim_terms(struct victim_terms terms, int64_t speed)
{
    terms.grace = scale_time(terms.grace, speed);
    terms.min_runtime = scale_time(terms.min_runtime, speed);
    return terms;
}

static void scale_associations(struct accounts *accounts, int64_t speed, struct arena *arena)
{
    struct association *scaled = arena_zeroed(arena, accounts->association_count, sizeof *scaled);
    for (size_t index = 0; index < accounts->association_count; index++) {
        scaled[index] = accounts->associations[index];
        scaled[index].limits = scale_limits(scaled[index].limits, speed, arena);
        scaled[index].usage *= MILLION / (double)speed;
    }
    accounts->associations = scaled;
}

static void scale_qos(struct accounts *accounts, int64_t speed, struct arena *arena)
{
    struct qos *scaled = arena_zeroed(arena, accounts->qos_count, sizeof *scaled);
    for (size_t index = 0; index < accounts->qos_count; index++) {
        scaled[index] = accounts->qos[index];
        scaled[index].limits = scale_limits(scaled[index].limits, speed, arena);
        scaled[index].as_victim = scale_victim_terms(scaled[index].as_victim, speed);
    }
    accounts->qos = scaled;
}

static void scale_partitions(struct accounts *accounts, int64_t speed, struct arena *arena)
{
    struct partition_terms *scaled = arena_zeroed(arena, accounts->partition_count, sizeof *scaled);
    for (size_t index = 0; index < accounts->partition_count; index++) {
        scaled[index] = accounts->partitions[index];
        scaled[index].as_victim = scale_victim_terms(scaled[index].as_victim, speed);
    }
    accounts->partitions = scaled;
}

struct policy wall_clock_policy(struct wall_clock clock, const struct policy *policy,
                                struct arena *arena)
{
    struct policy scaled = policy_scale_time(policy, clock.speed);
    scale_associations(&scaled.accounts, clock.speed, arena);
    scale_qos(&scaled.accounts, clock.speed, arena);
    scale_partitions(&scaled.accounts, clock.speed, arena);
    scaled.accounts.usage_as_of = time_on(clock, scaled.accounts.usage_as_of);
    return scaled;
}
