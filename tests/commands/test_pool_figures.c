// Figures by pool, the bottleneck, and the delays of each group of jobs.
#include "tests/support/sandbox.h"

#define TWO_POOLS                                                                                  \
    "cluster:\n"                                                                                   \
    "  old: {nodes: 1, cpus: 8, memory: 8GiB, gpus: 4, gpu_model: a100, price_per_hour: 36}\n"     \
    "  new: {nodes: 2, cpus: 8, gpus: 4, gpu_model: h100, price_per_hour: 72}\n"

// Runs a scenario, which is the text and then one stream with these jobs.
static json_t *run_jobs(const char *text, const char *jobs, const char *options)
{
    write_file("s.yaml", text_of("%sworkload: {w: {runtime: 100, jobs: [%s]}}\n", text, jobs));
    return parsed(shell(0, "headroom run s.yaml --json %s", options).out);
}

static void expect_figure(const json_t *summary, const char *name, double wanted)
{
    double got = json_number_at(summary, name);
    require(fabs(got - wanted) < 1e-6, "%s is %.9g, not %.9g", name, got, wanted);
}

#define OLD_JOB "{gpus: 4, cpus: 2, memory: 2GiB, gpu_model: a100}"

TEST(each_pool_has_its_own_use_and_cost)
{
    json_t *summary = run_jobs(TWO_POOLS, OLD_JOB ", " OLD_JOB ", {gpus: 2, gpu_model: h100}", "");

    expect_figure(summary, "pools.old.utilization.gpu", 1);
    expect_figure(summary, "pools.old.utilization.cpu", 0.25);
    expect_figure(summary, "pools.old.utilization.memory", 0.25);
    expect_figure(summary, "pools.new.utilization.gpu", 0.125);
    expect_figure(summary, "pools.new.gpu_hours.allocated", 200.0 / 3600);
    expect_figure(summary, "pools.new.gpu_hours.capacity", 1600.0 / 3600);
    expect_figure(summary, "pools.new.node_hours", 400.0 / 3600);
    expect_figure(summary, "pools.new.peak_nodes", 2);
    expect_figure(summary, "pools.new.launches", 0);

    expect_figure(summary, "pools.old.cost", 2);
    expect_figure(summary, "pools.new.cost", 8);
    expect_figure(summary, "cost", 10);
    expect_figure(summary, "cost_per_hour", 180);
    expect_figure(summary, "measured_time", 200);
}

TEST(a_pool_is_measured_between_the_warm_up_and_the_stop_of_the_clock)
{
    json_t *summary = run_jobs(TWO_POOLS, "{tasks: 3, gpus: 4}", "--warmup 30 --until 66");

    expect_figure(summary, "pools.old.gpu_hours.allocated", 0.04);
    expect_figure(summary, "pools.new.gpu_hours.allocated", 0.08);
    expect_figure(summary, "pools.new.utilization.gpu", 1);
}

TEST(a_purchase_is_part_of_a_pools_cost)
{
    const char *cluster = "cluster: {a: {cpus: 1, purchase_price: 86400, lifetime: 1d}}\n";

    expect_figure(run_jobs(cluster, "{cpus: 1}", ""), "pools.a.cost", 100);
}

TEST(the_pools_add_up_to_the_cluster_under_sharing_and_failures)
{
    write_file(
        "s.yaml",
        "cluster:\n"
        "  a: {nodes: 2, cpus: 16, gpus: 2, sharing: {mode: time-slice, oversubscribe: 3}}\n"
        "  b: {nodes: 3, cpus: 16, gpus: 2, outages: [{node: 0, at: 2h, for: 1h}]}\n"
        "workload: {w: {count: 400, arrivals: {poisson: 50/h}, tasks: {choice: {1: 1, 3: 1}},\n"
        "  runtime: {exponential: {mean: 10m}}, gpus: {choice: {0.5: 1, 1: 1}}}}\n");

    json_t *summary = parsed(shell(0, "headroom run s.yaml --json --until 7h").out);

    assert_true(json_number_at(summary, "gpu_hours.booked") >
                json_number_at(summary, "gpu_hours.allocated"));
    expect_figure(summary, "gpu_hours.allocated",
                  json_number_at(summary, "pools.a.gpu_hours.allocated") +
                      json_number_at(summary, "pools.b.gpu_hours.allocated"));
}

