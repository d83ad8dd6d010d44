// A job's log over a WebSocket.
#include "tests/support/live.h"

#include <sys/socket.h>
#include <unistd.h>

// These are from RFC 6455.
enum { OPCODE_TEXT = 1, OPCODE_CLOSE = 8, OPCODE_PONG = 10 };
enum { FINAL_FRAGMENT = 0x80, LENGTH_FOLLOWS = 126 };

// The payloads of close frames, which are the status codes 1000 and 1001.
#define NORMAL_CLOSURE "\x03\xe8"
#define GOING_AWAY "\x03\xe9"

// A client's frames, with a mask of four bytes of 1. The ping's payload is "a", which masks to
// 0x60.
#define PING_FRAME "\x89\x81\x01\x01\x01\x01\x60"
#define CLOSE_FRAME "\x88\x80\x01\x01\x01\x01"

static void read_exactly(int socket, void *bytes, size_t size)
{
    assert_int_equal(recv(socket, bytes, size, MSG_WAITALL), size);
}

// It reads a byte at a time, so that it takes nothing of the first frame.
static const char *read_headers(int socket)
{
    char headers[1000] = "";
    for (size_t size = 0; !strstr(headers, "\r\n\r\n"); size++) {
        require(size + 1 < sizeof headers, "no handshake: %s", headers);
        read_exactly(socket, &headers[size], 1);
    }
    return text_of("%s", headers);
}

// The key and its answer are the example of RFC 6455.
static int open_tail(const char *id)
{
    int socket = live_connect();
    live_send(socket, text_of("GET /api/jobs/%s/logs/tail HTTP/1.1\r\n"
                              "Host: localhost\r\n"
                              "Upgrade: websocket\r\n"
                              "Connection: Upgrade\r\n"
                              "Sec-WebSocket-Key: dGhlIHNhbXBsZSBub25jZQ==\r\n"
                              "Sec-WebSocket-Version: 13\r\n"
                              "\r\n",
                              id));

    const char *headers = read_headers(socket);
    assert_contains(headers, "s3pPLMBiTxaQ9kYGzzhZRbK+xOo=");
    return socket;
}

// Checks the next frame's opcode, and returns its payload.
static const char *read_frame(int socket, int opcode)
{
    uint8_t header[2];
    read_exactly(socket, header, sizeof header);
    assert_int_equal(header[0], FINAL_FRAGMENT | opcode);

    size_t size = header[1];
    if (size == LENGTH_FOLLOWS) {
        uint8_t length[2];
        read_exactly(socket, length, sizeof length);
        size = length[0] << 8 | length[1];
    }

    char payload[1000] = "";
    require(size < sizeof payload, "a frame of %zu bytes", size);
    read_exactly(socket, payload, size);
    return text_of("%s", payload);
}

// The job `b` waits until `a` is stopped.
static void start_with_a_waiting_job(void)
{
    live_start(TWO_NODES);
    live_submit("a", "inf", ALL_GPUS);
    live_submit("b", "inf", "{'gpus': 1}");
}

TEST(a_tail_sends_the_log_as_it_grows_and_then_closes)
{
    start_with_a_waiting_job();

    // Another client follows the job, and leaves without a close frame.
    close(open_tail("b"));

    int tail = open_tail("b");
    const char *submitted = read_frame(tail, OPCODE_TEXT);
    live_expect(200, "POST /api/jobs/a/stop", "");
    const char *started = read_frame(tail, OPCODE_TEXT);
    live_expect(200, "POST /api/jobs/b/stop", "");
    const char *ended = read_frame(tail, OPCODE_TEXT);

    const char *log = json_text(live_get("/api/jobs/b/logs"), "logs");
    assert_string_equal(text_of("%s%s%s", submitted, started, ended), log);

    assert_string_equal(read_frame(tail, OPCODE_CLOSE), NORMAL_CLOSURE);
    live_send(tail, CLOSE_FRAME);
    assert_string_equal(live_receive(tail).headers, "");
}

TEST(a_tail_answers_a_ping_and_goes_on)
{
    start_with_a_waiting_job();
    int tail = open_tail("b");
    read_frame(tail, OPCODE_TEXT);

    live_send(tail, PING_FRAME);
    assert_string_equal(read_frame(tail, OPCODE_PONG), "a");

    live_expect(200, "POST /api/jobs/a/stop", "");
    const char *started = read_frame(tail, OPCODE_TEXT);
    assert_contains(started, "Started after");
    close(tail);
}

TEST(a_tail_is_told_when_the_server_goes_away)
{
    live_start(TWO_NODES);
    live_submit("a", "inf", "{}");
    int tail = open_tail("a");
    read_frame(tail, OPCODE_TEXT);

    live_stop();

    assert_string_equal(read_frame(tail, OPCODE_CLOSE), GOING_AWAY);
    close(tail);
}

TEST(a_tail_without_a_handshake_gets_400)
{
    live_start(TWO_NODES);
    live_submit("a", "inf", "{}");

    live_expect(400, "GET /api/jobs/a/logs/tail", "");

    assert_string_equal(live_statuses(""), "a:RUNNING");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        LIVE(a_tail_sends_the_log_as_it_grows_and_then_closes),
        LIVE(a_tail_answers_a_ping_and_goes_on),
        LIVE(a_tail_is_told_when_the_server_goes_away),
        LIVE(a_tail_without_a_handshake_gets_400),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
