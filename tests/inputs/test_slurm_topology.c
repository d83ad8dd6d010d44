// Switches from topology.conf, and the sockets of GPUs from gres.conf.
#include "tests/support/cluster_text.h"

#include "base/util/array.h"

#define SIX_NODES "SelectType=select/cons_tres\nNodeName=n[1-6] CPUs=4 RealMemory=10\n"
#define TWO_RACKS                                                                                  \
    "SwitchName=top Switches=s[1-2]\n"                                                             \
    "SwitchName=s1 Nodes=n[1-4]\n"                                                                 \
    "SwitchName=s2 Nodes=n[5-6],gone\n"

static void write_tree(const char *topology)
{
    write_file("slurm.conf", SIX_NODES "TopologyPlugin=topology/tree\n");
    write_file("topology.conf", topology);
}

TEST(the_tree_is_read_only_under_its_plugin)
{
    write_tree(TWO_RACKS);
    assert_string_equal(cluster_racks("slurm.conf"), "s1 s1 s1 s1 s2 s2");
    assert_contains(cluster_text("slurm.conf"),
                    "switch top under -\nswitch s1 under top\nswitch s2 under top\n");

    write_file("slurm.conf", SIX_NODES);
    assert_string_equal(cluster_racks("slurm.conf"), "- - - - - -");
    assert_contains(cluster_messages(0, "slurm.conf"), "no effect without TopologyPlugin");
}

TEST(a_fat_tree_stays_connected)
{
    write_tree("SwitchName=a Nodes=n[1-2]\nSwitchName=b Nodes=n[2-4]\nSwitchName=c Nodes=n5\n"
               "SwitchName=x Switches=a,b\nSwitchName=y Switches=b,c\n");

    assert_string_equal(cluster_racks("slurm.conf"), "a a b b c -");
    assert_contains(cluster_text("slurm.conf"), "c under y\nswitch x under -\nswitch y under x\n");

    const char *said = cluster_messages(0, "slurm.conf");
    assert_contains(said, "a switch has several above it");
    assert_contains(said, "a node is on several switches");
    assert_contains(said, "on no switch of the topology (n6)");
}

TEST(blocks_are_racks_under_one_switch)
{
    write_file("slurm.conf", SIX_NODES "TopologyPlugin=topology/block\n");
    write_file("topology.conf",
               "BlockName=b1 Nodes=n[1-3]\nBlockName=b2 Nodes=n[4-6]\nBlockSizes=3\n");

    assert_string_equal(cluster_racks("slurm.conf"), "b1 b1 b1 b2 b2 b2");
    assert_contains(cluster_text("slurm.conf"), "switch b2 under top\n");
    assert_contains(cluster_messages(0, "slurm.conf"), "blocks are taken for racks");
}

TEST(added_nodes_fill_the_last_rack_and_then_new_ones)
{
    write_tree(TWO_RACKS);

    assert_string_equal(cluster_racks("{file: slurm.conf, n: {nodes: 3}}"), "s1 s1 s1");
    const char *grown = "{file: slurm.conf, n: {nodes: 13}}";
    assert_string_equal(cluster_racks(grown),
                        "s1 s1 s1 s1 s2 s2 s2 s2 n-rack1 n-rack1 n-rack1 n-rack1 n-rack2");
    assert_contains(cluster_text(grown), "switch n-rack2 under top\n");

    assert_string_equal(
        cluster_racks("{file: slurm.conf, x: {nodes: 2, cpus: 4, nodes_per_rack: 1}}"),
        "s1 s1 s1 s1 s2 s2 x-rack1 x-rack2");
}

TEST(nodes_added_to_a_lone_switch_stay_connected)
{
    write_tree("SwitchName=s Nodes=n[1-6]\n");
    assert_string_equal(cluster_racks("{file: slurm.conf, n: {nodes: 7}}"), "s s s s s s s");

    const char *racked = cluster_text("{file: slurm.conf, n: {nodes: 7, nodes_per_rack: 6}}");
    assert_contains(racked, "switch s under s+\n");
    assert_contains(racked, "switch n-rack1 under s+\n");
}