TEST(a_job_that_only_waits_for_its_turn_waits_for_the_pool_that_blocks_the_queue)
{
    json_t *summary =
        run_jobs(TWO_POOLS, OLD_JOB ", " OLD_JOB ", {gpus: 1, gpu_model: h100}", "--policy fcfs");

    assert_string_equal(json_text(summary, "bottleneck"), "old");
    expect_figure(summary, "pools.old.wait_caused", 200.0 / 3);
    expect_figure(summary, "pools.new.wait_caused", 0);
}

TEST(a_job_that_any_pool_would_suit_waits_for_each_by_its_size)
{
    json_t *summary = run_jobs(TWO_POOLS, "{tasks: 3, gpus: 4}, {gpus: 1}", "");

    assert_string_equal(json_text(summary, "bottleneck"), "new");
    expect_figure(summary, "pools.old.wait_caused", 50.0 / 3);
    expect_figure(summary, "pools.new.wait_caused", 100.0 / 3);
}

TEST(waiting_for_a_limit_or_another_job_has_no_bottleneck)
{
    const char *limited = TWO_POOLS "policy: {accounts: {lab: {max: {gpus: 1}}}}\n";
    json_t *held = run_jobs(limited, "{gpus: 1, account: lab}, {gpus: 1, account: lab}", "");
    json_t *chained = run_jobs(TWO_POOLS, "{id: a, gpus: 1}, {id: b, gpus: 1, after: a}", "");

    expect_figure(held, "wait.mean", 50);
    assert_true(json_is_null(json_object_get(held, "bottleneck")));
    expect_figure(chained, "wait.mean", 50);
    assert_true(json_is_null(json_object_get(chained, "bottleneck")));
}

// Each stream has a pool to itself, so the waiting that a pool causes is known exactly.
#define SEPARATE_QUEUES                                                                            \
    TWO_POOLS                                                                                      \
    "workload:\n"                                                                                  \
    "  a: {count: 3000, arrivals: {poisson: 3.2/h}, runtime: {exponential: {mean: 1h}},\n"         \
    "      gpus: 1, gpu_model: a100, cpus: {choice: {0.5: 1, 1: 1, 2: 1}}, limit: exact}\n"        \
    "  h: {count: 6000, arrivals: {poisson: 6.4/h}, runtime: {exponential: {mean: 1h}},\n"         \
    "      gpus: 1, gpu_model: h100, cpus: {choice: {0.5: 1, 1: 1, 2: 1}}, limit: exact}\n"

TEST(the_sampled_waiting_is_near_the_truth)
{
    write_file("s.yaml", SEPARATE_QUEUES);

    json_t *summary = parsed(shell(0, "headroom run s.yaml --replications 4 --json").out);

    double of_old = json_number_at(summary, "streams.a.wait.mean") / 3;
    double of_new = json_number_at(summary, "streams.h.wait.mean") * 2 / 3;
    assert_near(json_number_at(summary, "pools.old.wait_caused"), of_old, 0.1 * of_old);
    assert_near(json_number_at(summary, "pools.new.wait_caused"), of_new, 0.1 * of_new);
    assert_non_null(json_find(summary, "ci95.pools.old.utilization.gpu"));
    assert_non_null(json_find(summary, "ci95.gpu_models.h100.wait.p95"));
}

TEST(jobs_are_grouped_by_the_model_and_the_account_that_they_ask_for)
{
    json_t *summary = run_jobs(TWO_POOLS,
                               OLD_JOB ", {gpus: 4, gpu_model: a100, account: lab}, "
                                       "{gpus: 1, account: lab}, {cpus: 1}",
                               "--set workload.w.limit=100");

    expect_figure(summary, "gpu_models.a100.jobs", 2);
    expect_figure(summary, "gpu_models.a100.wait.max", 100);
    expect_figure(summary, "gpu_models.any.jobs", 1);
    expect_figure(summary, "accounts.lab.jobs", 2);
    expect_figure(summary, "accounts.lab.turnaround.mean", 150);
    assert_int_equal(json_object_size(json_object_get(summary, "accounts")), 1);
    expect_figure(summary, "gpu_jobs.wait.mean", 100.0 / 3);
    expect_figure(summary, "cpu_jobs.jobs", 1);
    assert_null(json_object_get(summary, "partitions"));
}

