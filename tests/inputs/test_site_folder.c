// A site's folder as a whole: how its files are sorted, and how it stands for a scenario.
#include "tests/support/site_folder.h"

#define SACCT_HEADER "JobID|User|Account|State|Submit|Start|End|Timelimit|NNodes|AllocTRES\n"

static void copy_history(void)
{
    shell(0, "cp -r '%s/slurm/histories/1' site", RECORDED);
}

// Lines of NAME=KIND.
static const char *sorted_files(const char *folder)
{
    const json_t *summary = parsed(shell(0, "headroom show %s --json", folder).out);
    const char *lines = "";
    size_t index;
    const json_t *file;
    json_array_foreach (json_find(summary, "site.files"), index, file)
        lines = text_of("%s%s=%s\n", lines, json_text(file, "name"), json_text(file, "kind"));
    return lines;
}

static double figure_of(const char *command, const char *name)
{
    return json_number_at(parsed(shell(0, "headroom %s --json", command).out), name);
}

// A job of one user that was submitted at midnight, on a day of March 2026, and ran at once.
static const char *sacct_row(int id, const char *user, int day, int hours, int cpus)
{
    const char *start = text_of("2026-03-%02dT00:00:00", day);
    return text_of("%d|%s|lab|COMPLETED|%s|%s|2026-03-%02dT%02d:00:00|1-00:00:00|1|cpu=%d,node=1\n",
                   id, user, start, start, day, hours, cpus);
}

TEST(files_are_known_by_their_contents)
{
    copy_history();
    shell(0, "mkdir other && n=0 && for file in site/*; do n=$((n + 1)); cp $file other/$n; done");
    shell(0, "gzip other/6 other/7");

    assert_string_equal(sorted_files("other"),
                        "1=associations\n2=node_events\n3=gres_conf\n4=parents\n"
                        "5=past_reservations\n6.gz=qos\n7.gz=history\n8=slurm_conf\n9=users\n");
    assert_near(figure_of("run other/", "wait.mean"), figure_of("run site", "wait.mean"), 0);
}

TEST(what_is_no_export_is_passed_over)
{
    write_site_conf("Include more.conf\n");
    write_export("more.conf", "NodeName=x1 CPUs=1\n");
    write_export("slurm.conf.old", "ClusterName=lab\nNodeName=old CPUs=1\n");
    write_export("sprio", "JOBID|PARTITION|USER|ACCOUNT|PRIORITY|QOS\n7|gpu|ann|lab|10|0\n");
    write_export("notes", "qos: sacctmgr -P show qos\nName and Priority are in the table\n");
    write_export("job.sh", "#!/bin/sh\nPartitionName=gpu\n");
    write_export("jobs.csv", "name,user,account,qos,priority,runtime\na,ann,lab,high,1,60\n");
    write_export("empty", "");
    write_bytes("site/picture", "\x89PNG\0\0", 6);
    shell(0, "mkdir site/out");

    assert_string_equal(sorted_files("site"), "more.conf=included\nslurm.conf=slurm_conf\n");
    const char *shown = shell(0, "headroom show site").out;
    assert_contains(shown, "its place is taken by slurm.conf");
    assert_contains(shown, "it is not text");
    assert_contains(shown, "it is a folder");
}

TEST(two_tables_of_one_kind_are_an_error_unless_they_are_the_same)
{
    write_site_conf("");
    write_export("a", "Name|Priority\nnormal|1\n");
    write_export("b", "Name|Priority\nnormal|1\n");
    assert_contains(shell(0, "headroom show site").out, "it is a copy of a");
    assert_contains(shell(2, "headroom show site/a").err, "and name the folder");

    write_export("b", "Name|Priority\nnormal|2\n");
    expect_site_error("site/b: ", "both this and a hold the QOS");
}

TEST(a_damaged_gzip_file_is_not_passed_over)
{
    copy_history();
    shell(0, "gzip < site/qos.txt | head -c 60 > site/qos.gz && rm site/qos.txt");
    expect_site_error("site/qos.gz", "damaged or cut short");
}

TEST(missing_exports_are_named_with_their_commands)
{
    copy_history();
    assert_contains(shell(0, "headroom show site").out, "`sshare -a -l -P`, so fair share");

    shell(0, "rm site/qos.txt site/parents.txt");
    const char *said = shell(0, "headroom show site").err;
    assert_contains(said, "add the output of: sacctmgr -P show qos");
    assert_contains(said, "all accounts are directly under root");
}

