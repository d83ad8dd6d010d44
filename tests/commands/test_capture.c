// `capture`: which commands it runs, what it saves, and what it does when they fail.
#include <time.h>

#include "tests/support/slurm_stand_ins.h"

static const char *const RELEASES[] = {"22.05", "24.11"};

static const char *line_with(const char *path, const char *start)
{
    return shell(0, "grep '^%s' %s", start, path).out;
}

TEST(a_captured_folder_is_a_whole_scenario)
{
    for (size_t index = 0; index < LENGTH(RELEASES); index++) {
        install_slurm(RELEASES[index]);
        struct said said = capture_day("site", "");
        assert_lacks(said.err, "warning");

        json_t *shown = parsed(shell(0, "headroom show site --json").out);
        assert_near(json_number_at(shown, "cluster.gpus"), 16, 0);
        const char *words = shell(0, "headroom show site").out;
        assert_contains(words, "curie_own"); // a hidden partition
        assert_contains(words, "policy.qos.curie_q.max_per_user.jobs");
        assert_lacks(words, "Passed over");
        shell(0, "headroom run site");
        assert_int_equal(occurrences(read_file("site/jobs.txt"), "\n"), 11);
    }
}

TEST(commands_only_read_and_are_listed_before_any_runs)
{
    install_slurm("24.11");
    write_file("before", "[ -e listed ] || cp said listed\n");

    shell(0, CAPTURE "site --since 1h 2> said");

    // Only the dates differ between the list and the calls of sacct.
    shell(0, "sed 's/^/  /; s/-S [^ ]* -E [^ ]*/-S FROM -E TO/' calls > ran; "
             "grep '^  s' listed | diff - ran >&2");
    shell(1, "grep -vE '^(scontrol (-[ad] )*show|sacctmgr (-P )?show|squeue -a|sshare -a|sacct -a) "
             "' calls");
    assert_contains(read_file("calls"), "scontrol -a show partition\nscontrol show topology\n");
}

TEST(a_users_variables_do_not_reach_the_commands)
{
    install_slurm("24.11");
    write_file("before", "env > variables\n");

    shell(
        0,
        "export TZ=Asia/Tokyo SLURM_TIME_FORMAT=relative SACCT_FORMAT=jobid SCONTROL_JSON=1 "
        "SLURM_CLUSTERS=other SLURM_BITSTR_LEN=8 LC_TIME=de_DE SLURM_CONF=/its/slurm.conf; " CAPTURE
        "site --since 1h");

    assert_string_equal(shell(0, "grep -E '^(TZ|SLURM|SACCT|SCONTROL|LC_)' variables | sort").out,
                        "LC_ALL=C\nSLURM_BITSTR_LEN=0\nSLURM_CONF=/its/slurm.conf\n"
                        "SLURM_TIME_FORMAT=standard\nTZ=UTC\n");
    assert_lacks(read_file("site/capture.txt"), "Tokyo");
}

TEST(every_time_says_its_zone)
{
    install_slurm("22.05");
    capture_day("site", "");

    shell(1, "grep -E 'T[0-9]{2}:[0-9]{2}:[0-9]{2}([^Z+-]|$)' site/*");
    assert_contains(read_file("site/reservations.txt"), "Z EndTime=");
}

// The recordings have the word SECRET in comments, a mail address, a WCKey, a node's reason, and in
// lines of names and comments that look like fields and like jobs.
TEST(no_text_of_a_user_is_saved_but_the_first_line_of_a_name)
{
    for (size_t index = 0; index < LENGTH(RELEASES); index++) {
        install_slurm(RELEASES[index]);
        capture_day("site", "");

        const char *saved = all_text_of("site");
        assert_lacks(saved, "SECRET");
        assert_lacks(saved, "/site");
        assert_lacks(saved, "127.0.0.1");

        const char *job = line_with("site/jobs.txt", "JobId=2 ");
        assert_contains(job, " JobName=secret plan%7Cx UserId=u1(2001) ");
        assert_contains(job, " Account=vision ");
        assert_contains(job, "gpu:4\n");
        assert_lacks(job, "TresPerJob");
        assert_lacks(line_with("site/jobs.txt", "JobId=11 "), "TresPer");
        assert_contains(line_with("site/sacct.txt", "2|"), "2|secret plan%7Cx|u1|vision|");
        assert_contains(line_with("site/nodes.txt", "NodeName=curie-n2"), "DRAIN");
        assert_lacks(read_file("site/nodes.txt"), "Weight=7");
    }
}

