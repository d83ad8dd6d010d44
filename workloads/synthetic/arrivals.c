#include "workloads/synthetic/arrivals.h"

#include <gsl/gsl_randist.h>
#include <math.h>

#include "workloads/model/workload.h"

static const struct value_type RATE = {"poisson", "30/h", QUANTITY_RATE, .positive = true};
static const struct value_type EVERY = {"every", "10m", .quantity = QUANTITY_DURATION};
static const struct value_type SIZE = {"size", "200", QUANTITY_COUNT, .positive = true};
static const struct value_type OVER = {"over", "30s", .quantity = QUANTITY_DURATION};

static bool read_burst(struct arrivals *arrivals, const struct doc *map, struct arena *arena,
                       struct error *error)
{
    static const char *const KEYS[] = {"size", "every", "over"};
    if (!doc_expect(map, DOC_MAP, "burst", "{size: 200, every: 6h, over: 30s}", error) ||
        !doc_check_keys(map, NAMES(KEYS), "key of a burst,", error))
        return false;
    const struct doc *size = doc_get(map, "size");
    const struct doc *every = doc_get(map, "every");
    const struct doc *over = doc_get(map, "over");
    arrivals->has_size = size;
    arrivals->repeats = every;
    if (every && !size)
        return fail_at(error, map->origin, "bursts that repeat need a `size`, such as 200");
    return (!size || distribution_read(&arrivals->size, &SIZE, size, arena, error)) &&
           (!every || distribution_read(&arrivals->every, &EVERY, every, arena, error)) &&
           (!over || distribution_read(&arrivals->over, &OVER, over, arena, error));
}

bool arrivals_read(struct arrivals *arrivals, const struct doc *doc, struct arena *arena,
                   struct error *error)
{
    static const char *const KEYS[] = {
        [ARRIVE_POISSON] = "poisson", [ARRIVE_EVERY] = "every", [ARRIVE_BURST] = "burst", "daily"};
    *arrivals = (struct arrivals){.kind = ARRIVE_AT_ONCE};
    if (!doc)
        return true;
    if (!doc_expect(doc, DOC_MAP, "arrivals", "{poisson: 30/h}", error) ||
        !doc_check_keys(doc, NAMES(KEYS), "key of `arrivals`,", error))
        return false;
    const struct doc *daily = doc_get(doc, "daily");
    if (doc->count != 1U + (daily != NULL))
        return fail_at(error, doc->origin,
                       "arrivals needs exactly one of poisson, every and burst");
    const struct doc_item *item = &doc->items[strcmp(doc->items[0].key, "daily") == 0];
    arrivals->kind = names_find(NAMES(KEYS), item->key);
    arrivals->origin = doc->origin;
    arrivals->has_rhythm = daily;
    if (arrivals->kind == ARRIVE_BURST)
        return daily ? fail_at(error, daily->origin, "daily goes with poisson or every, not burst")
                     : read_burst(arrivals, item->value, arena, error);
    arrivals->repeats = true;
    if (daily && !rhythm_read(&arrivals->rhythm, daily, error))
        return false;
    return arrivals->kind == ARRIVE_POISSON
               ? distribution_read(&arrivals->rate, &RATE, item->value, arena, error)
               : distribution_read(&arrivals->every, &EVERY, item->value, arena, error);
}

static double gap_at(double rate)
{
    return (double)DAY * MILLION / rate;
}

double arrivals_expected(const struct arrivals *arrivals, int64_t period)
{
    double size = arrivals->has_size ? distribution_typical(&arrivals->size) : 1;
    if (!arrivals->repeats)
        return size;
    double gap = arrivals->kind == ARRIVE_POISSON ? gap_at(distribution_typical(&arrivals->rate))
                                                  : distribution_typical(&arrivals->every);
    return gap > 0 ? size * ceil((double)period / gap) : INFINITY;
}

