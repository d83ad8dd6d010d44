// sbatch's options and priorities, with the answers that Slurm 24.11 gives.
#include "tests/support/play.h"
#include "tests/support/sandbox.h"

#include "base/util/array.h"

static const char NODES[] = "SelectType=select/cons_tres\n"
                            "SelectTypeParameters=CR_Core\n"
                            "NodeName=n[1-4] CPUs=32 Gres=gpu:a100:8\n"
                            "PartitionName=p Nodes=ALL Default=YES\n";

// Runs one job with these options of sbatch. The results are in `out`.
static void run_job(const char *cluster, const char *options)
{
    write_file("slurm.conf", NODES);
    write_file("s.yaml", text_of("cluster: %s\n"
                                 "policy: slurm\n"
                                 "workload: {w: {jobs: [{id: j, runtime: 5, sbatch: '%s'}]}}\n",
                                 cluster, options));
    shell(0, "headroom run s.yaml --out out --no-report --audit");
}

// What the job got, as "NODES CPUS GPUS".
static const char *allocation(void)
{
    // A row is one node. Its sixth cell counts CPUs, and its eighth lists GPUs.
    const char *sum = "NR > 1 { nodes++; cpus += $6; gpus += split($8, each, \" \") } "
                      "END { printf \"%d %d %d\", nodes, cpus, gpus }";
    return shell(0, "awk -F, '%s' out/allocations.csv", sum).out;
}

TEST(nodes_cpus_and_gpus_of_each_line)
{
    const struct {
        const char *options;
        const char *nodes_cpus_gpus;
    } cases[] = {
        {"-N2 -w n[1-4] --gres=gpu:8", "2 2 16"},
        {"-N1-2 -w n[1-4]", "2 2 0"},
        {"-N2-4 -w n[1-3]", "3 3 0"},
        {"-n2 --tres-per-task=cpu=3,gres/gpu=2", "1 6 4"},
        {"--tres-per-task=cpu:3,gres/gpu:a100:2 -n2", "1 6 4"},
        {"-n2 --tres-per-task=gres/gpu:a100=2", "1 2 4"},
        {"-N 1,2,4 --gres=gpu:1", "4 4 4"},
        {"-N 3,1,8", "3 3 0"},
        {"-N 1,2,4 -n 8", "4 8 0"},
        {"-N 2-4:2", "2 2 0"},
        {"-N 2-5:2", "4 4 0"},
        {"--gres=gres/gpu=2", "1 1 2"},
        {"--gres=gpu:2 --gres=NONE", "1 1 0"},
        {"--gpus-per-node=2 --gres=none", "1 1 2"},
        {"--gres=gpu:2 --gpus-per-node=4", "1 1 2"},
        {"--gpus-per-node=2 --gres=gpu:4", "1 1 4"},
        {"--sockets-per-node=2 --gpus-per-socket=2", "1 1 2"},
        {"-N2 --mincpus=6 --gres=gpu:1", "2 12 2"},
        {"-n2 --mincpus=6", "1 2 0"},
        {"-vN2", "2 2 0"},
        {"-vQN 2 --time=1- --array=1%", "2 2 0"},
    };

    for (size_t index = 0; index < LENGTH(cases); index++) {
        run_job("slurm.conf", cases[index].options);
        assert_string_equal(allocation(), cases[index].nodes_cpus_gpus);
    }
}

TEST(what_slurm_refuses)
{
    const struct {
        const char *options;
        const char *reason;
    } cases[] = {
        {"--ntasks-per-node=4 --gpus-per-task=1", "needs --ntasks"},
        {"--mem-per-gpu=10G", "need GPUs"},
        {"--cpus-per-gpu=2", "need GPUs"},
        {"-n2 --tres-per-task=gpu:2", "takes cpu=N"},
        {"-c2 --tres-per-task=cpu=3", "exclude each other"},
        {"--gpu-per-node=4", "meant to be --gpus-per-node"},
        {"--gres=gpu:A100:1", "write a100"},
    };

    for (size_t index = 0; index < LENGTH(cases); index++) {
        run_job("slurm.conf", cases[index].options);
        assert_string_equal(allocation(), "0 0 0");
        assert_contains(read_file("out/jobs.csv"), cases[index].reason);
    }
}

TEST(a_plugins_option_and_a_pools_gpu_model_are_not_held_to_slurms_spelling)
{
    run_job("{g: {cpus: 4, gpus: 2, gpu_model: a100}}", "--gres=gpu:A100:2 --container-image=x");
    assert_string_equal(allocation(), "1 1 2");
}

