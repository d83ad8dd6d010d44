// The ranges and timeouts that KubeRay's, the Ray launcher's and Slurm's files give their pools.
#include "tests/support/play.h"
#include "tests/support/scaling_text.h"

#include "base/util/array.h"

static void write_kuberay(const char *cluster_keys, const char *group_keys)
{
    write_file("ray.yaml", text_of("kind: RayCluster\n"
                                   "spec:\n"
                                   "  headGroupSpec: {rayStartParams: {num-cpus: '0'}}\n"
                                   "  workerGroupSpecs:\n"
                                   "  - {groupName: w, rayStartParams: {num-cpus: '4'}, %s}\n"
                                   "  %s\n",
                                   group_keys, cluster_keys));
}

#define AUTOSCALES "enableInTreeAutoscaling: true\n  "

TEST(the_range_of_a_kuberay_group)
{
    const char *range = "replicas: 2, minReplicas: 1, maxReplicas: 5";
    const struct {
        const char *cluster_keys;
        const char *group_keys;
        const char *pools;
    } cases[] = {
        {"", range, "head 1, w 2"},
        {AUTOSCALES, range, "head 1, w 1-5 boot 180 idle 60"},
        {AUTOSCALES "autoscalerOptions: {idleTimeoutSeconds: 300}", range,
         "head 1, w 1-5 boot 180 idle 300"},
        {AUTOSCALES "autoscalerOptions: {idleTimeoutSeconds: 300}",
         "maxReplicas: 5, idleTimeoutSeconds: 0", "head 1, w 0-5 boot 180 idle 0"},
        {AUTOSCALES, "minReplicas: 1, maxReplicas: 3, numOfHosts: 4",
         "head 1, w 4-12 boot 180 idle 60"},
        {AUTOSCALES, "minReplicas: 3, maxReplicas: 3", "head 1, w 3"},
        {AUTOSCALES, "maxReplicas: 3, suspend: true", "head 1, w 0"},
        {AUTOSCALES, "replicas: 1", "head 1, w 0-100 boot 180 idle 60"},
    };

    for (size_t index = 0; index < LENGTH(cases); index++) {
        write_kuberay(cases[index].cluster_keys, cases[index].group_keys);
        assert_string_equal(scaling_of("ray.yaml"), cases[index].pools);
    }
}

TEST(a_group_without_a_maximum_gets_a_warning_until_it_is_given_one)
{
    write_kuberay(AUTOSCALES, "maxReplicas: 2147483647");
    assert_contains(shell(0, "headroom show ray.yaml").err, "assumed to have at most 100 nodes");

    const char *options = "--set 'cluster.w.autoscale={max: 7, boot: 1m}'";
    assert_string_equal(shell(0, "headroom show ray.yaml %s", options).err, "");
}

TEST(faulty_autoscaler_options_are_refused)
{
    write_kuberay(AUTOSCALES "autoscalerOptions: {idleTimeoutSeconds: soon}", "maxReplicas: 2");
    assert_contains(shell(2, "headroom show ray.yaml").err, "ray.yaml:7: idleTimeoutSeconds");

    write_kuberay(AUTOSCALES "autoscalerOptions: {upscalingMode: Careful}", "maxReplicas: 2");
    assert_contains(shell(2, "headroom show ray.yaml").err, "Conservative");
}

TEST(a_scenario_changes_or_fixes_a_files_range)
{
    write_kuberay(AUTOSCALES, "minReplicas: 2, maxReplicas: 5");
    assert_string_equal(scaling_of("ray.yaml --set cluster.w.autoscale.max=9"),
                        "head 1, w 2-9 boot 180 idle 60");
    assert_string_equal(scaling_of("ray.yaml --set 'autoscale={boot: 20, idle: never}'"),
                        "head 1, w 2-5 boot 20 idle never");
    assert_string_equal(scaling_of("ray.yaml --set cluster.w.price_per_hour=3"),
                        "head 1, w 2-5 boot 180 idle 60");

    assert_string_equal(scaling_of("ray.yaml --set autoscale=none"), "head 1, w 5");
    assert_string_equal(scaling_of("ray.yaml --set cluster.w.autoscale=none"), "head 1, w 5");
    assert_string_equal(scaling_of("ray.yaml --set cluster.w.purchase_price=9k"), "head 1, w 5");
    assert_string_equal(scaling_of("ray.yaml --set cluster.w.nodes=1"), "head 1, w 1");
    assert_contains(shell(2, "headroom show ray.yaml --set cluster.w.autoscale.max=1").err,
                    "a `min` of 2, which is above its `max` of 1");
}

static void expect_autoscaler(const char *policy, const char *rule, int64_t upscaling_speed)
{
    struct play *play = play_prepare(
        text_of("cluster: ray.yaml\nworkload: {w: {count: 1, runtime: 1}}\npolicy: %s\n", policy));
    assert_string_equal(policy_rule_name(&play->scenario.policy, POLICY_AUTOSCALER), rule);
    assert_int_equal(play->scenario.policy.scaling.upscaling_speed, upscaling_speed * MILLION);
    play_destroy(play);
}

