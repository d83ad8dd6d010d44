// What `stress` makes of slurmrestd's tokens, warnings and refusals.
#include <time.h>

#include "loadgen/run/token_expiry.h"
#include "tests/support/fake_head.h"
#include "tests/support/stress.h"

#define ON_SLURM "--api slurm --target %s "

// Ten jobs over a minute and a half, which no test here sits through.
#define LONG_RUN                                                                                   \
    "head-burst --poll 50ms "                                                                      \
    "--workload '{load: {count: 10, arrivals: {every: 10s}, runtime: 100s}}' "

static const char *slurm_with(enum slurm_trouble trouble)
{
    return fake_start((struct fake_config){.slurm_version = 42, .trouble = trouble});
}

static const char *slurm_remarking(const char *remarks)
{
    return fake_start((struct fake_config){.slurm_version = 42, .remarks = remarks});
}

static void expect_no_test(enum slurm_trouble trouble, const char *words)
{
    const char *url = slurm_with(trouble);

    struct said said = shell(3, "headroom stress " LONG_RUN ON_SLURM, url);

    assert_contains(said.err, words);
    assert_string_equal(said.out, "");

    // An unknown user shows only in the answer to the first submit.
    assert_int_equal(fake_facts().submits, trouble == SLURM_UNKNOWN_USER ? 1 : 0);
}

TEST(a_head_that_cannot_serve_is_not_tested)
{
    expect_no_test(SLURM_BAD_TOKEN, "the token is wrong or has expired");
    expect_no_test(SLURM_DOWN, "finds no slurmctld up");
    expect_no_test(SLURM_NO_DATABASE, "Unable to connect to database");
    expect_no_test(SLURM_UNKNOWN_USER, "Rejecting unknown user");
}

// What slurmrestd adds to its answer about one field of a job. `kind` is "warnings" or "errors".
#define REMARK(kind, description, field)                                                           \
    "\"" kind "\": [{\"description\": \"" description "\", \"source\": \"#/job/" field "/\"}]"
#define IGNORES(field) "{" REMARK("warnings", "Ignoring unknown field of type string", field) "}"
#define CONVERTS(field) REMARK("warnings", "Expected OpenAPI type=string but got another", field)

// With these remarks on its first submit, the test stops, says these words and cleans up.
static void expect_stop(const char *remarks, const char *options, const char *words)
{
    const char *url = slurm_remarking(remarks);

    struct said said = shell(2, "headroom stress " LONG_RUN ON_SLURM "%s", url, options);

    assert_contains(said.err, words);
    assert_string_equal(said.out, "");
    assert_int_equal(fake_facts().submits, 1);
    assert_int_equal(fake_facts().live, 0);
    assert_true(fake_facts().others_job_is_intact);
}

TEST(a_field_that_slurm_ignores_stops_the_test)
{
    expect_stop(IGNORES("partiton"), "--field partiton=debug", "--field partiton: ");
    expect_stop(IGNORES("partiton"), "--field partiton=debug --keep", "--field partiton: ");
    expect_stop(IGNORES("partiton"), "--field partiton=debug --ramp rate --from 0.1 --hold 1m",
                "--field partiton: ");
    expect_stop(IGNORES("time_limit/sett"), "--field 'time_limit={\"sett\": true}'",
                "--field time_limit: ");
    expect_stop(IGNORES("tasks"), "", "a field that `stress` needs");
}

TEST(a_field_that_slurm_cannot_read_stops_the_test)
{
    expect_stop("{" REMARK("errors", "Unknown flag NOPE", "flags[0]") "}",
                "--field 'flags=[\"NOPE\"]'", "Unknown flag NOPE");
    expect_stop("{\"job_id\": null, " CONVERTS("partition") "}", "--field 'partition=[]'",
                "--field partition: ");
    expect_stop(
        "{\"job_id\": null, \"errors\": [{\"description\": \"Unknown key \\\"colour\\\"\"}]}",
        "--field colour=red", "--field colour: ");
}

