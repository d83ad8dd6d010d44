// sbatch's options, and the preset `slurm`.
#include "tests/support/play.h"
#include "tests/support/sandbox.h"

static const char NODES[] =
    "SelectType=select/cons_tres\nSelectTypeParameters=CR_Core_Memory\n"
    "DefMemPerCPU=1000\nGresTypes=gpu,shard,disk\n"
    "NodeName=a[1-2] CPUs=8 RealMemory=32000 Gres=gpu:a100:4,disk:800G Features=fast\n"
    "NodeName=t1 Sockets=1 CoresPerSocket=4 ThreadsPerCore=2 RealMemory=16000 "
    "Gres=gpu:t4:1,shard:4 Weight=9\n"
    "PartitionName=all Nodes=ALL Default=YES MaxTime=60 DefaultTime=10\n"
    "PartitionName=small Nodes=t1\nPartitionName=wide Nodes=a[1-2] MinNodes=2 MaxMemPerNode=9000\n";

// Each node that the job got, with its CPUs, memory and devices; or why it got none.
static const char *given(const char *options)
{
    write_file("slurm.conf", NODES);
    write_file("s.yaml", text_of("{cluster: slurm.conf, policy: slurm, workload: {w: {jobs: "
                                 "[{id: j, runtime: 5, sbatch: '%s'}]}}}",
                                 options));
    shell(0, "headroom run s.yaml --out out --no-report --audit");
    const char *held = shell(0, "sed 1d out/allocations.csv | cut -d, -f2,6- | tr '\\n' ';'").out;
    return *held ? held : read_file("out/jobs.csv");
}

TEST(each_way_of_asking)
{
    const char *const cases[][2] = {
        {"-n 10", "a1,8,8000,;a2,2,2000,;"},
        {"-N2 --ntasks-per-node 3 --mem=2G", "a1,3,2048,;a2,3,2048,;"},
        {"--gres=gpu:2 -c 3 --mem-per-gpu=4G", "a1,3,8192,0:1 1:1;"},
        {"--gpus=5 --cpus-per-gpu=1", "a1,4,4000,0:1 1:1 2:1 3:1;a2,1,1000,0:1;"},
        {"-n 2 --gpus-per-task=a100:3", "a1,1,1000,0:1 1:1 2:1;a2,1,1000,0:1 1:1 2:1;"},
        {"--gres=gpu:t4:1 --mem=1G", "t1,2,1024,0:1;"},
        {"--gres=shard:1 --mem=1G", "t1,2,1024,0:0.25;"},
        {"--exclusive --mem=0 -x a1", "a2,8,32000,0:1 1:1 2:1 3:1;"},
        {"-p small --mem=1G", "t1,2,1024,;"},
        {"-p wide -n 10", "a1,8,8000,;a2,2,2000,;"},
        {"-p wide", "a1,1,1000,;a2,1,1000,;"},
        {"--gres=gres/gpu:1,disk:700G", "a1,1,1000,0:1;"},
        {"-n 4 --gres=disk:700G", "a1,4,4000,;"},
        {"-w a2,a2", "a2,1,1000,;"},
        {"-C fast -N 1-3", "a1,1,1000,;a2,1,1000,;"}};
    for (size_t index = 0; index < LENGTH(cases); index++)
        assert_string_equal(given(cases[index][0]), cases[index][1]);
}

TEST(what_slurm_refuses_is_rejected_with_the_reason)
{
    const char *const cases[][2] = {{"-p none", "no partition 'none'"},
                                    {"-t 2:00:00", "beyond the 1h"},
                                    {"--gres=disk:900G", "of disk"},
                                    {"-x b1", "no node 'b1'"},
                                    {"--gpu=2", "several options"},
                                    {"-p wide --mem=0", "MaxMemPerNode"},
                                    {"-G2 --cpus-per-gpu=1 -n 8", "fewer CPUs than tasks"},
                                    {"-C slow", "features slow"},
                                    {"--gres=gpu:5", "rejected"},
                                    {"--mem=1G --mem-per-cpu=1G", "exclude each other"},
                                    {"--gpus=1 -N 2", "fewer GPUs than nodes"},
                                    {"--array=0-5000", "MaxArraySize"},
                                    {"--mem=1.5G", "does not take --mem=1.5G"}};
    for (size_t index = 0; index < LENGTH(cases); index++)
        assert_contains(given(cases[index][0]), cases[index][1]);
}