TEST(kuberay_brings_rays_rule_and_its_speed)
{
    write_kuberay(AUTOSCALES, "maxReplicas: 5");
    expect_autoscaler("easy", "ray", 1000);
    expect_autoscaler("{upscaling_speed: 3}", "ray", 3);
    expect_autoscaler("{autoscaler: simple}", "simple", 1000);

    write_kuberay(AUTOSCALES "autoscalerOptions: {upscalingMode: Conservative}", "maxReplicas: 5");
    expect_autoscaler("ray", "ray", 1);
}

static void write_launcher(const char *cluster_keys, const char *head_keys, const char *types)
{
    write_file("ray.yaml", text_of("%s\n"
                                   "head_node_type: h\n"
                                   "available_node_types:\n"
                                   "  h: {resources: {CPU: 1, GPU: 0}, %s}\n"
                                   "  %s\n",
                                   cluster_keys, head_keys, types));
}

#define TYPE(name, keys) name ": {resources: {CPU: 4, GPU: 1}, " keys "}\n  "

TEST(the_ranges_of_a_launchers_node_types)
{
    const struct {
        const char *cluster_keys;
        const char *head_keys;
        const char *types;
        const char *pools;
    } cases[] = {
        {"", "", TYPE("a", ""), "h 1, a 0-2 boot 180 idle 300"},
        {"max_workers: 9\nidle_timeout_minutes: 0.5", "",
         TYPE("a", "min_workers: 1, max_workers: 4"), "h 1, a 1-4 boot 180 idle 30"},
        {"idle_timeout_minutes: 1e12", "", TYPE("a", ""), "h 1, a 0-2 boot 180 idle never"},
        {"max_workers: 9", "max_workers: 2", "", "h 1-3 boot 180 idle 300"},
        {"max_workers: 6", "",
         TYPE("a", "min_workers: 1, idle_timeout_s: 9") TYPE("b", "max_workers: 4")
             TYPE("c", "min_workers: 2, max_workers: 2"),
         "h 1, a 1-4 boot 180 idle 9, b 0-3 boot 180 idle 300, c 2, together 4"},
    };

    for (size_t index = 0; index < LENGTH(cases); index++) {
        write_launcher(cases[index].cluster_keys, cases[index].head_keys, cases[index].types);
        assert_string_equal(scaling_of("ray.yaml"), cases[index].pools);
    }
}

TEST(a_minimum_above_a_maximum_in_rays_files_is_an_error)
{
    write_launcher("max_workers: 9", "", TYPE("a", "min_workers: 5, max_workers: 4"));
    assert_contains(shell(2, "headroom show ray.yaml").err, "above its `max_workers` of 4");

    write_launcher("max_workers: 4", "", TYPE("a", "min_workers: 3") TYPE("b", "min_workers: 2"));
    assert_contains(shell(2, "headroom show ray.yaml").err, "`min_workers` add up to 5");

    write_kuberay(AUTOSCALES, "minReplicas: 6, maxReplicas: 5");
    assert_contains(shell(2, "headroom show ray.yaml").err, "above its `maxReplicas` of 5");
}

TEST(a_key_of_another_autoscaler_names_the_one_in_force)
{
    write_launcher("", "", TYPE("a", ""));
    assert_contains(shell(2, "headroom show ray.yaml --set policy.scan_interval=5s").err,
                    "`scan_interval` has no meaning under autoscaler ray");
}

TEST(a_launcher_file_brings_rays_rule_and_its_speed)
{
    write_launcher("upscaling_speed: 2.0", "", TYPE("a", ""));
    expect_autoscaler("ray", "ray", 2);
}

TEST(a_launchers_spot_machines_have_their_clouds_notice)
{
    const struct {
        const char *node_config;
        int notice;
    } cases[] = {
        {"InstanceMarketOptions: {MarketType: spot}", 120},
        {"scheduling: [{preemptible: true}]", 30},
        {"scheduling: {provisioningModel: SPOT}", 30},
        {"azure_arm_parameters: {priority: Spot}", 30},
    };

    for (size_t index = 0; index < LENGTH(cases); index++) {
        write_launcher("", "", text_of(TYPE("a", "node_config: {%s}"), cases[index].node_config));
        assert_contains(shell(0, "headroom show ray.yaml").err, "cluster.a.spot.mean_lifetime=");
        assert_string_equal(
            scaling_of("ray.yaml --set cluster.a.spot.mean_lifetime=1h"),
            text_of("h 1, a 0-2 boot 180 idle 300 spot 3600/%d", cases[index].notice));
    }
}

#define PROGRAMS "SuspendProgram=/s\nResumeProgram=/r\nResumeTimeout=600\n"

static void write_slurm(const char *settings, const char *low_keys, const char *high_keys)
{
    write_file("slurm.conf", text_of("NodeName=DEFAULT RealMemory=9\n"
                                     "NodeName=n[1-4] CPUs=2\n"
                                     "NodeName=c[1-6] CPUs=4 State=CLOUD\n"
                                     "NodeSet=first Nodes=c[1-2]\n"
                                     "PartitionName=low Nodes=ALL Default=YES %s\n"
                                     "PartitionName=high Nodes=n[1-4] %s\n"
                                     "%s\n",
                                     low_keys, high_keys, settings));
}

