#include "scheduler/nodes/switch_slots.h"

void switch_slots_begin(struct switch_slots *sums, const struct shape *shape)
{
    sums->shape = shape;
    if (!shape->network)
        return;

    heap_clear(&sums->most);
    sums->by_switch.count = 0;
    while (sums->by_switch.count < shape->network->switch_count)
        array_push(&sums->by_switch, 0);
}

void switch_slots_free(struct switch_slots *sums)
{
    array_free(&sums->by_switch);
    heap_free(&sums->most);
    array_free(&sums->scratch);
}

void switch_slots_add_on_network(struct switch_slots *sums, uint32_t node, int64_t change)
{
    const struct network *network = sums->shape->network;
    uint32_t number = network_tree_of(network, node);
    if (shape_has_max_switches(sums->shape))
        number = network->rack_of[node];

    sums->by_switch.items[number] += change;
    heap_set(&sums->most, number, -sums->by_switch.items[number], number);
}

bool switch_slots_suffice_on_network(struct switch_slots *sums)
{
    size_t switches = (size_t)max_i64(shape_layout(sums->shape)->max_switches, 1);
    int64_t slots = 0;
    while (sums->scratch.count < switches && !heap_is_empty(&sums->most)) {
        struct heap_entry largest = heap_pop(&sums->most);
        array_push(&sums->scratch, largest);
        slots -= largest.key;
    }

    while (sums->scratch.count > 0) {
        struct heap_entry entry = array_pop(&sums->scratch);
        heap_set(&sums->most, entry.item, entry.key, entry.tie);
    }
    return slots >= sums->shape->tasks;
}
