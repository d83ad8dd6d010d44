#include "loadgen/tracking/tally.h"

#include <string.h>

#include "base/io/json.h"
#include "base/metrics/figure.h"
#include "base/util/memory.h"
#include "base/util/numbers.h"
#include "base/util/units.h"

#define MAX_LAG 0.1

enum { TROUBLES_KEPT = 40 };

const char *const AUDIT_NAMES[AUDIT_FINDINGS] = {"lost",   "duplicated", "unacknowledged",
                                                 "failed", "stuck",      "left_behind"};

static const char *const BLAME_NAMES[BLAMES] = {"head", "request", "access", "generator"};

// Names for a run of counts or timings: `before`, each of `words` if it has any, and `after`.
struct naming {
    size_t first;
    const char *before;
    const char *const *words;
    const char *after;
};

static const struct naming COUNT_NAMES[] = {
    {COUNT_CALLS, "requests.", CALL_NAMES, ".count"},
    {COUNT_ERRORS, "requests.", CALL_NAMES, ".errors"},
    {COUNT_TIMEOUTS, "requests.", CALL_NAMES, ".timeouts"},
    {COUNT_BYTES, "requests.", CALL_NAMES, ".bytes"},
    {COUNT_PLANNED, .before = "jobs.planned"},
    {COUNT_SUBMITTED, .before = "jobs.submitted"},
    {COUNT_STATES, "jobs.", JOB_STATE_NAMES, ""},
    {COUNT_VANISHED, .before = "jobs.lost"},
    {COUNT_FINDINGS, "audit.", AUDIT_NAMES, ""},
    {COUNT_IGNORED_STOPS, .before = "oddities.ignored_stops"},
    {COUNT_WENT_BACKWARDS, .before = "oddities.went_backwards"},
    {COUNT_ENDED_EARLY, .before = "oddities.ended_early"},
    {COUNT_STOPPED_BY_OTHERS, .before = "oddities.stopped_by_others"},
    {COUNT_WHOLE_LISTS, .before = "polling.whole_lists"},
    {COUNT_HELD_BACK, .before = "generator.held_back"},
    {COUNT_SHORTAGES, .before = "generator.shortages"},
    {COUNT_CLEANUP_CALLS, .before = "cleanup.requests"},
    {COUNT_CLEANUP_RETRIES, .before = "cleanup.retries"},
    {COUNT_STOPPED, .before = "cleanup.stopped"},
    {COUNT_DELETED, .before = "cleanup.deleted"},
    {COUNT_UNDELETED, .before = "cleanup.undeleted"},
    {COUNT_UNSURE, .before = "cleanup.unsure"},
    {COUNT_SIMULATED_FAILURES, .before = "simulated.failed"},
    {COUNT_CPU_TIME, .before = "generator.cpu_time"},
    {PEAK_IN_FLIGHT, .before = "peak.in_flight"},
    {PEAK_LIVE, .before = "peak.live"},
    {PEAK_STORED, .before = "peak.stored"},
    {PEAK_SENDING_TIME, .before = "sending_time"},
    {PEAK_DURATION, .before = "duration"},
    {PEAK_SILENCE, .before = "silent_time"},
    {PEAK_CLEANUP_TIME, .before = "cleanup.duration"},
};

static const struct naming TIMING_NAMES[] = {
    {TIMING_LATENCY, "requests.", CALL_NAMES, ".latency"},
    {TIMING_FROM_SEND, .before = "requests.submit.latency_from_send"},
    {TIMING_TO_RUNNING, .before = "time_to_running"},
    {TIMING_POLLS, .before = "polling.latency"},
    {TIMING_START_ERROR, .before = "polling.error"},
    {TIMING_LAG, .before = "generator.lag"},
    {TIMING_CLEANUP_STOPS, .before = "cleanup.stop_latency"},
    {TIMING_SIMULATED, .before = "simulated.wait"},
};

