// Infers the period that an export covers, which sacct does not write down.
//
// `sacct -S FROM -E TO` gives every job that was active in between. So no job in it ended before
// FROM, while some were submitted long before FROM, and some end long after TO. The earliest submit
// time is therefore a poor start: the jobs around it that ended soon are missing. The period is
// taken to start at the earliest submit time from which no jobs seem to be missing, and to end
// where the submissions stop.
#include "base/util/memory.h"
#include "base/util/sort.h"
#include "workloads/sacct/sacct.h"

// If more jobs than this should have ended before the first that did, chance is no explanation: a
// Poisson count with this mean is 0 one time in twenty.
enum { MAX_MISSING_JOBS = 3 };

// If no job is submitted for more than this many mean gaps, the submissions have stopped.
enum { MAX_QUIET_GAPS = 3 };

typedef ARRAY(int64_t) time_array;

// The times of all jobs but the runaways.
struct export_times {
    time_array arrivals;    // sorted and distinct
    time_array turnarounds; // sorted; from arrival to end, of the jobs that are over
    int64_t first_end;      // NEVER if no job is over
    int64_t latest;         // the last moment that any record reaches
};

// The end of a job that is over, or how far a running job has got. Otherwise SACCT_UNKNOWN.
static int64_t last_moment(const struct sacct_record *record)
{
    if (!sacct_has_started(record) || record->elapsed < 0)
        return record->end;

    int64_t start = record->start;
    if (start < 0)
        start = sacct_arrival(record);
    if (start < 0)
        return SACCT_UNKNOWN;
    return start + record->elapsed + record->suspended;
}

int64_t sacct_latest_time(const struct sacct *sacct)
{
    int64_t latest = SACCT_UNKNOWN;
    for (size_t index = 0; index < sacct->records.count; index++) {
        const struct sacct_record *record = &sacct->records.items[index];
        latest = max_i64(latest, record->submit);
        latest = max_i64(latest, last_moment(record));
    }
    return latest;
}

static void keep_distinct(time_array *sorted)
{
    size_t kept = 0;
    for (size_t index = 0; index < sorted->count; index++) {
        if (kept > 0 && sorted->items[kept - 1] == sorted->items[index])
            continue;
        sorted->items[kept] = sorted->items[index];
        kept++;
    }
    sorted->count = kept;
}

static struct export_times collect_times(const struct sacct *sacct)
{
    struct export_times times = {.first_end = NEVER, .latest = sacct_latest_time(sacct)};
    for (size_t index = 0; index < sacct->records.count; index++) {
        const struct sacct_record *record = &sacct->records.items[index];
        if (record->is_runaway)
            continue;

        int64_t arrival = sacct_arrival(record);
        array_push(&times.arrivals, arrival);

        if (record->progress == SACCT_ENDED || record->progress == SACCT_LEFT_QUEUE) {
            int64_t end = last_moment(record);
            times.first_end = min_i64(times.first_end, end);
            array_push(&times.turnarounds, max_i64(end - arrival, 0));
        }
    }

    sort_i64(times.turnarounds.items, times.turnarounds.count);
    sort_i64(times.arrivals.items, times.arrivals.count);
    keep_distinct(&times.arrivals);
    return times;
}

// How many jobs would have ended before the export's first end, if jobs like these had been
// submitted at an even rate ever since `from`. The later `from` is, the fewer they are.
static double expected_missing_jobs(const struct export_times *times, int64_t from)
{
    double sum = 0;
    for (size_t index = 0; index < times->turnarounds.count; index++) {
        // A job with this turnaround would have ended too early if it had arrived in this window.
        int64_t window = times->first_end - from - times->turnarounds.items[index];
        if (window <= 0)
            break;
        sum += (double)window;
    }
    return ratio(sum, (double)(times->latest - from));
}

