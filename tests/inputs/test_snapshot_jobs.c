// How the jobs of a snapshot stand as a simulation starts, with the answers worked by hand.
#include "tests/support/snapshot_site.h"

// The nodes are n0 to n3, as a transcript numbers them.
static void write_conf(const char *lines)
{
    write_site_conf(lines);
    write_export("slurm.conf", replaced(read_file("site/slurm.conf"), "n[1-4]", "n[0-3]"));
}

static void write_node_states(const char *first, const char *second)
{
    write_export("nodes.txt", text_of("NodeName=n0 CPUAlloc=0 CPUTot=32 State=%s\n"
                                      "NodeName=n1 CPUAlloc=0 CPUTot=32 State=%s\n",
                                      first, second));
}

TEST(a_running_job_keeps_its_node_for_what_is_left_of_its_limit)
{
    write_conf("");
    QUEUE(running_line(1, "n2", 2, ""), running_line(2, "n3", 2, "TimeLimit=02:00:00"),
          wide_line(3, ""));
    expect_transcript(play_snapshot(AT_ONCE), "0-1800 n2, 0-5400 n3, 5400-9000 n0 n1 n2 n3");
}

TEST(time_for_which_a_job_was_suspended_does_not_count)
{
    write_conf("");
    QUEUE(running_line(1, "n0", 1, "EndTime=2026-03-02T12:50:00"));
    expect_transcript(play_snapshot(AT_ONCE), "0-3000 n0");
}

// n0 is left with three GPUs and n1 with one, where an even split would leave each with two.
TEST(a_job_holds_of_each_node_what_the_details_say)
{
    write_conf("");
    QUEUE(running_line(1, "n[0-1]", 4,
                       "NumNodes=2 NumCPUs=34 TresPerJob=gres/gpu:4 JOB_GRES=gpu:4 "
                       "Nodes=n0 CPU_IDs=0-1 Mem=100 GRES=gpu:1(IDX:0) "
                       "Nodes=n1 CPU_IDs=0-15,16-31 Mem=100 GRES=gpu:3(IDX:0-2)"),
          job_line(2, "ReqNodeList=n0 TresPerNode=gres/gpu:3"), job_line(3, "ReqNodeList=n1"));
    assert_string_equal(starts_of(play_snapshot(AT_ONCE)), "1@0 2@0 3@30");
}

TEST(without_details_a_job_is_divided_as_its_nodes_have_room)
{
    write_conf("");
    QUEUE(running_line(1, "n[0-1]", 4, "NumNodes=2 NumTasks=2 NumCPUs=2 TresPerJob=gres/gpu:4"),
          running_line(2, "n0", 3, ""), job_line(3, "ReqNodeList=n1 TresPerNode=gres/gpu:2"));
    expect_transcript(play_snapshot(AT_ONCE), "0-1800 n0, 0-1800 n0 n1, 1800-5400 n1");
}

TEST(a_drained_node_keeps_its_job_and_takes_no_other)
{
    write_conf("");
    write_node_states("MIXED+DRAIN", "DOWN*");
    const char *whole_node = "TresPerNode=gres/gpu:4";
    QUEUE(running_line(1, "n0", 1, ""), job_line(2, whole_node), job_line(3, whole_node),
          job_line(4, whole_node));
    expect_transcript(play_snapshot(AT_ONCE), "0-1800 n0, 0-3600 n2, 0-3600 n3, 3600-7200 n2");

    const char *repaired = AT_ONCE "node_events: [{node: n1, at: 0, for: 10m}]\n";
    assert_string_equal(starts_of(play_snapshot(repaired)), "1@0 2@0 3@0 4@10");
}

TEST(a_node_returns_at_its_time_to_resume)
{
    write_conf("");
    write_node_states("IDLE+DRAIN ResumeAfterTime=2026-03-02T12:20:00", "IDLE+POWERED_DOWN");
    QUEUE(wide_line(1, ""));
    assert_string_equal(starts_of(play_snapshot(AT_ONCE)), "1@20");
}

TEST(a_node_that_comes_back_by_itself_is_in_service)
{
    write_conf("");
    QUEUE(wide_line(1, ""));
    write_node_states("DOWN+REBOOT_ISSUED", "IDLE+CLOUD+NOT_RESPONDING+POWERING_UP");
    assert_string_equal(starts_of(play_snapshot(AT_ONCE)), "1@0");

    write_node_states("IDLE+RESERVED", "IDLE+NOT_RESPONDING");
    assert_string_equal(starts_of(play_snapshot(AT_ONCE)), "1@never");
}

