// The twin: "Backfill", by the two rules that make reservations, `easy` and `conservative`.
#include "tests/support/twin_state.h"

// Returns the earliest planned end at which the job fits, given that it does not fit now. The nodes
// are ranked by when each first has a slot for it.
static int64_t earliest_fit(const struct twin *twin, int job, struct twin_ranking *ranking)
{
    bool is_ranked[TWIN_NODES] = {0};
    int64_t time = INT64_MIN; // before any running job has ended
    while (true) {
        struct twin_view then = twin_free_at(twin, time);
        for (int node = 0; node < twin->node_count; node++) {
            if (!is_ranked[node] && twin_may_use(twin, job, node) &&
                twin_slots(twin, &then, node, job_request(twin, job)) > 0) {
                twin_rank(ranking, node, time);
                is_ranked[node] = true;
            }
        }
        if (twin_fits(twin, &then, job))
            return time;
        time = twin_next_planned_end(twin, time);
    }
}

// Pins the tasks of EASY's reservation to nodes. `then` is what is free at the reserved time.
static void pin_tasks(const struct twin *twin, const struct twin_view *now,
                      const struct twin_view *then, const struct twin_ranking *ranking,
                      const struct request *request, int64_t tasks[TWIN_NODES])
{
    if (request->nodes) {
        twin_divide_tasks(twin, then, ranking, request, tasks);
        return;
    }

    // Slots that are busy now are pinned first, since no other job could start in them.
    int64_t left = request->tasks;
    for (int place = 0; place < ranking->count; place++) {
        int node = ranking->nodes[place];
        int64_t busy = twin_slots(twin, then, node, request) - twin_slots(twin, now, node, request);
        tasks[node] = min_i64(left, busy);
        left -= tasks[node];
    }

    // Slots that are free now are pinned only as needed.
    for (int place = 0; place < ranking->count; place++) {
        int node = ranking->nodes[place];
        int64_t pinned = min_i64(left, twin_slots(twin, now, node, request));
        tasks[node] += pinned;
        left -= pinned;
    }
}

// Returns the time reserved for the first job. `spare` gets what a job that runs past that time
// may use: the lesser of what is free now, and what the first job leaves then.
static int64_t reserve_first_job(const struct twin *twin, int job, struct twin_view *spare)
{
    const struct request *request = job_request(twin, job);
    struct twin_ranking ranking = {0};
    int64_t time = earliest_fit(twin, job, &ranking);

    struct twin_view now = twin_free_now(twin);
    struct twin_view then = twin_free_at(twin, time);
    int64_t tasks[TWIN_NODES] = {0};
    pin_tasks(twin, &now, &then, &ranking, request, tasks);

    *spare = then;
    for (int node = 0; node < twin->node_count; node++) {
        struct twin_part part = twin_choose_devices(node_pool(twin, node), &then.nodes[node],
                                                    &now.nodes[node], request, tasks[node]);
        twin_subtract(&spare->nodes[node], request, &part);
        twin_keep_min(&spare->nodes[node], &now.nodes[node]);
    }
    return time;
}

bool twin_backfill_easy(struct twin *twin, const struct twin_list *queue)
{
    struct twin_view now = twin_free_now(twin);
    struct twin_view spare;
    int64_t reserved_time = reserve_first_job(twin, queue->jobs[0], &spare);

    for (int place = 1; place < queue->count; place++) {
        int job = queue->jobs[place];
        bool ends_in_time = twin->now + planned_duration(twin, job) <= reserved_time;
        const struct twin_view *allowed = ends_in_time ? &now : &spare;
        if (twin_fits(twin, allowed, job)) {
            twin_start(twin, job, allowed);
            return true;
        }
    }
    return false;
}

// What conservative backfill holds for one waiting job, from `start` up to `end`.
struct twin_reservation {
    int job;
    int64_t start;
    int64_t end;
    struct twin_part parts[TWIN_NODES];
};

// The reservations made so far in one pass.
struct twin_reservations {
    int count;
    struct twin_reservation items[TWIN_JOBS];
};

// The first time after `after` at which a job is planned to end, or a reservation starts or ends.
static int64_t next_change(const struct twin *twin, const struct twin_reservations *reservations,
                           int64_t after)
{
    int64_t next = twin_next_planned_end(twin, after);
    for (int index = 0; index < reservations->count; index++) {
        const struct twin_reservation *reservation = &reservations->items[index];
        if (reservation->start > after)
            next = min_i64(next, reservation->start);
        if (reservation->end > after)
            next = min_i64(next, reservation->end);
    }
    return next;
}

// What neither a running job nor a reservation holds at the time.
static struct twin_view unreserved_at(const struct twin *twin,
                                      const struct twin_reservations *reservations, int64_t time)
{
    struct twin_view view = twin_free_at(twin, time);
    for (int index = 0; index < reservations->count; index++) {
        const struct twin_reservation *reservation = &reservations->items[index];
        if (time < reservation->start || time >= reservation->end)
            continue;

        const struct request *request = job_request(twin, reservation->job);
        for (int node = 0; node < twin->node_count; node++)
            twin_subtract(&view.nodes[node], request, &reservation->parts[node]);
    }
    return view;
}

