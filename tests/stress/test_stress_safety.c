// `stress` is safe to point at a real cluster: caps, interruptions, crashes and secrets.
#include "tests/support/fake_head.h"
#include "tests/support/stress.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

// Returns once the head has five of its jobs.
static pid_t started(const char *options)
{
    const char *command =
        text_of("exec '%s' stress " STEADY(5000) "runtime: 10m}}' %s >said 2>&1", PROGRAM, options);
    pid_t child = fork();
    if (child == 0) {
        execl("/bin/sh", "sh", "-c", command, NULL);
        _exit(127);
    }
    int before = fake_facts().jobs;
    for (int tries = 0; tries < 6000 && fake_facts().jobs < before + 5; tries++)
        usleep(10000);
    return child;
}

// Returns how the process ended.
static int interrupted(int signal, const char *options)
{
    pid_t child = started(options);
    int status = 0;
    kill(child, signal);
    usleep(10000);
    kill(child, signal); // as `timeout` does
    waitpid(child, &status, 0);
    return status;
}

TEST(an_interruption_cleans_up_and_keeps_the_results)
{
    const int signals[] = {SIGINT, SIGTERM};
    for (size_t index = 0; index < LENGTH(signals); index++) {
        int status = interrupted(signals[index], text_of("--target %s --out out --no-report",
                                                         fake_start((struct fake_setup){0})));
        assert_true(WIFSIGNALED(status) && WTERMSIG(status) == signals[index]);
        assert_int_equal(fake_facts().jobs, 0);
        assert_true(fake_facts().others_job_is_intact);
        json_t *summary = parsed(read_file("out/summary.json"));
        assert_string_equal(json_text(summary, "ending"), "interrupted");
        assert_string_equal(findings_of(summary), "");
        assert_near(json_figure(summary, "cleanup.stopped"), fake_facts().submits, 0);
    }
}

TEST(a_second_interruption_gives_up)
{
    const char *url = fake_start((struct fake_setup){.fault = FAULT_UNSTOPPABLE});
    pid_t child = started(text_of("--target %s --timeout 1h", url));
    int status = 0;
    for (; waitpid(child, &status, WNOHANG) == 0; usleep(100000))
        kill(child, SIGINT);
    assert_contains(read_file("said"), "still on the head");
    assert_contains(shell(0, "ls state/headroom").out, ".jobs");
}

TEST(after_a_crash_its_jobs_can_be_removed)
{
    const char *url = fake_start((struct fake_setup){0});
    interrupted(SIGKILL, text_of("--target %s", url));
    assert_true(fake_facts().live >= 5);
    assert_int_equal(occurrences(shell(0, "cat state/headroom/*.jobs").out, "\nheadroom-"), 5000);
    assert_contains(shell(0, "headroom stress --clean all --target %s/elsewhere", url).out,
                    "No run");
    assert_contains(
        shell(0, "headroom stress " BRIEF(1) "--target %s >/dev/null || [ $? = 3 ]", url).err,
        "1 earlier run may have left jobs");
    assert_contains(shell(0, "headroom stress --clean all --target %s", url).out, "none is left");
    assert_int_equal(fake_facts().jobs, 0);
    assert_true(fake_facts().others_job_is_intact);
    assert_string_equal(shell(0, "ls state/headroom").out, "");
}

TEST(the_printed_command_works_from_another_machine)
{
    const char *url = fake_start((struct fake_setup){.slurm_version = 38});
    interrupted(SIGKILL, text_of("--target %s --api slurm --user \"o'neil x\"", url));
    assert_contains(shell(0, "rm -r state; sed -n 's/.*After a crash: //p' said | sh").out,
                    "none is left");
    assert_int_equal(fake_facts().live, 0);
    assert_true(fake_facts().others_job_is_intact);
}

TEST(nothing_is_sent_by_a_dry_run_beyond_a_cap_or_without_a_journal)
{
    const char *url = fake_start((struct fake_setup){0});
    assert_contains(shell(0, "headroom stress head-burst --target %s --dry-run --out out", url).out,
                    "150 jobs");
    assert_contains(shell(2, "headroom stress head-burst --target %s --max-jobs 149", url).err,
                    "150 jobs");
    assert_contains(shell(2, "headroom stress head-burst --target %s --max-time 9m", url).err,
                    "--speed");
    assert_contains(shell(2, "headroom stress head-burst").err, "no default target");
    assert_int_equal(fake_facts().requests, 0);
    assert_contains(
        shell(3, "touch state; headroom stress head-burst --target %s --out out", url).err,
        "XDG_STATE_HOME");
    assert_int_equal(fake_facts().submits, 0);
    assert_false(file_exists("out"));
    fake_stop();
    assert_contains(shell(3, "headroom stress head-burst --target %s", url).err, "cannot reach");
}

