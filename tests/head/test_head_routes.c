// The routes of `serve`, over real connections: what they take, and what they answer.
#include "tests/support/live.h"

#include "base/util/array.h"

// Returns JSON that was written with ' for ".
static const char *json(const char *text)
{
    if (!strchr(text, '\''))
        return text;
    return replaced(text, "'", "\"");
}

static const char *submit_expecting(int status, const char *body)
{
    return live_expect(status, "POST /api/jobs/", json(body));
}

// Its id needs escaping in a path. Its command is no `sleep`, so it runs for the default second.
static const char TOUCH_JOB[] = "{'entrypoint': 'touch made',"
                                " 'submission_id': 'a b',"
                                " 'priority': null,"
                                " 'entrypoint_num_gpus': 0.5,"
                                " 'metadata': {'k': 'Zoë'},"
                                " 'runtime_env': {}}";

static void expect_rays_keys(const json_t *record)
{
    static const char *const KEYS[] = {
        "type",
        "job_id",
        "submission_id",
        "driver_info",
        "status",
        "entrypoint",
        "message",
        "error_type",
        "start_time",
        "end_time",
        "metadata",
        "runtime_env",
        "driver_agent_http_address",
        "driver_node_id",
        "driver_exit_code",
    };
    for (size_t index = 0; index < LENGTH(KEYS); index++)
        require(json_object_get(record, KEYS[index]), "the record has no %s", KEYS[index]);
}

TEST(a_job_goes_from_submit_to_delete)
{
    live_start(TWO_NODES);

    const char *accepted = submit_expecting(200, TOUCH_JOB);
    assert_string_equal(accepted, json("{'job_id':'a b','submission_id':'a b'}"));

    json_t *record = live_await("a%20b", "SUCCEEDED");
    double run_ms = json_number_at(record, "end_time") - json_number_at(record, "run_start_time");
    json_t *allocation = parsed(json("[{'node': 'n-0', 'tasks': 1, 'devices': {'0': 0.5}}]"));
    expect_rays_keys(record);
    assert_string_equal(json_text(record, "metadata.k"), "Zoë");
    assert_near(run_ms, 1000, 0);
    assert_true(json_equal(json_object_get(record, "allocation"), allocation));

    const char *log = json_text(live_get("/api/jobs/a%20b/logs"), "logs");
    assert_contains(log, "runs no command");
    assert_false(file_exists("made"));

    const char *stopped = live_expect(200, "POST /api/jobs/a%20b/stop", "");
    assert_string_equal(stopped, json("{'stopped':false}"));

    const char *deleted = live_expect(200, "DELETE /api/jobs/a%20b", "");
    assert_string_equal(deleted, json("{'deleted':true}"));
    live_expect(404, "GET /api/jobs/a%20b", "");
}

TEST(a_job_without_an_id_is_given_one)
{
    live_start(TWO_NODES);

    const char *accepted = submit_expecting(200, "{'entrypoint': ''}");

    assert_contains(accepted, "raysubmit_");
}

TEST(rays_fields_ask_for_resources_and_ours_override_them)
{
    // A node has 8 CPUs, 2 GPUs, 8 GiB (8589934592 bytes), one `key`, and the label zone=a.
    static const struct {
        const char *members;
        const char *status;
    } CASES[] = {
        {"'entrypoint_num_cpus': 8.5", "FAILED"},
        {"'entrypoint_memory': 8589934593", "FAILED"},
        {"'entrypoint_memory': 8589934592", "RUNNING"},
        {"'entrypoint_resources': {'key': 2}", "FAILED"},
        {"'entrypoint_resources': {'key': 1, 'other': 0}", "RUNNING"},
        {"'entrypoint_label_selector': {'zone': '!a'}", "FAILED"},
        {"'entrypoint_label_selector': {'zone': 'in(a,b)'}", "RUNNING"},
        {"'entrypoint_num_gpus': 9, 'metadata': {'headroom.job': '{\\'gpus\\': 1}'}", "RUNNING"},
    };
    live_start(TWO_NODES);

    for (size_t index = 0; index < LENGTH(CASES); index++) {
        const char *id = text_of("%zu", index);
        const char *members = CASES[index].members;
        submit_expecting(200,
                         text_of("{'entrypoint': 'sleep 1h', 'job_id': '%s', %s}", id, members));
        assert_string_equal(json_text(live_record(id), "status"), CASES[index].status);
    }
}

