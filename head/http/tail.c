// libmicrohttpd sends the handshake, and then hands over the socket. From there on wslay reads and
// writes the frames, and the server's own epoll set watches the socket.
//
// A tail is only marked when it fails or is closed. tails_update destroys it, so no event that
// epoll has already returned can point to a freed tail.
#include "head/http/tail.h"

#include <errno.h>
#include <nettle/base64.h>
#include <nettle/sha1.h>
#include <string.h>
#include <strings.h>
#include <sys/epoll.h>
#include <wslay/wslay.h>

#include "base/util/memory.h"
#include "head/http/digest.h"
#include "head/http/job_log.h"
#include "head/http/job_routes.h"
#include "head/http/reply.h"

// How long a client has to answer the server's close frame.
#define CLOSE_TIMEOUT (2 * SECOND)

enum {
    WEBSOCKET_KEY_LENGTH = 24, // 16 bytes in base64
    MAX_MESSAGE_BYTES = 64 * 1024,
    MAX_READS_PER_TURN = 8,
};

struct tail {
    struct server *server;
    uint64_t sequence; // of the job, which may be deleted at any time

    struct MHD_UpgradeResponseHandle *upgrade; // owns the socket
    int socket;
    wslay_event_context_ptr websocket;
    int reads_left;    // in this turn
    int64_t drop_time; // when the connection is dropped; NEVER while the job is followed

    // The job as it was when its log was last sent.
    char *log_sent; // NULL before the first time
    enum job_state state_sent;
    int64_t eviction_sent;
};

static bool is_following(const struct tail *tail)
{
    return tail->drop_time == NEVER;
}

// Turns the result of recv or send into what wslay expects of a callback.
static ssize_t report_transfer(wslay_event_context_ptr websocket, ssize_t count)
{
    if (count > 0)
        return count;

    bool would_block = count < 0 && (errno == EAGAIN || errno == EINTR);
    int code = would_block ? WSLAY_ERR_WOULDBLOCK : WSLAY_ERR_CALLBACK_FAILURE;
    wslay_event_set_error(websocket, code);
    return -1;
}

static ssize_t receive_bytes(wslay_event_context_ptr websocket, uint8_t *bytes, size_t size,
                             int flags, void *context)
{
    (void)flags;
    struct tail *tail = context;

    // wslay reads for as long as there is something, so one client could hold up all the others.
    if (tail->reads_left == 0) {
        wslay_event_set_error(websocket, WSLAY_ERR_WOULDBLOCK);
        return -1;
    }
    tail->reads_left--;

    ssize_t count = recv(tail->socket, bytes, size, MSG_DONTWAIT);
    return report_transfer(websocket, count);
}

static ssize_t send_bytes(wslay_event_context_ptr websocket, const uint8_t *bytes, size_t size,
                          int flags, void *context)
{
    const struct tail *tail = context;
    int send_flags = MSG_DONTWAIT | MSG_NOSIGNAL;
    if (flags & WSLAY_MSG_MORE)
        send_flags |= MSG_MORE;

    ssize_t count = send(tail->socket, bytes, size, send_flags);
    return report_transfer(websocket, count);
}

// Sends the frames that are queued, and marks the tail if it is done.
static void flush(struct tail *tail)
{
    bool has_failed = wslay_event_send(tail->websocket) != 0;

    // A log is a few lines, so only a client that pings and never reads can fill the socket.
    bool is_socket_full = wslay_event_want_write(tail->websocket);
    bool has_client_closed = !wslay_event_want_read(tail->websocket);
    if (has_failed || is_socket_full || has_client_closed)
        tail->drop_time = AT_ONCE;
}

void tail_receive(struct tail *tail)
{
    tail->reads_left = MAX_READS_PER_TURN;
    if (wslay_event_recv(tail->websocket) != 0) {
        tail->drop_time = AT_ONCE;
        return;
    }
    flush(tail);
}

static void send_close(struct tail *tail, uint16_t status_code)
{
    wslay_event_queue_close(tail->websocket, status_code, NULL, 0);
    tail->drop_time = tail->server->head.now + CLOSE_TIMEOUT;
    flush(tail);
}

// Returns the rest of the log, from the first line that differs from the log that was sent.
static const char *unsent_lines(const char *log, const char *sent)
{
    if (!sent)
        return log;

    size_t line_start = 0;
    for (size_t index = 0; log[index] != '\0' && log[index] == sent[index]; index++) {
        if (log[index] == '\n')
            line_start = index + 1;
    }
    return log + line_start;
}

// A job that was evicted and started again has its old state, but not its old time of eviction.
static bool has_log_changed(const struct tail *tail, const struct live_job *job)
{
    if (!tail->log_sent)
        return true;
    return job->life.state != tail->state_sent || job->life.evicted != tail->eviction_sent;
}

static void send_log(struct tail *tail, const struct live_job *job)
{
    // A crash must not undo any progress that the log shows.
    store_sync(tail->server->head.store);

    char *log = job_log_format(job);
    const char *lines = unsent_lines(log, tail->log_sent);
    struct wslay_event_msg message = {
        .opcode = WSLAY_TEXT_FRAME,
        .msg = (const uint8_t *)lines,
        .msg_length = strlen(lines),
    };
    wslay_event_queue_msg(tail->websocket, &message);
    flush(tail);

    free(tail->log_sent);
    tail->log_sent = log;
    tail->state_sent = job->life.state;
    tail->eviction_sent = job->life.evicted;
}

