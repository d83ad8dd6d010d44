// Infers the period that an export covers.
//
// `sacct -S FROM -E TO` gives every job that was active in between. So no job ended before FROM,
// while some were submitted long before it, and some end long after TO.
#include "base/util/memory.h"
#include "workloads/sacct/sacct.h"

// If so many jobs should have ended before the first that did, chance is no longer an explanation:
// a Poisson count with this mean is 0 one time in twenty.
enum { MAX_MISSING_JOBS = 3 };

// So many usual gaps between submits may pass without one.
enum { QUIET_GAPS = 3 };

typedef ARRAY(int64_t) time_array;

struct cluster_source {
    time_array arrivals;    // sorted and distinct
    time_array turnarounds; // sorted; of the jobs that are over
    int64_t first_end, latest;
};

// The end of a job that is over; how far one that runs has got; else -1.
static int64_t last_moment(const struct sacct_record *record)
{
    if (!sacct_has_started(record) || record->elapsed < 0)
        return record->end;
    int64_t start = record->start >= 0 ? record->start : sacct_arrival(record);
    return start < 0 ? -1 : start + record->elapsed + record->suspended;
}

int64_t sacct_latest_time(const struct sacct *sacct)
{
    int64_t latest = -1;
    for (size_t index = 0; index < sacct->records.count; index++) {
        const struct sacct_record *record = &sacct->records.items[index];
        latest = max_i64(latest, max_i64(record->submit, last_moment(record)));
    }
    return latest;
}

static int compare_times(const void *a, const void *b)
{
    int64_t first = *(const int64_t *)a;
    int64_t second = *(const int64_t *)b;
    return (first > second) - (first < second);
}

static void sort_times(time_array *times)
{
    if (times->count > 0)
        qsort(times->items, times->count, sizeof *times->items, compare_times);
}

static struct cluster_source survey_of(const struct sacct *sacct)
{
    struct cluster_source survey = {.first_end = NEVER, .latest = sacct_latest_time(sacct)};
    for (size_t index = 0; index < sacct->records.count; index++) {
        const struct sacct_record *record = &sacct->records.items[index];
        if (record->is_runaway)
            continue;
        int64_t arrival = sacct_arrival(record);
        array_push(&survey.arrivals, arrival);
        if (record->progress == SACCT_ENDED || record->progress == SACCT_LEFT_QUEUE) {
            survey.first_end = min_i64(survey.first_end, last_moment(record));
            array_push(&survey.turnarounds, max_i64(last_moment(record) - arrival, 0));
        }
    }
    sort_times(&survey.turnarounds);
    sort_times(&survey.arrivals);
    size_t distinct = 0;
    for (size_t index = 0; index < survey.arrivals.count; index++)
        if (distinct == 0 || survey.arrivals.items[distinct - 1] != survey.arrivals.items[index])
            survey.arrivals.items[distinct++] = survey.arrivals.items[index];
    survey.arrivals.count = distinct;
    return survey;
}

// Had jobs like these been submitted evenly since `from`, so many would have ended before the
// export's first end.
static double missing_jobs(const struct cluster_source *survey, int64_t from)
{
    double sum = 0;
    for (size_t index = 0; index < survey->turnarounds.count; index++) {
        int64_t room = survey->first_end - from - survey->turnarounds.items[index];
        if (room <= 0)
            break;
        sum += (double)room;
    }
    return ratio(sum, (double)(survey->latest - from));
}

// The earliest submit time since which the export may be complete.
static int64_t infer_from(const struct cluster_source *survey)
{
    const int64_t *arrivals = survey->arrivals.items;
    if (survey->first_end == NEVER)
        return arrivals[0];
    size_t low = 0;
    size_t high = survey->arrivals.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (missing_jobs(survey, arrivals[middle]) > MAX_MISSING_JOBS)
            low = middle + 1;
        else
            high = middle;
    }
    if (low == 0 || (low < survey->arrivals.count && arrivals[low] < survey->first_end))
        return arrivals[low];
    return survey->first_end - SECOND;
}

// The latest time in the export, unless submits stop well before that, as they do at sacct's -E.
static int64_t infer_to(const struct cluster_source *survey, int64_t from)
{
    size_t first = 0;
    while (first + 1 < survey->arrivals.count && survey->arrivals.items[first] < from)
        first++;
    int64_t last = array_last(&survey->arrivals);
    int64_t latest = max_i64(survey->latest, last + SECOND);
    int64_t span = last - survey->arrivals.items[first];
    int64_t usual_turnaround = survey->turnarounds.count
                                   ? survey->turnarounds.items[survey->turnarounds.count / 2]
                                   : NEVER;
    // The jobs came as one burst, which lasts until they are over.
    if (span == 0 || span < usual_turnaround)
        return latest;
    int64_t gap =
        max_i64(span / (int64_t)(survey->arrivals.count - 1 - first) / SECOND, 1) * SECOND;
    return latest - last <= max_i64(QUIET_GAPS * gap, usual_turnaround) ? latest : last + gap;
}

bool sacct_infer_period(const struct sacct *sacct, struct period *period)
{
    struct cluster_source survey = survey_of(sacct);
    bool has_jobs = survey.arrivals.count > 0;
    if (has_jobs) {
        period->from = infer_from(&survey);
        period->to = infer_to(&survey, period->from);
    }
    array_free(&survey.arrivals);
    array_free(&survey.turnarounds);
    return has_jobs;
}

static int compare_beginnings(const void *first, const void *second)
{
    const struct period *a = first;
    const struct period *b = second;
    return compare_i64(a->from, b->from);
}

struct period sacct_find_gap(const struct sacct *sacct)
{
    struct period gap = {0};
    struct period *dumps = memory_resize(NULL, sacct->dump + 1, sizeof *dumps);
    for (size_t dump = 0; dump <= sacct->dump; dump++)
        dumps[dump] = (struct period){.from = NEVER, .to = -1};
    for (size_t index = 0; index < sacct->records.count; index++) {
        const struct sacct_record *record = &sacct->records.items[index];
        struct period *dump = &dumps[record->dump];
        dump->from = min_i64(dump->from, sacct_arrival(record));
        dump->to = max_i64(dump->to, max_i64(sacct_arrival(record), last_moment(record)));
    }

    qsort(dumps, sacct->dump + 1, sizeof *dumps, compare_beginnings);
    int64_t covered = dumps[0].to;
    for (size_t dump = 1; dump <= sacct->dump && dumps[dump].from != NEVER; dump++) {
        if (dumps[dump].from - covered > gap.to - gap.from)
            gap = (struct period){.from = covered, .to = dumps[dump].from};
        covered = max_i64(covered, dumps[dump].to);
    }
    free(dumps);
    return gap;
}
