// No job shares a GPU while a suitable one is idle; and what sharing is measured against.
#include "tests/support/play.h"
#include "tests/support/sandbox.h"

// On six GPUs, with jobs that keep theirs busy, so that any job that shares one is slowed.
static double slowed_jobs(const char *sharing, const char *placement, const char *request)
{
    struct play *play = play_run("cluster: {n: {nodes: 3, cpus: 64, gpus: 2, sharing: {%s}}}\n"
                                 "policy: {placement: %s}\n"
                                 "workload: {w: {runtime: 100, gpu_busy: 1, %s}}\n",
                                 sharing, placement, request);
    double slowed = play_figure(play, "sharing.slowed");
    play_destroy(play);
    return slowed;
}

TEST(every_placement_takes_idle_gpus_first)
{
    const char *const PLACEMENTS[] = {"first-fit", "best-fit",    "spread", "random",
                                      "fgd",       "least-waste", "slurm",  "ray"};
    // Each needs exactly six devices.
    const char *const REQUESTS[] = {
        "count: 6, gpus: 1",
        "count: 6, gpus: 0.25",
        "count: 2, tasks: 3, gpus: 1",
        "count: 3, sbatch: --gpus=2",
        "count: 2, sbatch: -N 3 --gres=gpu:1",
        "count: 3, bundles: [{GPU: 1}, {GPU: 0.5}, {CPU: 1}]",
    };

    for (size_t rule = 0; rule < LENGTH(PLACEMENTS); rule++) {
        for (size_t request = 0; request < LENGTH(REQUESTS); request++) {
            double slowed = slowed_jobs("oversubscribe: 4", PLACEMENTS[rule], REQUESTS[request]);
            require(slowed == 0, "%s shares for %s", PLACEMENTS[rule], REQUESTS[request]);
        }
    }
}

// The last three jobs each join another, so three pairs are slowed.
TEST(once_none_is_idle_the_least_booked_are_shared)
{
    assert_near(slowed_jobs("oversubscribe: 4", "best-fit", "count: 9, gpus: 1"), 6, 0);
}

TEST(a_pool_may_leave_it_to_the_placement_rule)
{
    const char *sharing = "oversubscribe: 4, idle_first: false";
    assert_near(slowed_jobs(sharing, "best-fit", "count: 6, gpus: 1"), 6, 0);
}

// Without sharing, `spread` would make the last job wait 100 s, and `best-fit` would not.
TEST(sharing_gets_no_credit_for_undoing_a_bad_placement)
{
    struct play *play =
        play_run("cluster: {n: {nodes: 2, cpus: 8, gpus: 2, sharing: {oversubscribe: 2}}}\n"
                 "policy: {placement: spread}\n"
                 "workload:\n"
                 "  w:\n"
                 "    runtime: 100\n"
                 "    limit: exact\n"
                 "    gpu_busy: 0.1\n"
                 "    jobs: [{gpus: 1}, {gpus: 1}, {gpus: 2}]\n");

    assert_near(play_figure(play, "wait.max"), 0, 0);
    assert_near(play_figure(play, "sharing.wait_saved"), 0, 0);
    play_destroy(play);
}

TEST(advice_sends_no_job_to_a_device_that_slows_it_into_its_limit)
{
    write_file("s.yaml", "cluster:\n"
                         "  a: {cpus: 8, gpus: 1, gpu_model: a100}\n"
                         "  m: {cpus: 8, gpus: 1, mig: [1g.10gb]}\n"
                         "workload:\n"
                         "  w:\n"
                         "    gpus: 1\n"
                         "    gpu_model: a100\n"
                         "    jobs: [{runtime: 100}, {id: j, runtime: 1h, limit: 2h}]\n");

    struct said tight = shell(0, "headroom explain s.yaml --job j");
    struct said loose =
        shell(0, "headroom explain s.yaml --job j --set workload.w.jobs.1.limit=5h");

    const char *advice = "without its `gpu_model`";
    assert_lacks(tight.out, advice);
    assert_contains(loose.out, advice);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOXED(every_placement_takes_idle_gpus_first),
        SANDBOXED(once_none_is_idle_the_least_booked_are_shared),
        SANDBOXED(a_pool_may_leave_it_to_the_placement_rule),
        SANDBOXED(sharing_gets_no_credit_for_undoing_a_bad_placement),
        SANDBOXED(advice_sends_no_job_to_a_device_that_slows_it_into_its_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
