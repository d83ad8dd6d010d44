#include "scheduler/nodes/rack_choice.h"

#include "base/util/sort.h"

struct table_size {
    size_t racks;
    size_t nodes;
};

static struct rack_cell *cell_at(struct rack_choice *choice, struct table_size size, size_t racks,
                                 size_t nodes)
{
    return &choice->cells.items[racks * (size.nodes + 1) + nodes];
}

static struct table_size begin_table(struct rack_choice *choice, const struct gang *gang,
                                     const gang_list *racks)
{
    int64_t offered = 0;
    for (size_t index = 0; index < racks->count; index++)
        offered += (int64_t)racks->items[index]->members.count;
    struct table_size size = {.racks = (size_t)min_i64(gang->max_racks, (int64_t)racks->count),
                              .nodes = (size_t)min_i64(gang->max_nodes, offered)};

    choice->links.count = 0;
    choice->cells.count = 0;
    array_push(&choice->cells, (struct rack_cell){.slots = 0, .link = NO_INDEX});
    while (choice->cells.count < (size.racks + 1) * (size.nodes + 1))
        array_push(&choice->cells, (struct rack_cell){.slots = -1, .link = NO_INDEX});
    return size;
}

static int by_most(const void *left, const void *right)
{
    return compare_i64(*(const int64_t *)right, *(const int64_t *)left);
}

static void sort_slots(struct rack_choice *choice, const struct gang *rack)
{
    choice->slots.count = 0;
    for (size_t index = 0; index < rack->members.count; index++)
        array_push(&choice->slots, rack->members.items[index].slots);
    array_sort(&choice->slots, by_most);
}

// Adds the rack's largest node to the set of one cell, then its two largest, and so on.
static void extend_cell(struct rack_choice *choice, struct table_size size, size_t racks,
                        size_t nodes, struct gang *rack)
{
    struct rack_cell from = *cell_at(choice, size, racks, nodes);
    if (from.slots < 0)
        return;

    struct rack_cell extended = {.slots = from.slots, .link = (uint32_t)choice->links.count};
    array_push(&choice->links, (struct rack_link){.rack = rack, .before = from.link});

    for (size_t added = 1; added <= choice->slots.count && nodes + added <= size.nodes; added++) {
        extended.slots += choice->slots.items[added - 1];
        struct rack_cell *to = cell_at(choice, size, racks + 1, nodes + added);
        if (extended.slots > to->slots)
            *to = extended;
    }
}

// The fewest racks that hold the job; NO_INDEX if none do.
static uint32_t find_enough(struct rack_choice *choice, struct table_size size,
                            const struct gang *gang)
{
    for (size_t racks = 1; racks <= size.racks; racks++) {
        for (size_t nodes = (size_t)gang->min_nodes; nodes <= size.nodes; nodes++) {
            const struct rack_cell *cell = cell_at(choice, size, racks, nodes);
            if (cell->slots >= gang->tasks)
                return cell->link;
        }
    }
    return NO_INDEX;
}

void rack_choice_make(struct rack_choice *choice, const struct gang *gang, const gang_list *racks,
                      gang_list *chosen)
{
    struct table_size size = begin_table(choice, gang, racks);
    for (size_t index = 0; index < racks->count; index++) {
        sort_slots(choice, racks->items[index]);

        // Go backwards, so that no set gets this rack twice.
        for (size_t with_it = size.racks; with_it > 0; with_it--) {
            for (size_t nodes = 0; nodes < size.nodes; nodes++)
                extend_cell(choice, size, with_it - 1, nodes, racks->items[index]);
        }
    }

    chosen->count = 0;
    uint32_t link = find_enough(choice, size, gang);
    for (; link != NO_INDEX; link = choice->links.items[link].before)
        array_push(chosen, choice->links.items[link].rack);
}

void rack_choice_free(struct rack_choice *choice)
{
    array_free(&choice->cells);
    array_free(&choice->links);
    array_free(&choice->slots);
}
