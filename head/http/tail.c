// A job's log over a WebSocket: sent as it grows, and closed when the job has ended.
#include "head/http/server_state.h"

#include <errno.h>
#include <nettle/base64.h>
#include <nettle/sha1.h>
#include <sys/epoll.h>
#include <wslay/wslay.h>

#include "base/util/memory.h"
#include "head/http/record.h"

#define CLOSE_WAIT (2 * SECOND)

enum { KEY_LENGTH = 24, LONGEST_MESSAGE = 1 << 16, READS_PER_TURN = 8 };

struct tail {
    struct server *server;
    struct MHD_UpgradeResponseHandle *upgrade;
    int socket;
    wslay_event_context_ptr frames;
    int reads_left;
    uint64_t sequence;

    // The job as it was when its log was last sent.
    char *log_sent; // NULL before the first time
    enum job_state state_sent;
    int64_t eviction_sent;

    int64_t deadline; // for the client's answer to our close; NEVER before that
};

static ssize_t settled(wslay_event_context_ptr frames, ssize_t count)
{
    if (count > 0)
        return count;
    bool is_busy = count < 0 && (errno == EAGAIN || errno == EINTR);
    wslay_event_set_error(frames, is_busy ? WSLAY_ERR_WOULDBLOCK : WSLAY_ERR_CALLBACK_FAILURE);
    return -1;
}

// wslay reads for as long as there is something, so a talkative client is told to wait.
static ssize_t receive(wslay_event_context_ptr frames, uint8_t *bytes, size_t size, int flags,
                       void *shared)
{
    (void)flags;
    struct tail *tail = shared;
    errno = EAGAIN;
    return settled(frames,
                   tail->reads_left-- > 0 ? recv(tail->socket, bytes, size, MSG_DONTWAIT) : -1);
}

static ssize_t transmit(wslay_event_context_ptr frames, const uint8_t *bytes, size_t size,
                        int flags, void *shared)
{
    const struct tail *tail = shared;
    return settled(frames,
                   send(tail->socket, bytes, size,
                        MSG_DONTWAIT | MSG_NOSIGNAL | (flags & WSLAY_MSG_MORE ? MSG_MORE : 0)));
}

// A log is a few lines, so only a client that pings and never reads can fill the socket.
static void flush(struct tail *tail)
{
    if (wslay_event_send(tail->frames) != 0 || wslay_event_want_write(tail->frames) ||
        !wslay_event_want_read(tail->frames))
        tail->deadline = 0;
}

void tail_receive(struct tail *tail)
{
    tail->reads_left = READS_PER_TURN;
    if (wslay_event_recv(tail->frames) != 0)
        tail->deadline = 0;
    else
        flush(tail);
}

static void say_goodbye(struct tail *tail, uint16_t code)
{
    wslay_event_queue_close(tail->frames, code, NULL, 0);
    tail->deadline = tail->server->head.now + CLOSE_WAIT;
    flush(tail);
}

// The rest of the log, from the first line that differs from the earlier log's.
static const char *new_lines(const char *log, const char *earlier)
{
    const char *line = log;
    for (; earlier && *log && *log == *earlier; log++, earlier++)
        if (*log == '\n')
            line = log + 1;
    return line;
}

static bool has_news(const struct tail *tail, const struct live_job *job)
{
    return !tail->log_sent || job->life.state != tail->state_sent ||
           job->life.evicted != tail->eviction_sent;
}

static void send_news(struct tail *tail)
{
    const struct live_job *job = roster_get(&tail->server->head.roster, tail->sequence);
    if (job && has_news(tail, job)) {
        store_sync(tail->server->head.store);
        char *log = record_log(job);
        const char *lines = new_lines(log, tail->log_sent);
        struct wslay_event_msg news = {
            .opcode = WSLAY_TEXT_FRAME, .msg = (const uint8_t *)lines, .msg_length = strlen(lines)};
        wslay_event_queue_msg(tail->frames, &news);

        free(tail->log_sent);
        tail->log_sent = log;
        tail->state_sent = job->life.state;
        tail->eviction_sent = job->life.evicted;
        flush(tail);
    }
    if ((!job || live_job_is_finished(job)) && tail->deadline == NEVER)
        say_goodbye(tail, WSLAY_CODE_NORMAL_CLOSURE);
}

