// Every run of a log with recorded waits sorts these events, so that is done by a radix sort. It is
// stable, and takes a fifth of the time of a heap.
#include "sim/results/recorded_events.h"

#include "base/util/memory.h"
#include "scheduler/node_names.h"

enum { DIGIT_BITS = 13, DIGIT_VALUES = 1 << DIGIT_BITS };

static void add_event(event_list *events, int64_t time, uint32_t subject, enum recorded_kind kind)
{
    array_push(events, (struct recorded_event){.time = time, .subject = subject, .kind = kind});
}

static void add_outage(event_list *events, uint32_t node, int64_t from, int64_t to)
{
    add_event(events, max_i64(from, 0), node, NODE_GOES_DOWN);
    if (to != NEVER)
        add_event(events, max_i64(to, 0), node, NODE_COMES_UP);
}

static void add_node_events(event_list *events, const struct cluster *cluster)
{
    if (cluster->node_event_count == 0)
        return;

    struct intern names = {0};
    node_names_index(&names, cluster);
    for (size_t index = 0; index < cluster->node_event_count; index++) {
        const struct node_event *event = &cluster->node_events[index];
        uint32_t node = intern_find(&names, event->node, strlen(event->node));
        if (node != NO_INDEX && event->state != NODE_UP)
            add_outage(events, node, event->from, event->to);
    }
    intern_free(&names);
}

static void add_pool_outages(event_list *events, const struct cluster *cluster,
                             const struct pool *pool)
{
    ARRAY(uint32_t) nodes = {0};
    for (uint32_t node = 0; node < cluster->nodes.count; node++)
        if (cluster->nodes.items[node].pool == pool->number)
            array_push(&nodes, node);

    for (size_t index = 0; index < pool->outage_count; index++) {
        const struct outage *outage = &pool->outages[index];
        if (outage->node < nodes.count)
            add_outage(events, nodes.items[outage->node], outage->from, outage->to);
    }
    array_free(&nodes);
}

static void add_job_events(event_list *events, const struct workload *workload)
{
    array_reserve(events, events->count + 2 * workload->jobs.count);
    for (uint32_t index = 0; index < workload->jobs.count; index++) {
        const struct job *job = &workload->jobs.items[index];
        int64_t start = recorded_start_of(job);
        if (start != NEVER && recorded_end_of(job) > start)
            add_event(events, recorded_end_of(job), index, RECORDED_END);
    }

    for (uint32_t index = 0; index < workload->jobs.count; index++) {
        const struct job *job = &workload->jobs.items[index];
        int64_t start = recorded_start_of(job);
        if (start != NEVER && start > job->submit)
            add_event(events, start, index, RECORDED_START);
    }
}

static size_t digit_of(const struct recorded_event *event, int shift)
{
    return (size_t)(event->time >> shift) % DIGIT_VALUES;
}

static void sort_by_digit(const struct recorded_event *from, struct recorded_event *to,
                          size_t count, int shift)
{
    uint32_t *places = memory_zeroed(DIGIT_VALUES + 1, sizeof *places);
    for (size_t index = 0; index < count; index++)
        places[digit_of(&from[index], shift) + 1]++;
    for (size_t digit = 0; digit < DIGIT_VALUES; digit++)
        places[digit + 1] += places[digit];

    for (size_t index = 0; index < count; index++) {
        uint32_t *place = &places[digit_of(&from[index], shift)];
        to[*place] = from[index];
        (*place)++;
    }
    free(places);
}

// Only the bits that some time has set are sorted by.
static void sort_events(event_list *events)
{
    uint64_t bits = 0;
    for (size_t index = 0; index < events->count; index++)
        bits |= (uint64_t)events->items[index].time;
    if (bits == 0)
        return;

    struct recorded_event *spare = memory_resize(NULL, events->capacity, sizeof *spare);
    int end = 64 - __builtin_clzll(bits);
    for (int shift = __builtin_ctzll(bits); shift < end; shift += DIGIT_BITS) {
        struct recorded_event *sorted = spare;
        sort_by_digit(events->items, sorted, events->count, shift);
        spare = events->items;
        events->items = sorted;
    }
    free(spare);
}

event_list recorded_events_of(const struct cluster *cluster, const struct workload *workload,
                              bool *nodes_change)
{
    event_list events = {0};
    add_node_events(&events, cluster);
    for (size_t pool = 0; pool < cluster->pools.count; pool++)
        if (cluster->pools.items[pool].outage_count > 0)
            add_pool_outages(&events, cluster, &cluster->pools.items[pool]);
    *nodes_change = events.count > 0;

    add_job_events(&events, workload);
    sort_events(&events);
    return events;
}
