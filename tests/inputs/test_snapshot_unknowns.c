// Jobs of a snapshot whose state or partition is not known.
#include "tests/support/snapshot_site.h"

static const char *warnings_of_when(void)
{
    return shell(0, "headroom when site").err;
}

TEST(an_unknown_state_is_inferred_from_the_nodes_and_the_end)
{
    write_site_conf("");
    QUEUE(running_line(1, "n1", 4, "JobState=NEWER EndTime=2026-03-02T12:30:00"),
          running_line(2, "n2", 4,
                       "JobState=UPDATE_DB TimeLimit=9:00:00 EndTime=2026-03-02T11:59:00"),
          job_line(3, "JobState=NEWER StartTime=2026-03-02T11:59:00 EndTime=2026-03-02T11:59:00"),
          wide_line(4, "JobState=NEWER"));
    assert_string_equal(starts_of(play_snapshot(AT_ONCE)), "1@0 4@30");
    assert_contains(warnings_of_when(), "NEWER");
}

TEST(rare_states_are_known)
{
    write_site_conf("");
    QUEUE(running_line(1, "n1", 4, "JobState=RECONFIG_FAIL"), wide_line(2, "JobState=EXPEDITING"));
    assert_string_equal(starts_of(play_snapshot(AT_ONCE)), "2@0");
    assert_null(strstr(warnings_of_when(), "unknown"));
}

TEST(a_job_that_runs_in_an_unknown_partition_keeps_its_nodes)
{
    write_site_conf("");
    QUEUE(running_line(1, "n1", 4, "Partition=hidden"), wide_line(2, ""));
    assert_string_equal(starts_of(play_snapshot(AT_ONCE)), "1@0 2@30");
    assert_contains(warnings_of_when(), "'hidden'");

    QUEUE(running_line(1, "n[1-2]", 8,
                       "Partition=hidden NumNodes=2 NumTasks=2 TresPerNode=gres/gpu:4"),
          wide_line(2, ""));
    assert_string_equal(starts_of(play_snapshot(AT_ONCE)), "1@0 2@30");
}

TEST(one_on_nodes_that_are_unknown_too_takes_no_others)
{
    write_site_conf("");
    QUEUE(running_line(1, "x1", 4, "Partition=hidden"), wide_line(2, ""));
    assert_string_equal(starts_of(play_snapshot(AT_ONCE)), "1@never 2@0");
    assert_contains(warnings_of_when(), "'hidden'");
}

TEST(a_job_waits_in_those_of_its_partitions_that_are_known)
{
    write_site_conf("");
    QUEUE(wide_line(1, "Partition=hidden"), wide_line(2, "Partition=hidden,gpu"), wide_line(3, ""));
    assert_string_equal(starts_of(play_snapshot(AT_ONCE)), "1@never 2@0 3@60");
    assert_contains(warnings_of_when(), "'hidden'");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOXED(an_unknown_state_is_inferred_from_the_nodes_and_the_end),
        SANDBOXED(rare_states_are_known),
        SANDBOXED(a_job_that_runs_in_an_unknown_partition_keeps_its_nodes),
        SANDBOXED(one_on_nodes_that_are_unknown_too_takes_no_others),
        SANDBOXED(a_job_waits_in_those_of_its_partitions_that_are_known),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