TEST(a_list_of_node_counts_skips_those_between)
{
    write_file("slurm.conf", NODES);

    struct play *play = play_run("cluster: slurm.conf\n"
                                 "policy: slurm\n"
                                 "workload:\n"
                                 "  w:\n"
                                 "    runtime: 9\n"
                                 "    jobs: [{sbatch: -w n4 --exclusive}, {sbatch: '-N 1,2,4'}]\n");

    // Three nodes are free, of which the second job takes two.
    expect_transcript(play, "0-9 n3, 0-9 n0 n1");
}

// Runs jobs on one CPU, each for ten minutes unless it says. `settings` join slurm.conf, and
// `policy` joins the keys of the slurm preset.
static void expect_schedule(const char *settings, const char *policy, const char *jobs,
                            const char *wanted)
{
    write_file("slurm.conf", text_of("SelectType=select/cons_tres\n"
                                     "SelectTypeParameters=CR_Core\n"
                                     "NodeName=n CPUs=1\n"
                                     "PartitionName=p Nodes=n Default=YES\n"
                                     "%s\n",
                                     settings));
    struct play *play = play_run("cluster: slurm.conf\n"
                                 "policy: {preset: slurm, %s}\n"
                                 "workload: {w: {runtime: 600, limit: exact, jobs: [%s]}}\n",
                                 policy, jobs);
    expect_transcript(play, wanted);
}

#define DATABASE "AccountingStorageType=accounting_storage/slurmdbd "

// Three jobs run in the order of their submission, or the third overtakes the second.
static const char IN_TURN[] = "0-600 n0, 600-1200 n0, 1200-1800 n0";
static const char REVERSED[] = "0-600 n0, 1200-1800 n0, 600-1200 n0";

TEST(nice_cannot_take_a_priority_below_one)
{
    const char *jobs = "{sbatch: -n1}, {sbatch: --nice=100, submit: 10}, {sbatch: -n1, submit: 20}";

    // Where the factors add up to one point at most, nice has nothing to take away.
    expect_schedule("", "", jobs, IN_TURN);
    expect_schedule("PriorityWeightPartition=50", "", jobs, REVERSED);
    expect_schedule(DATABASE "PriorityWeightAge=100", "", jobs, IN_TURN);
    expect_schedule(DATABASE "PriorityWeightAge=100 PriorityMaxAge=60", "", jobs, REVERSED);
    expect_schedule("PriorityType=priority/basic", "", jobs, REVERSED);
}

TEST(a_jobs_own_priority_counts_without_any_weight)
{
    expect_schedule("", "", "{}, {priority: -1, submit: 10}, {submit: 20}", REVERSED);
    expect_schedule("", "", "{}, {submit: 10}, {priority: 1, submit: 20}", REVERSED);
}

// Fair share lets b overtake, since a has used the CPU by then.
static const char A_THEN_B[] = "{user: a}, {user: a, submit: 10}, {user: b, submit: 20}";

TEST(age_and_fair_share_need_slurmdbd)
{
    expect_schedule(DATABASE "PriorityWeightFairshare=100", "", A_THEN_B, REVERSED);
    expect_schedule("PriorityWeightFairshare=100", "", A_THEN_B, IN_TURN);
}

TEST(users_are_ranked_once_in_a_period)
{
    expect_schedule(DATABASE "PriorityWeightFairshare=100 PriorityCalcPeriod=30", "", A_THEN_B,
                    IN_TURN);
}

// Among a, b and root, b is 100 points ahead of a. With a hundred users it is 3.
TEST(idle_users_narrow_the_gaps_in_fair_share)
{
    const char *jobs = "{user: b, runtime: 60}, {user: a, runtime: 540}, "
                       "{user: a, submit: 100, priority: 50}, {user: b, submit: 110}";
    const char *weight = DATABASE "PriorityWeightFairshare=300";
    expect_schedule(weight, "", jobs, "0-60 n0, 60-600 n0, 1200-1800 n0, 600-1200 n0");
    expect_schedule(weight, "users: 100", jobs, "0-60 n0, 60-600 n0, 600-1200 n0, 1200-1800 n0");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOXED(nodes_cpus_and_gpus_of_each_line),
        SANDBOXED(what_slurm_refuses),
        SANDBOXED(a_plugins_option_and_a_pools_gpu_model_are_not_held_to_slurms_spelling),
        SANDBOXED(a_list_of_node_counts_skips_those_between),
        SANDBOXED(nice_cannot_take_a_priority_below_one),
        SANDBOXED(a_jobs_own_priority_counts_without_any_weight),
        SANDBOXED(age_and_fair_share_need_slurmdbd),
        SANDBOXED(users_are_ranked_once_in_a_period),
        SANDBOXED(idle_users_narrow_the_gaps_in_fair_share),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