TEST(a_whole_job_in_a_comment_is_no_job)
{
    install_slurm("24.11");
    const char *other = shell(0, "sed -n '/^JobId=5 /,/^$/p' slurm/job").out;
    other = replaced(replaced(other, "JobId=5 ", "JobId=77 "), "secret-big", "SECRET");
    edit_slurm("job", "Comment=SECRET3", text_of("Comment=see\n\n%s", other));

    capture_day("site", "");

    assert_lacks(read_file("site/jobs.txt"), "SECRET");
    assert_int_equal(occurrences(read_file("site/jobs.txt"), "\n"), 11);
    const char *job = line_with("site/jobs.txt", "JobId=2 ");
    assert_contains(job, "TresPerNode=gres/gpu:4\n");
    assert_lacks(job, "Switches");
}

TEST(a_whole_job_in_a_name_is_no_job)
{
    install_slurm("24.11");
    shell(0, "{ echo 'JOBID|STATE'; seq -f '%%g|PENDING' 11; } > slurm/squeue");
    const char *other = shell(0, "sed -n '/^JobId=5 /,/^$/p' slurm/job").out;
    const char *forged =
        text_of("%s%sJobId=6 JobName=j", replaced(other, "JobId=5 ", "JobId=77 "), other);
    edit_slurm("job", "JobId=6 JobName=secret-dep", forged);

    assert_contains(capture_day("site", "").err, "shows the job 5 twice");

    assert_lacks(read_file("site/jobs.txt"), "JobId=77");
    assert_int_equal(occurrences(read_file("site/jobs.txt"), "\n"), 11);
    shell(0, "headroom when site");
}

TEST(odd_names_stay_readable_and_apart)
{
    install_slurm("24.11");
    edit_slurm("job", "JobName=secret-big", "JobName=caf\xe9 JobState=x ");
    edit_slurm("job", "JobName=secret-own", "JobName=caf\xc3\xa9");
    edit_slurm("job", "UserId=u2(2002) GroupId=u2(2002)", "UserId=u2(2002) GroupId=all staff(7)");
    edit_slurm("job", "Reason=JobHeldUser", "Reason=Reservation_SECRET_was_deleted");

    capture_day("site", "");

    const char *jobs = read_file("site/jobs.txt");
    assert_contains(jobs, "JobName=caf%E9 JobState%3Dx%20 UserId=");
    assert_contains(jobs, "JobName=caf\xc3\xa9 UserId=u2(2002) Priority=");
    assert_contains(jobs, "Reason=Reservation Dependency=");
}

// A date so many hours ago, as sacct prints it.
static const char *hours_ago(time_t now, int hours)
{
    char text[32];
    time_t then = now - (time_t)hours * 3600;
    strftime(text, sizeof text, "%FT%T", gmtime(&then));
    return text_of("%s", text);
}

static const char *sacct_row(int id, const char *state, const char *start, const char *end)
{
    const char *row = text_of("%d|train|u1|vision|normal|gpu||%s|%s|%s|%s|%s|01:00:00|00:00:00|"
                              "UNLIMITED|1|n1|cpu=1,gres/gpu=1,node=1|cpu=1,gres/gpu=1,node=1|\n",
                              id, state, start, start, start, end);
    return replaced(row, "|", "@MARK@");
}

