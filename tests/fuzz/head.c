// One connection to a fresh head.
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/util/memory.h"
#include "head/http/server_state.h"
#include "head/http/tail.h"
#include "tests/fuzz/targets.h"

static void converse(struct server *server, const char *bytes, size_t size)
{
    int ends[2];
    INVARIANT(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends) == 0);
    MHD_add_connection(server->daemon, ends[0],
                       (const struct sockaddr *)&(struct sockaddr_un){.sun_family = AF_UNIX},
                       sizeof(sa_family_t));
    // A form feed waits for the answers so far. A bare JSON object is sent as a submit.
    for (const char *end = bytes + size; bytes < end;) {
        const char *pause = memchr(bytes, '\f', (size_t)(end - bytes));
        size_t length = (size_t)((pause ? pause : end) - bytes);
        if (*bytes == '{') {
            struct phrase start = phrase_of(
                "POST /api/jobs/ HTTP/1.1\r\nHost: localhost\r\nContent-Length: %zu\r\n\r\n",
                length);
            send(ends[1], start.text, strlen(start.text), MSG_NOSIGNAL);
        }
        send(ends[1], bytes, length, MSG_NOSIGNAL);
        bytes += length + 1;
        for (int turn = 0; turn < 6; turn++) {
            char answer[1 << 14];
            server_take_turn(server);
            recv(ends[1], answer, sizeof answer, 0);
        }
    }
    close(ends[1]);
    server->is_signalled = true;
    tails_close(server);
    server->is_stopping = true;
    for (int turn = 0; turn < 3; turn++)
        server_take_turn(server);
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
    struct server_setup setup = {
        .head = {.submit_context = submit_context, .policy = &policy, .retention = NEVER},
        .submit = {.submit_context = submit_context, .speed = MILLION, .default_runtime = SECOND},
        .limits = {.jobs = 100, .connections = 10, .body = MIB, .idle = MINUTE},
        .address = "127.0.0.1:0",
    };
    struct error error;
    struct server *server = server_create(&setup, &error);
    INVARIANT(server);
    converse(server, bytes, size);
    server_destroy(server);
    cluster_free(&cluster);
}
