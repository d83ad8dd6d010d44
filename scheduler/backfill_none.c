// Nobody passes the head of the queue.
#include "scheduler/rules.h"

struct choice backfill_none(struct scheduler *scheduler, int64_t now)
{
    (void)scheduler;
    (void)now;
    return (struct choice){.ticket = NO_INDEX};
}
