#include "sim/prediction/past_errors.h"

#include "base/util/sort.h"
#include "sim/prediction/bounded_run.h"
#include "sim/prediction/sampling.h"

enum {
    MAX_MOMENTS = 400,

    // If the work does not allow for simulating so many moments, none is simulated. The first few
    // may take more than their share, in case they are unusual.
    MIN_SIMULATED_MOMENTS = 40,
    SPARE_MOMENTS = 5,

    // What it takes to rebuild a state, in the units of bounded_run.h.
    PAST_JOBS_PER_WORK = 50,
    PRESENT_JOBS_PER_WORK = 10,

    // Until so many jobs have been submitted, there is too little to draw run times from.
    FIRST_JOBS = 20,

    // A job's neighbours are the most alike cases: about one for so many, within these bounds.
    CASES_PER_NEIGHBOUR = 20,
    MIN_NEIGHBOURS = 20,
    MAX_NEIGHBOURS = 60,
};

// A case says nothing of a job whose main feature is some 20 times as great, or as small.
#define MAX_MAIN_DIFFERENCE 3.0F

// Where the simulated waits hardly varied, this keeps the slope near 1.
#define SLOPE_PRIOR 0.1

static struct past_case case_of(const struct queue_state *state, uint32_t job,
                                struct situation situation, int64_t simulated_start)
{
    const struct past *past = state->past;
    const struct past_job *real = &past->jobs.items[state->jobs.items[job].past_job];
    int64_t wait_end = min_i64(past_job_wait_end(real), past->to);

    situation.features[FEATURE_SIMULATED_WAIT] = log_of_time(simulated_start);
    return (struct past_case){.situation = situation,
                              .real_wait = log_of_time(wait_end - state->moment),
                              .is_censored = real->start == NEVER};
}

struct collector {
    const struct past *past;
    const struct sim_config *site;
    int64_t site_moment;
    int64_t max_work;

    int64_t work;
    struct past_errors errors;
};

static void add_moment(struct collector *collector, size_t last_job)
{
    struct queue_state state;
    queue_state_of_past(&state, collector->past, last_job);
    collector->work +=
        (int64_t)(last_job / PAST_JOBS_PER_WORK + state.jobs.count / PRESENT_JOBS_PER_WORK);

    uint32_t jobs[MAX_SAMPLED_JOBS];
    int64_t starts[MAX_SAMPLED_JOBS] = {0};
    size_t count = sample_waiting_jobs(&state, jobs);
    struct past_errors *errors = &collector->errors;
    if (errors->is_simulated) {
        struct bounded_run run = {.jobs = jobs, .job_count = count, .starts = starts};
        int64_t max_work = collector->max_work * SPARE_MOMENTS / MIN_SIMULATED_MOMENTS;
        queue_state_add_run(&state, collector->site, collector->site_moment);
        bounded_run_replicate(&run, &state, (uint32_t)errors->moments, max_work);
        collector->work += run.work;
    }

    struct situation *situations = situations_of(&state, jobs, count);
    for (size_t index = 0; index < count; index++)
        if (starts[index] < UNREACHED)
            array_push(&errors->cases,
                       case_of(&state, jobs[index], situations[index], starts[index]));
    errors->moments++;

    free(situations);
    queue_state_free(&state);
}

// Whether simulating has taken so much work that too few moments will be reached.
static bool is_too_slow(const struct collector *collector)
{
    int64_t moments = (int64_t)collector->errors.moments;
    if (!collector->errors.is_simulated || moments >= MIN_SIMULATED_MOMENTS)
        return false;

    int64_t share = collector->max_work / (MIN_SIMULATED_MOMENTS + SPARE_MOMENTS);
    return collector->work > share * (moments + SPARE_MOMENTS);
}

static void add_moments(struct collector *collector)
{
    const struct past *past = collector->past;
    size_t first = past_submitted_by(past, past->from) + FIRST_JOBS;
    size_t end = past->jobs.count;
    if (!past->has_waits || first >= end)
        return;

    size_t wanted = end - first < MAX_MOMENTS ? end - first : MAX_MOMENTS;
    for (size_t moment = 0; moment < wanted; moment++) {
        if (collector->work >= collector->max_work || is_too_slow(collector))
            return;
        add_moment(collector, sampled_job(moment, wanted, first, end));
    }
}

// The feature with which the real wait is expected to grow.
static enum feature main_feature(const struct past_errors *errors)
{
    return errors->is_simulated ? FEATURE_SIMULATED_WAIT : FEATURE_JOBS_AHEAD;
}

// By least squares.
static float fit_slope(const struct past_errors *errors)
{
    double count = (double)errors->cases.count;
    double simulated = 0;
    double real = 0;
    double squares = 0;
    double products = 0;
    for (size_t index = 0; index < errors->cases.count; index++) {
        const struct past_case *one = &errors->cases.items[index];
        double wait = one->situation.features[main_feature(errors)];
        simulated += wait / count;
        real += one->real_wait / count;
        squares += wait * wait / count;
        products += wait * one->real_wait / count;
    }

    double covariance = products - simulated * real;
    double variance = squares - simulated * simulated;
    return (float)fmin(fmax((covariance + SLOPE_PRIOR) / (variance + SLOPE_PRIOR), 0), 1);
}

