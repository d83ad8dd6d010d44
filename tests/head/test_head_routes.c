// The routes of `serve`, over real connections.
#include "tests/support/live.h"

#include <sys/socket.h>
#include <unistd.h>

#include "base/util/array.h"

static const char *message_of(const char *id)
{
    return json_text(live_get(text_of("/api/jobs/%s", id)), "message");
}

TEST(a_job_goes_from_submit_to_delete)
{
    live_start(TWO_NODES);
    assert_string_equal(
        live_expect(
            200, "POST /api/jobs/",
            "{\"entrypoint\": \"touch made\", \"submission_id\": \"a b\", \"priority\": null, "
            "\"entrypoint_num_gpus\": 0.5, \"metadata\": {\"k\": \"Zoë\"}, \"runtime_env\": {}}"),
        "{\"job_id\":\"a b\",\"submission_id\":\"a b\"}");
    json_t *record = live_await("a%20b", "SUCCEEDED");
    const char *const KEYS[] = {"type",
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
                                "driver_exit_code"};
    for (size_t index = 0; index < LENGTH(KEYS); index++)
        assert_non_null(json_object_get(record, KEYS[index]));
    assert_string_equal(json_text(record, "metadata.k"), "Zoë");
    assert_near(json_figure(record, "end_time") - json_figure(record, "run_start_time"), 1000, 0);
    assert_true(
        json_equal(json_object_get(record, "allocation"),
                   parsed("[{\"node\": \"n-0\", \"tasks\": 1, \"devices\": {\"0\": 0.5}}]")));
    assert_contains(json_text(live_get("/api/jobs/a%20b/logs"), "logs"), "runs no command");
    assert_false(file_exists("made"));
    assert_string_equal(live_expect(200, "POST /api/jobs/a%20b/stop", ""), "{\"stopped\":false}");
    assert_string_equal(live_expect(200, "DELETE /api/jobs/a%20b", ""), "{\"deleted\":true}");
    live_expect(404, "GET /api/jobs/a%20b", "");
    assert_contains(live_expect(200, "POST /api/jobs/", "{\"entrypoint\": \"\"}"), "raysubmit_");
}

TEST(waiting_jobs_say_why_and_never_run_once_stopped)
{
    live_start(TWO_NODES "--policy fcfs");
    live_submit("a", "inf", "{'tasks': 2, 'nodes': 2, 'gpus': 1}");
    live_submit("whole", "1", "{'gpus': 2}");
    live_submit("wide", "1", "{'tasks': 3, 'gpus': 1}");
    live_submit("small", "inf", "{'gpus': 1}");
    live_submit("never", "1", "{'gpus': 3}");
    assert_contains(message_of("whole"), "scattered");
    assert_contains(message_of("wide"), "needs 3 GPUs, and the cluster has 2 free");
    assert_contains(message_of("small"), "its turn");
    assert_contains(message_of("never"), "3 GPUs");
    live_expect(409, "DELETE /api/jobs/a", "");
    live_expect(200, "POST /api/jobs/wide/stop", "");
    live_expect(200, "POST /api/jobs/whole/stop", "");
    live_expect(200, "POST /api/jobs/a/stop", "");
    assert_string_equal(live_statuses(""),
                        "a:STOPPED whole:STOPPED wide:STOPPED small:RUNNING never:FAILED");
    assert_true(json_is_null(json_object_get(live_get("/api/jobs/wide"), "run_start_time")));
}

TEST(the_message_names_what_the_nodes_lack)
{
    live_start(TWO_NODES);
    live_submit("a", "inf",
                "{'tasks': 2, 'nodes': 2, 'cpus': 5, 'memory': '5G', 'resources': {'key': 1}}");
    const char *const CASES[][2] = {{"{'memory': '4G'}", "Waiting for memory"},
                                    {"{'resources': {'key': 1}}", "custom resources"},
                                    {"{'gpus': 1, 'cpus': 4}", "too few CPUs"},
                                    {"{'cpus': 4}", "CPUs together"},
                                    {"{'gpus': 1, 'cpus': 7}", "too few CPUs left"}};
    for (size_t index = 0; index < LENGTH(CASES); index++) {
        live_submit(text_of("%zu", index), "1", CASES[index][0]);
        assert_contains(message_of(text_of("%zu", index)), CASES[index][1]);
    }
}

