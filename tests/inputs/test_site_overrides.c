// What a scenario's own keys do to a site, and what is said of those that would do nothing.
#include "tests/support/site_folder.h"

#define SHOW "headroom show site --set start=2026-03-02 "
#define JOBS "--workload '{w: {count: 2, runtime: 1m, limit: 1m, gpus: 1, user: ann}}' "
#define NEW_NODES "--cluster '{big: {nodes: 2, cpus: 64, gpus: 8}}' "

static void write_site(const char *conf_lines)
{
    write_site_conf(text_of("AccountingStorageEnforce=associations,limits,qos\n%s", conf_lines));
    write_export("qos",
                 "Name|Priority|Preempt|GrpTRES|MaxTRES|MaxWall|MaxTRESPU|MaxJobsPU|MaxSubmitPU\n"
                 "normal|0||||||1|\nhigh|9|normal||||gres/gpu:k80=1||\n");
    write_export(
        "assoc",
        "Account|User|ParentName|Share|GrpJobs|GrpTRES|MaxJobs|MaxTRES|MaxSubmit|MaxWall|QOS\n"
        "root|||1|||||||normal\nml||root|1|||||||normal\nml|ann||1|||||||normal\n");
    write_export(
        "past",
        "Name|NodeName|TimeStart|TimeEnd\nwork|n1|2026-03-02T01:00:00|2026-03-02T03:00:00\n");
}

TEST(a_sites_rules_stay_when_its_cluster_is_replaced)
{
    write_site("");
    const char *arguments = "site --set start=2026-03-02 " NEW_NODES JOBS;
    assert_contains(shown_limits(arguments), "qos.normal.max_per_user.jobs=1\n");
    assert_string_equal(shown_limits(text_of("%s --set site=null", arguments)), "");

    const char *said = shell(0, "headroom run %s --no-report --out first", arguments).err;
    assert_contains(said, "its partitions (gpu) are gone");
    assert_contains(said, "the reservation work is left out");

    shell(0, "cd first && headroom run scenario.yaml --no-report --out ../again");
    shell(0, "cmp first/jobs.csv again/jobs.csv");
}

TEST(a_sites_settings_hold_on_other_nodes)
{
    write_site("PriorityType=priority/multifactor\nPriorityWeightQOS=77\n"
               "PreemptType=preempt/qos\nPreemptMode=CANCEL\n");
    struct play *play = play_prepare(text_of("cluster: {big: {cpus: 8}}\nsite: '%s/site'\n",
                                             shell(0, "printf %%s \"$PWD\"").out));
    const struct policy *policy = &play->scenario.policy;

    assert_int_equal(policy->slurm.qos_weight, 77);
    assert_int_equal(policy->preemption.basis, PREEMPT_BY_QOS);
    assert_true(policy->accounts.requires_association);
    assert_int_equal(policy->accounts.partition_count, 0);
    assert_string_equal(play->scenario.cluster_config.cluster.licences[0].name, "matlab");
    play_destroy(play);
}

TEST(a_key_that_changes_nothing_is_named)
{
    static const struct {
        const char *setting;
        const char *message;
    } CASES[] = {
        {"policy.qos.default.max.gpus=1", "the known ones are normal, high"},
        {"policy.accounts.machinelearning.max.gpus=1", "'machinelearning' is new, and has no jobs"},
        {"policy.accounts.ml.users.anne.max.gpus=1", "did you mean 'ann'?"},
        {"reservations.wrok=none", "did you mean 'work'?"},
        {"policy.qos.normal.max.gpus:a10=1", "no GPU model 'a10'"},
        {"policy.accounts.ml.users.ann.max.licence:matlap=1", "did you mean 'matlab'?"},
        {"policy.qos.high.preempts=normal", "preemption is off"},
        {"policy.qos.high.preempts=normal --set policy.preempt.by=partition", "not by QOS"},
        {"policy.qos.normal.grace=1m", "`grace` changes nothing"},
        {"policy.accounts.ml.reclaim=true", "ml has no guarantee"},
    };

    write_site("");
    for (size_t index = 0; index < LENGTH(CASES); index++)
        assert_contains(shell(0, SHOW JOBS "--set %s", CASES[index].setting).err,
                        CASES[index].message);

    assert_contains(shell(2, SHOW "--set reservations.work.users=anne").err, "did you mean 'ann'?");
    assert_contains(shell(2, SHOW "--set reservations.work.accounts=-bio").err, "no account 'bio'");
    assert_contains(shell(2, SHOW "--set reservations.wrok.at=1h").err, "did you mean 'work'?");
}

TEST(a_comparison_with_and_without_preemption_warns_of_nothing)
{
    const char *said =
        shell(0, "headroom sweep preemptible --vary 'policy.preempt=none,{by: qos}'").err;
    assert_null(strstr(said, "changes nothing"));
}

TEST(nothing_is_said_of_the_exports_or_of_names_that_jobs_use)
{
    write_site("");
    assert_string_equal(shell(0, SHOW JOBS "--set reservations.work=none").err, "");

    const char *said =
        shell(0,
              SHOW JOBS "--set policy.accounts.lab.max.gpus=4 --set policy.accounts.ml.parent=lab "
                        "--set policy.qos.low.max.gpus=1 --set policy.accounts.ml.qos=low")
            .err;
    assert_string_equal(said, "");
}

TEST(a_reservation_that_is_moved_keeps_its_length)
{
    static const struct {
        const char *keys;
        struct window window;
    } CASES[] = {
        {"at: 5h", {5 * HOUR, 7 * HOUR}},
        {"at: 0", {0, 2 * HOUR}},
        {"for: 1h", {HOUR, 2 * HOUR}},
        {"at: 5h, until: 6h", {5 * HOUR, 6 * HOUR}},
    };

    write_site("");
    for (size_t index = 0; index < LENGTH(CASES); index++) {
        struct play *play = site_prepare(
            text_of("start: 2026-03-02\nreservations: {work: {%s}}", CASES[index].keys));
        const struct reservation *work = play->scenario.cluster_config.cluster.reservations;
        assert_int_equal(work->from, CASES[index].window.from);
        assert_int_equal(work->to, CASES[index].window.to);
        play_destroy(play);
    }
    assert_contains(shell(2, SHOW "--set 'reservations.work={for: 1h, until: 9h}'").err,
                    "both `for` and `until`");
}

TEST(maintenance_has_the_times_of_a_reservation_or_is_none)
{
    struct play *play = play_prepare(
        "start: 2026-03-02\n"
        "cluster: {a: {cpus: 1, maintenance: none, failures: none, outages: none}, "
        "b: {cpus: 1, maintenance: [{at: 1h, until: 2026-03-03}, {at: 2d, for: 1h, every: 1h}]}}");
    const struct cluster *cluster = &play->scenario.cluster_config.cluster;

    assert_int_equal(cluster->reservation_count, 2);
    assert_int_equal(cluster->reservations[0].to, DAY);
    assert_int_equal(cluster->reservations[1].to, NEVER);
    play_destroy(play);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOXED(a_sites_rules_stay_when_its_cluster_is_replaced),
        SANDBOXED(a_sites_settings_hold_on_other_nodes),
        SANDBOXED(a_key_that_changes_nothing_is_named),
        SANDBOXED(a_comparison_with_and_without_preemption_warns_of_nothing),
        SANDBOXED(nothing_is_said_of_the_exports_or_of_names_that_jobs_use),
        SANDBOXED(a_reservation_that_is_moved_keeps_its_length),
        SANDBOXED(maintenance_has_the_times_of_a_reservation_or_is_none),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
