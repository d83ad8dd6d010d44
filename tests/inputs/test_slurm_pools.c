// Which nodes of a slurm.conf count as one pool, which go when it shrinks, and who may use them.
#include "tests/support/play.h"
#include "tests/support/sandbox.h"

#include "base/util/array.h"

#define SELECT                                                                                     \
    "SelectType=select/cons_tres\n"                                                                \
    "SelectTypeParameters=CR_Core_Memory\n"                                                        \
    "GresTypes=gpu,shard,fpga\n"
#define DEFAULTS "NodeName=DEFAULT CPUs=32 RealMemory=256000 Gres=gpu:a100:4\n"

// Writes eight nodes, of which each half has settings of its own.
static void write_halves(const char *first, const char *second)
{
    write_file("slurm.conf", text_of(SELECT DEFAULTS "NodeName=n[1-4] %s\n"
                                                     "NodeName=n[5-8] %s\n"
                                                     "PartitionName=p Nodes=ALL Default=YES\n",
                                     first, second));
}

// What `show` gives once the pool of n1 is resized.
static json_t *shown_with(int nodes)
{
    return parsed(shell(0, "headroom show slurm.conf --json --set cluster.n.nodes=%d", nodes).out);
}

// How many nodes a partition has in that pool.
static double nodes_in(int nodes, const char *partition)
{
    json_t *pool = json_array_get(json_object_get(shown_with(nodes), "pools"), 0);
    return json_number_at(pool, text_of("nodes_by_partition.%s", partition));
}

// Runs jobs of nine seconds each. A transcript numbers the nodes from n0, whatever their names.
static void expect_schedule(const char *jobs, const char *wanted)
{
    expect_transcript(
        play_run("{cluster: slurm.conf, workload: {w: {runtime: 9, jobs: [%s]}}}", jobs), wanted);
}

// If the halves are one pool, resizing it to six leaves six nodes in all.
TEST(one_hardware_is_one_pool_however_it_is_written)
{
    const struct {
        const char *first_half;
        const char *second_half;
    } cases[] = {
        {"Features=a100,ib", "Features=ib,a100"},
        {"Features=rack1,a1", "Features=rack2,b12,cuda12.4"},
        {"Features=A100", ""},
        {"Gres=gpu:4 Features=v100,row1", "Gres=gpu:4 Features=row2,v100"},
        {"", "Gres=gpu:a100:4(S:0-1)"},
        {"", "Gres=gpu:a100:2,gpu:a100:2,shard:8"},
        {"Gres=gpu:t4:1,gpu:a100:2", "Gres=gpu:a100:2,gpu:t4:1"},
        {"RealMemory=515612", "RealMemory=515611"},
        {"", "RealMemory=250000"},
    };

    for (size_t index = 0; index < LENGTH(cases); index++) {
        write_halves(cases[index].first_half, cases[index].second_half);
        require(json_number_at(shown_with(6), "cluster.nodes") == 6, "case %zu", index);
    }
}

TEST(one_hardware_is_one_pool_however_gres_conf_lists_it)
{
    write_halves("Gres=gpu:4", "");
    write_file("gres.conf", "NodeName=n[1-4] Name=gpu Type=a100 File=/dev/nvidia[0-3]\n"
                            "NodeName=n[5-8] Name=gpu Type=a100 File=/dev/nvidia[0-1]\n"
                            "NodeName=n[5-8] Name=gpu Type=a100 File=/dev/nvidia[2-3]\n");
    assert_near(json_number_at(shown_with(6), "cluster.nodes"), 6, 0);
}

// If the halves are two pools, resizing the first to six leaves ten nodes in all.
TEST(other_hardware_is_another_pool_and_show_says_why)
{
    const struct {
        const char *first_half;
        const char *second_half;
        const char *shown;
    } cases[] = {
        {"Gres=gpu:4 Features=a100,ib", "Gres=gpu:4 Features=v100,ib", " v100\n"},
        {"Gres=gpu:4 Features=gpu_rtx3090", "Gres=gpu:4 Features=gpu_2080Ti", " gpu_2080Ti\n"},
        {"Features=a100-40gb", "Features=a100-80gb", " a100-80gb\n"},
        {"Gres=gpu:0 Features=skylake", "Gres=gpu:0 Features=rome", " rome\n"},
        {"", "Gres=gpu:h100:4", "h100"},
        {"", "Gres=gpu:a100:2,gpu:t4:2", "2 a100, 2 t4"},
        {"", "Gres=gpu:a100:4,fpga:1", " fpga\n"},
        {"", "ThreadsPerCore=2", "2 threads a core"},
        {"", "RealMemory=192000", "188 GiB"},
    };

    for (size_t index = 0; index < LENGTH(cases); index++) {
        write_halves(cases[index].first_half, cases[index].second_half);
        require(json_number_at(shown_with(6), "cluster.nodes") == 10, "case %zu", index);
        assert_contains(shell(0, "headroom show slurm.conf").out, cases[index].shown);
    }
}

