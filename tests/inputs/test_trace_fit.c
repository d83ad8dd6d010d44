// A recorded job fits the cluster that it ran on, and gets all that it asked for.
//
// Most cases submit copies of one job of an hour, all at once. The makespan then shows how many of
// them could run side by side, and so what each one took.
#include <stdlib.h>

#include "base/util/array.h"
#include "tests/support/sacct_rows.h"

enum { HOUR_SECONDS = 3600 };

// Writes slurm.conf, with these lines of nodes all in the partition `main`.
static void write_nodes(const char *nodes)
{
    write_site(text_of("%sPartitionName=main Nodes=ALL\n", nodes));
}

// Writes jobs.txt, with copies of a job that ran for the first hour.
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

// Replays jobs.txt, checks that every job completes, and returns the makespan in seconds.
static double makespan(const char *options)
{
    json_t *summary = on_site("run", text_of("--audit %s", options));
    double submitted = json_number_at(summary, "jobs.submitted");
    assert_near(json_number_at(summary, "jobs.completed"), submitted, 0);
    return json_number_at(summary, "makespan");
}

TEST(totals_are_split_so_that_they_fit)
{
    // Each job takes over half of some resource, so its two copies run one after the other.
    const struct {
        const char *nodes;
        struct history_row job;
    } CASES[] = {
        // Five GPUs do not divide evenly between two nodes.
        {.nodes = "NodeName=g[1-2] CPUs=8 RealMemory=1000 Gres=gpu:4\n",
         .job = {.node_list = "g[1-2]", .tres = "cpu=6,gres/gpu=5,mem=2000M,node=2"}},

        // Half of the CPUs are more than g1 has.
        {.nodes = "NodeName=g1 CPUs=4\n"
                  "NodeName=g2 CPUs=20\n",
         .job = {.node_list = "g[1-2]", .tres = "cpu=24,node=2"}},

        // One node has most of the CPUs and the other most of the memory. The record names neither.
        {.nodes = "NodeName=g1 CPUs=4 RealMemory=900\n"
                  "NodeName=g2 CPUs=20 RealMemory=100\n",
         .job = {.node_list = "x[1-2]", .tres = "cpu=24,mem=1000M,node=2"}},

        // Half of the GPUs are more than g1 has.
        {.nodes = "NodeName=g1 CPUs=8 Gres=gpu:2\n"
                  "NodeName=g2 CPUs=8 Gres=gpu:8\n",
         .job = {.node_list = "g[1-2]", .tres = "cpu=16,gres/gpu=10,node=2"}},

        // sacct rounds memory: 93.09G is 95,324M, which is a little more than the node has.
        {.nodes = "NodeName=g1 CPUs=8 RealMemory=95320\n",
         .job = {.node_list = "g1", .tres = "cpu=8,mem=93.09G,node=1"}},

        // Half of 1.50T is 786,432M, which is a little more than each node has.
        {.nodes = "NodeName=g[1-2] CPUs=8 RealMemory=784000\n",
         .job = {.node_list = "g[1-2]", .tres = "cpu=8,mem=1.50T,node=2"}},
    };
    for (size_t index = 0; index < LENGTH(CASES); index++) {
        write_nodes(CASES[index].nodes);
        write_copies(2, CASES[index].job);

        assert_near(makespan(""), 2 * HOUR_SECONDS, 0);
        assert_near(makespan("--policy slurm"), 2 * HOUR_SECONDS, 60);
    }
}

TEST(rounded_memory_still_lets_jobs_share_a_node)
{
    // Each job had half of the node, 95,320M, which sacct rounds up to 93.09G.
    write_nodes("NodeName=g1 CPUs=8 RealMemory=190640\n");
    write_copies(2, (struct history_row){.tres = "cpu=1,mem=93.09G,node=1"});

    assert_near(makespan(""), HOUR_SECONDS, 0);
}

static const char ONE_H100_AND_TWO_T4[] = "NodeName=g1 CPUs=8 Gres=gpu:H100:1\n"
                                          "NodeName=g[2-3] CPUs=8 Gres=gpu:T4:1\n";

TEST(a_gpu_type_binds_in_any_letter_case)
{
    write_nodes(ONE_H100_AND_TWO_T4);
    write_copies(3, (struct history_row){.tres = "cpu=1,gres/gpu:h100=1,gres/gpu=1"});

    assert_near(makespan(""), 3 * HOUR_SECONDS, 0);
}