// Job N began 10 N hours ago, and ran for 5 N. Job 9 is still running. Job 8 was requeued.
static void write_long_history(void)
{
    time_t now = time(NULL);
    const char *table = shell(0, "head -1 slurm/sacct").out;
    for (int id = 1; id <= 8; id++)
        table =
            text_of("%s%s", table,
                    sacct_row(id, "COMPLETED", hours_ago(now, 10 * id), hours_ago(now, 5 * id)));
    write_file("slurm/sacct",
               text_of("%s%s%s", table, sacct_row(9, "RUNNING", hours_ago(now, 90), "Unknown"),
                       sacct_row(8, "REQUEUED", hours_ago(now, 110), hours_ago(now, 100))));
    write_file("by-period", "");
}

static const char *saved_ids(void)
{
    return shell(0, "cut -d'|' -f1 site/sacct.txt | xargs").out;
}

TEST(slices_give_each_run_once)
{
    install_slurm("24.11");
    write_long_history();

    // Job 9 ends while the capture goes on, and job 10 just where two slices meet.
    const char *between = sacct_row(10, "COMPLETED", "2001-01-01T00:00:00", "$from");
    write_file("before",
               text_of("case $(grep -c '^sacct ' calls) in\n"
                       "1) printf \"%s\" >> slurm/sacct ;;\n"
                       "2) sed -i '/^9@/s/Unknown/2999-01-01T00:00:00/; s/RUNNING/FAILED/' "
                       "slurm/sacct ;;\n"
                       "esac\n",
                       between));
    shell(0, CAPTURE "site --since 119h");

    assert_int_equal(occurrences(read_file("calls"), "sacct -a"), 5);
    assert_string_equal(saved_ids(), "JobID 10 8 9 8 7 6 5 4 3 2 1\n");
    assert_contains(line_with("site/sacct.txt", "9|"), "|RUNNING|");
}

TEST(slices_shrink_to_what_the_database_allows)
{
    install_slurm("24.11");
    write_long_history();
    write_file("before", "if [ $file = sacct ] &&\n"
                         "   [ $(($(date -d $to +%s) - $(date -d $from +%s))) -gt 50000 ]; then\n"
                         "    echo 'sacct: error: Too wide of a date range in query' >&2; exit 1\n"
                         "fi\n");

    struct said said = shell(0, CAPTURE "site --since 119h");

    assert_lacks(said.err, "Too wide");
    assert_string_equal(saved_ids(), "JobID 8 9 8 7 6 5 4 3 2 1\n");
}

TEST(a_history_that_breaks_off_keeps_its_newest_days)
{
    install_slurm("24.11");
    write_long_history();
    write_file("before",
               "if [ $(grep -c '^sacct ' calls) = 2 ]; then\n"
               "    echo \"JobID${mark}User\"; echo \"77${mark}u1\"; echo gone >&2; exit 1\n"
               "fi\n");

    struct said said = shell(0, CAPTURE "site --since 119h");

    assert_contains(said.err, "sacct failed with \"gone\", so the history goes back only to");
    assert_int_equal(occurrences(read_file("calls"), "sacct -a"), 2);
    assert_string_equal(saved_ids(), "JobID 9 4 3 2 1\n");
}

TEST(a_missing_command_costs_only_its_own_files)
{
    install_slurm("22.05");
    shell(0, "rm bin/sacctmgr; for name in cat grep sed; do ln -s $(command -v $name) bin; done");

    struct said said = shell(0, "PATH=$PWD/bin " PROGRAM " capture site --since 1h --json");

    assert_int_equal(occurrences(said.err, "warning: sacctmgr is not on the PATH"), 1);
    assert_contains(said.err, "Without the QOS, no QOS has limits or a priority");
    assert_contains(said.out, "\"qos.txt\": \"sacctmgr is not on the PATH\"");
    assert_false(file_exists("site/qos.txt"));
    shell(0, "headroom run site");
}

