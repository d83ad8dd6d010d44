#include "sim/prediction/situation.h"

#include "base/util/memory.h"

enum {
    RECENT_WAITS = 5,
    RECENT_STARTS = 100, // among which a job that passed another is looked for
};

// A job without a limit is compared as if it had this one.
#define LONGEST_LIMIT (30 * DAY)

// What a difference in each feature counts for. These were chosen on the logs that
// docs/site/when.md names.
static const float WEIGHTS[FEATURES] = {
    [FEATURE_SIMULATED_WAIT] = 1,
    [FEATURE_WAITED] = 0.75F,
    [FEATURE_SIZE] = 0.75F,
    [FEATURE_LIMIT] = 0.75F,
    [FEATURE_RECENT_WAITS] = 0.5F,
    [FEATURE_SINCE_LAST_START] = 0.75F,
    [FEATURE_PASSED_OVER] = 2,
    [FEATURE_JOBS_AHEAD] = 0.5F,
    [FEATURE_USERS_JOBS_AHEAD] = 1,
    [FEATURE_USERS_RUNNING_JOBS] = 0.5F,
    [FEATURE_USERS_LONGEST_WAIT] = 0.375F,
};

// As much as a simulated wait that is seven times as long.
#define OTHER_HARDWARE_DISTANCE 4.0F

struct user_jobs {
    size_t running;
    size_t ahead;
    int64_t longest_wait;
};

// A walk through the waiting jobs, in order of submission.
struct walk {
    const struct queue_state *state;
    struct user_jobs *users; // by a present job's `user`
    struct past_list starts; // of all jobs
    size_t jobs_ahead;
};

static float log_of_amount(double amount)
{
    return (float)log1p(amount);
}

static float recent_waits(const struct queue_state *state, const struct job_traits *traits)
{
    struct past_list jobs = {0};
    for (size_t level = 0; level < past_level_count(JOB_EVENT_START) && jobs.count == 0; level++)
        jobs = past_like_jobs(state->past, traits, level, JOB_EVENT_START, state->moment);

    double sum = 0;
    size_t count = 0;
    while (count < jobs.count && count < RECENT_WAITS) {
        count++;
        const struct past_job *job = past_job_from_end(state->past, jobs, count);
        sum += log_of_time(job->start - job->submit);
    }
    return (float)ratio(sum, (double)count);
}

static int64_t time_since_last_start(const struct walk *walk)
{
    if (walk->starts.count == 0)
        return 0;
    const struct past *past = walk->state->past;
    return min_i64(walk->state->moment, past->to) - past_job_from_end(past, walk->starts, 1)->start;
}

// That is a sign of something that holds the job back, and that the simulation does not know of.
static bool was_passed_over(const struct walk *walk, const struct present_job *job)
{
    int64_t submit = walk->state->moment - job->waited;
    for (size_t back = 1; back <= walk->starts.count && back <= RECENT_STARTS; back++) {
        const struct past_job *other = past_job_from_end(walk->state->past, walk->starts, back);
        if (other->start <= submit)
            return false;
        if (other->submit > submit && other->traits.has_gpus == job->traits.has_gpus &&
            other->traits.size >= job->traits.size && other->traits.limit >= job->traits.limit)
            return true;
    }
    return false;
}

static struct user_jobs *user_of(const struct walk *walk, size_t job)
{
    return &walk->users[walk->state->jobs.items[job].user];
}

static struct situation situation_of(const struct walk *walk, size_t index)
{
    const struct present_job *job = &walk->state->jobs.items[index];
    const struct user_jobs *user = user_of(walk, index);
    struct situation situation = {.hardware = job->traits.hardware};

    float *features = situation.features;
    features[FEATURE_WAITED] = log_of_time(job->waited);
    features[FEATURE_SIZE] = log_of_amount(in_wholes(job->traits.size));
    features[FEATURE_LIMIT] = log_of_time(min_i64(job->traits.limit, LONGEST_LIMIT));
    features[FEATURE_RECENT_WAITS] = recent_waits(walk->state, &job->traits);
    features[FEATURE_SINCE_LAST_START] = log_of_time(time_since_last_start(walk));
    features[FEATURE_PASSED_OVER] = was_passed_over(walk, job) ? 1 : 0;
    features[FEATURE_JOBS_AHEAD] = log_of_amount((double)walk->jobs_ahead);
    features[FEATURE_USERS_JOBS_AHEAD] = log_of_amount((double)user->ahead);
    features[FEATURE_USERS_RUNNING_JOBS] = log_of_amount((double)user->running);
    features[FEATURE_USERS_LONGEST_WAIT] = log_of_time(user->longest_wait);
    return situation;
}

static void count_users_jobs(struct walk *walk)
{
    for (size_t index = 0; index < walk->state->jobs.count; index++) {
        const struct present_job *job = &walk->state->jobs.items[index];
        struct user_jobs *user = user_of(walk, index);
        if (job->is_waiting)
            user->longest_wait = max_i64(user->longest_wait, job->waited);
        else
            user->running++;
    }
}

struct situation *situations_of(const struct queue_state *state, const uint32_t *jobs, size_t count)
{
    struct walk walk = {
        .state = state,
        .users = memory_zeroed(state->user_count, sizeof *walk.users),
        .starts = past_all_jobs(state->past, JOB_EVENT_START, state->moment),
    };
    count_users_jobs(&walk);

    struct situation *situations = memory_zeroed(count, sizeof *situations);
    size_t done = 0;
    for (size_t index = 0; index < state->jobs.count && done < count; index++) {
        if (index == jobs[done]) {
            situations[done] = situation_of(&walk, index);
            done++;
        }
        if (state->jobs.items[index].is_waiting && !state->jobs.items[index].is_held) {
            walk.jobs_ahead++;
            user_of(&walk, index)->ahead++;
        }
    }
    free(walk.users);
    return situations;
}

float situation_distance(const struct situation *first, const struct situation *second)
{
    float distance = first->hardware == second->hardware ? 0 : OTHER_HARDWARE_DISTANCE;
    for (size_t feature = 0; feature < FEATURES; feature++) {
        float difference = first->features[feature] - second->features[feature];
        float weighted = WEIGHTS[feature] * difference;
        distance += weighted * weighted;
    }
    return distance;
}
