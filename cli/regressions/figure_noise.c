// The noise is the largest of three: the spread within the two results, the spread of their
// peers, and a floor below which no change matters. A burst without peers gets an allowance in
// place of their spread.
#include "cli/regressions/figure_noise.h"

#include <math.h>
#include <string.h>

#include "base/metrics/noise.h"
#include "base/util/memory.h"
#include "base/util/numbers.h"
#include "base/util/strings.h"
#include "cli/regressions/stretches.h"
#include "cli/summary/words.h"

// In seconds. A machine that does anything else delays a process by so much now and then.
#define LATENCY_FLOOR 0.01

// In seconds. A busy machine may hold a head up for so long.
#define HEAD_STALL 1.0

// A simulated wait has to change by this fraction of the mean run time, or else by a minute.
#define WAIT_FLOOR_FRACTION 0.01
#define MAX_WAIT_FLOOR 60

// Any other figure has no natural floor, and needs one only so that 0 has a logarithm.
#define RELATIVE_FLOOR 0.01
#define MIN_FLOOR 1e-9

// Keeps the noise finite: e to this power is over a million million.
#define MAX_LOG_BOUND 30

enum {
    MIN_STRETCHES = 3,

    // A queue remembers its past for long, so a simulation's stretches must be long too.
    MAX_STRETCHES_OF_RUN = 10,
};

static const struct noise UNKNOWN = {.size = NAN, .source = "unknown"};

struct assessment {
    const struct contrast *contrast;
    const char *name;
    double baseline;
    double value;
    double floor;
};

// A stall makes at most a third of the calls late, so its length says little about their median.
// But it may delay all the jobs of a queue.
static double lag_in(const struct saved_result *result, const char *name)
{
    bool is_median_latency = starts_with(name, "requests.") && strstr(name, ".p50") != NULL;
    if (is_median_latency && text_is(result->summary, "generator.pace", "stalled"))
        return saved_result_figure(result, "generator.lag.p50");
    return saved_result_figure(result, "generator.lag.p99");
}

// A part of the generator's lag is in every latency. That is the head's doing only if the cap on
// requests in flight held the generator back.
static double timing_error(const struct saved_result *result, const char *name)
{
    double error = 0;
    if (!(figure_get(result->summary, "generator.held_back") > 0))
        error += fmax(lag_in(result, name), 0);

    // A wait begins at a known time, but both ends of a stage are learnt from the head.
    double polling_error = fmax(saved_result_figure(result, "polling.error.p95"), 0);
    if (starts_with(name, "time_to_running."))
        error += polling_error;
    else if (starts_with(name, "stages."))
        error += 2 * polling_error;
    return error;
}

static double floor_of(const struct assessment *assessment)
{
    const struct saved_result *baseline = assessment->contrast->baseline;
    if (figure_unit_of(assessment->name) != FIGURE_SECONDS)
        return RELATIVE_FLOOR * fmax(fabs(assessment->baseline), fabs(assessment->value));

    if (baseline->kind != RESULT_OF_RUN)
        return LATENCY_FLOOR + timing_error(baseline, assessment->name) +
               timing_error(assessment->contrast->result, assessment->name);

    double run_time = saved_result_figure(baseline, "turnaround.mean") -
                      saved_result_figure(baseline, "wait.mean");
    return fmin(WAIT_FLOOR_FRACTION * run_time, MAX_WAIT_FLOOR);
}

static double log_of(const struct assessment *assessment, double value)
{
    return log(fabs(value) + assessment->floor);
}

// From a bound on the difference of the logarithms.
static struct noise noise_of_log(const struct assessment *assessment, double bound,
                                 const char *source)
{
    bound = fmin(bound, MAX_LOG_BOUND);
    if (assessment->contrast->figure.better == BETTER_HIGHER)
        bound = -bound;
    double size = (fabs(assessment->baseline) + assessment->floor) * fabs(expm1(bound));
    return (struct noise){.size = size, .source = source};
}

static struct noise noise_of_error(const struct assessment *assessment, struct log_error error,
                                   const char *source)
{
    return noise_of_log(assessment, log_error_bound(error, assessment->contrast->probability),
                        source);
}

// Of two estimates, the larger that is known.
static struct noise larger(struct noise one, struct noise other)
{
    if (isnan(one.size) || other.size > one.size)
        return other;
    return one;
}

static double replications_of(const struct saved_result *result)
{
    return fmin(fmax(figure_get(result->summary, "replications"), 1), UINT32_MAX);
}

// It has no degrees of freedom if the result has no interval.
static struct log_error error_of_mean(const struct assessment *assessment,
                                      const struct saved_result *result)
{
    double half_width = half_width_of(result->summary, assessment->name);
    if (!(half_width >= 0) || replications_of(result) < 2)
        return (struct log_error){0};

    double mean = fabs(saved_result_figure(result, assessment->name)) + assessment->floor;
    struct log_error error =
        log_error_of_interval(mean, half_width, (size_t)replications_of(result));
    error.size = fmin(error.size, MAX_LOG_BOUND);
    return error;
}

