// The draw is from the latest of the most alike jobs. Less alike ones are added only while there
// are too few.
#include "sim/prediction/run_times.h"

enum {
    MIN_SAMPLE = 3,
    MAX_SAMPLE = 10,
    MAX_LOOKED_AT = 100, // in one group, for jobs that ran long enough
};

struct sample {
    int64_t run_times[MAX_SAMPLE];
    size_t count;
};

// How long a job with this limit runs if it uses the same part of it as the past job did of its
// own.
static int64_t run_time_like(const struct past_job *job, int64_t limit)
{
    int64_t run_time = job->end - job->start;
    if (limit == NEVER || job->traits.limit == NEVER || job->traits.limit == limit)
        return min_i64(run_time, limit);
    return (int64_t)((wide_int)run_time * limit / max_i64(job->traits.limit, 1));
}

static void add_longer_jobs(struct sample *sample, const struct past *past, struct past_list jobs,
                            int64_t limit, int64_t elapsed)
{
    for (size_t back = 1; back <= jobs.count && back <= MAX_LOOKED_AT; back++) {
        int64_t run_time = run_time_like(past_job_from_end(past, jobs, back), limit);
        if (run_time < elapsed)
            continue;

        sample->run_times[sample->count] = run_time;
        sample->count++;
        if (sample->count == MAX_SAMPLE)
            return;
    }
}

int64_t run_time_draw(const struct past *past, int64_t moment, const struct job_traits *traits,
                      int64_t elapsed, gsl_rng *rng)
{
    struct sample sample = {.count = 0};
    size_t levels = past_level_count(JOB_EVENT_END);
    for (size_t level = 0; level < levels && sample.count < MIN_SAMPLE; level++) {
        struct past_list jobs = past_like_jobs(past, traits, level, JOB_EVENT_END, moment);
        add_longer_jobs(&sample, past, jobs, traits->limit, elapsed);
    }

    int64_t run_time = traits->limit == NEVER ? 2 * elapsed : traits->limit;
    if (sample.count > 0)
        run_time = sample.run_times[gsl_rng_uniform_int(rng, sample.count)];
    return max_i64(run_time - elapsed, 1);
}
