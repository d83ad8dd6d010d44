// docs/simulate/gpus.md, by examples that can be worked by hand.
#include "tests/support/play.h"
#include "tests/support/sandbox.h"

#include "base/util/format.h"

// Unless it says otherwise, a job books a whole GPU, and needs 100 s if it has that to itself.
static struct play *play_jobs(const char *pool, const char *policy, const char *jobs)
{
    return play_run("cluster: {n: {cpus: 64, %s}}\n"
                    "policy: %s\n"
                    "workload: {all: {runtime: 100, gpus: 1, jobs: [%s]}}\n",
                    pool, policy, jobs);
}

// Checks each job's end, and its state unless it completed, as in "111(timeout) 161".
static void expect_ends(const char *pool, const char *policy, const char *jobs, const char *wanted)
{
    struct play *play = play_jobs(pool, policy, jobs);
    const struct schedule *schedule = &play->run.schedule;
    const char *ends = "";
    for (size_t job = 0; job < schedule->submitted; job++) {
        const char *separator = job ? " " : "";
        ends = text_of("%s%s%s", ends, separator, exact_seconds(schedule->outcomes[job].end).text);
        if (schedule->states[job] != JOB_COMPLETED)
            ends = text_of("%s(%s)", ends, JOB_STATE_NAMES[schedule->states[job]]);
    }

    assert_string_equal(ends, wanted);
    play_destroy(play);
}

// Two busy jobs on this GPU each take 2.22 times as long.
static const char TIME_SLICED[] = "gpus: 1, sharing: {oversubscribe: 4}";

TEST(jobs_slow_each_other_by_how_busy_they_are)
{
    expect_ends(TIME_SLICED, "fcfs", "{}", "100");
    expect_ends(TIME_SLICED, "fcfs", "{}, {}", "222 222");
    expect_ends(TIME_SLICED, "fcfs", "{gpu_busy: 0.4}, {gpu_busy: 40%}", "100 100");
}

// In both, the jobs share for 111 s, in which each does 50 s of its work.
TEST(a_job_is_slowed_only_while_it_shares)
{
    expect_ends(TIME_SLICED, "fcfs", "{}, {submit: 50}", "161 211");
    expect_ends(TIME_SLICED, "fcfs", "{limit: 111}, {}", "111(timeout) 161");
}

TEST(mps_slows_jobs_less_than_time_slicing)
{
    const char *pool = "gpus: 1, sharing: {mode: mps, oversubscribe: 4}";
    expect_ends(pool, "fcfs", "{}, {}, {}", "188 188 188");
}

TEST(without_a_sharing_model_no_job_is_slowed)
{
    expect_ends("gpus: 1", "fcfs", "{gpus: 0.5, gpu_busy: 1}, {gpus: 0.5, gpu_busy: 1}", "100 100");
}

TEST(devices_are_shared_last_and_a_job_has_the_pace_of_its_slowest)
{
    const char *pool = "gpus: 2, sharing: {oversubscribe: 2, overhead: 1}";
    expect_ends(pool, "fcfs", "{}, {}", "100 100");
    expect_ends(pool, "fcfs", "{gpus: 2}, {}", "200 200");
    expect_ends(pool, "fcfs", "{}, {}, {}, {}, {}", "200 200 200 200 300");
}

TEST(gpu_memory_fails_a_job_or_holds_it_back)
{
    const char *pool = "gpus: 1, gpu_memory: 16G";
    const char *jobs = "{gpus: 0.5, gpu_memory: 10G}, {gpus: 0.5, gpu_memory: 10G}";
    expect_ends(pool, "fcfs", jobs, "100 0(failed)");
    expect_ends(pool, "{gpu_memory: respect}", jobs, "100 200");
}

