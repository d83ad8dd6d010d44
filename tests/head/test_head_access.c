// Which Host and Origin a head answers. Every request here goes to the test's own server.
#include "tests/support/live.h"

#include "base/util/array.h"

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
    live_send(socket, text_of("GET /api/jobs/a/logs/tail HTTP/1.1\r\n%sUpgrade: websocket\r\n"
                              "Connection: Upgrade, close\r\nSec-WebSocket-Version: 13\r\n"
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
    const char *bearer = "Authorization: Bearer open-sesame\r\nHost: head.example\r\n";
    assert_int_equal(live_call("POST /api/jobs/", bearer, SECRET_JOB).status, 200);
    expect_answered(text_of("%sOrigin: https://portal.example\r\n", bearer));
    assert_int_equal(live_call("GET /api/jobs/a", "Host: localhost\r\n", "").status, 401);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        LIVE(without_a_token_the_host_must_be_this_machine),
        LIVE(without_a_token_the_origin_must_be_this_machine),
        LIVE(with_a_token_any_name_will_do),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