static void follow_job(struct tail *tail)
{
    const struct live_job *job = roster_get(&tail->server->head.roster, tail->sequence);
    if (job && has_log_changed(tail, job))
        send_log(tail, job);

    bool is_log_complete = !job || live_job_is_finished(job);
    if (is_log_complete && is_following(tail))
        send_close(tail, WSLAY_CODE_NORMAL_CLOSURE);
}

static void destroy_tail(struct tail *tail)
{
    epoll_ctl(tail->server->epoll_fd, EPOLL_CTL_DEL, tail->socket, NULL);
    MHD_upgrade_action(tail->upgrade, MHD_UPGRADE_ACTION_CLOSE);
    wslay_event_context_free(tail->websocket);
    free(tail->log_sent);
    free(tail);
}

int64_t tails_update(struct server *server)
{
    // Unless a job has started or ended, only the new tails need to look up their jobs.
    uint64_t changes = server->head.starts + server->head.ends;
    bool have_jobs_changed = changes != server->changes_tailed;
    server->changes_tailed = changes;

    // This goes backwards, so that the last tail can take the place of one that is destroyed.
    int64_t next = NEVER;
    for (size_t remaining = server->tails.count; remaining > 0; remaining--) {
        struct tail **place = &server->tails.items[remaining - 1];
        struct tail *tail = *place;
        if (is_following(tail) && (have_jobs_changed || !tail->log_sent))
            follow_job(tail);

        // A tail that is destroyed here counts too, since libmicrohttpd must run to close it.
        next = min_i64(next, tail->drop_time);
        if (tail->drop_time <= server->head.now) {
            *place = array_pop(&server->tails);
            destroy_tail(tail);
        }
    }
    return next;
}

void tails_close(struct server *server)
{
    while (server->tails.count > 0) {
        struct tail *tail = array_pop(&server->tails);
        if (is_following(tail))
            send_close(tail, WSLAY_CODE_GOING_AWAY);
        destroy_tail(tail);
    }
}

static void start_websocket(struct tail *tail)
{
    static const struct wslay_event_callbacks CALLBACKS = {
        .recv_callback = receive_bytes,
        .send_callback = send_bytes,
    };
    if (wslay_event_context_server_init(&tail->websocket, &CALLBACKS, tail) != 0)
        memory_exhausted();
    wslay_event_config_set_max_recv_msg_length(tail->websocket, MAX_MESSAGE_BYTES);

    // A tail may be silent for days. This notices a client whose machine has gone.
    int is_on = 1;
    setsockopt(tail->socket, SOL_SOCKET, SO_KEEPALIVE, &is_on, sizeof is_on);

    struct epoll_event event = {.events = EPOLLIN, .data.ptr = tail};
    if (epoll_ctl(tail->server->epoll_fd, EPOLL_CTL_ADD, tail->socket, &event) != 0)
        tail->drop_time = AT_ONCE;
}

// libmicrohttpd calls this when it has sent the handshake. A client must wait for that before it
// sends a frame, so any bytes that came early are ignored.
static void take_over_socket(void *context, struct MHD_Connection *connection,
                             void *request_context, const char *early_bytes, size_t early_size,
                             MHD_socket socket, struct MHD_UpgradeResponseHandle *upgrade)
{
    (void)connection;
    (void)early_bytes;
    (void)early_size;
    struct server *server = context;
    const struct exchange *exchange = request_context;

    struct tail *tail = memory_zeroed(1, sizeof *tail);
    *tail = (struct tail){
        .server = server,
        .sequence = exchange->tailed_sequence,
        .upgrade = upgrade,
        .socket = socket,
        .drop_time = NEVER,
    };
    start_websocket(tail);
    array_push(&server->tails, tail);
}

// The value of Sec-WebSocket-Accept for a client's key, as RFC 6455 defines it.
static struct phrase accept_value(const char *key)
{
    static const char GUID[] = "258EAFA5-E914-47DA-95CA-C5AB0DC85B11";
    struct sha1_ctx hash;
    uint8_t digest[SHA1_DIGEST_SIZE];
    sha1_init(&hash);
    sha1_update(&hash, strlen(key), (const uint8_t *)key);
    sha1_update(&hash, strlen(GUID), (const uint8_t *)GUID);
    DIGEST_FINISH(sha1, &hash, sizeof digest, digest);

    struct phrase value = {.text = ""};
    base64_encode_raw(value.text, sizeof digest, digest);
    return value;
}

static bool is_websocket_handshake(const struct exchange *exchange)
{
    const char *protocol = exchange_header(exchange, MHD_HTTP_HEADER_UPGRADE);
    const char *version = exchange_header(exchange, "Sec-WebSocket-Version");
    const char *key = exchange_header(exchange, "Sec-WebSocket-Key");
    return strcasecmp(protocol, "websocket") == 0 && strcmp(version, "13") == 0 &&
           strlen(key) == WEBSOCKET_KEY_LENGTH;
}

void tail_open(struct exchange *exchange)
{
    const struct live_job *job = job_routes_find(exchange);
    if (!job)
        return;

    if (!is_websocket_handshake(exchange)) {
        reply_error(exchange, MHD_HTTP_BAD_REQUEST,
                    "this route is a WebSocket, of version 13; without one, get /logs");
        return;
    }

    exchange->tailed_sequence = job->life.sequence;
    const char *key = exchange_header(exchange, "Sec-WebSocket-Key");
    reply_with(exchange, MHD_HTTP_SWITCHING_PROTOCOLS, NULL,
               MHD_create_response_for_upgrade(take_over_socket, exchange->server));
    reply_add_header(exchange, MHD_HTTP_HEADER_UPGRADE, "websocket");
    reply_add_header(exchange, "Sec-WebSocket-Accept", accept_value(key).text);
}