struct past_errors past_errors_collect(const struct past *past, const struct sim_config *site,
                                       int64_t site_moment, int64_t max_work)
{
    struct collector collector = {.past = past,
                                  .site = site,
                                  .site_moment = site_moment,
                                  .max_work = max_work,
                                  .errors = {.is_simulated = true}};
    add_moments(&collector);
    if (is_too_slow(&collector)) {
        past_errors_free(&collector.errors);
        collector.errors = (struct past_errors){.is_simulated = false};
        collector.work = 0;
        add_moments(&collector);
    }

    collector.errors.slope = fit_slope(&collector.errors);
    return collector.errors;
}

void past_errors_free(struct past_errors *errors)
{
    array_free(&errors->cases);
}

// The first cases are as evenly spread as all of them.
void past_errors_keep(struct past_errors *errors, size_t max_cases)
{
    if (errors->cases.count > max_cases)
        errors->cases.count = max_cases;
}

struct neighbour {
    float distance;
    float wait; // the case's real wait, moved to the simulated wait of the job at hand
    bool is_censored;
};

struct neighbours {
    struct neighbour items[MAX_NEIGHBOURS]; // the nearest first, until they are sorted by wait
    size_t count;
    size_t wanted;
};

static void offer_neighbour(struct neighbours *neighbours, struct neighbour offered)
{
    if (neighbours->count < neighbours->wanted)
        neighbours->count++;
    else if (offered.distance >= array_last(neighbours).distance)
        return;

    size_t place = neighbours->count - 1;
    for (; place > 0 && neighbours->items[place - 1].distance > offered.distance; place--)
        neighbours->items[place] = neighbours->items[place - 1];
    neighbours->items[place] = offered;
}

static void find_neighbours(struct neighbours *neighbours, const struct past_errors *errors,
                            const struct situation *situation)
{
    enum feature feature = main_feature(errors);
    for (size_t index = 0; index < errors->cases.count; index++) {
        const struct past_case *one = &errors->cases.items[index];
        float longer = situation->features[feature] - one->situation.features[feature];
        if (fabsf(longer) > MAX_MAIN_DIFFERENCE)
            continue;

        struct neighbour offered = {.distance = situation_distance(situation, &one->situation),
                                    .wait = one->real_wait + errors->slope * longer,
                                    .is_censored = one->is_censored};
        offer_neighbour(neighbours, offered);
    }
}

static int compare_waits(const void *first, const void *second)
{
    const struct neighbour *a = first;
    const struct neighbour *b = second;
    if (a->wait != b->wait)
        return a->wait < b->wait ? -1 : 1;
    return compare_i64(a->is_censored, b->is_censored);
}

// The wait within which this share of the jobs start, by the estimator of Kaplan and Meier: a job
// that had not started counts for as long as it was seen to wait. If the share is not reached, it
// is the longest wait seen.
static int64_t wait_quantile(const struct neighbours *sorted, double share)
{
    double still_waiting = 1;
    for (size_t index = 0; index < sorted->count; index++) {
        if (!sorted->items[index].is_censored)
            still_waiting *= 1 - 1 / (double)(sorted->count - index);
        if (1 - still_waiting >= share)
            return time_of_log(sorted->items[index].wait);
    }
    return time_of_log(array_last(sorted).wait);
}

bool past_errors_correct(const struct past_errors *errors, struct situation situation,
                         struct likely_start *wait)
{
    if (errors->is_simulated)
        situation.features[FEATURE_SIMULATED_WAIT] = log_of_time(wait->median);

    int64_t wanted = (int64_t)(errors->cases.count / CASES_PER_NEIGHBOUR);
    struct neighbours neighbours = {
        .wanted = (size_t)min_i64(max_i64(wanted, MIN_NEIGHBOURS), MAX_NEIGHBOURS)};
    find_neighbours(&neighbours, errors, &situation);
    if (neighbours.count < MIN_NEIGHBOURS)
        return false;

    // Of n values, the k-th least is on average above k / (n + 1) of all that may come.
    double tail = PREDICTION_TAIL - 1 / (double)neighbours.count;
    array_sort(&neighbours, compare_waits);
    wait->early = min_i64(wait->early, wait_quantile(&neighbours, tail));
    wait->late = max_i64(wait->late, wait_quantile(&neighbours, 1 - tail));

    // Cases that were not simulated leave out what the simulation knows, so both get a say.
    int64_t median = wait_quantile(&neighbours, 0.5);
    if (!errors->is_simulated)
        median = time_of_log((log_of_time(median) + log_of_time(wait->median)) / 2);
    wait->median = min_i64(max_i64(median, wait->early), wait->late);
    return true;
}