static struct noise by_replications(const struct assessment *assessment)
{
    const struct contrast *contrast = assessment->contrast;
    struct log_error of_baseline = error_of_mean(assessment, contrast->baseline);
    struct log_error of_result = error_of_mean(assessment, contrast->result);
    if (of_baseline.degrees_of_freedom > 0 && of_result.degrees_of_freedom > 0)
        return noise_of_error(assessment, log_error_join(of_baseline, of_result), "replications");

    // A single run is taken to vary as much as one replication of the other result.
    struct log_error error = of_baseline.degrees_of_freedom > 0 ? of_baseline : of_result;
    if (error.degrees_of_freedom == 0)
        return UNKNOWN;
    error.size *= sqrt(error.degrees_of_freedom + 2);
    return noise_of_error(assessment, error, "replications");
}

// The lengths of the tails say roughly how far a statistic of so many values can move.
static struct noise by_percentiles(const struct assessment *assessment, size_t stretches)
{
    const struct saved_result *both[] = {assessment->contrast->baseline,
                                         assessment->contrast->result};
    int length = (int)(strrchr(assessment->name, '.') - assessment->name);
    struct log_error error = {.degrees_of_freedom = (double)stretches - 1};
    for (size_t index = 0; index < LENGTH(both); index++) {
        double p50 =
            saved_result_figure(both[index], phrase_of("%.*s.p50", length, assessment->name).text);
        double p95 =
            saved_result_figure(both[index], phrase_of("%.*s.p95", length, assessment->name).text);
        double tail = log_of(assessment, p95) - log_of(assessment, p50);
        error.size = hypot(error.size, tail / sqrt((double)stretches));
    }

    if (isnan(error.size))
        return UNKNOWN;
    return noise_of_error(assessment, error, "percentiles");
}

static bool read_stretches(const struct saved_result *result, const char *name, size_t count,
                           double *by_stretch, struct warnings *warnings)
{
    if (stretches_read(result, name, count, by_stretch))
        return true;
    warn(warnings,
         "a CSV file of %s is missing, or does not agree with its summary.json; so less is known "
         "of its noise",
         result->name);
    return false;
}

// Like stretches are set against each other, since both tests may well slow down as they go on.
static struct noise by_stretches(const struct assessment *assessment, struct warnings *warnings)
{
    const struct contrast *contrast = assessment->contrast;
    const char *name = assessment->name;
    bool is_run = contrast->result->kind == RESULT_OF_RUN;
    size_t count = (size_t)min_i64(min_i64((int64_t)stretches_value_count(contrast->baseline, name),
                                           (int64_t)stretches_value_count(contrast->result, name)),
                                   is_run ? MAX_STRETCHES_OF_RUN : MAX_STRETCHES);
    if (count < MIN_STRETCHES)
        return UNKNOWN;

    double before[MAX_STRETCHES];
    double after[MAX_STRETCHES];
    if (!read_stretches(contrast->baseline, name, count, before, warnings) ||
        !read_stretches(contrast->result, name, count, after, warnings))
        return is_run ? UNKNOWN : by_percentiles(assessment, count);

    double differences[MAX_STRETCHES];
    for (size_t index = 0; index < count; index++)
        differences[index] = log_of(assessment, after[index]) - log_of(assessment, before[index]);

    // Whatever the whole figure has changed beyond the mean of its stretches is down to a few.
    double common;
    struct log_error error = log_error_of_differences(differences, count, &common);
    double whole = log_of(assessment, assessment->value) - log_of(assessment, assessment->baseline);
    double uncommon = fmax(fabs(whole) - common * copysign(1, whole), 0);
    return noise_of_log(assessment, log_error_bound(error, contrast->probability) + uncommon,
                        is_run ? "jobs" : "requests");
}

static struct noise by_counting(const struct assessment *assessment)
{
    double baseline = fabs(assessment->baseline);
    double bound = count_bound(baseline, assessment->contrast->probability);
    return (struct noise){.size = bound - baseline, .source = "counts"};
}

// A limit lies between the highest level that held and the lowest that did not. A ramp that ended
// for any other reason shows only that the limit is at least so high.
static struct noise by_steps(const struct assessment *assessment)
{
    const struct saved_result *result = assessment->contrast->result;
    double failed_at = saved_result_figure(result, "ramp.failed_at");
    if (isnan(failed_at) || summary_is_void(result->summary))
        return UNKNOWN;

    // A level that held in the baseline and fails now is beyond the noise.
    double gap = fabs(failed_at - assessment->value);
    return (struct noise){.size = gap * (1 - MIN_FLOOR), .source = "steps"};
}

