#include "workloads/synthetic/arrivals.h"

#include <gsl/gsl_randist.h>
#include <math.h>

#include "base/util/sort.h"
#include "workloads/model/workload.h"

// The stream builder refuses a job past DURATION_MAX, so the clock only has to avoid overflow.
#define MAX_CLOCK_TIME (2 * DURATION_MAX)

static const struct value_type RATE = {"poisson", .example = "30/h", .quantity = QUANTITY_RATE,
                                       .positive = true};
static const struct value_type EVERY = {"every", .example = "10m", .quantity = QUANTITY_DURATION};
static const struct value_type SIZE = {"size", .example = "200", .quantity = QUANTITY_COUNT,
                                       .positive = true};
static const struct value_type OVER = {"over", .example = "30s", .quantity = QUANTITY_DURATION};

// Reading.

static bool read_burst(struct arrivals *arrivals, const struct doc *map, struct arena *arena,
                       struct error *error)
{
    static const char *const KEYS[] = {"size", "every", "over"};

    if (!doc_expect(map, DOC_MAP, "burst", "{size: 200, every: 6h, over: 30s}", error))
        return false;
    if (!doc_check_keys(map, NAMES(KEYS), "key of a burst,", error))
        return false;

    arrivals->kind = ARRIVE_BURST;
    arrivals->has_size = doc_get(map, "size") != NULL;
    arrivals->repeats = doc_get(map, "every") != NULL;
    if (arrivals->repeats && !arrivals->has_size)
        return fail_at(error, map->origin, "bursts that repeat need a `size`, such as 200");

    if (!distribution_read_if_given(&arrivals->size, &SIZE, map, arena, error))
        return false;
    if (!distribution_read_if_given(&arrivals->every, &EVERY, map, arena, error))
        return false;
    return distribution_read_if_given(&arrivals->over, &OVER, map, arena, error);
}

// Reads `poisson` or `every`, and the daily cycle that either may have.
static bool read_single_arrivals(struct arrivals *arrivals, const struct doc *map,
                                 struct arena *arena, struct error *error)
{
    arrivals->repeats = true;

    const struct doc *daily = doc_get(map, "daily");
    arrivals->has_daily_cycle = daily != NULL;
    if (daily && !diurnal_read(&arrivals->daily_cycle, daily, error))
        return false;

    const struct doc *rate = doc_get(map, "poisson");
    if (rate) {
        arrivals->kind = ARRIVE_POISSON;
        return distribution_read(&arrivals->rate, &RATE, rate, arena, error);
    }
    arrivals->kind = ARRIVE_EVERY;
    return distribution_read(&arrivals->every, &EVERY, doc_get(map, "every"), arena, error);
}

bool arrivals_read(struct arrivals *arrivals, const struct doc *doc, struct arena *arena,
                   struct error *error)
{
    static const char *const KEYS[] = {"poisson", "every", "burst", "daily"};

    *arrivals = (struct arrivals){.kind = ARRIVE_AT_ONCE};
    if (!doc)
        return true;
    if (!doc_expect(doc, DOC_MAP, "arrivals", "{poisson: 30/h}", error))
        return false;
    if (!doc_check_keys(doc, NAMES(KEYS), "key of `arrivals`,", error))
        return false;
    arrivals->origin = doc->origin;

    const struct doc *daily = doc_get(doc, "daily");
    size_t process_count = daily ? doc->count - 1 : doc->count;
    if (process_count != 1)
        return fail_at(error, doc->origin,
                       "arrivals needs exactly one of poisson, every and burst");

    const struct doc *burst = doc_get(doc, "burst");
    if (!burst)
        return read_single_arrivals(arrivals, doc, arena, error);
    if (daily)
        return fail_at(error, daily->origin, "daily goes with poisson or every, not burst");
    return read_burst(arrivals, burst, arena, error);
}

// A rate is in millionths of a job a day.
static double mean_gap_at(double rate)
{
    return (double)DAY * MILLION / rate;
}

static double typical_gap(const struct arrivals *arrivals)
{
    if (arrivals->kind == ARRIVE_POISSON)
        return mean_gap_at(distribution_typical(&arrivals->rate));
    return distribution_typical(&arrivals->every);
}

double arrivals_expected(const struct arrivals *arrivals, int64_t period)
{
    double jobs_at_a_time = 1;
    if (arrivals->has_size)
        jobs_at_a_time = distribution_typical(&arrivals->size);
    if (!arrivals->repeats)
        return jobs_at_a_time;

    double gap = typical_gap(arrivals);
    if (gap <= 0)
        return INFINITY;
    return jobs_at_a_time * ceil((double)period / gap);
}

// The clock.

