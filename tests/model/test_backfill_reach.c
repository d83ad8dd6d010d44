// Backfill leaves nothing idle for a queue or a reservation that has no use for it.
#include "tests/support/play.h"
#include "tests/support/sandbox.h"

// A queue of 600 jobs, which is longer than the default depth, and one job that comes behind it.
struct long_queue {
    const char *pools;
    const char *queued; // what each of the 600 asks for
    const char *late;   // what the one behind them asks for
};

static double late_wait(const char *policy, const struct long_queue *queue)
{
    struct play *play = play_run("cluster: {%s}\n"
                                 "policy: %s\n"
                                 "workload:\n"
                                 "  queued: {count: 600, runtime: 1h, limit: exact, %s}\n"
                                 "  late: {jobs: [{submit: 60, runtime: 2h, limit: exact, %s}]}\n",
                                 queue->pools, policy, queue->queued, queue->late);
    double wait = play_figure(play, "streams.late.wait.max");
    play_destroy(play);
    return wait;
}

TEST(a_long_queue_hides_no_job_that_wants_other_nodes)
{
    const char *const POLICIES[] = {"{backfill: conservative}", "{backfill: whole-node}"};
    // In each, the queued jobs can use only pool a, and the late job fits pool b.
    const struct long_queue QUEUES[] = {
        {.pools = "a: {cpus: 8, gpus: 4, gpu_model: a}, b: {cpus: 8, gpus: 4, gpu_model: b}",
         .queued = "gpus: 4, gpu_model: a",
         .late = "gpus: 1, gpu_model: b"},
        {.pools = "a: {cpus: 8, gpus: 4}, b: {cpus: 8, gpus: 2}",
         .queued = "gpus: 4",
         .late = "gpus: 1"},
        {.pools = "a: {cpus: 8, gpus: 4}, b: {cpus: 8}", .queued = "gpus: 4", .late = "cpus: 8"},
        {.pools = "a: {cpus: 8, memory: 64G}, b: {cpus: 8, memory: 8G}",
         .queued = "memory: 64G",
         .late = "memory: 1G"},
        {.pools = "a: {cpus: 8}, b: {cpus: 2}", .queued = "tasks: 8, nodes: 1", .late = "cpus: 1"},
    };

    for (size_t policy = 0; policy < LENGTH(POLICIES); policy++) {
        for (size_t row = 0; row < LENGTH(QUEUES); row++) {
            double wait = late_wait(POLICIES[policy], &QUEUES[row]);
            require(wait == 0, "under %s, a job with %s waited", POLICIES[policy],
                    QUEUES[row].late);
        }
    }
}

TEST(the_depth_still_bounds_the_jobs_that_want_the_same_nodes)
{
    struct long_queue queue = {.pools = "a: {cpus: 8}", .queued = "cpus: 7", .late = "cpus: 1"};

    // The late job has 599 waiting before it. Out of reach, it waits until the first hour is over.
    assert_near(late_wait("{backfill: conservative, depth: 601}", &queue), 0, 0);
    assert_near(late_wait("{backfill: conservative, depth: 599}", &queue), 3600 - 60, 0);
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

    assert_near(json_number_at(summary, "users.1.wait.max"), 995, 5);
    return json_number_at(summary, "users.2.wait.max");
}

TEST(slurm_reserves_processors_of_an_swf_machine_and_not_all_of_it)
{
    // The job either starts in the first backfill cycle, or after the second job ends at 1500 s.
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