TEST(rays_fields_ask_for_resources_and_ours_override_them)
{
    const char *const CASES[][2] = {
        {"\"entrypoint_num_cpus\": 8.5", "FAILED"},
        {"\"entrypoint_memory\": 8589934593", "FAILED"},
        {"\"entrypoint_memory\": 8589934592", "RUNNING"},
        {"\"entrypoint_resources\": {\"key\": 2}", "FAILED"},
        {"\"entrypoint_resources\": {\"key\": 1, \"other\": 0}", "RUNNING"},
        {"\"entrypoint_label_selector\": {\"zone\": \"!a\"}", "FAILED"},
        {"\"entrypoint_label_selector\": {\"zone\": \"in(a,b)\"}", "RUNNING"},
        {"\"entrypoint_num_gpus\": 9, \"metadata\": {\"headroom.job\": \"{\\\"gpus\\\": 1}\"}",
         "RUNNING"},
    };
    live_start(TWO_NODES);
    for (size_t index = 0; index < LENGTH(CASES); index++) {
        live_expect(200, "POST /api/jobs/",
                    text_of("{\"entrypoint\": \"sleep 1h\", \"job_id\": \"%zu\", %s}", index,
                            CASES[index][0]));
        assert_string_equal(json_text(live_get(text_of("/api/jobs/%zu", index)), "status"),
                            CASES[index][1]);
    }
}

TEST(mistakes_get_their_cause)
{
    const char *const BODIES[][2] = {
        {"", "JSON object"},
        {"[]", "JSON object"},
        {"{\"entry", "JSON object"},
        {"{}", "entrypoint is missing"},
        {"{\"entrypoint\": 5}", "must be a string"},
        {"{\"entrypoint\": \"x\", \"entrypoint_num_gpu\": 1}",
         "did you mean 'entrypoint_num_gpus'"},
        {"{\"entrypoint\": \"x\", \"entrypoint_num_gpus\": 1.5}", "entrypoint_num_gpus: "},
        {"{\"entrypoint\": \"x\", \"entrypoint_memory\": -1}", "entrypoint_memory: "},
        {"{\"entrypoint\": \"x\", \"entrypoint_resources\": {\"CPU\": 1}}", "custom resources"},
        {"{\"entrypoint\": \"x\", \"metadata\": {\"a\": 1}}", "object of strings"},
        {"{\"entrypoint\": \"x\", \"runtime_env\": {\"env_vars\": {\"A\": 1}}}", "env_vars"},
        {"{\"entrypoint\": \"x\", \"submission_id\": \"a/b\"}", "slash"},
        {"{\"entrypoint\": \"x\", \"metadata\": {\"headroom.job\": \"[1]\"}}",
         "JSON object of job fields"},
        {"{\"entrypoint\": \"x\", \"metadata\": {\"headroom.job\": \"{\\\"gpu\\\": 1}\"}}",
         "did you mean 'gpus'"},
        {"{\"entrypoint\": \"x\", \"metadata\": {\"headroom.job\": \"{\\\"already_running\\\": "
         "true}\"}}",
         "cannot pass the queue"},
    };
    live_start(TWO_NODES);
    for (size_t index = 0; index < LENGTH(BODIES); index++)
        assert_contains(live_expect(400, "POST /api/jobs/", BODIES[index][0]), BODIES[index][1]);
    live_submit("a", "inf", "{}");
    assert_contains(
        live_expect(409, "POST /api/jobs/", "{\"entrypoint\": \"x\", \"submission_id\": \"a\"}"),
        "already exists");
    const char *const MISSING[] = {"GET /api/jobs",
                                   "GET /api/jobs/a/",
                                   "GET /api/jobs/b",
                                   "POST /api/jobs/b/stop",
                                   "DELETE /api/jobs/b",
                                   "GET /api/jobs/b/logs",
                                   "GET /api/jobs/b/logs/tail"};
    for (size_t index = 0; index < LENGTH(MISSING); index++)
        live_expect(404, MISSING[index], "");
    assert_contains(live_call("PUT /api/jobs/", "", "").headers, "Allow: POST, GET");
    live_expect(400, "GET /api/jobs/a/logs/tail", "");
    assert_string_equal(live_statuses(""), "a:RUNNING");
}

