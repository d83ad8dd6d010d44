// How the work for a job grows with the cluster and with the queue. A step is a basic block of the
// scheduler or the engine, so the counts do not depend on the machine or on what else it does.
#include "tests/support/play.h"

#include "base/util/memory.h"

static uint64_t steps;

// The instrumented code calls this in each basic block.
void __sanitizer_cov_trace_pc(void) // NOLINT: the compiler chose the name
{
    steps++;
}

struct growth_case {
    const char *policy;
    const char *job_key;   // one more key for every job, or NULL
    const char *pool_key;  // one more key for the pool, or NULL
    bool varies_memory;    // so that hardly any two jobs have the same shape
    double max_with_nodes; // the growth in steps for a job, with ten times the nodes
    double max_with_burst; // and with ten times the jobs in a burst
};

// Those with a higher bound look at each running job, or each node that fits, by their very rule.
static const struct growth_case CASES[] = {
    {"easy", .max_with_nodes = 1.3, .max_with_burst = 1.2},
    {"fcfs", .max_with_nodes = 1.3, .max_with_burst = 1.2},
    {"easy", .varies_memory = true, .max_with_nodes = 1.3, .max_with_burst = 1.2},
    {"greedy", .varies_memory = true, .max_with_nodes = 1.3, .max_with_burst = 1.2},
    {"{order: sjf}", .max_with_nodes = 1.3, .max_with_burst = 1.2},
    {"{order: fair-share, quotas: {a: {jobs: 100}}}",
     .job_key = "user: {choice: {a: 1, b: 1, c: 1, d: 1}}", .varies_memory = true,
     .max_with_nodes = 1.3, .max_with_burst = 1.3},
    {"{order: priority, preempt: {}}", .job_key = "priority: {choice: {0: 9, 1: 1}}",
     .max_with_nodes = 3.5, .max_with_burst = 1.3},
    {"{backfill: conservative, depth: 5}", .max_with_nodes = 1.6, .max_with_burst = 1.2},
    {"easy", .pool_key = "failures: {per_1000_node_days: 50, repair: 10m}", .max_with_nodes = 1.3,
     .max_with_burst = 1.2},
    {"{placement: spread}", .pool_key = "sharing: {oversubscribe: 2}", .max_with_nodes = 1.6,
     .max_with_burst = 1.2},
    {"{placement: least-waste}", .max_with_nodes = 3, .max_with_burst = 1.2},
    {"ray", .max_with_nodes = 4.5, .max_with_burst = 1.2},
    {"{preset: slurm, backfill: conservative, depth: 10}", .varies_memory = true,
     .max_with_nodes = 5.5, .max_with_burst = 1.2},
};

static const char *or_empty(const char *key)
{
    return key ? key : "";
}

static const char *memory_key(const struct growth_case *growth)
{
    return growth->varies_memory ? "memory: {uniform: {min: 1G, max: 48G}}" : "";
}

// The keys that both streams have. The caller frees them.
static char *common_job_keys(const struct growth_case *growth)
{
    return memory_format("    runtime: {lognormal: {median: 400, sigma: 1}}\n"
                         "    limit: {factor: {uniform: {min: 1, max: 4}}}\n"
                         "    %s\n"
                         "    %s\n",
                         or_empty(growth->job_key), memory_key(growth));
}

static double steps_per_job(const struct growth_case *growth, int nodes, int jobs, double load)
{
    // A job is about 1,500 GPU-seconds, so one job a second fills 190 nodes.
    double jobs_per_second = load * nodes / 190;
    const int jobs_per_gang = 50;
    char *common = common_job_keys(growth);

    steps = 0;
    struct play *play =
        play_run("cluster: {n: {nodes: %d, cpus: 64, gpus: 8, memory: 512G, %s}}\n"
                 "policy: %s\n"
                 "workload:\n"
                 "  small:\n"
                 "    count: %d\n"
                 "    arrivals: {poisson: %f/s}\n"
                 "    gpus: {choice: {0.25: 10, 0.5: 15, 1: 45, 2: 12, 4: 9, 8: 7}}\n"
                 "%s"
                 "  gangs:\n"
                 "    count: %d\n"
                 "    arrivals: {poisson: %f/s}\n"
                 "    tasks: 4\n"
                 "    gpus: 8\n"
                 "%s",
                 nodes, or_empty(growth->pool_key), growth->policy, jobs, jobs_per_second, common,
                 jobs / jobs_per_gang, jobs_per_second / jobs_per_gang, common);
    free(common);
    play_destroy(play);
    return (double)steps / jobs;
}

static void expect_growth(const struct growth_case *growth, double before, double after,
                          double bound)
{
    print_message("%s %s %s %s: %.0f, then %.0f steps (%.2f)\n", growth->policy,
                  or_empty(growth->job_key), memory_key(growth), or_empty(growth->pool_key), before,
                  after, after / before);
    require(before > 100, "the steps are not being counted");
    require(after <= bound * before, "that is more than %.1f times", bound);
}

TEST(a_job_costs_little_more_with_ten_times_the_nodes)
{
    const double load = 1.5;
    for (size_t index = 0; index < LENGTH(CASES); index++) {
        const struct growth_case *growth = &CASES[index];
        double before = steps_per_job(growth, 100, 3000, load);
        double after = steps_per_job(growth, 1000, 30000, load);
        expect_growth(growth, before, after, growth->max_with_nodes);
    }
}

