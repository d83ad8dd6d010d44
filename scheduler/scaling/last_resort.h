// A scenario can say things that Ray's and Kubernetes' autoscalers know nothing of, such as racks.
// Their rules may then take a job to fit where it does not, and it would wait for ever. So if jobs
// wait, none runs, and the rule has no node on its way, the rule `simple` makes the rounds until a
// job has started.
#pragma once

#include "scheduler/scaling/demand.h"

// Zeroed while it is not needed. It is the first member of a rule's state, so that the last two
// functions can serve as the rule's own. A rule that has its own must call them.
struct last_resort {
    void *simple; // the state of that rule
};

// Call it once the rule has launched all that it will. `first` is the first demand. Returns whether
// `simple` has taken over, and has made the rest of this round.
bool last_resort_takes_over(struct last_resort *resort, struct autoscaler *autoscaler,
                            struct demand first);

// Call it at the start of a round. Returns whether `simple` is still needed, and has made it.
bool last_resort_goes_on(struct last_resort *resort, struct autoscaler *autoscaler);

void last_resort_free(struct last_resort *resort);

void last_resort_note_job(struct autoscaler *autoscaler, void *state, uint32_t ticket,
                          bool has_joined);
void last_resort_change_scheduler(struct autoscaler *autoscaler, void *state);