static void destroy(struct tail *tail)
{
    epoll_ctl(tail->server->poller, EPOLL_CTL_DEL, tail->socket, NULL);
    MHD_upgrade_action(tail->upgrade, MHD_UPGRADE_ACTION_CLOSE);
    wslay_event_context_free(tail->frames);
    free(tail->log_sent);
    free(tail);
}

int64_t tails_tend(struct server *server)
{
    uint64_t changes = server->head.starts + server->head.ends;
    int64_t next = NEVER;
    for (size_t index = server->tails.count; index-- > 0;) {
        struct tail *tail = server->tails.items[index];
        if (tail->deadline == NEVER && (changes != server->changes_told || !tail->log_sent))
            send_news(tail);
        next = min_i64(next, tail->deadline);
        if (tail->deadline <= server->head.now) {
            server->tails.items[index] = array_last(&server->tails);
            server->tails.count--;
            destroy(tail);
        }
    }
    server->changes_told = changes;
    return next;
}

void tails_close(struct server *server)
{
    while (server->tails.count > 0) {
        struct tail *tail = array_pop(&server->tails);
        if (tail->deadline == NEVER)
            say_goodbye(tail, WSLAY_CODE_GOING_AWAY);
        destroy(tail);
    }
}

static void take_over(void *server, struct MHD_Connection *connection, void *state,
                      const char *early, size_t early_size, MHD_socket socket,
                      struct MHD_UpgradeResponseHandle *upgrade)
{
    (void)connection, (void)early,
        (void)early_size; // a client must wait for our answer before it sends
    static const struct wslay_event_callbacks CALLBACKS = {.recv_callback = receive,
                                                           .send_callback = transmit};
    struct tail *tail = memory_zeroed(1, sizeof *tail);
    *tail = (struct tail){.server = server,
                          .upgrade = upgrade,
                          .socket = socket,
                          .sequence = ((const struct exchange *)state)->tailed,
                          .deadline = NEVER};
    memory_checked(wslay_event_context_server_init(&tail->frames, &CALLBACKS, tail) == 0 ? tail
                                                                                         : NULL);
    wslay_event_config_set_max_recv_msg_length(tail->frames, LONGEST_MESSAGE);
    // A tail may be silent for days; this notices a client whose machine has gone.
    setsockopt(socket, SOL_SOCKET, SO_KEEPALIVE, &(int){1}, sizeof(int));
    if (epoll_ctl(tail->server->poller, EPOLL_CTL_ADD, socket,
                  &(struct epoll_event){EPOLLIN, {.ptr = tail}}) != 0)
        tail->deadline = 0;
    array_push(&tail->server->tails, tail);
}

static struct phrase accept_key(const char *key)
{
    static const char SALT[] = "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"; // from RFC 6455
    struct sha1_ctx hash;
    uint8_t digest[SHA1_DIGEST_SIZE];
    sha1_init(&hash);
    sha1_update(&hash, strlen(key), (const uint8_t *)key);
    sha1_update(&hash, strlen(SALT), (const uint8_t *)SALT);
    sha1_digest(&hash, sizeof digest, digest);
    struct phrase text = {""};
    base64_encode_raw(text.text, sizeof digest, digest);
    return text;
}

void answer_tail(struct exchange *exchange)
{
    const struct live_job *job = route_job(exchange);
    if (!job)
        return;
    const char *key = exchange_header(exchange, "Sec-WebSocket-Key");
    if (strcasecmp(exchange_header(exchange, MHD_HTTP_HEADER_UPGRADE), "websocket") != 0 ||
        strlen(key) != KEY_LENGTH ||
        strcmp(exchange_header(exchange, "Sec-WebSocket-Version"), "13") != 0) {
        reply_error(exchange, MHD_HTTP_BAD_REQUEST,
                    "this route is a WebSocket, of version 13; without one, get /logs");
        return;
    }
    exchange->tailed = job->life.sequence;
    reply_with(exchange, MHD_HTTP_SWITCHING_PROTOCOLS, NULL,
               MHD_create_response_for_upgrade(take_over, exchange->server));
    MHD_add_response_header(exchange->response, MHD_HTTP_HEADER_UPGRADE, "websocket");
    MHD_add_response_header(exchange->response, "Sec-WebSocket-Accept", accept_key(key).text);
}