TEST(which_nodes_slurm_powers_down_and_when)
{
    const struct {
        const char *settings;
        const char *low_keys;
        const char *high_keys;
        const char *pools;
    } cases[] = {
        {"", "", "", "c 0-6 boot 60 idle never, n 4"},
        {"SuspendTime=300", "", "", "c 0-6 boot 60 idle 300, n 4"},
        {PROGRAMS "SuspendTime=-1", "", "", "c 0-6 boot 180 idle never, n 4"},
        {PROGRAMS "suspendtime=300", "", "", "c 0-6 boot 180 idle 300, n 0-4 boot 180 idle 300"},
        {PROGRAMS, "SuspendTime=90", "SuspendTime=120 ResumeTimeout=45",
         "c 0-6 boot 180 idle 90, n 0-4 boot 45 idle 120"},
        {PROGRAMS "SuspendTime=300", "", "SuspendTime=INFINITE", "c 0-6 boot 180 idle 300, n 4"},
        {PROGRAMS "SuspendTime=300\nSuspendExcParts=other,high", "PowerDownOnIdle=YES", "",
         "c 0-6 boot 180 idle 0, n 4"},
        {PROGRAMS "SuspendTime=300\nSuspendExcNodes=n[1,2-4],login,first", "", "",
         "c 2, c3 0-4 boot 180 idle 300, n 4"},
        {PROGRAMS "SuspendTime=300\nSuspendExcNodes=c[1-6]:1,n[1-4]", "", "",
         "c 1, c2 0-5 boot 180 idle 300, n 4"},
    };

    for (size_t index = 0; index < LENGTH(cases); index++) {
        write_slurm(cases[index].settings, cases[index].low_keys, cases[index].high_keys);
        assert_string_equal(scaling_of("slurm.conf"), cases[index].pools);
    }
}

TEST(faults_of_power_saving_are_named)
{
    write_slurm("SuspendTime=5m", "", "");
    assert_contains(shell(2, "headroom show slurm.conf").err, "slurm.conf:7: SuspendTime=5m");

    write_slurm("SuspendExcNodes=c[1-6]:two", "", "");
    assert_contains(shell(2, "headroom show slurm.conf").err, "slurm.conf:7: SuspendExcNodes");

    write_slurm("SuspendExcNodes=login\nSuspendExcParts=High", "", "");
    const char *warnings = shell(0, "headroom show slurm.conf").err;
    assert_contains(warnings, "slurm.conf:7: passed over the names in SuspendExcNodes");
    assert_contains(warnings, "slurm.conf:8: SuspendExcParts names High");

    write_slurm("SuspendTime=300", "", "");
    assert_contains(shell(0, "headroom show slurm.conf").err, "without SuspendProgram");
}

TEST(a_minimum_is_for_all_parts_of_a_pool_together)
{
    write_file("slurm.conf", "NodeName=c[1-6] RealMemory=9 State=CLOUD\n"
                             "PartitionName=a Nodes=c[1-2] SuspendTime=60\n"
                             "PartitionName=b Nodes=c[3-6] SuspendTime=90\n");
    assert_string_equal(scaling_of("slurm.conf --set 'cluster.c.autoscale={min: 3, max: 12}'"),
                        "c 3-12 boot 60 idle varies");
}

TEST(cloud_nodes_of_scontrol_scale_even_where_their_timeout_is_not_known)
{
    write_file("nodes.txt", "NodeName=c1 CPUAlloc=0 CPUTot=2 RealMemory=9 State=IDLE+CLOUD\n"
                            "NodeName=c2 CPUAlloc=0 CPUTot=2 RealMemory=9 "
                            "State=IDLE+CLOUD+POWERED_DOWN\n");
    assert_string_equal(scaling_of("nodes.txt"), "c 0-2 boot 180 idle default");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOXED(the_range_of_a_kuberay_group),
        SANDBOXED(a_group_without_a_maximum_gets_a_warning_until_it_is_given_one),
        SANDBOXED(faulty_autoscaler_options_are_refused),
        SANDBOXED(a_scenario_changes_or_fixes_a_files_range),
        SANDBOXED(kuberay_brings_rays_rule_and_its_speed),
        SANDBOXED(the_ranges_of_a_launchers_node_types),
        SANDBOXED(a_minimum_above_a_maximum_in_rays_files_is_an_error),
        SANDBOXED(a_key_of_another_autoscaler_names_the_one_in_force),
        SANDBOXED(a_launcher_file_brings_rays_rule_and_its_speed),
        SANDBOXED(a_launchers_spot_machines_have_their_clouds_notice),
        SANDBOXED(which_nodes_slurm_powers_down_and_when),
        SANDBOXED(faults_of_power_saving_are_named),
        SANDBOXED(a_minimum_is_for_all_parts_of_a_pool_together),
        SANDBOXED(cloud_nodes_of_scontrol_scale_even_where_their_timeout_is_not_known),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
