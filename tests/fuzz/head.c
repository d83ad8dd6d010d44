// Sends the input over one connection to a fresh head. Form feeds divide it into parts, and each
// waits for the answers to those before. A part that begins with { is sent as the body of a submit.
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/util/memory.h"
#include "head/http/server_state.h"
#include "head/http/tail.h"
#include "tests/fuzz/targets.h"

// So many turns take a request to its answer, and a closed connection to its end.
enum { TURNS_TO_ANSWER = 6, TURNS_TO_CLOSE = 3 };

// Returns the client's end of a new connection.
static int connect_to(struct server *server)
{
    int ends[2];
    int status = socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends);
    INVARIANT(status == 0);

    struct sockaddr_un address = {.sun_family = AF_UNIX};
    MHD_add_connection(server->daemon, ends[0], (const struct sockaddr *)&address,
                       sizeof(sa_family_t));
    return ends[1];
}

static void send_part(int client, const char *part, size_t length)
{
    if (*part == '{') {
        struct phrase headers = phrase_of("POST /api/jobs/ HTTP/1.1\r\n"
                                          "Host: localhost\r\n"
                                          "Content-Length: %zu\r\n"
                                          "\r\n",
                                          length);
        send(client, headers.text, strlen(headers.text), MSG_NOSIGNAL);
    }
    send(client, part, length, MSG_NOSIGNAL);
}

static void discard_answers(struct server *server, int client)
{
    for (int turn = 0; turn < TURNS_TO_ANSWER; turn++) {
        char answer[16 * 1024];
        server_take_turn(server);
        recv(client, answer, sizeof answer, 0);
    }
}

static void stop(struct server *server)
{
    server->is_signalled = true;
    tails_close(server);
    server->is_stopping = true;
    for (int turn = 0; turn < TURNS_TO_CLOSE; turn++)
        server_take_turn(server);
}

static void converse(struct server *server, const char *bytes, size_t size)
{
    int client = connect_to(server);
    size_t start = 0;
    while (start < size) {
        const char *form_feed = memchr(bytes + start, '\f', size - start);
        size_t end = form_feed ? (size_t)(form_feed - bytes) : size;
        send_part(client, bytes + start, end - start);
        discard_answers(server, client);
        start = end + 1;
    }
    close(client);
    stop(server);
}

void fuzz_head(const char *bytes, size_t size)
{
    struct cluster cluster = {0};
    cluster_add_pool(&cluster,
                     (struct pool){"n", .cpus = 8 * WHOLE, .memory = 9000 * MIB, .gpus = 2});
    cluster_add_node(&cluster, 0, "n-0");
    cluster_add_node(&cluster, 0, "n-1");

    struct policy policy = policy_preset(0);
    struct submit_context submit_context = {.cluster = &cluster};
    struct server_config config = {
        .head = {.submit_context = submit_context, .policy = &policy, .retention = NEVER},
        .submit = {.submit_context = submit_context, .speed = MILLION, .default_runtime = SECOND},
        .limits = {.jobs = 100, .connections = 10, .body = MIB, .idle = MINUTE},
        .address = "127.0.0.1:0",
    };

    struct error error;
    struct server *server = server_create(&config, &error);
    INVARIANT(server);
    converse(server, bytes, size);
    server_destroy(server);
    cluster_free(&cluster);
}
