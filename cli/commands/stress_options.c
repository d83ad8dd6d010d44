#include "cli/commands/stress_options.h"

#include <math.h>
#include <string.h>

#include "base/util/clock.h"
#include "base/util/date.h"
#include "cli/commands/target_options.h"
#include "loadgen/tracking/verdict.h"
#include "sim/study/shards.h"
#include "workloads/streams/stream_builder.h"

// A rate of one a second, in the units of QUANTITY_RATE.
#define ONE_PER_SECOND (MILLION * DAY / SECOND)

// The first level of a ramp, unless --from gives another.
#define DEFAULT_FIRST_RATE 1.0
#define DEFAULT_FIRST_JOBS 8.0

// During a ramp, a probe and a status call are sent at least this often, unless --mix gives rates.
#define DEFAULT_PROBE_GAP SECOND
#define DEFAULT_STATUS_GAP (SECOND / 2)
enum { MIN_CALLS_IN_HOLD = 4 };

// The time between two events at a rate above 0.
static int64_t gap_of(int64_t rate)
{
    return MILLION * DAY / rate;
}

static bool failed_at_option(struct call *call, enum option option)
{
    return failed_at(&call->error, (struct origin){.source = OPTIONS[option].name});
}

static bool read_follow(struct load_test *test, struct call *call)
{
    static const char *const WAYS[FOLLOW_WAYS] = {
        [FOLLOW_LIST] = "list", [FOLLOW_STATUS] = "status", [FOLLOW_WATCH] = "watch"};

    bool has_pods = target_has_pods(&test->target);
    test->config.follow = has_pods ? FOLLOW_WATCH : FOLLOW_LIST;
    const char *text = option_value(&call->options, OPTION_FOLLOW);
    if (!text)
        return true;

    uint32_t way = names_choose(NAMES(WAYS), text, "way to --follow", &call->error);
    if (way == NO_INDEX)
        return false;
    if (way == FOLLOW_WATCH && !has_pods)
        return fail(&call->error, "--follow: --api %s has no watch", test->target.api->name);
    if (way == FOLLOW_STATUS && has_pods)
        return fail(&call->error, "--follow: a Job's status does not tell when its pods run; "
                                  "use watch or list");

    test->config.follow = way;
    return true;
}

static bool read_numbers(struct load_test *test, struct stress_settings *settings,
                         struct call *call)
{
    struct load_config *config = &test->config;
    int64_t *timeout = &test->target.http.timeout;
    int64_t poll_rate;
    const struct number_option numbers[] = {
        {OPTION_SPEED, .quantity = QUANTITY_FACTOR, .number = &settings->speed,
         .default_value = MILLION, .example = "60"},
        {OPTION_TIMEOUT, .quantity = QUANTITY_DURATION, .number = timeout,
         .default_value = 30 * SECOND, .example = "30s"},
        {OPTION_POLL, .quantity = QUANTITY_DURATION, .number = &config->poll_interval,
         .default_value = SECOND, .example = "1s"},
        {OPTION_POLL_RATE, .quantity = QUANTITY_RATE, .number = &poll_rate,
         .default_value = 20 * ONE_PER_SECOND, .example = "20/s"},
        {OPTION_PATIENCE, .quantity = QUANTITY_DURATION, .may_be_zero = true,
         .number = &config->patience, .default_value = 5 * MINUTE, .example = "5m"},
        {OPTION_JOB_CAP, .quantity = QUANTITY_COUNT, .number = &config->max_jobs,
         .default_value = 100000, .example = "1000"},
        {OPTION_MAX_TIME, .quantity = QUANTITY_DURATION, .number = &config->max_time,
         .default_value = HOUR, .example = "2h"},
        {OPTION_MAX_IN_FLIGHT, .quantity = QUANTITY_COUNT, .number = &config->max_in_flight,
         .default_value = 4096, .example = "1000"},
        {OPTION_HOLD, .quantity = QUANTITY_DURATION, .number = &settings->ramp.hold,
         .default_value = 10 * SECOND, .example = "10s"},
    };
    if (!options_read_numbers(&call->options, numbers, LENGTH(numbers), &call->error))
        return false;

