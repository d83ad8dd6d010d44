// The priorities that a snapshot has recorded. Every job wants the whole site for an hour.
#include <math.h>

#include "tests/support/snapshot_site.h"

// A job gains 10 points in each hour, so those that have waited since 11:00 have that many.
static void write_conf(const char *lines)
{
    write_site_conf(
        text_of("PriorityType=priority/multifactor\nPriorityWeightAge=1680\n%s", lines));
}

static const char *since(const char *time, const char *keys)
{
    return text_of("SubmitTime=2026-03-02T%s:00 AccrueTime=2026-03-02T%s:00 %s", time, time, keys);
}

// The start in hours that `when` gives a job, or with the id `request` a new one.
static double hour_of(const char *id, const char *options)
{
    const json_t *summary = parsed(shell(0, "headroom when site --json %s", options).out);
    const json_t *row = json_object_get(summary, "request");
    size_t index;
    const json_t *job;
    json_array_foreach (json_object_get(summary, "jobs"), index, job)
        if (strcmp(json_text(job, "id"), id) == 0)
            row = job;
    return round(json_number_at(row, "start") / 3600);
}

static double hour_of_request(const char *user)
{
    return hour_of("request", text_of("--request '-N4 --gres=gpu:4 -t 60' --user %s", user));
}

TEST(a_priority_that_an_administrator_has_set_counts)
{
    write_conf("");
    QUEUE(wide_line(1, since("09:00", "Priority=1")), wide_line(2, since("10:00", "Priority=20")),
          wide_line(3, "Priority=10"), wide_line(4, "Priority=4294967293"));
    assert_string_equal(starts_of(play_snapshot(AT_ONCE)), "4@0 1@180 2@60 3@120");
    assert_near(hour_of("1", ""), 3, 0);
}

// Job 1 is 20 points ahead, but has its full age of 30 points. Job 2 passes it after two hours.
TEST(the_order_moves_on_by_the_model)
{
    write_site_conf(
        "PriorityType=priority/multifactor\nPriorityWeightAge=30\nPriorityMaxAge=3:00:00\n");
    const char *first = wide_line(1, since("08:00", "Priority=120"));
    const char *second = wide_line(2, since("12:00", "Priority=100"));

    QUEUE(running_line(9, "n1", 4, "TimeLimit=01:30:00"), first, second);
    assert_string_equal(starts_of(play_snapshot(AT_ONCE)), "9@0 1@60 2@120");
    QUEUE(running_line(9, "n1", 4, "TimeLimit=03:30:00"), first, second);
    assert_string_equal(starts_of(play_snapshot(AT_ONCE)), "9@0 1@240 2@180");
}

// Ages count 100 points a minute, so each priority may lack 500. These lack 200 or less.
TEST(stale_priorities_need_no_offsets_unless_the_order_would_differ)
{
    write_site_conf("PriorityType=priority/multifactor\nPriorityWeightAge=1008000\n");
    QUEUE(wide_line(1, since("10:00", "Priority=11800")), wide_line(2, "Priority=5800"));
    struct play *play = play_snapshot(AT_ONCE);
    for (size_t index = 0; index < intern_count(&play->run.workload.requests); index++)
        assert_int_equal(request_ext(workload_request(&play->run.workload, index))->queue.priority,
                         0);
    assert_string_equal(starts_of(play), "1@0 2@60");

    QUEUE(wide_line(1, "Priority=5800"), wide_line(2, "Priority=5850"));
    assert_string_equal(starts_of(play_snapshot(AT_ONCE)), "1@60 2@0");
}

// The folder has no usage, so each user would have all 1,000 points for fair share.
static void write_unequal_users(void)
{
    write_conf("PriorityWeightFairshare=1000\n");
    QUEUE(running_line(9, "n1", 4, "UserId=cy(3) TimeLimit=01:30:00"),
          wide_line(1, since("10:00", "Priority=120")),
          wide_line(2, "Priority=1010 UserId=bob(2)"));
}

TEST(a_new_job_has_the_offset_of_its_user)
{
    write_conf("PriorityWeightQOS=1000\n");
    QUEUE(running_line(9, "n1", 4, "UserId=cy(3) TimeLimit=01:30:00"),
          wide_line(1, since("10:00", "Priority=20")), wide_line(2, "Priority=510 UserId=bob(2)"),
          wide_line(3, "Priority=90000 UserId=dan(4)"));
    assert_near(hour_of_request("bob"), 3, 0);
    assert_near(hour_of_request("ann"), 4, 0);
    assert_near(hour_of_request("dan"), 4, 0);
}

TEST(other_weights_still_change_the_order)
{
    write_unequal_users();
    assert_near(hour_of("1", ""), 2, 0);
    assert_near(hour_of("1", "--set policy.age_weight=1000000"), 1, 0);
    assert_near(hour_of("1", "--set policy.fair_share_weight=0"), 1, 0);
    assert_near(hour_of("1", "--set policy.order=fifo"), 1, 0);
    assert_near(hour_of("1", "--set policy.backfill=none"), 2, 0);
}

// Job 2 has 1,010 points in `fast`, and Slurm shows the 10 that it has in `gpu`.
TEST(a_job_of_several_partitions_may_show_its_priority_in_any)
{
    write_conf(
        "PriorityWeightPartition=1000\nPartitionName=fast Nodes=n[1-4] PriorityJobFactor=1000\n");
    QUEUE(wide_line(1, since("10:00", "Priority=21")),
          wide_line(2, "Priority=11 Partition=gpu,fast"));
    assert_string_equal(starts_of(play_snapshot(AT_ONCE)), "1@60 2@0");
}

TEST(a_written_workload_keeps_the_order)
{
    write_conf("");
    QUEUE(wide_line(1, since("09:00", "Priority=30")), wide_line(2, "Priority=5000"));
    shell(0, "headroom show site --out saved");
    const char *here = shell(0, "printf %%s \"$PWD\"").out;
    struct play *play =
        play_run("cluster: '%s/site'\nworkload: '%s/saved/workload.csv'\n" AT_ONCE, here, here);
    assert_string_equal(starts_of(play), "1@60 2@0");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOXED(a_priority_that_an_administrator_has_set_counts),
        SANDBOXED(the_order_moves_on_by_the_model),
        SANDBOXED(stale_priorities_need_no_offsets_unless_the_order_would_differ),
        SANDBOXED(a_new_job_has_the_offset_of_its_user),
        SANDBOXED(other_weights_still_change_the_order),
        SANDBOXED(a_job_of_several_partitions_may_show_its_priority_in_any),
        SANDBOXED(a_written_workload_keeps_the_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
