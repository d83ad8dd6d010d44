// `capture --anonymize`: no name is left, none can be found again, and the results stay the same.
#include "base/util/numbers.h"
#include "tests/support/slurm_stand_ins.h"

static const char *const RELEASES[] = {"22.05", "24.11"};

// The recordings have a partition, a QOS, a feature, a switch, nodes and a reservation that are
// named after the account curie, and a reservation and a group named after a user.
TEST(no_name_is_left)
{
    for (size_t index = 0; index < LENGTH(RELEASES); index++) {
        install_slurm(RELEASES[index]);
        edit_slurm("config", "SuspendProgram          = (null)", "SuspendProgram = /home/ops/nap");
        edit_slurm("reservation", "Users=u1,u3", "Users=-u1,-onlyhere");
        shell(0, "sed -i 's/ansys/visiondb/g; s/\\bn2\\b/u3-ws/; s/n\\[1-2\\]/&,u3-ws/' slurm/*");
        capture_day("site", "--anonymize");

        shell(1,
              "grep -iE 'secret|curie|vision|science|onlyhere|ops|first|grp_|\\bu[123]|200[123]' "
              "site/* >&2");
        assert_contains(read_file("site/reservations.txt"), " Users=-user1,-user");
        assert_contains(read_file("site/assoc.txt"), "\nlab|root|root|");
        assert_contains(read_file("site/qos.txt"), "\nnormal|");
        assert_contains(read_file("site/partitions.txt"), "PartitionName=gpu ");
        assert_contains(read_file("site/capture.txt"), "Anonymized=yes");
    }
}

// So the folder cannot tell which names the site has: these sort the other way round, too.
TEST(other_names_give_the_same_folder)
{
    install_slurm("24.11");
    capture_day("one", "--anonymize");

    shell(0, "sed -i 's/\\bu1/zed/g; s/\\bu3/abe/g; s/vision/algebra/g; s/secret/x/; "
             "s/(200/(500/g' slurm/*; for file in db-assoc db-user; do "
             "(head -1 slurm/$file; tail -n +2 slurm/$file | sort -r) > sorted; "
             "mv sorted slurm/$file; done");
    capture_day("other", "--anonymize");

    shell(0, "for file in assoc users sshare jobs sacct reservations partitions qos; do "
             "diff one/$file.txt other/$file.txt >&2 || exit 1; done");
}

TEST(a_name_that_looks_like_a_pseudonym_is_not_merged_with_one)
{
    install_slurm("24.11");
    shell(0, "sed -i 's/high/qos1/' slurm/*");
    edit_slurm("partition", "AllowAccounts=curie", "AllowAccounts=Curie");

    capture_day("site", "--anonymize");

    assert_string_equal(shell(0, "cut -d'|' -f1 site/qos.txt | sort -u | xargs").out,
                        "Name normal qos1 qos2\n");
    assert_contains(read_file("site/partitions.txt"), "AllowAccounts=account2 ");
    assert_contains(read_file("site/jobs.txt"), "Account=account2 ");
}

TEST(without_all_accounts_any_partition_may_be_named_after_one)
{
    install_slurm("24.11");
    write_file("before", "[ $file != db-assoc ] || exit 1\n");

    capture_day("site", "--anonymize");

    assert_lacks(read_file("site/partitions.txt"), "PartitionName=gpu");
    assert_lacks(all_text_of("site"), "high");
}

TEST(a_file_that_a_user_added_is_pointed_out)
{
    install_slurm("24.11");
    capture_day("site", "");
    write_file("site/notes.md", "Ask u1.\n");

    struct said said = capture_day("site", "--anonymize");

    assert_contains(said.err, "site/notes.md is not a part of the capture, and is not anonymized");
    assert_lacks(read_file("site/jobs.txt"), "secret");
}

// Adds a morning of jobs that wait for one another. No account has any past usage, so fair share
// begins with ties. A third of the jobs never started, and have their run times from their names.
static void add_busy_history(void)
{
    static const char *const OWNERS[] = {"u3|vision|normal|gpu", "u3|curie|normal|gpu",
                                         "u1|vision|high|gpu", "u2|curie|curie_q|gpu",
                                         "u2|curie|normal|curie_own"};

    const char *table = read_file("slurm/sacct");
    for (int id = 100; id < 220; id++) {
        uint64_t random = mix64((uint64_t)id);
        const char *submit = text_of("2026-12-31T0%d:%02d:00", id / 60, id % 60 / 10 * 10);
        const char *end =
            text_of("2026-12-31T0%d:%02d:00", id / 60 + 1, id % 60 / 10 * 10 + id % 7);
        const char *run =
            text_of("COMPLETED|%s|%s|%s|%s|01:0%d:00", submit, submit, submit, end, id % 7);
        if (id % 3 == 0)
            run = text_of("CANCELLED by 2001|%s|%s|None|%s|00:00:00", submit, submit, end);

        const char *tres = text_of("cpu=1,gres/gpu=%d,mem=100M,node=1", (int)(random / 8 % 2) + 1);
        const char *row = text_of("%d|name %d|%s||%s|00:00:00|02:00:00|1|None assigned|%s|%s|\n",
                                  id, id % 4, OWNERS[random % LENGTH(OWNERS)], run, tres, tres);
        table = text_of("%s%s", table, replaced(row, "|", "@MARK@"));
    }
    write_file("slurm/sacct", table);
    shell(0, "sed -i '1!s/|[0-9]*$/|0/' slurm/sshare");
}

// Of each job: its id, and when it was submitted, began and ended.
static const char *replay_of(const char *folder)
{
    shell(0, "headroom run %s --no-report --out %s-run", folder, folder);
    return shell(
               0,
               "awk -F, 'NR == 1 { for (i = 1; i <= NF; i++) c[$i] = i } "
               "{ print $c[\"id\"], $c[\"submit\"], $c[\"start\"], $c[\"end\"] }' %s-run/jobs.csv",
               folder)
        .out;
}

// Of each job in the queue: its id, and all that is said of its start.
static const char *starts_of(const char *folder)
{
    return shell(0, "headroom when %s --json | grep -E '\"id\"|: (-?[0-9]|null)'", folder).out;
}

TEST(the_results_are_the_same)
{
    for (size_t index = 0; index < LENGTH(RELEASES); index++) {
        install_slurm(RELEASES[index]);
        add_busy_history();
        edit_slurm("job", "JobName=secret-late", "JobName=secret-big");
        edit_slurm("job", "Dependency=afterok:2(unfulfilled)", "Dependency=singleton(unfulfilled)");
        edit_slurm("job", "JobName=secret-dep", "JobName=secret-big");

        shell(0, "rm -rf plain anonymous");
        capture_day("plain", "");
        capture_day("anonymous", "--anonymize");
        shell(0, "cp slurm/date plain/date.txt; cp slurm/date anonymous/date.txt");

        assert_string_equal(replay_of("anonymous"), replay_of("plain"));
        json_t *summary = parsed(read_file("plain-run/summary.json"));
        assert_true(json_number_at(summary, "wait.mean") > 600);

        assert_string_equal(starts_of("anonymous"), starts_of("plain"));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOXED(no_name_is_left),
        SANDBOXED(other_names_give_the_same_folder),
        SANDBOXED(a_name_that_looks_like_a_pseudonym_is_not_merged_with_one),
        SANDBOXED(without_all_accounts_any_partition_may_be_named_after_one),
        SANDBOXED(a_file_that_a_user_added_is_pointed_out),
        SANDBOXED(the_results_are_the_same),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