// Whether a second run of either simulation, like the other, could give nothing else.
static bool are_exact(const struct contrast *contrast)
{
    const json_t *before = contrast->baseline->summary;
    const json_t *after = contrast->result->summary;
    if (!flag_is_set(before, "random") && !flag_is_set(after, "random"))
        return true;
    return replications_of(contrast->baseline) == 1 && replications_of(contrast->result) == 1 &&
           figure_get(before, "seed") == figure_get(after, "seed");
}

static struct noise within_runs(const struct assessment *assessment, struct warnings *warnings)
{
    if (are_exact(assessment->contrast))
        return (struct noise){.source = "exact"};

    // The few events that replications happen to lack would otherwise have no spread.
    struct noise noise = by_replications(assessment);
    if (assessment->contrast->figure.variation == VARIES_AS_COUNT && !isnan(noise.size))
        return larger(noise, by_counting(assessment));
    if (!isnan(noise.size))
        return noise;
    return by_stretches(assessment, warnings);
}

static struct noise within_results(const struct assessment *assessment, struct warnings *warnings)
{
    enum variation variation = assessment->contrast->figure.variation;
    if (assessment->contrast->result->kind == RESULT_OF_RUN)
        return within_runs(assessment, warnings);
    if (variation == VARIES_AS_COUNT)
        return by_counting(assessment);
    if (variation == VARIES_AS_LIMIT)
        return by_steps(assessment);
    return by_stretches(assessment, warnings);
}

static struct noise among_peers(const struct assessment *assessment)
{
    const struct contrast *contrast = assessment->contrast;
    double *logs = memory_zeroed(contrast->peer_count, sizeof *logs);
    size_t count = 0;
    for (size_t index = 0; index < contrast->peer_count; index++) {
        double value = saved_result_figure(contrast->peers[index], assessment->name);
        if (!isnan(value) && !summary_is_void(contrast->peers[index]->summary)) {
            logs[count] = log_of(assessment, value);
            count++;
        }
    }

    struct noise noise = UNKNOWN;
    if (count >= MIN_SERIES_LENGTH) {
        // A median has about pi / 2 times the variance of a mean.
        struct log_error error = log_error_of_series(logs, count);
        error.size *= sqrt(1 + fmin(M_PI_2 / (double)contrast->baseline_count, 1));
        noise = noise_of_error(assessment, error, "results");
    }
    free(logs);
    return noise;
}

// If most of a test's jobs wait in the head together, a slow moment delays them all, and the
// stretches do not show that. So this allows for a head that is half as fast, and stalls once.
static struct noise of_burst(const struct assessment *assessment)
{
    const struct saved_result *baseline = assessment->contrast->baseline;
    if (baseline->kind != RESULT_OF_STRESS || figure_unit_of(assessment->name) != FIGURE_SECONDS)
        return UNKNOWN;

    double wait = saved_result_figure(baseline, "time_to_running.p50");
    bool is_burst = saved_result_figure(baseline, "sending_time") < MIN_STRETCHES * wait;
    if (!is_burst)
        return UNKNOWN;

    // The time that jobs lose may show in any one of their stages.
    double slowing = assessment->baseline;
    if (!starts_with(assessment->name, "requests."))
        slowing = fmax(slowing, saved_result_figure(baseline, "time_to_running.p95"));
    return (struct noise){.size = slowing + fmin(wait, HEAD_STALL), .source = "burst"};
}

struct noise figure_noise_of(const struct contrast *contrast, struct warnings *warnings)
{
    enum variation variation = contrast->figure.variation;
    if (variation == VARIES_NEVER)
        return (struct noise){.source = "none"};

    struct assessment assessment = {
        .contrast = contrast,
        .name = contrast->figure.name,
        .baseline = saved_result_figure(contrast->baseline, contrast->figure.name),
        .value = saved_result_figure(contrast->result, contrast->figure.name),
    };
    assessment.floor = fmax(floor_of(&assessment), MIN_FLOOR);

    // No spread of other ramps can make up for a ramp that did not find its limit.
    struct noise noise = within_results(&assessment, warnings);
    if (variation == VARIES_AS_LIMIT && isnan(noise.size))
        return noise;

    struct noise between_results = among_peers(&assessment);
    if (isnan(between_results.size) && !isnan(noise.size))
        between_results = of_burst(&assessment);

    noise = larger(noise, between_results);
    if (isnan(noise.size) || figure_unit_of(assessment.name) != FIGURE_SECONDS)
        return noise;

    // An exact change keeps that name, since it is what the reader needs to know.
    const char *source = strcmp(noise.source, "exact") == 0 ? noise.source : "floor";
    return larger(noise, (struct noise){.size = assessment.floor, .source = source});
}