// The third job is behind the second, so it takes the large slice only at 400 s.
TEST(a_slice_has_its_own_speed)
{
    const char *pool = "gpus: 1, mig: [4g.40gb, 1g.10gb], mig_speed: {4g.40gb: 0.5, 1g.10gb: 0.25}";
    expect_ends(pool, "fcfs", "{gpu_model: 1g.10gb}, {gpu_model: 1g.10gb}, {}", "400 800 600");
}

static struct said show_layout(int status, const char *profiles)
{
    return shell(status, "headroom show burst --set 'cluster.a100.mig=[%s]'", profiles);
}

TEST(an_illegal_layout_is_refused)
{
    assert_contains(show_layout(2, "4g.40gb, 4g.40gb").err, "8 compute slices");
    assert_contains(show_layout(2, "3g.40gb, 3g.40gb, 1g.10gb").err, "9 memory slots");
    assert_contains(show_layout(2, "3g.40gb, 2g.10gb").err, "has no profile");
    assert_contains(show_layout(2, "5g.50gb").err, "no MIG profile");
}

TEST(a_layout_may_fill_the_gpu)
{
    show_layout(0, "3g.40gb, 2g.20gb, 1g.10gb, 1g.10gb");
}

// Both jobs run from 0 to 150 s. Without sharing, one would have waited 100 s.
TEST(the_figures_tell_booked_from_busy_and_saved_from_added)
{
    struct play *play = play_jobs("gpus: 1, sharing: {oversubscribe: 2, overhead: 1}", "fcfs",
                                  "{gpu_busy: 0.75}, {gpu_busy: 0.75}");

    assert_near(play_figure(play, "gpu_hours.allocated") * 3600, 150, 1e-6);
    assert_near(play_figure(play, "gpu_hours.booked") * 3600, 300, 1e-6);
    assert_near(play_figure(play, "gpu_hours.busy") * 3600, 150, 1e-6);
    assert_near(play_figure(play, "sharing.wait_saved"), 50, 1e-6);
    assert_near(play_figure(play, "sharing.run_time_added"), 50, 1e-6);
    play_destroy(play);
}

// Under processor sharing the mean turnaround is run / (1 - load), whatever the run times.
TEST(time_slicing_without_overhead_is_processor_sharing)
{
    struct play *play = play_run(
        "cluster:\n"
        "  n: {cpus: 1, gpus: 1, sharing: {oversubscribe: 1000, overhead: 1}}\n"
        "workload:\n"
        "  all: {count: 60000, arrivals: {poisson: 36/h}, runtime: 1m, cpus: 0, gpus: 1}\n");

    assert_near(play_figure(play, "turnaround.mean"), 60 / (1 - 0.6), 6);
    play_destroy(play);
}

TEST(a_sweep_says_where_sharing_stops_paying)
{
    const char *sweep = "headroom sweep oversubscribe --replications 3"
                        " --vary cluster.dev.sharing.oversubscribe=1..4";

    struct said partly_busy = shell(0, "%s", sweep);
    struct said fully_busy = shell(0, "%s --set workload.experiments.gpu_busy=1", sweep);

    assert_contains(partly_busy.out, "pays most at dev oversubscribe 2");
    assert_contains(fully_busy.out, "does not pay");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOXED(jobs_slow_each_other_by_how_busy_they_are),
        SANDBOXED(a_job_is_slowed_only_while_it_shares),
        SANDBOXED(mps_slows_jobs_less_than_time_slicing),
        SANDBOXED(without_a_sharing_model_no_job_is_slowed),
        SANDBOXED(devices_are_shared_last_and_a_job_has_the_pace_of_its_slowest),
        SANDBOXED(gpu_memory_fails_a_job_or_holds_it_back),
        SANDBOXED(a_slice_has_its_own_speed),
        SANDBOXED(an_illegal_layout_is_refused),
        SANDBOXED(a_layout_may_fill_the_gpu),
        SANDBOXED(the_figures_tell_booked_from_busy_and_saved_from_added),
        SANDBOXED(time_slicing_without_overhead_is_processor_sharing),
        SANDBOXED(a_sweep_says_where_sharing_stops_paying),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