TEST(the_nodes_of_a_pool_keep_their_own_features_and_memory)
{
    write_halves("Features=rack1 RealMemory=245760", "Features=rack2");
    expect_schedule(
        "{sbatch: -C rack2 --mem=1G}, {sbatch: --mem=250000}, {sbatch: -C rack1 --mem=250000}",
        "0-9 n4, 0-9 n4, (rejected)");
    assert_contains(shell(0, "headroom show slurm.conf").out, "240 GiB to 250 GiB");

    // A pool that grows keeps the proportions of its features.
    json_t *pool = json_array_get(json_object_get(shown_with(16), "pools"), 0);
    assert_near(json_number_at(pool, "nodes_by_feature.rack2"), 8, 0);
}

TEST(the_last_node_of_a_pool_is_in_its_largest_partition)
{
    const char *const cases[] = {
        "PartitionName=main Nodes=n[1-7]\nPartitionName=other Nodes=n8 Default=YES\n",
        "PartitionName=other Nodes=n1\nPartitionName=main Nodes=n[2-8]\n",
        "PartitionName=main Nodes=n[1-7]\nPartitionName=a Nodes=n8\nPartitionName=b Nodes=n8\n",
        "PartitionName=main Nodes=n[1-4] Default=YES\nPartitionName=other Nodes=n[5-8]\n",
        "PartitionName=other Nodes=n[1-4]\nPartitionName=main Nodes=n[5-8] Default=YES\n",
        "PartitionName=other Nodes=n[1-6] RootOnly=YES\nPartitionName=main Nodes=n[7-8]\n",
    };

    for (size_t index = 0; index < LENGTH(cases); index++) {
        write_file("slurm.conf", text_of(SELECT DEFAULTS "NodeName=n[1-8]\n%s", cases[index]));
        require(nodes_in(1, "main") == 1, "case %zu", index);
    }
}

TEST(partitions_keep_their_proportions_however_many_parts_they_have)
{
    write_file("slurm.conf", SELECT DEFAULTS "NodeName=n1 Features=r1\n"
                                             "NodeName=n2 Features=r2\n"
                                             "NodeName=n3 Features=r3\n"
                                             "NodeName=n4 Features=r4\n"
                                             "NodeName=n[5-6]\n"
                                             "PartitionName=main Nodes=n[1-4]\n"
                                             "PartitionName=b Nodes=n[5-6]\n");

    // Two thirds of the pool, rounded, for each size of it.
    const int in_main[] = {0, 1, 1, 2, 3, 3, 4, 5, 6, 6};
    for (int nodes = 0; nodes < (int)LENGTH(in_main); nodes++)
        require(nodes_in(nodes, "main") == in_main[nodes], "of %d nodes", nodes);
}

TEST(nodes_for_root_or_reservations_take_only_jobs_that_name_their_partition)
{
    const char *const ways[] = {"RootOnly=YES", "ReqResv=YES"};
    for (size_t index = 0; index < LENGTH(ways); index++) {
        const char *conf = text_of(SELECT DEFAULTS "NodeName=n[0-1]\n"
                                                   "PartitionName=own Nodes=ALL Default=YES %s\n",
                                   ways[index]);
        write_file("slurm.conf", conf);
        expect_schedule("{}, {sbatch: -n1}, {partition: own}", "(rejected), (rejected), 0-9 n0");

        // Once n1 is in an open partition too, every kind of job may use it.
        write_file("slurm.conf", text_of("%sPartitionName=p Nodes=n1 Default=YES\n", conf));
        expect_schedule("{gpus: 4}, {gpus: 4, partition: any}, {bundles: [{GPU: 4}]}, "
                        "{gpus: 4, partition: own}, {sbatch: -p own --gres=gpu:4}",
                        "0-9 n1, 9-18 n1, 18-27 n1, 0-9 n0, 9-18 n0");

        write_file("slurm.conf", text_of("%sPartitionName=p Nodes=n1 Exclusive=NODE\n", conf));
        expect_schedule("{}, {}", "0-9 n1, 9-18 n1");
    }
}

