// What `explain`, `when` and `pack` say of pools that scale, and how jobs that were running already
// find their nodes there. The answers are worked by hand.
#include "tests/support/snapshot_site.h"

static const char CLUSTER[] =
    "cluster:\n"
    "  own: {nodes: 1, cpus: 64, gpus: 8}\n"
    "  cloud: {cpus: 64, gpus: 8, autoscale: {max: 3, boot: 6m, idle: 30m}}\n";

static void write_jobs(const char *jobs)
{
    write_file("s.yaml",
               text_of("%sworkload: {w: {limit: exact, runtime: 1h, gpus: 8, jobs: [%s]}}\n",
                       CLUSTER, jobs));
}

static json_t *explained(const char *options)
{
    return parsed(shell(0, "headroom explain s.yaml --json %s", options).out);
}

TEST(a_wait_is_divided_between_a_full_cluster_and_a_boot)
{
    write_jobs("{id: a}, {id: wide, tasks: 4, submit: 30m}");
    const json_t *summary = explained("--job wide");
    assert_near(json_number_at(summary, "causes.full"), 1800, 0);
    assert_near(json_number_at(summary, "causes.boot"), 360, 0);
}

TEST(nobody_is_in_the_way_of_a_job_that_waits_only_for_a_boot)
{
    write_jobs("{id: a}, {id: wide, tasks: 2}");
    assert_int_equal(json_array_size(json_object_get(explained("--job wide"), "blockers")), 0);
    assert_contains(shell(0, "headroom explain s.yaml --job wide").out, "The only cause is `boot`");
}

// The job waits 6 minutes with the node that is there and the one that boots. Two never come.
TEST(only_gpus_that_are_paid_for_are_idle)
{
    write_jobs("{tasks: 2}");
    const json_t *summary = explained("");
    assert_near(json_number_at(summary, "gpu_hours.capacity"), 16 * 1.1, 1e-9);
    assert_near(json_number_at(summary, "gpu_hours.idle.boot"), 16 * 0.1, 1e-9);
    assert_near(json_number_at(summary, "gpu_hours.idle.no_demand"), 0, 1e-9);
}

TEST(more_gpus_would_help_only_once_a_pool_is_at_its_maximum)
{
    write_jobs("{tasks: 4}");
    assert_near(json_number_at(explained(""), "shortages.cloud.gpu_hours"), 0, 0);

    // The second job finds no room from the 6th minute to the 66th.
    write_jobs("{tasks: 4}, {submit: 6m}");
    assert_near(json_number_at(explained(""), "shortages.cloud.gpu_hours"), 8, 1e-9);
}

static void expect_copies(const char *options, double copies, double without_boot)
{
    const json_t *summary = explained(text_of("--request '{gpus: 4}' %s", options));
    assert_near(json_number_at(summary, "copies"), copies, 0);
    assert_near(json_number_at(summary, "copies_without_boot"), without_boot, 0);
    assert_string_equal(json_text(summary, "limited_by"), "gpu");
}

TEST(copies_are_counted_on_all_the_nodes_that_the_pools_may_have)
{
    write_jobs("{}, {}");
    expect_copies("", 8, 2);
    expect_copies("--set cluster.cloud.autoscale.min=1", 8, 4);
    expect_copies("--until 1m", 6, 0);
    expect_copies("--until 10m", 4, 0);

    // The two nodes that the pools may have together are of the larger kind.
    expect_copies("--set 'cluster.big={cpus: 64, gpus: 16, autoscale: {max: 9}}' "
                  "--set autoscale.max=2",
                  10, 2);
}

TEST(pack_fills_the_cluster_at_its_largest)
{
    write_jobs("{}");
    assert_contains(shell(0, "headroom pack s.yaml").out, "with the cluster at its largest");
    const json_t *summary = parsed(shell(0, "headroom pack s.yaml --json").out);
    assert_near(json_number_at(summary, "jobs.placed"), 4, 0);
}

TEST(a_job_that_was_running_already_finds_the_cheapest_nodes_up)
{
    struct play *play =
        play_run("cluster:\n"
                 "  dear: {cpus: 8, price_per_hour: 9, autoscale: {max: 2, boot: 50, idle: 0}}\n"
                 "  cheap: {cpus: 8, price_per_hour: 1, autoscale: {max: 3, boot: 50, idle: 0}}\n"
                 "workload:\n"
                 "  w: {runtime: 100, cpus: 8, jobs: [{tasks: 2, already_running: true}, {}]}\n");
    assert_near(play_figure(play, "pools.cheap.launches"), 1, 0);
    expect_transcript(play, "0-100 n2 n3, 50-150 n4");
}

