// Drops duplicate records. Two exports whose periods meet or overlap both have the jobs that were
// active at the border. Of the records of one run, the one that has got the furthest is kept.
//
// An id alone does not identify a run, because a requeued job runs several times and Slurm reuses
// ids. So each record is entered in a hash table twice: with its start time, which finds the same
// run, and with its submit time, which finds the same job from when it was still waiting.
#include "base/util/memory.h"
#include "workloads/sacct/sacct.h"

enum key_time { KEY_BY_SUBMIT, KEY_BY_START };

BEGIN_COMPARED_AS_BYTES

struct run_key {
    const char *cluster;
    const char *user;
    const char *id;
    int64_t time;
    int32_t key_time; // enum key_time: which of the record's times that is

    // sacct may have truncated different ids to the same text. The rows of one export that have
    // such an id and are otherwise equal are numbered, and only equal numbers are duplicates.
    int32_t occurrence;
};

struct truncated_id_key {
    struct run_key run;
    uint64_t export_number;
};

END_COMPARED_AS_BYTES

struct duplicate_finder {
    const struct sacct_record *records;
    bool *is_duplicate; // by record

    struct intern run_keys;
    ARRAY(size_t) best_records; // by run key: the record that has got the furthest

    struct intern truncated_id_keys;
    ARRAY(int32_t) occurrences; // by truncated id key: how many rows had it so far
};

// How many earlier rows of the record's export had this key.
static int32_t next_occurrence(struct duplicate_finder *finder, const struct sacct_record *record,
                               struct run_key run)
{
    struct truncated_id_key key = {.run = run, .export_number = record->export_number};
    uint32_t number = intern_add(&finder->truncated_id_keys, &key, sizeof key);
    if (number == finder->occurrences.count)
        array_push(&finder->occurrences, 0);

    int32_t earlier = finder->occurrences.items[number];
    finder->occurrences.items[number]++;
    return earlier;
}

static struct run_key key_of(struct duplicate_finder *finder, const struct sacct_record *record,
                             enum key_time key_time)
{
    struct run_key key = {
        .cluster = record->cluster,
        .user = record->user,
        .id = record->id,
        .time = key_time == KEY_BY_START ? record->start : record->submit,
        .key_time = (int32_t)key_time,
    };

    bool has_truncated_id = record->id[strlen(record->id) - 1] == '+';
    if (has_truncated_id)
        key.occurrence = next_occurrence(finder, record, key);
    return key;
}

static bool is_further_on(const struct sacct_record *record, const struct sacct_record *other)
{
    if (record->progress != other->progress)
        return record->progress > other->progress;
    return record->elapsed > other->elapsed;
}

// Enters a record under one of its times. If another has the same key, the lesser one is marked.
static void enter_record(struct duplicate_finder *finder, size_t index, enum key_time key_time)
{
    const struct sacct_record *records = finder->records;
    struct run_key key = key_of(finder, &records[index], key_time);
    uint32_t number = intern_add(&finder->run_keys, &key, sizeof key);
    if (number == finder->best_records.count) {
        array_push(&finder->best_records, index);
        return;
    }

    size_t *best = &finder->best_records.items[number];
    size_t lesser = index;
    if (is_further_on(&records[index], &records[*best])) {
        lesser = *best;
        *best = index;
    }

    // The runs of a requeued job may share a submit time, and only their starts tell them apart.
    bool has_start = sacct_has_started(&records[lesser]) && records[lesser].start >= 0;
    if (key_time == KEY_BY_START || !has_start)
        finder->is_duplicate[lesser] = true;
}

// Returns whether each record is a duplicate, in an array that the caller frees.
static bool *find_duplicates(const struct sacct *sacct)
{
    struct duplicate_finder finder = {
        .records = sacct->records.items,
        .is_duplicate = memory_zeroed(sacct->records.count + 1, sizeof(bool)),
    };
    for (size_t index = 0; index < sacct->records.count; index++) {
        const struct sacct_record *record = &sacct->records.items[index];
        if (!record->id)
            continue;
        if (record->start >= 0)
            enter_record(&finder, index, KEY_BY_START);
        if (record->submit >= 0)
            enter_record(&finder, index, KEY_BY_SUBMIT);
    }

    intern_free(&finder.run_keys);
    intern_free(&finder.truncated_id_keys);
    array_free(&finder.best_records);
    array_free(&finder.occurrences);
    return finder.is_duplicate;
}

void sacct_drop_duplicates(struct sacct *sacct)
{
    bool *is_duplicate = find_duplicates(sacct);
    struct sacct_record *records = sacct->records.items;

    size_t kept = 0;
    for (size_t index = 0; index < sacct->records.count; index++) {
        if (is_duplicate[index]) {
            trace_skip(sacct->trace, records[index].line, "of jobs that another row has too");
            continue;
        }
        records[kept] = records[index];
        kept++;
    }
    sacct->records.count = kept;
    free(is_duplicate);
}
