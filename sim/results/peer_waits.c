#include "sim/results/peer_waits.h"

#include "base/util/format.h"
#include "base/util/memory.h"

#define REMEDY                                                                                     \
    "Gang admission, as under Kueue, prevents that; if they do not work together, give their "     \
    "stream `override: {peers: none}`"

static void warn_of_deadlock(const struct replication *run, struct warnings *warnings)
{
    const struct peer_waits *waits = &run->schedule.peer_waits;
    const struct job *first = &run->workload.jobs.items[waits->first];
    const char *peers = request_source(workload_request(&run->workload, first->request))->peers;
    INVARIANT(peers);

    warn(warnings,
         "deadlock: %s that started would hold %s for ever, waiting for peers that cannot start; "
         "the first is of %.*s. " REMEDY,
         human_count((double)waits->deadlocked, "job").text,
         waits->gpus_blocked > 0 ? human_count((double)waits->gpus_blocked / WHOLE, "GPU").text
                                 : "their nodes",
         (int)(strrchr(peers, '%') - peers), peers);
}

void peer_waits_warn(const struct replication *run, struct warnings *warnings)
{
    const struct peer_waits *waits = &run->schedule.peer_waits;
    if (waits->deadlocked > 0)
        warn_of_deadlock(run, warnings);
    if (waits->timed_out > 0)
        warn(warnings,
             "%s timed out half placed, in a deadlock or a long wait for peers that had not "
             "started. " REMEDY,
             human_count((double)waits->timed_out, "job").text);
    if (waits->gpu_time > 0 && waits->deadlocked == 0 && waits->timed_out == 0)
        warn(warnings,
             "jobs that started before their peers held %s GPU-hours without making "
             "progress. " REMEDY,
             human_number(waits->gpu_time / (WHOLE * HOUR)).text);
}