    test->target.max_time = config->max_time;
    config->min_status_gap = gap_of(poll_rate);
    if (*timeout > DAY)
        return fail(&call->error, "--timeout: at most 1d");
    return true;
}

// Reads one item of --mix, such as "list=2/s". It cuts up the text.
static bool read_mixed_call(struct load_test *test, char *text, struct error *error)
{
    const char *name = strsep(&text, "=");
    if (!text)
        return fail(error, "write a call and its rate, as in list=2/s,stop=10/m");

    name += strspn(name, " ");
    uint32_t kind = names_choose(NAMES_OF(CALL_NAMES, MEASURED_CALLS), name, "call", error);
    if (kind == NO_INDEX)
        return false;

    int64_t rate;
    if (!quantity_parse(QUANTITY_RATE, text, &rate, error))
        return false;
    if (!test->target.api->offers[kind])
        return fail(error, "--api %s has no call for %s", test->target.api->name, CALL_NAMES[kind]);

    test->config.mix_gaps[kind] = 0;
    if (rate > 0)
        test->config.mix_gaps[kind] = gap_of(rate);
    return true;
}

static bool read_mix(struct load_test *test, const struct stress_settings *settings,
                     struct call *call)
{
    // Even a short hold must have some calls of each kind to judge.
    int64_t *gaps = test->config.mix_gaps;
    int64_t max_gap = max_i64(settings->ramp.hold / MIN_CALLS_IN_HOLD, 1);
    bool mixes_submits = settings->has_ramp && settings->ramp.axis != RAMP_RATE;
    if (mixes_submits)
        gaps[CALL_SUBMIT] = min_i64(DEFAULT_PROBE_GAP, max_gap);
    if (settings->has_ramp)
        gaps[CALL_STATUS] = min_i64(DEFAULT_STATUS_GAP, max_gap);

    const word_array *values = &call->options.values[OPTION_MIX];
    for (size_t index = 0; index < values->count; index++) {
        char *rest = arena_text(&call->options.arena, values->items[index]);
        while (rest) {
            char *item = strsep(&rest, ",");
            if (!read_mixed_call(test, item, &call->error))
                return failed_at_option(call, OPTION_MIX);
        }
    }

    if (mixes_submits && gaps[CALL_SUBMIT] == 0)
        return fail(&call->error, "--mix: the ramp needs some submits to probe with");
    if (!mixes_submits && gaps[CALL_SUBMIT] > 0)
        return fail(&call->error,
                    "--mix: submits come from the scenario, except with --ramp live or stored");
    return true;
}

// Reads --from or --to, and leaves `level` as it is if the option is not given.
static bool read_level(struct call *call, enum option option, enum ramp_axis axis, double *level)
{
    const char *text = option_value(&call->options, option);
    if (!text)
        return true;

    // A rate may be written with a unit, as in 30/m, or as a plain number of submits a second.
    enum quantity quantity = QUANTITY_COUNT;
    int64_t unit = 1;
    if (axis == RAMP_RATE && strchr(text, '/')) {
        quantity = QUANTITY_RATE;
        unit = ONE_PER_SECOND;
    } else if (axis == RAMP_RATE) {
        quantity = QUANTITY_FACTOR;
        unit = MILLION;
    }

    int64_t number;
    if (!quantity_parse(quantity, text, &number, &call->error))
        return failed_at_option(call, option);
    if (number <= 0)
        return fail(&call->error, "%s: give a level above 0", OPTIONS[option].name);

    *level = (double)number / (double)unit;
    return true;
}

static bool read_levels(struct ramp *ramp, struct call *call)
{
    ramp->to = INFINITY;
    if (!read_level(call, OPTION_TO, ramp->axis, &ramp->to))
        return false;

    double usual_from = ramp->axis == RAMP_RATE ? DEFAULT_FIRST_RATE : DEFAULT_FIRST_JOBS;
    ramp->from = fmin(usual_from, ramp->to);
    if (!read_level(call, OPTION_FROM, ramp->axis, &ramp->from))
        return false;

    if (ramp->from > ramp->to)
        return fail(&call->error, "--from is above --to");
    return true;
}

