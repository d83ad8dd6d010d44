#include "scheduler/nodes/gang.h"

#include "base/util/memory.h"

void gang_replace_smallest(struct gang *gang, struct gang_member offer)
{
    if (offer.slots <= gang->min_member_slots)
        return;

    // Among equals the last one goes, as it was the least preferred.
    struct gang_member *members = gang->members.items;
    size_t last = gang->members.count - 1;
    size_t smallest = 0;
    for (size_t index = 1; index <= last; index++) {
        if (members[index].slots <= members[smallest].slots)
            smallest = index;
    }

    gang->min_member_slots = members[smallest].slots;
    if (offer.slots <= gang->min_member_slots)
        return;

    gang->slots += offer.slots - members[smallest].slots;
    memmove(&members[smallest], &members[smallest + 1], (last - smallest) * sizeof *members);
    members[last] = offer;
}

void gang_divide(struct gang *gang)
{
    int64_t tasks_left = gang->tasks;
    for (size_t index = 0; index < gang->members.count; index++) {
        struct gang_member *member = &gang->members.items[index];
        int64_t later_members = (int64_t)(gang->members.count - index - 1);
        member->tasks = min_i64(member->slots, tasks_left - later_members);
        tasks_left -= member->tasks;
    }
    INVARIANT(tasks_left == 0);
}