TEST(a_bad_submit_gets_400_and_its_cause)
{
    static const struct {
        const char *body;
        const char *cause;
    } CASES[] = {
        {"", "JSON object"},
        {"[]", "JSON object"},
        {"{'entry", "JSON object"},
        {"{}", "entrypoint is missing"},
        {"{'entrypoint': 5}", "must be a string"},
        {"{'entrypoint': 'x', 'entrypoint_num_gpu': 1}", "did you mean 'entrypoint_num_gpus'"},
        {"{'entrypoint': 'x', 'entrypoint_num_gpus': 1.5}", "entrypoint_num_gpus: "},
        {"{'entrypoint': 'x', 'entrypoint_memory': -1}", "entrypoint_memory: "},
        {"{'entrypoint': 'x', 'entrypoint_resources': {'CPU': 1}}", "custom resources"},
        {"{'entrypoint': 'x', 'metadata': {'a': 1}}", "object of strings"},
        {"{'entrypoint': 'x', 'runtime_env': {'env_vars': {'A': 1}}}", "env_vars"},
        {"{'entrypoint': 'x', 'submission_id': 'a/b'}", "slash"},
        {"{'entrypoint': 'x', 'metadata': {'headroom.job': '[1]'}}", "JSON object of job fields"},
        {"{'entrypoint': 'x', 'metadata': {'headroom.job': '{\\'gpu\\': 1}'}}",
         "did you mean 'gpus'"},
        {"{'entrypoint': 'x', 'metadata': {'headroom.job': '{\\'already_running\\': true}'}}",
         "cannot pass the queue"},
        {"{'entrypoint': 'x', 'metadata': {'headroom.job': '{\\'prior_age\\': 600}'}}",
         "cannot pass the queue"},
    };
    live_start(TWO_NODES);

    for (size_t index = 0; index < LENGTH(CASES); index++) {
        const char *refusal = submit_expecting(400, CASES[index].body);
        assert_contains(refusal, CASES[index].cause);
    }
    assert_string_equal(live_statuses(""), "");
}

TEST(an_id_that_is_taken_gets_409)
{
    live_start(TWO_NODES);
    live_submit("a", "inf", "{}");

    const char *refusal = submit_expecting(409, "{'entrypoint': 'x', 'submission_id': 'a'}");

    assert_contains(refusal, "already exists");
    assert_string_equal(live_statuses(""), "a:RUNNING");
}

TEST(a_job_that_has_not_finished_cannot_be_deleted)
{
    live_start(TWO_NODES);
    live_submit("a", "inf", "{}");

    live_expect(409, "DELETE /api/jobs/a", "");

    assert_string_equal(live_statuses(""), "a:RUNNING");
}

TEST(an_unknown_path_or_job_gets_404)
{
    static const char *const TARGETS[] = {
        "GET /api/jobs",      "GET /api/jobs/a/",     "GET /api/jobs/b",
        "GET /api/jobs/*",    "POST /api/jobs//stop", "POST /api/jobs/b/stop",
        "DELETE /api/jobs/b", "GET /api/jobs/b/logs", "GET /api/jobs/b/logs/tail",
    };
    live_start(TWO_NODES);
    live_submit("a", "inf", "{}");

    for (size_t index = 0; index < LENGTH(TARGETS); index++)
        live_expect(404, TARGETS[index], "");
    assert_string_equal(live_statuses(""), "a:RUNNING");
}

TEST(a_name_in_a_path_has_at_most_512_bytes)
{
    live_start(TWO_NODES);

    live_expect(200, text_of("PUT /api/packages/gcs/%0512d", 0), "");
    live_expect(404, text_of("PUT /api/packages/gcs/%0513d", 0), "");
}

