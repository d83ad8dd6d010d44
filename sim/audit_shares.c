// The auditor's own account of fair share: each user's score, and who is first in line by it.
#include <math.h>

#include "sim/audit_replay.h"

// Weights and scores are counted in these parts of the cluster.
#define PARTS 1e10

struct tenant {
    double share, use, mean_use;
    int64_t as_of;
    uint32_t oldest; // none of the user's earlier jobs waits
    size_t waiting;
};

struct shares {
    struct capacity capacity;
    struct tenant *users;
    uint32_t *next_of_user; // by job
    bool *waits;            // by job
};

// The scheduler sums the same use in other steps, so a rounded score is known only within bounds.
struct place {
    double lowest, highest;
    uint32_t job;
};

struct shares *shares_open(struct books *books)
{
    const struct workload *workload = books->setup->workload;
    struct arena *arena = &books->arena;
    size_t jobs = books->schedule->submitted;
    struct shares *shares = arena_zeroed(arena, 1, sizeof *shares);
    *shares =
        (struct shares){cluster_capacity(books->setup->cluster),
                        arena_zeroed(arena, intern_count(&workload->users), sizeof *shares->users),
                        arena_zeroed(arena, jobs, sizeof *shares->next_of_user),
                        arena_zeroed(arena, jobs, sizeof *shares->waits)};
    for (uint32_t user = 0; user < intern_count(&workload->users); user++)
        shares->users[user] =
            (struct tenant){policy_share(books->setup->policy, intern_at(&workload->users, user)),
                            .oldest = NO_INDEX};
    for (uint32_t job = (uint32_t)jobs; job-- > 0;) {
        struct tenant *user = &shares->users[workload->jobs.items[job].user];
        shares->next_of_user[job] = user->oldest;
        user->oldest = job;
    }
    return shares;
}

static double mean_use_at(const struct replay *replay, const struct tenant *user, int64_t now)
{
    double halvings = (double)(now - user->as_of) / (double)replay->books->setup->policy->half_life;
    return user->mean_use - (user->use - user->mean_use) * expm1(-M_LN2 * halvings);
}

static double weight_of(const struct replay *replay, uint32_t job)
{
    struct total total = request_total(books_request(replay->books, job));
    struct capacity all = replay->shares->capacity;
    double part =
        fmax(ratio(total.cpus, (double)all.cpus), ratio(total.gpus, (double)all.bookable));
    return fmax(round(fmin(part, 1) * PARTS), 1);
}

void shares_apply(struct replay *replay, const struct event *event)
{
    if (event->kind == EVENT_TURN || event->kind == EVENT_NODE)
        return;
    struct shares *shares = replay->shares;
    struct tenant *user = &shares->users[replay->jobs[event->job].user];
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
}

// The user's first waiting job that is not held, or NO_INDEX.
static uint32_t first_of(const struct replay *replay, struct tenant *user)
{
    const struct shares *shares = replay->shares;
    while (user->waiting > 0 && !shares->waits[user->oldest])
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
    uint32_t job = first_of(replay, user);
    if (job == NO_INDEX)
        return (struct place){INFINITY, INFINITY, NO_INDEX};
    double use = mean_use_at(replay, user, now) + user->use;
    double doubt = 1e-4 + 1e-11 * use;
    return (struct place){round((use - doubt) / user->share), round((use + doubt) / user->share),
                          job};
}

static bool may_precede(struct place a, struct place b)
{
    return a.lowest != b.highest ? a.lowest < b.highest : a.job < b.job;
}

uint32_t shares_first_in_line(const struct replay *replay, int64_t now)
{
    struct place first = {INFINITY, INFINITY, NO_INDEX};
    bool is_sure = true;
    for (size_t user = 0; user < intern_count(&replay->books->setup->workload->users); user++) {
        struct place place = place_of(replay, &replay->shares->users[user], now);
        if (!may_precede(place, first))
            continue;
        is_sure = !may_precede(first, place);
        // Where either may be first, a later one must beat both.
        if (place.lowest != first.lowest ? place.lowest < first.lowest : place.job < first.job)
            first = place;
    }
    return is_sure ? first.job : NO_INDEX;
}