TEST(a_job_whose_node_is_gone_moves_without_displacing_another)
{
    write_conf("");
    QUEUE(running_line(1, "n9", 4, ""), running_line(2, "n0", 4, ""));
    expect_transcript(play_snapshot(AT_ONCE), "0-1800 n1, 0-1800 n0");
    assert_contains(shell(0, "headroom run site").err, "the nodes of 1 job that ran are gone");
}

TEST(a_running_job_is_stopped_by_no_limit_and_counts_towards_them)
{
    write_conf(
        "AccountingStorageEnforce=limits\nPartitionName=shut Nodes=n3 State=DOWN MaxTime=5\n");
    QUEUE(running_line(1, "n0", 4, "QOS=few"), running_line(2, "n3", 1, "Partition=shut"),
          running_line(3, "n3", 1, "Partition=shut OverSubscribe=YES"),
          job_line(4, "QOS=few TresPerNode=gres/gpu:1"));
    const char *rules = "policy: {preset: slurm, cycle: instant, qos: {few: {max_per_user: "
                        "{gpus: 2}, max_per_job: {gpus: 1}}}}\n";
    expect_transcript(play_snapshot(rules), "0-1800 n0, 0-1800 n3, 0-1800 n3, 1800-5400 n0");
}

TEST(reservations_count_from_the_moment)
{
    write_conf("");
    write_export("reservations.txt",
                 "ReservationName=team StartTime=2026-03-02T11:45:00 EndTime=2026-03-02T12:10:00 "
                 "Nodes=n[0-1] Users=bob State=ACTIVE\n"
                 "ReservationName=work StartTime=2026-03-02T13:00:00 EndTime=2026-03-02T15:00:00 "
                 "Nodes=n[0-3] Users=root State=INACTIVE\n");

    // The first was there before the reservation. The second ends with it.
    QUEUE(running_line(1, "n0", 4, ""), running_line(2, "n1", 1, "UserId=bob(2) Reservation=team"),
          job_line(3, "TimeLimit=01:30:00"));
    expect_transcript(play_snapshot(AT_ONCE), "0-1800 n0, 0-600 n1(timeout), 10800-16200 n0");
}

TEST(licences_in_use_are_not_free)
{
    write_conf("");
    QUEUE(running_line(1, "n0", 0, "Licenses=matlab:3"), job_line(2, "Licenses=matlab:2"),
          job_line(3, "Licenses=matlab TimeLimit=00:10:00"));
    assert_string_equal(starts_of(play_snapshot(AT_ONCE)), "1@0 2@30 3@0");
}

// A day of age is worth 1,000 points, up to a week.
TEST(age_from_before_the_moment_counts_up_to_its_maximum)
{
    write_conf("PriorityType=priority/multifactor\nPriorityWeightAge=7000\n");
    QUEUE(wide_line(1, "SubmitTime=2026-01-01T12:00:00 AccrueTime=2026-01-01T12:00:00 Nice=5500"),
          wide_line(2, "SubmitTime=2026-02-01T12:00:00 AccrueTime=2026-03-01T12:00:00"),
          wide_line(3, "SubmitTime=2026-02-28T12:00:00 AccrueTime=2026-02-28T12:00:00"));
    assert_string_equal(starts_of(play_snapshot(AT_ONCE)), "1@60 2@120 3@0");

    struct play *play = play_snapshot("policy: {order: priority, ageing: 1h}\n");
    expect_transcript(play, "7200-10800 n0 n1 n2 n3, 3600-7200 n0 n1 n2 n3, 0-3600 n0 n1 n2 n3");
}

// The first was requeued, which gave it a new submit time, and left it its priority.
TEST(basic_priorities_give_the_order)
{
    write_conf("PriorityType=priority/basic\n");
    QUEUE(wide_line(1, "Priority=4294901759 SubmitTime=2026-03-02T11:50:00"),
          wide_line(2, "Priority=4294901758"));
    assert_string_equal(starts_of(play_snapshot(AT_ONCE)), "1@0 2@60");
}

