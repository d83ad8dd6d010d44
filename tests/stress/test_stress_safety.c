// `stress` is safe to point at a real cluster: caps, interruptions, crashes and secrets.
#include "tests/support/fake_head.h"
#include "tests/support/stress.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/util/array.h"

static void sleep_ms(unsigned milliseconds)
{
    usleep(milliseconds * 1000);
}

// Starts a run of 5000 long jobs, and returns once the head has five of them, or after a minute.
// What the run prints goes to the file `said`.
static pid_t start_long_run(const char *options)
{
    const char *load = steady_load(5000, "runtime: 10m");
    const char *command = text_of("exec '%s' stress %s %s >said 2>&1", PROGRAM, load, options);
    int wanted = fake_facts().jobs + 5;

    pid_t child = fork();
    require(child >= 0, "cannot fork");
    if (child == 0) {
        execl("/bin/sh", "sh", "-c", command, NULL);
        _exit(127);
    }

    for (int tries = 0; tries < 6000 && fake_facts().jobs < wanted; tries++)
        sleep_ms(10);
    return child;
}

// Starts a long run and signals it. Returns its wait status.
static int interrupt_long_run(int signal, const char *options)
{
    pid_t child = start_long_run(options);

    // `timeout` sends its signal twice in quick succession, which must count as one interruption.
    kill(child, signal);
    sleep_ms(10);
    kill(child, signal);

    int status = 0;
    waitpid(child, &status, 0);
    return status;
}

TEST(an_interruption_cleans_up_and_keeps_the_results)
{
    const int signals[] = {SIGINT, SIGTERM};
    for (size_t index = 0; index < LENGTH(signals); index++) {
        const char *url = fake_start((struct fake_config){0});

        int status =
            interrupt_long_run(signals[index], text_of("--target %s --out out --no-report", url));

        assert_true(WIFSIGNALED(status));
        assert_int_equal(WTERMSIG(status), signals[index]);
        assert_int_equal(fake_facts().jobs, 0);
        assert_true(fake_facts().others_job_is_intact);

        json_t *summary = parsed(read_file("out/summary.json"));
        assert_string_equal(json_text(summary, "ending"), "interrupted");
        assert_string_equal(findings_of(summary), "");
        assert_near(json_number_at(summary, "cleanup.stopped"), fake_facts().submits, 0);
    }
}

TEST(a_second_interruption_gives_up)
{
    // Clean-up would wait an hour for the fifth job.
    const char *url = fake_start((struct fake_config){.fault = FAULT_UNSTOPPABLE});
    pid_t child = start_long_run(text_of("--target %s --timeout 1h", url));

    while (waitpid(child, NULL, WNOHANG) == 0) {
        kill(child, SIGINT);
        sleep_ms(100);
    }

    assert_contains(read_file("said"), "still on the head");
    assert_contains(journals(), ".jobs");
}

TEST(after_a_crash_its_jobs_can_be_removed)
{
    const char *url = fake_start((struct fake_config){0});
    interrupt_long_run(SIGKILL, text_of("--target %s", url));

    // The journal has every tag, even of the jobs that were never sent.
    assert_true(fake_facts().live >= 5);
    const char *journal = shell(0, "cat state/headroom/*.jobs").out;
    assert_int_equal(occurrences(journal, "\nheadroom-"), 5000);

    // It belongs to its own target alone.
    struct said elsewhere = shell(0, "headroom stress --clean all --target %s/elsewhere", url);
    assert_contains(elsewhere.out, "No run");

    // The next run warns of it. That run may be void, and then it exits 3.
    struct said next = shell(0, "headroom stress %s --target %s || [ $? = 3 ]", brief_load(1), url);
    assert_contains(next.err, "1 earlier run may have left jobs");

    struct said cleaned = shell(0, "headroom stress --clean all --target %s", url);
    assert_contains(cleaned.out, "none is left");
    assert_int_equal(fake_facts().jobs, 0);
    assert_true(fake_facts().others_job_is_intact);
    assert_string_equal(journals(), "");
}

TEST(the_printed_command_works_from_another_machine)
{
    // The command must quote this user's name.
    const char *url = fake_start((struct fake_config){.slurm_version = 38});
    interrupt_long_run(SIGKILL, text_of("--target %s --api slurm --user \"o'neil x\"", url));
    write_file("command", shell(0, "sed -n 's/.*After a crash: //p' said").out);

    // Another machine has no journal.
    shell(0, "rm -r state");
    struct said cleaned = shell(0, "sh command");

    assert_contains(cleaned.out, "none is left");
    assert_int_equal(fake_facts().live, 0);
    assert_true(fake_facts().others_job_is_intact);
}

