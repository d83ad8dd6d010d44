// Plays the recorded submits, starts and ends, and the nodes' outages, to a room meter. The order
// within an instant does not matter, since no time passes there.
#include "sim/results/recorded_room.h"

#include "base/util/heap.h"
#include "base/util/memory.h"
#include "sim/results/recorded_meter.h"
#include "sim/results/recorded_nodes.h"

struct node_change {
    int64_t time;
    uint32_t node;
    bool is_up;
};

typedef ARRAY(struct node_change) change_list;

struct playback {
    const struct job *jobs;
    struct room_meter *meter;
    int64_t *times;
    struct heap starts;  // of the waiting jobs
    struct heap ends;    // of the running jobs
    change_list changes; // latest first
};

static void add_outage(change_list *changes, uint32_t node, int64_t from, int64_t to)
{
    array_push(changes, (struct node_change){.time = from, .node = node});
    if (to != NEVER)
        array_push(changes, (struct node_change){.time = to, .node = node, .is_up = true});
}

static void add_node_events(change_list *changes, const struct cluster *cluster)
{
    if (cluster->node_event_count == 0)
        return;

    struct intern names = {0};
    node_names_index(&names, cluster);
    for (size_t index = 0; index < cluster->node_event_count; index++) {
        const struct node_event *event = &cluster->node_events[index];
        uint32_t node = intern_find(&names, event->node, strlen(event->node));
        if (node != NO_INDEX && event->state != NODE_UP)
            add_outage(changes, node, event->from, event->to);
    }
    intern_free(&names);
}

static void add_pool_outages(change_list *changes, const struct cluster *cluster,
                             const struct pool *pool)
{
    ARRAY(uint32_t) nodes = {0};
    for (uint32_t node = 0; node < cluster->nodes.count; node++)
        if (cluster->nodes.items[node].pool == pool->number)
            array_push(&nodes, node);

    for (size_t index = 0; index < pool->outage_count; index++) {
        const struct outage *outage = &pool->outages[index];
        if (outage->node < nodes.count)
            add_outage(changes, nodes.items[outage->node], outage->from, outage->to);
    }
    array_free(&nodes);
}

static int compare_latest_first(const void *left, const void *right)
{
    const struct node_change *a = left;
    const struct node_change *b = right;
    return compare_i64(b->time, a->time);
}

static change_list find_node_changes(const struct cluster *cluster)
{
    change_list changes = {0};
    add_node_events(&changes, cluster);
    for (size_t pool = 0; pool < cluster->pools.count; pool++)
        if (cluster->pools.items[pool].outage_count > 0)
            add_pool_outages(&changes, cluster, &cluster->pools.items[pool]);

    if (changes.count > 0)
        qsort(changes.items, changes.count, sizeof *changes.items, compare_latest_first);
    return changes;
}

static void start_job(struct playback *playback, uint32_t index, int64_t now)
{
    const struct job *job = &playback->jobs[index];
    int64_t end = min_i64(now + job_duration(job), job->cancel);
    if (end <= now)
        return;

    playback->meter->start_job(playback->meter, index, now);
    heap_set(&playback->ends, index, end, index);
}

// Plays what happened up to and including that time. Jobs end before others start, which then find
// the room that they really took.
static void play_until(struct playback *playback, int64_t time)
{
    struct room_meter *meter = playback->meter;
    for (;;) {
        int64_t end = heap_min_key(&playback->ends);
        int64_t start = heap_min_key(&playback->starts);
        int64_t change = playback->changes.count > 0 ? array_last(&playback->changes).time : NEVER;
        int64_t now = min_i64(min_i64(end, start), change);
        if (now > time)
            return;

        if (now == end) {
            meter->end_job(meter, heap_pop(&playback->ends).item, now);
        } else if (now == change) {
            struct node_change next = array_pop(&playback->changes);
            meter->set_node(meter, next.node, next.is_up, now);
        } else {
            uint32_t job = heap_pop(&playback->starts).item;
            playback->times[job] += meter->end_wait(meter, job, now);
            start_job(playback, job, now);
        }
    }
}

static void submit_job(struct playback *playback, uint32_t index)
{
    const struct job *job = &playback->jobs[index];
    if (job->recorded_wait == NEVER && !job->already_running)
        return;

    play_until(playback, job->submit);
    if (job->already_running || job->recorded_wait == 0) {
        start_job(playback, index, job->submit);
        return;
    }

    playback->times[index] = -playback->meter->begin_wait(playback->meter, index, job->submit);
    heap_set(&playback->starts, index, job->submit + job->recorded_wait, index);
}

struct recorded_room recorded_room_find(const struct cluster *cluster,
                                        const struct workload *workload)
{
    struct recorded_room room = {.times = memory_zeroed(workload->jobs.count, sizeof *room.times)};
    struct playback playback = {
        .jobs = workload->jobs.items, .times = room.times, .changes = find_node_changes(cluster)};
    if (playback.changes.count == 0)
        playback.meter = cpu_meter_create(cluster, workload);
    if (!playback.meter)
        playback.meter = node_meter_create(cluster, workload, &room.is_by_node);
    if (cluster->nodes.count == 1)
        room.is_by_node = true;

    for (uint32_t job = 0; job < workload->jobs.count; job++)
        submit_job(&playback, job);
    play_until(&playback, NEVER - 1);

    playback.meter->destroy(playback.meter);
    heap_free(&playback.starts);
    heap_free(&playback.ends);
    array_free(&playback.changes);
    return room;
}
