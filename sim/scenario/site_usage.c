#include "sim/scenario/site_usage.h"

#include <math.h>

#include "base/util/memory.h"
#include "sim/scenario/site_history.h"

// What is left of the usage after the deduction is small if the history is long, and much of it is
// then error. So decay is undone for no more than so many half-lives.
#define MAX_HALF_LIVES_UNDONE 2.0

// Times are in seconds from the start of the history.
struct usage_clock {
    double exported;
    double half_life; // infinite if usage does not decay
};

// NEVER if the job never started.
static int64_t recorded_start(const struct job *job)
{
    if (job->already_running)
        return job->submit;
    return job->recorded_wait == NEVER ? NEVER : job->submit + job->recorded_wait;
}

static int64_t last_recorded_end(const struct workload *workload)
{
    int64_t last = 0;
    for (size_t index = 0; index < workload->jobs.count; index++) {
        const struct job *job = &workload->jobs.items[index];
        if (recorded_start(job) != NEVER)
            last = max_i64(last, recorded_start(job) + job_duration(job));
    }
    return last;
}

// The seconds for which a job ran, each decayed until the export.
static double decayed_seconds(const struct job *job, struct usage_clock clock)
{
    double start = fmin(in_seconds(recorded_start(job)), clock.exported);
    double end = fmin(start + in_seconds(job_duration(job)), clock.exported);
    if (isinf(clock.half_life))
        return end - start;

    double rate = M_LN2 / clock.half_life;
    return exp(-rate * (clock.exported - end)) * -expm1(-rate * (end - start)) / rate;
}

static void deduct_jobs(const struct accounts *accounts, struct association *associations,
                        const struct workload *workload, struct usage_clock clock)
{
    size_t request_count = intern_count(&workload->requests);
    double *seconds = memory_zeroed(request_count + 1, sizeof *seconds);
    for (size_t index = 0; index < workload->jobs.count; index++) {
        const struct job *job = &workload->jobs.items[index];
        if (recorded_start(job) != NEVER)
            seconds[job->request] += decayed_seconds(job, clock);
    }

    for (size_t index = 0; index < request_count; index++) {
        const struct request *request = workload_request(workload, index);
        struct job_accounting job = accounts_of_request(accounts, request);
        struct billing billing = job.partition ? job.partition->billing : (struct billing){0};
        double factor = job.qos ? job.qos->usage_factor : 1;
        double rate = request_billing(request, &billing) / (double)WHOLE * factor;
        associations[job.association].usage -= rate * seconds[index];
    }
    free(seconds);
}

static void rewind_usage(struct scenario *scenario, const struct calendar *calendar,
                         const struct workload *workload)
{
    int64_t moment = calendar_date(calendar, scenario->cluster_config.folder->moment);
    int64_t exported = moment == NEVER ? last_recorded_end(workload) : moment - workload->epoch;
    if (exported <= 0)
        return;

    int64_t half_life = scenario->policy.slurm.half_life;
    struct usage_clock clock = {
        .exported = in_seconds(exported),
        .half_life = half_life == NEVER ? INFINITY : in_seconds(half_life),
    };

    struct accounts *accounts = &scenario->policy.accounts;
    struct association *associations =
        arena_copy(&scenario->arena, accounts->associations,
                   accounts->association_count * sizeof *associations);
    deduct_jobs(accounts, associations, workload, clock);

    double growth = exp2(fmin(clock.exported / clock.half_life, MAX_HALF_LIVES_UNDONE));
    for (size_t index = 0; index < accounts->association_count; index++)
        associations[index].usage = fmax(associations[index].usage, 0) * growth;

    accounts->associations = associations;
    scenario->site.usage_is_rewound = true;
}

bool site_usage_rewind(struct scenario *scenario, const struct calendar *calendar,
                       struct file_cache *files, struct error *error)
{
    if (!scenario->site.has_usage || scenario->policy.accounts.association_count == 0)
        return true;

    // A snapshot is of the very moment of that usage.
    if (calendar->starts_from_snapshot)
        return true;

    struct mix mix;
    if (!site_history_as_recorded(calendar, &mix, error))
        return false;

    struct mix_options draw = {
        .growth = 1, .submit_context = scenario_submit_context(scenario), .keeps_traces = true};
    struct workload workload = {0};
    bool ok = mix_build(&mix, draw, files, &workload, NULL, error);
    if (ok && workload.has_recorded_waits && workload.epoch)
        rewind_usage(scenario, calendar, &workload);
    workload_free(&workload);
    return ok;
}