TEST(a_job_costs_little_more_in_ten_times_the_burst)
{
    const double load = 1e4; // all jobs arrive almost at once
    for (size_t index = 0; index < LENGTH(CASES); index++) {
        const struct growth_case *growth = &CASES[index];
        double before = steps_per_job(growth, 20, 1000, load);
        double after = steps_per_job(growth, 20, 10000, load);
        expect_growth(growth, before, after, growth->max_with_burst);
    }
}

// The jobs fill about 20 nodes, which boot and go all the time.
static double steps_on_pool_of(int max, const char *policy, const char *gap)
{
    const int jobs = 4000;
    steps = 0;
    struct play *play =
        play_run("cluster: {n: {cpus: 64, gpus: 8, autoscale: {max: %d, boot: 1m, idle: 1m}}}\n"
                 "policy: %s\n"
                 "workload:\n"
                 "  all:\n"
                 "    count: %d\n"
                 "    arrivals: {every: %s}\n"
                 "    runtime: {uniform: {min: 1m, max: 9m}}\n"
                 "    limit: 10m\n"
                 "    gpus: {choice: {0: 1, 1: 1, 4: 1, 8: 1}}\n"
                 "    tasks: {choice: {1: 9, 3: 1}}\n",
                 max, policy, jobs, gap);
    play_destroy(play);
    return (double)steps / jobs;
}

static const char *const SCALING_POLICIES[] = {
    "easy",
    "slurm",
    "{backfill: conservative, placement: least-waste}",
    "{preset: ray, autoscaler: ray}",
    "{preset: kubernetes, autoscaler: kubernetes}",
};

// Setting the nodes up is most of the difference.
TEST(a_job_costs_the_same_however_many_nodes_a_pool_may_have)
{
    for (size_t index = 0; index < LENGTH(SCALING_POLICIES); index++) {
        const struct growth_case growth = {.policy = SCALING_POLICIES[index]};
        double before = steps_on_pool_of(100, growth.policy, "10");
        double after = steps_on_pool_of(2000, growth.policy, "10");
        expect_growth(&growth, before, after, 1.3);
    }
}

TEST(time_in_which_nothing_happens_costs_nothing)
{
    for (size_t index = 0; index < LENGTH(SCALING_POLICIES); index++) {
        const struct growth_case growth = {.policy = SCALING_POLICIES[index]};
        double before = steps_on_pool_of(10, growth.policy, "1d");
        double after = steps_on_pool_of(10, growth.policy, "30d");
        expect_growth(&growth, before, after, 1.01);
    }
}

// Hardly any two jobs ask for the same CPUs, so each is a class, and twice as many come as can run.
static double steps_with_many_amounts(const char *policy, int jobs)
{
    steps = 0;
    play_destroy(play_run("cluster: {n: {nodes: 10, cpus: 64}}\n"
                          "policy: %s\n"
                          "workload:\n"
                          "  all:\n"
                          "    count: %d\n"
                          "    arrivals: {poisson: 0.07/s}\n"
                          "    cpus: {uniform: {min: 1.5, max: 60}}\n"
                          "    runtime: {lognormal: {median: 400, sigma: 1}}\n"
                          "    limit: {factor: {uniform: {min: 1, max: 4}}}\n",
                          policy, jobs));
    return (double)steps / jobs;
}

TEST(a_job_costs_little_more_among_ten_times_the_cpu_amounts)
{
    const char *const POLICIES[] = {"easy", "greedy", "{backfill: conservative, depth: 5}"};
    for (size_t index = 0; index < LENGTH(POLICIES); index++) {
        double before = steps_with_many_amounts(POLICIES[index], 1000);
        double after = steps_with_many_amounts(POLICIES[index], 10000);
        expect_growth(&(struct growth_case){.policy = POLICIES[index]}, before, after, 1.4);
    }
}

// One partition has a long queue that stands still, while small jobs come and go in another.
static double steps_beside_a_queue(const char *policy, int queued)
{
    const int small_jobs = 3000;
    steps = 0;
    play_destroy(
        play_run("cluster: {gpu: {nodes: 4, cpus: 8, gpus: 4},\n"
                 "          cpu: {nodes: 4, cpus: 8, labels: {p: c}}}\n"
                 "policy: %s\n"
                 "until: 50h\n"
                 "workload:\n"
                 "  queued: {count: %d, gpus: 3, runtime: 100h, limit: exact}\n"
                 "  small: {count: %d, arrivals: {poisson: 1/m}, labels: {p: c}, runtime: 1m}\n",
                 policy, queued, small_jobs));
    return (double)steps / small_jobs;
}

TEST(a_queue_that_stands_still_costs_other_partitions_nothing)
{
    const char *const POLICIES[] = {"{backfill: conservative}", "{backfill: whole-node}"};
    for (size_t index = 0; index < LENGTH(POLICIES); index++) {
        double before = steps_beside_a_queue(POLICIES[index], 10);
        double after = steps_beside_a_queue(POLICIES[index], 100);
        expect_growth(&(struct growth_case){.policy = POLICIES[index]}, before, after, 1.2);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_job_costs_little_more_with_ten_times_the_nodes),
        cmocka_unit_test(a_job_costs_little_more_in_ten_times_the_burst),
        cmocka_unit_test(a_job_costs_the_same_however_many_nodes_a_pool_may_have),
        cmocka_unit_test(time_in_which_nothing_happens_costs_nothing),
        cmocka_unit_test(a_job_costs_little_more_among_ten_times_the_cpu_amounts),
        cmocka_unit_test(a_queue_that_stands_still_costs_other_partitions_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
