#include "sim/scenario/head_model.h"

#include "workloads/model/value.h"

enum { SUBMIT_TIME, TIMEOUT, STARTS, MEMORY, IDLE_MEMORY, MEMORY_PER_JOB, KEY_COUNT };

static const struct keyword NONE[] = {{"none", NEVER}, {0}};

static const struct value_type KEYS[KEY_COUNT] = {
    [SUBMIT_TIME] = {"submit_time", "20ms", .quantity = QUANTITY_DURATION},
    [TIMEOUT] = {"timeout", "30s", QUANTITY_DURATION, .positive = true, .keywords = NONE},
    [STARTS] = {"starts", "1/s", QUANTITY_RATE, .positive = true},
    [MEMORY] = {"memory", "8GiB", QUANTITY_MEMORY, .positive = true},
    [IDLE_MEMORY] = {"idle_memory", "1GiB", .quantity = QUANTITY_MEMORY},
    [MEMORY_PER_JOB] = {"memory_per_job", "58MiB", QUANTITY_MEMORY, .positive = true},
};

static bool check_memory(const int64_t *values, const struct doc *map, struct error *error)
{
    if (values[MEMORY] && !values[MEMORY_PER_JOB])
        return fail_at(
            error, doc_get(map, KEYS[MEMORY].name)->origin,
            "the head's `memory` limits nothing without `memory_per_job`, such as 58MiB");
    return !values[MEMORY] || values[IDLE_MEMORY] + values[MEMORY_PER_JOB] <= values[MEMORY] ||
           fail_at(error, doc_get(map, KEYS[MEMORY].name)->origin,
                   "the head's `memory` has no room for one job; give it at least `idle_memory` "
                   "plus `memory_per_job`");
}

bool head_model_read(struct head_model *model, const struct doc *map, struct error *error)
{
    *model = PERFECT_HEAD;
    if (!map)
        return true;
    if (!doc_expect(map, DOC_MAP, "head", "{submit_time: 20ms, starts: 1/s}", error) ||
        !doc_check_keys(map, NAMES(KEYS), "head key", error))
        return false;
    int64_t values[KEY_COUNT] = {[TIMEOUT] = NEVER};
    for (size_t key = 0; key < KEY_COUNT; key++)
        if (!value_read_key(&KEYS[key], map, &values[key], error))
            return false;
    if (values[SUBMIT_TIME] > HOUR)
        return fail_at(error, doc_get(map, KEYS[SUBMIT_TIME].name)->origin,
                       "submit_time: at most 1h");
    if (!check_memory(values, map, error))
        return false;
    model->submit_time = values[SUBMIT_TIME];
    model->timeout = values[TIMEOUT];
    if (values[STARTS])
        model->start_gap = (MILLION * DAY + values[STARTS] / 2) / values[STARTS];
    if (values[MEMORY])
        model->max_running = (values[MEMORY] - values[IDLE_MEMORY]) / values[MEMORY_PER_JOB];
    return true;
}
