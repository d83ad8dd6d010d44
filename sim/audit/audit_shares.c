// The auditor's own account of fair share: each user's score, and who is first in line by it.
#include <float.h>
#include <math.h>

#include "sim/audit/audit_replay.h"

// Weights and scores are counted in these parts of the cluster.
#define PARTS 1e10

struct tenant {
    double share, use, mean_use;
    int64_t as_of;
    uint32_t oldest; // none of the user's earlier jobs waits
    size_t waiting;
    uint32_t first; // not held, or NO_INDEX
    bool knows_first;
};

struct shares {
    struct capacity capacity;
    struct tenant *users;
    uint32_t *next_of_user; // by job
    bool *waits;            // by job
    struct heap in_line;    // as a set: the users with a waiting job
    uint64_t events;
};

// The scheduler sums the same use in other steps, so a rounded score is known only within bounds.
struct place {
    double lowest, highest;
    uint32_t job;
};

struct shares *shares_open(struct books *books)
{
    const struct workload *workload = books->config->workload;
    struct arena *arena = &books->arena;
    size_t jobs = books->schedule->submitted;
    struct shares *shares = arena_zeroed(arena, 1, sizeof *shares);
    *shares =
        (struct shares){cluster_capacity(books->config->cluster),
                        arena_zeroed(arena, intern_count(&workload->users), sizeof *shares->users),
                        arena_zeroed(arena, jobs, sizeof *shares->next_of_user),
                        .waits = arena_zeroed(arena, jobs, sizeof *shares->waits)};
    for (uint32_t user = 0; user < intern_count(&workload->users); user++)
        shares->users[user] =
            (struct tenant){policy_share(books->config->policy, intern_at(&workload->users, user)),
                            .oldest = NO_INDEX};
    for (uint32_t job = (uint32_t)jobs; job-- > 0;) {
        struct tenant *user = &shares->users[workload->jobs.items[job].user];
        shares->next_of_user[job] = user->oldest;
        user->oldest = job;
    }
    return shares;
}

void shares_close(struct shares *shares)
{
    heap_free(&shares->in_line);
}

static double mean_use_at(const struct replay *replay, const struct tenant *user, int64_t now)
{
    double halvings =
        (double)(now - user->as_of) / (double)replay->books->config->policy->half_life;
    return user->mean_use - (user->use - user->mean_use) * expm1(-M_LN2 * halvings);
}

static double weight_of(const struct replay *replay, uint32_t job)
{
    struct request_totals total = request_total(books_request(replay->books, job));
    struct capacity all = replay->shares->capacity;
    double part =
        fmax(ratio(total.cpus, (double)all.cpus), ratio(total.gpus, (double)all.bookable));
    return fmax(round(fmin(part, 1) * PARTS), 1);
}

void shares_apply(struct replay *replay, const struct event *event)
{
    struct shares *shares = replay->shares;
    shares->events++;
    if (event->kind == EVENT_NODE)
        for (size_t index = 0; index < shares->in_line.entries.count; index++)
            shares->users[shares->in_line.entries.items[index].item].knows_first = false;
    if (event->kind == EVENT_TURN || event->kind == EVENT_NODE)
        return;
    uint32_t number = replay->jobs[event->job].user;
    struct tenant *user = &shares->users[number];
    user->knows_first = false;
    if (event->kind == EVENT_START || event->kind == EVENT_END) {
        user->mean_use = mean_use_at(replay, user, event->time);
        user->as_of = event->time;
        user->use += (event->kind == EVENT_START ? 1 : -1) * weight_of(replay, event->job);
    }
    user->waiting -= shares->waits[event->job];
    shares->waits[event->job] = event->kind == EVENT_ARRIVAL;
    user->waiting += shares->waits[event->job];
    if (event->kind == EVENT_ARRIVAL && event->job < user->oldest)
        user->oldest = event->job;
    if (user->waiting > 0)
        heap_set(&shares->in_line, number, 0, number);
    else
        heap_remove(&shares->in_line, number);
}

// The user's first waiting job that is not held, or NO_INDEX.
static uint32_t first_of(const struct replay *replay, struct tenant *user)
{
    const struct shares *shares = replay->shares;
    while (!shares->waits[user->oldest])
        user->oldest = shares->next_of_user[user->oldest];
    size_t left = user->waiting;
    for (uint32_t job = user->oldest; left > 0; job = shares->next_of_user[job]) {
        if (shares->waits[job] && !replay_is_held(replay, job))
            return job;
        left -= shares->waits[job];
    }
    return NO_INDEX;
}

static struct place place_of(const struct replay *replay, struct tenant *user, int64_t now)
{
    if (!user->knows_first)
        user->first = first_of(replay, user);
    user->knows_first = true;
    if (user->first == NO_INDEX)
        return (struct place){INFINITY, INFINITY, NO_INDEX};
    double use = mean_use_at(replay, user, now) + user->use;
    // The scheduler's sum may drift a little with every event.
    double doubt = 1e-4 + use * (1e-11 + DBL_EPSILON * (double)replay->shares->events);
    return (struct place){round((use - doubt) / user->share), round((use + doubt) / user->share),
                          user->first};
}

static bool may_precede(struct place a, struct place b)
{
    return a.lowest != b.highest ? a.lowest < b.highest : a.job < b.job;
}

uint32_t shares_first_in_line(const struct replay *replay, int64_t now)
{
    struct place first = {INFINITY, INFINITY, NO_INDEX};
    bool is_sure = true;
    const struct shares *shares = replay->shares;
    for (size_t index = 0; index < shares->in_line.entries.count; index++) {
        struct place place =
            place_of(replay, &shares->users[shares->in_line.entries.items[index].item], now);
        if (!may_precede(place, first))
            continue;
        is_sure = !may_precede(first, place);
        // Where either may be first, a later one must beat both.
        if (place.lowest != first.lowest ? place.lowest < first.lowest : place.job < first.job)
            first = place;
    }
    return is_sure ? first.job : NO_INDEX;
}
