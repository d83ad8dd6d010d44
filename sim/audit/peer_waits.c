#include "sim/audit/peer_waits.h"

#include "base/util/memory.h"
#include "base/util/sort.h"
#include "workloads/model/peer_groups.h"

typedef ARRAY(struct window) window_array;

struct audit_peer_waits {
    struct peer_groups groups;
    window_array *absences; // by group: in order, and without overlaps
};

static void add_absence(struct audit_peer_waits *waits, size_t job, int64_t from, int64_t to)
{
    uint32_t group = waits->groups.of_job[job];
    if (group != NO_INDEX && from < to)
        array_push(&waits->absences[group], (struct window){.from = from, .to = to});
}

static int compare_starts(const void *first, const void *second)
{
    return compare_i64(((const struct window *)first)->from, ((const struct window *)second)->from);
}

static void join_overlaps(window_array *windows)
{
    if (windows->count == 0)
        return;
    array_sort(windows, compare_starts);

    struct window *last = windows->items;
    for (size_t index = 1; index < windows->count; index++) {
        struct window next = windows->items[index];
        if (next.from <= last->to) {
            last->to = max_i64(last->to, next.to);
        } else {
            last++;
            *last = next;
        }
    }
    windows->count = (size_t)(last - windows->items) + 1;
}

struct audit_peer_waits *audit_peer_waits_create(const struct workload *workload,
                                                 const struct schedule *schedule)
{
    struct peer_groups groups = peer_groups_find(workload);
    if (!groups.of_job)
        return NULL;
    struct audit_peer_waits *waits = memory_zeroed(1, sizeof *waits);
    waits->groups = groups;
    waits->absences = memory_zeroed(groups.sizes.count + 1, sizeof *waits->absences);

    int64_t *absent_since = memory_zeroed(workload->jobs.count + 1, sizeof *absent_since);
    for (size_t index = 0; index < schedule->history.attempts.count; index++) {
        const struct attempt *attempt = &schedule->history.attempts.items[index];
        add_absence(waits, attempt->job, absent_since[attempt->job], attempt->start);
        absent_since[attempt->job] = attempt->end;
    }
    for (size_t job = 0; job < workload->jobs.count; job++) {
        int64_t end = job < schedule->submitted ? schedule->outcomes[job].end : NEVER;
        add_absence(waits, job, absent_since[job], end);
    }
    free(absent_since);

    for (size_t group = 0; group < groups.sizes.count; group++)
        join_overlaps(&waits->absences[group]);
    return waits;
}

void audit_peer_waits_free(struct audit_peer_waits *waits)
{
    if (!waits)
        return;

    for (size_t group = 0; group < waits->groups.sizes.count; group++)
        array_free(&waits->absences[group]);
    free(waits->absences);
    peer_groups_free(&waits->groups);
    free(waits);
}

int64_t audit_peer_wait_within(const struct audit_peer_waits *waits, size_t job, struct window span)
{
    if (!waits || waits->groups.of_job[job] == NO_INDEX)
        return 0;

    const window_array *absences = &waits->absences[waits->groups.of_job[job]];
    int64_t total = 0;
    for (size_t index = 0; index < absences->count; index++) {
        struct window absence = absences->items[index];
        total += max_i64(min_i64(absence.to, span.to) - max_i64(absence.from, span.from), 0);
    }
    return total;
}
