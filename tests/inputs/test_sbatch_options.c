// sbatch's options and priorities, with the answers that Slurm 24.11 gives.
#include "tests/support/play.h"
#include "tests/support/sandbox.h"

#include "base/util/array.h"

static const char NODES[] = "SelectType=select/cons_tres\nSelectTypeParameters=CR_Core\n"
                            "NodeName=n[1-4] CPUs=32 Gres=gpu:a100:8\n"
                            "PartitionName=p Nodes=ALL Default=YES\n";

// The nodes, CPUs and GPUs that the job got; or why it got none.
static const char *given_on(const char *cluster, const char *options)
{
    write_file("slurm.conf", NODES);
    write_file("s.yaml", text_of("{cluster: %s, policy: slurm, workload: {w: {jobs: "
                                 "[{id: j, runtime: 5, sbatch: '%s'}]}}}",
                                 cluster, options));
    shell(0, "headroom run s.yaml --out out --no-report --audit");
    const char *held =
        shell(0,
              "awk -F, 'NR > 1 { cpus += $6; gpus += split($8, each, \" \") } "
              "END { if (NR > 1) printf \"%%d %%d %%d\", NR - 1, cpus, gpus }' out/allocations.csv")
            .out;
    return *held ? held : read_file("out/jobs.csv");
}

TEST(nodes_cpus_and_gpus_of_each_line)
{
    const char *const cases[][2] = {{"-N2 -w n[1-4] --gres=gpu:8", "2 2 16"},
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
                                    {"-vQN 2 --time=1- --array=1%", "2 2 0"}};
    for (size_t index = 0; index < LENGTH(cases); index++)
        assert_string_equal(given_on("slurm.conf", cases[index][0]), cases[index][1]);
}

TEST(what_slurm_refuses)
{
    const char *const cases[][2] = {{"--ntasks-per-node=4 --gpus-per-task=1", "needs --ntasks"},
                                    {"--mem-per-gpu=10G", "need GPUs"},
                                    {"--cpus-per-gpu=2", "need GPUs"},
                                    {"-n2 --tres-per-task=gpu:2", "takes cpu=N"},
                                    {"-c2 --tres-per-task=cpu=3", "exclude each other"},
                                    {"--gpu-per-node=4", "meant to be --gpus-per-node"},
                                    {"--gres=gpu:A100:1", "write a100"}};
    for (size_t index = 0; index < LENGTH(cases); index++)
        assert_contains(given_on("slurm.conf", cases[index][0]), cases[index][1]);
}

TEST(a_plugins_option_and_a_pools_gpu_model_are_not_held_to_slurms_spelling)
{
    assert_string_equal(given_on("{g: {cpus: 4, gpus: 2, gpu_model: a100}}",
                                 "--gres=gpu:A100:2 --container-image=x"),
                        "1 1 2");
}

TEST(a_list_of_node_counts_skips_those_between)
{
    write_file("slurm.conf", NODES);
    expect_transcript(
        play_run("{cluster: slurm.conf, policy: slurm, workload: {w: {runtime: 9, jobs: ["
                 "{sbatch: -w n4 --exclusive}, {sbatch: '-N 1,2,4'}]}}}"),
        "0-9 n3, 0-9 n0 n1");
}

// On one CPU, with each job for ten minutes unless it says.
static void expect(const char *settings, const char *policy, const char *jobs, const char *wanted)
{
    write_file("slurm.conf", text_of("SelectType=select/cons_tres\nSelectTypeParameters=CR_Core\n"
                                     "NodeName=n CPUs=1\nPartitionName=p Nodes=n Default=YES\n%s\n",
                                     settings));
    expect_transcript(play_run("{cluster: slurm.conf, policy: {preset: slurm, %s}, workload: {w: "
                               "{runtime: 600, limit: exact, jobs: [%s]}}}",
                               policy, jobs),
                      wanted);
}

#define DATABASE "AccountingStorageType=accounting_storage/slurmdbd "
static const char IN_TURN[] = "0-600 n0, 600-1200 n0, 1200-1800 n0";
static const char REVERSED[] = "0-600 n0, 1200-1800 n0, 600-1200 n0";

TEST(nice_cannot_take_a_priority_below_one)
{
    const char *jobs = "{sbatch: -n1}, {sbatch: --nice=100, submit: 10}, {sbatch: -n1, submit: 20}";
    expect("", "", jobs, IN_TURN);
    expect("PriorityWeightPartition=50", "", jobs, REVERSED);
    expect(DATABASE "PriorityWeightAge=100", "", jobs, IN_TURN);
    expect(DATABASE "PriorityWeightAge=100 PriorityMaxAge=60", "", jobs, REVERSED);
    expect("PriorityType=priority/basic", "", jobs, REVERSED);
    expect("", "", "{}, {priority: -1, submit: 10}, {submit: 20}", REVERSED);
    expect("", "", "{}, {submit: 10}, {priority: 1, submit: 20}", REVERSED);
}

TEST(age_and_fair_share_need_slurmdbd)
{
    const char *jobs = "{user: a}, {user: a, submit: 10}, {user: b, submit: 20}";
    expect(DATABASE "PriorityWeightFairshare=100", "", jobs, REVERSED);
    expect("PriorityWeightFairshare=100", "", jobs, IN_TURN);
}

TEST(users_are_ranked_once_in_a_period)
{
    const char *jobs = "{user: a}, {user: a, submit: 10}, {user: b, submit: 20}";
    expect(DATABASE "PriorityWeightFairshare=100 PriorityCalcPeriod=30", "", jobs, IN_TURN);
}

// Among a, b and root, b is 100 points ahead of a. With a hundred users it is 3.
TEST(idle_users_narrow_the_gaps_in_fair_share)
{
    const char *jobs = "{user: b, runtime: 60}, {user: a, runtime: 540}, "
                       "{user: a, submit: 100, priority: 50}, {user: b, submit: 110}";
    const char *weight = DATABASE "PriorityWeightFairshare=300";
    expect(weight, "", jobs, "0-60 n0, 60-600 n0, 1200-1800 n0, 600-1200 n0");
    expect(weight, "users: 100", jobs, "0-60 n0, 60-600 n0, 600-1200 n0, 1200-1800 n0");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOXED(nodes_cpus_and_gpus_of_each_line),
        SANDBOXED(what_slurm_refuses),
        SANDBOXED(a_plugins_option_and_a_pools_gpu_model_are_not_held_to_slurms_spelling),
        SANDBOXED(a_list_of_node_counts_skips_those_between),
        SANDBOXED(nice_cannot_take_a_priority_below_one),
        SANDBOXED(age_and_fair_share_need_slurmdbd),
        SANDBOXED(users_are_ranked_once_in_a_period),
        SANDBOXED(idle_users_narrow_the_gaps_in_fair_share),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
