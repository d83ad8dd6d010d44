// A snapshot among the other files of a site's folder: which is read, its moment, its faults, and
// the commands that start from it.
#include "tests/support/snapshot_site.h"

#define FROM_SNAPSHOT "--workload '{trace: site, format: snapshot}'"
#define SACCT_HEADER "JobID|User|State|Submit|Start|End|Elapsed|Timelimit|NNodes|AllocTRES\n"

// It has the job that is running in write_small_site.
#define HISTORY                                                                                    \
    SACCT_HEADER                                                                                   \
    "1|ann|RUNNING|2026-03-02T11:00:00|2026-03-02T11:30:00|Unknown|00:30:00|01:00:00|1|"           \
    "cpu=1,node=1,gres/gpu=4\n"                                                                    \
    "7|ann|COMPLETED|2026-03-02T08:00:00|2026-03-02T08:00:00|2026-03-02T09:00:00|"                 \
    "01:00:00|01:00:00|1|cpu=1,node=1,gres/gpu=1\n"

// The second job starts after half an hour, and the third an hour later.
static void write_small_site(void)
{
    write_site_conf("");
    QUEUE(running_line(1, "n1", 4, "RunTime=00:30:00"), wide_line(2, ""), wide_line(3, ""));
}

static const json_t *result_of(const char *command)
{
    return parsed(shell(0, "headroom %s --json", command).out);
}

static double jobs_in(const char *arguments)
{
    return json_number_at(result_of(text_of("run %s", arguments)), "jobs.submitted");
}

static void expect_refusal(const char *place, const char *words)
{
    const char *said = shell(2, "headroom run site " FROM_SNAPSHOT).err;
    assert_contains(said, place);
    assert_contains(said, words);
}

TEST(a_folder_plays_its_history_if_it_has_one_and_else_its_snapshot)
{
    write_small_site();
    assert_near(jobs_in("site"), 3, 0);

    write_export("sacct.txt", SACCT_HEADER);
    assert_near(jobs_in("site"), 3, 0);

    write_export("sacct.txt", HISTORY);
    assert_near(jobs_in("site"), 2, 0);
    assert_near(jobs_in("site " FROM_SNAPSHOT), 3, 0);
    assert_near(jobs_in("site --workload site/jobs.txt"), 3, 0);
}

TEST(a_history_follows_a_snapshot_only_with_a_delay)
{
    write_small_site();
    write_export("sacct.txt", HISTORY);
    const char *both = "site --workload '{now: site/jobs.txt, later: {trace: site%s}}'";

    assert_contains(shell(2, "headroom run %s", replaced(both, "%s", "")).err, "a second time");
    assert_near(jobs_in(replaced(both, "%s", ", delay: 0")), 5, 0);
    assert_contains(
        shell(2, "headroom run site --workload '{a: site/jobs.txt, b: site/jobs.txt}'").err,
        "both snapshots");
}

TEST(later_jobs_queue_behind_the_snapshot)
{
    write_small_site();
    const char *stream = "{count: 1, submit: '2026-03-02 12:10', runtime: 2h, limit: 2h, gpus: 1}";
    shell(0, "headroom run site --policy easy --set \"workload.mine=%s\" --audit --out result",
          stream);
    assert_contains(read_file("result/jobs.csv"), "mine-0,mine,mine,600,9000,");
}

TEST(only_a_snapshot_has_the_nodes_states)
{
    write_small_site();
    write_export("nodes.txt", "NodeName=n4 CPUAlloc=0 CPUTot=32 State=IDLE+DRAIN\n");
    assert_lacks(shell(0, "headroom run site").err, "are in service here");
    assert_near(json_number_at(result_of("run site"), "jobs.completed"), 1, 0);

    write_export("sacct.txt", HISTORY);
    assert_contains(shell(0, "headroom run site").err, "(n4) are in service here");
}

TEST(what_was_saved_or_written_out_gives_the_same_schedule)
{
    shell(0, "cp -r '%s/slurm/snapshots/planned-reservations' site", RECORDED);
    shell(0, "headroom run site --out first && mkdir away && cd away && "
             "headroom run ../first/scenario.yaml --out ../second");
    assert_string_equal(read_file("second/jobs.csv"), read_file("first/jobs.csv"));

    shell(0,
          "headroom show site --out shown && headroom run site --workload shown/workload.csv "
          "--set start=$(cat site/date.txt) --set 'node_events=[{node: a4, at: 0}]' --out third");
    assert_string_equal(read_file("third/jobs.csv"), read_file("first/jobs.csv"));
}

