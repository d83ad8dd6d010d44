// Which nodes of a slurm.conf run jobs, how they form pools, and which files are refused.
#include "tests/support/play.h"
#include "tests/support/sandbox.h"

#include "base/util/array.h"

#define SELECT "SelectType=select/cons_tres\nSelectTypeParameters=CR_Core\n"

static double shown_figure(const char *arguments, const char *figure)
{
    return json_number_at(parsed(shell(0, "headroom show --json %s", arguments).out), figure);
}

// Each node of slurm.conf as "NAME,POOL ".
static const char *nodes_of(const char *options)
{
    const char *workload = "{w: {count: 1, runtime: 1}}";
    shell(0, "headroom run slurm.conf --workload '%s' --out out --no-report %s", workload, options);
    return shell(0, "sed 1d out/nodes.csv | cut -d, -f1,2 | tr '\\n' ' '").out;
}

// Runs jobs of nine seconds each. A transcript numbers the nodes from n0, whatever their names.
static void expect_schedule(const char *cluster, const char *jobs, const char *wanted)
{
    expect_transcript(
        play_run("{cluster: %s, workload: {w: {runtime: 9, jobs: [%s]}}}", cluster, jobs), wanted);
}

TEST(includes_by_cluster_name_and_in_subfolders)
{
    shell(0, "mkdir a b");
    write_file("site.conf", "include /etc/slurm/main.conf\n");
    write_file("main.conf", SELECT "ClusterName=Lab\n"
                                   "Include %c_nodes.conf\n"
                                   "Include /etc/slurm/a/more.conf\n"
                                   "Include /etc/slurm/b/more.conf\n");
    write_file("lab_nodes.conf", "NodeName=n1 CPUs=1 Gres=gpu:2\n");
    write_file("a/more.conf", "NodeName=n2 CPUs=2\n");
    write_file("b/more.conf", "NodeName=n3 CPUs=4\n");
    write_file("gres.conf", "Include %c_gres.conf\n");
    write_file("lab_gres.conf", "NodeName=n1 Name=gpu Type=t4 File=/dev/nvidia[0-1]\n");

    assert_near(shown_figure("site.conf", "cluster.cpus"), 7, 0);
    assert_contains(shell(0, "headroom show site.conf").out, "t4");
}

TEST(what_slurm_would_not_start_with_is_refused)
{
    const struct {
        const char *conf;
        const char *message;
    } cases[] = {
        {"NodeName=a CPUs=4\n  Gres=gpu:4\n", ":2: Gres is no setting of the whole cluster"},
        {"NodeName=a\nPartitionName=p Nodes=a\n  maxtime=60\n", ":3: maxtime is no setting"},
        {"NodeName=a CPUs=4 \\\nNodeName=b CPUs=8\n", "NodeName must begin a line"},
        {"NodeName=a Gress=gpu:2\n", "meant to be Gres"},
        {"NodeName=a\nPriorityWeigthAge=9\n", "meant to be PriorityWeightAge"},
        {"NodeName=a\nInclude more.conf\n", ":2: the included file more.conf is missing"},
        {"NodeName=a\nInclude *.conf\n", "name each file"},
        {"NodeName=a\nInclude %c.conf\n", "put ClusterName before"},
        {"NodeName=a\nDownNodes=b\n", "DownNodes names b"},
        {"NodeName=a\nPartitionName=p Nodes=a State=DOWN\n", "on none of its nodes"},
        {"NodeName=a Arch=x86_64\n   CPUAlloc=0 CPUTot=96\n   OS=Linux 6.1\n", "scontrol show"},
    };

    for (size_t index = 0; index < LENGTH(cases); index++) {
        write_file("slurm.conf", cases[index].conf);
        assert_contains(shell(2, "headroom show slurm.conf").err, cases[index].message);
    }
}