TEST(a_saved_scenario_gives_the_same_result_from_anywhere)
{
    copy_history();
    shell(0,
          "headroom run site --set policy.qos.normal.max_per_user.gpus=24 --out out --no-report");
    shell(0, "cd out && headroom run scenario.yaml --out ../again --no-report");

    assert_string_equal(read_file("again/jobs.csv"), read_file("out/jobs.csv"));
    assert_contains(shell(2, "headroom run out").err, "such as the scenario.yaml of a result");
}

TEST(shards_of_a_sweep_do_not_merge_if_a_table_has_changed)
{
    const char *sweep = "headroom sweep site --vary seed=1,2 --until 1m";
    copy_history();
    shell(0, "%s --shard 0/2 --out one && %s --shard 1/2 --out two", sweep, sweep);
    shell(0, "headroom merge one two --out both");

    write_export("qos.txt", replaced(read_file("site/qos.txt"), "gres/gpu=16", "gres/gpu=8"));
    shell(0, "%s --shard 1/2 --out changed", sweep);
    assert_contains(shell(2, "headroom merge one changed --out mixed").err, "changed");
}

TEST(several_files_of_history_are_one_and_errors_name_the_file)
{
    write_site_conf("");
    const char *shared = sacct_row(2, "ann", 3, 1, 1);
    write_export("first", text_of(SACCT_HEADER "%s%s", sacct_row(1, "ann", 2, 1, 1), shared));
    write_export("second", text_of(SACCT_HEADER "%s%s", shared, sacct_row(3, "ann", 4, 1, 1)));

    assert_near(figure_of("show site", "workload.jobs"), 3, 0);
    assert_contains(shell(0, "headroom show site").err, "(line 2 of second)");
    shell(0, "headroom run site --out out --no-report && headroom run out/scenario.yaml");

    write_export("second", replaced(read_file("site/second"), "2026-03-04T01", "2026-13-04T01"));
    assert_contains(shell(2, "headroom show site").err, "site/second:3: ");
}

static double usage_of(const struct play *play, const char *user)
{
    const struct accounts *accounts = &play->scenario.policy.accounts;
    return accounts->associations[accounts_find(accounts, "lab", user, NULL)].usage;
}

// Ann's one job was charged 36,000, and ended one hour after the history began.
static struct play *prepare_replay(const char *half_life)
{
    write_site_conf(text_of("PriorityType=priority/multifactor\nPriorityWeightFairshare=100\n"
                            "PriorityDecayHalfLife=%s\n",
                            half_life));
    write_export("sshare", "Account|User|RawShares|RawUsage\nroot|||55000\n lab||1|55000\n"
                           "  lab|ann|1|50000\n  lab|bob|1|5000\n");
    write_export("sacct", text_of(SACCT_HEADER "%s", sacct_row(1, "ann", 2, 1, 10)));
    return site_prepare("policy: slurm\nworkload: site");
}

TEST(replayed_jobs_are_not_charged_twice)
{
    struct play *play = prepare_replay("0");
    assert_near(usage_of(play, "ann"), 50000 - 36000, 1e-6);
    assert_near(usage_of(play, "bob"), 5000, 1e-6);
    play_destroy(play);

    play = prepare_replay("1:00:00");
    assert_near(usage_of(play, "ann"), (50000 - 36000 * 0.5 / M_LN2) * 2, 1e-6);
    assert_near(usage_of(play, "bob"), 10000, 1e-6);
    play_destroy(play);

    play = site_prepare("policy: slurm\nworkload: {new: {count: 1, runtime: 1h}}");
    assert_near(usage_of(play, "ann"), 50000, 0);
    play_destroy(play);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOXED(files_are_known_by_their_contents),
        SANDBOXED(what_is_no_export_is_passed_over),
        SANDBOXED(two_tables_of_one_kind_are_an_error_unless_they_are_the_same),
        SANDBOXED(a_damaged_gzip_file_is_not_passed_over),
        SANDBOXED(missing_exports_are_named_with_their_commands),
        SANDBOXED(a_saved_scenario_gives_the_same_result_from_anywhere),
        SANDBOXED(shards_of_a_sweep_do_not_merge_if_a_table_has_changed),
        SANDBOXED(several_files_of_history_are_one_and_errors_name_the_file),
        SANDBOXED(replayed_jobs_are_not_charged_twice),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
