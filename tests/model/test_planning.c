// Slurm's main pass and backfill by examples, and the work that planning saves.
#include "tests/support/play.h"
#include "tests/support/sandbox.h"

static struct play *run_checked(const char *yaml, bool checks_caches)
{
    struct play *play = play_prepare(yaml);
    struct error error;
    play->scenario.policy.checks_caches = checks_caches;
    play->run.config.keeps_history = true;
    assert_true(replication_run(&play->run, &error));
    return play;
}

// Two partitions of one node each, without backfill.
static void expect_main_pass(const char *parameters, const char *rules, const char *jobs,
                             const char *wanted)
{
    write_file("slurm.conf", text_of("SchedulerType=sched/builtin\n"
                                     "SchedulerParameters=batch_sched_delay=0%s\n"
                                     "PriorityType=priority/basic\n"
                                     "SelectType=select/cons_tres\n"
                                     "SelectTypeParameters=CR_Core\n"
                                     "NodeName=a,b CPUs=4\n"
                                     "PartitionName=p Nodes=a Default=YES\n"
                                     "PartitionName=q Nodes=b\n",
                                     parameters));
    const char *yaml = text_of("cluster: slurm.conf\n"
                               "policy: {preset: slurm, %s}\n"
                               "workload: {all: {runtime: 120, jobs: [%s]}}\n",
                               rules, jobs);
    expect_transcript(run_checked(yaml, true), wanted);
}

TEST(a_job_over_a_limit_blocks_its_partition_only_with_assoc_limit_stop)
{
    const char *rules = "accounts: {x: {max: {jobs: 1}}, y: {}}";
    const char *jobs = "{account: x, sbatch: -p p}, {account: x, sbatch: -p p}, "
                       "{submit: 10, account: y, sbatch: -p p}, "
                       "{submit: 10, account: y, sbatch: -p q}";
    expect_main_pass("", rules, jobs, "0-120 n0, 120-240 n0, 10-130 n0, 10-130 n1");
    expect_main_pass(",assoc_limit_stop", rules, jobs,
                     "0-120 n0, 120-240 n0, 120-240 n0, 10-130 n1");
}

TEST(the_first_blocked_job_of_each_partition_may_preempt)
{
    expect_main_pass("", "preempt: {}",
                     "{priority: 9, sbatch: -p p -c 4}, {sbatch: -p q -c 4}, "
                     "{submit: 10, priority: 5, sbatch: -p p -c 4}, "
                     "{submit: 10, priority: 1, runtime: 20, sbatch: -p q -c 4}",
                     "0-120 n0, 0-10 n1 + 30-150 n1, 120-240 n0, 10-30 n1");
}

// The large job could begin when the first one ends, but would then run into the maintenance. So
// the node is not drained for it, and the last job starts at once.
TEST(slurms_backfill_plans_no_job_into_maintenance)
{
    const char *yaml =
        "cluster: {n: {nodes: 1, cpus: 4, gpus: 4, maintenance: [{at: 600, for: 60}]}}\n"
        "policy: {backfill: whole-node}\n"
        "workload: {all: {limit: exact, jobs: [{gpus: 2, runtime: 300}, {gpus: 4, runtime: 420},\n"
        "                                      {gpus: 2, runtime: 360}]}}\n";
    expect_transcript(run_checked(yaml, true), "0-300 n0, 660-1080 n0, 0-360 n0");
}

// With checks_caches, each shortcut is compared with the long way, and some are not taken at all.
static void expect_same_with_checks(const char *yaml)
{
    struct play *quick = run_checked(yaml, false);
    struct play *checked = run_checked(yaml, true);
    const struct schedule *a = &quick->run.schedule;
    const struct schedule *b = &checked->run.schedule;

    require(play_figure(quick, "wait.mean") > 60, "hardly any job waits in:\n%s", yaml);
    for (size_t job = 0; job < a->submitted; job++)
        require(a->outcomes[job].start == b->outcomes[job].start, "job %zu in:\n%s", job, yaml);
    play_destroy(quick);
    play_destroy(checked);
}

