// How `serve` behaves at its limits, with slow clients, and when it is told to stop.
#include "tests/support/live.h"

#include <signal.h>
#include <sys/socket.h>
#include <unistd.h>

static const char SMALL_JOB[] = "{\"entrypoint\": \"sleep 1h\"}";

// SMALL_JOB, after as many spaces as it takes to have this size.
static const char *job_of_size(int bytes)
{
    return text_of("%*s", bytes, SMALL_JOB);
}

TEST(too_large_a_body_gets_413)
{
    live_start(TWO_NODES "--max-body 1KiB");

    live_expect(200, "POST /api/jobs/", job_of_size(1024));
    live_expect(413, "POST /api/jobs/", job_of_size(1025));
    live_expect(413, "POST /api/jobs/", job_of_size(5000000));
}

// Sends the first headers of a submit and then `rest`, and returns the reply's status.
static int status_of_submit(const char *rest)
{
    int socket = live_connect();
    live_send(socket, text_of("POST /api/jobs/ HTTP/1.1\r\n"
                              "Host: localhost\r\n"
                              "Connection: close\r\n"
                              "%s",
                              rest));
    return live_receive(socket).status;
}

TEST(too_large_a_chunked_body_gets_413)
{
    live_start(TWO_NODES "--max-body 1KiB");

    // A chunk's size is hexadecimal.
    int status = status_of_submit(text_of("Transfer-Encoding: chunked\r\n"
                                          "\r\n"
                                          "800\r\n"
                                          "%s\r\n"
                                          "0\r\n"
                                          "\r\n",
                                          job_of_size(0x800)));

    assert_int_equal(status, 413);
}

TEST(a_body_is_refused_unsent_if_it_is_huge_or_the_client_asks_first)
{
    live_start(TWO_NODES "--max-body 1KiB");

    int huge = status_of_submit("Content-Length: 99999999999\r\n"
                                "\r\n");
    int asked = status_of_submit("Expect: 100-continue\r\n"
                                 "Content-Length: 2000\r\n"
                                 "\r\n");

    assert_int_equal(huge, 413);
    assert_int_equal(asked, 413);
}

TEST(too_many_jobs_get_429_until_one_ends)
{
    live_start(TWO_NODES "--max-jobs 2");
    live_submit("a", "inf", ALL_GPUS);
    live_submit("b", "inf", "{'gpus': 1}");

    struct reply refusal = live_call("POST /api/jobs/", "", SMALL_JOB);
    assert_int_equal(refusal.status, 429);
    assert_contains(refusal.headers, "Retry-After");

    live_expect(200, "POST /api/jobs/b/stop", "");
    live_expect(200, "POST /api/jobs/", SMALL_JOB);
}

static void expect_closed_without_a_reply(int socket)
{
    assert_int_equal(live_receive(socket).status, 0);
}

// A client can see its connection end a turn before the server gives up its place.
static void expect_room_soon(void)
{
    enum { MAX_TRIES = 1000, PAUSE_MICROSECONDS = 10000 };
    for (int tries = 0; tries <= MAX_TRIES; tries++) {
        if (live_call("GET /api/version", "", "").status == 200)
            return;
        usleep(PAUSE_MICROSECONDS);
    }
    give_up("the server still has no room");
}

TEST(too_many_connections_get_503_until_idle_ones_are_closed)
{
    live_start(TWO_NODES "--max-connections 2 --idle 2s");
    int silent = live_connect();
    int stalled = live_connect();
    live_send(stalled, "GET /api/vers");

    struct reply refusal = live_call("GET /api/version", "", "");
    assert_int_equal(refusal.status, 503);
    assert_contains(refusal.headers, "Retry-After");

    expect_closed_without_a_reply(silent);
    expect_closed_without_a_reply(stalled);
    expect_room_soon();
}

TEST(a_client_that_hangs_up_half_way_frees_its_place)
{
    pid_t server = live_start(TWO_NODES "--max-connections 1 --idle 1h");

    // The server is paused, so that it finds the request and the hang-up together.
    kill(server, SIGSTOP);
    int socket = live_connect();
    live_send(socket, "POST /api/jobs/ HTTP/1.1\r\n"
                      "Host: localhost\r\n"
                      "Content-Length: 99\r\n"
                      "\r\n"
                      "{");
    shutdown(socket, SHUT_WR);
    kill(server, SIGCONT);

    expect_closed_without_a_reply(socket);
    expect_room_soon();
}

static int send_request(const char *target, const char *body)
{
    int socket = live_connect();
    live_send(socket, request_of(target, "", body));
    return socket;
}

TEST(requests_that_came_before_sigterm_are_answered)
{
    enum { CLIENTS = 100 };
    pid_t server = live_start(TWO_NODES);

    // The server is paused, so that it has read none of the requests when the signal comes.
    kill(server, SIGSTOP);
    int sockets[CLIENTS];
    for (int client = 0; client < CLIENTS; client++)
        sockets[client] = send_request("POST /api/jobs/", SMALL_JOB);
    kill(server, SIGTERM);
    kill(server, SIGCONT);

    for (int client = 0; client < CLIENTS; client++)
        assert_int_equal(live_receive(sockets[client]).status, 200);
}

enum { LARGE_JOBS = 100 };

// The jobs are named from 0 to 99. Their list has 30 MB, which is far more than the sockets'
// buffers.
static void start_with_a_long_list(void)
{
    live_start(TWO_NODES);
    const char *command = text_of("sleep 1h%300000s", "");
    for (int job = 0; job < LARGE_JOBS; job++) {
        const char *body =
            text_of("{\"submission_id\": \"%d\", \"entrypoint\": \"%s\"}", job, command);
        live_expect(200, "POST /api/jobs/", body);
    }
}

TEST(a_stalled_reader_holds_up_nobody)
{
    start_with_a_long_list();
    int reader = send_request("GET /api/jobs/", "");

    live_expect(200, "GET /api/version", "");
    live_expect(200, "POST /api/jobs/", SMALL_JOB);
    live_expect(200, "POST /api/jobs/99/stop", "");
    live_expect(200, "DELETE /api/jobs/99", "");

    // The list has neither the job that came after it began, nor the one that was deleted.
    json_t *list = parsed(live_receive(reader).body);
    assert_int_equal(json_array_size(list), LARGE_JOBS - 1);
}

TEST(a_stalled_reader_does_not_keep_the_server_from_stopping)
{
    start_with_a_long_list();
    int reader = send_request("GET /api/jobs/", "");
    live_expect(200, "GET /api/version", "");

    live_stop();

    close(reader);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        LIVE(too_large_a_body_gets_413),
        LIVE(too_large_a_chunked_body_gets_413),
        LIVE(a_body_is_refused_unsent_if_it_is_huge_or_the_client_asks_first),
        LIVE(too_many_jobs_get_429_until_one_ends),
        LIVE(too_many_connections_get_503_until_idle_ones_are_closed),
        LIVE(a_client_that_hangs_up_half_way_frees_its_place),
        LIVE(requests_that_came_before_sigterm_are_answered),
        LIVE(a_stalled_reader_holds_up_nobody),
        LIVE(a_stalled_reader_does_not_keep_the_server_from_stopping),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
