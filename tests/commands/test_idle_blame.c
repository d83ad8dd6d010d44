// `explain`: idle GPUs are blamed on a cause only as far as waiting jobs could use them, and more
// GPUs are advised only where they would help.
#include "tests/support/sandbox.h"

#define assert_idle_hours(summary, cause, wanted)                                                  \
    assert_near(json_number_at(summary, "gpu_hours.idle." cause), wanted, 1e-9)

// Writes s.yaml. The jobs are a YAML list. They are all submitted at once, and run for an hour
// unless they say otherwise, so a count of GPUs is also a count of GPU-hours.
static void write_scenario(const char *pools, const char *policy, const char *jobs)
{
    write_file("s.yaml", text_of("cluster: {%s}\n"
                                 "policy: %s\n"
                                 "workload:\n"
                                 "  all:\n"
                                 "    runtime: 1h\n"
                                 "    limit: exact\n"
                                 "    jobs: [%s]\n",
                                 pools, policy, jobs));
}

// What `explain` makes of s.yaml, in both of its forms.
struct explain_output {
    json_t *json;
    const char *text;
};

static struct explain_output explain(void)
{
    struct said as_json = shell(0, "headroom explain s.yaml --json");
    struct said as_text = shell(0, "headroom explain s.yaml");
    return (struct explain_output){.json = parsed(as_json.out), .text = as_text.out};
}

TEST(gpus_that_no_waiting_job_could_use_have_no_demand)
{
    const char *pools = "a: {cpus: 64, gpus: 4, gpu_model: a100},"
                        " h: {nodes: 2, cpus: 64, gpus: 8, gpu_model: h100}";
    write_scenario(pools, "easy", "{gpus: 3, gpu_model: a100}, {gpus: 4, gpu_model: a100}");

    struct explain_output output = explain();

    // One A100 is idle while the second job waits. The 16 H100s are idle for both hours.
    assert_idle_hours(output.json, "full", 1);
    assert_idle_hours(output.json, "no_demand", 32);
    assert_near(json_number_at(output.json, "shortages.a.gpu_hours"), 4, 1e-9);
    assert_near(json_number_at(output.json, "shortages.h.gpu_hours"), 0, 0);
    assert_contains(output.text, "More a100 GPUs (pool a) would help.");
    assert_lacks(output.text, "h100");
}

TEST(a_job_claims_no_more_than_it_asks_for)
{
    write_scenario("n: {nodes: 5, cpus: 8, gpus: 4}", "easy",
                   "{tasks: 5, nodes: 5, gpus: 1}, {gpus: 4}");

    struct explain_output output = explain();

    // Fifteen GPUs are idle, three on each node, and the waiting job asks for four.
    assert_idle_hours(output.json, "fragmented", 4);
    assert_lacks(output.text, "More GPUs");
}

TEST(each_job_claims_under_its_own_cause_in_queue_order)
{
    write_scenario("n: {nodes: 3, cpus: 8, gpus: 4}", "fcfs",
                   "{tasks: 3, nodes: 3, gpus: 2}, {gpus: 4}, {gpus: 1}, {gpus: 2}");

    struct explain_output output = explain();
    shell(0, "headroom run s.yaml --out out --no-report");

    // Of six idle GPUs, the first waiting job claims four. That leaves two for the jobs behind it.
    assert_idle_hours(output.json, "fragmented", 4);
    assert_idle_hours(output.json, "queue", 2);
    assert_contains(read_file("out/timeline.csv"), ",fragmented,fragmented:4 queue:2\n");
}

TEST(jobs_that_differ_only_in_memory_may_differ_in_cause)
{
    write_scenario("n: {cpus: 8, memory: 10G, gpus: 16}", "fcfs",
                   "{memory: 6G}, {gpus: 1, memory: 5G},"
                   " {gpus: 1, memory: 1G}, {gpus: 1, memory: 2G}");

    struct explain_output output = explain();

    // The first job leaves 4G, which is too little for the second but enough for the others.
    assert_idle_hours(output.json, "memory", 1);
    assert_idle_hours(output.json, "queue", 2);
}

TEST(a_pool_whose_nodes_are_too_small_would_not_help)
{
    write_scenario("large: {cpus: 64, gpus: 8}, small: {cpus: 64, gpus: 2}", "easy",
                   "{gpus: 8}, {gpus: 8}");

    struct explain_output output = explain();

    assert_near(json_number_at(output.json, "shortages.small.gpu_hours"), 0, 0);
    assert_contains(output.text, "More GPUs in pool large would help.");
}

// The job takes 6 GPUs, and cannot run on the 8 of the small pool. So two copies of it run one
// after the other on the 8 of the large pool.
static void expect_shortage_in_large_pool(const char *small_pool, const char *job)
{
    const char *pools = text_of("large: {cpus: 64, gpus: 8}, small: {%s}", small_pool);
    write_scenario(pools, "{gpu_memory: respect}", text_of("{%s}, {%s}", job, job));

    struct explain_output output = explain();

    // The large pool has 2 idle GPUs, which the second job wants for the hour that it waits.
    assert_idle_hours(output.json, "full", 2);
    assert_idle_hours(output.json, "no_demand", 2 + 8 * 2);
    assert_near(json_number_at(output.json, "shortages.large.gpu_hours"), 6, 1e-9);
    assert_contains(output.text, "More GPUs in pool large would");
}

TEST(idle_gpus_on_nodes_too_small_for_a_task_do_not_hide_a_shortage)
{
    expect_shortage_in_large_pool("nodes: 8, cpus: 64, gpus: 1", "gpus: 6");
    expect_shortage_in_large_pool("cpus: 4, gpus: 8", "gpus: 6, cpus: 8");
    expect_shortage_in_large_pool("cpus: 64, gpus: 8, memory: 16G", "gpus: 6, memory: 64G");
    expect_shortage_in_large_pool("cpus: 64, gpus: 8, gpu_memory: 16G", "gpus: 6, gpu_memory: 40G");
}