TEST(a_refusal_is_passed_on_even_if_the_command_ends_well)
{
    install_slurm("22.05");
    write_file("before", "case $file in\n"
                         "db-event) echo ' Error with request: Access/permission denied' >&2\n"
                         "          head -1 slurm/$file; exit 0 ;;\n"
                         "db-qos) echo 'Back at noon'; exit 0 ;;\n"
                         "db-user) head -c 30 slurm/$file; exit 0 ;;\n"
                         "job) echo 'Back at noon'; exit 0 ;;\n"
                         "esac\n");

    struct said said = capture_day("site", "");

    assert_contains(said.err,
                    "\"Error with request: Access/permission denied\". Without node events");
    assert_contains(said.err, "sacctmgr printed no table. Without the QOS");
    assert_contains(said.err, "row 1 does not fit its header. Without the default accounts");
    assert_contains(said.err, "Without the queue, `when` has no queue");
    shell(1, "ls site | grep -E 'events|qos|users|jobs'");
}

// Succeeds once the process whose id is in the file has gone, or is a zombie.
#define SLEEPER_HAS_GONE                                                                           \
    "for try in $(seq 200); do grep -qs ') [^Z] ' /proc/$(cat sleeper)/stat || exit 0; "           \
    "sleep 0.05; done; exit 1"

TEST(a_command_that_hangs_is_killed_and_not_asked_again)
{
    install_slurm("22.05");
    write_file("before",
               "if [ $program = sacctmgr ]; then sleep 600 & echo $! > sleeper; wait; fi\n");

    struct said said = capture_day("site", "--timeout 3s");

    assert_contains(said.err, "sacctmgr gave no answer in 3s");
    assert_int_equal(occurrences(read_file("calls"), "sacctmgr"), 1);
    assert_true(file_exists("site/sacct.txt"));
    shell(0, SLEEPER_HAS_GONE);
}

TEST(a_site_without_a_database_is_not_asked_for_one)
{
    install_slurm("24.11");
    edit_slurm("config", "accounting_storage/slurmdbd", "(null)");
    write_file("slurm/job", "No jobs in the system\n");

    struct said said = capture_day("site", "");

    assert_contains(said.err, "keeps no accounts or past jobs in slurmdbd");
    assert_lacks(read_file("calls"), "sacct");
    assert_string_equal(read_file("site/jobs.txt"), "No jobs in the system\n");
    shell(0, "headroom show site");
}

TEST(a_history_without_gpus_is_pointed_out)
{
    install_slurm("22.05");
    edit_slurm("config", ",gres/gpu,gres/gpu:a100", "");

    assert_contains(capture_day("site", "").err, "lacks AccountingStorageTRES=gres/gpu");
}

TEST(without_slurm_nothing_is_written)
{
    struct said said = shell(3, "PATH=/nowhere " PROGRAM " capture site");

    assert_contains(said.err, "scontrol is not on the PATH. Run this on a login node");
    assert_false(file_exists("site"));
}

TEST(an_interruption_leaves_what_was_there)
{
    install_slurm("24.11");
    capture_day("earlier", "");
    const char *earlier = all_text_of("earlier");
    write_file("before", "if [ $file = sacct ]; then\n"
                         "    sleep 600 & echo $! > sleeper; kill -TERM $PPID; wait\n"
                         "fi\n");

    shell(0, "! " CAPTURE "site");
    shell(0, SLEEPER_HAS_GONE);
    shell(0, "! " CAPTURE "earlier --anonymize");

    assert_false(file_exists("site"));
    assert_string_equal(all_text_of("earlier"), earlier);
}

TEST(only_an_earlier_capture_is_replaced)
{
    install_slurm("24.11");
    shell(0,
          "mkdir mine; echo notes > mine/nodes.txt; headroom run burst --no-report --out result");
    assert_contains(shell(2, CAPTURE "mine").err, "name a new or empty folder");
    assert_contains(shell(2, CAPTURE "result").err, "not a capture");
    assert_false(file_exists("calls"));

    // A file of the earlier capture does not outlive it.
    capture_day("site", "");
    shell(0, CAPTURE "site --since 0");
    assert_false(file_exists("site/sacct.txt"));

    write_file("before", "[ $file != node ] || exit 1\n");
    assert_contains(shell(3, CAPTURE "site --since 0").err, "the earlier capture in site is kept");

    shell(0, "echo >> site/nodes.txt");
    assert_contains(shell(2, CAPTURE "site").err, "has been changed");
}

