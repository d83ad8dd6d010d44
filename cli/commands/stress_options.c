#include "cli/commands/stress_options.h"

#include <math.h>
#include <string.h>

#include "base/util/clock.h"
#include "base/util/date.h"
#include "cli/commands/target_options.h"
#include "loadgen/tracking/verdict.h"
#include "sim/study/shards.h"
#include "workloads/streams/stream_builder.h"

#define EACH_SECOND (MILLION * DAY / SECOND) // as a rate

static int64_t gap_of(int64_t rate)
{
    return MILLION * DAY / rate;
}

static bool read_conduct(struct campaign *campaign, struct stress_settings *settings,
                         struct call *call)
{
    struct conduct *conduct = &campaign->conduct;
    int64_t poll_rate;
    const struct number_option numbers[] = {
        {OPTION_SPEED, QUANTITY_FACTOR, false, &settings->speed, MILLION, "60"},
        {OPTION_TIMEOUT, QUANTITY_DURATION, false, &campaign->target.access.timeout, 30 * SECOND,
         "30s"},
        {OPTION_POLL, QUANTITY_DURATION, false, &conduct->poll, SECOND, "1s"},
        {OPTION_POLL_RATE, QUANTITY_RATE, false, &poll_rate, 20 * EACH_SECOND, "20/s"},
        {OPTION_PATIENCE, QUANTITY_DURATION, true, &conduct->patience, 5 * MINUTE, "5m"},
        {OPTION_JOB_CAP, QUANTITY_COUNT, false, &conduct->max_jobs, 100000, "1000"},
        {OPTION_MAX_TIME, QUANTITY_DURATION, false, &conduct->max_time, HOUR, "2h"},
        {OPTION_MAX_IN_FLIGHT, QUANTITY_COUNT, false, &conduct->max_in_flight, 4096, "1000"},
        {OPTION_HOLD, QUANTITY_DURATION, false, &settings->ramp.hold, 10 * SECOND, "10s"},
    };
    static const char *const WAYS[] = {"list", "status"};
    const char *follow = option_value(&call->options, OPTION_FOLLOW);
    uint32_t way = follow ? names_choose(NAMES(WAYS), follow, "way to --follow", &call->error) : 0;
    if (way == NO_INDEX ||
        !options_read_numbers(&call->options, numbers, LENGTH(numbers), &call->error))
        return false;
    conduct->follows_by_status = way == 1;
    conduct->status_gap = gap_of(poll_rate);
    return campaign->target.access.timeout <= DAY || fail(&call->error, "--timeout: at most 1d");
}

static bool read_mixed_call(struct campaign *campaign, char *text, struct error *error)
{
    const char *name = strsep(&text, "=");
    if (!text)
        return fail(error, "write a call and its rate, as in list=2/s,stop=10/m");
    uint32_t kind =
        names_choose(NAMES_OF(CALL_NAMES, MEASURED_CALLS), name + strspn(name, " "), "call", error);
    int64_t rate;
    if (kind == NO_INDEX || !quantity_parse(QUANTITY_RATE, text, &rate, error))
        return false;
    campaign->conduct.mix_gaps[kind] = rate ? gap_of(rate) : 0;
    return campaign->target.api->routes[kind].method ||
           fail(error, "--api %s has no call for %s", campaign->target.api->name, CALL_NAMES[kind]);
}

static bool read_mix(struct campaign *campaign, const struct stress_settings *settings,
                     struct call *call)
{
    int64_t *gaps = campaign->conduct.mix_gaps;
    bool has_probes = settings->has_ramp && settings->ramp.axis != RAMP_RATE;
    // Even a short hold must have some of each to judge.
    gaps[CALL_SUBMIT] = has_probes ? min_i64(SECOND, max_i64(settings->ramp.hold / 4, 1)) : 0;
    gaps[CALL_STATUS] =
        settings->has_ramp ? min_i64(SECOND / 2, max_i64(settings->ramp.hold / 4, 1)) : 0;
    const word_array *lists = &call->options.values[OPTION_MIX];
    for (size_t index = 0; index < lists->count; index++)
        for (char *rest = arena_text(&call->options.arena, lists->items[index]); rest;)
            if (!read_mixed_call(campaign, strsep(&rest, ","), &call->error))
                return failed_at(&call->error, ((struct origin){"--mix", 0}));
    return (gaps[CALL_SUBMIT] > 0) == has_probes ||
           fail(&call->error,
                has_probes
                    ? "--mix: the ramp needs some submits to probe with"
                    : "--mix: submits come from the scenario, except with --ramp live or stored");
}

