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
    return json_number_at(json_find(summary, "gpu_hours.idle"), cause);
}

TEST(gpus_that_no_waiting_job_could_use_have_no_demand)
{
    json_t *summary =
        explained(TWO_MODELS, "easy", "{gpus: 3, gpu_model: a100}, {gpus: 4, gpu_model: a100}");
    assert_near(idle(summary, "full"), 1, 1e-9);
    assert_near(idle(summary, "no_demand"), 32, 1e-9);
    assert_near(json_number_at(summary, "shortages.a.gpu_hours"), 4, 1e-9);
    assert_near(json_number_at(summary, "shortages.h.gpu_hours"), 0, 0);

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
    assert_near(json_number_at(summary, "shortages.small.gpu_hours"), 0, 0);
    assert_contains(shell(0, "headroom explain s.yaml").out, "More GPUs in pool large would help.");
}

TEST(nor_do_its_idle_gpus_hide_the_shortage)
{
    static const char *const CASES[][2] = {
        {"nodes: 8, cpus: 64, gpus: 1", "gpus: 6"},
        {"cpus: 4, gpus: 8", "gpus: 6, cpus: 8"},
        {"cpus: 64, gpus: 8, memory: 16G", "gpus: 6, memory: 64G"},
        {"cpus: 64, gpus: 8, gpu_memory: 16G", "gpus: 6, gpu_memory: 40G"},
        {"nodes: 8, cpus: 64, gpus: 1", "tasks: 6, nodes: 1, gpus: 1"},
        {"nodes: 2, cpus: 64, gpus: 4", "bundles: [{GPU: 4}, {GPU: 2}], strategy: STRICT_PACK"}};
    for (size_t index = 0; index < LENGTH(CASES); index++) {
        const char *job = CASES[index][1];
        json_t *summary =
            explained(text_of("large: {cpus: 64, gpus: 8}, small: {%s}", CASES[index][0]),
                      "{gpu_memory: respect}", text_of("{%s}, {%s}", job, job));
        assert_near(idle(summary, "full"), 2, 1e-9);
        assert_near(idle(summary, "no_demand"), 18, 1e-9);
        assert_near(json_number_at(summary, "shortages.large.gpu_hours"), 6, 1e-9);
        assert_contains(shell(0, "headroom explain s.yaml").out, "More GPUs in pool large would");
    }
}

#define SLICED "m: {cpus: 64, gpus: 1, mig: [3g.40gb, 2g.20gb, 1g.10gb, 1g.10gb]}"

TEST(the_kind_of_slice_that_is_short_is_named)
{
    static const char *const JOBS[] = {"{gpus: 1, gpu_model: 3g.40gb, runtime: 1m, limit: 1h}",
                                       "{gpus: 1, gpu_memory: 30G, runtime: 1m, limit: 1h}"};
    for (size_t index = 0; index < LENGTH(JOBS); index++) {
        explained(SLICED, "{gpu_memory: respect}", text_of("%s, %s", JOBS[index], JOBS[index]));
        assert_contains(shell(0, "headroom explain s.yaml").out,
                        "No GPU was idle while a job that could use it waited. More 3g.40gb slices "
                        "(pool m) would help.");
    }

    explained(SLICED, "easy", "{gpus: 4}, {gpus: 1}");
    assert_contains(shell(0, "headroom explain s.yaml").out, "More GPUs would help.");
}

static const char *explained_in_partition(const char *partition)
{
    write_file("slurm.conf", "SelectType=select/cons_tres\nGresTypes=gpu\n"
                             "NodeName=g[1-4] CPUs=8 RealMemory=8000 Gres=gpu:a100:4\n"
                             "PartitionName=main Nodes=g[1-2] Default=YES\n"
                             "PartitionName=debug Nodes=g1\n"
                             "PartitionName=own Nodes=g[3-4]\n");
    write_file("s.yaml", text_of("{cluster: slurm.conf, workload: {w: {count: 3, runtime: 1h, "
                                 "limit: exact, gpus: 4, partition: %s}}}",
                                 partition));
    return shell(0, "headroom explain s.yaml").out;
}

TEST(so_is_the_partition)
{
    assert_contains(explained_in_partition("own"), "(pool g) in partition own would help.");
    assert_contains(explained_in_partition("debug"), "(pool g) in partition debug would help.");
    assert_contains(explained_in_partition("main"), "(pool g) in partition main would help.");

    json_t *summary = parsed(shell(0, "headroom explain s.yaml --json").out);
    assert_near(json_number_at(summary, "shortages.g.partitions.main.gpu_hours"), 4, 1e-9);
    assert_near(json_number_at(summary, "shortages.g.partitions.debug.gpu_hours"), 0, 0);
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
    assert_near(json_number_at(summary, "shortages.g.gpu_hours"), 3, 1e-9);
}

TEST(more_gpus_do_not_help_a_job_over_its_quota)
{
    json_t *summary = explained("n: {cpus: 8, gpus: 6}", "{quotas: {default: {gpus: 4}}}",
                                "{gpus: 4}, {gpus: 4}");
    assert_near(idle(summary, "quota"), 2, 1e-9);
    assert_near(json_number_at(summary, "shortages.n.gpu_hours"), 0, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOXED(gpus_that_no_waiting_job_could_use_have_no_demand),
        SANDBOXED(a_job_claims_no_more_than_it_asks_for),
        SANDBOXED(each_job_claims_under_its_own_cause_in_queue_order),
        SANDBOXED(jobs_that_differ_only_in_memory_may_differ_in_cause),
        SANDBOXED(a_pool_whose_nodes_are_too_small_would_not_help),
        SANDBOXED(nor_do_its_idle_gpus_hide_the_shortage),
        SANDBOXED(the_kind_of_slice_that_is_short_is_named),
        SANDBOXED(so_is_the_partition),
        SANDBOXED(a_pool_that_partitions_cut_has_one_shortage),
        SANDBOXED(more_gpus_do_not_help_a_job_over_its_quota),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
