// A cluster from what `scontrol show` prints. The recording has one site's files in configured/,
// and in printed/ what Slurm 22.05.8 said of that site, with the node n2 drained.
#include "tests/support/cluster_text.h"

#include "base/util/array.h"

static void copy_recording(void)
{
    shell(0, "cp -r '%s'/slurm/scontrol/* .", RECORDED);
}

TEST(what_scontrol_prints_gives_the_cluster_of_the_files)
{
    copy_recording();
    const char *configured = cluster_text("configured");

    assert_string_equal(cluster_text("printed"), configured);
    assert_contains(configured, "rack=s3 gpus=2 sockets=4 1 3\n");
    assert_contains(configured, "preemption: by=tier mode=requeue exempt=300 delay=121\n");

    const char *said = cluster_messages(0, "printed");
    assert_contains(said, "down or drained at that moment (n2)");
    assert_lacks(said, "not modelled");
}

TEST(records_may_be_on_one_line_and_files_may_have_any_name)
{
    copy_recording();
    shell(0, "mkdir site && cp printed/config.txt site/a && cp printed/topology.txt site/b");
    const char *join = "awk 'BEGIN {RS = \"\"} {$1 = $1; print}'";
    shell(0, "%s printed/node.txt > site/c && %s printed/partition.txt > site/d", join, join);
    assert_int_equal(occurrences(read_file("site/c"), "\n"), 6);

    assert_string_equal(cluster_text("site"), cluster_text("configured"));
}

TEST(the_files_of_a_configuration_may_have_any_name)
{
    copy_recording();
    shell(0, "mkdir site && cd configured && "
             "cp slurm.conf ../site/a && cp gres.conf ../site/b && cp topology.conf ../site/c");

    assert_string_equal(cluster_text("site"), cluster_text("configured/slurm.conf"));
}

TEST(slurm_conf_wins_and_scontrol_adds_what_it_lacks)
{
    copy_recording();
    write_file("printed/slurm.conf",
               "SelectType=select/cons_tres\nLicenses=ansys:9\n"
               "NodeName=n[1-2] Sockets=2 CoresPerSocket=2 RealMemory=10 Gres=gpu:a100:4\n"
               "PartitionName=only Nodes=ALL\n");
    const char *read = cluster_text("printed");

    assert_int_equal(occurrences(read, "node "), 2);
    assert_contains(read, "cpus=4 ");
    assert_contains(read, "partitions=only rack=- model=a100 gpus=4 sockets=2 0 0 1 1\n");
    assert_contains(read, "licences: ansys=9 matlab=1\n");
    assert_contains(read, "preemption:\n");
    assert_contains(cluster_messages(0, "printed"), "nodes that slurm.conf lacks (c1, c2, n3...)");
}

TEST(a_slurm_conf_without_nodes_takes_those_of_scontrol)
{
    copy_recording();
    write_file("printed/slurm.conf", "SelectType=select/cons_tres\nNodeSet=quick Feature=fast\n"
                                     "PartitionName=p Nodes=quick\n");

    assert_int_equal(occurrences(cluster_text("printed"), "partitions=p "), 4);
}

TEST(scontrol_tells_what_depends_on_the_release)
{
    copy_recording();
    write_file("printed/slurm.conf", "ClusterName=lab\nPriorityWeightJobSize=5\n");
    assert_lacks(cluster_text("printed"), "sub_accounts");

    shell(0, "sed -i 's/= 22.05.8/= 23.02.1/; s/multifactor/basic/' printed/config.txt");
    assert_contains(cluster_text("printed"), "sub_accounts");
    assert_contains(cluster_text("printed"), "priority: basic");
}

TEST(the_nodes_alone_are_a_cluster)
{
    copy_recording();
    const char *read = cluster_text("printed/node.txt");

    assert_contains(read,
                    "node n1: pool=n cpus=32 threads=2 memory=255000 weight=5 features=ib|fast");
    assert_contains(read, "partition scav: default");

    const char *said = cluster_messages(0, "printed/node.txt");
    assert_contains(said, "scontrol show config");
    assert_contains(said, "show partition");
}

TEST(the_checksum_covers_each_file_that_is_read)
{
    static const char *const FILES[] = {
        "printed/config.txt",   "printed/node.txt",         "printed/partition.txt",
        "printed/topology.txt", "printed/licenses.txt",     "configured/slurm.conf",
        "configured/gres.conf", "configured/topology.conf",
    };
    copy_recording();
    for (size_t index = 0; index < LENGTH(FILES); index++) {
        const char *folder = text_of("%.*s", (int)strcspn(FILES[index], "/"), FILES[index]);
        const char *before = cluster_checksum(folder);
        shell(0, "echo >> %s", FILES[index]);
        assert_string_not_equal(cluster_checksum(folder), before);
    }
}

TEST(broken_output_is_refused_with_the_line_and_the_command)
{
    const struct {
        const char *file;
        const char *edit; // for sed
        const char *place;
        const char *command;
    } cases[] = {
        {"node.txt", "24,$d", "node.txt:19: the record that begins here has no RealMemory",
         "show node"},
        {"partition.txt", "18,$d", "partition.txt:15: ", "show partition"},
        {"config.txt", "100,$d", "config.txt:99: ", "scontrol show config"},
        {"licenses.txt", "s/Total=1/Total=x/", "licenses.txt:3: ", "show licenses"},
    };
    for (size_t index = 0; index < LENGTH(cases); index++) {
        copy_recording();
        shell(0, "sed -i '%s' printed/%s", cases[index].edit, cases[index].file);

        const char *said = cluster_messages(2, "printed");
        assert_contains(said, cases[index].place);
        assert_contains(said, cases[index].command);
    }
}

TEST(output_without_nodes_is_no_cluster)
{
    copy_recording();
    assert_contains(cluster_messages(2, "printed/config.txt"), "describes no nodes");
    assert_contains(cluster_messages(2, "printed/partition.txt"), "describes no nodes");

    shell(0, "rm printed/node.txt");
    assert_contains(cluster_messages(2, "printed"), "no file in this folder describes the nodes");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOXED(what_scontrol_prints_gives_the_cluster_of_the_files),
        SANDBOXED(records_may_be_on_one_line_and_files_may_have_any_name),
        SANDBOXED(the_files_of_a_configuration_may_have_any_name),
        SANDBOXED(slurm_conf_wins_and_scontrol_adds_what_it_lacks),
        SANDBOXED(a_slurm_conf_without_nodes_takes_those_of_scontrol),
        SANDBOXED(scontrol_tells_what_depends_on_the_release),
        SANDBOXED(the_nodes_alone_are_a_cluster),
        SANDBOXED(the_checksum_covers_each_file_that_is_read),
        SANDBOXED(broken_output_is_refused_with_the_line_and_the_command),
        SANDBOXED(output_without_nodes_is_no_cluster),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
