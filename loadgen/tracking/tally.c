#include "loadgen/tracking/tally.h"

#include "base/io/json.h"
#include "base/metrics/figure.h"
#include "base/util/memory.h"
#include "base/util/utf8.h"
#include "loadgen/tracking/lag.h"

// A saved count above this is taken for damage.
#define MAX_SAVED_COUNT 1e13

// Further causes are counted together, under OTHER_CAUSES.
enum { MAX_TROUBLES = 40 };
#define OTHER_CAUSES "other causes"

const char *const JOB_FINDING_NAMES[JOB_FINDINGS] = {
    [FINDING_LOST] = "lost",
    [FINDING_DUPLICATED] = "duplicated",
    [FINDING_UNACKNOWLEDGED] = "unacknowledged",
    [FINDING_FAILED] = "failed",
    [FINDING_STUCK] = "stuck",
    [FINDING_LEFT_BEHIND] = "left_behind",
};

const char *const JOB_STAGE_NAMES[JOB_STAGES] = {
    [STAGE_ACCEPTED] = "accepted",           [STAGE_BLOCKED] = "blocked",
    [STAGE_POD_CREATED] = "pod_created",     [STAGE_BOUND] = "bound",
    [STAGE_UNSCHEDULABLE] = "unschedulable", [STAGE_RUNNING] = "running",
    [STAGE_COMPLETE] = "complete",
};

static const char *const BLAME_NAMES[BLAMES] = {
    [BLAME_HEAD] = "head",           [BLAME_REQUEST] = "request", [BLAME_ACCESS] = "access",
    [BLAME_GENERATOR] = "generator", [BLAME_LIMIT] = "limit",
};

// The dotted name of a count or a timing. A group has one row, at its first index, and the name of
// each of its members is `name`, the member's word and `suffix`.
struct tally_name {
    const char *name;
    const char *const *words; // NULL unless it is a group
    const char *suffix;
    bool may_be_unsaved; // older shards lack it, and it is 0 there
};

static const struct tally_name COUNT_NAMES[TALLY_COUNTS] = {
    [COUNT_CALLS] = {"requests.", .words = CALL_NAMES, .suffix = ".count"},
    [COUNT_ERRORS] = {"requests.", .words = CALL_NAMES, .suffix = ".errors"},
    [COUNT_TIMEOUTS] = {"requests.", .words = CALL_NAMES, .suffix = ".timeouts"},
    [COUNT_THROTTLED] = {"requests.", .words = CALL_NAMES, .suffix = ".throttled",
                         .may_be_unsaved = true},
    [COUNT_BYTES] = {"requests.", .words = CALL_NAMES, .suffix = ".bytes"},
    [COUNT_PLANNED] = {.name = "jobs.planned"},
    [COUNT_SUBMITTED] = {.name = "jobs.submitted"},
    [COUNT_JOBS_COMPLETED] = {.name = "jobs.completed"},
    [COUNT_JOBS_TIMEOUT] = {.name = "jobs.timeout"},
    [COUNT_JOBS_FAILED] = {.name = "jobs.failed"},
    [COUNT_JOBS_CANCELLED] = {.name = "jobs.cancelled"},
    [COUNT_JOBS_REJECTED] = {.name = "jobs.rejected"},
    [COUNT_JOBS_PENDING] = {.name = "jobs.pending"},
    [COUNT_JOBS_RUNNING] = {.name = "jobs.running"},
    [COUNT_JOBS_LOST] = {.name = "jobs.lost"},
    [COUNT_JOBS_BLOCKED] = {.name = "jobs.blocked", .may_be_unsaved = true},
    [COUNT_FINDINGS] = {"audit.", .words = JOB_FINDING_NAMES, .suffix = ""},
    [COUNT_IGNORED_STOPS] = {.name = "oddities.ignored_stops"},
    [COUNT_WENT_BACKWARDS] = {.name = "oddities.went_backwards"},
    [COUNT_ENDED_EARLY] = {.name = "oddities.ended_early"},
    [COUNT_STOPPED_BY_OTHERS] = {.name = "oddities.stopped_by_others"},
    [COUNT_COMPLETE_LISTS] = {.name = "polling.whole_lists"},
    [COUNT_WATCHED_CHANGES] = {.name = "polling.watched_changes", .may_be_unsaved = true},
    [COUNT_BROKEN_WATCHES] = {.name = "polling.broken_watches", .may_be_unsaved = true},
    [COUNT_HELD_BACK] = {.name = "generator.held_back"},
    [COUNT_SHORTAGES] = {.name = "generator.shortages"},
    [COUNT_STALLED_CALLS] = {.name = "generator.stalled_calls", .may_be_unsaved = true},
    [COUNT_CLEANUP_CALLS] = {.name = "cleanup.requests"},
    [COUNT_CLEANUP_RETRIES] = {.name = "cleanup.retries"},
    [COUNT_STOPPED] = {.name = "cleanup.stopped"},
    [COUNT_DELETED] = {.name = "cleanup.deleted"},
    [COUNT_UNDELETED] = {.name = "cleanup.undeleted"},
    [COUNT_PODS_LEFT] = {.name = "cleanup.pods_left", .may_be_unsaved = true},
    [COUNT_UNSURE] = {.name = "cleanup.unsure"},
    [COUNT_SIMULATED_FAILURES] = {.name = "simulated.failed"},
    [COUNT_CPU_TIME] = {.name = "generator.cpu_time"},
    [PEAK_IN_FLIGHT] = {.name = "peak.in_flight"},
    [PEAK_LIVE] = {.name = "peak.live"},
    [PEAK_STORED] = {.name = "peak.stored"},
    [PEAK_SENDING_TIME] = {.name = "sending_time"},
    [PEAK_DURATION] = {.name = "duration"},
    [PEAK_SILENT_TIME] = {.name = "silent_time"},
    [PEAK_CLEANUP_TIME] = {.name = "cleanup.duration"},
    [PEAK_STAGE_ENDS] = {"stages.", .words = JOB_STAGE_NAMES, .suffix = ".last_end",
                         .may_be_unsaved = true},
};

