#include "sim/results/recorded_nodes.h"

#include "base/util/memory.h"
#include "scheduler/node_names.h"
#include "workloads/model/job_ids.h"
#include "workloads/sbatch/slurm_syntax.h"

struct node_search {
    struct job_nodes *found;
    struct intern node_names;
    struct intern host_lists;      // each is expanded only once
    ARRAY(struct node_list) lists; // by host list
    struct intern hashs;
    ARRAY(uint32_t) list_of_job; // by hash
};

static struct node_list expand(struct node_search *search, const char *host_list)
{
    // An export may have cut the list short, and then it tells nothing.
    struct arena scratch = {0};
    name_array hosts = {0};
    struct error ignored;
    if (!hostlist_expand(host_list, &hosts, &scratch, &ignored))
        hosts.count = 0;

    size_t most = (size_t)min_i64((int64_t)hosts.count, (int64_t)intern_count(&search->node_names));
    uint32_t *nodes = arena_zeroed(&search->found->arena, most + 1, sizeof *nodes);
    struct node_list list = {.nodes = nodes, .named = hosts.count};
    for (size_t index = 0; index < hosts.count && list.count < most; index++) {
        const char *host = hosts.items[index];
        nodes[list.count] = intern_find(&search->node_names, host, strlen(host));
        if (nodes[list.count] != NO_INDEX)
            list.count++;
    }

    array_free(&hosts);
    arena_free(&scratch);
    return list;
}

static void add_place(struct node_search *search, struct recorded_place place)
{
    uint32_t list = intern_add_text(&search->host_lists, place.nodes);
    if (list == search->lists.count)
        array_push(&search->lists, expand(search, place.nodes));

    uint32_t job = intern_add(&search->hashs, &place.job, sizeof place.job);
    if (job == search->list_of_job.count)
        array_push(&search->list_of_job, list);
}

void job_nodes_find(struct job_nodes *found, const struct cluster *cluster,
                    const struct workload *workload)
{
    *found = (struct job_nodes){0};
    if (workload->recorded_places.count == 0)
        return;

    struct node_search search = {.found = found};
    node_names_index(&search.node_names, cluster);
    for (size_t index = 0; index < workload->recorded_places.count; index++)
        add_place(&search, workload->recorded_places.items[index]);

    found->by_job = memory_zeroed(workload->jobs.count, sizeof *found->by_job);
    for (size_t index = 0; index < workload->jobs.count; index++) {
        uint64_t hash = job_hash(workload, &workload->jobs.items[index]);
        uint32_t job = intern_find(&search.hashs, &hash, sizeof hash);
        if (job < search.list_of_job.count)
            found->by_job[index] = search.lists.items[search.list_of_job.items[job]];
    }

    intern_free(&search.node_names);
    intern_free(&search.host_lists);
    array_free(&search.lists);
    intern_free(&search.hashs);
    array_free(&search.list_of_job);
}

void job_nodes_free(struct job_nodes *found)
{
    free(found->by_job);
    arena_free(&found->arena);
}