TEST(a_wrong_method_is_told_the_right_ones)
{
    live_start(TWO_NODES);

    struct reply refusal = live_call("PUT /api/jobs/", "", "");

    assert_int_equal(refusal.status, 405);
    assert_contains(refusal.headers, "Allow: POST, GET");
}

// The first two jobs fill the cluster, and no node can run the last. They get the sequences 1 to 5.
static void start_with_five_jobs(void)
{
    live_start(TWO_NODES);
    live_submit("x1", "inf", "{'gpus': 2}");
    live_submit("y2", "inf", "{'gpus': 2}");
    live_submit("x3", "inf", "{'gpus': 2}");
    live_submit("x4", "inf", "{'gpus': 2}");
    live_submit("y5", "inf", "{'gpus': 3}");
}

TEST(the_list_is_paged_and_filtered)
{
    start_with_five_jobs();

    assert_string_equal(live_statuses("?limit=2"), "x1:RUNNING y2:RUNNING");
    assert_string_equal(live_statuses("?limit=2&after=2"), "x3:PENDING x4:PENDING");
    assert_string_equal(live_statuses("?status=pending,FAILED&offset=1"), "x4:PENDING y5:FAILED");
    assert_string_equal(live_statuses("?prefix=y"), "y2:RUNNING y5:FAILED");
    assert_string_equal(live_statuses("?status=STOPPED"), "");
}

TEST(a_bad_parameter_of_the_list_is_told_the_good_ones)
{
    start_with_five_jobs();

    const char *bad_value = live_expect(400, "GET /api/jobs/?status=QUEUED", "");
    const char *bad_name = live_expect(400, "GET /api/jobs/?limt=1", "");

    assert_contains(bad_value, "PENDING");
    assert_contains(bad_name, "'limit'");
}

TEST(old_jobs_are_dropped_and_counted)
{
    live_start(TWO_NODES "--retain 50ms");
    live_submit("long", "inf", "{'gpus': 1}");
    live_submit("short", "0", "{}");

    live_await_reply(404, "GET /api/jobs/short");

    assert_string_equal(live_statuses(""), "long:RUNNING");
    const char *metrics = live_expect(200, "GET /metrics", "");
    assert_contains(metrics, "\nheadroom_jobs{state=\"running\"} 1\n");
    assert_contains(metrics, "\nheadroom_jobs{state=\"completed\"} 0\n");
    assert_contains(metrics, "\nheadroom_gpus_allocated 1\n");
    assert_contains(metrics, "\nheadroom_jobs_submitted_total 2\n");
    assert_contains(metrics, "\nheadroom_http_responses_total{code=\"404\"} 1\n");
}

TEST(a_package_may_be_over_the_body_limit_and_is_remembered)
{
    live_start(TWO_NODES "--max-body 1KiB");
    live_expect(404, "GET /api/packages/gcs/a.zip", "");

    live_expect(200, "PUT /api/packages/gcs/a.zip", text_of("%100000s", "PK"));

    live_expect(200, "GET /api/packages/gcs/a.zip", "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        LIVE(a_job_goes_from_submit_to_delete),
        LIVE(a_job_without_an_id_is_given_one),
        LIVE(rays_fields_ask_for_resources_and_ours_override_them),
        LIVE(a_bad_submit_gets_400_and_its_cause),
        LIVE(an_id_that_is_taken_gets_409),
        LIVE(a_job_that_has_not_finished_cannot_be_deleted),
        LIVE(an_unknown_path_or_job_gets_404),
        LIVE(a_name_in_a_path_has_at_most_512_bytes),
        LIVE(a_wrong_method_is_told_the_right_ones),
        LIVE(the_list_is_paged_and_filtered),
        LIVE(a_bad_parameter_of_the_list_is_told_the_good_ones),
        LIVE(old_jobs_are_dropped_and_counted),
        LIVE(a_package_may_be_over_the_body_limit_and_is_remembered),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
