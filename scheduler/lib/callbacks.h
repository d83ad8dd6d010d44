// The callbacks of a library's caller, as own rules of the scheduler.
#pragma once

#include "scheduler/lib/headroom.h"
#include "scheduler/policy.h"

struct callbacks {
    struct headroom_rules given;
    struct own_rule rule; // serves as the order and as the placement
};

// The policy then borrows `callbacks`, which must not be moved.
void callbacks_attach(struct callbacks *callbacks, const struct headroom_rules *given,
                      struct policy *policy);