TEST(a_node_with_too_few_device_files_is_refused)
{
    write_file("slurm.conf", SELECT "NodeName=a CPUs=4 Gres=gpu:4\n");
    write_file("gres.conf", "NodeName=a Name=gpu File=/dev/nvidia[0-1]\n");
    assert_contains(shell(2, "headroom show slurm.conf").err, "would drain");

    // Without a NodeName, the file may be another node's own.
    write_file("gres.conf", "Name=gpu File=/dev/nvidia[0-1]\n");
    assert_near(shown_figure("slurm.conf", "cluster.gpus"), 4, 0);
}

TEST(only_nodes_that_slurm_would_use_are_in_the_cluster)
{
    write_file("slurm.conf",
               SELECT "NodeName=c[1-4],login,old CPUs=8 ThreadsPerCore=2 CpuSpecList=0-1,4\n"
                      "DownNodes=c2 Reason=fan\n"
                      "DownNodes=c3 State=UNKNOWN\n"
                      "PartitionName=p Nodes=c[1-3] Default=YES\n"
                      "PartitionName=q Nodes=c1,old State=INACTIVE\n");

    // Only c1 and c3 are left. Each sets aside three threads, which take two of its four cores.
    assert_string_equal(nodes_of(""), "c1,c c3,c ");
    assert_near(shown_figure("slurm.conf", "cluster.cpus"), 8, 0);
    assert_contains(shell(0, "headroom show slurm.conf").err,
                    "2 nodes that are in no partition: c4, login");
    expect_schedule("slurm.conf", "{partition: q}, {sbatch: -w login}, {sbatch: '-x c[1-2],login'}",
                    "(rejected), (rejected), 0-9 n1");
}

static const char DEBUG_ON_TWO[] = SELECT "NodeName=gpu[1-5] CPUs=4\n"
                                          "NodeName=gpu6 CPUs=4 Weight=9\n"
                                          "NodeName=lab1 CPUs=4\n"
                                          "NodeName=gpu7 CPUs=8\n"
                                          "PartitionName=all Nodes=gpu[1-7] Default=YES\n"
                                          "PartitionName=debug Nodes=gpu[1-2]\n"
                                          "PartitionName=lab Nodes=lab1\n";

TEST(a_pool_is_one_kind_of_hardware_across_partitions_and_weights)
{
    write_file("slurm.conf", DEBUG_ON_TWO);
    assert_string_equal(
        nodes_of("--set cluster.gpu.nodes=6"),
        "gpu1,gpu gpu2,gpu gpu3,gpu gpu4,gpu gpu5,gpu gpu6,gpu gpu7,gpu7 lab1,lab ");
    assert_contains(shell(0, "headroom show slurm.conf").out, "all, debug (2)");
}

TEST(a_pool_is_resized_and_priced_as_a_whole)
{
    write_file("slurm.conf", DEBUG_ON_TWO);

    // gpu7 and lab1 are pools of their own.
    for (int nodes = 0; nodes < 14; nodes++) {
        const char *arguments = text_of("slurm.conf --set cluster.gpu.nodes=%d", nodes);
        assert_near(shown_figure(arguments, "cluster.nodes"), nodes + 2, 0);
    }
    assert_string_equal(nodes_of("--set cluster.gpu.nodes=1"), "gpu1,gpu gpu7,gpu7 lab1,lab ");
    assert_near(
        shown_figure("slurm.conf --set cluster.gpu.price_per_hour=2", "cluster.price_per_hour"), 12,
        0);
}

TEST(outages_count_the_nodes_of_the_whole_pool)
{
    write_file("slurm.conf", DEBUG_ON_TWO);
    expect_schedule("{file: slurm.conf, gpu: {outages: [{node: 2, at: 0, for: 5}]}}",
                    "{sbatch: -w gpu1}, {sbatch: -w gpu5}, {sbatch: -w gpu3}",
                    "0-9 n0, 0-9 n4, 5-14 n2");
}

