// Snapshots of real Slurm: every form of one queue must give one schedule, and that schedule must
// agree with what Slurm planned, and with what it then did.
#include "base/util/date.h"
#include "tests/support/snapshot_site.h"

static const char *const RELEASES[] = {"22.05", "24.11"};

// Makes the folder `site` of some files of a recording.
static void copy_files(const char *recording, const char *files)
{
    shell(0, "rm -rf site && mkdir site && cd '%s/slurm/snapshots/%s' && cp %s \"$OLDPWD/site\"",
          RECORDED, recording, files);
}

// A line for each job, with its start and its end.
static const char *schedule_from(const char *release, const char *files)
{
    copy_files(text_of("odd-%s", release), text_of("date.txt %s", files));
    shell(0, "headroom run site --audit --out result");
    return shell(0, "cut -d, -f1,5,6 result/jobs.csv | sort").out;
}

TEST(every_form_of_a_queue_gives_the_same_schedule)
{
    static const char *const FORMS[] = {"jobs.txt.gz nodes-long.txt.gz",
                                        "jobs-long.txt.gz sinfo.json.gz",
                                        "squeue.json.gz sinfo.json.gz"};

    for (size_t release = 0; release < LENGTH(RELEASES); release++) {
        const char *detailed =
            schedule_from(RELEASES[release], "*.conf jobs-detail.txt.gz nodes-long.txt.gz");
        assert_int_equal(occurrences(detailed, "\n"), 1 + 57);
        assert_contains(detailed, "\n26+0,4740,5640\n");
        assert_contains(detailed, "\n25,,\n");

        for (size_t form = 0; form < LENGTH(FORMS); form++) {
            const char *files = text_of("*.conf %s", FORMS[form]);
            assert_string_equal(schedule_from(RELEASES[release], files), detailed);
        }
    }
}

// What `show` says of the cluster, and how many nodes are out of service.
static const char *cluster_from(const char *release, const char *nodes)
{
    copy_files(text_of("odd-%s", release), text_of("date.txt squeue.json.gz %s", nodes));
    const json_t *shown = parsed(shell(0, "headroom show site --json").out);
    return text_of("%g nodes, %g CPUs, %g GPUs, %g out", json_number_at(shown, "cluster.nodes"),
                   json_number_at(shown, "cluster.cpus"), json_number_at(shown, "cluster.gpus"),
                   json_number_at(shown, "rules.node_events"));
}

TEST(json_alone_gives_the_nodes)
{
    const char *wanted = "6 nodes, 48 CPUs, 21 GPUs, 2 out";
    assert_string_equal(cluster_from("22.05", "sinfo.json.gz"), wanted);
    assert_string_equal(cluster_from("24.11", "sinfo.json.gz"), wanted);
    assert_string_equal(cluster_from("24.11", "nodes.json.gz"), wanted);
}

// The options are those of submitted.txt, with the partition's defaults.
TEST(a_waiting_job_asks_for_what_it_was_submitted_with)
{
    static const char *const OPTIONS[] = {
        "=p --nodes=2-3 --gres=gpu:4 --mem-per-cpu=100 --time=00:10:00 --nice=50,",
        "=p --gpus=8 --mem-per-cpu=100 ",
        "=p --ntasks=4 --gpus-per-task=a100:2 --mem-per-gpu=1G ",
        "=p --constraint=ib --nodes=2 --mem-per-cpu=100 --time=UNLIMITED --exclusive --exclude=n4,",
        "=p,t --cpus-per-gpu=2 --gres=gpu:4 --mem=0 ",
        "=p --ntasks=20 --mem-per-cpu=100 ",
        "=p --mincpus=6 --threads-per-core=1 --mem-per-cpu=100 --time=00:10:00 --oversubscribe,",
        " --gres-flags=enforce-binding --kill-on-invalid-dep=yes,",
    };

    for (size_t release = 0; release < LENGTH(RELEASES); release++) {
        copy_files(text_of("odd-%s", RELEASES[release]), "*.conf jobs.txt.gz");
        shell(0, "headroom show site --out shown");
        for (size_t index = 0; index < LENGTH(OPTIONS); index++)
            assert_contains(read_file("shown/workload.csv"), OPTIONS[index]);
    }
}

// The jobs of `expected`, which has lines of ID|DATE, whose simulated start is further from that
// date than the tolerance.
static const char *jobs_that_differ(const char *expected, int64_t tolerance, size_t *count)
{
    struct play *play = play_snapshot("policy: slurm\n");
    int64_t now = play->run.workload.epoch;
    const char *starts = text_of(" %s", starts_of(play));

    const char *differing = "";
    for (const char *line = expected; *line; line = strchr(line, '\n') + 1) {
        const char *id = text_of("%.*s", (int)strcspn(line, "|"), line);
        const char *date = line + strlen(id) + 1;
        int64_t start;
        date = text_of("%.*s", (int)strcspn(date, "\n"), date);
        assert_int_equal(date_parse(date, DATE_ORDER_UNKNOWN, &start), DATE_READ);
        if (start < now)
            continue;

        const char *entry = strstr(starts, text_of(" %s@", id));
        require(entry, "no job %s in %s", id, starts);
        double ours = strtod(strchr(entry, '@') + 1, NULL) * 60;
        if (fabs(ours - in_seconds(start - now)) > in_seconds(tolerance))
            differing = text_of("%s %s", differing, id);
        *count += 1;
    }
    return differing;
}

// docs/site/history.md gives the reasons for those that differ.
TEST(starts_agree_with_slurms_plans)
{
    static const char *const CASES[][2] = {
        {"whole-nodes", ""},
        {"multifactor", " 20 24 25"},
        {"tiers-and-licences", " 26 28 29 19 21"},
        {"reservations", " 10 25 18 30 32"},
    };

    size_t count = 0;
    for (size_t index = 0; index < LENGTH(CASES); index++) {
        copy_files(text_of("planned-%s", CASES[index][0]), "*");
        const char *planned =
            shell(0, "awk -F'|' 'NR > 1 && $8 != \"(null)\" && $1 !~ /_/ { print $1 \"|\" $5 }' "
                     "site/starts.txt")
                .out;
        assert_string_equal(jobs_that_differ(planned, 5 * MINUTE, &count), CASES[index][1]);
    }
    assert_int_equal(count, 41);
}

TEST(starts_agree_with_what_slurm_then_did)
{
    size_t count = 0;
    for (size_t release = 0; release < LENGTH(RELEASES); release++) {
        copy_files(text_of("played-%s", RELEASES[release]), "*");
        assert_string_equal(jobs_that_differ(read_file("site/starts.txt"), 5 * SECOND, &count), "");
    }
    assert_int_equal(count, 20);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOXED(every_form_of_a_queue_gives_the_same_schedule),
        SANDBOXED(json_alone_gives_the_nodes),
        SANDBOXED(a_waiting_job_asks_for_what_it_was_submitted_with),
        SANDBOXED(starts_agree_with_slurms_plans),
        SANDBOXED(starts_agree_with_what_slurm_then_did),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