// The nodes n0 to n3 are cloud nodes, with these states.
static void write_cloud_site(const char *const states[4])
{
    write_site_conf("SuspendTime=600\nResumeTimeout=900\n");
    const char *conf = replaced(read_file("site/slurm.conf"), "n[1-4]", "n[0-3]");
    write_export("slurm.conf", replaced(conf, "NodeName=n[0-3]", "NodeName=n[0-3] State=CLOUD"));

    const char *nodes = "";
    for (int node = 0; node < 4; node++)
        nodes =
            text_of("%sNodeName=n%d CPUAlloc=0 CPUTot=32 State=%s\n", nodes, node, states[node]);
    write_export("nodes.txt", nodes);
}

static const char *const STATES[] = {"IDLE+CLOUD+POWERED_DOWN", "IDLE+CLOUD+POWERING_DOWN",
                                     "IDLE+CLOUD", "MIXED+CLOUD"};

#define WHOLE_NODE "TresPerNode=gres/gpu:4"

TEST(a_snapshot_starts_with_the_nodes_that_had_power)
{
    write_cloud_site(STATES);
    QUEUE(running_line(1, "n3", 1, ""), job_line(2, WHOLE_NODE), job_line(3, WHOLE_NODE));
    expect_transcript(play_snapshot(AT_ONCE), "0-1800 n3, 0-3600 n2, 180-3780 n0");
}

TEST(a_running_job_has_its_node_even_if_the_nodes_states_are_not_known)
{
    write_cloud_site(STATES);
    shell(0, "rm site/nodes.txt");
    QUEUE(running_line(1, "n3", 1, ""), job_line(2, WHOLE_NODE));
    expect_transcript(play_snapshot(AT_ONCE), "0-1800 n3, 180-3780 n0");
}

TEST(when_says_that_a_job_waits_for_a_boot)
{
    write_cloud_site(STATES);
    QUEUE(job_line(1, "NumNodes=3-3 NumTasks=3 " WHOLE_NODE));
    const char *command = "headroom when site --job 1 --set autoscale.boot=5m";
    assert_contains(shell(0, "%s", command).out, "nodes to boot");

    // Slurm's timers may add some seconds.
    const json_t *jobs = json_object_get(parsed(shell(0, "%s --json", command).out), "jobs");
    assert_near(json_number_at(json_array_get(jobs, 0), "start"), 330, 30);
}

static void write_kuberay(const char *options)
{
    write_file("ray.yaml",
               text_of("spec:\n"
                       "  enableInTreeAutoscaling: true\n"
                       "  autoscalerOptions: {%s}\n"
                       "  headGroupSpec: {rayStartParams: {num-cpus: '0'}}\n"
                       "  workerGroupSpecs:\n"
                       "  - {replicas: 2, maxReplicas: 5, rayStartParams: {num-cpus: '1'}}\n",
                       options));
}

TEST(a_kuberay_group_starts_with_its_replicas)
{
    write_kuberay("");
    struct play *play = play_run("cluster: ray.yaml\n"
                                 "policy: {preset: ray, autoscaler: simple}\n"
                                 "workload: {w: {count: 3, runtime: 1000}}\n");
    assert_string_equal(starts_of(play), "w-0@0 w-1@0 w-2@3");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOXED(a_wait_is_divided_between_a_full_cluster_and_a_boot),
        SANDBOXED(nobody_is_in_the_way_of_a_job_that_waits_only_for_a_boot),
        SANDBOXED(only_gpus_that_are_paid_for_are_idle),
        SANDBOXED(more_gpus_would_help_only_once_a_pool_is_at_its_maximum),
        SANDBOXED(copies_are_counted_on_all_the_nodes_that_the_pools_may_have),
        SANDBOXED(pack_fills_the_cluster_at_its_largest),
        SANDBOXED(a_job_that_was_running_already_finds_the_cheapest_nodes_up),
        SANDBOXED(a_snapshot_starts_with_the_nodes_that_had_power),
        SANDBOXED(a_running_job_has_its_node_even_if_the_nodes_states_are_not_known),
        SANDBOXED(when_says_that_a_job_waits_for_a_boot),
        SANDBOXED(a_kuberay_group_starts_with_its_replicas),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
