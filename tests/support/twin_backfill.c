// The twin: reservations.
#include "tests/support/twin_state.h"

// Returns the head's time, and lines up the nodes by when each first has room for one of its tasks.
static int64_t reserved_time(const struct twin *twin, int head, struct lineup *order)
{
    bool listed[TWIN_NODES] = {0};
    for (int64_t time = NOW;; time = next_planned_end(twin, time)) {
        struct view then = free_at(twin, time);
        for (int node = 0; node < twin->node_count; node++) {
            if (!listed[node] && slots(twin, &then, node, request_of(twin, head)) > 0) {
                line_up(order, node, time);
                listed[node] = true;
            }
        }
        if (fits(twin, &then, head))
            return time;
    }
}

static void pin(const struct twin *twin, const struct view *now, const struct view *then,
                const struct lineup *order, const struct request *request,
                int64_t tasks[TWIN_NODES])
{
    if (request->nodes) {
        share_out(twin, then, order, request, tasks);
        return;
    }
    int64_t left = request->tasks;
    for (int round = 0; round < 2; round++) {
        for (int place = 0; place < order->count; place++) {
            int node = order->nodes[place];
            int64_t free_now = slots(twin, now, node, request);
            int64_t taken =
                min_i64(left, round ? free_now : slots(twin, then, node, request) - free_now);
            tasks[node] += taken;
            left -= taken;
        }
    }
}

int64_t reserve(const struct twin *twin, int head, struct view *spare)
{
    const struct request *request = request_of(twin, head);
    struct lineup order = {0};
    int64_t time = reserved_time(twin, head, &order);
    struct view now = free_at(twin, NOW);
    *spare = free_at(twin, time);
    int64_t tasks[TWIN_NODES] = {0};
    pin(twin, &now, spare, &order, request, tasks);
    for (int node = 0; node < twin->node_count; node++) {
        struct free_node *room = &spare->nodes[node];
        struct twin_part part = part_on(cluster_pool_of(twin->config->cluster, node), room,
                                        &now.nodes[node], request, tasks[node]);
        take(room, request, &part);
        keep_lesser(room, &now.nodes[node]);
    }
    return time;
}

struct claims {
    int count;
    struct claim {
        int job;
        int64_t from, to;
        struct twin_part parts[TWIN_NODES];
    } items[TWIN_JOBS];
};

static int64_t next_change(const struct twin *twin, const struct claims *claims, int64_t after)
{
    int64_t next = next_planned_end(twin, after);
    for (const struct claim *claim = claims->items; claim < claims->items + claims->count; claim++)
        next = min_i64(next, claim->from > after ? claim->from
                             : claim->to > after ? claim->to
                                                 : NEVER);
    return next;
}

static struct view free_throughout(const struct twin *twin, const struct claims *claims,
                                   int64_t from, int64_t duration)
{
    struct view lasting = free_at(twin, from);
    for (int64_t time = from; time < from + duration; time = next_change(twin, claims, time)) {
        struct view then = free_at(twin, time);
        for (int node = 0; node < twin->node_count; node++) {
            for (const struct claim *claim = claims->items; claim < claims->items + claims->count;
                 claim++)
                if (claim->from <= time && time < claim->to)
                    take(&then.nodes[node], request_of(twin, claim->job), &claim->parts[node]);
            keep_lesser(&lasting.nodes[node], &then.nodes[node]);
        }
    }
    return lasting;
}

static void add_claim(const struct twin *twin, struct claims *claims, int job, int64_t time,
                      const struct view *then)
{
    const struct request *request = request_of(twin, job);
    struct view now = free_at(twin, NOW);
    struct lineup order = {0};
    for (int node = 0; node < twin->node_count; node++)
        line_up(&order, node, slots(twin, &now, node, request) > 0);
    int64_t tasks[TWIN_NODES] = {0};
    share_out(twin, then, &order, request, tasks);
    struct claim *claim = &claims->items[claims->count++];
    *claim = (struct claim){job, time, .to = time + planned(twin, job)};
    for (int node = 0; node < twin->node_count; node++)
        claim->parts[node] = part_on(cluster_pool_of(twin->config->cluster, node),
                                     &then->nodes[node], &now.nodes[node], request, tasks[node]);
}

// A bit for each node on which the job could ever run, and the top one if it wants GPUs.
static uint64_t class_of(const struct twin *twin, int job)
{
    const struct request *request = request_of(twin, job);
    struct view empty = free_at(twin, NEVER);
    int64_t held[TWIN_NODES];
    int64_t most_held = 0;
    for (int node = 0; node < twin->node_count; node++) {
        empty.nodes[node].is_down = false;
        held[node] = min_i64(slots(twin, &empty, node, request), request->tasks);
        most_held = max_i64(most_held, held[node]);
    }

    uint64_t class = (uint64_t)(request->gpus > 0) << 63;
    for (int node = 0; node < twin->node_count; node++) {
        bool is_enough =
            !request->nodes || held[node] + (request->nodes - 1) * most_held >= request->tasks;
        if (held[node] > 0 && is_enough)
            class |= UINT64_C(1) << node;
    }
    return class;
}

// The first `depth` waiting jobs of each class, but for those that have had their turn.
static int next_turns(const struct twin *twin, bool had_turn[TWIN_JOBS], int turns[TWIN_JOBS])
{
    int queue[TWIN_JOBS];
    uint64_t classes[TWIN_JOBS];
    int waiting = queue_of(twin, queue);
    int count = 0;
    for (int place = 0; place < waiting; place++) {
        classes[place] = class_of(twin, queue[place]);
        int ahead = 0;
        for (int other = 0; other < place; other++)
            ahead += classes[other] == classes[place];
        if (ahead < twin->config->policy->depth && !had_turn[queue[place]]) {
            had_turn[queue[place]] = true;
            turns[count++] = queue[place];
        }
    }
    return count;
}

static void start_or_claim(struct twin *twin, struct claims *claims, int job)
{
    int64_t time = twin->now;
    struct view then = free_throughout(twin, claims, time, planned(twin, job));
    while (!fits(twin, &then, job)) {
        time = next_change(twin, claims, time);
        then = free_throughout(twin, claims, time, planned(twin, job));
    }
    if (time == twin->now)
        start(twin, job, &then);
    else
        add_claim(twin, claims, job, time, &then);
}

bool walk_conservatively(struct twin *twin, const int *queue, int count)
{
    static struct claims claims;
    claims.count = 0;
    bool had_turn[TWIN_JOBS] = {0};
    int turns[TWIN_JOBS];
    for (int listed; (listed = next_turns(twin, had_turn, turns)) > 0;) {
        for (int turn = 0; turn < listed; turn++) {
            start_or_claim(twin, &claims, turns[turn]);
            for (int other = 0; other < count; other++)
                if (is_in(twin, queue[other], JOB_PENDING) &&
                    !is_within_quota(twin, queue[other], false))
                    return true;
        }
    }
    return false;
}
