// sbatch's options, and the preset `slurm`.
#include "tests/support/play.h"
#include "tests/support/sandbox.h"

static const char SLURM_CONF[] =
    "SelectType=select/cons_tres\n"
    "SelectTypeParameters=CR_Core_Memory\n"
    "DefMemPerCPU=1000\n"
    "GresTypes=gpu,shard,disk\n"
    "NodeName=a[1-2] CPUs=8 RealMemory=32000 Gres=gpu:a100:4,disk:800G Features=fast\n"
    "NodeName=t1 Sockets=1 CoresPerSocket=4 ThreadsPerCore=2 RealMemory=16000"
    " Gres=gpu:t4:1,shard:4 Weight=9\n"
    "PartitionName=all Nodes=ALL Default=YES MaxTime=60 DefaultTime=10\n"
    "PartitionName=small Nodes=t1\n"
    "PartitionName=wide Nodes=a[1-2] MinNodes=2 MaxMemPerNode=9000\n";

// Runs one job with these sbatch options, and returns "node,CPUs,MiB,devices;" for each node that
// it got. A device is "number:fraction".
static const char *allocation_for(const char *options)
{
    write_file("slurm.conf", SLURM_CONF);
    write_file("s.yaml", text_of("cluster: slurm.conf\n"
                                 "policy: slurm\n"
                                 "workload: {w: {jobs: [{id: j, runtime: 5, sbatch: '%s'}]}}\n",
                                 options));
    shell(0, "headroom run s.yaml --out out --no-report --audit");
    return shell(0, "sed 1d out/allocations.csv | cut -d, -f2,6- | tr '\\n' ';'").out;
}

static void expect_allocation(const char *options, const char *wanted)
{
    const char *got = allocation_for(options);
    require(strcmp(got, wanted) == 0, "%s got '%s', not '%s':\n%s", options, got, wanted,
            read_file("out/jobs.csv"));
}

static void expect_rejection(const char *options, const char *reason)
{
    expect_allocation(options, "");
    assert_contains(read_file("out/jobs.csv"), reason);
}

TEST(tasks_fill_nodes_in_turn_unless_they_are_divided)
{
    expect_allocation("-n 10", "a1,8,8000,;a2,2,2000,;");
    expect_allocation("-N2 --ntasks-per-node 3 --mem=2G", "a1,3,2048,;a2,3,2048,;");
}

TEST(gpus_are_asked_for_by_node_by_job_or_by_task)
{
    expect_allocation("--gres=gpu:2 -c 3 --mem-per-gpu=4G", "a1,3,8192,0:1 1:1;");
    expect_allocation("--gpus=5 --cpus-per-gpu=1", "a1,4,4000,0:1 1:1 2:1 3:1;a2,1,1000,0:1;");
    expect_allocation("-n 2 --gpus-per-task=a100:3",
                      "a1,1,1000,0:1 1:1 2:1;a2,1,1000,0:1 1:1 2:1;");
}

// A job on t1 gets a whole core, which is two CPUs.
TEST(a_gres_may_be_a_gpu_type_a_shard_or_any_other_resource)
{
    expect_allocation("--gres=gpu:t4:1 --mem=1G", "t1,2,1024,0:1;");
    expect_allocation("--gres=shard:1 --mem=1G", "t1,2,1024,0:0.25;");
    expect_allocation("--gres=gres/gpu:1,disk:700G", "a1,1,1000,0:1;");
    expect_allocation("-n 4 --gres=disk:700G", "a1,4,4000,;");
}

TEST(a_partition_sets_the_nodes_and_their_least_number)
{
    expect_allocation("-p small --mem=1G", "t1,2,1024,;");
    expect_allocation("-p wide -n 10", "a1,8,8000,;a2,2,2000,;");
    expect_allocation("-p wide", "a1,1,1000,;a2,1,1000,;");
}