TEST(ids_that_a_restarted_head_gives_again_harm_nobody)
{
    const char *url = fake_start((struct fake_setup){FAULT_RESTARTS, .slurm_version = 38});
    json_t *summary = stress(
        1,
        STEADY(20) "runtime: 1m, cancel: 1s}}' --poll 2s --api slurm --max-in-flight 1 --target %s",
        url);
    assert_string_equal(findings_of(summary), "lost:9");
    assert_near(json_figure(summary, "jobs.cancelled"), 11, 0);
    assert_int_equal(fake_facts().live, 0);
    assert_true(fake_facts().others_job_is_intact);
}

TEST(it_does_not_claim_to_know_what_it_cannot)
{
    const char *url = fake_start((struct fake_setup){.fault = FAULT_CUTS_LISTS});
    assert_contains(shell(1, "headroom stress --clean headroom-bbbbbbbbbb --target %s", url).out,
                    "did not tell");
    url = fake_start((struct fake_setup){.fault = FAULT_ANSWERS_LATE});
    json_t *summary = stress(1, BRIEF(5) "--timeout 300ms --target %s", url);
    assert_true(
        json_figure(summary, "cleanup.unsure") + json_figure(summary, "audit.unacknowledged") >= 1);
    assert_int_equal(occurrences(shell(0, "ls state/headroom").out, ".jobs"),
                     json_figure(summary, "cleanup.unsure") > 0);
}

TEST(the_clock_can_be_stopped)
{
    const char *url = fake_start((struct fake_setup){.fault = FAULT_STICKS});
    json_t *summary = stress(0, STEADY(1000) "runtime: 1d}}' --until 195ms --target %s", url);
    assert_near(json_figure(summary, "jobs.running"), 20, 0);
    summary = stress(0, BRIEF(5) "--max-time 1s --target %s", url);
    assert_string_equal(json_text(summary, "ending"), "max_time");
    assert_int_equal(fake_facts().jobs, 0);
}

TEST(no_secret_is_shown_even_if_the_head_echoes_it)
{
    const char *url = fake_start((struct fake_setup){FAULT_REFUSES, .header = "Authorization",
                                                     .value = "Bearer open-sesame"});
    write_file("token", "open-sesame\n");
    write_file("headers", "# a comment\r\nX-Key: Basic second-secret\r\n");
    shell(0,
          "headroom stress " BRIEF(
              5) "--target %s --token-file token --header @headers --out out --keep >said 2>&1; "
                 "HEADROOM_TOKEN=open-sesame headroom stress head-burst --target %s --dry-run "
                 ">>said 2>&1",
          url, url);
    assert_contains(read_file("said"), "no, to Bearer * and Basic *");
    shell(1, "grep -r 'sesame\\|second-secret' out state said");
    assert_contains(read_file("out/report.html"), "Ray 2.0&#60;b&#62;");
    assert_contains(shell(3, "headroom stress head-burst --target %s", url).err, "HEADROOM_TOKEN");
    assert_lacks(
        shell(2, "headroom stress head-burst --target http://me:sesame@127.0.0.1:1 --dry-run").err,
        "sesame");
    assert_lacks(shell(2, "headroom stress head-burst --target %s --header sesame", url).err,
                 "sesame");
}

TEST(tls_needs_the_right_ca)
{
    shell(0, "for name in other cert; do openssl req -x509 -newkey ec -pkeyopt "
             "ec_paramgen_curve:prime256v1 -nodes "
             "-subj /CN=test -addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out $name.pem || "
             "exit; done");
    const char *url = fake_start((struct fake_setup){.has_tls = true});
    assert_contains(shell(3, "headroom stress head-burst --target %s", url).err, "--ca-file");
    shell(3, "headroom stress head-burst --target %s --ca-file other.pem", url);
    assert_int_equal(fake_facts().requests, 0);
    assert_near(
        json_figure(stress(0, BRIEF(5) "--target %s --ca-file cert.pem", url), "jobs.completed"), 5,
        0);
}

TEST(mistakes_in_options_are_named)
{
    static const char *const CASES[][2] = {{"--api slrum", "did you mean 'slurm'"},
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
                                           {"--ca-file missing", "cannot read"}};
    for (size_t index = 0; index < LENGTH(CASES); index++)
        assert_contains(shell(2,
                              "headroom stress head-burst --dry-run --target http://127.0.0.1:1 %s",
                              CASES[index][0])
                            .err,
                        CASES[index][1]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FAKED(an_interruption_cleans_up_and_keeps_the_results),
        FAKED(a_second_interruption_gives_up),
        FAKED(after_a_crash_its_jobs_can_be_removed),
        FAKED(the_printed_command_works_from_another_machine),
        FAKED(nothing_is_sent_by_a_dry_run_beyond_a_cap_or_without_a_journal),
        FAKED(ids_that_a_restarted_head_gives_again_harm_nobody),
        FAKED(it_does_not_claim_to_know_what_it_cannot),
        FAKED(the_clock_can_be_stopped),
        FAKED(no_secret_is_shown_even_if_the_head_echoes_it),
        FAKED(tls_needs_the_right_ca),
        FAKED(mistakes_in_options_are_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