TEST(the_list_is_paged_and_filtered)
{
    live_start(TWO_NODES);
    const char *const IDS[] = {"x1", "y2", "x3", "x4", "y5"};
    for (size_t index = 0; index < LENGTH(IDS); index++)
        live_submit(IDS[index], "inf", index == 4 ? "{'gpus': 3}" : "{'gpus': 2}");
    assert_string_equal(live_statuses("?limit=2"), "x1:RUNNING y2:RUNNING");
    assert_string_equal(live_statuses("?limit=2&after=2"), "x3:PENDING x4:PENDING");
    assert_string_equal(live_statuses("?status=pending,FAILED&offset=1"), "x4:PENDING y5:FAILED");
    assert_string_equal(live_statuses("?prefix=y"), "y2:RUNNING y5:FAILED");
    assert_string_equal(live_statuses("?status=STOPPED"), "");
    assert_contains(live_expect(400, "GET /api/jobs/?status=QUEUED", ""), "PENDING");
    assert_contains(live_expect(400, "GET /api/jobs/?limt=1", ""), "'limit'");
}

TEST(old_jobs_are_dropped_and_counted)
{
    live_start(TWO_NODES "--retain 50ms");
    live_submit("long", "inf", "{'gpus': 1}");
    live_submit("short", "0", "{}");
    for (int tries = 0; tries < 6000 && live_call("GET /api/jobs/short", "", "").status == 200;
         tries++)
        usleep(10000);
    assert_string_equal(live_statuses(""), "long:RUNNING");
    const char *metrics = live_expect(200, "GET /metrics", "");
    assert_contains(metrics,
                    "\nheadroom_jobs{state=\"running\"} 1\nheadroom_jobs{state=\"completed\"} 0\n");
    assert_contains(metrics, "\nheadroom_gpus_allocated 1\n");
    assert_contains(metrics, "\nheadroom_jobs_submitted_total 2\n");
    assert_contains(metrics, "\nheadroom_http_responses_total{code=\"404\"} 1\n");
}

TEST(packages_are_taken_and_remembered)
{
    live_start(TWO_NODES "--max-body 1KiB");
    live_expect(404, "GET /api/packages/gcs/a.zip", "");
    live_expect(200, "PUT /api/packages/gcs/a.zip", text_of("%100000s", "PK"));
    live_expect(200, "GET /api/packages/gcs/a.zip", "");
}

static int open_tail(const char *id)
{
    int socket = live_connect();
    // The key and its answer are the example of RFC 6455.
    live_send(
        socket,
        text_of("GET /api/jobs/%s/logs/tail HTTP/1.1\r\nHost: localhost\r\nUpgrade: "
                "websocket\r\nConnection: Upgrade\r\n"
                "Sec-WebSocket-Key: dGhlIHNhbXBsZSBub25jZQ==\r\nSec-WebSocket-Version: 13\r\n\r\n",
                id));
    char headers[1000] = "";
    for (size_t size = 0; !strstr(headers, "\r\n\r\n"); size++)
        require(size + 1 < sizeof headers && read(socket, headers + size, 1) == 1,
                "no handshake: %s", headers);
    assert_contains(headers, "s3pPLMBiTxaQ9kYGzzhZRbK+xOo=");
    return socket;
}

static const char *next_frame(int socket, int opcode)
{
    unsigned char head[4] = {0};
    char payload[1000] = "";
    assert_int_equal(recv(socket, head, 2, MSG_WAITALL), 2);
    assert_int_equal(head[0], 0x80 | opcode);
    size_t size = head[1] == 126 && recv(socket, head + 2, 2, MSG_WAITALL) == 2
                      ? head[2] << 8 | head[3]
                      : head[1];
    assert_true(size < sizeof payload && recv(socket, payload, size, MSG_WAITALL) == (ssize_t)size);
    return text_of("%s", payload);
}

