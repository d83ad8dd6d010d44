// docs/sharing.md, by examples that can be worked by hand.
#include "tests/support/play.h"
#include "tests/support/sandbox.h"

#include "base/util/format.h"

static struct play *play_on(const char *pool, const char *policy, const char *jobs)
{
    return play_run("{cluster: {n: {cpus: 64, %s}}, policy: %s, workload: {all: {runtime: 100, "
                    "gpus: 1, jobs: [%s]}}}",
                    pool, policy, jobs);
}

static void expect_ends(const char *pool, const char *policy, const char *jobs, const char *wanted)
{
    struct play *play = play_on(pool, policy, jobs);
    const struct schedule *schedule = &play->trial.schedule;
    const char *told = "";
    for (size_t job = 0; job < schedule->submitted; job++)
        told = text_of("%s%s%s%s", told, job ? " " : "",
                       exact_seconds(schedule->outcomes[job].end).text,
                       schedule->states[job] == JOB_COMPLETED
                           ? ""
                           : text_of("(%s)", JOB_STATE_NAMES[schedule->states[job]]));
    assert_string_equal(told, wanted);
    play_destroy(play);
}

TEST(jobs_slow_each_other_by_how_busy_they_are)
{
    const char *sliced = "gpus: 1, sharing: {oversubscribe: 4}";
    expect_ends(sliced, "fcfs", "{}", "100");
    expect_ends(sliced, "fcfs", "{}, {}", "222 222");
    expect_ends(sliced, "fcfs", "{gpu_busy: 0.4}, {gpu_busy: 40%}", "100 100");
    expect_ends(sliced, "fcfs", "{}, {submit: 50}", "161 211");
    expect_ends(sliced, "fcfs", "{limit: 111}, {}", "111(timeout) 161");
    expect_ends("gpus: 1, sharing: {mode: mps, oversubscribe: 4}", "fcfs", "{}, {}, {}",
                "188 188 188");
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

TEST(a_slice_has_its_own_speed)
{
    expect_ends("gpus: 1, mig: [4g.40gb, 1g.10gb], mig_speed: {4g.40gb: 0.5, 1g.10gb: 0.25}",
                "fcfs", "{gpu_model: 1g.10gb}, {gpu_model: 1g.10gb}, {}", "400 800 600");
}

TEST(an_illegal_layout_is_refused)
{
    const char *const CASES[][2] = {{"4g.40gb, 4g.40gb", "8 compute slices"},
                                    {"3g.40gb, 3g.40gb, 1g.10gb", "9 memory slots"},
                                    {"3g.40gb, 2g.10gb", "has no profile"},
                                    {"5g.50gb", "no MIG profile"}};
    for (size_t index = 0; index < LENGTH(CASES); index++)
        assert_contains(
            shell(2, "headroom show burst --set 'cluster.a100.mig=[%s]'", CASES[index][0]).err,
            CASES[index][1]);
    shell(0, "headroom show burst --set 'cluster.a100.mig=[3g.40gb, 2g.20gb, 1g.10gb, 1g.10gb]'");
}

TEST(the_figures_tell_booked_from_busy_and_saved_from_added)
{
    struct play *play = play_on("gpus: 1, sharing: {oversubscribe: 2, overhead: 1}", "fcfs",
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
    struct play *play =
        play_run("{cluster: {n: {cpus: 1, gpus: 1, sharing: {oversubscribe: 1000, overhead: 1}}}, "
                 "workload: {all: "
                 "{count: 60000, arrivals: {poisson: 36/h}, runtime: 1m, cpus: 0, gpus: 1}}}");
    assert_near(play_figure(play, "turnaround.mean"), 150, 6);
    play_destroy(play);
}

TEST(a_sweep_says_where_sharing_stops_paying)
{
    const char *sweep = "headroom sweep oversubscribe --replications 3 --vary "
                        "cluster.dev.sharing.oversubscribe=1..4";
    assert_contains(shell(0, "%s", sweep).out, "pays most at dev oversubscribe 2");
    assert_contains(shell(0, "%s --set workload.experiments.gpu_busy=1", sweep).out,
                    "does not pay");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOXED(jobs_slow_each_other_by_how_busy_they_are),
        SANDBOXED(devices_are_shared_last_and_a_job_has_the_pace_of_its_slowest),
        SANDBOXED(gpu_memory_fails_a_job_or_holds_it_back),
        SANDBOXED(a_slice_has_its_own_speed),
        SANDBOXED(an_illegal_layout_is_refused),
        SANDBOXED(the_figures_tell_booked_from_busy_and_saved_from_added),
        SANDBOXED(time_slicing_without_overhead_is_processor_sharing),
        SANDBOXED(a_sweep_says_where_sharing_stops_paying),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
