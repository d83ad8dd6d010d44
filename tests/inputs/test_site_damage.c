// Exports that are cut short, narrowed, of another cluster, or saved again by a spreadsheet.
#include "tests/support/site_folder.h"

#define ENFORCED "AccountingStorageEnforce=associations,limits,qos\n"
#define ASSOCIATIONS "Account|User|QOS\nroot||normal\neng||normal\nml||high\nml|ann|high\n"

TEST(a_table_without_rows_is_refused_unless_it_may_be_empty)
{
    const char *headers[] = {"Name|Priority\n", "Account|User|Share\n", "Account|ParentName\n",
                             "User|Def Acct\n", "Account|User|RawUsage\n"};

    write_site_conf(ENFORCED);
    for (size_t index = 0; index < LENGTH(headers); index++) {
        write_export("table", headers[index]);
        expect_site_error("site/table:1: ", "no rows");
    }

    write_export("table", "NodeName|TimeStart|TimeEnd|State\n");
    shell(0, "headroom show site");
}

TEST(a_table_that_is_cut_short_is_found_out_by_the_others)
{
    write_site_conf(ENFORCED);
    write_export("assoc", ASSOCIATIONS);
    write_export("qos", "Name|Priority\nnormal|0\n");
    expect_site_error("site/assoc:4: ", "'high' is not in site/qos");

    write_export("qos", "Name|Priority\nnormal|0\nhigh|1\n");
    write_export("parents", "Account|User|ParentName\nroot||\neng||root\n");
    expect_site_error("site/assoc:4: ", "ml has no parent in site/parents");

    write_export("parents", "Account|User|ParentName\neng||root\nml||eng\nml|bob|\n");
    write_export("users", "User|Def Acct\nroot|root\n");
    const char *said = shell(0, "headroom show site").err;
    assert_contains(said, "site/parents has associations that site/assoc lacks");
    assert_contains(said, "site/users lacks some users");
}

TEST(missing_and_unknown_columns_of_limits_are_named)
{
    write_site_conf(ENFORCED);
    write_export("qos",
                 "Name|Priority|Preempt|GrpTRES|MaxTRES|MaxWall|MaxJobsPU|MaxThings\nq|0||||||\n");

    const char *said = shell(0, "headroom show site").err;
    assert_contains(said, "no column for MaxTRESPU, MaxSubmitPU,");
    assert_contains(said, "the column MaxThings is no known limit");
}

TEST(long_titles_are_read)
{
    write_site_conf(ENFORCED);
    write_export("qos",
                 "Name|MaxTRESPerUser|MaxSubmitJobsPerAccount|MaxWallDurationPerJob|GrpCPUs\n"
                 "q|gres/gpu=16|5|01:00:00|8\n");
    assert_string_equal(shown_limits("site"),
                        "qos.q.max.cpus=8\nqos.q.max_per_job.time=1h\n"
                        "qos.q.max_per_account.submitted=5\nqos.q.max_per_user.gpus=16\n");
}

TEST(a_table_of_another_cluster_is_refused)
{
    write_site_conf(ENFORCED);
    write_export("assoc", "Cluster|Account|User|GrpJobs\nother|ml||50\n");
    expect_site_error("site/assoc:2: ", "of the cluster other, but the ClusterName is lab");
}

TEST(a_spreadsheets_numbers_and_dates_are_read_unless_ambiguous)
{
    write_site_conf(ENFORCED);
    write_export("qos", "Name;UsageFactor\nq;1,50\n");
    write_export("events",
                 "NodeName|TimeStart|TimeEnd|State\nn1|03/04/2026 01:00|03/14/2026 00:00|DOWN\n");
    struct play *play = site_prepare("start: 2026-03-04");
    assert_true(play->scenario.policy.accounts.qos[0].usage_factor == 1.5);
    assert_int_equal(play->scenario.cluster_config.cluster.node_events[0].from, HOUR);
    play_destroy(play);

    write_export("events", "NodeName|TimeStart|TimeEnd|State\nn1|03/04/2026 01:00|Unknown|DOWN\n");
    expect_site_error("site/events:2: ", "either the day or the month");
    write_export("qos", "Name;UsageFactor\nq;1,500\n");
    expect_site_error("site/qos:2: ", "'1,500' is not a number");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOXED(a_table_without_rows_is_refused_unless_it_may_be_empty),
        SANDBOXED(a_table_that_is_cut_short_is_found_out_by_the_others),
        SANDBOXED(missing_and_unknown_columns_of_limits_are_named),
        SANDBOXED(long_titles_are_read),
        SANDBOXED(a_table_of_another_cluster_is_refused),
        SANDBOXED(a_spreadsheets_numbers_and_dates_are_read_unless_ambiguous),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