static bool read_level(const struct ramp *ramp, struct call *call, enum option option,
                       double *level)
{
    const char *text = option_value(&call->options, option);
    if (!text)
        return true;
    bool has_unit = ramp->axis == RAMP_RATE && strchr(text, '/');
    int64_t number = 0;
    if (!quantity_parse(has_unit                  ? QUANTITY_RATE
                        : ramp->axis == RAMP_RATE ? QUANTITY_FACTOR
                                                  : QUANTITY_COUNT,
                        text, &number, &call->error))
        return failed_at(&call->error, ((struct origin){OPTIONS[option].name, 0}));
    *level = (double)number / (double)(has_unit                  ? EACH_SECOND
                                       : ramp->axis == RAMP_RATE ? MILLION
                                                                 : 1);
    return number > 0 || fail(&call->error, "%s: give a level above 0", OPTIONS[option].name);
}

static bool read_ramp(struct stress_settings *settings, struct call *call)
{
    const struct options *options = &call->options;
    const char *axis = option_value(options, OPTION_RAMP);
    settings->has_ramp = axis;
    if (!axis)
        return options_refuse(options, TAKES(FROM) | TAKES(TO) | TAKES(HOLD), "is for --ramp",
                              &call->error);
    struct ramp *ramp = &settings->ramp;
    uint32_t chosen = names_choose(NAMES(RAMP_AXIS_NAMES), axis, "thing to --ramp", &call->error);
    if (chosen == NO_INDEX ||
        !options_refuse(options, TAKES(KEEP) | TAKES(SHARD) | TAKES(START_AT) | TAKES(UNTIL),
                        "does not go with --ramp", &call->error))
        return false;
    ramp->axis = chosen;
    ramp->to = INFINITY;
    if (!read_level(ramp, call, OPTION_TO, &ramp->to))
        return false;
    ramp->from = fmin(ramp->axis == RAMP_RATE ? 1 : 8, ramp->to);
    return read_level(ramp, call, OPTION_FROM, &ramp->from) &&
           (ramp->from <= ramp->to || fail(&call->error, "--from is above --to"));
}

static bool read_start(struct campaign *campaign, struct call *call)
{
    const char *part = option_value(&call->options, OPTION_SHARD);
    const char *text = option_value(&call->options, OPTION_START_AT);
    struct shard shard = {0, 1};
    if (part && !shard_parse(part, &shard, &call->error))
        return false;
    campaign->shard = shard.index;
    campaign->shards = shard.count;
    if (!text && shard.count > 1)
        warn(&call->warnings, "without --start-at, each shard starts when it is ready");
    if (!text)
        return true;
    if (date_parse(text, DATE_ORDER_UNKNOWN, &campaign->start_at) != DATE_READ &&
        (!quantity_parse(QUANTITY_DURATION, text, &campaign->start_at, &call->error) ||
         campaign->start_at < UNIX_TIME_FROM))
        return fail(&call->error, "--start-at: give seconds since 1970, as from `date +%%s -d '+1 "
                                  "min'`, or a date such as 2030-01-31T18:00:00Z");
    double ahead = in_seconds(campaign->start_at - clock_of(CLOCK_REALTIME));
    return ahead >= 0 ||
           fail(&call->error, "--start-at: that was %s ago; a date without an offset is UTC",
                human_duration(-ahead).text);
}

bool stress_options_read(struct campaign *campaign, struct stress_settings *settings,
                         struct call *call)
{
    const word_array *goals = &call->options.values[OPTION_GOAL];
    campaign->warnings = &call->warnings;
    campaign->keeps = option_given(&call->options, OPTION_KEEP);
    if (!target_read(&campaign->target, call) || !read_conduct(campaign, settings, call) ||
        !read_ramp(settings, call) || !read_mix(campaign, settings, call) ||
        !read_start(campaign, call))
        return false;
    bool has_starts = settings->has_ramp && settings->ramp.axis == RAMP_RATE;
    if (!verdict_parse_goals(&campaign->goals, goals->items, goals->count, has_starts,
                             &call->options.arena, &call->error))
        return false;
    if (settings->has_ramp && !ramp_check(&settings->ramp, &campaign->conduct, &call->error))
        return false;
    if (settings->has_ramp && goals->count == 0)
        campaign->goals = ramp_usual_goals(settings->ramp.axis, &call->options.arena);
    return true;
}
