// Collects the records that a reader finds. sacct gives the tasks of an array that never started as
// one row, with an id such as 24_[1-8%2]. Here that becomes a record for each task.
#include "base/util/decimal.h"
#include "base/util/format.h"
#include "base/util/strings.h"
#include "workloads/sacct/sacct.h"

enum {
    MAX_ARRAY_TASKS = 2000000, // in the whole file
    MAX_ARRAY_ID_LENGTH = 40,
};

// Indices of an array's tasks, written as 5, 1-8 or 1-9:2.
struct task_range {
    int64_t first;
    int64_t last;
    int64_t step;
};

struct sacct_record sacct_record_blank(const struct sacct *sacct, size_t line)
{
    return (struct sacct_record){
        .line = line,
        .export_number = sacct->export_count,
        .tres = UNKNOWN_TRES,
        .submit = SACCT_UNKNOWN,
        .eligible = SACCT_UNKNOWN,
        .start = SACCT_UNKNOWN,
        .end = SACCT_UNKNOWN,
        .elapsed = SACCT_UNKNOWN,
        .suspended = SACCT_UNKNOWN,
        .limit = SACCT_UNKNOWN,
    };
}

// The beginning is enough, as sacct may cut a state short, as in OUT_OF_ME+.
static bool begins_with(const char *state, const char *beginning)
{
    return state && starts_with_any_case(state, beginning);
}

void sacct_record_set_ending(struct sacct_record *record, const char *state)
{
    record->may_have_timed_out = !state || begins_with(state, "TIMEOUT");
    record->has_failed = begins_with(state, "FAILED") || begins_with(state, "OUT_OF_ME");
    record->was_evicted = begins_with(state, "PREEMPTED") || begins_with(state, "REQUEUED") ||
                          begins_with(state, "NODE_FAIL");
}

const char *sacct_intern(struct sacct *sacct, const char *text)
{
    if (!text || !*text)
        return NULL;
    return intern_text(&sacct->texts, text);
}

void sacct_free(struct sacct *sacct)
{
    array_free(&sacct->records);
    intern_free(&sacct->texts);
}

static bool scan_index(const char **cursor, int64_t *index)
{
    if (!is_digit(**cursor))
        return false;

    char *end;
    *index = strtoll(*cursor, &end, 10);
    *cursor = end;
    return *index <= COUNT_MAX;
}

// Reads `mark` and the index after it. If the mark does not come next, `index` is left alone.
static bool scan_optional_index(const char **cursor, char mark, int64_t *index)
{
    if (**cursor != mark)
        return true;
    (*cursor)++;
    return scan_index(cursor, index);
}

static bool scan_range(const char **cursor, struct task_range *range)
{
    if (!scan_index(cursor, &range->first))
        return false;

    range->last = range->first;
    if (!scan_optional_index(cursor, '-', &range->last))
        return false;

    range->step = 1;
    if (!scan_optional_index(cursor, ':', &range->step))
        return false;
    return range->first <= range->last && range->step > 0;
}

// The 24 of 24_[1-8%2].
static struct phrase array_id_of(const struct sacct_record *record)
{
    int64_t length = min_i64((int64_t)strcspn(record->id, "_"), MAX_ARRAY_ID_LENGTH);
    return phrase_of("%.*s", (int)length, record->id);
}

// The throttle 24%2 for the id 24_[1-8%2], or NULL if `list` sets none.
static const char *throttle_of(struct sacct *sacct, const struct sacct_record *record,
                               const char *list)
{
    const char *percent = strchr(list, '%');
    if (!percent)
        return NULL;

    long max_running = strtol(percent + 1, NULL, 10);
    if (max_running <= 0 || max_running > COUNT_MAX)
        return NULL;
    return sacct_intern(sacct, phrase_of("%.40s%%%ld", array_id_of(record).text, max_running).text);
}

static bool add_task_range(struct sacct *sacct, const struct sacct_record *array,
                           struct task_range range, struct error *error)
{
    sacct->array_task_count += (size_t)((range.last - range.first) / range.step + 1);
    if (sacct->array_task_count > MAX_ARRAY_TASKS)
        return fail_at(error, sacct_origin(sacct, array->line),
                       "over %s of arrays never started; remove the rows of the largest arrays",
                       human_count(MAX_ARRAY_TASKS, "task").text);

    struct phrase array_id = array_id_of(array);
    struct sacct_record task = *array;
    for (long long index = range.first; index <= range.last; index += range.step) {
        task.id = sacct_intern(sacct, phrase_of("%.40s_%lld", array_id.text, index).text);
        array_push(&sacct->records, task);
    }
    return true;
}

// `list` is what follows the bracket in the record's id.
static bool add_waiting_tasks(struct sacct *sacct, const struct sacct_record *record,
                              const char *list, struct error *error)
{
    struct sacct_record array = *record;
    array.throttle = throttle_of(sacct, record, list);

    struct task_range range;
    while (scan_range(&list, &range)) {
        if (!add_task_range(sacct, &array, range, error))
            return false;
        if (*list == ']' || *list == '%')
            return true;
        if (*list != ',')
            break;
        list++;
    }

    // Unless it is told otherwise, sacct cuts a long list off with dots.
    return fail_at(error, sacct_origin(sacct, record->line),
                   "JobID: the list of waiting tasks in '%.80s' is cut short; get the file with: "
                   "SLURM_BITSTR_LEN=0 %s",
                   record->id, SACCT_COMMAND);
}

bool sacct_add(struct sacct *sacct, const struct sacct_record *record, struct error *error)
{
    if (record->id && !sacct_has_started(record)) {
        const char *opening = strstr(record->id, "_[");
        if (opening)
            return add_waiting_tasks(sacct, record, opening + strlen("_["), error);
    }

    array_push(&sacct->records, *record);
    return true;
}