TEST(nodes_are_excluded_named_or_chosen_by_feature)
{
    expect_allocation("--exclusive --mem=0 -x a1", "a2,8,32000,0:1 1:1 2:1 3:1;");
    expect_allocation("-w a2,a2", "a2,1,1000,;");
    expect_allocation("-C fast -N 1-3", "a1,1,1000,;a2,1,1000,;");
}

TEST(what_slurm_refuses_is_rejected_with_the_reason)
{
    expect_rejection("-p none", "no partition 'none'");
    expect_rejection("-t 2:00:00", "beyond the 1h");
    expect_rejection("--gres=disk:900G", "of disk");
    expect_rejection("-x b1", "no node 'b1'");
    expect_rejection("--gpu=2", "several options");
    expect_rejection("-p wide --mem=0", "MaxMemPerNode");
    expect_rejection("-G2 --cpus-per-gpu=1 -n 8", "fewer CPUs than tasks");
    expect_rejection("-C slow", "features slow");
    expect_rejection("--gres=gpu:5", "rejected");
    expect_rejection("--mem=1G --mem-per-cpu=1G", "exclude each other");
    expect_rejection("--gpus=1 -N 2", "fewer GPUs than nodes");
    expect_rejection("--array=0-5000", "MaxArraySize");
    expect_rejection("--mem=1.5G", "does not take --mem=1.5G");
}

// Each job's id, start, end and state.
static const char *job_times(const char *folder)
{
    return shell(0, "cut -d, -f1,5-7 %s/jobs.csv | sed 1d", folder).out;
}

TEST(scripts_and_arrays_survive_a_round_trip)
{
    // Neither -n counts: one is commented out, and the other comes after a command.
    write_file("job.sh", "#!/bin/sh\n"
                         "#SBATCH --array=1-7:2%2 -J 'a b' # four\n"
                         "##SBATCH -n 9\n"
                         "\n"
                         "#SBATCH --time=0:30 --tmp=1G\n"
                         "srun x\n"
                         "#SBATCH -n 99\n");
    write_file("slurm.conf", SLURM_CONF);
    write_file("s.yaml", "cluster: slurm.conf\n"
                         "workload: {w: {jobs: [{id: j, runtime: 2m, sbatch: job.sh}]}}\n");
    // Two run at a time, and Slurm rounds the limit up to a minute.
    const char *wanted = "j_1,0,60,timeout\n"
                         "j_3,0,60,timeout\n"
                         "j_5,60,120,timeout\n"
                         "j_7,60,120,timeout\n";

    struct said said = shell(0, "headroom run s.yaml --out out --no-report");
    assert_contains(said.err, "--tmp is not modelled");
    assert_string_equal(job_times("out"), wanted);

    // Neither the exported workload nor the saved scenario needs the script.
    shell(0, "headroom show s.yaml --out shown --no-report");
    shell(0, "rm job.sh");
    shell(0, "headroom run shown/workload.csv --cluster slurm.conf --out again --no-report");
    shell(0, "headroom run out/scenario.yaml --out saved --no-report");
    assert_string_equal(job_times("again"), wanted);
    assert_string_equal(job_times("saved"), wanted);
}

// `settings` is one more line of slurm.conf. Unless it says otherwise, a job runs for 600 s.
static void expect(const char *settings, const char *jobs, const char *wanted)
{
    write_file("slurm.conf", text_of("SelectType=select/cons_tres\n"
                                     "SelectTypeParameters=CR_Core\n"
                                     "NodeName=n[0-2] CPUs=4\n"
                                     "PartitionName=p Nodes=n[0-1] Default=YES\n"
                                     "PartitionName=q Nodes=n2\n"
                                     "AccountingStorageType=accounting_storage/slurmdbd\n"
                                     "%s\n",
                                     settings));
    struct play *play = play_run("cluster: slurm.conf\n"
                                 "policy: slurm\n"
                                 "workload: {w: {runtime: 600, limit: exact, jobs: [%s]}}\n",
                                 jobs);
    expect_transcript(play, wanted);
}

