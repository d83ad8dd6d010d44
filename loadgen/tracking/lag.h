// Judges the load generator's lag: how long after their planned times its calls went out.
//
// A generator that cannot keep up has not sent the planned load, so its test is void. One that
// stalls, as on a shared machine, sends the same load with a gap and then a burst. Latencies count
// from the planned times, so that can only make the head look worse. A head that holds all the same
// has held. Only a failure that the stall could explain is void.
#pragma once

#include "base/metrics/goal.h"
#include "base/metrics/histogram.h"

// Notices when the generator's loop has stood still. A zeroed one is ready for time 0.
struct stall_watch {
    int64_t due_back; // the loop ought to have come round by this time
    int64_t stalled;  // for how long it has stood still since a call last went out on time
};

// The loop will now sleep until this time at the latest, which may be NEVER.
void stall_watch_sleep(struct stall_watch *watch, int64_t until);

// The loop is running at this time.
void stall_watch_wake(struct stall_watch *watch, int64_t now);

// Notes that a call has gone out. Returns whether it is late, and only because of stalls.
bool stall_watch_send(struct stall_watch *watch, int64_t planned, int64_t sent);

// What the figures call `generator.pace`.
enum generator_pace {
    PACE_ON_TIME,
    PACE_STALLED,  // and it caught up
    PACE_IN_DOUBT, // it stalled, and that may be why the verdict is what it is
    PACE_BEHIND,
    GENERATOR_PACES,
};

// `stalled_calls` is how often stall_watch_send was true. It never returns PACE_IN_DOUBT.
enum generator_pace lag_pace(const struct histogram *lag, int64_t stalled_calls);

// Puts `pace` in the figures' `generator`, and `saturated`, which says whether that voids them.
void lag_put_pace(enum generator_pace pace, json_t *figures);

// Voids figures, which have their `faults`, if a stall may have decided the verdict on them.
void lag_judge(struct goals goals, json_t *figures);