TEST(a_gpu_type_that_the_cluster_lacks_needs_an_override)
{
    write_nodes(ONE_H100_AND_TWO_T4);
    write_copies(3, (struct history_row){.tres = "cpu=1,gres/gpu:p100=1,gres/gpu=1"});

    assert_contains(refusal_on_site("run", ""), "override: {gpu_model: any}");
    assert_near(makespan("--set workload.trace.override.gpu_model=any"), HOUR_SECONDS, 0);
}

static const char IB_ETH_AND_PLAIN_NODES[] = "NodeName=g1 CPUs=1 Features=ib\n"
                                             "NodeName=g2 CPUs=1 Features=eth\n"
                                             "NodeName=g3 CPUs=1\n";

TEST(a_constraint_binds)
{
    write_nodes(IB_ETH_AND_PLAIN_NODES);
    write_copies(6, (struct history_row){.tres = "cpu=1", .constraint = "eth|ib"});

    // Six jobs take turns on two of the nodes.
    assert_near(makespan(""), 3 * HOUR_SECONDS, 0);
}

TEST(a_shown_workload_keeps_its_constraints)
{
    write_nodes(IB_ETH_AND_PLAIN_NODES);
    write_copies(6, (struct history_row){.tres = "cpu=1", .constraint = "eth|ib"});

    shell(0, "headroom show jobs.txt --cluster slurm.conf --out shown --no-report");
    struct said replay = shell(0, "headroom run shown/workload.csv --cluster slurm.conf --json");

    assert_near(json_number_at(parsed(replay.out), "makespan"), 3 * HOUR_SECONDS, 0);
}

TEST(a_feature_that_the_cluster_lacks_needs_an_override)
{
    write_nodes(IB_ETH_AND_PLAIN_NODES);
    write_copies(6, (struct history_row){.tres = "cpu=1", .constraint = "nvme"});

    assert_contains(refusal_on_site("run", ""), "override: {constraint: any}");
    assert_near(makespan("--set workload.trace.override.constraint=any"), 2 * HOUR_SECONDS, 0);
}

TEST(a_counted_constraint_does_not_bind_every_node)
{
    write_nodes("NodeName=g1 CPUs=1 Features=ib\n"
                "NodeName=g2 CPUs=1 Features=eth\n");
    write_copies(1, (struct history_row){.tres = "cpu=2,node=2", .constraint = "[ib*1&eth*1]"});

    assert_near(makespan(""), HOUR_SECONDS, 0);
}

static const char SHARDS_AND_FPGAS[] = "NodeName=g1 CPUs=16 Gres=gpu:1,shard:4,fpga:2\n";

TEST(shards_are_taken_and_the_cluster_must_have_them)
{
    write_nodes(SHARDS_AND_FPGAS);
    write_copies(6, (struct history_row){.tres = "cpu=1,gres/shard=2"});

    // The four shards hold two of the six jobs at a time.
    assert_near(makespan(""), 3 * HOUR_SECONDS, 0);
    assert_contains(refusal_on_site("run", "--cluster '{g: {cpus: 8, gpus: 1}}'"), "shards");
}

TEST(a_shard_has_a_type_too)
{
    write_nodes("NodeName=g1 CPUs=8 Gres=gpu:t4:1,shard:2\n"
                "NodeName=g2 CPUs=8 Gres=gpu:a40:1,shard:2\n");
    write_copies(4, (struct history_row){.tres = "cpu=1,gres/shard:t4=1,gres/shard=1"});

    assert_near(makespan(""), 2 * HOUR_SECONDS, 0);
}

TEST(other_gres_are_taken)
{
    write_nodes(SHARDS_AND_FPGAS);
    write_copies(4, (struct history_row){.tres = "cpu=1,gres/fpga=1,gres/gpumem=0"});

    assert_near(makespan(""), 2 * HOUR_SECONDS, 0);
}

static const char GPU_AND_CPU_PARTITIONS[] = "NodeName=g1 CPUs=8 Gres=gpu:2\n"
                                             "NodeName=c1 CPUs=8\n"
                                             "PartitionName=main Nodes=g1\n"
                                             "PartitionName=cpu Nodes=c1\n";

static void turn_off_gpu_accounting(void)
{
    const char *conf = read_file("slurm.conf");
    write_file("slurm.conf", replaced(conf, "AccountingStorageTRES=gres/gpu\n", ""));
}

