// Estimates how long a job that never started would have run. It is taken to use the same fraction
// of its limit as the most similar jobs that ended.
//
// Each waiting job belongs to one group at each level of similarity. The groups are entered in a
// hash table, the ended jobs are summed into them, and each waiting job then takes the closest of
// its groups that has any. That is three passes over the records.
#include <math.h>

#include "base/util/memory.h"
#include "workloads/sacct/sacct.h"

// What two jobs must have in common to be similar.
struct similarity {
    bool user;
    bool name;
    bool size;
    bool limit;
};

// The closest comes first.
static const struct similarity LEVELS[] = {
    {.user = true, .name = true, .size = true, .limit = true},
    {.user = true, .size = true, .limit = true},
    {.size = true, .limit = true},
    {.limit = true},
    {.user = true},
    {0}, // any job at all
};

BEGIN_COMPARED_AS_BYTES

// What its level does not compare is zero.
struct similar_jobs_key {
    size_t level;
    const char *user;
    const char *name;
    int64_t cpus;
    int64_t gpus;
    int64_t limit;
};

END_COMPARED_AS_BYTES

// Sums over the ended jobs of one group.
struct similar_jobs {
    size_t count;
    double elapsed;
    double limits;             // of those that had a limit
    double elapsed_with_limit; // of those that had a limit
};

struct runtime_estimator {
    struct intern keys;
    struct similar_jobs *groups; // by the number of the key
};

static struct similar_jobs_key key_of(const struct sacct_record *record, size_t level)
{
    struct similar_jobs_key key = {.level = level};
    if (LEVELS[level].user)
        key.user = record->user;
    if (LEVELS[level].name)
        key.name = record->name;
    if (LEVELS[level].size) {
        key.cpus = record->tres.cpus;
        key.gpus = record->tres.gpus;
    }
    if (LEVELS[level].limit)
        key.limit = record->limit;
    return key;
}

static void add_groups_of(struct runtime_estimator *estimator, const struct sacct_record *waiting)
{
    for (size_t level = 0; level < LENGTH(LEVELS); level++) {
        struct similar_jobs_key key = key_of(waiting, level);
        intern_add(&estimator->keys, &key, sizeof key);
    }
}

// NULL if no waiting job is in that group.
static struct similar_jobs *find_group(const struct runtime_estimator *estimator,
                                       const struct sacct_record *record, size_t level)
{
    struct similar_jobs_key key = key_of(record, level);
    uint32_t number = intern_find(&estimator->keys, &key, sizeof key);
    if (number == NO_INDEX)
        return NULL;
    return &estimator->groups[number];
}

static void add_ended_job(struct runtime_estimator *estimator, const struct sacct_record *ended)
{
    for (size_t level = 0; level < LENGTH(LEVELS); level++) {
        struct similar_jobs *group = find_group(estimator, ended, level);
        if (!group)
            continue;

        group->count++;
        group->elapsed += (double)ended->elapsed;
        if (ended->limit > 0) {
            group->limits += (double)ended->limit;
            group->elapsed_with_limit += (double)ended->elapsed;
        }
    }
}

// Without limits to compare, the estimate is the group's mean run time. It is in whole seconds.
static int64_t estimate_from_group(const struct similar_jobs *group, int64_t limit)
{
    double runtime = group->elapsed / (double)group->count;
    if (limit > 0 && group->limits > 0)
        runtime = (double)limit * group->elapsed_with_limit / group->limits;

    int64_t rounded = llround(fmin(runtime, DURATION_MAX) / SECOND) * SECOND;
    if (limit > 0)
        return min_i64(rounded, limit);
    return rounded;
}

static int64_t estimate_runtime(const struct runtime_estimator *estimator,
                                const struct sacct_record *waiting)
{
    for (size_t level = 0; level < LENGTH(LEVELS); level++) {
        const struct similar_jobs *group = find_group(estimator, waiting, level);
        INVARIANT(group);
        if (group->count > 0)
            return estimate_from_group(group, waiting->limit);
    }

    // No job has ended at all, so the limit is all there is to go by.
    return waiting->limit > 0 ? waiting->limit : SACCT_UNKNOWN;
}

void sacct_estimate_runtimes(struct sacct *sacct)
{
    struct sacct_record *records = sacct->records.items;
    size_t count = sacct->records.count;
    struct runtime_estimator estimator = {0};

    for (size_t index = 0; index < count; index++)
        if (!sacct_has_started(&records[index]))
            add_groups_of(&estimator, &records[index]);
    if (intern_count(&estimator.keys) == 0)
        return;

    estimator.groups = memory_zeroed(intern_count(&estimator.keys), sizeof *estimator.groups);
    for (size_t index = 0; index < count; index++)
        if (records[index].progress == SACCT_ENDED)
            add_ended_job(&estimator, &records[index]);

    for (size_t index = 0; index < count; index++)
        if (!sacct_has_started(&records[index]))
            records[index].elapsed = estimate_runtime(&estimator, &records[index]);

    free(estimator.groups);
    intern_free(&estimator.keys);
}
