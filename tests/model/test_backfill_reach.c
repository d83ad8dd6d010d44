// Backfill leaves nothing idle for a queue or a reservation that has no use for it.
#include "tests/support/play.h"
#include "tests/support/sandbox.h"

// The wait of a job that comes behind a queue which is longer than the depth.
static double wait_behind(const char *pools, const char *policy, const char *many, const char *one)
{
    struct play *play = play_run("{cluster: {%s}, policy: %s, workload: {many: {count: 600, "
                                 "runtime: 1h, limit: exact, %s}, one: {jobs: [{submit: 60, "
                                 "runtime: 2h, limit: exact, %s}]}}}",
                                 pools, policy, many, one);
    double wait = play_figure(play, "streams.one.wait.max");
    play_destroy(play);
    return wait;
}

TEST(a_long_queue_hides_no_job_that_wants_other_nodes)
{
    const char *const POLICIES[] = {"{backfill: conservative}", "{backfill: whole-node}"};
    const char *const CASES[][3] = {
        {"a: {cpus: 8, gpus: 4, gpu_model: a}, b: {cpus: 8, gpus: 4, gpu_model: b}",
         "gpus: 4, gpu_model: a", "gpus: 1, gpu_model: b"},
        {"a: {cpus: 8, gpus: 4}, b: {cpus: 8, gpus: 2}", "gpus: 4", "gpus: 1"},
        {"a: {cpus: 8, gpus: 4}, b: {cpus: 8}", "gpus: 4", "cpus: 8"},
        {"a: {cpus: 8, memory: 64G}, b: {cpus: 8, memory: 8G}", "memory: 64G", "memory: 1G"},
        {"a: {cpus: 8}, b: {cpus: 2}", "tasks: 8, nodes: 1", "cpus: 1"}};
    for (size_t policy = 0; policy < LENGTH(POLICIES); policy++)
        for (size_t row = 0; row < LENGTH(CASES); row++)
            require(wait_behind(CASES[row][0], POLICIES[policy], CASES[row][1], CASES[row][2]) == 0,
                    "under %s, a job with %s waited", POLICIES[policy], CASES[row][2]);
}

TEST(the_depth_still_bounds_the_jobs_that_want_the_same_nodes)
{
    assert_near(
        wait_behind("a: {cpus: 8}", "{backfill: conservative, depth: 601}", "cpus: 7", "cpus: 1"),
        0, 0);
    assert_near(
        wait_behind("a: {cpus: 8}", "{backfill: conservative, depth: 599}", "cpus: 7", "cpus: 1"),
        3540, 0);
}

// The second job reserves 20 processors of 32 from 1000 s on. Beside it, 12 are left.
static double third_wait_under_slurm(int processors)
{
    write_file("log.swf", text_of("; MaxProcs: 32\n"
                                  "1 0 -1 1000 16 -1 -1 16 1000 -1 1 1 -1 -1 -1 -1 -1 -1\n"
                                  "2 5 -1 500 20 -1 -1 20 500 -1 1 1 -1 -1 -1 -1 -1 -1\n"
                                  "3 10 -1 5000 %d -1 -1 %d 5000 -1 1 2 -1 -1 -1 -1 -1 -1\n",
                                  processors, processors));
    json_t *summary = parsed(shell(0, "headroom run log.swf --policy slurm --audit --json").out);
    assert_near(json_figure(summary, "users.1.wait.max"), 995, 5);
    return json_figure(summary, "users.2.wait.max");
}

TEST(slurm_reserves_processors_of_an_swf_machine_and_not_all_of_it)
{
    assert_true(third_wait_under_slurm(12) <= 30);
    assert_true(third_wait_under_slurm(13) >= 1490);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOXED(a_long_queue_hides_no_job_that_wants_other_nodes),
        SANDBOXED(the_depth_still_bounds_the_jobs_that_want_the_same_nodes),
        SANDBOXED(slurm_reserves_processors_of_an_swf_machine_and_not_all_of_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