TEST(a_value_that_slurm_converts_is_one_warning)
{
    const char *url = slurm_remarking("{" CONVERTS("account") "}");

    json_t *summary =
        stress(0, "%s " ON_SLURM "--field account=1234 --out out --no-report", brief_load(3), url);

    assert_near(json_number_at(summary, "jobs.completed"), 3, 0);
    assert_int_equal(occurrences(read_file("out/warnings.txt"), "Expected OpenAPI"), 1);
}

TEST(a_refused_job_is_no_finding)
{
    const char *url = fake_start((struct fake_config){.fault = FAULT_REFUSES, .slurm_version = 42});

    json_t *summary =
        stress(0, "%s " ON_SLURM "--goal 'requests.submit.errors<=2'", brief_load(10), url);

    assert_string_equal(findings_of(summary), "");
    assert_near(json_number_at(summary, "jobs.rejected"), 2, 0);
    assert_near(json_number_at(summary, "peak.stored"), 10 + 1, 0);
}

TEST(a_job_that_was_accepted_and_then_failed_is_a_finding)
{
    const char *url = fake_start((struct fake_config){.fault = FAULT_FAILS, .slurm_version = 42});

    json_t *summary = stress(1, "%s " ON_SLURM, brief_load(10), url);

    assert_string_equal(findings_of(summary), "failed:2");
}

TEST(a_job_that_ran_though_it_was_refused_is_a_finding)
{
    const char *url = slurm_remarking(
        "{\"job_id\": null, \"errors\": ["
        "{\"error_number\": 9202, \"description\": \"Not 7\", \"error\": \"Bad type\"}]}");

    json_t *summary = stress(1, "%s " ON_SLURM, brief_load(1), url);

    assert_string_equal(findings_of(summary), "unacknowledged:1");
    const json_t *trouble = first_trouble(summary);
    assert_string_equal(json_text(trouble, "points_to"), "request");
    assert_string_equal(json_text(trouble, "sample"), "Not 7: Bad type");
}

TEST(a_denied_cancel_is_no_stop)
{
    const char *url = slurm_with(SLURM_DENIES_STOPS);

    json_t *summary = stress(1, LONG_RUN ON_SLURM "--until 100ms --timeout 2s", url);

    const json_t *trouble = first_trouble(summary);
    assert_string_equal(json_text(trouble, "cause"), "the head took no stop");
    assert_contains(json_text(trouble, "sample"), "permission denied");

    struct said cleaned = shell(1, "headroom stress --clean all --timeout 2s " ON_SLURM, url);
    assert_contains(cleaned.out, "1 did not stop (Access/permission denied)");
}

// Sends one job with these fields, and returns its "PARTITION/CONSTRAINTS" as Slurm got them.
static const char *partition_sent(const char *fields, const char *options)
{
    const char *url = slurm_with(SLURM_WELL);
    const char *workload = text_of("{it: {jobs: [{runtime: 0, %s}]}}", fields);

    stress(0, "head-burst --poll 50ms --workload '%s' " ON_SLURM "%s", workload, url, options);

    json_t *body = parsed(fake_facts().last_submit);
    return text_of("%s/%s", json_text(body, "job.partition"), json_text(body, "job.constraints"));
}

TEST(a_job_goes_to_its_own_partition)
{
    assert_string_equal(partition_sent("cpus: 1", ""), "/");
    assert_string_equal(partition_sent("partition: debug", ""), "debug/");
    assert_string_equal(
        partition_sent("sbatch: -n2 -p debug -C east", "--set cluster.workers.features=east"),
        "debug/east");
    assert_string_equal(partition_sent("constraint: east", "--set cluster.workers.features=east"),
                        "/east");
    assert_string_equal(partition_sent("partition: gpu", "--field partition=debug"), "debug/");
}

