// Follows the jobs of a test, without adding much to the head's load.
//
// A list tells of all jobs at once, so that is the usual way. A job of which nothing has been heard
// lately is asked about by itself, at a limited rate. That happens when lists are slow, fail, lack
// the job, or are not wanted. Where the API has watches, those take the place of most lists.
#pragma once

#include "loadgen/run/dispatcher.h"

// A zeroed poller is ready for use.
struct poller {
    ARRAY(uint32_t) overdue; // records to ask about, taken from the end
    size_t cursor;           // where the next scan resumes, so that each record gets its turn
    int64_t next_scan;
    int64_t next_status;
};

// Sends the polls that are due. Returns when to call it again, unless an answer comes first.
int64_t poller_send_due(struct poller *poller, struct dispatcher *dispatcher, int64_t now);

void poller_free(struct poller *poller);
