// How the work for a job grows with the cluster and with the queue. A step is a basic block of the
// scheduler or the engine, so the counts do not depend on the machine or on what else it does.
#include "tests/support/play.h"

#include "base/util/memory.h"

static uint64_t steps;

void __sanitizer_cov_trace_pc(void) // NOLINT: the compiler chose the name
{
    steps++;
}

struct trait {
    const char *policy, *fields, *pool;
    double max_growth[2]; // with ten times the nodes, and with ten times the burst
};

#define DISTINCT "memory: {uniform: {min: 1G, max: 48G}}"
#define USERS "user: {choice: {a: 1, b: 1, c: 1, d: 1}}"

// Those with a higher bound look at each running job, or at each node with room, by their very
// rule.
static const struct trait TRAITS[] = {
    {"easy", "", "", {1.3, 1.2}},
    {"fcfs", "", "", {1.3, 1.2}},
    {"easy", DISTINCT, "", {1.3, 1.2}},
    {"greedy", DISTINCT, "", {1.3, 1.2}},
    {"{order: sjf}", "", "", {1.3, 1.2}},
    {"{order: fair-share, quotas: {a: {jobs: 100}}}", USERS ", " DISTINCT, "", {1.3, 1.3}},
    {"{order: priority, preempt: {}}", "priority: {choice: {0: 9, 1: 1}}", "", {3, 1.3}},
    {"{backfill: conservative, depth: 5}", "", "", {1.6, 1.2}},
    {"easy", "", "failures: {per_1000_node_days: 50, repair: 10m}", {1.3, 1.2}},
    {"{placement: spread}", "", "sharing: {oversubscribe: 2}", {1.6, 1.2}},
    {"{placement: least-waste}", "", "", {3, 1.2}},
    {"ray", "", "", {4.5, 1.2}},
    {"{preset: slurm, backfill: conservative, depth: 10}", DISTINCT, "", {5.5, 1.2}},
};

// A job is about 1,500 GPU-seconds, so one job a second fills 190 nodes.
static double steps_for_each(const struct trait *trait, int nodes, int jobs, double load)
{
    steps = 0;
    char *common = memory_format("runtime: {lognormal: {median: 400, sigma: 1}}, limit: {factor: "
                                 "{uniform: {min: 1, max: 4}}}, %s",
                                 trait->fields);
    struct play *play = play_run(
        "{cluster: {n: {nodes: %d, cpus: 64, gpus: 8, memory: 512G, %s}}, policy: %s, workload: {"
        "small: {count: %d, arrivals: {poisson: %f/s}, gpus: {choice: {0.25: 10, 0.5: 15, 1: 45, "
        "2: 12, 4: 9, 8: 7}}, %s}, "
        "gangs: {count: %d, arrivals: {poisson: %f/s}, tasks: 4, gpus: 8, %s}}}",
        nodes, trait->pool, trait->policy, jobs, load * nodes / 190, common, jobs / 50,
        load * nodes / 190 / 50, common);
    free(common);
    play_destroy(play);
    return (double)steps / jobs;
}

static void expect_growth(const struct trait *trait, double before, double after, double bound)
{
    print_message("%s %s %s: %.0f, then %.0f steps (%.2f)\n", trait->policy, trait->fields,
                  trait->pool, before, after, after / before);
    require(before > 100 && after <= bound * before, "that is more than %.1f times", bound);
}

TEST(ten_times_the_nodes)
{
    for (const struct trait *trait = TRAITS; trait < TRAITS + LENGTH(TRAITS); trait++)
        expect_growth(trait, steps_for_each(trait, 100, 3000, 1.5),
                      steps_for_each(trait, 1000, 30000, 1.5), trait->max_growth[0]);
}

TEST(ten_times_the_burst)
{
    for (const struct trait *trait = TRAITS; trait < TRAITS + LENGTH(TRAITS); trait++)
        expect_growth(trait, steps_for_each(trait, 20, 1000, 1e4),
                      steps_for_each(trait, 20, 10000, 1e4), trait->max_growth[1]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(ten_times_the_nodes),
                                       cmocka_unit_test(ten_times_the_burst)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