TEST(past_usage_is_taken_as_exported_even_beside_a_history)
{
    write_conf("PriorityType=priority/multifactor\nPriorityWeightFairshare=1000\n");
    write_export("sshare.txt", "Account|User|RawShares|RawUsage\nroot|||3000\n lab||1|3000\n"
                               "  lab|ann|1|2000\n  lab|bob|1|1000\n");
    write_export("sacct.txt", "JobID|User|Account|State|Submit|Start|End|NNodes|AllocTRES\n"
                              "1|ann|lab|COMPLETED|2026-03-02T01:00:00|2026-03-02T01:00:00|"
                              "2026-03-02T02:00:00|1|cpu=8,node=1\n");
    QUEUE(wide_line(2, "Account=lab"), wide_line(3, "Account=lab UserId=bob(2)"));
    assert_string_equal(starts_of(play_snapshot(AT_ONCE)), "2@60 3@0");
}

TEST(holds_and_begin_times_are_kept)
{
    write_conf("");
    QUEUE(
        job_line(1, "Priority=0 Reason=launch_failed_requeued_held"),
        job_line(2, "Reason=BeginTime EligibleTime=2026-03-02T14:00:00"),
        job_line(3, "Reason=AssocGrpBillingMinutes"),
        job_line(4, "Reason=AssocGrpCPURunMinutesLimit"),
        job_line(5, "StartTime=2026-03-09T00:00:00 EndTime=2026-03-09T01:00:00 SchedNodeList=n3"));
    assert_string_equal(starts_of(play_snapshot(AT_ONCE)), "1@never 2@120 3@never 4@0 5@0");
}

static const char *start_after(const char *dependency)
{
    QUEUE(running_line(1, "n0", 0, ""), job_line(2, "JobState=COMPLETED"),
          job_line(3, "JobState=TIMEOUT"),
          running_line(5, "n0", 0, "ArrayJobId=4 ArrayTaskId=0 TimeLimit=00:40:00"),
          job_line(4, "ArrayJobId=4 ArrayTaskId=1-2 TimeLimit=00:20:00"),
          running_line(6, "n1", 0, "HetJobId=6 HetJobOffset=0 TimeLimit=00:45:00"),
          job_line(9, text_of("Dependency=%s", dependency)));
    return strrchr(starts_of(play_snapshot(AT_ONCE)), '@') + 1;
}

TEST(dependencies_are_on_what_is_still_to_happen)
{
    static const char *const CASES[][2] = {
        {"afterok:1(unfulfilled)", "30"},
        {"afternotok:1(unfulfilled)", "never"},
        {"after:1+45(unfulfilled)", "15"},
        {"after:1+10(unfulfilled)", "0"},
        {"afterok:2(unfulfilled)", "0"},
        {"afterok:3(unfulfilled)", "never"},
        {"afternotok:3(unfulfilled)", "0"},
        {"afterok:77(unfulfilled)", "0"},
        {"afterok:77(failed),afterok:1(unfulfilled)", "never"},
        {"afterok:77(failed)?afterok:1(unfulfilled)", "30"},
        {"afterok:2(unfulfilled)?afterok:1(unfulfilled)", "0"},
        {"afterany:4_*(unfulfilled)", "20"},
        {"afterany:4_0(unfulfilled)", "10"},
        {"afterany:5(unfulfilled)", "10"},
        {"afterany:6(unfulfilled)", "15"},
        {"after:6+35(unfulfilled)", "5"},
        {"singleton(unfulfilled)", "30"},
    };

    write_conf("");
    for (size_t index = 0; index < LENGTH(CASES); index++) {
        const char *start = start_after(CASES[index][0]);
        require(strcmp(start, CASES[index][1]) == 0, "%s: %s", CASES[index][0], start);
    }
}

TEST(running_tasks_count_towards_their_arrays_throttle)
{
    write_conf("");
    QUEUE(running_line(15, "n1", 0, "ArrayJobId=14 ArrayTaskId=2 ArrayTaskThrottle=2"),
          job_line(14, "ArrayJobId=14 ArrayTaskId=3-7:2%2 ArrayTaskThrottle=2"));
    assert_string_equal(starts_of(play_snapshot(AT_ONCE)), "14_2@0 14_3@0 14_5@30 14_7@60");
}

TEST(each_state_has_its_meaning)
{
    write_conf("");
    QUEUE(running_line(1, "n0", 4, "JobState=COMPLETING"),
          running_line(2, "n1", 4, "JobState=CONFIGURING StartTime=" NOON),
          running_line(3, "n2", 4, "JobState=SUSPENDED RunTime=00:10:00 NumCPUs=32"),
          running_line(4, "n3", 4, "TimeLimit=00:20:00"), job_line(5, "JobState=CANCELLED"),
          job_line(6, "JobState=REQUEUED ReqNodeList=n2 CPUs/Task=32 NumCPUs=32"));
    expect_transcript(play_snapshot(AT_ONCE), "0-3000 n2, 0-60 n3, 0-3600 n1, 0-3600 n2");

    const char *warnings = shell(0, "headroom run site").err;
    assert_contains(warnings, "past its limit is taken to end in a minute (1 job)");
    assert_contains(warnings, "a suspended job");
}

