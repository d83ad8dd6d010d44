// Sends the ledger's bookings when they are due, and follows them for as long as a leg lasts.
// A plain run is one leg; a ramp has a few to each step.
#pragma once

#include "loadgen/run/driver.h"

// What ends a leg before `until`, once all is sent.
enum aim { AIM_ENDED, AIM_STARTED, AIM_NONE };

struct leg {
    enum purpose purpose; // of its submits: load, or fill
    enum aim aim;
    int64_t until;    // or NEVER
    int64_t patience; // with no job changing state; for AIM_ENDED, beyond the longest run time
};

enum ending {
    ENDING_REACHED,
    ENDING_PATIENCE,
    ENDING_UNTIL,
    ENDING_MAX_TIME,
    ENDING_INTERRUPTED,
    ENDINGS
};

// It ends with no call in flight, and with a list. Bookings that were not sent by then never are.
enum ending pacer_play(struct driver *driver, struct leg leg);