static struct phrase name_in(const struct naming *namings, size_t count, size_t index)
{
    const struct naming *naming = namings + count - 1;
    while (naming->first > index)
        naming--;
    return naming->words ? phrase_of("%s%s%s", naming->before, naming->words[index - naming->first],
                                     naming->after)
                         : phrase_of("%s", naming->before);
}

static struct phrase count_name(size_t count)
{
    return name_in(COUNT_NAMES, LENGTH(COUNT_NAMES), count);
}

static struct phrase timing_name(size_t timing)
{
    return name_in(TIMING_NAMES, LENGTH(TIMING_NAMES), timing);
}

void tally_clear(struct tally *tally)
{
    array_free(&tally->troubles);
    memset(tally, 0, sizeof *tally);
}

struct trouble *tally_trouble(struct tally *tally, const char *topic, const char *cause,
                              enum blame blame)
{
    struct phrase cut = phrase_of("%s", cause);
    cause = json_is_utf8(cut.text) ? cut.text : "other causes";
    for (size_t index = 0; index < tally->troubles.count; index++) {
        struct trouble *trouble = &tally->troubles.items[index];
        if (strcmp(trouble->topic.text, topic) == 0 && strcmp(trouble->cause.text, cause) == 0)
            return trouble;
    }
    if (tally->troubles.count >= TROUBLES_KEPT && strcmp(cause, "other causes") != 0)
        return tally_trouble(tally, topic, "other causes", blame);
    array_push(&tally->troubles,
               (struct trouble){phrase_of("%s", topic), phrase_of("%s", cause), .blame = blame});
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

static void join_count(struct tally *into, size_t count, int64_t value)
{
    into->counts[count] =
        count < FIRST_PEAK ? into->counts[count] + value : max_i64(into->counts[count], value);
}

void tally_join(struct tally *into, const struct tally *other)
{
    for (size_t count = 0; count < COUNTS; count++)
        join_count(into, count, other->counts[count]);
    for (size_t timing = 0; timing < TIMINGS; timing++)
        histogram_join(&into->timings[timing], &other->timings[timing]);
    for (size_t index = 0; index < other->troubles.count; index++)
        join_trouble(into, &other->troubles.items[index]);
}

static void put_dotted(json_t *tree, struct phrase name, json_t *value)
{
    char *rest = name.text;
    char *key = strsep(&rest, ".");
    for (; rest; key = strsep(&rest, "."))
        tree = json_object_get(tree, key) ? json_object_get(tree, key)
                                          : json_put(tree, key, json_object());
    json_put(tree, key, value);
}

static json_t *stats_of_timing(const struct histogram *timing)
{
    json_t *stats = json_object();
    json_put_number(stats, "count", (double)timing->count);
    json_put_number(stats, "mean", histogram_mean(timing));
    json_put_number(stats, "p50", histogram_quantile(timing, 0.5));
    json_put_number(stats, "p95", histogram_quantile(timing, 0.95));
    json_put_number(stats, "p99", histogram_quantile(timing, 0.99));
    json_put_number(stats, "max", in_seconds(timing->greatest));
    return stats;
}

static json_t *troubles_of(const struct tally *tally)
{
    json_t *list = json_array();
    for (size_t index = 0; index < tally->troubles.count; index++) {
        const struct trouble *trouble = &tally->troubles.items[index];
        size_t place = 0;
        while (json_figure(json_array_get(list, place), "count") >= (double)trouble->count)
            place++;
        json_array_insert_new(
            list, place,
            json_pack("{ss ss ss sI ss}", "topic", trouble->topic.text, "cause",
                      trouble->cause.text, "points_to", BLAME_NAMES[trouble->blame], "count",
                      (json_int_t)trouble->count, "sample", trouble->sample.text));
    }
    return list;
}

void tally_put_figures(const struct tally *tally, json_t *summary)
{
    for (size_t count = 0; count < COUNTS; count++) {
        struct phrase name = count_name(count);
        int64_t value = tally->counts[count];
        put_dotted(summary, name,
                   json_of_number(figure_unit_of(name.text) == FIGURE_SECONDS ? in_seconds(value)
                                                                              : (double)value));
    }
    for (size_t timing = 0; timing < TIMINGS; timing++)
        put_dotted(summary, timing_name(timing), stats_of_timing(&tally->timings[timing]));
    put_dotted(summary, phrase_of("polling.share"),
               json_of_number(
                   ratio(tally->timings[TIMING_POLLS].sum, (double)tally->counts[PEAK_DURATION])));
    put_dotted(summary, phrase_of("generator.saturated"),
               json_boolean(histogram_quantile(&tally->timings[TIMING_LAG], 0.99) > MAX_LAG));
    json_put(summary, "troubles", troubles_of(tally));
}

json_t *tally_saved(const struct tally *tally)
{
    json_t *saved = json_pack("{so}", "troubles", troubles_of(tally));
    for (size_t count = 0; count < COUNTS; count++)
        json_put(saved, count_name(count).text, json_integer(tally->counts[count]));
    for (size_t index = 0; index < TIMINGS; index++) {
        const struct histogram *timing = &tally->timings[index];
        json_t *buckets = json_array();
        for (size_t bucket = 0; bucket < HISTOGRAM_BUCKETS; bucket++)
            if (timing->buckets[bucket])
                json_array_append_new(buckets, json_pack("[II]", (json_int_t)bucket,
                                                         (json_int_t)timing->buckets[bucket]));
        json_put(saved, timing_name(index).text,
                 json_pack("{sI sI sf so}", "least", (json_int_t)timing->least, "greatest",
                           (json_int_t)timing->greatest, "sum", timing->sum, "buckets", buckets));
    }
    return saved;
}

static bool load_timing(struct histogram *into, json_t *saved)
{
    struct histogram timing = {0};
    json_int_t low, high, bucket, count;
    json_t *buckets;
    if (json_unpack(saved, "{sI sI sF so}", "least", &low, "greatest", &high, "sum", &timing.sum,
                    "buckets", &buckets) != 0)
        return false;
    for (size_t index = 0; index < json_array_size(buckets); index++) {
        if (json_unpack(json_array_get(buckets, index), "[II]", &bucket, &count) != 0 ||
            bucket < 0 || bucket >= HISTOGRAM_BUCKETS || count < 0 || count > UINT32_MAX)
            return false;
        timing.buckets[bucket] = (uint32_t)count;
        timing.count += count;
    }
    timing.least = low;
    timing.greatest = high;
    histogram_join(into, &timing);
    return true;
}

static bool load_trouble(struct tally *tally, const json_t *saved)
{
    struct trouble trouble = {
        phrase_of("%s", json_text(saved, "topic")), phrase_of("%s", json_text(saved, "cause")),
        .blame = names_find(NAMES(BLAME_NAMES), json_text(saved, "points_to")),
        .count = json_integer_value(json_object_get(saved, "count"))};
    snprintf(trouble.sample.text, sizeof trouble.sample.text, "%s", json_text(saved, "sample"));
    bool is_sound = trouble.blame < BLAMES && trouble.count > 0 && trouble.count <= UINT32_MAX &&
                    json_is_utf8(trouble.topic.text) && json_is_utf8(trouble.sample.text);
    if (is_sound)
        join_trouble(tally, &trouble);
    return is_sound;
}

bool tally_load(struct tally *tally, const json_t *saved)
{
    for (size_t count = 0; count < COUNTS; count++) {
        double value = json_figure(saved, count_name(count).text);
        if (!(value >= 0 && value < 1e13))
            return false;
        join_count(tally, count, (int64_t)value);
    }
    for (size_t timing = 0; timing < TIMINGS; timing++)
        if (!load_timing(&tally->timings[timing], json_object_get(saved, timing_name(timing).text)))
            return false;
    const json_t *troubles = json_object_get(saved, "troubles");
    for (size_t index = 0; index < json_array_size(troubles); index++)
        if (!load_trouble(tally, json_array_get(troubles, index)))
            return false;
    return true;
}
