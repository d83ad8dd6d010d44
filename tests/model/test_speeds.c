// Speeds of hardware, new hardware that takes old jobs, and prices, by examples worked by hand.
#include "tests/support/play.h"
#include "tests/support/sandbox.h"

static const char OLD_AND_NEW[] = "{old: {cpus: 16, gpus: 4, gpu_model: a100}, "
                                  "new: {cpus: 16, gpus: 4, gpu_model: h100, speed: 2, "
                                  "accepts: a100|v100}}";

// Unless it says otherwise, each task takes a whole node for 100 s.
static struct play *play_on(const char *cluster, const char *jobs)
{
    return play_run("cluster: %s\nworkload: {all: {runtime: 100, gpus: 4, jobs: [%s]}}\n", cluster,
                    jobs);
}

static void expect_jobs(const char *jobs, const char *wanted)
{
    expect_transcript(play_on(OLD_AND_NEW, jobs), wanted);
}

static void expect_figure(struct play *play, const char *name, double wanted)
{
    assert_float_equal(play_figure(play, name), wanted, 1e-6);
    play_destroy(play);
}

TEST(a_job_has_the_speed_of_its_slowest_node)
{
    expect_jobs("{gpu_model: h100}", "0-50 n1");
    expect_jobs("{tasks: 2}", "0-100 n0 n1");
}

TEST(a_jobs_own_speed_stands_in_place_of_the_pools)
{
    expect_jobs("{gpu_model: h100, speed: {H100: 4}}", "0-25 n1");
    expect_jobs("{gpu_model: h100, speed: {a100: 4}}", "0-50 n1");
    expect_jobs("{tasks: 2, speed: {a100: 5}}", "0-50 n0 n1");
    expect_jobs("{gpus: 0, speed: {a100: 5}}", "0-100 n0");
}

TEST(a_limit_stays_on_the_clock)
{
    expect_jobs("{gpu_model: h100, limit: 60}", "0-50 n1");
    expect_jobs("{limit: 150, speed: {a100: 0.5}}", "0-150 n0(timeout)");
    expect_figure(play_on(OLD_AND_NEW, "{limit: 150, speed: {a100: 0.5}}"), "lost_work.total", 1);
}

TEST(slowdown_is_against_the_run_time_on_that_hardware)
{
    const char *jobs = "{gpu_model: h100}, {gpu_model: h100}";
    expect_figure(play_on(OLD_AND_NEW, jobs), "bounded_slowdown.mean", 1.5);
}

TEST(speed_combines_with_racks)
{
    const char *cluster = "{n: {nodes: 2, cpus: 16, gpus: 4, nodes_per_rack: 1, speed: 4}}";
    expect_transcript(play_on(cluster, "{tasks: 2, across_racks: 2}"), "0-50 n0 n1");
}

TEST(a_pool_takes_the_jobs_of_the_models_that_it_accepts)
{
    expect_jobs("{gpu_model: a100}, {gpu_model: a100}", "0-100 n0, 0-50 n1");
    expect_jobs("{gpu_model: v100}, {gpu_model: t4}", "0-50 n1, (rejected)");
    expect_jobs("{sbatch: --gres=gpu:V100:4}", "0-50 n1");
    expect_jobs("{constraint: v100}", "0-50 n1");
}

TEST(a_limit_on_a_model_counts_the_gpus_that_stand_in_for_it)
{
    struct play *play = play_run(
        "cluster: %s\npolicy: {accounts: {lab: {max: {'gpus:v100': 4}}}}\n"
        "workload: {all: {runtime: 100, gpus: 4, account: lab, gpu_model: v100, count: 2}}\n",
        "{new: {nodes: 2, cpus: 16, gpus: 4, gpu_model: h100, accepts: v100}}");
    expect_transcript(play, "0-100 n0, 100-200 n0");
}

