// slurm.conf and gres.conf as a cluster.
#include "tests/support/sandbox.h"

#include "base/util/array.h"

#define SELECT "SelectType=select/cons_tres\nSelectTypeParameters=CR_Core_Memory\n"

// The rows of nodes.csv after a run on slurm.conf.
static const char *nodes_of(const char *options)
{
    const char *workload = "{w: {count: 1, runtime: 1}}";
    shell(0, "headroom run slurm.conf --workload '%s' --out out --no-report %s", workload, options);
    return shell(0, "sed 1d out/nodes.csv").out;
}

static const char *warnings_of(const char *conf)
{
    write_file("slurm.conf", conf);
    return shell(0, "headroom show slurm.conf").err;
}

TEST(defaults_host_lists_includes_and_continued_lines)
{
    write_file("slurm.conf", SELECT "nodename=DEFAULT RealMemory=1000 Sockets=2 \\\n"
                                    "  CoresPerSocket=4 ThreadsPerCore=2 # a comment\r\n"
                                    "Include /etc/elsewhere/nodes.conf\n"
                                    "PartitionName=all Nodes=ALL Default=YES\n");
    write_file("nodes.conf", "NodeName=gpu[09-10],gpu12 Gres=gpu:a100:4\n"
                             "NodeName=r[1-2]n[1] CPUs=8\n"
                             "NodeName=old State=DRAIN\n");

    assert_string_equal(nodes_of(""), "gpu09,gpu,16,1000,4,a100,4,4\n"
                                      "gpu10,gpu,16,1000,4,a100,4,4\n"
                                      "gpu12,gpu,16,1000,4,a100,4,4\n"
                                      "r1n1,r1n,8,1000,0,,0,0\n"
                                      "r2n1,r1n,8,1000,0,,0,0\n");
}

static const char TWO_NODES[] = SELECT "NodeName=g[1-2] CPUs=4 RealMemory=10\n"
                                       "PartitionName=p Nodes=g[1-2] Default=YES\n";

TEST(pools_are_resized_and_the_result_repeats)
{
    write_file("slurm.conf", TWO_NODES);

    assert_string_equal(nodes_of("--set cluster.g.nodes=1"), "g1,g,4,10,0,,0,0\n");
    assert_contains(nodes_of("--set cluster.g.nodes=3"), "g+1,g,4,10");

    shell(0, "headroom run out/scenario.yaml --out again --no-report");
    assert_string_equal(read_file("again/nodes.csv"), read_file("out/nodes.csv"));
}

TEST(a_plan_adds_nodes_to_the_partition_of_their_pool)
{
    write_file("slurm.conf", TWO_NODES);

    struct said plan = shell(0, "headroom plan slurm.conf --json "
                                "--workload '{w: {count: 5, runtime: 1h, sbatch: -c 4 -p p}}' "
                                "--vary cluster.g.nodes=1..9 --goal 'wait.max<1m'");

    // Each of the five jobs fills a node.
    json_t *best = json_object_get(parsed(plan.out), "best");
    assert_int_equal(json_number_value(json_object_get(best, "cluster.g.nodes")), 5);
}

TEST(a_repeated_device_file_is_oversubscription)
{
    write_file("gres.conf", "Name=gpu File=/dev/nvidia[0-1]\n"
                            "Name=gpu File=/dev/nvidia[0-1]\n"
                            "Name=gpu File=/dev/nvidia[0-1]\n");
    assert_contains(warnings_of(SELECT "NodeName=a CPUs=8 RealMemory=10 Gres=gpu:4\n"), "`shard`");
    assert_string_equal(nodes_of(""), "a,a,8,10,2,,2,4\n");
}

TEST(what_is_not_modelled_is_named_once)
{
    const char *said = warnings_of(SELECT "TopologyPlugin=topology/tree\n"
                                          "PreemptType=preempt/none\n"
                                          "SchedulerParameters=bf_continue,bf_max_job_user=5\n"
                                          "SlurmctldHost=x\n"
                                          "NodeName=a[1-2] CPUs=8 RealMemory=10\n"
                                          "PartitionName=p Nodes=a1 AllowGroups=low\n"
                                          "PartitionName=q Nodes=a2 AllowGroups=high\n");

    assert_contains(said, "TopologyPlugin");
    assert_contains(said, "bf_max_job_user");
    assert_int_equal(occurrences(said, "AllowGroups"), 1);
    assert_lacks(said, "PreemptType");
}

TEST(an_unknown_key_of_a_node_is_ignored_with_a_warning)
{
    assert_contains(warnings_of(SELECT "NodeName=a Colour=red\n"), "ignored Colour");
}

TEST(broken_files_are_refused_with_the_line)
{
    const struct {
        const char *conf;
        const char *message;
    } cases[] = {
        {"NodeName=a[1-\n", "slurm.conf:1:"},
        {"NodeName=a\nNodeName=a\n", "slurm.conf:2: the node a is defined twice"},
        {"NodeName=a\u00a0CPUs=4\n", "plain blanks"},
        {"NodeName=a RealMemory=64G\n", "of MiB"},
        {"NodeName=a\nPartitionName=p Nodes=b\n", "Nodes names b"},
        {"NodeName=a[1-999999999]\n", "slurm.conf:1:"},
        {"NodeName=a[1-9999]b[1-9999]c[1-9999]\n", "slurm.conf:1:"},
        {"NodeName=a\nInclude slurm.conf\n", "include itself"},
    };

    for (size_t index = 0; index < LENGTH(cases); index++) {
        write_file("slurm.conf", cases[index].conf);
        assert_contains(shell(2, "headroom show slurm.conf").err, cases[index].message);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOXED(defaults_host_lists_includes_and_continued_lines),
        SANDBOXED(pools_are_resized_and_the_result_repeats),
        SANDBOXED(a_plan_adds_nodes_to_the_partition_of_their_pool),
        SANDBOXED(a_repeated_device_file_is_oversubscription),
        SANDBOXED(what_is_not_modelled_is_named_once),
        SANDBOXED(an_unknown_key_of_a_node_is_ignored_with_a_warning),
        SANDBOXED(broken_files_are_refused_with_the_line),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
