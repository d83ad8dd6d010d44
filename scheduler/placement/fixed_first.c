#include "scheduler/placement/fixed_first.h"

bool fixed_first_applies(const struct cluster *cluster)
{
    bool has_fixed_pool = false;
    for (size_t pool = 0; pool < cluster->pools.count; pool++)
        has_fixed_pool |= !cluster->pools.items[pool].autoscale.is_on;
    return has_fixed_pool && cluster_scales(cluster);
}

// By their totals, which spares most jobs a look at the nodes.
static bool pools_may_hold_a_task(const struct node_search *search, bool scaling)
{
    const struct shape *shape = search->shape;
    for (size_t pool = 0; pool < search->cluster->pools.count; pool++) {
        struct cpu_gpu_count free = search->nodes->free_by_pool[pool];
        if (search->cluster->pools.items[pool].autoscale.is_on == scaling &&
            shape->suits_pool[pool] && free.cpus >= shape->cpus && free.gpus >= shape->gpus)
            return true;
    }
    return false;
}

static bool node_scales(const struct node_search *search, uint32_t node)
{
    return cluster_pool_of(search->cluster, node)->autoscale.is_on;
}

// Returns whether they complete the trial.
static bool offer_fixed_nodes(const struct node_search *search, struct gang *trial)
{
    size_t entry = search_first_entry(search);
    for (; entry != BITSET_NONE; entry = search_next_entry(search, entry)) {
        uint32_t node = index_node(search->nodes, entry);
        if (!node_scales(search, node) && gang_offer_from(trial, search->view, node))
            return true;
    }
    return false;
}

void fixed_first_narrow_view(struct node_search *search, struct overlay *overlay)
{
    if (!pools_may_hold_a_task(search, true) || !pools_may_hold_a_task(search, false))
        return;

    // Where there are racks, a gang that needs both kinds keeps its choice of the nearest nodes.
    struct gang *trial = search_begin_trial(search, search->shape);
    bool is_complete = offer_fixed_nodes(search, trial);
    if (!is_complete && (trial->slots == 0 || search->network))
        return;

    overlay_begin(overlay, search->view);
    size_t entry = search_first_entry(search);
    for (; entry != BITSET_NONE; entry = search_next_entry(search, entry)) {
        uint32_t node = index_node(search->nodes, entry);
        if (!node_scales(search, node))
            continue;

        if (is_complete)
            overlay_close(overlay, node);
        else
            is_complete = gang_offer_from(trial, search->view, node);
    }
    search->view = &overlay->view;
}