// What stays unreserved for all of `duration` from `start` on.
static struct twin_view unreserved_during(const struct twin *twin,
                                          const struct twin_reservations *reservations,
                                          int64_t start, int64_t duration)
{
    struct twin_view lasting = twin_free_at(twin, start);
    int64_t end = start + duration;
    for (int64_t time = start; time < end; time = next_change(twin, reservations, time)) {
        struct twin_view then = unreserved_at(twin, reservations, time);
        for (int node = 0; node < twin->node_count; node++)
            twin_keep_min(&lasting.nodes[node], &then.nodes[node]);
    }
    return lasting;
}

static void add_reservation(const struct twin *twin, struct twin_reservations *reservations,
                            int job, int64_t start, const struct twin_view *allowed)
{
    // Nodes that have no slot for the job now are taken before those that have one.
    const struct request *request = job_request(twin, job);
    struct twin_view now = twin_free_now(twin);
    struct twin_ranking ranking = {0};
    for (int node = 0; node < twin->node_count; node++) {
        bool has_slot_now = twin_slots(twin, &now, node, request) > 0;
        if (twin_may_use(twin, job, node))
            twin_rank(&ranking, node, has_slot_now ? 1 : 0);
    }
    int64_t tasks[TWIN_NODES] = {0};
    twin_divide_tasks(twin, allowed, &ranking, request, tasks);

    struct twin_reservation reservation = {
        .job = job,
        .start = start,
        .end = start + planned_duration(twin, job),
    };
    for (int node = 0; node < twin->node_count; node++)
        reservation.parts[node] = twin_choose_devices(node_pool(twin, node), &allowed->nodes[node],
                                                      &now.nodes[node], request, tasks[node]);
    reservations->items[reservations->count] = reservation;
    reservations->count++;
}

// Finds the earliest time at which the job fits beside the reservations, for its whole limit.
static void start_or_reserve(struct twin *twin, struct twin_reservations *reservations, int job)
{
    int64_t duration = planned_duration(twin, job);
    int64_t start = twin->now;
    struct twin_view allowed = unreserved_during(twin, reservations, start, duration);
    while (!twin_fits(twin, &allowed, job)) {
        start = next_change(twin, reservations, start);
        allowed = unreserved_during(twin, reservations, start, duration);
    }

    if (start == twin->now)
        twin_start(twin, job, &allowed);
    else
        add_reservation(twin, reservations, job, start, &allowed);
}

// The job's class: a bit for each node on which it could ever run, and one more if it wants GPUs.
static uint64_t backfill_class(const struct twin *twin, int job)
{
    const struct request *request = job_request(twin, job);
    struct twin_view all = twin_empty_cluster(twin);
    struct twin_view empty = twin_open_to(twin, &all, job);
    int64_t tasks[TWIN_NODES] = {0};
    int64_t max_tasks = 0;
    for (int node = 0; node < twin->node_count; node++) {
        tasks[node] = min_i64(twin_slots(twin, &empty, node, request), request->tasks);
        max_tasks = max_i64(max_tasks, tasks[node]);
    }

    uint64_t bits = 0;
    for (int node = 0; node < twin->node_count; node++) {
        // With `nodes: k`, a node is of no use if it falls short beside k - 1 of the largest.
        int64_t beside_largest = tasks[node] + (request->nodes - 1) * max_tasks;
        bool is_too_small = request->nodes && beside_largest < request->tasks;
        if (tasks[node] > 0 && !is_too_small)
            bits |= UINT64_C(1) << node;
    }
    if (request->gpus > 0)
        bits |= UINT64_C(1) << TWIN_NODES;
    return bits;
}

// The first `depth` waiting jobs of each class, but for those that have had their turn.
static struct twin_list next_turns(const struct twin *twin, const bool had_turn[TWIN_JOBS])
{
    struct twin_list queue = twin_queue(twin);
    uint64_t classes[TWIN_JOBS];
    struct twin_list turns = {0};
    for (int place = 0; place < queue.count; place++) {
        int job = queue.jobs[place];
        classes[place] = backfill_class(twin, job);
        int ahead_in_class = 0;
        for (int earlier = 0; earlier < place; earlier++) {
            if (classes[earlier] == classes[place])
                ahead_in_class++;
        }

        if (ahead_in_class < twin->config->policy->depth && !had_turn[job]) {
            turns.jobs[turns.count] = job;
            turns.count++;
        }
    }
    return turns;
}

static bool limit_holds_any(const struct twin *twin, const struct twin_list *queue)
{
    for (int place = 0; place < queue->count; place++) {
        int job = queue->jobs[place];
        if (job_is(twin, job, JOB_PENDING) && !twin_may_start(twin, job))
            return true;
    }
    return false;
}

bool twin_backfill_conservative(struct twin *twin, const struct twin_list *queue)
{
    struct twin_reservations reservations = {0};
    bool had_turn[TWIN_JOBS] = {0};

    // A job that starts leaves its place to the next of its class, which is in the next round.
    while (true) {
        struct twin_list turns = next_turns(twin, had_turn);
        if (turns.count == 0)
            return false;

        for (int place = 0; place < turns.count; place++) {
            int job = turns.jobs[place];
            had_turn[job] = true;
            start_or_reserve(twin, &reservations, job);

            // If a start fills a limit for waiting jobs, the pass begins again.
            if (limit_holds_any(twin, queue))
                return true;
        }
    }
}