static const struct tally_name TIMING_NAMES[TALLY_TIMINGS] = {
    [TIMING_LATENCY] = {"requests.", .words = CALL_NAMES, .suffix = ".latency"},
    [TIMING_LATENCY_FROM_SEND] = {.name = "requests.submit.latency_from_send"},
    [TIMING_TO_RUNNING] = {.name = "time_to_running"},
    [TIMING_POLL_LATENCY] = {.name = "polling.latency"},
    [TIMING_START_ERROR] = {.name = "polling.error"},
    [TIMING_LAG] = {.name = "generator.lag"},
    [TIMING_CLEANUP_STOP_LATENCY] = {.name = "cleanup.stop_latency"},
    [TIMING_SIMULATED_WAIT] = {.name = "simulated.wait"},
    [TIMING_STAGES] = {"stages.", .words = JOB_STAGE_NAMES, .suffix = ".time",
                       .may_be_unsaved = true},
};

static const struct tally_name *row_in(const struct tally_name *table, size_t index)
{
    while (!table[index].name)
        index--;
    return &table[index];
}

static struct phrase name_in(const struct tally_name *table, size_t index)
{
    const struct tally_name *row = row_in(table, index);
    size_t first = (size_t)(row - table);
    if (row->words)
        return phrase_of("%s%s%s", row->name, row->words[index - first], row->suffix);

    // Otherwise a count or a timing lacks its row.
    INVARIANT(first == index);
    return phrase_of("%s", row->name);
}

struct tally *tally_create(void)
{
    return memory_zeroed(1, sizeof(struct tally));
}

void tally_destroy(struct tally *tally)
{
    if (!tally)
        return;
    array_free(&tally->troubles);
    free(tally);
}

void tally_clear(struct tally *tally)
{
    array_free(&tally->troubles);
    memset(tally, 0, sizeof *tally);
}

struct trouble *tally_trouble(struct tally *tally, const char *topic, const char *cause,
                              enum error_blame blame)
{
    // A long cause is cut to a phrase, so that is what must be compared.
    struct trouble wanted = {
        .topic = phrase_of("%s", topic),
        .cause = phrase_of("%s", cause),
        .blame = blame,
    };
    for (size_t index = 0; index < tally->troubles.count; index++) {
        struct trouble *trouble = &tally->troubles.items[index];
        if (strcmp(trouble->topic.text, wanted.topic.text) == 0 &&
            strcmp(trouble->cause.text, wanted.cause.text) == 0)
            return trouble;
    }

    if (tally->troubles.count >= MAX_TROUBLES && strcmp(cause, OTHER_CAUSES) != 0)
        return tally_trouble(tally, topic, OTHER_CAUSES, blame);

    array_push(&tally->troubles, wanted);
    return &array_last(&tally->troubles);
}