TEST(every_study_starts_from_it)
{
    write_small_site();
    const char *site = "site --policy easy";
    const json_t *sweep = result_of(text_of("sweep %s --vary cluster.n.nodes=4,8", site));
    assert_near(json_number_at(json_array_get(json_find(sweep, "points"), 0), "wait.max"), 5400, 0);
    assert_near(json_number_at(json_array_get(json_find(sweep, "points"), 1), "wait.max"), 1800, 0);

    const char *plan = text_of("plan %s --vary cluster.n.nodes=4..16 --goal 'wait.max<1m'", site);
    assert_near(json_number_at(result_of(plan), "best.cluster.n.nodes"), 9, 0);

    const char *options = "--set 'options={more: {cluster.n.nodes: 9}}'";
    assert_string_equal(json_text(result_of(text_of("compare %s %s", site, options)), "best"),
                        "more");
    assert_contains(shell(0, "headroom explain %s --job 3", site).out, "1h30m");
}

TEST(growth_does_not_copy_a_snapshot)
{
    write_small_site();
    assert_near(jobs_in("site --set workload.trace.load=3"), 3, 0);
}

TEST(without_a_date_the_moment_is_inferred)
{
    write_small_site();
    const char *dated = starts_of(play_snapshot(AT_ONCE));
    assert_string_equal(dated, "1@0 2@30 3@90");

    shell(0, "rm site/date.txt");
    shell(0, "cp '%s/slurm/snapshots/planned-whole-nodes/config.txt.gz' site", RECORDED);
    assert_string_equal(starts_of(play_snapshot(AT_ONCE)), dated);
}

TEST(a_date_that_the_jobs_contradict_holds_with_a_warning)
{
    write_small_site();
    write_export("date.txt", "2026-03-02T12:20:00\n");
    assert_string_equal(starts_of(play_snapshot(AT_ONCE)), "1@0 2@10 3@70");
    assert_contains(shell(0, "headroom run site").err, "own times point to " NOON);
}

TEST(dates_with_and_without_offsets_agree)
{
    write_small_site();
    const char *reservation = "ReservationName=work StartTime=2026-03-02T12:45:00 "
                              "EndTime=2026-03-02T14:00:00 Nodes=n1 Users=root State=INACTIVE\n";
    write_export("reservations.txt", reservation);
    const char *local = starts_of(play_snapshot(AT_ONCE));
    assert_string_equal(local, "1@0 2@120 3@180");

    write_export("date.txt", NOON "-05:00\n");
    assert_string_equal(starts_of(play_snapshot(AT_ONCE)), local);

    shell(0, "sed -i -E 's/(T[0-9:]{8}) /\\1Z /g' site/jobs.txt site/reservations.txt");
    write_export("date.txt", "2026-03-02T13:00:00+01:00\n");
    assert_string_equal(starts_of(play_snapshot(AT_ONCE)), local);
    write_export("date.txt", "2026-03-02T17:30:00+05:30\n");
    assert_string_equal(starts_of(play_snapshot(AT_ONCE)), local);
}

TEST(json_in_unix_time_agrees_with_a_local_date)
{
    shell(0,
          "mkdir site && cd '%s/slurm/snapshots/odd-22.05' && cp *.conf *.json.gz date.txt "
          "\"$OLDPWD/site\"",
          RECORDED);
    const char *in_utc = starts_of(play_snapshot(AT_ONCE));

    shell(0,
          "TZ=UTC+8 date -d \"$(cat site/date.txt)Z\" +%%FT%%T >local && mv local site/date.txt");
    assert_string_equal(starts_of(play_snapshot(AT_ONCE)), in_utc);
}

TEST(free_text_is_not_taken_for_keys)
{
    write_site_conf("");
    const char *name = "JobName=a JobState=FAILED NumNodes=4 lr=1 ";
    const char *comment = "Comment=was Reservation=x TimeLimit=5  StdErr=/x TresPerNode=gres/gpu:4";
    QUEUE(replaced(running_line(1, "n1", 1, ""), "JobName=j ", name),
          replaced(job_line(2, "Dependency=singleton(unfulfilled)"), "JobName=j ", name),
          job_line(3, "Dependency=singleton(unfulfilled) ReqNodeList=n2"),
          job_line(4, text_of("ReqNodeList=n2 %s", comment)),
          job_line(5, "ReqNodeList=n2 TresPerNode=gres/gpu:1"));
    assert_string_equal(starts_of(play_snapshot(AT_ONCE)), "1@0 2@30 3@0 4@0 5@60");
}

TEST(a_captured_history_begins_where_its_note_says)
{
    write_small_site();
    write_export("sacct.txt", HISTORY);
    write_export("capture.txt", "HeadroomCapture=1\nHistoryFrom=2026-03-02T08:30:00Z\n");
    assert_near(json_number_at(result_of("run site"), "period.already_running"), 1, 0);

    // The site may not have existed before its first job.
    write_export("capture.txt", "HeadroomCapture=1\nHistoryFrom=2026-02-01T00:00:00Z\n");
    assert_near(json_number_at(result_of("run site"), "makespan"), 3.5 * 3600, 60);
}

