// The orders of the queue.
#include "scheduler/rules.h"

int64_t order_fifo(const struct submission *job)
{
    (void)job;
    return 0;
}

int64_t order_sjf(const struct submission *job)
{
    return job->limit;
}