// One job that ran for 100 s. `cells` are its NodeList, Partition, ReqTRES and AllocTRES.
static void expect_replay(const char *pools, const char *stream, const char *cells,
                          const char *wanted)
{
    write_file("slurm.conf", "SelectType=select/cons_tres\nSelectTypeParameters=CR_Core\n"
                             "NodeName=v0 CPUs=16 Gres=gpu:v100:4\n"
                             "NodeName=w0 CPUs=16 Gres=gpu:a100:4\n"
                             "PartitionName=all Nodes=ALL Default=YES\n"
                             "PartitionName=slow Nodes=v0\n");
    write_file("jobs.txt",
               text_of("JobID|Submit|Start|End|State|NodeList|Partition|ReqTRES|AllocTRES\n"
                       "1|2026-03-02T00:00:00|2026-03-02T00:00:00|2026-03-02T00:01:40|COMPLETED|"
                       "%s\n",
                       cells));
    expect_transcript(play_run("cluster: {file: slurm.conf, %s}\n"
                               "workload: {log: {trace: jobs.txt, %s}}\n",
                               pools, stream),
                      wanted);
}

TEST(a_recorded_run_time_is_that_on_the_hardware_where_it_ran)
{
    const char *by_node = "v0|all|cpu=1,gres/gpu=4|cpu=1,gres/gpu=4";
    const char *by_given_model = "|all|cpu=1,gres/gpu=4|cpu=1,gres/gpu=4,gres/gpu:v100=4";
    const char *by_partition = "|slow|cpu=1,gres/gpu=4|cpu=1,gres/gpu=4";
    const char *const records[] = {by_node, by_given_model, by_partition};

    for (size_t index = 0; index < LENGTH(records); index++) {
        const char *cells = records[index];
        const char *anywhere = "override: {partition: all}";
        expect_replay("v: {speed: 0.5}", "", cells, "0-100 n0");
        expect_replay("", "speed: {v100: 0.5}", cells, "0-100 n0");
        expect_replay("v: {gpu_model: h100, speed: 4}", "", cells, "0-25 n0");
        if (cells != by_partition)
            expect_replay("v: {speed: 0.5, nodes: 0}", anywhere, cells, "0-50 n0");
    }
}

TEST(a_run_time_from_unknown_hardware_is_that_at_speed_one)
{
    const char *cells = "|all|cpu=1,gres/gpu=4|cpu=1,gres/gpu=4";
    expect_replay("v: {speed: 0.5}", "", cells, "0-200 n0");
    expect_replay("v: {speed: 0.5}", "recorded_speed: 0.25", cells, "0-50 n0");
}

TEST(a_purchase_is_spread_over_its_lifetime)
{
    const char *bought = "{n: {nodes: 2, cpus: 16, gpus: 4, purchase_price: 43800}}";
    expect_figure(play_on(bought, "{runtime: 1h}"), "cost", 2);

    const char *with_power =
        "{n: {cpus: 16, gpus: 4, purchase_price: 43800, lifetime: 1y, price_per_hour: 2}}";
    expect_figure(play_on(with_power, "{runtime: 1h}"), "cost", 7);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOXED(a_job_has_the_speed_of_its_slowest_node),
        SANDBOXED(a_jobs_own_speed_stands_in_place_of_the_pools),
        SANDBOXED(a_limit_stays_on_the_clock),
        SANDBOXED(slowdown_is_against_the_run_time_on_that_hardware),
        SANDBOXED(speed_combines_with_racks),
        SANDBOXED(a_pool_takes_the_jobs_of_the_models_that_it_accepts),
        SANDBOXED(a_limit_on_a_model_counts_the_gpus_that_stand_in_for_it),
        SANDBOXED(a_recorded_run_time_is_that_on_the_hardware_where_it_ran),
        SANDBOXED(a_run_time_from_unknown_hardware_is_that_at_speed_one),
        SANDBOXED(a_purchase_is_spread_over_its_lifetime),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
