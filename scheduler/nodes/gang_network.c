// Collects a gang that must keep to one tree of switches, and perhaps to a few racks.
//
// Each tree, or each rack if those are bounded, collects a gang of its own from the nodes that are
// offered, and the first to be complete wins. For a job that may span several racks, each offer
// also tries its rack together with others. The answer is exact: the gang is complete as soon as
// the nodes that have been offered could hold the job.
#include "base/util/heap.h"
#include "base/util/memory.h"
#include "scheduler/nodes/gang.h"
#include "scheduler/nodes/rack_choice.h"

struct gang_groups {
    struct gang *by_switch; // empty, unless the switch is in `opened`
    uint32_t switch_count;
    ARRAY(uint32_t) opened;
    int64_t most_slots; // of any group
    int64_t most_nodes; // of any group

    // Scratch for trying racks together.
    gang_list rivals; // the racks of one tree
    gang_list chosen;
    struct heap largest;
    struct rack_choice choice;
};

static void begin_groups(struct gang *gang)
{
    if (!gang->groups) {
        uint32_t count = gang->network->switch_count;
        gang->groups = memory_zeroed(1, sizeof *gang->groups);
        gang->groups->by_switch = memory_zeroed(count, sizeof *gang->groups->by_switch);
        gang->groups->switch_count = count;
    }

    struct gang_groups *groups = gang->groups;
    while (groups->opened.count > 0)
        groups->by_switch[array_pop(&groups->opened)].members.count = 0;
    groups->most_slots = 0;
    groups->most_nodes = 0;
    gang->has_offers = true;
}

void gang_groups_free(struct gang_groups *groups)
{
    if (!groups)
        return;

    for (uint32_t number = 0; number < groups->switch_count; number++)
        array_free(&groups->by_switch[number].members);
    free(groups->by_switch);
    array_free(&groups->opened);
    array_free(&groups->rivals);
    array_free(&groups->chosen);
    heap_free(&groups->largest);
    rack_choice_free(&groups->choice);
    free(groups);
}

// A job cannot span more racks than it has nodes, so such a bound is none.
static bool is_bound_to_racks(const struct gang *gang)
{
    if (gang->max_nodes > 0 && gang->max_racks >= gang->max_nodes)
        return false;
    return gang->max_racks > 0;
}

static uint32_t group_number(const struct gang *gang, uint32_t node)
{
    if (is_bound_to_racks(gang))
        return gang->network->rack_of[node];
    return network_tree_of(gang->network, node);
}

static struct gang *group_of(struct gang *gang, uint32_t node)
{
    uint32_t number = group_number(gang, node);
    struct gang *group = &gang->groups->by_switch[number];
    if (group->members.count == 0) {
        gang_begin_like(group, gang, gang->shape);
        array_push(&gang->groups->opened, number);
    }
    return group;
}

// Returns whether the gang is then complete.
static bool add_members_of(struct gang *gang, const struct gang *group)
{
    for (size_t index = 0; index < group->members.count; index++) {
        const struct gang_member *member = &group->members.items[index];
        if (gang_add(gang, member->node, member->slots))
            return true;
    }
    return false;
}

// Completes the gang from the chosen racks, or else leaves it empty.
static bool take_chosen(struct gang *gang)
{
    const gang_list *chosen = &gang->groups->chosen;
    for (size_t index = 0; index < chosen->count; index++) {
        if (add_members_of(gang, chosen->items[index]))
            return true;
    }

    gang_drop_members(gang);
    return false;
}

static void list_rivals(struct gang *gang, uint32_t tree)
{
    struct gang_groups *groups = gang->groups;
    groups->rivals.count = 0;
    for (size_t index = 0; index < groups->opened.count; index++) {
        uint32_t rack = groups->opened.items[index];
        if (gang->network->switches[rack].tree == tree)
            array_push(&groups->rivals, &groups->by_switch[rack]);
    }
}

static int64_t slots_of(const struct gang *group)
{
    return group->slots;
}

static int64_t nodes_of(const struct gang *group)
{
    return (int64_t)group->members.count;
}

// Chooses the rack, and as many of its largest rivals as the job may span. Returns their total.
static int64_t choose_largest(struct gang *gang, struct gang *rack,
                              int64_t (*size_of)(const struct gang *))
{
    struct gang_groups *groups = gang->groups;
    struct heap *largest = &groups->largest;
    size_t others = (size_t)gang->max_racks - 1;
    for (uint32_t index = 0; index < groups->rivals.count; index++) {
        const struct gang *rival = groups->rivals.items[index];
        bool is_full = largest->entries.count == others;
        if (rival == rack || (is_full && size_of(rival) <= heap_min_key(largest)))
            continue;
        if (is_full)
            heap_pop(largest);
        heap_set(largest, index, size_of(rival), NO_INDEX - index);
    }

    // The rack comes last, as it was offered last.
    int64_t total = size_of(rack);
    groups->chosen.count = 0;
    while (!heap_is_empty(largest)) {
        struct heap_entry entry = heap_pop(largest);
        array_push(&groups->chosen, groups->rivals.items[entry.item]);
        total += entry.key;
    }
    array_push(&groups->chosen, rack);
    return total;
}

// A quick test that only says no for certain.
static bool might_be_enough(struct gang *gang, const struct gang *rack)
{
    struct gang_groups *groups = gang->groups;
    groups->most_slots = max_i64(groups->most_slots, slots_of(rack));
    groups->most_nodes = max_i64(groups->most_nodes, nodes_of(rack));

    wide_int others = min_i64(gang->max_racks, (int64_t)groups->opened.count) - 1;
    return slots_of(rack) + others * groups->most_slots >= gang->tasks &&
           nodes_of(rack) + others * groups->most_nodes >= gang->min_nodes;
}

// No racks were enough before this one was offered a node, so it must be among any that are now.
static bool complete_with_other_racks(struct gang *gang, struct gang *rack, uint32_t tree)
{
    if (!might_be_enough(gang, rack))
        return false;

    list_rivals(gang, tree);
    if (choose_largest(gang, rack, slots_of) < gang->tasks)
        return false;
    if (take_chosen(gang))
        return true;

    if (choose_largest(gang, rack, nodes_of) < gang->min_nodes)
        return false;
    if (take_chosen(gang))
        return true;

    struct gang_groups *groups = gang->groups;
    rack_choice_make(&groups->choice, gang, &groups->rivals, &groups->chosen);
    return take_chosen(gang);
}

static bool is_beside_a_member(const struct gang *gang, uint32_t node)
{
    for (size_t index = 0; index < gang->members.count; index++) {
        if (group_number(gang, gang->members.items[index].node) == group_number(gang, node))
            return true;
    }
    return false;
}

bool gang_offer_on_network(struct gang *gang, struct gang_member offer)
{
    if (offer.slots < gang_min_slots(gang))
        return false;

    // The gang is complete already, and grows only where it is.
    if (gang->members.count > 0)
        return is_beside_a_member(gang, offer.node) && gang_add(gang, offer.node, offer.slots);

    if (!gang->has_offers)
        begin_groups(gang);

    struct gang *group = group_of(gang, offer.node);
    if (gang_add(group, offer.node, offer.slots))
        return add_members_of(gang, group);
    if (!is_bound_to_racks(gang) || gang->max_racks == 1)
        return false;
    return complete_with_other_racks(gang, group, network_tree_of(gang->network, offer.node));
}
