// The tables of sacctmgr and sshare, as accounts and QOS.
#include "tests/support/site_folder.h"

#define ENFORCED "AccountingStorageEnforce=associations,limits,qos\n"

static const char ASSOCIATIONS[] = "Cluster|Account|User|Partition|Share|GrpTRES|MaxJobs|QOS\n"
                                   "lab|root|||1|||normal\n"
                                   "lab|eng|||2|gres/gpu=8|4|high,normal\n"
                                   "lab|ml|||parent|gres/gpu=8|4|high,normal\n"
                                   "lab|ml|ann||3||4|high,normal\n"
                                   "lab|ml|bob||1||2|normal\n"
                                   "lab|ml|cy|gpu|1||1|high,normal\n";

static const char PARENTS[] = "Account|User|ParentName\nroot||\neng||root\nml||eng\nml|ann|\n";

static const char SHARES[] = "Account|User|RawShares|RawUsage\n"
                             "root|||70\n eng||2|70\n  ml||parent|70\n"
                             "   ml|ann|3|60\n   ml|cy|1|10\n bio||5|0\n";

static const struct association *find(const struct play *play, const char *account,
                                      const char *user, const char *partition)
{
    const struct accounts *accounts = &play->scenario.policy.accounts;
    uint32_t number = accounts_find(accounts, account, user, partition);
    return number == NO_INDEX ? NULL : &accounts->associations[number];
}

static const char *parent_of(const struct play *play, const char *account)
{
    return play->scenario.policy.accounts.associations[find(play, account, NULL, NULL)->parent]
        .account;
}

TEST(each_column_of_limits_has_its_key)
{
    write_site_conf(ENFORCED);
    write_export("qos", "Name|GrpTRES|GrpJobs|GrpSubmit|GrpTRESRunMins|MaxTRESMins|MaxTRES|MaxWall|"
                        "MaxTRESPerNode|MinTRES|MaxTRESPA|MaxSubmitPA|MaxTRESPU|MaxJobsPU\n"
                        "q|cpu=2K|2|3|mem=2000000T|cpu=600|mem=62.50G|1-00:00:00|gres/gpu:a100=4|"
                        "node=1|license/matlab=2|7|gres/disk=8,billing=9|-1\n");

    assert_string_equal(shown_limits("site"), "qos.q.max.cpus=2048\n"
                                              "qos.q.max.jobs=2\n"
                                              "qos.q.max.submitted=3\n"
                                              "qos.q.max_minutes.memory=2097152000000\n"
                                              "qos.q.max_minutes_per_job.cpus=600\n"
                                              "qos.q.max_per_job.memory=62.5 GiB\n"
                                              "qos.q.max_per_job.time=24h\n"
                                              "qos.q.max_per_node.gpus:a100=4\n"
                                              "qos.q.min_per_job.nodes=1\n"
                                              "qos.q.max_per_account.licence:matlab=2\n"
                                              "qos.q.max_per_account.submitted=7\n"
                                              "qos.q.max_per_user.resource:disk=8\n"
                                              "qos.q.max_per_user.billing=9\n"
                                              "qos.q.max_per_user.jobs=none\n");
}

TEST(a_qos_has_its_priority_flags_and_terms_of_preemption)
{
    write_site_conf(ENFORCED);
    write_export("qos", "Name|Priority|GraceTime|Preempt|PreemptExemptTime|PreemptMode|Flags|"
                        "UsageFactor\n"
                        "low|0|00:02:00||01:00:00|cancel||0.250000\n"
                        "high|100|00:00:00|low||cluster|DenyOnLimit,OverPartQOS|1.000000\n");
    struct play *play = site_prepare("");

    const struct qos *low = accounts_qos(&play->scenario.policy.accounts, "low");
    assert_int_equal(low->as_victim.mode, PREEMPT_MODE_CANCEL);
    assert_int_equal(low->as_victim.grace, 2 * MINUTE);
    assert_int_equal(low->as_victim.min_runtime, HOUR);
    assert_near(low->usage_factor, 0.25, 0);

    const struct qos *high = accounts_qos(&play->scenario.policy.accounts, "high");
    assert_int_equal(high->priority, 100);
    assert_string_equal(high->preempts, "low");
    assert_int_equal(high->as_victim.mode, PREEMPT_MODE_UNSET);
    assert_false(high->as_victim.has_min_runtime);
    assert_true(high->overrides_partition && !high->lifts_partition_time);
    play_destroy(play);
}

TEST(what_is_not_modelled_is_named)
{
    write_site_conf(ENFORCED);
    write_export("qos", "Name|GrpTRESMins|GrpWall|Flags|GrpTRES\n"
                        "a|cpu=1000|30-00:00:00|NoReserve|energy=5\nb|||Relative|cpu=50\n");

    const char *said = shell(0, "headroom show site").err;
    const char *names[] = {"GrpTRESMins", "GrpWall", "NoReserve", "energy", "Relative"};
    for (size_t index = 0; index < LENGTH(names); index++)
        assert_contains(said, names[index]);
    assert_string_equal(shown_limits("site"), "");
}

TEST(a_limit_that_users_only_inherit_is_their_accounts)
{
    write_site_conf(ENFORCED);
    write_export("assoc", ASSOCIATIONS);
    write_export("parents", PARENTS);

    assert_string_equal(shown_limits("site --set policy.accounts.eng.max_per_user.jobs=9"),
                        "accounts.eng.max.gpus=8\n"
                        "accounts.eng.max_per_user.jobs=9\n"
                        "accounts.ml.max.gpus=8\n"
                        "accounts.ml.users.bob.max_per_user.jobs=2\n"
                        "accounts.ml.users.cy.partitions.gpu.max_per_user.jobs=1\n");
}