// Growth shortens the gaps between single jobs. Bursts keep their gaps, and grow in size instead.
static int64_t draw_gap(struct arrival_clock *clock)
{
    if (clock->arrivals->kind == ARRIVE_POISSON) {
        double gap = gsl_ran_exponential(clock->generator, clock->mean_gap);
        return llround(fmin(gap, MAX_CLOCK_TIME));
    }

    int64_t gap = sampler_draw(&clock->every).number;
    if (clock->arrivals->kind == ARRIVE_EVERY && clock->growth != 1)
        return llround((double)gap / clock->growth);
    return gap;
}

static void advance_by_gap(struct arrival_clock *clock)
{
    int64_t gap = draw_gap(clock);
    clock->next = min_i64(clock->next + gap, MAX_CLOCK_TIME);
}

void arrival_clock_init(struct arrival_clock *clock, const struct arrivals *arrivals,
                        struct rng_streams *rngs, int64_t count, int64_t period, double growth)
{
    *clock = (struct arrival_clock){
        .arrivals = arrivals,
        .period = period,
        .growth = growth,
        .jobs_left = NEVER,
        .every = sampler_init(&arrivals->every, rngs, "arrivals.every"),
        .size = sampler_init(&arrivals->size, rngs, "arrivals.size"),
        .over = sampler_init(&arrivals->over, rngs, "arrivals.over"),
        .burst_remainder = 0.5, // so that the total of the bursts is rounded to the nearest job
    };
    if (count != NEVER)
        clock->jobs_left = llround((double)count * growth);
    if (arrivals->kind == ARRIVE_POISSON || arrivals->kind == ARRIVE_BURST)
        clock->generator = rng_streams_open(rngs, "arrivals");

    // The other processes begin at time 0, but a Poisson process has a gap before its first job.
    if (arrivals->kind == ARRIVE_POISSON) {
        struct sampler rate_sampler = sampler_init(&arrivals->rate, rngs, "arrivals.poisson");
        double rate = (double)sampler_draw(&rate_sampler).number;
        clock->mean_gap = mean_gap_at(rate) / growth;
        advance_by_gap(clock);
    }
}

void arrival_clock_free(struct arrival_clock *clock)
{
    array_free(&clock->burst);
}

static int64_t draw_burst_size(struct arrival_clock *clock)
{
    if (!clock->arrivals->has_size)
        return clock->jobs_left;

    // Fractions of a job carry over, so that small bursts grow too.
    double size = (double)sampler_draw(&clock->size).number * clock->growth;
    double whole_jobs;
    clock->burst_remainder = modf(size + clock->burst_remainder, &whole_jobs);
    return min_i64((int64_t)whole_jobs, clock->jobs_left);
}

static void draw_burst(struct arrival_clock *clock)
{
    // One job over the limit is enough for the stream builder to refuse the workload.
    int64_t size = draw_burst_size(clock);
    size = min_i64(size, WORKLOAD_MAX_JOBS + 1);

    double spread = (double)sampler_draw(&clock->over).number;
    for (int64_t job = 0; job < size; job++) {
        int64_t delay = llround(gsl_rng_uniform(clock->generator) * spread);
        array_push(&clock->burst, clock->next + delay);
    }
    sort_i64_descending(clock->burst.items, clock->burst.count);

    if (clock->arrivals->repeats) {
        advance_by_gap(clock);
        clock->covered = min_i64(clock->next, clock->period);
    } else {
        clock->next = NEVER;
    }
}

static int64_t next_in_burst(struct arrival_clock *clock)
{
    // Under a low load, a burst may have no job at all.
    while (clock->burst.count == 0 && clock->next < clock->period)
        draw_burst(clock);
    if (clock->burst.count == 0)
        return NEVER;
    return array_pop(&clock->burst);
}

// The time of the next job, where the daily cycle puts it.
static int64_t next_with_cycle(const struct arrival_clock *clock)
{
    if (!clock->arrivals->has_daily_cycle)
        return clock->next;
    return diurnal_apply(&clock->arrivals->daily_cycle, clock->time_of_day, clock->next);
}

static int64_t next_single(struct arrival_clock *clock)
{
    int64_t time = next_with_cycle(clock);
    if (time >= clock->period) {
        clock->covered = clock->period;
        return NEVER;
    }

    // With `every`, a job also stands for the gap after it: ten jobs a minute apart fill 10m.
    advance_by_gap(clock);
    if (clock->arrivals->kind == ARRIVE_EVERY)
        clock->covered = min_i64(next_with_cycle(clock), clock->period);
    return time;
}

int64_t arrival_clock_next(struct arrival_clock *clock)
{
    if (clock->jobs_left == 0)
        return NEVER;

    int64_t time;
    if (clock->arrivals->kind == ARRIVE_AT_ONCE)
        time = 0;
    else if (clock->arrivals->kind == ARRIVE_BURST)
        time = next_in_burst(clock);
    else
        time = next_single(clock);

    if (clock->jobs_left != NEVER)
        clock->jobs_left--;
    return time;
}
