// The guards of `serve`, and how it behaves at its limits.
#include "tests/support/live.h"

#include <signal.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/util/array.h"

static const char SMALL_JOB[] = "{\"entrypoint\": \"sleep 1h\"}";

TEST(every_request_needs_the_token)
{
    write_file("token", "open-sesame\n");
    live_start(TWO_NODES "--token-file token");
    const struct {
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
    for (size_t index = 0; index < LENGTH(CASES); index++) {
        assert_int_equal(live_call("GET /metrics", CASES[index].headers, "").status,
                         CASES[index].status);
        assert_int_equal(live_call("POST /api/jobs/", CASES[index].headers, SMALL_JOB).status,
                         CASES[index].status);
    }
}

TEST(it_refuses_to_start_unguarded)
{
    const char *const CASES[][2] = {
        {"--listen 0.0.0.0:0", "needs a token"},
        {"--listen '[::]:0'", "needs a token"},
        {"--listen 8265", "HOST:PORT"},
        {"--token-file /dev/null", "one word"},
        {"--speed 0", "--speed: "},
        {"--max-body 5", "--max-body: "},
        {"--cluster null", "no cluster"},
    };
    for (size_t index = 0; index < LENGTH(CASES); index++)
        assert_contains(
            shell(2, "timeout 60 headroom serve burst --listen 127.0.0.1:0 %s", CASES[index][0])
                .err,
            CASES[index][1]);
}

TEST(a_browser_may_only_read)
{
    const char *const MARKS[] = {"User-Agent: Mozilla/5.0\r\n",
                                 "Host: localhost\r\nOrigin: http://localhost\r\n",
                                 "Referer: a\r\n", "Sec-Fetch-Mode: cors\r\n"};
    live_start(TWO_NODES);
    for (size_t index = 0; index < LENGTH(MARKS); index++) {
        assert_int_equal(live_call("POST /api/jobs/", MARKS[index], SMALL_JOB).status, 405);
        assert_string_equal(live_call("GET /api/jobs/", MARKS[index], "").body, "[]");
    }
}

TEST(too_large_a_body_gets_413)
{
    live_start(TWO_NODES "--max-body 1KiB");
    live_expect(200, "POST /api/jobs/", text_of("%1024s", SMALL_JOB));
    live_expect(413, "POST /api/jobs/", text_of("%1025s", SMALL_JOB));
    live_expect(413, "POST /api/jobs/", text_of("%5000000s", SMALL_JOB));
    const char *const RAW[] = {
        text_of("Transfer-Encoding: chunked\r\n\r\n800\r\n%2048s\r\n0\r\n\r\n", SMALL_JOB),
        "Content-Length: 99999999999\r\n\r\n",
        "Expect: 100-continue\r\nContent-Length: 2000\r\n\r\n"};
    for (size_t index = 0; index < LENGTH(RAW); index++) {
        int socket = live_connect();
        live_send(socket,
                  text_of("POST /api/jobs/ HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n%s",
                          RAW[index]));
        assert_int_equal(live_receive(socket).status, 413);
    }
}

TEST(too_many_jobs_get_429)
{
    live_start(TWO_NODES "--max-jobs 2");
    live_submit("a", "inf", "{'tasks': 4, 'gpus': 1}");
    live_submit("b", "inf", "{'gpus': 1}");
    struct reply refusal = live_call("POST /api/jobs/", "", SMALL_JOB);
    assert_int_equal(refusal.status, 429);
    assert_contains(refusal.headers, "Retry-After");
    live_expect(200, "POST /api/jobs/b/stop", "");
    live_expect(200, "POST /api/jobs/", SMALL_JOB);
}

// A client can see its connection end a turn before the server gives up its place.
static void expect_room_soon(void)
{
    for (int tries = 0; live_call("GET /api/version", "", "").status != 200; tries++, usleep(10000))
        require(tries < 1000, "the server still has no room");
}

TEST(too_many_connections_get_503_until_idle_ones_are_closed)
{
    live_start(TWO_NODES "--max-connections 2 --idle 2s");
    int idle[] = {live_connect(), live_connect()};
    live_send(idle[1], "GET /api/vers");
    struct reply refusal = live_call("GET /api/version", "", "");
    assert_int_equal(refusal.status, 503);
    assert_contains(refusal.headers, "Retry-After");
    assert_int_equal(live_receive(idle[0]).status, 0);
    assert_int_equal(live_receive(idle[1]).status, 0);
    expect_room_soon();
}

TEST(a_client_that_hangs_up_half_way_frees_its_place)
{
    pid_t server = live_start(TWO_NODES "--max-connections 1 --idle 1h");
    kill(server, SIGSTOP);
    int socket = live_connect();
    live_send(socket, "POST /api/jobs/ HTTP/1.1\r\nHost: localhost\r\nContent-Length: 99\r\n\r\n{");
    shutdown(socket, SHUT_WR);
    kill(server, SIGCONT);
    assert_int_equal(live_receive(socket).status, 0);
    expect_room_soon();
}

TEST(requests_that_came_before_sigterm_are_answered)
{
    enum { CLIENTS = 100 };
    pid_t server = live_start(TWO_NODES);
    int sockets[CLIENTS];
    kill(server, SIGSTOP);
    for (int client = 0; client < CLIENTS; client++)
        live_send(sockets[client] = live_connect(), request_of("POST /api/jobs/", "", SMALL_JOB));
    kill(server, SIGTERM);
    kill(server, SIGCONT);
    for (int client = 0; client < CLIENTS; client++)
        assert_int_equal(live_receive(sockets[client]).status, 200);
}

// The list is far larger than the sockets' buffers, and nobody reads it until the others are done.
TEST(a_stalled_reader_holds_up_nobody)
{
    enum { JOBS = 100 };
    live_start(TWO_NODES);
    for (int job = 0; job < JOBS; job++)
        live_expect(
            200, "POST /api/jobs/",
            text_of("{\"submission_id\": \"%d\", \"entrypoint\": \"sleep 1h%300000s\"}", job, ""));
    int reader = live_connect();
    live_send(reader, request_of("GET /api/jobs/", "", ""));
    live_expect(200, "GET /api/version", "");
    live_expect(200, "POST /api/jobs/", SMALL_JOB);
    live_expect(200, "POST /api/jobs/99/stop", "");
    live_expect(200, "DELETE /api/jobs/99", "");
    assert_int_equal(json_array_size(parsed(live_receive(reader).body)), JOBS - 1);

    live_send(reader = live_connect(), request_of("GET /api/jobs/", "", ""));
    live_expect(200, "GET /api/version", "");
    live_stop();
    close(reader);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        LIVE(every_request_needs_the_token),
        LIVE(it_refuses_to_start_unguarded),
        LIVE(a_browser_may_only_read),
        LIVE(too_large_a_body_gets_413),
        LIVE(too_many_jobs_get_429),
        LIVE(too_many_connections_get_503_until_idle_ones_are_closed),
        LIVE(a_client_that_hangs_up_half_way_frees_its_place),
        LIVE(requests_that_came_before_sigterm_are_answered),
        LIVE(a_stalled_reader_holds_up_nobody),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