TEST(an_empty_queue_is_a_snapshot_too)
{
    write_site_conf("");
    QUEUE("No jobs in the system\n");
    assert_contains(shell(2, "headroom run site").err, "no jobs to run");

    struct play *play = play_snapshot("");
    assert_int_equal(play->run.workload.epoch, 1772452800 * SECOND);
    assert_string_equal(starts_of(play), "");
}

TEST(show_names_the_queue_that_says_most)
{
    shell(0, "cp -r '%s/slurm/snapshots/odd-24.11' site && rm site/jobs-long.txt.gz", RECORDED);
    const char *shown = shell(0, "headroom show site").out;
    assert_contains(shown, "the jobs in the queue");
    assert_contains(shown, "8 jobs running and 49 waiting, 36 of them for a hold");
    assert_int_equal(occurrences(shown, "its place is taken by jobs-detail.txt.gz"), 2);
    assert_int_equal(occurrences(shown, "its place is taken by nodes-long.txt.gz"), 2);
}

TEST(two_queues_are_an_error_only_when_one_is_needed)
{
    write_small_site();
    write_export("older.txt", job_line(9, ""));
    write_export("sacct.txt", HISTORY);
    assert_near(jobs_in("site"), 2, 0);
    expect_refusal("site/jobs.txt:", "both this and older.txt");
}

TEST(sshare_completes_the_associations_that_were_hidden)
{
    write_site_conf("PriorityType=priority/multifactor\nPriorityWeightFairshare=1000\n");
    write_export("capture.txt", "HeadroomCapture=1\nHidden=accounts\n");
    write_export("assoc.txt", "Account|User|Share\nlab|ann|1\n");
    write_export("sshare.txt", "Account|User|RawShares|RawUsage\nroot|||3000\n top||1|3000\n"
                               "  lab||1|3000\n   lab|ann|1|1000\n   lab|bob|1|2000\n");
    QUEUE(wide_line(1, "Account=lab UserId=bob(2)"), wide_line(2, "Account=lab"));
    assert_string_equal(starts_of(play_snapshot(AT_ONCE)), "1@60 2@0");
}

TEST(faults_name_their_line)
{
    static const char *const CASES[][2] = {
        {"SubmitTime=11:00", "SLURM_TIME_FORMAT=standard"},
        {"TimeLimit=soon", "TimeLimit: 'soon'"},
        {"NumNodes=x", "NumNodes: 'x'"},
        {"MinMemoryNode=lots", "MinMemoryNode: 'lots'"},
        {"ArrayJobId=2 ArrayTaskId=9-3", "ArrayTaskId: '9-3'"},
        {"Dependency=before:1", "'before' is none of"},
        {"JobState=RUNNING", "has no NodeList"},
        {"JobState=RUNNING NodeList=n[1-", "n[1-"},
        {"JobId=1", "the job 1 is here twice"},
    };

    write_site_conf("");
    for (size_t index = 0; index < LENGTH(CASES); index++) {
        QUEUE(job_line(1, ""), job_line(2, CASES[index][0]));
        expect_refusal("site/jobs.txt:2:", CASES[index][1]);
    }

    QUEUE(job_line(1, ""), "JobId=2 JobName=j UserId=ann(1000) Priority=1\n");
    expect_refusal("site/jobs.txt:2:", "cut short");

    const char *array = "ArrayJobId=%d ArrayTaskId=1-3000000";
    QUEUE(job_line(1, replaced(array, "%d", "1")), job_line(2, replaced(array, "%d", "2")));
    expect_refusal("site/jobs.txt:2:", "at most 5,000,000 jobs");

    shell(0, "rm site/jobs.txt");
    expect_refusal("site:", "headroom capture");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOXED(a_folder_plays_its_history_if_it_has_one_and_else_its_snapshot),
        SANDBOXED(a_history_follows_a_snapshot_only_with_a_delay),
        SANDBOXED(later_jobs_queue_behind_the_snapshot),
        SANDBOXED(only_a_snapshot_has_the_nodes_states),
        SANDBOXED(what_was_saved_or_written_out_gives_the_same_schedule),
        SANDBOXED(every_study_starts_from_it),
        SANDBOXED(growth_does_not_copy_a_snapshot),
        SANDBOXED(without_a_date_the_moment_is_inferred),
        SANDBOXED(a_date_that_the_jobs_contradict_holds_with_a_warning),
        SANDBOXED(dates_with_and_without_offsets_agree),
        SANDBOXED(json_in_unix_time_agrees_with_a_local_date),
        SANDBOXED(free_text_is_not_taken_for_keys),
        SANDBOXED(a_captured_history_begins_where_its_note_says),
        SANDBOXED(an_empty_queue_is_a_snapshot_too),
        SANDBOXED(show_names_the_queue_that_says_most),
        SANDBOXED(two_queues_are_an_error_only_when_one_is_needed),
        SANDBOXED(sshare_completes_the_associations_that_were_hidden),
        SANDBOXED(faults_name_their_line),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
