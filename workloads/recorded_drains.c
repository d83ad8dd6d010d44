#include "workloads/recorded_drains.h"

#include "base/util/memory.h"
#include "workloads/sbatch/slurm_syntax.h"

// A node is free of a job only after that job's epilog.
#define MAX_EPILOG (30 * SECOND)

// What is known of the jobs that started on an event's node before the event.
struct drain {
    bool has_jobs;
    int64_t last_start;
    int64_t last_end;
    uint32_t next; // another event of the same node; or NO_INDEX
};

struct drain_search {
    const struct node_event *events;
    struct drain *drains;         // by event
    struct intern nodes;          // those that drain at some time
    ARRAY(uint32_t) first_events; // by such node
    name_array hosts;             // of the job at hand
    struct arena arena;           // for those
};

static void add_event(struct drain_search *search, uint32_t event)
{
    uint32_t node = intern_add_text(&search->nodes, search->events[event].node);
    if (node == search->first_events.count)
        array_push(&search->first_events, NO_INDEX);

    search->drains[event].next = search->first_events.items[node];
    search->first_events.items[node] = event;
}

static void note_run_on_node(struct drain_search *search, const char *host, struct window run)
{
    uint32_t node = intern_find(&search->nodes, host, strlen(host));
    if (node >= search->first_events.count)
        return;

    uint32_t event = search->first_events.items[node];
    for (; event != NO_INDEX; event = search->drains[event].next) {
        struct drain *drain = &search->drains[event];
        if (run.from >= search->events[event].from)
            continue;

        drain->last_start = max_i64(drain->last_start, run.from);
        drain->last_end = max_i64(drain->last_end, run.to);
        drain->has_jobs = true;
    }
}

static void note_run(void *context, const char *node_list, struct window run)
{
    struct drain_search *search = context;
    search->hosts.count = 0;
    arena_free(&search->arena);

    // An export may have cut the list short, and then it tells nothing.
    struct error ignored;
    if (!hostlist_expand(node_list, &search->hosts, &search->arena, &ignored))
        return;
    for (size_t index = 0; index < search->hosts.count; index++)
        note_run_on_node(search, search->hosts.items[index], run);
}

// The history is built for an empty cluster, which is enough to learn where and when its jobs ran.
static bool note_runs(struct drain_search *search, const struct mix *history,
                      struct file_cache *file_cache, struct error *error)
{
    struct cluster no_cluster = {0};
    struct mix_options draw = {
        .growth = 1,
        .submit_context.cluster = &no_cluster,
        .keeps_traces = true,
        .run_observer = {.note = note_run, .context = search},
    };
    struct workload workload = {0};
    bool is_built = mix_build(history, draw, file_cache, &workload, NULL, error);
    workload_free(&workload);
    return is_built;
}

static void extend(struct node_event *event, const struct drain *drain)
{
    int64_t idle_time = event->from - drain->last_end;
    if (drain->has_jobs && idle_time >= 0 && idle_time <= MAX_EPILOG)
        event->from = min_i64(event->from, drain->last_start + SECOND);
}

bool recorded_drains_extend(const struct mix *history, struct file_cache *file_cache,
                            struct node_event *events, size_t event_count, struct error *error)
{
    struct drain_search search = {
        .events = events,
        .drains = memory_zeroed(event_count + 1, sizeof *search.drains),
    };
    for (uint32_t event = 0; event < event_count; event++)
        if (events[event].state == NODE_DRAINING)
            add_event(&search, event);

    bool is_searched = true;
    if (intern_count(&search.nodes) > 0)
        is_searched = note_runs(&search, history, file_cache, error);
    for (size_t event = 0; is_searched && event < event_count; event++)
        extend(&events[event], &search.drains[event]);

    free(search.drains);
    intern_free(&search.nodes);
    array_free(&search.first_events);
    array_free(&search.hosts);
    arena_free(&search.arena);
    return is_searched;
}