TEST(idle_gpus_on_nodes_too_small_for_a_packed_gang_do_not_hide_a_shortage)
{
    expect_shortage_in_large_pool("nodes: 8, cpus: 64, gpus: 1", "tasks: 6, nodes: 1, gpus: 1");
    expect_shortage_in_large_pool("nodes: 2, cpus: 64, gpus: 4",
                                  "bundles: [{GPU: 4}, {GPU: 2}], strategy: STRICT_PACK");
}

static const char MIG_POOL[] = "m: {cpus: 64, gpus: 1, mig: [3g.40gb, 2g.20gb, 1g.10gb, 1g.10gb]}";

// Runs two copies of a job that only the largest slice can hold.
static void expect_shortage_of_largest_slice(const char *job)
{
    write_scenario(MIG_POOL, "{gpu_memory: respect}", text_of("%s, %s", job, job));

    struct explain_output output = explain();

    assert_contains(output.text, "No GPU was idle while a job that could use it waited."
                                 " More 3g.40gb slices (pool m) would help.");
}

TEST(the_kind_of_slice_that_is_short_is_named)
{
    expect_shortage_of_largest_slice("{gpus: 1, gpu_model: 3g.40gb, runtime: 1m, limit: 1h}");
    expect_shortage_of_largest_slice("{gpus: 1, gpu_memory: 30G, runtime: 1m, limit: 1h}");
}

TEST(no_kind_of_slice_is_named_if_any_would_do)
{
    write_scenario(MIG_POOL, "easy", "{gpus: 4}, {gpus: 1}");

    struct explain_output output = explain();

    assert_contains(output.text, "More GPUs would help.");
}

// Three jobs each take a whole node, and no partition has more than two.
static struct explain_output explain_three_jobs_in(const char *partition)
{
    write_file("slurm.conf", "SelectType=select/cons_tres\n"
                             "GresTypes=gpu\n"
                             "NodeName=g[1-4] CPUs=8 RealMemory=8000 Gres=gpu:a100:4\n"
                             "PartitionName=main Nodes=g[1-2] Default=YES\n"
                             "PartitionName=debug Nodes=g1\n"
                             "PartitionName=own Nodes=g[3-4]\n");
    write_file("s.yaml",
               text_of("cluster: slurm.conf\n"
                       "workload:\n"
                       "  w: {count: 3, runtime: 1h, limit: exact, gpus: 4, partition: %s}\n",
                       partition));
    return explain();
}

TEST(the_partition_that_is_short_is_named)
{
    struct explain_output in_own = explain_three_jobs_in("own");
    struct explain_output in_debug = explain_three_jobs_in("debug");
    struct explain_output in_main = explain_three_jobs_in("main");

    assert_contains(in_own.text, "(pool g) in partition own would help.");
    assert_contains(in_debug.text, "(pool g) in partition debug would help.");
    assert_contains(in_main.text, "(pool g) in partition main would help.");
}

TEST(a_shortage_does_not_spread_to_a_partition_on_the_same_nodes)
{
    json_t *summary = explain_three_jobs_in("main").json;

    assert_near(json_number_at(summary, "shortages.g.partitions.main.gpu_hours"), 4, 1e-9);
    assert_near(json_number_at(summary, "shortages.g.partitions.debug.gpu_hours"), 0, 0);
}

TEST(a_pool_that_partitions_cut_has_one_shortage)
{
    write_file("slurm.conf", "SelectType=select/cons_tres\n"
                             "GresTypes=gpu\n"
                             "NodeName=g[1-2] CPUs=8 RealMemory=8000 Gres=gpu:a100:4\n"
                             "PartitionName=all Nodes=g[1-2] Default=YES\n"
                             "PartitionName=x Nodes=g1\n");
    write_file("s.yaml", "cluster: slurm.conf\n"
                         "workload:\n"
                         "  w:\n"
                         "    runtime: 1h\n"
                         "    limit: exact\n"
                         "    jobs:\n"
                         "      - {sbatch: -N 2 --gres=gpu:4}\n"
                         "      - {sbatch: -p x --gres=gpu:1}\n"
                         "      - {sbatch: --gres=gpu:2}\n");

    json_t *summary = explain().json;

    // One job waits an hour for 1 GPU in partition x, and one for 2 GPUs on any node.
    assert_near(json_number_at(summary, "shortages.g.gpu_hours"), 3, 1e-9);
}

TEST(more_gpus_do_not_help_a_job_over_its_quota)
{
    write_scenario("n: {cpus: 8, gpus: 6}", "{quotas: {default: {gpus: 4}}}",
                   "{gpus: 4}, {gpus: 4}");

    json_t *summary = explain().json;

    assert_idle_hours(summary, "quota", 2);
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
        SANDBOXED(idle_gpus_on_nodes_too_small_for_a_task_do_not_hide_a_shortage),
        SANDBOXED(idle_gpus_on_nodes_too_small_for_a_packed_gang_do_not_hide_a_shortage),
        SANDBOXED(the_kind_of_slice_that_is_short_is_named),
        SANDBOXED(no_kind_of_slice_is_named_if_any_would_do),
        SANDBOXED(the_partition_that_is_short_is_named),
        SANDBOXED(a_shortage_does_not_spread_to_a_partition_on_the_same_nodes),
        SANDBOXED(a_pool_that_partitions_cut_has_one_shortage),
        SANDBOXED(more_gpus_do_not_help_a_job_over_its_quota),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