TEST(a_history_without_gpus_is_believed_if_the_site_accounts_for_them)
{
    write_site(GPU_AND_CPU_PARTITIONS);
    write_copies(4, (struct history_row){.tres = "cpu=1"});

    assert_near(makespan(""), HOUR_SECONDS, 0);
}

TEST(gpus_must_be_supplied_if_the_site_does_not_account_for_them)
{
    write_site(GPU_AND_CPU_PARTITIONS);
    turn_off_gpu_accounting();
    write_copies(4, (struct history_row){.tres = "cpu=1"});

    assert_contains(refusal_on_site("run", ""), "AccountingStorageTRES");
    assert_near(makespan("--set workload.trace.gpus=1"), 2 * HOUR_SECONDS, 0);
}

TEST(jobs_on_nodes_without_gpus_need_no_gpu_accounting)
{
    write_site(GPU_AND_CPU_PARTITIONS);
    turn_off_gpu_accounting();
    write_copies(4, (struct history_row){.partition = "cpu", .node_list = "c1", .tres = "cpu=1"});

    assert_near(makespan(""), HOUR_SECONDS, 0);
}

TEST(supplied_gpus_are_for_each_node_that_has_any)
{
    write_nodes("NodeName=g[1-2] CPUs=3 RealMemory=9 Gres=gpu:2\n"
                "NodeName=c1 CPUs=8\n");
    const char *on_gpu_nodes = sacct_line(
        (struct history_row){.id = "1", .end = 60, .node_list = "g[1-2]", .tres = "cpu=5,node=2"});
    const char *on_cpu_node = sacct_line(
        (struct history_row){.id = "2", .end = 60, .node_list = "c1", .tres = "cpu=8,node=1"});
    write_file("jobs.txt", text_of(SACCT_HEADER "%s%s", on_gpu_nodes, on_cpu_node));

    json_t *summary = on_site("run", "--audit --set workload.trace.gpus=1 "
                                     "--set workload.trace.override.memory=1MiB");

    // The first job has a GPU on each of two nodes for an hour, and the second has none.
    assert_near(json_number_at(summary, "jobs.completed"), 2, 0);
    assert_near(json_number_at(summary, "gpu_hours.allocated"), 2, 1e-9);
}

// Two jobs of one GPU, with a limit of two hours, that ran side by side on a node with two GPUs.
static void write_two_jobs_side_by_side(void)
{
    write_nodes("NodeName=g1 CPUs=8 Gres=gpu:2\n");
    write_copies(2, (struct history_row){.limit = 120});
}

TEST(setting_a_field_that_every_row_has_is_refused)
{
    write_two_jobs_side_by_side();

    assert_contains(refusal_on_site("run", "--set workload.trace.limit=10m"), "override.limit");
    assert_contains(refusal_on_site("sweep", "--vary workload.trace.gpus=1,2"), "override.gpus");
    assert_contains(refusal_on_site("run", "--set 'workload.trace.arrivals={every: 2h}'"),
                    "override");
}

TEST(an_override_replaces_the_limit)
{
    write_two_jobs_side_by_side();

    json_t *summary = on_site("run", "--set workload.trace.override.limit=10m");

    assert_near(json_number_at(summary, "jobs.timeout"), 2, 0);
}

TEST(an_override_replaces_the_gpus)
{
    write_two_jobs_side_by_side();

    assert_near(makespan("--set workload.trace.override.gpus=2"), 2 * HOUR_SECONDS, 0);
    assert_near(makespan("--set 'workload.trace.override={sbatch: -p main --gres=gpu:2}'"),
                2 * HOUR_SECONDS, 0);
}

TEST(an_override_of_submit_lets_arrivals_replace_the_recorded_times)
{
    write_two_jobs_side_by_side();
    const char *options = "--set 'workload.trace.arrivals={every: 2h}' "
                          "--set workload.trace.override.submit=0";

    // The second job arrives after two hours, and runs for one.
    assert_near(makespan(options), 3 * HOUR_SECONDS, 0);
}

enum { NODES = 6, JOBS = 40 };

struct resource_counts {
    int cpus;
    int memory; // in MiB
    int gpus;
};

static int random_between(unsigned *seed, int min, int max)
{
    return min + rand_r(seed) % (max - min + 1);
}

static bool coin_flip(unsigned *seed)
{
    return random_between(seed, 0, 1) == 1;
}

