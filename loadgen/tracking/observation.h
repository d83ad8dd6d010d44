// Updates a job from what the head says of its primary record: its state, the bounds on its start
// and end, and the oddities that those reveal. Only ledger.c uses this, once it has made sure that
// the answer is about this job and is not stale.
#pragma once

#include "loadgen/tracking/ledger.h"

// `is_first` says that the record has not been seen before.
void observation_apply(struct ledger *ledger, struct tracked_job *job,
                       const struct job_status *status, struct call_times call, bool is_first);

// Returns the ledger's copy of a text for a job to point to. It is NULL if the text is empty, or if
// the ledger holds too many already.
const char *observation_keep_text(struct ledger *ledger, const char *text);

// Narrows the time of a change that this call has shown. `stamp` is the head's, or NEVER.
void observation_narrow_to_change(const struct ledger *ledger, struct time_window *when,
                                  int64_t stamp, struct call_times call);