// Runs the example head-burst, of 150 jobs, and checks the exit status.
static struct said head_burst(int status, const char *url, const char *options)
{
    return shell(status, "headroom stress head-burst --target %s %s", url, options);
}

TEST(nothing_is_sent_by_a_dry_run)
{
    const char *url = fake_start((struct fake_config){0});

    assert_contains(head_burst(0, url, "--dry-run --out out").out, "150 jobs");
    assert_int_equal(fake_facts().requests, 0);
    assert_false(file_exists("out"));
}

TEST(nothing_is_sent_beyond_a_cap)
{
    const char *url = fake_start((struct fake_config){0});

    assert_contains(head_burst(2, url, "--max-jobs 149").err, "150 jobs");
    assert_contains(head_burst(2, url, "--max-time 9m").err, "--speed");
    assert_int_equal(fake_facts().requests, 0);
}

TEST(there_is_no_default_target)
{
    assert_contains(shell(2, "headroom stress head-burst").err, "no default target");
}

TEST(no_job_is_sent_without_a_journal)
{
    // A file stands where the journal's folder would be made.
    const char *url = fake_start((struct fake_config){0});
    write_file("state", "");

    assert_contains(head_burst(3, url, "--out out").err, "XDG_STATE_HOME");
    assert_int_equal(fake_facts().submits, 0);
    assert_false(file_exists("out"));
}

TEST(a_head_that_is_gone_is_reported)
{
    const char *url = fake_start((struct fake_config){0});
    fake_stop();

    assert_contains(head_burst(3, url, "").err, "cannot reach");
}

TEST(ids_that_a_restarted_head_gives_again_harm_nobody)
{
    const char *url =
        fake_start((struct fake_config){.fault = FAULT_RESTARTS, .slurm_version = 38});
    const char *load = steady_load(20, "runtime: 1m, cancel: 1s");

    json_t *summary =
        stress(1, "%s --poll 2s --api slurm --max-in-flight 1 --target %s", load, url);

    // The head forgets the nine jobs before the tenth.
    assert_string_equal(findings_of(summary), "lost:9");
    assert_near(json_number_at(summary, "jobs.cancelled"), 11, 0);
    assert_int_equal(fake_facts().live, 0);
    assert_true(fake_facts().others_job_is_intact);
}

TEST(without_a_list_or_a_journal_clean_up_claims_nothing)
{
    const char *url = fake_start((struct fake_config){.fault = FAULT_CUTS_LISTS});

    struct said said = shell(1, "headroom stress --clean headroom-bbbbbbbbbb --target %s", url);

    assert_contains(said.out, "did not tell");
}

TEST(a_job_whose_submit_timed_out_is_found_or_stays_in_the_journal)
{
    const char *url = fake_start((struct fake_config){.fault = FAULT_ANSWERS_LATE});

    json_t *summary = stress(1, "%s --timeout 300ms --target %s", brief_load(5), url);

    // The fifth job is made after 1.3 s, which may be before or after the run's end.
    double unsure = json_number_at(summary, "cleanup.unsure");
    assert_true(unsure + json_number_at(summary, "audit.unacknowledged") >= 1);
    assert_int_equal(occurrences(journals(), ".jobs"), unsure > 0 ? 1 : 0);
}

TEST(a_run_ends_at_until_and_at_max_time)
{
    const char *url = fake_start((struct fake_config){.fault = FAULT_STICKS});

    // Jobs are due at 0, 10, ... 190 ms.
    json_t *until =
        stress(0, "%s --until 195ms --target %s", steady_load(1000, "runtime: 1d"), url);
    assert_near(json_number_at(until, "jobs.running"), 20, 0);

    // One of the five never ends.
    json_t *capped = stress(0, "%s --max-time 1s --target %s", brief_load(5), url);
    assert_string_equal(json_text(capped, "ending"), "max_time");
    assert_int_equal(fake_facts().jobs, 0);
}

static const struct fake_config WANTS_TOKEN = {
    .fault = FAULT_REFUSES,
    .header = "Authorization",
    .value = "Bearer open-sesame",
};