// The second job blocks partition p, so only backfill can start the last one early.
TEST(each_partition_has_a_strict_queue_and_backfill_has_a_timer)
{
    const char *jobs = "{sbatch: -n 7}, "
                       "{sbatch: -n 8}, "
                       "{sbatch: -p q}, "
                       "{sbatch: -n 1, runtime: 60}";

    expect("", jobs, "0-600 n0 n1, 600-1200 n0 n1, 0-600 n2, 30-90 n1");
    expect("SchedulerParameters=bf_interval=7", jobs,
           "0-600 n0 n1, 600-1200 n0 n1, 0-600 n2, 7-67 n1");
    expect("SchedulerType=sched/builtin", jobs,
           "0-600 n0 n1, 600-1200 n0 n1, 0-600 n2, 1200-1260 n0");
}

// The last job would fit beside the second, which reserves both nodes from 600 s on. That is beyond
// a window of five minutes.
TEST(backfill_reserves_whole_nodes_within_its_window)
{
    const char *jobs = "{sbatch: -N 2 --ntasks-per-node=2}, "
                       "{sbatch: -N 2 --ntasks-per-node=3}, "
                       "{sbatch: -n 1, runtime: 900}";

    expect("", jobs, "0-600 n0 n1, 600-1200 n0 n1, 600-1500 n0");
    expect("SchedulerParameters=bf_window=5", jobs, "0-600 n0 n1, 600-1200 n0 n1, 30-930 n0");
}

// Of the two jobs that wait, the later one is larger, and its user has used nothing.
TEST(multifactor_weights_order_the_queue)
{
    const char *jobs = "{sbatch: -n 8, user: a}, "
                       "{sbatch: -n 5, user: a, submit: 10}, "
                       "{sbatch: -n 8, user: b, submit: 20}";
    const char *in_turn = "0-600 n0 n1, 600-1200 n0 n1, 1200-1800 n0 n1";
    const char *reversed = "0-600 n0 n1, 1200-1800 n0 n1, 600-1200 n0 n1";

    expect("PriorityWeightAge=1000", jobs, in_turn);
    expect("PriorityWeightAge=1000 PriorityWeightJobSize=100", jobs, reversed);
    expect("PriorityWeightJobSize=100 PriorityFavorSmall=YES", jobs, in_turn);
    expect("PriorityWeightFairshare=100", jobs, reversed);
    expect("PriorityWeightFairshare=100 PriorityType=priority/basic", jobs, in_turn);
}

static double copies_in_leftovers(const char *request)
{
    struct said said =
        shell(0, "headroom explain leftover-gpus --until 1m --json --request '%s'", request);
    return json_number_at(parsed(said.out), "copies");
}

TEST(the_leftover_gpus_go_to_tasks_that_may_run_anywhere)
{
    assert_near(copies_in_leftovers("--ntasks=32 --gpus-per-task=1"), 1, 0);
    assert_near(copies_in_leftovers("--ntasks=32 --gpus-per-task=1 --ntasks-per-node=8"), 0, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOXED(tasks_fill_nodes_in_turn_unless_they_are_divided),
        SANDBOXED(gpus_are_asked_for_by_node_by_job_or_by_task),
        SANDBOXED(a_gres_may_be_a_gpu_type_a_shard_or_any_other_resource),
        SANDBOXED(a_partition_sets_the_nodes_and_their_least_number),
        SANDBOXED(nodes_are_excluded_named_or_chosen_by_feature),
        SANDBOXED(what_slurm_refuses_is_rejected_with_the_reason),
        SANDBOXED(scripts_and_arrays_survive_a_round_trip),
        SANDBOXED(each_partition_has_a_strict_queue_and_backfill_has_a_timer),
        SANDBOXED(backfill_reserves_whole_nodes_within_its_window),
        SANDBOXED(multifactor_weights_order_the_queue),
        SANDBOXED(the_leftover_gpus_go_to_tasks_that_may_run_anywhere),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