TEST(the_tables_add_to_the_associations)
{
    write_site_conf(ENFORCED);
    write_export("assoc", ASSOCIATIONS);
    write_export("sshare", SHARES);
    write_export("users", "User|Def Acct|Admin\nann|ml|None\ncy|ml|None\nbob|gone|None\n");
    struct play *play = site_prepare("");

    assert_string_equal(parent_of(play, "ml"), "eng");
    assert_near(find(play, "ml", NULL, NULL)->shares, SHARES_OF_PARENT, 0);
    assert_null(find(play, "bio", NULL, NULL));
    assert_true(play->scenario.policy.accounts.requires_association);

    const struct association *ann = find(play, "ml", "ann", NULL);
    assert_true(ann->is_default && ann->usage == 60 && ann->shares == 3 && !ann->allowed_qos);
    assert_string_equal(find(play, "ml", "bob", NULL)->allowed_qos, "normal");
    assert_false(find(play, "ml", "bob", NULL)->is_default);

    const struct association *cy = find(play, "ml", "cy", "gpu");
    assert_true(cy->is_default && cy->usage == 10);
    assert_null(find(play, "ml", "cy", NULL));
    play_destroy(play);
}

TEST(sshare_alone_gives_the_tree_and_refuses_nobody)
{
    write_site_conf(ENFORCED);
    write_export("sshare", SHARES);
    struct play *play = site_prepare("");

    assert_string_equal(parent_of(play, "ml"), "eng");
    assert_string_equal(parent_of(play, "bio"), "root");
    assert_near(find(play, "bio", NULL, NULL)->shares, 5, 0);
    assert_false(play->scenario.policy.accounts.requires_association);
    play_destroy(play);
}

TEST(a_table_may_be_in_any_of_its_forms)
{
    const char *forms[] = {
        "Name|MaxTRESPU|Priority\nnormal|cpu=4,gres/gpu=2|0\n",
        "Priority|Name|MaxTRESPU|\r\n0|normal|cpu=4,gres/gpu=2|\r\n",
        "$ sacctmgr -P show qos\nName|MaxTRESPU|Other\n\nnormal|cpu=4,gres/gpu=2|a \"b\n",
        "\xef\xbb\xbfName,MaxTRESPU\nnormal,\"cpu=4,gres/gpu=2\"\n",
        ("      Name   Priority          MaxTRESPU \n"
         "---------- ---------- ------------------ \n"
         "    normal              cpu=4,gres/gpu=2 \n"),
    };

    write_site_conf(ENFORCED);
    for (size_t index = 0; index < LENGTH(forms); index++) {
        write_export("qos", forms[index]);
        assert_string_equal(shown_limits("site"),
                            "qos.normal.max_per_user.cpus=4\nqos.normal.max_per_user.gpus=2\n");
    }
}

TEST(only_the_rows_of_this_cluster_are_read)
{
    write_site_conf(ENFORCED);
    write_export("assoc", "Cluster|Account|User|GrpJobs\nbig|ml||50\nlab|ml||5\nbig|x||1\n");
    assert_string_equal(shown_limits("site"), "accounts.ml.max.jobs=5\n");

    write_export("assoc", "Cluster|Account|User|GrpJobs\nbig|ml||50\nsmall|ml||5\n");
    expect_site_error("site/assoc:3: ", "none is lab");
}

TEST(a_malformed_table_gets_its_line_and_its_command)
{
    const char *tables[] = {
        "Name|MaxTRESPU\nok|\nbad|gres/gpu=many\n",
        "Name|MaxTRESPU\nok|\nbad|gres/gpu\n",
        "Name|MaxWall\nok|\nbad|two days\n",
        "Name|MaxJobsPU\nok|\nbad|4x\n",
        "Name|Priority|MaxJobsPU\nok|0|\nbad|0\n",
        "Name|Priority\nok|0\nok|1\n",
        "Name|Priority\nok|0\nbad|high\n",
        "      Name  MaxTRESPU\n---------- ----------\n    normal cpu=4,gre+\n",
    };

    write_site_conf(ENFORCED);
    for (size_t index = 0; index < LENGTH(tables); index++) {
        write_export("qos", tables[index]);
        expect_site_error("site/qos:3: ", "sacctmgr -P show qos");
    }
}

TEST(limits_that_the_site_does_not_enforce_can_be_made_to_hold)
{
    write_site_conf("");
    write_export("qos", "Name|MaxJobsPU\nnormal|1\n");
    assert_contains(shell(0, "headroom show site").out, "These are not enforced");

    const char *said = shell(0, "headroom show site --set policy.qos.nromal.max.jobs=1").err;
    assert_contains(said, "lacks `limits`");
    assert_contains(said, "did you mean 'normal'?");

    struct play *play = site_prepare("policy: {enforce: [limits]}");
    assert_false(play->scenario.policy.accounts.ignores_limits);
    play_destroy(play);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOXED(each_column_of_limits_has_its_key),
        SANDBOXED(a_qos_has_its_priority_flags_and_terms_of_preemption),
        SANDBOXED(what_is_not_modelled_is_named),
        SANDBOXED(a_limit_that_users_only_inherit_is_their_accounts),
        SANDBOXED(the_tables_add_to_the_associations),
        SANDBOXED(sshare_alone_gives_the_tree_and_refuses_nobody),
        SANDBOXED(a_table_may_be_in_any_of_its_forms),
        SANDBOXED(only_the_rows_of_this_cluster_are_read),
        SANDBOXED(a_malformed_table_gets_its_line_and_its_command),
        SANDBOXED(limits_that_the_site_does_not_enforce_can_be_made_to_hold),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