static void join_trouble(struct tally *into, const struct trouble *other)
{
    struct trouble *trouble =
        tally_trouble(into, other->topic.text, other->cause.text, other->blame);
    if (trouble->count == 0)
        trouble->sample = other->sample;
    trouble->count += other->count;
}

static void join_count(struct tally *into, enum tally_count count, int64_t value)
{
    if (count >= FIRST_PEAK)
        tally_raise_peak(into, count, value);
    else
        into->counts[count] += value;
}

void tally_join(struct tally *into, const struct tally *other)
{
    for (enum tally_count count = 0; count < TALLY_COUNTS; count++)
        join_count(into, count, other->counts[count]);
    for (size_t timing = 0; timing < TALLY_TIMINGS; timing++)
        histogram_join(&into->timings[timing], &other->timings[timing]);
    for (size_t index = 0; index < other->troubles.count; index++)
        join_trouble(into, &other->troubles.items[index]);
}

// Puts the value under a dotted name, and creates the objects on the way that are missing.
static void put_nested(json_t *tree, const char *name, json_t *value)
{
    const char *dot = strchr(name, '.');
    if (!dot) {
        json_put(tree, name, value);
        return;
    }

    struct phrase key = phrase_of("%.*s", (int)(dot - name), name);
    json_t *child = json_object_get(tree, key.text);
    if (!child)
        child = json_put(tree, key.text, json_object());
    put_nested(child, dot + 1, value);
}

static json_t *figures_of_timing(const struct histogram *timing)
{
    json_t *figures = json_object();
    json_put_number(figures, "count", (double)timing->count);
    json_put_number(figures, "mean", histogram_mean(timing));
    json_put_number(figures, "p50", histogram_quantile(timing, 0.5));
    json_put_number(figures, "p95", histogram_quantile(timing, 0.95));
    json_put_number(figures, "p99", histogram_quantile(timing, 0.99));
    json_put_number(figures, "max", in_seconds(timing->max));
    return figures;
}

static json_t *trouble_to_json(const struct trouble *trouble)
{
    json_t *object = json_object();
    json_put(object, "topic", json_string(trouble->topic.text));
    json_put(object, "cause", json_string(trouble->cause.text));
    json_put(object, "points_to", json_string(BLAME_NAMES[trouble->blame]));
    json_put(object, "count", json_integer(trouble->count));
    json_put(object, "sample", json_string(trouble->sample.text));
    return object;
}

// The most frequent come first, and equally frequent ones stay in the order in which they arose.
static json_t *troubles_to_json(const struct tally *tally)
{
    const struct trouble *troubles = tally->troubles.items;
    json_t *list = json_array();

    for (size_t index = 0; index < tally->troubles.count; index++) {
        size_t place = 0;
        for (size_t earlier = 0; earlier < index; earlier++)
            if (troubles[earlier].count >= troubles[index].count)
                place++;
        json_array_insert_new(list, place, trouble_to_json(&troubles[index]));
    }
    return list;
}

// Names the stage in which the jobs spent the most time. Jobs that are not pods have no stages.
static void complete_stages(const struct tally *tally, json_t *summary)
{
    const struct histogram *stages = &tally->timings[TIMING_STAGES];
    if (stages[STAGE_ACCEPTED].count == 0) {
        json_object_del(summary, "stages");
        return;
    }

    size_t slowest = 0;
    for (size_t stage = 1; stage < JOB_STAGES; stage++)
        if (stages[stage].sum > stages[slowest].sum)
            slowest = stage;
    json_put(summary, "slowest_stage", json_string(JOB_STAGE_NAMES[slowest]));
}

void tally_put_figures(const struct tally *tally, json_t *summary)
{
    for (size_t count = 0; count < TALLY_COUNTS; count++) {
        struct phrase name = name_in(COUNT_NAMES, count);
        double value = (double)tally->counts[count];
        if (figure_declared(name.text)->unit == FIGURE_SECONDS)
            value = in_seconds(tally->counts[count]);
        put_nested(summary, name.text, json_of_number(value));
    }

    for (size_t timing = 0; timing < TALLY_TIMINGS; timing++)
        put_nested(summary, name_in(TIMING_NAMES, timing).text,
                   figures_of_timing(&tally->timings[timing]));

    complete_stages(tally, summary);

    double polling_time = tally->timings[TIMING_POLL_LATENCY].sum;
    double polling_share = ratio(polling_time, (double)tally->counts[PEAK_DURATION]);
    put_nested(summary, "polling.share", json_of_number(polling_share));

    const struct histogram *lag = &tally->timings[TIMING_LAG];
    lag_put_pace(lag_pace(lag, tally->counts[COUNT_STALLED_CALLS]), summary);

    json_put(summary, "troubles", troubles_to_json(tally));
}

