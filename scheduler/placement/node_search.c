#include "scheduler/placement/node_search.h"

#include "base/util/sort.h"

// To sort more than one node in so many takes longer than to look at every node.
enum { SORTED_PART = 16 };

// Slots beyond the job's tasks make no difference to any rule, and cost a division to count.
static int64_t enough_slots(const struct node_search *search)
{
    return min_i64(search->shape->max_per_node, search->gang.tasks);
}

// Lists those of the nodes from `first` up to `end` that have a slot.
static void list_range(struct node_search *search, uint32_t first, uint32_t end)
{
    const struct shape *shape = search->shape;
    const struct avail_view view = *search->view;
    int64_t cpus = shape_min_cpus(shape);
    int64_t enough = enough_slots(search);

    array_reserve(&search->listed, search->listed.count + (end - first));
    struct listed_node *next = search->listed.items + search->listed.count;
    for (uint32_t node = view_listed_from(&view, first); node < end;
         node = view_next(&view, node)) {
        if (view.base[node].cpus < cpus)
            continue;

        int64_t slots = avail_slots_up_to(view_node(&view, node), shape, enough);
        if (slots > 0) {
            *next = (struct listed_node){.node = node, .slots = slots};
            next++;
        }
    }
    search->listed.count = (size_t)(next - search->listed.items);
}

// Returns false if the index has more than `max_nodes` nodes that might have a slot.
static bool list_from_index(struct node_search *search, size_t max_nodes)
{
    const struct nodes *nodes = search->nodes;
    search->listed.count = 0;

    size_t entry = search_first_entry(search);
    for (size_t seen = 0; seen < max_nodes && entry != BITSET_NONE; seen++) {
        uint32_t node = index_node(nodes, entry);
        int64_t slots =
            avail_slots_up_to(view_node(search->view, node), search->shape, enough_slots(search));
        if (slots > 0)
            array_push(&search->listed, (struct listed_node){.node = node, .slots = slots});
        entry = search_next_entry(search, entry);
    }
    return entry == BITSET_NONE;
}

void search_list_in_any_order(struct node_search *search)
{
    list_from_index(search, SIZE_MAX);
}

static int by_node(const void *left, const void *right)
{
    const struct listed_node *a = left;
    const struct listed_node *b = right;
    return compare_i64(a->node, b->node);
}

void search_list_in_cluster_order(struct node_search *search)
{
    const struct nodes *nodes = search->nodes;
    const struct shape *shape = search->shape;
    if (shape->gpus > 0 && list_from_index(search, nodes->listed_count / SORTED_PART)) {
        array_sort(&search->listed, by_node);
        return;
    }

    search->listed.count = 0;
    for (uint32_t first = 0; first < nodes->count; first = nodes->pool_end[first]) {
        if (shape->suits_pool[nodes->avail[first].pool])
            list_range(search, first, nodes->pool_end[first]);
    }
}

void search_unlist_too_small(struct node_search *search)
{
    int64_t min_slots = gang_min_slots(&search->gang);
    for (size_t index = 0; min_slots > 1 && index < search->listed.count; index++) {
        if (search->listed.items[index].slots < min_slots)
            search->listed.items[index].slots = 0;
    }
}

bool search_completes(const struct node_search *search, struct gang *trial)
{
    const struct nodes *nodes = search->nodes;
    size_t entry = index_first_for(nodes, trial->shape);
    for (; entry != BITSET_NONE; entry = index_next_for(nodes, trial->shape, entry)) {
        if (gang_offer_from(trial, search->view, index_node(nodes, entry)))
            return true;
    }
    return false;
}

void search_init(struct node_search *search, const struct nodes *nodes)
{
    const struct cluster *cluster = nodes->catalog->cluster;
    *search = (struct node_search){.cluster = cluster, .nodes = nodes};
    if (network_is_known(&nodes->catalog->network))
        search->network = &nodes->catalog->network;

    for (size_t pool = 0; pool < cluster->pools.count; pool++) {
        if (cluster->pools.items[pool].weight != cluster->pools.items[0].weight)
            search->has_weights = true;
        if (nodes->empty_by_pool[pool].socket_count > 0)
            search->has_sockets = true;
    }
}

void search_free(struct node_search *search)
{
    gang_free(&search->trial);
    array_free(&search->below);
    gang_free(&search->gang);
    array_free(&search->listed);
    heap_free(&search->heap);
}
