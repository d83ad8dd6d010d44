// Whom a head answers: the token, browsers, and the Host and Origin headers. Every request here
// goes to the test's own server.
#include "tests/support/live.h"

#include "base/util/array.h"

static const char SMALL_JOB[] = "{\"entrypoint\": \"sleep 1h\"}";

// Its record has the word "hush", which no refused request may learn.
static const char SECRET_JOB[] = "{\"entrypoint\": \"sleep 1h\", \"submission_id\": \"a\", "
                                 "\"runtime_env\": {\"env_vars\": {\"KEY\": \"hush\"}}}";

static const char *const ROUTES[] = {"GET /api/jobs/", "GET /api/jobs/a",   "GET /api/jobs/a/logs",
                                     "GET /metrics",   "HEAD /api/version", "GET /nowhere"};

static void expect_refused(const char *headers)
{
    for (size_t index = 0; index < LENGTH(ROUTES); index++) {
        struct reply reply = live_call(ROUTES[index], headers, "");
        require(reply.status == 403, "%s with %s gave %d", ROUTES[index], headers, reply.status);
        assert_lacks(reply.body, "hush");
    }

    int socket = live_connect();
    live_send(socket, text_of("GET /api/jobs/a/logs/tail HTTP/1.1\r\n"
                              "%s"
                              "Upgrade: websocket\r\n"
                              "Connection: Upgrade, close\r\n"
                              "Sec-WebSocket-Version: 13\r\n"
                              "Sec-WebSocket-Key: dGhlIHNhbXBsZSBub25jZQ==\r\n\r\n",
                              headers));
    assert_int_equal(live_receive(socket).status, 403);
}

static void expect_answered(const char *headers)
{
    struct reply reply = live_call("GET /api/jobs/a", headers, "");
    require(reply.status == 200, "%s gave %d", headers, reply.status);
    assert_contains(reply.body, "hush");
}

TEST(without_a_token_the_host_must_be_this_machine)
{
    const char *const LOCAL[] = {"localhost",      "LocalHost:9000", "localhost.:1",
                                 "head.localhost", "127.0.0.1:8265", "127.8.9.1",
                                 "[::1]:8265",     "[::ffff:7f00:1]"};
    const char *const FOREIGN[] = {
        "elsewhere.example:8265",        "localhost.example", "127.0.0.1.example", "notlocalhost",
        "localhost:1@elsewhere.example", "192.0.2.1",         "[2001:db8::1]",     "[::1].example"};
    live_start(TWO_NODES);
    live_expect(200, "POST /api/jobs/", SECRET_JOB);

    for (size_t index = 0; index < LENGTH(LOCAL); index++)
        expect_answered(text_of("Host: %s\r\n", LOCAL[index]));
    for (size_t index = 0; index < LENGTH(FOREIGN); index++)
        expect_refused(text_of("Host: %s\r\n", FOREIGN[index]));

    struct reply stop = live_call("POST /api/jobs/a/stop", "Host: elsewhere.example\r\n", "");
    assert_contains(stop.body, "--token-file");
    assert_string_equal(live_statuses(""), "a:RUNNING");
}

TEST(without_a_token_the_origin_must_be_this_machine)
{
    const char *const FOREIGN[] = {"http://elsewhere.example", "null", "http://192.0.2.1:8265",
                                   "http://localhost:8265.example"};
    live_start(TWO_NODES);
    live_expect(200, "POST /api/jobs/", SECRET_JOB);

    expect_answered("Host: localhost:8265\r\nOrigin: http://localhost:8265\r\n");
    expect_answered("Host: 127.0.0.1:8265\r\nOrigin: https://localhost:3000\r\n");
    for (size_t index = 0; index < LENGTH(FOREIGN); index++)
        expect_refused(text_of("Host: localhost:8265\r\nOrigin: %s\r\n", FOREIGN[index]));
}

TEST(with_a_token_any_name_will_do)
{
    write_file("token", "open-sesame\n");
    live_start(TWO_NODES "--token-file token");
    const char *bearer = "Authorization: Bearer open-sesame\r\n"
                         "Host: head.example\r\n";

    assert_int_equal(live_call("POST /api/jobs/", bearer, SECRET_JOB).status, 200);
    expect_answered(text_of("%sOrigin: https://portal.example\r\n", bearer));
    assert_int_equal(live_call("GET /api/jobs/a", "Host: localhost\r\n", "").status, 401);
}

TEST(every_request_needs_the_token)
{
    static const struct {
        const char *headers;
        int status;
    } CASES[] = {
        {"", 401},
        {"Authorization: Bearer open\r\n", 403},
        {"Authorization: Bearer open-sesame!\r\n", 403},
        {"Authorization: open-sesame\r\n", 403},
        {"Authorization: Bearer open-sesame\r\n", 200},
        {"Authorization: Basic eA==\r\nX-Ray-Authorization: Bearer open-sesame\r\n", 200},
    };
    write_file("token", "open-sesame\n");
    live_start(TWO_NODES "--token-file token");

    for (size_t index = 0; index < LENGTH(CASES); index++) {
        struct reply reading = live_call("GET /metrics", CASES[index].headers, "");
        struct reply submit = live_call("POST /api/jobs/", CASES[index].headers, SMALL_JOB);
        assert_int_equal(reading.status, CASES[index].status);
        assert_int_equal(submit.status, CASES[index].status);
    }
}

TEST(a_browser_may_only_read)
{
    static const char *const BROWSER_HEADERS[] = {
        "User-Agent: Mozilla/5.0\r\n",
        "Host: localhost\r\nOrigin: http://localhost\r\n",
        "Referer: a\r\n",
        "Sec-Fetch-Mode: cors\r\n",
    };
    live_start(TWO_NODES);

    for (size_t index = 0; index < LENGTH(BROWSER_HEADERS); index++) {
        struct reply submit = live_call("POST /api/jobs/", BROWSER_HEADERS[index], SMALL_JOB);
        struct reply list = live_call("GET /api/jobs/", BROWSER_HEADERS[index], "");
        assert_int_equal(submit.status, 405);
        assert_string_equal(list.body, "[]");
    }
}

// The timeout ends a server that starts although it should not.
static void expect_no_start(const char *options, const char *cause)
{
    struct said said = shell(2, "timeout 60 headroom serve burst --listen 127.0.0.1:0 %s", options);
    assert_contains(said.err, cause);
}

TEST(it_refuses_to_start_unguarded)
{
    expect_no_start("--listen 0.0.0.0:0", "needs a token");
    expect_no_start("--listen '[::]:0'", "needs a token");
    expect_no_start("--token-file /dev/null", "one word");
}

TEST(it_refuses_to_start_with_a_bad_option)
{
    expect_no_start("--listen 8265", "HOST:PORT");
    expect_no_start("--speed 0", "--speed: ");
    expect_no_start("--max-body 5", "--max-body: ");
    expect_no_start("--cluster null", "no cluster");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        LIVE(without_a_token_the_host_must_be_this_machine),
        LIVE(without_a_token_the_origin_must_be_this_machine),
        LIVE(with_a_token_any_name_will_do),
        LIVE(every_request_needs_the_token),
        LIVE(a_browser_may_only_read),
        LIVE(it_refuses_to_start_unguarded),
        LIVE(it_refuses_to_start_with_a_bad_option),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
