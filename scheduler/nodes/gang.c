#include "scheduler/nodes/gang.h"

#include "base/util/numbers.h"

void gang_trade(struct gang *gang, struct member offer)
{
    if (offer.tasks <= gang->fewest)
        return;
    struct member *members = gang->members.items;
    size_t last = gang->members.count - 1;
    size_t smallest = 0;
    for (size_t index = 1; index <= last; index++)
        if (members[index].tasks <= members[smallest].tasks)
            smallest = index;
    gang->fewest = members[smallest].tasks;
    if (offer.tasks <= gang->fewest)
        return;
    gang->slots += offer.tasks - gang->fewest;
    memmove(&members[smallest], &members[smallest + 1], (last - smallest) * sizeof *members);
    members[last] = offer;
}

void gang_divide(struct gang *gang)
{
    int64_t left = gang->tasks;
    int64_t later = (int64_t)gang->members.count;
    for (struct member *member = gang->members.items; later-- > 0; member++) {
        member->tasks = min_i64(member->tasks, left - later);
        left -= member->tasks;
    }
}