// The index of the first arrival from which no jobs seem to be missing, found by bisection. It is
// the number of arrivals if there is none.
static size_t first_complete_arrival(const struct export_times *times)
{
    size_t low = 0;
    size_t high = times->arrivals.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (expected_missing_jobs(times, times->arrivals.items[middle]) > MAX_MISSING_JOBS)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static int64_t infer_from(const struct export_times *times)
{
    const int64_t *arrivals = times->arrivals.items;
    if (times->first_end == NEVER)
        return arrivals[0];

    size_t first = first_complete_arrival(times);
    if (first == 0)
        return arrivals[0];
    if (first < times->arrivals.count && arrivals[first] < times->first_end)
        return arrivals[first];

    // The period must have begun before the first of its jobs ended.
    return times->first_end - SECOND;
}

// NEVER if no job is over.
static int64_t median_turnaround(const struct export_times *times)
{
    if (times->turnarounds.count == 0)
        return NEVER;
    return times->turnarounds.items[times->turnarounds.count / 2];
}

// The latest time in the export, unless submissions stop well before it, as at sacct's -E.
static int64_t infer_to(const struct export_times *times, int64_t from)
{
    const int64_t *arrivals = times->arrivals.items;
    size_t last = times->arrivals.count - 1;
    size_t first = 0;
    while (first < last && arrivals[first] < from)
        first++;

    int64_t latest = max_i64(times->latest, arrivals[last] + SECOND);
    int64_t turnaround = median_turnaround(times);

    // If the jobs came as one burst, the period lasts until they are over.
    int64_t span = arrivals[last] - arrivals[first];
    if (span == 0 || span < turnaround)
        return latest;

    int64_t gap_count = max_i64((int64_t)(last - first), 1);
    int64_t mean_gap = span / gap_count;
    mean_gap = max_i64(mean_gap / SECOND, 1) * SECOND;

    int64_t quiet_time = latest - arrivals[last];
    if (quiet_time <= max_i64(MAX_QUIET_GAPS * mean_gap, turnaround))
        return latest;
    return arrivals[last] + mean_gap;
}

bool sacct_infer_period(const struct sacct *sacct, struct period *period)
{
    struct export_times times = collect_times(sacct);
    bool has_jobs = times.arrivals.count > 0;
    if (has_jobs) {
        period->from = infer_from(&times);
        period->to = infer_to(&times, period->from);
    }

    array_free(&times.arrivals);
    array_free(&times.turnarounds);
    return has_jobs;
}

// Returns the time that each export's jobs span, in an array that the caller frees. The span of an
// export without jobs starts at NEVER.
static struct period *export_spans(const struct sacct *sacct)
{
    struct period *spans = memory_zeroed(sacct->export_count, sizeof *spans);
    for (size_t index = 0; index < sacct->export_count; index++)
        spans[index].from = NEVER;

    for (size_t index = 0; index < sacct->records.count; index++) {
        const struct sacct_record *record = &sacct->records.items[index];
        INVARIANT(record->export_number >= 1 && record->export_number <= sacct->export_count);

        struct period *span = &spans[record->export_number - 1];
        int64_t arrival = sacct_arrival(record);
        span->from = min_i64(span->from, arrival);
        span->to = max_i64(span->to, max_i64(arrival, last_moment(record)));
    }
    return spans;
}

static int compare_starts(const void *left, const void *right)
{
    const struct period *left_span = left;
    const struct period *right_span = right;
    return compare_i64(left_span->from, right_span->from);
}

struct period sacct_find_gap(const struct sacct *sacct)
{
    struct period *spans = export_spans(sacct);
    qsort(spans, sacct->export_count, sizeof *spans, compare_starts);

    struct period longest = {0};
    int64_t covered_to = spans[0].to;
    for (size_t index = 1; index < sacct->export_count; index++) {
        if (spans[index].from == NEVER)
            break;
        if (spans[index].from - covered_to > longest.to - longest.from)
            longest = (struct period){.from = covered_to, .to = spans[index].from};
        covered_to = max_i64(covered_to, spans[index].to);
    }

    free(spans);
    return longest;
}