TEST(a_job_counts_in_the_partition_where_it_ran)
{
    write_file("slurm.conf", "SelectType=select/cons_tres\nNodeName=n[1-2] CPUs=1\n"
                             "PartitionName=a Nodes=n1 Default=YES\nPartitionName=b Nodes=n2\n");

    json_t *summary =
        run_jobs("cluster: slurm.conf\n", "{sbatch: -p a}, {sbatch: '-p a,b'}, {sbatch: -p a}",
                 "--goal 'partitions.b.wait.max<1m'");

    expect_figure(summary, "partitions.a.jobs", 2);
    expect_figure(summary, "partitions.b.jobs", 1);
    assert_true(json_number_at(summary, "partitions.a.wait.max") >= 100);

    // The partitions cut one pool into two parts.
    assert_int_equal(json_object_size(json_object_get(summary, "pools")), 1);
    expect_figure(summary, text_of("pools.%s.peak_nodes", json_text(summary, "bottleneck")), 2);
}

TEST(a_group_that_the_first_replication_lacks_is_kept)
{
    write_file("s.yaml",
               "cluster: {n: {cpus: 1}}\n"
               "workload: {w: {count: 1, runtime: 1, account: {choice: {a: 1, b: 1}}}}\n");

    json_t *summary = parsed(shell(0, "headroom run s.yaml --replications 20 --json").out);

    expect_figure(summary, "accounts.a.turnaround.mean", 1);
    expect_figure(summary, "accounts.b.turnaround.mean", 1);
}

TEST(a_plan_can_have_goals_on_groups_and_pools)
{
    run_jobs(TWO_POOLS, OLD_JOB ", " OLD_JOB ", " OLD_JOB, "");

    json_t *plan =
        parsed(shell(0, "headroom plan s.yaml --vary cluster.old.nodes=0..9 --json "
                        "--goal 'gpu_models.a100.wait.max<1' --goal 'pools.new.cost<100'")
                   .out);

    expect_figure(plan, "best.cluster.old.nodes", 3);
    struct said said = shell(2, "headroom run s.yaml --goal 'pools.olde.cost<1'");
    assert_contains(said.err, "did you mean 'old'");
}

TEST(many_cpu_jobs_do_not_hide_the_waits_of_gpu_jobs)
{
    write_file("s.yaml", TWO_POOLS
               "workload:\n"
               "  small: {count: 2000, arrivals: {every: 1}, runtime: 1, limit: 1, cpus: 1}\n"
               "  train: {count: 2, runtime: 2h, limit: 2h, gpus: 4, gpu_model: a100}\n");

    struct said said = shell(0, "headroom run s.yaml --out out");

    assert_contains(said.out, "  GPU jobs       2      1h");
    assert_contains(said.out, "Bottleneck    pool old; about 100% of all waiting");
    assert_contains(read_file("out/report.html"), "GPU jobs waited 1h on average");
}

TEST(the_offered_load_follows_the_speed_of_the_pools)
{
    write_file("s.yaml", "cluster: {n: {cpus: 1, speed: 4}, m: {nodes: 0, cpus: 1}}\n"
                         "workload: {w: {for: 1000, arrivals: {every: 10}, runtime: 20}}\n");

    struct said said = shell(0, "headroom run s.yaml --json");

    assert_near(json_number_at(parsed(said.out), "offered_load.cpu"), 0.5, 0.01);
    assert_lacks(said.err, "overloaded");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOXED(each_pool_has_its_own_use_and_cost),
        SANDBOXED(a_pool_is_measured_between_the_warm_up_and_the_stop_of_the_clock),
        SANDBOXED(a_purchase_is_part_of_a_pools_cost),
        SANDBOXED(the_pools_add_up_to_the_cluster_under_sharing_and_failures),
        SANDBOXED(a_job_that_only_waits_for_its_turn_waits_for_the_pool_that_blocks_the_queue),
        SANDBOXED(a_job_that_any_pool_would_suit_waits_for_each_by_its_size),
        SANDBOXED(waiting_for_a_limit_or_another_job_has_no_bottleneck),
        SANDBOXED(the_sampled_waiting_is_near_the_truth),
        SANDBOXED(jobs_are_grouped_by_the_model_and_the_account_that_they_ask_for),
        SANDBOXED(a_job_counts_in_the_partition_where_it_ran),
        SANDBOXED(a_group_that_the_first_replication_lacks_is_kept),
        SANDBOXED(a_plan_can_have_goals_on_groups_and_pools),
        SANDBOXED(many_cpu_jobs_do_not_hide_the_waits_of_gpu_jobs),
        SANDBOXED(the_offered_load_follows_the_speed_of_the_pools),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
