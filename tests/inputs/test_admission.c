// What a site does as a job is submitted: its default account, QOS and limit, and its refusals.
#include "tests/support/play.h"
#include "tests/support/sandbox.h"

#define NODE "cluster: {n: {nodes: 1, cpus: 8}}\n"

#define ACCOUNTS                                                                                   \
    "policy:\n"                                                                                    \
    "  accounts:\n"                                                                                \
    "    lab: {qos: [normal, high]}\n"                                                             \
    "    vision: {parent: lab, users: {ann: {}, bob: {}}}\n"                                       \
    "    speech: {parent: lab, default_qos: high, users: {ann: {default: true}}}\n"                \
    "    guests: {qos: [low], users: {cat: {}}}\n"                                                 \
    "  qos:\n"                                                                                     \
    "    normal: {}\n"                                                                             \
    "    low: {max_per_job: {time: 1h}}\n"                                                         \
    "    high: {max_per_job: {time: 3d}}\n"                                                        \
    "    long: {over_partition_time: true}\n"

#define PARTITIONS                                                                                 \
    "NodeName=a1 CPUs=8\n"                                                                         \
    "NodeName=b1 CPUs=16\n"                                                                        \
    "PartitionName=main Nodes=a1 Default=YES MaxTime=1-0 DenyQos=low\n"                            \
    "PartitionName=own Nodes=b1 MaxTime=1-0 DefaultTime=10 AllowAccounts=speech,guests\n"

static const char *or_dash(const char *text)
{
    return text ? text : "-";
}

// "ACCOUNT QOS LIMIT" with the limit in minutes, or why the job is refused.
static const char *admitted(const char *site, const char *fields)
{
    struct play *play =
        play_prepare(text_of("%sworkload: {w: {runtime: 5m, jobs: [{%s}]}}", site, fields));
    const struct job *job = &play->run.workload.jobs.items[0];
    const struct request_ext *ext =
        request_ext(workload_request(&play->run.workload, job->request));

    const char *limit =
        job->limit == NEVER ? "-" : text_of("%lld", (long long)(job->limit / MINUTE));
    const char *outcome = text_of("%s %s %s", or_dash(ext->queue.names[QUEUE_NAME_ACCOUNT]),
                                  or_dash(ext->queue.names[QUEUE_NAME_QOS]), limit);
    if (ext->refusal)
        outcome = text_of("%s", ext->refusal);
    play_destroy(play);
    return outcome;
}

static const char *on_slurm(const char *settings, const char *fields)
{
    write_file("slurm.conf", text_of("%s\n" PARTITIONS, settings));
    return admitted("cluster: slurm.conf\n" ACCOUNTS, fields);
}

TEST(a_job_gets_its_users_default_account_and_that_accounts_qos)
{
    assert_string_equal(admitted(NODE ACCOUNTS, "user: ann"), "speech high 4320");
    assert_string_equal(admitted(NODE ACCOUNTS, "user: ann, account: vision"), "vision normal -");
    assert_string_equal(admitted(NODE ACCOUNTS, "user: bob"), "vision normal -");
    assert_string_equal(admitted(NODE ACCOUNTS, "user: cat"), "guests low 60");
    assert_string_equal(admitted(NODE ACCOUNTS, "user: cat, limit: 7m"), "guests low 7");
}

TEST(a_name_may_be_written_in_capitals)
{
    assert_string_equal(admitted(NODE ACCOUNTS, "user: ann, sbatch: -A Vision -q HIGH -t 5"),
                        "vision high 5");
}

TEST(a_mistyped_name_does_not_escape_the_limits)
{
    assert_string_equal(admitted(NODE ACCOUNTS, "account: visoin"), "there is no account 'visoin'");
    assert_string_equal(admitted(NODE ACCOUNTS, "qos: hihg"), "there is no QOS 'hihg'");
}

TEST(without_accounts_any_name_will_do)
{
    assert_string_equal(admitted(NODE, "account: mine, qos: best"), "mine best -");
}

TEST(a_qos_must_be_in_the_accounts_list)
{
    assert_string_equal(admitted(NODE ACCOUNTS, "user: bob, qos: low"),
                        "the user bob may not use the QOS low in the account vision");
}

TEST(an_association_is_needed_only_where_that_is_enforced)
{
    const char *enforced = NODE ACCOUNTS "  enforce: [associations, limits]\n";
    assert_string_equal(admitted(NODE ACCOUNTS, "user: cat, account: vision"), "vision normal -");
    assert_string_equal(admitted(enforced, "user: cat, account: vision"),
                        "the user cat has no association with the account vision");
    assert_string_equal(admitted(enforced, "user: dan"), "the user dan is in no account");

    // The name of a stream is nobody's, and nor is what a single request goes by.
    write_file("s.yaml", enforced);
    assert_contains(shell(0, "headroom explain s.yaml --request '{cpus: 4}'").out, "2 copies fit");
    assert_string_equal(admitted(enforced, "account: vision"), "vision normal -");
}

TEST(the_default_limit_is_default_time_then_max_wall_then_max_time)
{
    assert_string_equal(on_slurm("", "user: ann, sbatch: -p own"), "speech high 10");
    assert_string_equal(on_slurm("", "user: bob, sbatch: -n1"), "vision normal 1440");
    assert_contains(on_slurm("", "user: ann, sbatch: -n1"), "its time limit is beyond");
}

TEST(a_qos_may_lift_the_partitions_max_time)
{
    assert_contains(on_slurm("", "sbatch: -t 2-0"), "its time limit is beyond");
    assert_string_equal(on_slurm("", "sbatch: -t 2-0 -q long"), "- long 2880");
}

TEST(a_partition_bars_accounts_and_qos)
{
    assert_string_equal(on_slurm("", "user: bob, partition: own"),
                        "the partition own does not allow the account vision");
    assert_string_equal(on_slurm("", "user: cat, sbatch: -t 5"),
                        "the partition main does not allow the QOS low");
}

TEST(under_enforce_part_limits_every_partition_must_take_the_job)
{
    const char *job = "user: bob, sbatch: '-p main,own -t 5'";
    assert_string_equal(on_slurm("", job), "vision normal 5");
    assert_string_equal(on_slurm("EnforcePartLimits=ALL", job),
                        "the partition own does not allow the account vision");
}

TEST(a_job_without_a_partition_keeps_out_of_those_that_bar_it)
{
    write_file("slurm.conf", PARTITIONS);
    expect_transcript(play_run("cluster: slurm.conf\n" ACCOUNTS
                               "workload: {w: {runtime: 10, cpus: 8, jobs: "
                               "[{user: bob}, {user: bob}, {user: ann, submit: 20, cpus: 16}]}}"),
                      "0-10 n0, 10-20 n0, 20-30 n1");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOXED(a_job_gets_its_users_default_account_and_that_accounts_qos),
        SANDBOXED(a_name_may_be_written_in_capitals),
        SANDBOXED(a_mistyped_name_does_not_escape_the_limits),
        SANDBOXED(without_accounts_any_name_will_do),
        SANDBOXED(a_qos_must_be_in_the_accounts_list),
        SANDBOXED(an_association_is_needed_only_where_that_is_enforced),
        SANDBOXED(the_default_limit_is_default_time_then_max_wall_then_max_time),
        SANDBOXED(a_qos_may_lift_the_partitions_max_time),
        SANDBOXED(a_partition_bars_accounts_and_qos),
        SANDBOXED(under_enforce_part_limits_every_partition_must_take_the_job),
        SANDBOXED(a_job_without_a_partition_keeps_out_of_those_that_bar_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