static bool read_ramp(struct stress_settings *settings, struct call *call)
{
    const struct options *options = &call->options;
    const char *text = option_value(options, OPTION_RAMP);
    if (!text)
        return options_refuse(options, TAKES(FROM) | TAKES(TO) | TAKES(HOLD), "is for --ramp",
                              &call->error);

    uint32_t axis = names_choose(NAMES(RAMP_AXIS_NAMES), text, "thing to --ramp", &call->error);
    if (axis == NO_INDEX)
        return false;
    if (!options_refuse(options, TAKES(KEEP) | TAKES(SHARD) | TAKES(START_AT) | TAKES(UNTIL),
                        "does not go with --ramp", &call->error))
        return false;

    settings->has_ramp = true;
    settings->ramp.axis = axis;
    return read_levels(&settings->ramp, call);
}

static bool read_shard(struct load_test *test, struct call *call)
{
    const char *text = option_value(&call->options, OPTION_SHARD);
    struct shard shard = {.index = 0, .count = 1};
    if (text && !shard_parse(text, &shard, &call->error))
        return false;

    test->shard = shard.index;
    test->shard_count = shard.count;
    if (shard.count > 1 && !option_given(&call->options, OPTION_START_AT))
        warn(&call->warnings, "without --start-at, each shard starts when it is ready");
    return true;
}

// Takes a date, or seconds since 1970.
static bool parse_instant(const char *text, int64_t *instant)
{
    if (date_parse(text, DATE_ORDER_UNKNOWN, instant) == DATE_READ)
        return true;

    struct error ignored;
    if (!quantity_parse(QUANTITY_DURATION, text, instant, &ignored))
        return false;
    return *instant >= UNIX_TIME_FROM;
}

static bool read_start_at(struct load_test *test, struct call *call)
{
    const char *text = option_value(&call->options, OPTION_START_AT);
    if (!text)
        return true;
    if (!parse_instant(text, &test->start_at))
        return fail(&call->error, "--start-at: give seconds since 1970, as from `date +%%s -d '+1 "
                                  "min'`, or a date such as 2030-01-31T18:00:00Z");

    int64_t elapsed = clock_now(CLOCK_REALTIME) - test->start_at;
    if (elapsed > 0)
        return fail(&call->error, "--start-at: that was %s ago; a date without an offset is UTC",
                    human_duration(in_seconds(elapsed)).text);
    return true;
}

static bool read_goals(struct load_test *test, const struct stress_settings *settings,
                       struct call *call)
{
    const word_array *texts = &call->options.values[OPTION_GOAL];
    struct arena *arena = &call->options.arena;
    if (settings->has_ramp && texts->count == 0) {
        test->goals = ramp_default_goals(settings->ramp.axis, arena);
        return true;
    }

    bool has_starts = settings->has_ramp && settings->ramp.axis == RAMP_RATE;
    return verdict_parse_goals(&test->goals, texts->items, texts->count, has_starts, arena,
                               &call->error);
}

bool stress_options_read(struct load_test *test, struct stress_settings *settings,
                         struct call *call)
{
    test->warnings = &call->warnings;
    test->keeps_jobs = option_given(&call->options, OPTION_KEEP);

    if (!target_options_read(&test->target, call))
        return false;
    if (!read_follow(test, call))
        return false;
    if (!read_numbers(test, settings, call))
        return false;
    if (!read_ramp(settings, call))
        return false;
    if (!read_mix(test, settings, call))
        return false;
    if (!read_shard(test, call))
        return false;
    if (!read_start_at(test, call))
        return false;
    if (!read_goals(test, settings, call))
        return false;

    if (!settings->has_ramp)
        return true;
    return ramp_check(&settings->ramp, &test->config, &call->error);
}
