// A recorded job fits the cluster that it ran on, and gets all that it asked for.
#include <stdlib.h>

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
    assert_near(json_number_at(run, "jobs.completed"), json_number_at(run, "jobs.submitted"), 0);
    return json_number_at(run, "makespan");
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
    assert_near(json_number_at(again, "makespan"), 3 * 3600, 0);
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
    write_copies(4, (struct history_row){.partition = "cpu", .node_list = "c1", .tres = "cpu=1"});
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
        json_number_at(on_site("run", "--set workload.trace.override.limit=10m"), "jobs.timeout"),
        2, 0);
    assert_near(makespan("--set workload.trace.override.gpus=2"), 7200, 0);
    assert_near(makespan("--set 'workload.trace.override={sbatch: -p main --gres=gpu:2}'"), 7200,
                0);
    assert_near(
        makespan(
            "--set 'workload.trace.arrivals={every: 2h}' --set workload.trace.override.submit=0"),
        3 * 3600, 0);
}

TEST(supplied_gpus_are_for_each_node_that_has_any)
{
    write_site("NodeName=g[1-2] CPUs=3 RealMemory=9 Gres=gpu:2\nNodeName=c1 CPUs=8" MAIN);
    write_copies(1, (struct history_row){.node_list = "g[1-2]", .tres = "cpu=5,node=2"});
    write_file("jobs.txt",
               text_of("%s%s", read_file("jobs.txt"),
                       sacct_line((struct history_row){"2", .end = 60, .node_list = "c1",
                                                       .tres = "cpu=8,node=1"})));
    json_t *run = on_site(
        "run", "--audit --set workload.trace.gpus=1 --set workload.trace.override.memory=1MiB");
    assert_near(json_number_at(run, "jobs.completed"), 2, 0);
    assert_near(json_number_at(run, "gpu_hours.allocated"), 2, 1e-9);
}

TEST(a_shard_has_a_type_too)
{
    write_site(
        "NodeName=g1 CPUs=8 Gres=gpu:t4:1,shard:2\nNodeName=g2 CPUs=8 Gres=gpu:a40:1,shard:2" MAIN);
    write_copies(4, (struct history_row){.tres = "cpu=1,gres/shard:t4=1,gres/shard=1"});
    assert_near(makespan(""), 7200, 0);
}

TEST(a_counted_constraint_does_not_bind_every_node)
{
    write_site("NodeName=g1 CPUs=1 Features=ib\nNodeName=g2 CPUs=1 Features=eth" MAIN);
    write_copies(1, (struct history_row){.tres = "cpu=2,node=2", .constraint = "[ib*1&eth*1]"});
    assert_near(makespan(""), 3600, 0);
}

enum { NODES = 6, JOBS = 40 };

struct node_size {
    int cpus, memory, gpus;
};

static int draw(unsigned *seed, int from, int to)
{
    return from + rand_r(seed) % (to - from + 1);
}

// A job with some part of each of some nodes, often all of it.
static const char *random_job(unsigned *seed, int id, const struct node_size *nodes,
                              bool names_nodes)
{
    struct node_size total = {0};
    const char *list = "";
    int count = 0;
    bool wants_gpus = draw(seed, 0, 1);
    for (int node = 0; node < NODES; node++) {
        if (draw(seed, 0, 1) && (count > 0 || node + 1 < NODES))
            continue;
        struct node_size size = nodes[node];
        total.cpus += draw(seed, draw(seed, 0, 1) ? 1 : size.cpus, size.cpus);
        total.memory += draw(seed, draw(seed, 0, 1) ? 1 : size.memory, size.memory);
        total.gpus += wants_gpus ? draw(seed, draw(seed, 0, 1) ? 0 : size.gpus, size.gpus) : 0;
        list = text_of("%s%sn%d", list, count++ ? "," : "", node);
    }
    const char *tres =
        text_of("cpu=%d,gres/gpu=%d,mem=%dM,node=%d", total.cpus, total.gpus, total.memory, count);
    return sacct_line((struct history_row){text_of("%d", id), .end = 1,
                                           .node_list = names_nodes ? list : "", .tres = tres});
}

TEST(any_allocation_that_was_possible_fits_again)
{
    for (unsigned seed = 1, round = 0; round < 24; round++) {
        struct node_size nodes[NODES];
        const char *conf = "";
        for (int node = 0; node < NODES; node++) {
            nodes[node] = (struct node_size){8 * draw(&seed, 1, 4), 1000 * draw(&seed, 1, 4),
                                             2 * draw(&seed, 0, 4)};
            conf = text_of("%sNodeName=n%d CPUs=%d RealMemory=%d%s\n", conf, node, nodes[node].cpus,
                           nodes[node].memory,
                           nodes[node].gpus ? text_of(" Gres=gpu:%d", nodes[node].gpus) : "");
        }
        write_site(text_of("%s" MAIN, conf));
        const char *text = SACCT_HEADER;
        for (int job = 1; job <= JOBS; job++)
            text = text_of("%s%s", text, random_job(&seed, job, nodes, round % 4 < 2));
        write_file("jobs.txt", text);
        assert_true(makespan(round % 2 ? "--policy slurm" : "") > 0);
    }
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
        SANDBOXED(supplied_gpus_are_for_each_node_that_has_any),
        SANDBOXED(a_shard_has_a_type_too),
        SANDBOXED(a_counted_constraint_does_not_bind_every_node),
        SANDBOXED(any_allocation_that_was_possible_fits_again),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