TEST(a_broken_topology_is_refused_with_the_line)
{
    const struct {
        const char *topology;
        const char *message;
    } cases[] = {
        {"# nothing\n", "topology.conf:1: no line begins with SwitchName"},
        {"SwitchName=s Nodes=n1\nSwitchName=s Nodes=n2\n", ":2: SwitchName=s is defined twice"},
        {"SwitchName=s Nodes=n[1-\n", "topology.conf:1:"},
        {"SwitchName=\"s Nodes=n1\"\n", ":1: 's Nodes=n1' is no name"},
        {"SwitchName=s Node=n1\n", "meant to be Nodes"},
        {"SwitchName=s\n  Nodes=n1\n", ":2: under this TopologyPlugin, such a line begins with"},
        {"SwitchName=s Switches=t\n", ":1: Switches names t"},
        {"SwitchName=s Switches=t\nSwitchName=t Switches=s\n", ":2: the switch s would be below"},
        {"SwitchName=s Nodes=n1 Switches=t\n", "both Nodes and Switches"},
    };
    for (size_t index = 0; index < LENGTH(cases); index++) {
        write_tree(cases[index].topology);
        assert_contains(cluster_messages(2, "slurm.conf"), cases[index].message);
    }
}

static void write_gpu_node(const char *hardware, const char *gres_conf)
{
    write_file("slurm.conf",
               text_of("SelectType=select/cons_tres\nNodeName=g RealMemory=9 %s\n", hardware));
    write_file("gres.conf", gres_conf);
}

#define TWO_SOCKETS "Sockets=2 CoresPerSocket=8 ThreadsPerCore=2 Gres=gpu:3"
#define HALVES "Name=gpu File=/dev/g0 Cores=8-15\nName=gpu File=/dev/g[1-2] Cores=0-7\n"

TEST(cores_give_each_gpu_its_socket)
{
    const struct {
        const char *hardware;
        const char *gres_conf;
        const char *wanted;
    } cases[] = {
        {TWO_SOCKETS, HALVES, "sockets=2 1 0 0\n"},
        {TWO_SOCKETS, "Name=gpu File=/dev/g[0-2] CPUs=[0,2]\n", "sockets=2 0 0 0\n"},
        {TWO_SOCKETS, "Name=gpu File=/dev/g[0-2] Cores=0-15\n", "gpus=3\n"},
        {"Sockets=4 CoresPerSocket=4 Gres=gpu:3", HALVES, "sockets=2 1 0 0\n"},
        {"CPUs=16 Gres=gpu:3", HALVES, "sockets=2 1 0 0\n"},
        {"Sockets=2 CoresPerSocket=8 Gres=gpu:new:1,gpu:old:1",
         "Name=gpu Type=old File=/dev/g0 Cores=0-7\nName=gpu Type=new File=/dev/g1 Cores=8-15\n",
         "sockets=2 1 0\n"},
    };
    for (size_t index = 0; index < LENGTH(cases); index++) {
        write_gpu_node(cases[index].hardware, cases[index].gres_conf);
        assert_contains(cluster_text("slurm.conf"), cases[index].wanted);
        assert_lacks(cluster_messages(0, "slurm.conf"), "bound");
    }
}

TEST(a_binding_that_cannot_be_kept_is_named)
{
    write_gpu_node(TWO_SOCKETS, "Name=gpu File=/dev/g[0-2] Cores=0-7,16-23\n");
    assert_contains(cluster_text("slurm.conf"), "gpus=3\n");
    assert_contains(cluster_messages(0, "slurm.conf"), "cores that the node lacks");

    write_gpu_node(TWO_SOCKETS, "Name=gpu File=/dev/g[0-1] Cores=0-7\nName=gpu File=/dev/g2\n");
    assert_contains(cluster_messages(0, "slurm.conf"), "more cores here than in Slurm");

    write_gpu_node(TWO_SOCKETS, "Name=gpu File=/dev/g[0-2] Cores=first\n");
    assert_contains(cluster_messages(2, "slurm.conf"), "gres.conf:1: Cores=first: write");
}

TEST(another_number_of_gpus_is_divided_among_the_same_sockets)
{
    write_gpu_node(TWO_SOCKETS, HALVES);
    assert_contains(cluster_text("{file: slurm.conf, g: {gpus: 4}}"), "sockets=2 0 0 1 1\n");
    assert_contains(cluster_text("{file: slurm.conf, g: {sockets: 1}}"), "gpus=3\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOXED(the_tree_is_read_only_under_its_plugin),
        SANDBOXED(a_fat_tree_stays_connected),
        SANDBOXED(blocks_are_racks_under_one_switch),
        SANDBOXED(added_nodes_fill_the_last_rack_and_then_new_ones),
        SANDBOXED(nodes_added_to_a_lone_switch_stay_connected),
        SANDBOXED(a_broken_topology_is_refused_with_the_line),
        SANDBOXED(cores_give_each_gpu_its_socket),
        SANDBOXED(a_binding_that_cannot_be_kept_is_named),
        SANDBOXED(another_number_of_gpus_is_divided_among_the_same_sockets),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
