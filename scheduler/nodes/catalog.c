#include "scheduler/nodes/catalog.h"

#include "base/util/memory.h"
#include "scheduler/node_names.h"

// The name under which pod slots stand among the custom resources. It is not valid UTF-8, so no
// other has it.
#define POD_SLOTS "\xff"

void catalog_init(struct catalog *catalog, const struct cluster *cluster, bool counts_gpu_memory)
{
    *catalog = (struct catalog){
        .cluster = cluster, .counts_gpu_memory = counts_gpu_memory, .pod_slots = NO_INDEX};

    for (size_t pool = 0; pool < cluster->pools.count; pool++) {
        const struct resource *resource = cluster->pools.items[pool].resources;
        for (; resource && resource->name; resource++)
            intern_add_text(&catalog->resource_names, resource->name);
    }
    INVARIANT(intern_count(&catalog->resource_names) <= CLUSTER_MAX_RESOURCES);

    for (size_t pool = 0; pool < cluster->pools.count; pool++) {
        if (cluster->pools.items[pool].pods > 0)
            catalog->pod_slots = intern_add_text(&catalog->resource_names, POD_SLOTS);
    }
    network_init(&catalog->network, cluster);
}

void catalog_free(struct catalog *catalog)
{
    intern_free(&catalog->resource_names);
    intern_free(&catalog->node_names);
    intern_free(&catalog->lists);
    network_free(&catalog->network);
}

uint32_t catalog_find_node(struct catalog *catalog, const char *name)
{
    return node_names_find(&catalog->node_names, catalog->cluster, name);
}