TEST(a_job_without_a_limit_is_taken_to_run_for_a_year)
{
    write_conf("");
    QUEUE(running_line(1, "n0", 1, "TimeLimit=UNLIMITED"), wide_line(2, ""));
    assert_string_equal(starts_of(play_snapshot(AT_ONCE)), "1@0 2@525600");
    assert_contains(shell(0, "headroom run site").err, "taken to run for a year (1 job)");
}

TEST(a_running_job_can_be_preempted_and_starts_again)
{
    write_conf("PreemptType=preempt/partition_prio\nPreemptMode=REQUEUE\n"
               "PartitionName=own Nodes=n0 PriorityTier=5\n");
    QUEUE(running_line(1, "n0", 4, ""), job_line(2, "Partition=own TresPerNode=gres/gpu:4"));
    struct play *play = play_snapshot(AT_ONCE);
    assert_int_equal(play->run.schedule.usage.interruptions[INTERRUPTION_EVICTION], 1);
    assert_int_equal(play->run.schedule.states[0], JOB_COMPLETED);
    assert_true(play->run.schedule.outcomes[1].start < SECOND);
    play_destroy(play);
}

TEST(time_run_counts_towards_the_time_before_preemption)
{
    write_conf("PreemptType=preempt/partition_prio\nPreemptMode=CANCEL\nPreemptExemptTime=40:00\n"
               "PartitionName=own Nodes=n0 PriorityTier=5\n");
    QUEUE(running_line(1, "n0", 4, ""), job_line(2, "Partition=own TresPerNode=gres/gpu:4"));
    expect_transcript(play_snapshot(AT_ONCE), "0-600 n0(cancelled), 600-4200 n0");
}

TEST(a_job_keeps_its_past)
{
    write_conf("");
    QUEUE(running_line(1, "n0", 1, ""), job_line(2, "AccrueTime=2026-03-02T11:40:00"));
    struct play *play = play_snapshot("");
    const struct workload *workload = &play->run.workload;
    const struct request_source *running =
        request_source(workload_request(workload, workload->jobs.items[0].request));
    const struct request_source *waiting =
        request_source(workload_request(workload, workload->jobs.items[1].request));

    assert_int_equal(workload->epoch, 1772452800 * SECOND);
    assert_int_equal(running->prior_wait, 30 * MINUTE);
    assert_int_equal(running->prior_runtime, 30 * MINUTE);
    assert_int_equal(waiting->prior_wait, HOUR);
    assert_int_equal(waiting->prior_age, 20 * MINUTE);
    play_destroy(play);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOXED(a_running_job_keeps_its_node_for_what_is_left_of_its_limit),
        SANDBOXED(time_for_which_a_job_was_suspended_does_not_count),
        SANDBOXED(a_job_holds_of_each_node_what_the_details_say),
        SANDBOXED(without_details_a_job_is_divided_as_its_nodes_have_room),
        SANDBOXED(a_drained_node_keeps_its_job_and_takes_no_other),
        SANDBOXED(a_node_returns_at_its_time_to_resume),
        SANDBOXED(a_node_that_comes_back_by_itself_is_in_service),
        SANDBOXED(a_job_whose_node_is_gone_moves_without_displacing_another),
        SANDBOXED(a_running_job_is_stopped_by_no_limit_and_counts_towards_them),
        SANDBOXED(reservations_count_from_the_moment),
        SANDBOXED(licences_in_use_are_not_free),
        SANDBOXED(age_from_before_the_moment_counts_up_to_its_maximum),
        SANDBOXED(basic_priorities_give_the_order),
        SANDBOXED(past_usage_is_taken_as_exported_even_beside_a_history),
        SANDBOXED(holds_and_begin_times_are_kept),
        SANDBOXED(dependencies_are_on_what_is_still_to_happen),
        SANDBOXED(running_tasks_count_towards_their_arrays_throttle),
        SANDBOXED(each_state_has_its_meaning),
        SANDBOXED(a_job_without_a_limit_is_taken_to_run_for_a_year),
        SANDBOXED(a_running_job_can_be_preempted_and_starts_again),
        SANDBOXED(time_run_counts_towards_the_time_before_preemption),
        SANDBOXED(a_job_keeps_its_past),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
