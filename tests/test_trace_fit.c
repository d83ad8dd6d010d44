// A recorded job fits the cluster that it ran on, and gets all that it asked for.
#include "tests/support/sacct_rows.h"

static void write_copies(int copies, struct history_row row)
{
    const char *text = SACCT_HEADER;
    row.end = 60;
    for (int copy = 0; copy < copies; copy++) {
        row.id = text_of("%d", copy + 1);
        text = text_of("%s%s", text, sacct_line(row));
    }
    write_file("jobs.txt", text);
}

static double makespan(const char *options)
{
    json_t *run = on_site("run", text_of("--audit %s", options));
    assert_near(json_figure(run, "jobs.completed"), json_figure(run, "jobs.submitted"), 0);
    return json_figure(run, "makespan");
}

#define MAIN "\nPartitionName=main Nodes=ALL"

TEST(totals_are_split_so_that_they_fit)
{
    const struct {
        const char *nodes, *node_list, *tres;
    } cases[] = {
        {"NodeName=g[1-2] CPUs=8 RealMemory=1000 Gres=gpu:4", "g[1-2]",
         "cpu=6,gres/gpu=5,mem=2000M,node=2"},
        {"NodeName=g1 CPUs=4\nNodeName=g2 CPUs=20", "g[1-2]", "cpu=24,node=2"},
        {"NodeName=g1 CPUs=4 RealMemory=900\nNodeName=g2 CPUs=20 RealMemory=100", "x[1-2]",
         "cpu=24,mem=1000M,node=2"},
        {"NodeName=g1 CPUs=8 Gres=gpu:2\nNodeName=g2 CPUs=8 Gres=gpu:8", "g[1-2]",
         "cpu=16,gres/gpu=10,node=2"},
        {"NodeName=g1 CPUs=8 RealMemory=95320", "g1", "cpu=8,mem=93.09G,node=1"},
        {"NodeName=g[1-2] CPUs=8 RealMemory=784000", "g[1-2]", "cpu=8,mem=1.50T,node=2"},
    };
    for (size_t index = 0; index < sizeof cases / sizeof *cases; index++) {
        write_site(text_of("%s" MAIN, cases[index].nodes));
        write_copies(2, (struct history_row){.node_list = cases[index].node_list,
                                             .tres = cases[index].tres});
        assert_near(makespan(""), 7200, 0);
        assert_near(makespan("--policy slurm"), 7200, 60);
    }
}

TEST(rounded_memory_still_lets_jobs_share_a_node)
{
    write_site("NodeName=g1 CPUs=8 RealMemory=190640" MAIN);
    write_copies(2, (struct history_row){.tres = "cpu=1,mem=93.09G,node=1"});
    assert_near(makespan(""), 3600, 0);
}

TEST(a_gpu_type_binds_in_any_letter_case)
{
    write_site("NodeName=g1 CPUs=8 Gres=gpu:H100:1\nNodeName=g[2-3] CPUs=8 Gres=gpu:T4:1" MAIN);
    write_copies(3, (struct history_row){.tres = "cpu=1,gres/gpu:h100=1,gres/gpu=1"});
    assert_near(makespan(""), 3 * 3600, 0);
    write_copies(3, (struct history_row){.tres = "cpu=1,gres/gpu:p100=1,gres/gpu=1"});
    assert_contains(refusal_on_site("run", ""), "override: {gpu_model: any}");
    assert_near(makespan("--set workload.trace.override.gpu_model=any"), 3600, 0);
}

TEST(a_constraint_binds)
{
    write_site(
        "NodeName=g1 CPUs=1 Features=ib\nNodeName=g2 CPUs=1 Features=eth\nNodeName=g3 CPUs=1" MAIN);
    write_copies(6, (struct history_row){.tres = "cpu=1", .constraint = "eth|ib"});
    assert_near(makespan(""), 3 * 3600, 0);
    shell(0, "headroom show jobs.txt --cluster slurm.conf --out shown --no-report");
    json_t *again =
        parsed(shell(0, "headroom run shown/workload.csv --cluster slurm.conf --json").out);
    assert_near(json_figure(again, "makespan"), 3 * 3600, 0);
    write_copies(6, (struct history_row){.tres = "cpu=1", .constraint = "nvme"});
    assert_contains(refusal_on_site("run", ""), "override: {constraint: any}");
    assert_near(makespan("--set workload.trace.override.constraint=any"), 2 * 3600, 0);
}

TEST(shards_and_other_gres_are_taken)
{
    write_site("NodeName=g1 CPUs=16 Gres=gpu:1,shard:4,fpga:2" MAIN);
    write_copies(6, (struct history_row){.tres = "cpu=1,gres/shard=2"});
    assert_near(makespan(""), 3 * 3600, 0);
    assert_contains(refusal_on_site("run", "--cluster '{g: {cpus: 8, gpus: 1}}'"), "shards");
    write_copies(4, (struct history_row){.tres = "cpu=1,gres/fpga=1,gres/gpumem=0"});
    assert_near(makespan(""), 2 * 3600, 0);
}

TEST(a_history_without_gpus_says_nothing_of_them_unless_the_site_accounts_for_them)
{
    write_site("NodeName=g1 CPUs=8 Gres=gpu:2\nNodeName=c1 CPUs=8\n"
               "PartitionName=main Nodes=g1\nPartitionName=cpu Nodes=c1");
    write_copies(4, (struct history_row){.tres = "cpu=1"});
    assert_near(makespan(""), 3600, 0);
    write_file("slurm.conf",
               replaced(read_file("slurm.conf"), "AccountingStorageTRES=gres/gpu\n", ""));
    assert_contains(refusal_on_site("run", ""), "AccountingStorageTRES");
    assert_near(makespan("--set workload.trace.gpus=1"), 7200, 0);
    write_copies(4, (struct history_row){.partition = "cpu", .tres = "cpu=1"});
    assert_near(makespan(""), 3600, 0);
}

TEST(only_override_replaces_what_a_row_has)
{
    write_site("NodeName=g1 CPUs=8 Gres=gpu:2" MAIN);
    write_copies(2, (struct history_row){.limit = 120});
    assert_contains(refusal_on_site("run", "--set workload.trace.limit=10m"), "override.limit");
    assert_contains(refusal_on_site("sweep", "--vary workload.trace.gpus=1,2"), "override.gpus");
    assert_contains(refusal_on_site("run", "--set 'workload.trace.arrivals={every: 2h}'"),
                    "override");
    assert_near(
        json_figure(on_site("run", "--set workload.trace.override.limit=10m"), "jobs.timeout"), 2,
        0);
    assert_near(makespan("--set workload.trace.override.gpus=2"), 7200, 0);
    assert_near(makespan("--set 'workload.trace.override={sbatch: -p main --gres=gpu:2}'"), 7200,
                0);
    assert_near(
        makespan(
            "--set 'workload.trace.arrivals={every: 2h}' --set workload.trace.override.submit=0"),
        3 * 3600, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOXED(totals_are_split_so_that_they_fit),
        SANDBOXED(rounded_memory_still_lets_jobs_share_a_node),
        SANDBOXED(a_gpu_type_binds_in_any_letter_case),
        SANDBOXED(a_constraint_binds),
        SANDBOXED(shards_and_other_gres_are_taken),
        SANDBOXED(a_history_without_gpus_says_nothing_of_them_unless_the_site_accounts_for_them),
        SANDBOXED(only_override_replaces_what_a_row_has),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
