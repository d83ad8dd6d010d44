// Removes the doomed bookings' jobs from the head, and no others.
#pragma once

#include "loadgen/run/driver.h"

// What is still there afterwards, and what all clean-ups so far have done.
struct remains {
    int64_t stopped, deleted;
    bool is_listed; // the last look had a whole list
    int64_t live, ended;
    struct quote stop_error; // why the head refused to stop one; or empty
    int64_t unsure; // jobs that may be there: the head did not say, or has yet to answer a submit
};

// Stops each, waits for it to end, deletes it, and looks again. It gives up once nothing has moved
// for the length of the timeout.
struct remains cleanup_perform(struct driver *driver);

static inline bool remains_any(struct remains remains)
{
    return remains.live + remains.ended + remains.unsure > 0;
}