// Past DURATION_MAX the builder refuses the job, so the clock need only stay clear of overflow.
static void step(struct arrival_clock *clock)
{
    int64_t gap = 0;
    if (clock->arrivals->kind == ARRIVE_POISSON)
        gap = llround(
            fmin(gsl_ran_exponential(clock->generator, clock->mean_gap), 2.0 * DURATION_MAX));
    else
        gap = sampler_draw(&clock->every).number;
    if (clock->arrivals->kind == ARRIVE_EVERY && clock->growth != 1)
        gap = llround((double)gap / clock->growth);
    clock->next = min_i64(clock->next + gap, 2 * DURATION_MAX);
}

void arrival_clock_init(struct arrival_clock *clock, const struct arrivals *arrivals,
                        struct rng_streams *rngs, int64_t count, int64_t period, double growth)
{
    *clock = (struct arrival_clock){
        .arrivals = arrivals,
        .jobs_left = count == NEVER ? NEVER : llround((double)count * growth),
        .growth = growth,
        .burst_remainder = 0.5,
        .period = period,
        .every = sampler_of(&arrivals->every, rngs, "arrivals.every"),
        .size = sampler_of(&arrivals->size, rngs, "arrivals.size"),
        .over = sampler_of(&arrivals->over, rngs, "arrivals.over"),
    };
    if (arrivals->kind == ARRIVE_POISSON || arrivals->kind == ARRIVE_BURST)
        clock->generator = rng_streams_open(rngs, "arrivals");
    if (arrivals->kind == ARRIVE_POISSON) {
        struct sampler rate = sampler_of(&arrivals->rate, rngs, "arrivals.poisson");
        clock->mean_gap = gap_at((double)sampler_draw(&rate).number) / growth;
        step(clock);
    }
}

void arrival_clock_free(struct arrival_clock *clock)
{
    array_free(&clock->burst);
}

static int latest_first(const void *a, const void *b)
{
    return compare_i64(*(const int64_t *)b, *(const int64_t *)a);
}

// Fractions of a job carry over, so that small bursts grow too.
static int64_t draw_burst_size(struct arrival_clock *clock)
{
    double size = (double)sampler_draw(&clock->size).number * clock->growth;
    clock->burst_remainder = modf(size + clock->burst_remainder, &size);
    return (int64_t)size;
}

static void draw_burst(struct arrival_clock *clock)
{
    const struct arrivals *arrivals = clock->arrivals;
    int64_t size = arrivals->has_size ? draw_burst_size(clock) : clock->jobs_left;
    size = min_i64(min_i64(size, clock->jobs_left), WORKLOAD_MAX_JOBS + 1);
    double over = (double)sampler_draw(&clock->over).number;
    for (int64_t job = 0; job < size; job++)
        array_push(&clock->burst, clock->next + llround(gsl_rng_uniform(clock->generator) * over));
    if (size > 1)
        qsort(clock->burst.items, clock->burst.count, sizeof *clock->burst.items, latest_first);
    if (arrivals->repeats) {
        step(clock);
        clock->covered = min_i64(clock->next, clock->period);
    } else {
        clock->next = NEVER;
    }
}

static int64_t next_of_burst(struct arrival_clock *clock)
{
    if (clock->burst.count == 0 && clock->next < clock->period)
        draw_burst(clock);
    return clock->burst.count > 0 ? array_pop(&clock->burst) : NEVER;
}

static int64_t on_the_day(const struct arrival_clock *clock, int64_t time)
{
    return clock->arrivals->has_rhythm
               ? rhythm_apply(&clock->arrivals->rhythm, clock->time_of_day, time)
               : time;
}

static int64_t next_single(struct arrival_clock *clock)
{
    int64_t time = on_the_day(clock, clock->next);
    if (time >= clock->period) {
        clock->covered = clock->period;
        return NEVER;
    }
    step(clock);
    if (clock->arrivals->kind == ARRIVE_EVERY)
        clock->covered = min_i64(on_the_day(clock, clock->next), clock->period);
    return time;
}

int64_t arrival_clock_next(struct arrival_clock *clock)
{
    if (clock->jobs_left == 0)
        return NEVER;
    enum arrival_kind kind = clock->arrivals->kind;
    int64_t time = kind == ARRIVE_AT_ONCE ? 0
                   : kind == ARRIVE_BURST ? next_of_burst(clock)
                                          : next_single(clock);
    clock->jobs_left -= clock->jobs_left != NEVER;
    return time;
}
