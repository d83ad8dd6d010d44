// The steps that every choice of victims is made of, and their effect on the overlay.
#include "base/util/sort.h"
#include "scheduler/core/victims.h"

void add_to_open_nodes(struct overlay *overlay, const struct allocation *allocation, int32_t sign)
{
    for (size_t entry = 0; entry < allocation->nodes.count; entry++) {
        const struct node_alloc *alloc = &allocation->nodes.items[entry];
        if (!view_node(&overlay->view, alloc->node)->is_closed)
            avail_add(overlay_edit(overlay, alloc->node), alloc, sign);
    }
}

void close_nodes_as_in(struct overlay *overlay, const struct avail_view *view)
{
    for (uint32_t node = view_first(view); view->overrides && node < view->count;
         node = view_next(view, node)) {
        if (view->overrides[node] && view->overrides[node]->is_closed)
            overlay_close(overlay, node);
    }
}

void victims_begin(const struct victim_choice *choice)
{
    overlay_begin(choice->overlay, choice->room);
    for (size_t index = 0; index < choice->candidates->count; index++)
        choice->candidates->items[index].is_chosen = false;
}

void victims_set_chosen(const struct victim_choice *choice, uint32_t index, bool is_chosen)
{
    struct victim *victim = &choice->candidates->items[index];
    if (victim->is_chosen == is_chosen)
        return;

    victim->is_chosen = is_chosen;
    add_to_open_nodes(choice->overlay, victim->allocation, is_chosen ? 1 : -1);
}

void victims_set_all_chosen(const struct victim_choice *choice, bool is_chosen)
{
    for (uint32_t index = 0; index < choice->candidates->count; index++)
        victims_set_chosen(choice, index, is_chosen);
}

int64_t victims_next_useful_slots(const struct victim_choice *choice, uint32_t node)
{
    // With a bound on the job's nodes, a node is of little use below an even share of the tasks.
    const struct shape *shape = choice->shape;
    int64_t even_share = 0;
    if (shape->max_nodes)
        even_share = (shape->tasks + shape->max_nodes - 1) / shape->max_nodes;
    return max_i64(victims_slots_on(choice, node) + 1, even_share);
}

void victims_spare_unneeded(const struct victim_choice *choice)
{
    for (uint32_t count = (uint32_t)choice->candidates->count; count > 0; count--) {
        uint32_t index = count - 1;
        if (!choice->candidates->items[index].is_chosen)
            continue;

        victims_set_chosen(choice, index, false);
        if (!victims_are_enough(choice))
            victims_set_chosen(choice, index, true);
    }
}

static int by_work(const void *left, const void *right)
{
    const struct victim *a = left;
    const struct victim *b = right;
    if (a->work != b->work)
        return a->work < b->work ? -1 : 1;
    return compare_i64((int64_t)b->sequence, (int64_t)a->sequence);
}

void victims_sort_by_work(victim_list *candidates)
{
    array_sort(candidates, by_work);
}

static int by_node(const void *left, const void *right)
{
    const struct victim_on_node *a = left;
    const struct victim_on_node *b = right;
    if (a->node != b->node)
        return compare_i64(a->node, b->node);
    return compare_i64(a->victim, b->victim);
}

void victims_list_by_node(const victim_list *candidates, victim_node_list *on_nodes)
{
    on_nodes->count = 0;
    for (uint32_t index = 0; index < candidates->count; index++) {
        const struct allocation *allocation = candidates->items[index].allocation;
        for (size_t place = 0; place < allocation->nodes.count; place++) {
            struct victim_on_node entry = {.node = allocation->nodes.items[place].node,
                                           .victim = index};
            array_push(on_nodes, entry);
        }
    }

    array_sort(on_nodes, by_node);
}