// Three pools with a queue each, bursts of like jobs, and a few jobs that could run in any pool.
static const char *busy_site(const char *policy, int seed)
{
    const char *common = "runtime: {lognormal: {median: 20m, sigma: 1}}, "
                         "limit: {choice: {1h: 3, 4h: 2, 20h: 1}}, user: {choice: {a: 2, b: 1}}";
    return text_of(
        "seed: %d\n"
        "cluster:\n"
        "  c: {labels: {p: c}, nodes: 7, cpus: 16, memory: 64G}\n"
        "  g: {labels: {p: g}, nodes: 6, cpus: 16, gpus: 4, maintenance: [{at: 30h, for: 1h}]}\n"
        "  h: {labels: {p: h}, nodes: 2, cpus: 8, gpus: 2}\n"
        "policy: %s\n"
        "workload:\n"
        "  c: {count: 80, arrivals: {poisson: 30/h}, labels: {p: c}, %s,\n"
        "      cpus: {choice: {2: 2, 6: 2, 16: 1}}, memory: {choice: {4G: 2, 40G: 1}},\n"
        "      tasks: {choice: {1: 5, 3: 1}}}\n"
        "  g: {count: 80, arrivals: {poisson: 25/h}, labels: {p: g}, %s,\n"
        "      gpus: {choice: {0.5: 1, 1: 2, 2: 2, 4: 1}}, tasks: {choice: {1: 5, 2: 1}}}\n"
        "  h: {count: 30, labels: {p: h}, gpus: 1, %s}\n"
        "  any: {count: %d, arrivals: {poisson: 1/h}, cpus: 4, %s}\n",
        seed, policy, common, common, common, seed % 2 ? 1 : 4, common);
}

TEST(the_shortcuts_of_planning_change_no_start)
{
    const char *const POLICIES[] = {
        "{backfill: conservative, depth: 12}",
        "{backfill: conservative, depth: 6, order: fair-share}",
        "{backfill: conservative, depth: 12, quotas: {a: {jobs: 25}}}",
        "{backfill: whole-node}",
        "slurm",
    };
    for (size_t policy = 0; policy < LENGTH(POLICIES); policy++) {
        for (int seed = 1; seed <= 2; seed++)
            expect_same_with_checks(busy_site(POLICIES[policy], seed));
    }
}

TEST(the_search_by_size_finds_the_first_job_that_fits)
{
    const char *const POLICIES[] = {"easy", "greedy"};
    const char *const REQUESTS[] = {
        "cpus: {uniform: {min: 0.5, max: 60}}, memory: {uniform: {min: 1G, max: 200G}}",
        "cpus: {uniform: {min: 0.5, max: 30}}, tasks: {choice: {1: 1, 3: 1}}, gpus: 1",
        "tasks: {uniform: {min: 1, max: 250}}",
    };
    for (size_t policy = 0; policy < LENGTH(POLICIES); policy++) {
        for (size_t request = 0; request < LENGTH(REQUESTS); request++)
            expect_same_with_checks(
                text_of("cluster: {n: {nodes: 4, cpus: 64, gpus: 4, memory: 256G}}\n"
                        "policy: %s\n"
                        "workload: {all: {count: 300, arrivals: {poisson: 1/s}, %s,\n"
                        "                 runtime: {lognormal: {median: 400, sigma: 1}},\n"
                        "                 limit: {factor: 2}}}\n",
                        POLICIES[policy], REQUESTS[request]));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOXED(a_job_over_a_limit_blocks_its_partition_only_with_assoc_limit_stop),
        SANDBOXED(the_first_blocked_job_of_each_partition_may_preempt),
        SANDBOXED(slurms_backfill_plans_no_job_into_maintenance),
        SANDBOXED(the_shortcuts_of_planning_change_no_start),
        SANDBOXED(the_search_by_size_finds_the_first_job_that_fits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
