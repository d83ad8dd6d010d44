// Estimates how long a job that never started would have run: it takes the same part of its limit
// as the most alike jobs that ended.
#include <math.h>

#include "base/util/memory.h"
#include "workloads/sacct/sacct.h"

// What jobs must have in common to be alike, the closest first.
static const struct likeness {
    bool user, name, size, limit;
} LIKENESSES[] = {
    {.user = true, .name = true, .size = true, .limit = true},
    {.user = true, .size = true, .limit = true},
    {.size = true, .limit = true},
    {.limit = true},
    {.user = true},
    {0},
};

// Compared byte by byte.
struct group_key {
    size_t likeness;
    const char *user, *name;
    int64_t cpus, gpus, limit;
};

struct group {
    double jobs, elapsed;
    double limits, elapsed_with_limit;
};

static struct group_key key_of(const struct sacct_record *record, size_t likeness)
{
    struct likeness common = LIKENESSES[likeness];
    return (struct group_key){
        .likeness = likeness,
        .user = common.user ? record->user : NULL,
        .name = common.name ? record->name : NULL,
        .cpus = common.size ? record->tres.cpus : 0,
        .gpus = common.size ? record->tres.gpus : 0,
        .limit = common.limit ? record->limit : 0,
    };
}

static struct group *find_group(const struct intern *keys, struct group *groups,
                                const struct sacct_record *record, size_t likeness)
{
    struct group_key key = key_of(record, likeness);
    uint32_t number = intern_find(keys, &key, sizeof key);
    return number == NO_INDEX ? NULL : &groups[number];
}

static void add_to_group(struct group *group, const struct sacct_record *record)
{
    group->jobs++;
    group->elapsed += (double)record->elapsed;
    if (record->limit > 0) {
        group->limits += (double)record->limit;
        group->elapsed_with_limit += (double)record->elapsed;
    }
}

static int64_t estimate(const struct group *group, int64_t limit)
{
    double runtime = group->elapsed / group->jobs;
    if (limit > 0 && group->limits > 0)
        runtime = (double)limit * group->elapsed_with_limit / group->limits;
    int64_t rounded = llround(fmin(runtime, DURATION_MAX) / SECOND) * SECOND;
    return limit > 0 ? min_i64(rounded, limit) : rounded;
}

void sacct_estimate_runtimes(struct sacct *sacct)
{
    struct sacct_record *first = sacct->records.items;
    struct sacct_record *end = first + sacct->records.count;
    struct intern keys = {0};
    for (const struct sacct_record *record = first; record < end; record++)
        for (size_t likeness = 0; !sacct_has_started(record) && likeness < LENGTH(LIKENESSES);
             likeness++) {
            struct group_key key = key_of(record, likeness);
            intern_add(&keys, &key, sizeof key);
        }
    if (intern_count(&keys) == 0)
        return;

    struct group *groups = memory_zeroed(intern_count(&keys), sizeof *groups);
    for (const struct sacct_record *record = first; record < end; record++)
        for (size_t likeness = 0; record->progress == SACCT_ENDED && likeness < LENGTH(LIKENESSES);
             likeness++) {
            struct group *group = find_group(&keys, groups, record, likeness);
            if (group)
                add_to_group(group, record);
        }

    for (struct sacct_record *record = first; record < end; record++) {
        if (sacct_has_started(record))
            continue;
        record->elapsed = record->limit > 0 ? record->limit : -1;
        for (size_t likeness = 0; likeness < LENGTH(LIKENESSES); likeness++) {
            const struct group *group = find_group(&keys, groups, record, likeness);
            if (group->jobs > 0) {
                record->elapsed = estimate(group, record->limit);
                break;
            }
        }
    }
    free(groups);
    intern_free(&keys);
}