TEST(a_misspelt_key_is_blamed_with_the_key_that_was_meant)
{
    const struct {
        const char *line;
        const char *message;
    } cases[] = {
        {"DownNode=a", "DownNode there; is it meant to be DownNodes?"},
        {"Slecttype=select/linear", "meant to be SelectType?"},
        {"GresType=gpu", "meant to be GresTypes?"},
        {"AcountingStorageTRES=gres/gpu", "meant to be AccountingStorageTRES?"},
        {"NodName=b CPUs=4", "NodName there; is it meant to be NodeName?"},
        {"Partition=p Nodes=a", "begins with Partition, but has Nodes as a line of PartitionName"},
        {"NodeName=b GPUs=8", "meant to be Gres?"},
        {"NodeName=b Cores=8", "meant to be CoresPerSocket?"},
        {"PartitionName=p Nodes=a TimeLimit=9", "meant to be MaxTime?"},
    };

    for (size_t index = 0; index < LENGTH(cases); index++) {
        write_file("slurm.conf", text_of("NodeName=a\n%s\n", cases[index].line));
        assert_contains(shell(2, "headroom show slurm.conf").err, cases[index].message);
    }
}

TEST(a_real_key_is_not_taken_for_a_misspelt_one)
{
    write_file("slurm.conf", "NodeName=a\n"
                             "AccountingStoragePort=1\n"
                             "SwitchType=switch/none\n"
                             "TopologyParam=x\n"
                             "SuspendTimeout=9\n"
                             "ResumeRate=1\n"
                             "MaxJobId=99\n");
    shell(0, "headroom show slurm.conf");
}

TEST(a_misspelt_key_of_gres_conf_is_refused)
{
    write_file("slurm.conf", "NodeName=a\n");
    write_file("gres.conf", "NodName=a Name=gpu File=/dev/nvidia0\n");
    assert_contains(shell(2, "headroom show slurm.conf").err, "gres.conf:1: Slurm does not know");
}

// A node whose line has no Features has its GPU model as a feature. One with an empty list has
// none.
TEST(nodes_without_features_do_not_take_those_of_an_earlier_node)
{
    const struct {
        const char *first_half;
        const char *second_half;
    } cases[] = {
        {"Features=\"\"", ""},
        {"", "Features=\"\""},
    };

    for (size_t index = 0; index < LENGTH(cases); index++) {
        write_halves(cases[index].first_half, cases[index].second_half);
        const char *workload =
            "{w: {runtime: 9, jobs: [{sbatch: -N4 -C a100}, {sbatch: -N5 -C a100}]}}";
        json_t *run =
            parsed(shell(0, "headroom run slurm.conf --json --workload '%s'", workload).out);

        // Exactly four nodes have the feature.
        assert_near(json_number_at(run, "jobs.completed"), 1, 0);
        assert_near(json_number_at(run, "jobs.rejected"), 1, 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOXED(one_hardware_is_one_pool_however_it_is_written),
        SANDBOXED(one_hardware_is_one_pool_however_gres_conf_lists_it),
        SANDBOXED(other_hardware_is_another_pool_and_show_says_why),
        SANDBOXED(the_nodes_of_a_pool_keep_their_own_features_and_memory),
        SANDBOXED(the_last_node_of_a_pool_is_in_its_largest_partition),
        SANDBOXED(partitions_keep_their_proportions_however_many_parts_they_have),
        SANDBOXED(nodes_for_root_or_reservations_take_only_jobs_that_name_their_partition),
        SANDBOXED(a_misspelt_key_is_blamed_with_the_key_that_was_meant),
        SANDBOXED(a_real_key_is_not_taken_for_a_misspelt_one),
        SANDBOXED(a_misspelt_key_of_gres_conf_is_refused),
        SANDBOXED(nodes_without_features_do_not_take_those_of_an_earlier_node),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
