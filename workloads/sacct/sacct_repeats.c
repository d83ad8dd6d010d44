// Outputs for periods that meet or overlap both have the jobs that were active at the border. Of
// the records of one run, the one that tells the most is kept.
#include "base/util/memory.h"
#include "workloads/sacct/sacct.h"

// Compared byte by byte.
struct run_key {
    const char *cluster, *user, *id;
    int64_t time;       // its start, or its submit time
    int32_t is_start;   // which of those
    int32_t occurrence; // tells apart the rows of one output whose ids were cut to the same text
};

struct cut_key {
    struct run_key run;
    uint64_t dump;
};

struct repeats {
    struct sacct *sacct;
    struct intern keys;
    ARRAY(size_t) best; // by key: a record
    struct intern cut_keys;
    ARRAY(int32_t) occurrences; // by cut key
    uint8_t *is_repeat;         // by record
};

static bool has_cut_id(const struct sacct_record *record)
{
    return record->id[strlen(record->id) - 1] == '+';
}

static struct run_key key_of(struct repeats *repeats, const struct sacct_record *record,
                             bool by_start)
{
    struct run_key key = {
        .cluster = record->cluster,
        .user = record->user,
        .id = record->id,
        .time = by_start ? record->start : record->submit,
        .is_start = by_start,
    };
    if (!has_cut_id(record))
        return key;
    struct cut_key within_dump = {.run = key, .dump = record->dump};
    uint32_t number = intern_add(&repeats->cut_keys, &within_dump, sizeof within_dump);
    if (number == repeats->occurrences.count)
        array_push(&repeats->occurrences, 0);
    key.occurrence = repeats->occurrences.items[number]++;
    return key;
}

static bool tells_more(const struct sacct_record *a, const struct sacct_record *b)
{
    if (a->progress != b->progress)
        return a->progress > b->progress;
    return a->elapsed > b->elapsed;
}

static void enter(struct repeats *repeats, size_t index, bool by_start)
{
    const struct sacct_record *records = repeats->sacct->records.items;
    struct run_key key = key_of(repeats, &records[index], by_start);
    uint32_t number = intern_add(&repeats->keys, &key, sizeof key);
    if (number == repeats->best.count) {
        array_push(&repeats->best, index);
        return;
    }
    size_t worse = index;
    if (tells_more(&records[index], &records[repeats->best.items[number]])) {
        worse = repeats->best.items[number];
        repeats->best.items[number] = index;
    }
    // Runs of a requeued job may share a submit time, and are told apart by their starts.
    if (by_start || !sacct_has_started(&records[worse]) || records[worse].start < 0)
        repeats->is_repeat[worse] = true;
}

void sacct_drop_repeats(struct sacct *sacct)
{
    struct sacct_record *records = sacct->records.items;
    size_t count = sacct->records.count;
    struct repeats repeats = {.sacct = sacct, .is_repeat = memory_zeroed(count + 1, 1)};
    for (size_t index = 0; index < count; index++) {
        if (!records[index].id)
            continue;
        if (records[index].start >= 0)
            enter(&repeats, index, true);
        if (records[index].submit >= 0)
            enter(&repeats, index, false);
    }

    sacct->records.count = 0;
    for (size_t index = 0; index < count; index++)
        if (repeats.is_repeat[index])
            trace_skip(sacct->trace, records[index].line, "of jobs that another row has too");
        else
            records[sacct->records.count++] = records[index];
    free(repeats.is_repeat);
    intern_free(&repeats.keys);
    intern_free(&repeats.cut_keys);
    array_free(&repeats.best);
    array_free(&repeats.occurrences);
}
