#include "sim/scenario/cluster/racks.h"

#include <string.h>

#include "base/util/intern.h"
#include "base/util/memory.h"

#define ANY_NUMBER INT64_MAX

// How the nodes of one pool, with all its parts, are put into racks.
struct rack_filler {
    uint32_t last_rack; // a switch; NO_INDEX while the pool has none
    int64_t largest;    // the nodes in the largest rack that the pool had to begin with
    int64_t racks_added;
};

struct rack_builder {
    struct cluster *cluster;
    struct arena *arena;
    ARRAY(struct network_switch) switches;
    ARRAY(int64_t) node_counts; // by switch

    struct intern pool_names;
    uint32_t *filler_of;         // by the cluster's pools
    struct rack_filler *fillers; // numbered as `pool_names`
    struct rack_filler whole;    // of the topology as it was given

    uint32_t top; // joins the racks of a cluster without a topology; else NO_INDEX
};

static uint32_t add_switch(struct rack_builder *builder, const char *name, uint32_t parent)
{
    array_push(&builder->switches, (struct network_switch){.name = name, .parent = parent});
    array_push(&builder->node_counts, 0);
    return (uint32_t)builder->switches.count - 1;
}

static struct rack_filler *filler_of(const struct rack_builder *builder, const struct node *node)
{
    return &builder->fillers[builder->filler_of[node->pool]];
}

static void make_fillers(struct rack_builder *builder)
{
    size_t count = builder->cluster->pools.count;
    builder->filler_of = memory_zeroed(count, sizeof *builder->filler_of);
    builder->fillers = memory_zeroed(count, sizeof *builder->fillers);
    for (size_t pool = 0; pool < count; pool++) {
        const char *name = builder->cluster->pools.items[pool].name;
        builder->filler_of[pool] = intern_add_text(&builder->pool_names, name);
        builder->fillers[pool].last_rack = NO_INDEX;
    }
}

static void note_rack(struct rack_filler *filler, uint32_t rack, int64_t nodes)
{
    filler->last_rack = rack;
    filler->largest = max_i64(filler->largest, nodes);
}

static void copy_topology(struct rack_builder *builder)
{
    const struct cluster *cluster = builder->cluster;
    for (size_t index = 0; index < cluster->switch_count; index++)
        add_switch(builder, cluster->switches[index].name, cluster->switches[index].parent);

    for (size_t index = 0; index < cluster->nodes.count; index++) {
        uint32_t leaf = cluster->nodes.items[index].leaf;
        if (leaf != NO_INDEX)
            builder->node_counts.items[leaf]++;
    }

    for (size_t index = 0; index < cluster->nodes.count; index++) {
        const struct node *node = &cluster->nodes.items[index];
        if (node->leaf == NO_INDEX)
            continue;
        int64_t nodes = builder->node_counts.items[node->leaf];
        note_rack(filler_of(builder, node), node->leaf, nodes);
        note_rack(&builder->whole, node->leaf, nodes);
    }
}

// Returns the switch above a rack, after adding one if there is none. `rack` may be NO_INDEX, where
// the cluster has no racks yet.
static uint32_t switch_above(struct rack_builder *builder, uint32_t rack)
{
    if (rack == NO_INDEX) {
        if (builder->top == NO_INDEX)
            builder->top = add_switch(builder, "top", NO_INDEX);
        return builder->top;
    }

    if (builder->switches.items[rack].parent == NO_INDEX) {
        const char *name = arena_format(builder->arena, "%s+", builder->switches.items[rack].name);
        uint32_t parent = add_switch(builder, name, NO_INDEX);
        builder->switches.items[rack].parent = parent;
    }
    return builder->switches.items[rack].parent;
}

static uint32_t choose_rack(struct rack_builder *builder, const struct node *node,
                            int64_t nodes_per_rack)
{
    struct rack_filler *filler = filler_of(builder, node);
    const struct rack_filler *model = filler->largest > 0 ? filler : &builder->whole;
    uint32_t neighbour = model->last_rack;

    int64_t size = nodes_per_rack;
    if (size == 0 && neighbour == NO_INDEX)
        size = ANY_NUMBER;
    else if (size == 0 && builder->switches.items[neighbour].parent == NO_INDEX)
        return neighbour;
    else if (size == 0)
        size = model->largest;

    if (filler->last_rack != NO_INDEX && builder->node_counts.items[filler->last_rack] < size)
        return filler->last_rack;

    filler->racks_added++;
    const char *pool = builder->cluster->pools.items[node->pool].name;
    const char *name =
        arena_format(builder->arena, "%s-rack%lld", pool, (long long)filler->racks_added);
    filler->last_rack = add_switch(builder, name, switch_above(builder, neighbour));
    return filler->last_rack;
}

// `unconnected` has the names of the nodes that a topology leaves on no switch on purpose.
static void place_nodes(struct rack_builder *builder, const int64_t *nodes_per_rack,
                        const struct intern *unconnected)
{
    for (size_t index = 0; index < builder->cluster->nodes.count; index++) {
        struct node *node = &builder->cluster->nodes.items[index];
        if (node->leaf != NO_INDEX)
            continue;

        int64_t size = nodes_per_rack[node->pool];
        if (size == 0 && intern_find(unconnected, node->name, strlen(node->name)) != NO_INDEX)
            continue;

        node->leaf = choose_rack(builder, node, size);
        builder->node_counts.items[node->leaf]++;
    }
}

static bool wants_racks(const struct cluster *cluster, const int64_t *nodes_per_rack)
{
    for (size_t pool = 0; pool < cluster->pools.count; pool++)
        if (nodes_per_rack[pool] > 0)
            return true;
    return cluster->switch_count > 0;
}

void racks_assign(struct cluster *cluster, const int64_t *nodes_per_rack,
                  const struct slurm_config *slurm, struct arena *arena)
{
    if (!wants_racks(cluster, nodes_per_rack))
        return;

    struct intern file_nodes = {0};
    if (slurm && cluster->switch_count > 0) {
        for (size_t node = 0; node < slurm->node_count; node++)
            intern_add_text(&file_nodes, slurm->node_names[node]);
    }

    struct rack_builder builder = {
        .cluster = cluster,
        .arena = arena,
        .whole = {.last_rack = NO_INDEX},
        .top = NO_INDEX,
    };
    make_fillers(&builder);
    copy_topology(&builder);
    place_nodes(&builder, nodes_per_rack, &file_nodes);

    size_t size = builder.switches.count * sizeof *builder.switches.items;
    cluster->switches = arena_copy(arena, builder.switches.items, size);
    cluster->switch_count = builder.switches.count;

    array_free(&builder.switches);
    array_free(&builder.node_counts);
    intern_free(&builder.pool_names);
    free(builder.filler_of);
    free(builder.fillers);
    intern_free(&file_nodes);
}
