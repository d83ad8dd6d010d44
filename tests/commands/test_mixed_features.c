// Features that each work alone, used together. The answers are worked by hand, and every schedule
// is audited.
#include "tests/support/kube_files.h"
#include "tests/support/snapshot_site.h"

#define PLAYED "out/jobs.csv"

static struct said run_scenario(const char *yaml)
{
    write_file("s.yaml", yaml);
    return shell(0, "headroom run s.yaml --audit --out out --no-report");
}

TEST(the_time_that_a_fast_node_saves_is_written_as_a_negative_number)
{
    run_scenario("cluster: {n: {cpus: 8, gpus: 2, speed: 2}}\n"
                 "workload: {w: {gpus: 1, jobs: [{id: a, runtime: 89}, {id: b, runtime: 0.5}]}}\n");
    assert_cell(PLAYED, "a", "run_time_added", "-44.5");
    assert_cell(PLAYED, "b", "run_time_added", "-0.25");
}

TEST(a_job_with_gpus_for_each_node_keeps_to_the_nodes_pods)
{
    run_scenario("cluster: {n: {cpus: 8, gpus: 4, pods: 3}}\n"
                 "workload: {w: {runtime: 60, sbatch: -n 2 --gres=gpu:1 --mem=1G,\n"
                 "  jobs: [{id: a}, {id: b}]}}\n");
    assert_cell(PLAYED, "b", "start", "60");
}

TEST(explain_names_the_jobs_that_took_a_nodes_pods)
{
    write_file("s.yaml", "cluster: {n: {cpus: 8, pods: 1}}\n"
                         "workload: {w: {runtime: 60, jobs: [{id: a}, {id: b}]}}\n");
    const json_t *summary = parsed(shell(0, "headroom explain s.yaml --job b --json").out);
    assert_near(json_number_at(summary, "causes.resources"), 60, 0);
    assert_true(json_equal(json_object_get(summary, "blockers"), parsed("[\"a\"]")));
}

TEST(a_job_goes_on_once_the_submit_of_its_peer_has_timed_out)
{
    run_scenario("cluster: {n: {cpus: 8}}\n"
                 "head: {submit_time: 10, timeout: 15}\n"
                 "workload: {w: {runtime: 60, peers: p%2, jobs: [{id: a}, {id: b}]}}\n");
    assert_cell(PLAYED, "b", "state", "failed");
    assert_cell(PLAYED, "a", "end", "75");
}

TEST(a_job_waits_for_ever_for_a_peer_that_was_rejected)
{
    struct said said =
        run_scenario("cluster: {n: {cpus: 8}}\n"
                     "workload: {w: {runtime: 60, peers: p%2, jobs: [{id: a}, {cpus: 9}]}}\n");
    assert_contains(said.err, "deadlock: 1 job");
}

TEST(an_expendable_pod_may_wait_for_ever_for_a_node)
{
    struct said said = run_scenario("cluster: {n: {cpus: 8, autoscale: {max: 2}}}\n"
                                    "policy: {autoscaler: kubernetes}\n"
                                    "workload: {w: {jobs: [{runtime: 60, priority: -11}]}}\n");
    assert_contains(said.err, "1 job would wait for ever");
}

static void expect_stranded(const char *pool_keys, const char *rest, double jobs)
{
    write_file("s.yaml", text_of("cluster: {n: {cpus: 8, %s}}\n%s", pool_keys, rest));
    const json_t *summary = parsed(shell(0, "headroom run s.yaml --audit --json").out);
    assert_near(json_number_at(summary, "jobs.stranded"), jobs, 0);
    assert_near(json_number_at(summary, "makespan"), 0, 0);
}

TEST(lost_nodes_are_not_blamed_for_jobs_that_could_never_start)
{
    const char *behind_too_large =
        "policy: {accounts: {lab: {nominal: {cpus: 2}, queueing: strict}}}\n"
        "workload: {w: {runtime: 60, account: lab, jobs: [{cpus: 4}, {cpus: 1}]}}\n";
    expect_stranded("nodes: 2, spot: {mean_lifetime: 1h}", behind_too_large, 2);
    expect_stranded("nodes: 2, failures: {per_1000_node_days: 9000, repair: 1h}", behind_too_large,
                    2);

    expect_stranded("autoscale: {min: 1, max: 4}, spot: {mean_lifetime: 1h, notice: 2m}",
                    "policy: {autoscaler: kubernetes}\n"
                    "workload: {w: {jobs: [{runtime: 60, cpus: 8, tasks: 3, priority: -11}]}}\n",
                    1);
}