TEST(a_plan_grows_each_partition_of_a_pool)
{
    write_file("slurm.conf", SELECT "NodeName=g[1-3] CPUs=4\n"
                                    "PartitionName=a Nodes=g[1-2]\n"
                                    "PartitionName=b Nodes=g3\n");
    write_file("s.yaml", "cluster: slurm.conf\n"
                         "workload:\n"
                         "  a: {count: 4, runtime: 1h, sbatch: -c4 -pa}\n"
                         "  b: {count: 2, runtime: 1h, sbatch: -c4 -pb}\n");

    struct said plan =
        shell(0, "headroom plan s.yaml --vary cluster.g.nodes=1..12 --goal 'wait.max<1m' --json");

    // Each job fills a node, and six nodes are four of a and two of b.
    json_t *best = json_object_get(parsed(plan.out), "best");
    assert_int_equal(json_number_value(json_object_get(best, "cluster.g.nodes")), 6);
}

TEST(exclusive_partitions_give_whole_nodes_to_every_kind_of_job)
{
    const char *const ways[] = {"Exclusive=NODE", "OverSubscribe=EXCLUSIVE",
                                "\nSelectType=select/linear"};
    for (size_t index = 0; index < LENGTH(ways); index++) {
        write_file("slurm.conf", text_of(SELECT "NodeName=n CPUs=8\n"
                                                "PartitionName=p Nodes=n Default=YES %s\n",
                                         ways[index]));
        expect_schedule("slurm.conf", "{}, {partition: p}, {sbatch: -n1}, {}",
                        "0-9 n0, 9-18 n0, 18-27 n0, 27-36 n0");
    }
}

TEST(only_the_nodes_of_an_exclusive_partition_are_given_whole)
{
    write_file("slurm.conf", SELECT "NodeName=n[0-1] CPUs=2\n"
                                    "PartitionName=p Nodes=n0 Exclusive=NODE\n"
                                    "PartitionName=q Nodes=n1 Exclusive=NO\n");
    expect_schedule("slurm.conf", "{}, {}, {}, {}", "0-9 n1, 0-9 n1, 0-9 n0, 9-18 n1");
}

#define RUN_JOBS "headroom run jobs.csv --cluster slurm.conf --json "

static void write_jobs_with_unknown_partition(void)
{
    write_file("slurm.conf", SELECT "NodeName=n[1-2] CPUs=1\n"
                                    "PartitionName=p Nodes=n1\n"
                                    "PartitionName=q Nodes=n2\n");
    write_file("jobs.csv", "id,runtime,partition\n"
                           "a,9,p\n"
                           "b,9,gone\n");
}

TEST(a_partition_that_the_cluster_lacks_is_an_error)
{
    write_jobs_with_unknown_partition();

    assert_contains(shell(2, RUN_JOBS).err, "jobs.csv:3: there is no partition 'gone'");
    assert_contains(shell(0, "headroom explain slurm.conf --request '{partition: gone}'").out,
                    "no partition 'gone'");
}

TEST(the_partitions_of_a_trace_can_be_overridden)
{
    write_jobs_with_unknown_partition();

    json_t *on_one = parsed(shell(0, RUN_JOBS "--set workload.trace.override.partition=q").out);
    json_t *on_both = parsed(shell(0, RUN_JOBS "--set workload.trace.override.partition=any").out);

    assert_near(json_number_at(on_one, "makespan"), 18, 0);
    assert_near(json_number_at(on_both, "makespan"), 9, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOXED(includes_by_cluster_name_and_in_subfolders),
        SANDBOXED(what_slurm_would_not_start_with_is_refused),
        SANDBOXED(a_node_with_too_few_device_files_is_refused),
        SANDBOXED(only_nodes_that_slurm_would_use_are_in_the_cluster),
        SANDBOXED(a_pool_is_one_kind_of_hardware_across_partitions_and_weights),
        SANDBOXED(a_pool_is_resized_and_priced_as_a_whole),
        SANDBOXED(outages_count_the_nodes_of_the_whole_pool),
        SANDBOXED(a_plan_grows_each_partition_of_a_pool),
        SANDBOXED(exclusive_partitions_give_whole_nodes_to_every_kind_of_job),
        SANDBOXED(only_the_nodes_of_an_exclusive_partition_are_given_whole),
        SANDBOXED(a_partition_that_the_cluster_lacks_is_an_error),
        SANDBOXED(the_partitions_of_a_trace_can_be_overridden),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
