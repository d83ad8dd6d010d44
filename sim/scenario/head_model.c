#include "sim/scenario/head_model.h"

#include "workloads/model/value.h"

enum head_key {
    SUBMIT_TIME,
    TIMEOUT,
    STARTS,
    COMPLETIONS,
    MEMORY,
    IDLE_MEMORY,
    MEMORY_PER_JOB,
    KEY_COUNT
};

static const struct keyword NO_TIMEOUT[] = {{"none", .number = NEVER}, {0}};

static const struct value_type KEYS[KEY_COUNT] = {
    [SUBMIT_TIME] = {"submit_time", .example = "20ms", .quantity = QUANTITY_DURATION},
    [TIMEOUT] = {"timeout", .example = "30s", .quantity = QUANTITY_DURATION, .positive = true,
                 .keywords = NO_TIMEOUT},
    [STARTS] = {"starts", .example = "1/s", .quantity = QUANTITY_RATE, .positive = true},
    [COMPLETIONS] = {"completions", .example = "5/s", .quantity = QUANTITY_RATE, .positive = true},
    [MEMORY] = {"memory", .example = "8GiB", .quantity = QUANTITY_MEMORY, .positive = true},
    [IDLE_MEMORY] = {"idle_memory", .example = "1GiB", .quantity = QUANTITY_MEMORY},
    [MEMORY_PER_JOB] = {"memory_per_job", .example = "58MiB", .quantity = QUANTITY_MEMORY,
                        .positive = true},
};

// The key must be in the map.
static struct origin origin_of(const struct doc *map, enum head_key key)
{
    return doc_get(map, KEYS[key].name)->origin;
}

// Works out how many running jobs the head's memory holds.
static bool limit_running_jobs(struct head_model *model, const int64_t *values,
                               const struct doc *map, struct error *error)
{
    if (values[MEMORY] == 0)
        return true;
    if (values[MEMORY_PER_JOB] == 0)
        return fail_at(
            error, origin_of(map, MEMORY),
            "the head's `memory` limits nothing without `memory_per_job`, such as 58MiB");

    int64_t memory_for_jobs = values[MEMORY] - values[IDLE_MEMORY];
    if (memory_for_jobs < values[MEMORY_PER_JOB])
        return fail_at(
            error, origin_of(map, MEMORY),
            "the head's `memory` has no room for one job; give it at least `idle_memory` "
            "plus `memory_per_job`");

    model->max_running = memory_for_jobs / values[MEMORY_PER_JOB];
    return true;
}

// A rate is in millionths a day, and is 0 if it was not given. The gap is its inverse, rounded to
// the nearest microsecond.
static int64_t gap_of_rate(int64_t rate)
{
    if (rate == 0)
        return 0;
    return (MILLION * DAY + rate / 2) / rate;
}

bool head_model_read(struct head_model *model, const struct doc *map, struct error *error)
{
    *model = PERFECT_HEAD;
    if (!map)
        return true;
    if (!doc_expect(map, DOC_MAP, "head", "{submit_time: 20ms, starts: 1/s}", error))
        return false;
    if (!doc_check_keys(map, NAMES(KEYS), "head key", error))
        return false;

    int64_t values[KEY_COUNT] = {[TIMEOUT] = NEVER};
    for (size_t key = 0; key < KEY_COUNT; key++)
        if (!value_read_key(&KEYS[key], map, &values[key], error))
            return false;

    if (values[SUBMIT_TIME] > HOUR)
        return fail_at(error, origin_of(map, SUBMIT_TIME), "submit_time: at most 1h");
    model->submit_time = values[SUBMIT_TIME];
    model->timeout = values[TIMEOUT];
    model->start_gap = gap_of_rate(values[STARTS]);
    model->completion_gap = gap_of_rate(values[COMPLETIONS]);

    return limit_running_jobs(model, values, map, error);
}
