// GPUs that are bound to sockets, by examples worked by hand and by random sites.
#include "tests/support/random_sites.h"
#include "tests/support/sandbox.h"

#define BOUND " --gres-flags=enforce-binding"

// Each socket has 8 cores and 2 GPUs. A job runs for 100 s unless it says otherwise.
static struct play *play_on(int nodes, const char *policy, const char *jobs)
{
    return play_run("cluster: {n: {nodes: %d, cpus: 16, gpus: 4, sockets: 2}}\npolicy: {%s}\n"
                    "workload: {all: {runtime: 100, limit: exact, jobs: [%s]}}\n",
                    nodes, policy, jobs);
}

static void expect(int nodes, const char *policy, const char *jobs, const char *wanted)
{
    expect_transcript(play_on(nodes, policy, jobs), wanted);
}

// `wanted` has the GPUs of all jobs, in the order in which they started.
static void expect_gpus(const char *jobs, const char *wanted)
{
    struct play *play = play_on(1, "", jobs);
    const struct history *history = &play->run.schedule.history;
    const char *gpus = "";
    for (size_t index = 0; index < history->devices.count; index++)
        gpus = text_of("%s%d", gpus, history->devices.items[index].device);
    assert_string_equal(gpus, wanted);
    play_destroy(play);
}

TEST(a_job_takes_the_gpus_of_the_freest_socket)
{
    expect_gpus("{gpus: 1, cpus: 3}, {gpus: 1, cpus: 2}, {gpus: 1, cpus: 2}, {gpus: 1}", "0231");
}

TEST(a_job_with_cores_on_two_sockets_has_a_gpu_on_each)
{
    expect_gpus("{gpus: 2, cpus: 12}", "02");
}

TEST(a_bound_job_that_exceeds_its_sockets_is_rejected)
{
    expect(1, "",
           "{sbatch: --gres=gpu:2 -c9" BOUND "}, {sbatch: --gres=gpu:2 -c9}, "
           "{sbatch: --gres=gpu:3 -c9" BOUND "}",
           "(rejected), 0-100 n0, 100-200 n0");

    write_file("s.yaml",
               "cluster: {n: {cpus: 16, gpus: 4, sockets: 2}}\n"
               "workload: {all: {runtime: 1, count: 1, sbatch: --gres=gpu:1 -c9" BOUND "}}");
    struct said said = shell(0, "headroom run s.yaml 2>&1");
    assert_non_null(strstr(said.out, "more CPUs than the sockets of its GPUs have"));
}

// Each socket is left with 3 cores and a GPU.
TEST(a_bound_job_waits_for_cores_on_one_socket)
{
    const char *others = "{gpus: 1, cpus: 5}, {gpus: 1, cpus: 5, runtime: 200}";
    expect(1, "", text_of("%s, {sbatch: --gres=gpu:1 -c4}", others),
           "0-100 n0, 0-200 n0, 0-100 n0");
    expect(1, "", text_of("%s, {sbatch: --gres=gpu:1 -c4" BOUND "}", others),
           "0-100 n0, 0-200 n0, 100-200 n0");
}

// The first socket has 5 cores and no GPU left, and the second 5 cores and a GPU.
TEST(the_freest_socket_counts_even_without_a_free_gpu)
{
    expect(1, "", "{gpus: 2, cpus: 3}, {gpus: 1, cpus: 3}, {sbatch: --gres=gpu:1 -c8" BOUND "}",
           "0-100 n0, 0-100 n0, 0-100 n0");
}

// In sum there would be room for the last job, but it would take cores of the first socket.
TEST(backfill_leaves_a_bound_job_its_cores)
{
    const char *jobs = "{gpus: 1, cpus: 5}, {gpus: 1, cpus: 5, runtime: 900}, "
                       "{sbatch: --gres=gpu:1 -c8" BOUND "}, {cpus: 2, runtime: 900}";
    const char *wanted = "0-100 n0, 0-900 n0, 100-200 n0, 100-1000 n0";
    expect(1, "backfill: easy", jobs, wanted);
    expect(1, "backfill: conservative", jobs, wanted);
}

// The latest job has done the least, but to evict it would leave no socket with 7 free cores.
TEST(preemption_clears_one_socket)
{
    const char *jobs = "{gpus: 1, cpus: 5}, {gpus: 1, cpus: 4}, {gpus: 0, cpus: 4, submit: 20}, "
                       "{sbatch: --gres=gpu:1 -c7" BOUND ", submit: 30, priority: 1, runtime: 10}";
    expect(1, "order: priority, preempt: {min_runtime: 0}, backfill: none", jobs,
           "0-30 n0 + 40-140 n0, 0-100 n0, 20-120 n0, 30-40 n0");
}

TEST(slurm_prefers_a_node_with_cores_near_the_gpus)
{
    const char *jobs = "{sbatch: --gres=gpu:1 -c5}, {sbatch: --gres=gpu:1 -c5}, "
                       "{sbatch: --gres=gpu:1 -c4}";
    expect(2, "placement: slurm", jobs, "0-100 n0, 0-100 n0, 0-100 n1");
    expect(2, "placement: first-fit", jobs, "0-100 n0, 0-100 n0, 0-100 n0");
}

TEST(random_sites_pass_the_audit)
{
    check_random_sites(SITE_SOCKETS, 200);
    check_random_sites(SITE_SOCKETS | SITE_SWITCHES, 200);
    check_random_cases_on(SITE_SOCKETS, 500);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOXED(a_job_takes_the_gpus_of_the_freest_socket),
        SANDBOXED(a_job_with_cores_on_two_sockets_has_a_gpu_on_each),
        SANDBOXED(a_bound_job_that_exceeds_its_sockets_is_rejected),
        SANDBOXED(a_bound_job_waits_for_cores_on_one_socket),
        SANDBOXED(the_freest_socket_counts_even_without_a_free_gpu),
        SANDBOXED(backfill_leaves_a_bound_job_its_cores),
        SANDBOXED(preemption_clears_one_socket),
        SANDBOXED(slurm_prefers_a_node_with_cores_near_the_gpus),
        SANDBOXED(random_sites_pass_the_audit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