TEST(a_small_job_behind_a_long_queue_gets_a_node_that_only_it_fits)
{
    const char *const rules[] = {"ray", "kubernetes"};
    for (size_t rule = 0; rule < LENGTH(rules); rule++) {
        run_scenario(text_of("cluster:\n"
                             "  large: {cpus: 1, memory: 64G}\n"
                             "  small: {cpus: 1, memory: 8G, autoscale: {max: 1, boot: 60}}\n"
                             "policy: {preset: greedy, autoscaler: %s}\n"
                             "workload:\n"
                             "  many: {count: 50, runtime: 1h, memory: 32G}\n"
                             "  w: {jobs: [{id: a, submit: 1, runtime: 1h, memory: 4G}]}\n",
                             rules[rule]));
        assert_near(number_of(PLAYED, "a", "start"), 65, 5);
    }
}

TEST(a_run_that_would_lose_too_many_nodes_is_refused)
{
    write_file("s.yaml", "cluster: {n: {cpus: 8, spot: {mean_lifetime: 12},\n"
                         "  autoscale: {min: 1000, max: 1000, boot: 48}}}\n"
                         "workload: {w: {runtime: 1, jobs: [{}, {submit: 30d}]}}\n");
    assert_contains(shell(2, "headroom run s.yaml").err, "about 43,200,000 nodes would be lost");
    shell(0, "headroom run s.yaml --until 1m");
}

TEST(a_job_that_was_running_may_be_on_a_spot_node_that_has_had_its_notice)
{
    run_scenario("cluster: {n: {cpus: 8, autoscale: {max: 1},\n"
                 "  spot: {mean_lifetime: 1h, notice: 59m}}}\n"
                 "until: 1\n"
                 "replications: 9\n"
                 "workload: {w: {jobs: [{id: a, runtime: 60, already_running: true}]}}\n");
    assert_cell(PLAYED, "a", "start", "0");
}

TEST(a_running_job_has_no_node_that_a_limit_on_all_pools_takes_away)
{
    shell(0, "mkdir site");
    write_export("slurm.conf", "SuspendProgram=/s\nResumeProgram=/r\nSuspendTime=600\n"
                               "SelectType=select/cons_tres\nGresTypes=gpu\n"
                               "NodeName=n[0-3] CPUs=32 RealMemory=9000 Gres=gpu:4 State=CLOUD\n"
                               "PartitionName=gpu Nodes=ALL Default=YES\n");
    QUEUE(running_line(1, "n2", 4, ""), running_line(2, "n3", 4, ""));
    expect_transcript(play_snapshot(AT_ONCE "autoscale: {max: 1}\n"), "0-1800 n2, 1800-3600 n2");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOXED(the_time_that_a_fast_node_saves_is_written_as_a_negative_number),
        SANDBOXED(a_job_with_gpus_for_each_node_keeps_to_the_nodes_pods),
        SANDBOXED(explain_names_the_jobs_that_took_a_nodes_pods),
        SANDBOXED(a_job_goes_on_once_the_submit_of_its_peer_has_timed_out),
        SANDBOXED(a_job_waits_for_ever_for_a_peer_that_was_rejected),
        SANDBOXED(an_expendable_pod_may_wait_for_ever_for_a_node),
        SANDBOXED(lost_nodes_are_not_blamed_for_jobs_that_could_never_start),
        SANDBOXED(a_small_job_behind_a_long_queue_gets_a_node_that_only_it_fits),
        SANDBOXED(a_run_that_would_lose_too_many_nodes_is_refused),
        SANDBOXED(a_job_that_was_running_may_be_on_a_spot_node_that_has_had_its_notice),
        SANDBOXED(a_running_job_has_no_node_that_a_limit_on_all_pools_takes_away),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