TEST(no_secret_is_shown_even_if_the_head_echoes_it)
{
    const char *url = fake_start(WANTS_TOKEN);
    write_file("token", "open-sesame\n");
    write_file("headers", "# a comment\r\n"
                          "X-Key: Basic second-secret\r\n");
    const char *secrets = "--token-file token --header @headers";

    // The run exits 1 for the refusal, or 3 if it is void. --keep leaves its journal.
    shell(0, "headroom stress %s --target %s %s --out out --keep >said 2>&1; [ $? = 1 -o $? = 3 ]",
          brief_load(5), url, secrets);
    shell(0,
          "HEADROOM_TOKEN=open-sesame headroom stress head-burst --target %s --dry-run >>said 2>&1",
          url);

    assert_contains(read_file("said"), "no, to Bearer * and Basic *");
    shell(1, "grep -r -e sesame -e second-secret out state said");
    assert_contains(read_file("out/report.html"), "Ray 2.0&#60;b&#62;");
}

TEST(a_head_that_wants_a_token_brings_the_way_to_give_one)
{
    const char *url = fake_start(WANTS_TOKEN);
    assert_contains(head_burst(3, url, "").err, "HEADROOM_TOKEN");
}

TEST(a_secret_in_a_mistaken_option_is_not_quoted)
{
    const char *url = fake_start(WANTS_TOKEN);

    assert_lacks(head_burst(2, replaced(url, "//", "//me:sesame@"), "--dry-run").err, "sesame");
    assert_lacks(head_burst(2, url, "--header sesame").err, "sesame");
}

static void write_self_signed_certificate(const char *certificate, const char *key)
{
    shell(0,
          "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes "
          "-subj /CN=test -addext subjectAltName=IP:127.0.0.1 -out %s -keyout %s",
          certificate, key);
}

TEST(tls_needs_the_right_ca)
{
    write_self_signed_certificate("cert.pem", "key.pem");
    write_self_signed_certificate("other.pem", "other-key.pem");
    const char *url = fake_start((struct fake_config){.has_tls = true});

    assert_contains(head_burst(3, url, "").err, "--ca-file");
    head_burst(3, url, "--ca-file other.pem");
    assert_int_equal(fake_facts().requests, 0);

    json_t *summary = stress(0, "%s --target %s --ca-file cert.pem", brief_load(5), url);
    assert_near(json_number_at(summary, "jobs.completed"), 5, 0);
}

TEST(mistakes_in_options_are_named)
{
    const struct {
        const char *options;
        const char *message;
    } cases[] = {
        {"--api slrum", "did you mean 'slurm'"},
        {"--mix lists=1/s", "did you mean 'list'"},
        {"--mix list", "list=2/s"},
        {"--mix logs=1/s --api slurm", "no call for logs"},
        {"--mix submit=1/s", "from the scenario"},
        {"--hold 1s", "is for --ramp"},
        {"--ramp rate --keep", "does not go with"},
        {"--ramp live --from 9 --to 3", "above --to"},
        {"--field metadata={}", "for itself"},
        {"--field 'a={b}'", "not JSON"},
        {"--start-at 2001-10-01T00:00:00Z", "ago"},
        {"--start-at soon", "since 1970"},
        {"--goal 'wait.p95<1s'", "figure"},
        {"--poll 0", "--poll"},
        {"--ramp rate --max-jobs 5", "at least 22 jobs"},
        {"--ramp rate --from 0.01", "less than one"},
        {"--user me", "--api slurm"},
        {"--ca-file missing", "cannot read"},
    };

    const char *url = fake_start((struct fake_config){0});
    for (size_t index = 0; index < LENGTH(cases); index++) {
        struct said said = head_burst(2, url, text_of("--dry-run %s", cases[index].options));
        assert_contains(said.err, cases[index].message);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FAKED(an_interruption_cleans_up_and_keeps_the_results),
        FAKED(a_second_interruption_gives_up),
        FAKED(after_a_crash_its_jobs_can_be_removed),
        FAKED(the_printed_command_works_from_another_machine),
        FAKED(nothing_is_sent_by_a_dry_run),
        FAKED(nothing_is_sent_beyond_a_cap),
        FAKED(there_is_no_default_target),
        FAKED(no_job_is_sent_without_a_journal),
        FAKED(a_head_that_is_gone_is_reported),
        FAKED(ids_that_a_restarted_head_gives_again_harm_nobody),
        FAKED(without_a_list_or_a_journal_clean_up_claims_nothing),
        FAKED(a_job_whose_submit_timed_out_is_found_or_stays_in_the_journal),
        FAKED(a_run_ends_at_until_and_at_max_time),
        FAKED(no_secret_is_shown_even_if_the_head_echoes_it),
        FAKED(a_head_that_wants_a_token_brings_the_way_to_give_one),
        FAKED(a_secret_in_a_mistaken_option_is_not_quoted),
        FAKED(tls_needs_the_right_ca),
        FAKED(mistakes_in_options_are_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