TEST(scripts_and_arrays_survive_a_round_trip)
{
    write_file("slurm.conf", NODES);
    write_file("job.sh", "#!/bin/sh\n#SBATCH --array=1-7:2%2 -J 'a b' # four\n##SBATCH -n 9\n\n"
                         "#SBATCH --time=0:30 --qos=high\nsrun x\n#SBATCH -n 99\n");
    write_file(
        "s.yaml",
        "{cluster: slurm.conf, workload: {w: {jobs: [{id: j, runtime: 2m, sbatch: job.sh}]}}}");
    assert_contains(shell(0, "headroom run s.yaml --out out --no-report").err,
                    "--qos is not modelled");
    const char *times = "cut -d, -f1,5-7 %s/jobs.csv | sed 1d";
    const char *ran = shell(0, "%s", replaced(times, "%s", "out")).out;
    assert_string_equal(
        ran, "j_1,0,60,timeout\nj_3,0,60,timeout\nj_5,60,120,timeout\nj_7,60,120,timeout\n");
    shell(0, "headroom show s.yaml --out shown --no-report && rm job.sh && "
             "headroom run shown/workload.csv --cluster slurm.conf --out again --no-report && "
             "headroom run out/scenario.yaml --out saved --no-report");
    assert_string_equal(shell(0, "%s", replaced(times, "%s", "again")).out, ran);
    assert_string_equal(shell(0, "%s", replaced(times, "%s", "saved")).out, ran);
}

static void expect(const char *settings, const char *jobs, const char *wanted)
{
    write_file("slurm.conf",
               text_of("SelectType=select/cons_tres\nSelectTypeParameters=CR_Core\n"
                       "NodeName=n[0-2] CPUs=4\nPartitionName=p Nodes=n[0-1] Default=YES\n"
                       "PartitionName=q Nodes=n2\n"
                       "AccountingStorageType=accounting_storage/slurmdbd\n%s\n",
                       settings));
    expect_transcript(play_run("{cluster: slurm.conf, policy: slurm, workload: {w: {runtime: 600, "
                               "limit: exact, jobs: [%s]}}}",
                               jobs),
                      wanted);
}

TEST(each_partition_has_a_strict_queue_and_backfill_has_a_timer)
{
    const char *jobs =
        "{sbatch: -n 7}, {sbatch: -n 8}, {sbatch: -p q}, {sbatch: -n 1, runtime: 60}";
    expect("", jobs, "0-600 n0 n1, 600-1200 n0 n1, 0-600 n2, 30-90 n1");
    expect("SchedulerParameters=bf_interval=7", jobs,
           "0-600 n0 n1, 600-1200 n0 n1, 0-600 n2, 7-67 n1");
    expect("SchedulerType=sched/builtin", jobs,
           "0-600 n0 n1, 600-1200 n0 n1, 0-600 n2, 1200-1260 n0");
}

TEST(backfill_reserves_whole_nodes_within_its_window)
{
    const char *jobs = "{sbatch: -N 2 --ntasks-per-node=2}, {sbatch: -N 2 --ntasks-per-node=3}, "
                       "{sbatch: -n 1, runtime: 900}";
    expect("", jobs, "0-600 n0 n1, 600-1200 n0 n1, 600-1500 n0");
    expect("SchedulerParameters=bf_window=5", jobs, "0-600 n0 n1, 600-1200 n0 n1, 30-930 n0");
}

TEST(multifactor_weights_order_the_queue)
{
    const char *jobs = "{sbatch: -n 8, user: a}, {sbatch: -n 5, user: a, submit: 10}, {sbatch: -n "
                       "8, user: b, submit: 20}";
    const char *in_turn = "0-600 n0 n1, 600-1200 n0 n1, 1200-1800 n0 n1";
    const char *reversed = "0-600 n0 n1, 1200-1800 n0 n1, 600-1200 n0 n1";
    expect("PriorityWeightAge=1000", jobs, in_turn);
    expect("PriorityWeightAge=1000 PriorityWeightJobSize=100", jobs, reversed);
    expect("PriorityWeightJobSize=100 PriorityFavorSmall=YES", jobs, in_turn);
    expect("PriorityWeightFairshare=100", jobs, reversed);
    expect("PriorityWeightFairshare=100 PriorityType=priority/basic", jobs, in_turn);
}

TEST(the_leftover_gpus_go_to_tasks_that_may_run_anywhere)
{
    const char *ask =
        "headroom explain leftover-gpus --until 1m --json --request '--ntasks=32 --gpus-per-task=1";
    assert_near(json_figure(parsed(shell(0, "%s'", ask).out), "copies"), 1, 0);
    assert_near(json_figure(parsed(shell(0, "%s --ntasks-per-node=8'", ask).out), "copies"), 0, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOXED(each_way_of_asking),
        SANDBOXED(what_slurm_refuses_is_rejected_with_the_reason),
        SANDBOXED(scripts_and_arrays_survive_a_round_trip),
        SANDBOXED(each_partition_has_a_strict_queue_and_backfill_has_a_timer),
        SANDBOXED(backfill_reserves_whole_nodes_within_its_window),
        SANDBOXED(multifactor_weights_order_the_queue),
        SANDBOXED(the_leftover_gpus_go_to_tasks_that_may_run_anywhere),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
