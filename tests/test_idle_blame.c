// `explain`: idle GPUs are blamed only as far as waiting jobs could use them.
#include "tests/support/sandbox.h"

#define TWO_MODELS                                                                                 \
    "a: {cpus: 64, gpus: 4, gpu_model: a100}, h: {nodes: 2, cpus: 64, gpus: 8, gpu_model: h100}"

static json_t *explained(const char *pools, const char *policy, const char *jobs)
{
    write_file("s.yaml", text_of("{cluster: {%s}, policy: %s, workload: {all: {runtime: 1h, "
                                 "limit: exact, jobs: [%s]}}}",
                                 pools, policy, jobs));
    return parsed(shell(0, "headroom explain s.yaml --json").out);
}

static double idle(const json_t *summary, const char *cause)
{
    return json_figure(json_find(summary, "gpu_hours.idle"), cause);
}

TEST(gpus_that_no_waiting_job_could_use_have_no_demand)
{
    json_t *summary =
        explained(TWO_MODELS, "easy", "{gpus: 3, gpu_model: a100}, {gpus: 4, gpu_model: a100}");
    assert_near(idle(summary, "full"), 1, 1e-9);
    assert_near(idle(summary, "no_demand"), 32, 1e-9);
    assert_near(json_figure(summary, "shortages.a.gpu_hours"), 4, 1e-9);
    assert_near(json_figure(summary, "shortages.h.gpu_hours"), 0, 0);

    const char *said = shell(0, "headroom explain s.yaml").out;
    assert_contains(said, "More a100 GPUs (pool a) would help.");
    assert_lacks(said, "h100");
}

TEST(a_job_claims_no_more_than_it_asks_for)
{
    json_t *summary = explained("n: {nodes: 5, cpus: 8, gpus: 4}", "easy",
                                "{tasks: 5, nodes: 5, gpus: 1}, {gpus: 4}");
    assert_near(idle(summary, "fragmented"), 4, 1e-9);
    assert_lacks(shell(0, "headroom explain s.yaml").out, "More GPUs");
}

TEST(each_job_claims_under_its_own_cause_in_queue_order)
{
    const char *pool = "n: {nodes: 3, cpus: 8, gpus: 4}";
    const char *first = "{tasks: 3, nodes: 3, gpus: 2}";
    json_t *summary =
        explained(pool, "fcfs", text_of("%s, {gpus: 4}, {gpus: 1}, {gpus: 2}", first));
    assert_near(idle(summary, "fragmented"), 4, 1e-9);
    assert_near(idle(summary, "queue"), 2, 1e-9);

    shell(0, "headroom run s.yaml --out out --no-report");
    assert_contains(read_file("out/timeline.csv"), ",fragmented,fragmented:4 queue:2\n");
}

TEST(jobs_that_differ_only_in_memory_may_differ_in_cause)
{
    json_t *summary = explained("n: {cpus: 8, memory: 10G, gpus: 16}", "fcfs",
                                "{memory: 6G}, {gpus: 1, memory: 5G}, {gpus: 1, memory: 1G}, "
                                "{gpus: 1, memory: 2G}");
    assert_near(idle(summary, "memory"), 1, 1e-9);
    assert_near(idle(summary, "queue"), 2, 1e-9);
}

TEST(a_pool_whose_nodes_are_too_small_would_not_help)
{
    json_t *summary = explained("large: {cpus: 64, gpus: 8}, small: {cpus: 64, gpus: 2}", "easy",
                                "{gpus: 8}, {gpus: 8}");
    assert_near(json_figure(summary, "shortages.small.gpu_hours"), 0, 0);
    assert_contains(shell(0, "headroom explain s.yaml").out, "More GPUs in pool large would help.");
}

// One job waits an hour for partition x, and one for any node.
TEST(a_pool_that_partitions_cut_has_one_shortage)
{
    write_file("slurm.conf", "SelectType=select/cons_tres\nGresTypes=gpu\n"
                             "NodeName=g[1-2] CPUs=8 RealMemory=8000 Gres=gpu:a100:4\n"
                             "PartitionName=all Nodes=g[1-2] Default=YES\n"
                             "PartitionName=x Nodes=g1\n");
    write_file("s.yaml", "{cluster: slurm.conf, workload: {w: {runtime: 1h, limit: exact, jobs: ["
                         "{sbatch: -N 2 --gres=gpu:4}, {sbatch: -p x --gres=gpu:1}, "
                         "{sbatch: --gres=gpu:2}]}}}");
    json_t *summary = parsed(shell(0, "headroom explain s.yaml --json").out);
    assert_near(json_figure(summary, "shortages.g.gpu_hours"), 3, 1e-9);
}

TEST(more_gpus_do_not_help_a_job_over_its_quota)
{
    json_t *summary = explained("n: {cpus: 8, gpus: 6}", "{quotas: {default: {gpus: 4}}}",
                                "{gpus: 4}, {gpus: 4}");
    assert_near(idle(summary, "quota"), 2, 1e-9);
    assert_near(json_figure(summary, "shortages.n.gpu_hours"), 0, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOXED(gpus_that_no_waiting_job_could_use_have_no_demand),
        SANDBOXED(a_job_claims_no_more_than_it_asks_for),
        SANDBOXED(each_job_claims_under_its_own_cause_in_queue_order),
        SANDBOXED(jobs_that_differ_only_in_memory_may_differ_in_cause),
        SANDBOXED(a_pool_whose_nodes_are_too_small_would_not_help),
        SANDBOXED(a_pool_that_partitions_cut_has_one_shortage),
        SANDBOXED(more_gpus_do_not_help_a_job_over_its_quota),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