TEST(a_result_does_not_replace_a_capture)
{
    install_slurm("24.11");
    capture_day("site", "");

    assert_contains(shell(2, "headroom run burst --out site").err, "holds a capture");
    assert_true(file_exists("site/sacct.txt"));
}

TEST(a_wrong_period_is_refused_before_anything_runs)
{
    install_slurm("24.11");

    assert_contains(shell(2, CAPTURE "site --since 30").err, "as in 30d");
    assert_contains(shell(2, CAPTURE "site --since lately").err, "neither a duration");
    assert_contains(shell(2, CAPTURE "site --since 2099-01-01").err, "still to come");
    assert_contains(shell(2, CAPTURE "site --since 1999-01-01").err, "over ten years");
    assert_false(file_exists("calls"));
    assert_false(file_exists("site"));
}

// Slurm shows only the running job of u2, and so must be hiding the others that the nodes have.
TEST(the_folder_remembers_what_private_data_hid)
{
    install_slurm("24.11");
    shell(0, "sed -i '/^PrivateData/s/none/jobs,usage/' slurm/config slurm/db-config; "
             "sed -i -n '/^JobId=3 /,/^$/p' slurm/job; sed -i -n '1p; /^3@/p' slurm/sacct");

    struct said said = capture_day("site", "");

    assert_contains(said.err, "PrivateData hid from this capture other users' jobs in the queue");
    assert_contains(read_file("site/capture.txt"), "\nHidden=queue,history,usage\n");
    assert_contains(shell(0, "headroom run site").err, "PrivateData");
    assert_contains(shell(0, "headroom when site").err, "PrivateData");
    assert_string_equal(shell(0, "stat -c %%a site/jobs.txt").out, "600\n");
}

// Slurm 24.11 then shows not even the accounts above the user's own.
TEST(associations_that_only_sshare_shows_keep_their_place_in_the_tree)
{
    install_slurm("24.11");
    shell(0, "sed -i -n '1p; /|u1|/p' slurm/db-assoc slurm/db-user");

    capture_day("site", "");

    const char *associations = read_file("site/assoc.txt");
    assert_contains(associations, "\nlab|curie|||science|3|");
    assert_contains(associations, "\nlab|curie|u3|gpu||4|");
    assert_int_equal(occurrences(associations, "|u1|"), 1);
    assert_contains(shell(0, "headroom when site --json").out, "\"4_1\"");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOXED(a_captured_folder_is_a_whole_scenario),
        SANDBOXED(commands_only_read_and_are_listed_before_any_runs),
        SANDBOXED(a_users_variables_do_not_reach_the_commands),
        SANDBOXED(every_time_says_its_zone),
        SANDBOXED(no_text_of_a_user_is_saved_but_the_first_line_of_a_name),
        SANDBOXED(a_whole_job_in_a_comment_is_no_job),
        SANDBOXED(a_whole_job_in_a_name_is_no_job),
        SANDBOXED(odd_names_stay_readable_and_apart),
        SANDBOXED(slices_give_each_run_once),
        SANDBOXED(slices_shrink_to_what_the_database_allows),
        SANDBOXED(a_history_that_breaks_off_keeps_its_newest_days),
        SANDBOXED(a_missing_command_costs_only_its_own_files),
        SANDBOXED(a_refusal_is_passed_on_even_if_the_command_ends_well),
        SANDBOXED(a_command_that_hangs_is_killed_and_not_asked_again),
        SANDBOXED(a_site_without_a_database_is_not_asked_for_one),
        SANDBOXED(a_history_without_gpus_is_pointed_out),
        SANDBOXED(without_slurm_nothing_is_written),
        SANDBOXED(an_interruption_leaves_what_was_there),
        SANDBOXED(only_an_earlier_capture_is_replaced),
        SANDBOXED(a_result_does_not_replace_a_capture),
        SANDBOXED(a_wrong_period_is_refused_before_anything_runs),
        SANDBOXED(the_folder_remembers_what_private_data_hid),
        SANDBOXED(associations_that_only_sshare_shows_keep_their_place_in_the_tree),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