TEST(the_tail_follows_a_job_and_closes_in_form)
{
    enum { TEXT = 1, CLOSE = 8, PONG = 10 };
    live_start(TWO_NODES);
    live_submit("a", "inf", "{'tasks': 4, 'gpus': 1}");
    live_submit("b", "inf", "{'gpus': 1}");
    close(open_tail("b"));
    int tail = open_tail("b");
    const char *log = next_frame(tail, TEXT);
    live_send(tail, "\x89\x81\x01\x01\x01\x01`"); // a masked ping of "a"
    assert_string_equal(next_frame(tail, PONG), "a");
    live_expect(200, "POST /api/jobs/a/stop", "");
    log = text_of("%s%s", log, next_frame(tail, TEXT));
    live_expect(200, "POST /api/jobs/b/stop", "");
    log = text_of("%s%s", log, next_frame(tail, TEXT));
    assert_string_equal(log, json_text(live_get("/api/jobs/b/logs"), "logs"));
    assert_string_equal(next_frame(tail, CLOSE), "\x03\xe8");
    live_send(tail, "\x88\x80\x01\x01\x01\x01");
    assert_string_equal(live_receive(tail).headers, "");

    live_submit("c", "inf", "{}");
    next_frame(tail = open_tail("c"), TEXT);
    live_stop();
    assert_string_equal(next_frame(tail, CLOSE), "\x03\xe9");
    close(tail);
}

// The live jobs' own submit times are replayed through `run`.
TEST(it_schedules_as_the_simulator_does)
{
    const char *const JOBS[] = {"'tasks': 3, 'gpus': 1, 'runtime': 1000, 'limit': 2000",
                                "'tasks': 2, 'gpus': 2, 'runtime': 300, 'limit': 200",
                                "'gpus': 1, 'runtime': 130, 'limit': 5000",
                                "'gpus': 0.5, 'runtime': 170, 'limit': 190",
                                "'gpus': 2, 'runtime': 90, 'limit': 110",
                                "'tasks': 8, 'gpus': 0.5, 'runtime': 50, 'limit': 9000"};
    live_start(TWO_NODES "--speed 1000");
    for (size_t index = 0; index < LENGTH(JOBS); index++)
        live_submit(text_of("%zu", index), "1", text_of("{%s}", JOBS[index]));
    json_t *records[LENGTH(JOBS)];
    const char *listed = "";
    for (size_t index = 0; index < LENGTH(JOBS); index++) {
        records[index] = live_await(text_of("%zu", index), index == 1 ? "FAILED" : "SUCCEEDED");
        listed = text_of("%s{submit: %.0f, %s},", listed,
                         json_figure(records[index], "start_time") -
                             json_figure(records[0], "start_time"),
                         JOBS[index]);
    }
    shell(0, "headroom run " TWO_NODES "--workload \"{w: {jobs: [%s]}}\" --out out --no-report",
          listed);
    char *ends = (char *)shell(0, "tail -n +2 out/jobs.csv | cut -d, -f6").out;
    for (size_t index = 0; index < LENGTH(JOBS); index++)
        assert_near(json_figure(records[index], "end_time") - json_figure(records[0], "start_time"),
                    strtod(ends, &ends), 0);
}

TEST(a_higher_priority_evicts_and_a_quota_holds_back)
{
    live_start(TWO_NODES "--policy '{order: priority, preempt: {}, quotas: {b: {jobs: 1}}}'");
    live_submit("low", "1000", "{'tasks': 2, 'gpus': 2, 'user': 'a'}");
    live_await("low", "RUNNING");
    live_submit("high", "1000", "{'gpus': 1, 'user': 'b', 'priority': 1}");
    live_await("high", "RUNNING");
    live_submit("held", "1000", "{'gpus': 1, 'user': 'b', 'priority': 1}");
    live_submit("group", "1000",
                "{'bundles': [{'CPU': 1}, {'CPU': 2}], 'user': 'c', 'priority': 1}");
    live_await("group", "RUNNING");
    assert_string_equal(live_statuses(""), "low:PENDING high:RUNNING held:PENDING group:RUNNING");
    live_expect(200, "POST /api/jobs/held/stop", "");
    live_expect(200, "POST /api/jobs/high/stop", "");
    live_await("low", "RUNNING");
    live_stop();
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        LIVE(a_job_goes_from_submit_to_delete),
        LIVE(waiting_jobs_say_why_and_never_run_once_stopped),
        LIVE(the_message_names_what_the_nodes_lack),
        LIVE(rays_fields_ask_for_resources_and_ours_override_them),
        LIVE(mistakes_get_their_cause),
        LIVE(the_list_is_paged_and_filtered),
        LIVE(old_jobs_are_dropped_and_counted),
        LIVE(packages_are_taken_and_remembered),
        LIVE(the_tail_follows_a_job_and_closes_in_form),
        LIVE(it_schedules_as_the_simulator_does),
        LIVE(a_higher_priority_evicts_and_a_quota_holds_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
