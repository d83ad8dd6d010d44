// A history's accounts, QOS, reservations, licences and endings, under the rules of today.
#include "tests/support/sandbox.h"

#define HEADER "JobID|User|Account|QOS|Reservation|State|Submit|Start|End|TimelimitRaw|AllocTRES\n"

#define ACCOUNTS                                                                                   \
    "policy:\n"                                                                                    \
    "  accounts: {lab: {qos: [normal, high], max: {jobs: 1}, users: {ann: {}}}}\n"                 \
    "  qos: {normal: {max_per_job: {time: 30m}}, high: {}}\n"

// A job of one CPU with a limit of an hour. Times are minutes after 9:00.
static const char *row(const char *names, int submit, int start, int end, const char *more_tres)
{
    return text_of("%s|2026-01-05T09:%02d:00|2026-01-05T09:%02d:00|2026-01-05T09:%02d:00|60|"
                   "cpu=1,node=1%s\n",
                   names, submit, start, end, more_tres);
}

// Returns what the run says on its standard error. `site` may replace the policy.
static const char *replay(const char *site, const char *options)
{
    write_file("s.yaml", text_of("cluster: {n: {nodes: 2, cpus: 1}}\n"
                                 "workload: {w: {trace: jobs.txt, from: 2026-01-05 09:00}}\n%s",
                                 site));
    return shell(0, "headroom run s.yaml --out out --no-report %s", options).err;
}

// The start in seconds and the state of each job.
static const char *outcomes(void)
{
    const char *program = "NR == 1 { for (i = 1; i <= NF; i++) at[$i] = i; next } "
                          "{ printf \"%s %s;\", $at[\"start\"], $at[\"state\"] }";
    return shell(0, "awk -F, '%s' out/jobs.csv", program).out;
}

static void write_jobs(const char *first, const char *second)
{
    write_file("jobs.txt", text_of(HEADER "%s%s", first, second));
}

TEST(a_departed_user_is_replayed_within_the_accounts_limits)
{
    write_jobs(row("1|ann|lab|high||COMPLETED", 0, 0, 10, ""),
               row("2|bob|lab|old||COMPLETED", 1, 1, 5, ""));

    assert_contains(replay(ACCOUNTS, ""), "there is no QOS 'old'");
    assert_string_equal(outcomes(), "0 completed;600 completed;");
}

TEST(an_override_is_checked_as_a_new_submit_is)
{
    write_jobs(row("1|ann|closed|high||COMPLETED", 0, 0, 10, ""), "");

    assert_contains(replay(ACCOUNTS, ""), "there is no account 'closed'");
    assert_string_equal(outcomes(), "0 completed;");
    replay(ACCOUNTS, "--set workload.w.override.account=lba");
    assert_string_equal(outcomes(), " rejected;");
}

TEST(a_job_that_ended_within_todays_max_wall_gets_that_limit)
{
    write_jobs(row("1|ann|lab|normal||COMPLETED", 0, 0, 20, ""),
               row("2|ann|lab|normal||COMPLETED", 1, 1, 50, ""));

    assert_contains(replay(ACCOUNTS, ""), "ran for longer than their account or QOS now allows");
    assert_string_equal(outcomes(), "0 completed; rejected;");
}

TEST(a_limit_on_submitted_jobs_drops_no_recorded_job)
{
    write_jobs(row("1|ann|lab|high||COMPLETED", 0, 0, 10, ""),
               row("2|ann|lab|high||COMPLETED", 1, 1, 5, ""));

    replay(ACCOUNTS, "--set policy.accounts.lab.max.submitted=1");
    assert_string_equal(outcomes(), "0 completed;600 completed;");
}

TEST(a_reservation_counts_only_if_the_cluster_has_it_at_that_time)
{
    write_jobs(row("1|ann|lab|normal|course|COMPLETED", 0, 10, 20, ""), "");

    replay("reservations: {course: {at: 10m, for: 2h, nodes: n-0, users: [ann]}}", "");
    assert_string_equal(outcomes(), "600 completed;");

    const char *later = "start: 2026-01-05 09:00\n"
                        "reservations: {course: {at: 7d, for: 2h, nodes: n-0, users: [ann]}}";
    assert_contains(replay(later, ""), "does not have at that time, such as course");
    assert_string_equal(outcomes(), "0 completed;");
    assert_contains(replay("", ""), "such as course");
    assert_string_equal(outcomes(), "0 completed;");
}

TEST(a_licence_is_waited_for_where_the_cluster_has_it)
{
    write_jobs(row("1|ann|lab|normal||COMPLETED", 0, 0, 10, ",license/matlab=2"),
               row("2|ann|lab|normal||COMPLETED", 1, 10, 15, ",license/matlab=1"));

    replay("licences: {MATLAB: 2}", "");
    assert_string_equal(outcomes(), "0 completed;600 completed;");
    assert_contains(replay("", ""), "does not count 'license/matlab'");
    assert_string_equal(outcomes(), "0 completed;60 completed;");
}

TEST(a_job_that_failed_fails_again)
{
    write_jobs(row("1|ann|lab|normal||FAILED", 0, 0, 10, ""),
               row("2|ann|lab|normal||OUT_OF_ME+", 1, 1, 5, ""));

    replay("", "");
    assert_string_equal(outcomes(), "0 failed;60 failed;");
}

TEST(a_preempted_run_is_not_requeued_beside_its_recorded_successor)
{
    write_file("jobs.txt", text_of(HEADER "%s%s%s", row("1|ann|lab|low||PREEMPTED", 0, 0, 6, ""),
                                   row("2|bob|lab|high||COMPLETED", 5, 6, 10, ""),
                                   row("1|ann|lab|low||COMPLETED", 8, 10, 30, "")));

    replay("policy: {qos: {low: {}, high: {priority: 1, preempts: [low]}}, "
           "preempt: {by: qos, mode: requeue}}",
           "--set cluster.n.nodes=1");
    assert_string_equal(outcomes(), "0 cancelled;300 completed;540 completed;");
}

TEST(json_has_the_same_fields)
{
    write_file("jobs.json",
               "{\"meta\": {}, \"jobs\": [{\"job_id\": 1, \"user\": \"ann\", \"account\": \"lab\", "
               "\"qos\": \"high\", \"reservation\": {\"id\": 3, \"name\": \"course\"}, "
               "\"state\": {\"current\": [\"FAILED\"]}, \"time\": {\"submission\": 1767603600, "
               "\"start\": 1767603600, \"end\": 1767603660, \"elapsed\": 60}, "
               "\"tres\": {\"allocated\": [{\"type\": \"cpu\", \"count\": 1}]}}]}");

    shell(0, "headroom show jobs.json --out out --no-report");
    assert_contains(read_file("out/workload.csv"), ",lab,high,course,,,,,,,true,");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOXED(a_departed_user_is_replayed_within_the_accounts_limits),
        SANDBOXED(an_override_is_checked_as_a_new_submit_is),
        SANDBOXED(a_job_that_ended_within_todays_max_wall_gets_that_limit),
        SANDBOXED(a_limit_on_submitted_jobs_drops_no_recorded_job),
        SANDBOXED(a_reservation_counts_only_if_the_cluster_has_it_at_that_time),
        SANDBOXED(a_licence_is_waited_for_where_the_cluster_has_it),
        SANDBOXED(a_job_that_failed_fails_again),
        SANDBOXED(a_preempted_run_is_not_requeued_beside_its_recorded_successor),
        SANDBOXED(json_has_the_same_fields),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