TEST(a_tokens_expiry_is_read_without_its_key)
{
    // The claims are {"sun":"...","exp":1798577346}, with a name whose code has the digits that
    // only base64url has.
    assert_int_equal(token_expiry_of("e30.eyJzdW4iOiI_Pz8-Pj4iLCJleHAiOjE3OTg1NzczNDZ9.c2ln"),
                     1798577346 * SECOND);
    assert_int_equal(token_expiry_of("e30.e30.c2ln"), NEVER);
    assert_int_equal(token_expiry_of("abc.def.ghi"), NEVER);
    assert_int_equal(token_expiry_of("open-sesame"), NEVER);
    assert_int_equal(token_expiry_of(".."), NEVER);
}

// Writes the file `token`: an unsigned JWT that expires in so many seconds.
static void write_token(long lifespan)
{
    write_file("claims", text_of("{\"exp\":%ld}", time(NULL) + lifespan));
    const char *base64url = shell(0, "base64 claims | tr +/ -_ | tr -d '=\\n'").out;
    write_file("token", text_of("e30.%s.c2ln\n", base64url));
}

TEST(a_token_that_would_expire_is_refused)
{
    const char *url = slurm_with(SLURM_WELL);
    const char *command = text_of("headroom stress " LONG_RUN ON_SLURM, url);

    // The jobs take 190 s, and clean-up comes on top.
    write_token(200);
    assert_contains(shell(2, "%s --token-file token", command).err, "lifespan=7200");
    assert_contains(shell(2, "%s --header \"X-SLURM-USER-TOKEN: $(cat token)\"", command).err,
                    "expires in");
    shell(2, "%s --token-file token --ramp rate --to 8 --hold 1m", command);
    shell(2, "%s --token-file token --until 1s --start-at %ld", command, time(NULL) + 600);
    assert_contains(shell(0, "%s --token-file token --dry-run", command).err, "will be refused");

    write_token(-60);
    assert_contains(shell(3, "%s --token-file token", command).err, "the token expired");
    assert_int_equal(fake_facts().requests, 0);
}

TEST(a_tokens_expiry_shortens_max_time)
{
    write_token(1800);
    const char *url = slurm_with(SLURM_WELL);

    json_t *summary = stress(0, "%s " ON_SLURM "--token-file token", brief_load(1), url);

    assert_in_range(json_number_at(summary, "max_time"), 1500, 1620);
}

TEST(a_test_ends_while_its_token_is_good)
{
    // The job never starts, so only the token can end the test before patience does.
    write_token(3610);
    const char *url =
        fake_start((struct fake_config){.fault = FAULT_NEVER_STARTS, .slurm_version = 42});

    json_t *summary =
        stress(0, "%s " ON_SLURM "--token-file token --timeout 1h --out out", brief_load(1), url);

    assert_string_equal(json_text(summary, "ending"), "max_time");
    assert_contains(read_file("out/report.html"), "before the token expires");
    assert_int_equal(fake_facts().live, 0);
}

TEST(a_dry_run_shows_the_newest_api)
{
    const char *url = slurm_with(SLURM_WELL);

    struct said said = shell(0, "headroom stress %s " ON_SLURM "--dry-run", brief_load(1), url);

    assert_contains(said.out, "/slurm/v0.0.44/job/submit");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FAKED(a_head_that_cannot_serve_is_not_tested),
        FAKED(a_field_that_slurm_ignores_stops_the_test),
        FAKED(a_field_that_slurm_cannot_read_stops_the_test),
        FAKED(a_value_that_slurm_converts_is_one_warning),
        FAKED(a_refused_job_is_no_finding),
        FAKED(a_job_that_was_accepted_and_then_failed_is_a_finding),
        FAKED(a_job_that_ran_though_it_was_refused_is_a_finding),
        FAKED(a_denied_cancel_is_no_stop),
        FAKED(a_job_goes_to_its_own_partition),
        cmocka_unit_test(a_tokens_expiry_is_read_without_its_key),
        FAKED(a_token_that_would_expire_is_refused),
        FAKED(a_tokens_expiry_shortens_max_time),
        FAKED(a_test_ends_while_its_token_is_good),
        FAKED(a_dry_run_shows_the_newest_api),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
