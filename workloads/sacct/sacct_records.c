// Collects the records of a reader, with one for each task of an array.
#include "base/util/decimal.h"
#include "base/util/format.h"
#include "workloads/sacct/sacct.h"

enum { MAX_ARRAY_TASKS = 2000000 };

struct sacct_record sacct_blank(const struct sacct *sacct, size_t line)
{
    return (struct sacct_record){
        .line = line,
        .dump = sacct->dump,
        .submit = -1,
        .eligible = -1,
        .start = -1,
        .end = -1,
        .elapsed = -1,
        .suspended = -1,
        .limit = -1,
        .tres = {.cpus = -1, .memory = -1, .gpus = -1, .nodes = -1, .shards = -1, .mps = -1},
    };
}

const char *sacct_keep(struct sacct *sacct, const char *text)
{
    return text && *text ? intern_text(&sacct->texts, text) : NULL;
}

void sacct_free(struct sacct *sacct)
{
    array_free(&sacct->records);
    intern_free(&sacct->texts);
}

struct task_range {
    int64_t first, last, step;
};

static bool scan_index(const char **text, int64_t *index)
{
    char *end;
    if (!is_digit(**text))
        return false;
    *index = strtoll(*text, &end, 10);
    *text = end;
    return *index <= COUNT_MAX;
}

// Such as 5, 1-8 or 1-9:2.
static bool scan_range(const char **text, struct task_range *range)
{
    if (!scan_index(text, &range->first))
        return false;
    range->last = range->first;
    range->step = 1;
    if (**text == '-') {
        ++*text;
        if (!scan_index(text, &range->last))
            return false;
    }
    if (**text == ':') {
        ++*text;
        if (!scan_index(text, &range->step))
            return false;
    }
    return range->first <= range->last && range->step > 0;
}

static bool add_range(struct sacct *sacct, struct sacct_record task, struct task_range range,
                      struct error *error)
{
    sacct->array_tasks += (size_t)((range.last - range.first) / range.step + 1);
    if (sacct->array_tasks > MAX_ARRAY_TASKS)
        return fail_at(error, sacct_origin(sacct, task.line),
                       "over %s of arrays never started; remove the rows of the largest arrays",
                       human_count(MAX_ARRAY_TASKS, "task").text);
    struct phrase array =
        phrase_of("%.*s", (int)min_i64((int64_t)strcspn(task.id, "_"), 40), task.id);
    for (int64_t index = range.first; index <= range.last; index += range.step) {
        task.id = sacct_keep(sacct, phrase_of("%.40s_%lld", array.text, (long long)index).text);
        array_push(&sacct->records, task);
    }
    return true;
}

bool sacct_add(struct sacct *sacct, const struct sacct_record *record, struct error *error)
{
    const char *list = record->id && !sacct_has_started(record) ? strstr(record->id, "_[") : NULL;
    if (!list) {
        array_push(&sacct->records, *record);
        return true;
    }

    struct sacct_record task = *record;
    const char *percent = strchr(list, '%');
    long at_once = percent ? strtol(percent + 1, NULL, 10) : 0;
    if (at_once > 0 && at_once <= COUNT_MAX)
        task.throttle = sacct_keep(
            sacct,
            phrase_of("%.*s%%%ld", (int)min_i64(list - record->id, 40), record->id, at_once).text);

    const char *next = list + 1;
    struct task_range range;
    bool is_whole = true;
    do {
        next++;
        is_whole = scan_range(&next, &range);
        if (is_whole && !add_range(sacct, task, range, error))
            return false;
    } while (is_whole && *next == ',');
    if (is_whole && (*next == ']' || *next == '%'))
        return true;
    return fail_at(error, sacct_origin(sacct, record->line),
                   "JobID: the list of waiting tasks in '%.80s' is cut short; get the file with: "
                   "SLURM_BITSTR_LEN=0 %s",
                   record->id, SACCT_COMMAND);
}
