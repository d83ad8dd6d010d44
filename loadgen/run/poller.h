// Follows the jobs, within a budget. A list tells of all at once. A job of which no list has told
// lately, because lists are slow, fail, lack it or are not wanted, is asked about by itself.
// Zeroed at first.
#pragma once

#include "loadgen/run/driver.h"

struct poller {
    ARRAY(uint32_t) overdue; // records, the next last
    size_t cursor;           // where the search for them goes on, so that each gets its turn
    int64_t next_search, next_status;
};

// Sends what is due, and returns when more will be.
int64_t poller_tend(struct poller *poller, struct driver *driver, int64_t now);
void poller_free(struct poller *poller);