// What a job takes of a resource on one node. Half of the time, that is all of it.
static int random_part(unsigned *seed, int min, int capacity)
{
    int lowest = coin_flip(seed) ? min : capacity;
    return random_between(seed, lowest, capacity);
}

// Draws the sizes of the nodes n0, n1 and so on, and writes them to slurm.conf.
static void write_random_nodes(unsigned *seed, struct resource_counts nodes[NODES])
{
    const char *lines = "";
    for (int index = 0; index < NODES; index++) {
        struct resource_counts *node = &nodes[index];
        node->cpus = 8 * random_between(seed, 1, 4);
        node->memory = 1000 * random_between(seed, 1, 4);
        node->gpus = 2 * random_between(seed, 0, 4);

        const char *gres = "";
        if (node->gpus > 0)
            gres = text_of(" Gres=gpu:%d", node->gpus);
        lines = text_of("%sNodeName=n%d CPUs=%d RealMemory=%d%s\n", lines, index, node->cpus,
                        node->memory, gres);
    }
    write_nodes(lines);
}

// The record of a job that had some part of each of some nodes. It gives only the totals.
static const char *random_job(unsigned *seed, int id, const struct resource_counts nodes[NODES],
                              bool names_nodes)
{
    struct resource_counts total = {0};
    const char *node_list = "";
    int node_count = 0;
    bool wants_gpus = coin_flip(seed);
    for (int node = 0; node < NODES; node++) {
        bool is_last_chance = node_count == 0 && node == NODES - 1;
        bool skips_node = coin_flip(seed);
        if (skips_node && !is_last_chance)
            continue;

        total.cpus += random_part(seed, 1, nodes[node].cpus);
        total.memory += random_part(seed, 1, nodes[node].memory);
        if (wants_gpus)
            total.gpus += random_part(seed, 0, nodes[node].gpus);
        node_list = text_of("%s%sn%d", node_list, node_count > 0 ? "," : "", node);
        node_count++;
    }

    return sacct_line((struct history_row){
        .id = text_of("%d", id),
        .end = 1,
        .node_list = names_nodes ? node_list : "",
        .tres = text_of("cpu=%d,gres/gpu=%d,mem=%dM,node=%d", total.cpus, total.gpus, total.memory,
                        node_count),
    });
}

TEST(any_allocation_that_was_possible_fits_again)
{
    unsigned seed = 1;
    for (int round = 0; round < 24; round++) {
        // Every four rounds try both policies, with and without the records' node lists.
        const char *policy = round % 2 == 0 ? "" : "--policy slurm";
        bool names_nodes = round % 4 < 2;

        struct resource_counts nodes[NODES];
        write_random_nodes(&seed, nodes);
        const char *history = SACCT_HEADER;
        for (int id = 1; id <= JOBS; id++)
            history = text_of("%s%s", history, random_job(&seed, id, nodes, names_nodes));
        write_file("jobs.txt", history);

        // makespan() checks that every job completes.
        assert_true(makespan(policy) > 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOXED(totals_are_split_so_that_they_fit),
        SANDBOXED(rounded_memory_still_lets_jobs_share_a_node),
        SANDBOXED(a_gpu_type_binds_in_any_letter_case),
        SANDBOXED(a_gpu_type_that_the_cluster_lacks_needs_an_override),
        SANDBOXED(a_constraint_binds),
        SANDBOXED(a_shown_workload_keeps_its_constraints),
        SANDBOXED(a_feature_that_the_cluster_lacks_needs_an_override),
        SANDBOXED(a_counted_constraint_does_not_bind_every_node),
        SANDBOXED(shards_are_taken_and_the_cluster_must_have_them),
        SANDBOXED(a_shard_has_a_type_too),
        SANDBOXED(other_gres_are_taken),
        SANDBOXED(a_history_without_gpus_is_believed_if_the_site_accounts_for_them),
        SANDBOXED(gpus_must_be_supplied_if_the_site_does_not_account_for_them),
        SANDBOXED(jobs_on_nodes_without_gpus_need_no_gpu_accounting),
        SANDBOXED(supplied_gpus_are_for_each_node_that_has_any),
        SANDBOXED(setting_a_field_that_every_row_has_is_refused),
        SANDBOXED(an_override_replaces_the_limit),
        SANDBOXED(an_override_replaces_the_gpus),
        SANDBOXED(an_override_of_submit_lets_arrivals_replace_the_recorded_times),
        SANDBOXED(any_allocation_that_was_possible_fits_again),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