// Only the buckets that are not empty are saved, each as its number and its count.
static json_t *save_timing(const struct histogram *timing)
{
    json_t *buckets = json_array();
    for (json_int_t bucket = 0; bucket < HISTOGRAM_BUCKETS; bucket++) {
        json_int_t count = timing->buckets[bucket];
        if (count > 0)
            json_array_append_new(buckets, json_pack("[II]", bucket, count));
    }

    json_t *saved = json_object();
    json_put(saved, "least", json_integer(timing->min));
    json_put(saved, "greatest", json_integer(timing->max));
    json_put(saved, "sum", json_real(timing->sum));
    json_put(saved, "buckets", buckets);
    return saved;
}

json_t *tally_save(const struct tally *tally)
{
    json_t *saved = json_object();
    json_put(saved, "troubles", troubles_to_json(tally));
    for (size_t count = 0; count < TALLY_COUNTS; count++)
        json_put(saved, name_in(COUNT_NAMES, count).text, json_integer(tally->counts[count]));
    for (size_t timing = 0; timing < TALLY_TIMINGS; timing++)
        json_put(saved, name_in(TIMING_NAMES, timing).text, save_timing(&tally->timings[timing]));
    return saved;
}

static bool load_bucket(struct histogram *timing, json_t *pair)
{
    json_int_t bucket;
    json_int_t count;
    if (json_unpack(pair, "[II]", &bucket, &count) != 0)
        return false;
    if (bucket < 0 || bucket >= HISTOGRAM_BUCKETS || count < 0 || count > UINT32_MAX)
        return false;

    timing->buckets[bucket] = (uint32_t)count;
    timing->count += count;
    return true;
}

static bool load_timing(struct histogram *into, json_t *saved)
{
    json_int_t min;
    json_int_t max;
    double sum;
    json_t *buckets;
    if (json_unpack(saved, "{sI sI sF so}", "least", &min, "greatest", &max, "sum", &sum, "buckets",
                    &buckets) != 0)
        return false;

    struct histogram timing = {.min = min, .max = max, .sum = sum};
    for (size_t index = 0; index < json_array_size(buckets); index++)
        if (!load_bucket(&timing, json_array_get(buckets, index)))
            return false;

    histogram_join(into, &timing);
    return true;
}

static bool load_trouble(struct tally *tally, const json_t *saved)
{
    uint32_t blame = names_find(NAMES(BLAME_NAMES), json_text(saved, "points_to"));
    int64_t count = json_integer_value(json_object_get(saved, "count"));
    if (blame == NO_INDEX || count <= 0 || count > UINT32_MAX)
        return false;

    struct trouble trouble = {
        .topic = phrase_of("%s", json_text(saved, "topic")),
        .cause = phrase_of("%s", json_text(saved, "cause")),
        .blame = blame,
        .count = count,
    };
    const char *sample = json_text(saved, "sample");
    memcpy(trouble.sample.text, sample, utf8_cut(sample, sizeof trouble.sample.text - 1));

    join_trouble(tally, &trouble);
    return true;
}

bool tally_load(struct tally *tally, const json_t *saved)
{
    for (enum tally_count count = 0; count < TALLY_COUNTS; count++) {
        const json_t *number = json_object_get(saved, name_in(COUNT_NAMES, count).text);
        if (!number && row_in(COUNT_NAMES, count)->may_be_unsaved)
            continue;

        double value = json_number_value(number);
        if (!json_is_number(number) || value < 0 || value >= MAX_SAVED_COUNT)
            return false;
        join_count(tally, count, (int64_t)value);
    }

    for (size_t timing = 0; timing < TALLY_TIMINGS; timing++) {
        json_t *saved_timing = json_object_get(saved, name_in(TIMING_NAMES, timing).text);
        if (!saved_timing && row_in(TIMING_NAMES, timing)->may_be_unsaved)
            continue;
        if (!load_timing(&tally->timings[timing], saved_timing))
            return false;
    }

    const json_t *troubles = json_object_get(saved, "troubles");
    for (size_t index = 0; index < json_array_size(troubles); index++)
        if (!load_trouble(tally, json_array_get(troubles, index)))
            return false;
    return true;
}
