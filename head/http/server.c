#include "head/http/server_state.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "base/util/clock.h"
#include "base/util/limits.h"
#include "base/util/memory.h"

#define LAST_REQUESTS_WAIT (2 * SECOND)
#define QUIET (SECOND / 50)

enum {
    REFUSALS_AT_ONCE = 256, // connections beyond the limit, taken only to be told so
    OWN_FILES = 32,
    EVENTS_AT_ONCE = 256,
    MAX_RUNS_PER_SYNC = 8, // so that busy readers cannot put a commit off for ever
};

// It starts as the wall clock, but does not jump when that is set.
static int64_t server_clock(const struct server *server)
{
    return clock_of(CLOCK_BOOTTIME) + server->clock_offset;
}

// Returns how many of the wanted connections the process may have.
static int64_t make_room_for(int64_t connections)
{
    int64_t allowed = raise_file_limit();
    return min_i64(connections, max_i64(allowed - REFUSALS_AT_ONCE - OWN_FILES, allowed / 2));
}

static bool watch(const struct server *server, int descriptor, void *mark)
{
    return epoll_ctl(server->poller, EPOLL_CTL_ADD, descriptor,
                     &(struct epoll_event){EPOLLIN, {.ptr = mark}}) == 0;
}

static bool start_daemon(struct server *server, int listener, struct error *error)
{
    const struct limits *limits = &server->setup->limits;
    server->max_connections = make_room_for(limits->connections);
    server->daemon = MHD_start_daemon(
        MHD_USE_EPOLL | MHD_ALLOW_SUSPEND_RESUME | MHD_ALLOW_UPGRADE, 0, NULL, NULL, exchange_step,
        server, MHD_OPTION_LISTEN_SOCKET, listener, MHD_OPTION_NOTIFY_COMPLETED, exchange_end,
        server, MHD_OPTION_NOTIFY_CONNECTION, exchange_count_connection, server,
        MHD_OPTION_CONNECTION_LIMIT, (unsigned)(server->max_connections + REFUSALS_AT_ONCE),
        MHD_OPTION_CONNECTION_TIMEOUT,
        (unsigned)((min_i64(limits->idle, YEAR) + SECOND - 1) / SECOND), MHD_OPTION_END);
    sigset_t stops;
    sigemptyset(&stops);
    sigaddset(&stops, SIGINT);
    sigaddset(&stops, SIGTERM);
    sigprocmask(SIG_BLOCK, &stops, NULL);
    server->signals = signalfd(-1, &stops, SFD_CLOEXEC);
    server->poller = epoll_create1(EPOLL_CLOEXEC);
    server->hang_ups = epoll_create1(EPOLL_CLOEXEC);
    return (server->daemon && watch(server, server->signals, &server->signals) &&
            watch(server, server->hang_ups, &server->hang_ups) &&
            watch(server, MHD_get_daemon_info(server->daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd,
                  NULL)) ||
           fail_surroundings(error, "cannot start the server: %s", strerror(errno));
}

struct server *server_create(const struct server_setup *setup, struct error *error)
{
    struct server *server = memory_zeroed(1, sizeof *server);
    *server = (struct server){.setup = setup, .poller = -1, .signals = -1, .hang_ups = -1};
    if (setup->token)
        token_digest(setup->token, server->token_digest);
    int listener = listener_open(setup->address, setup->token, &server->url, error);
    struct head_config head = setup->head;
    head.speed = setup->submit.speed;
    if (listener >= 0 && head_open(&server->head, &head, clock_of(CLOCK_REALTIME), error)) {
        server->clock_offset =
            max_i64(server->head.now, clock_of(CLOCK_REALTIME)) - clock_of(CLOCK_BOOTTIME);
        if (start_daemon(server, listener, error))
            return server;
    }
    if (listener >= 0 && !server->daemon)
        close(listener);
    server_destroy(server);
    return NULL;
}

void server_destroy(struct server *server)
{
    if (!server)
        return;
    if (server->daemon)
        MHD_stop_daemon(server->daemon);
    const int descriptors[] = {server->poller, server->signals, server->hang_ups};
    for (size_t index = 0; index < LENGTH(descriptors); index++)
        if (descriptors[index] >= 0)
            close(descriptors[index]);
    head_close(&server->head);
    intern_free(&server->packages);
    array_free(&server->committing);
    array_free(&server->tails);
    free(server);
}

const char *server_url(const struct server *server)
{
    return server->url.text;
}

static void commit(struct server *server)
{
    struct error error;
    bool was_failing = server->head.next_save > 0;
    bool saved = head_commit(&server->head, &error);
    if (!saved && !was_failing)
        fprintf(stderr, "warning: changes are refused until the state can be written: %s\n",
                error.text);
    for (size_t index = 0; index < server->committing.count; index++) {
        struct exchange *exchange = server->committing.items[index];
        if (!saved)
            reply_error(exchange, MHD_HTTP_SERVICE_UNAVAILABLE,
                        "the head cannot write its state, so nothing was changed: %s",
                        strrchr(error.text, ':') + strlen(": "));
        MHD_resume_connection(exchange->connection);
    }
    server->committing.count = 0;
}

static bool is_daemon_ready(const struct server *server)
{
    MHD_UNSIGNED_LONG_LONG milliseconds;
    if (MHD_get_timeout(server->daemon, &milliseconds) == MHD_YES && milliseconds == 0)
        return true;

    int poller = MHD_get_daemon_info(server->daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd;
    return poll(&(struct pollfd){.fd = poller, .events = POLLIN}, 1, 0) > 0;
}

// libmicrohttpd takes each connection only one step in a run, and a sync holds them all up. So the
// last commit's answers go out, and whatever has arrived is read, before the next sync begins.
static void serve_requests(struct server *server)
{
    MHD_run(server->daemon);
    for (int run = 1; run < MAX_RUNS_PER_SYNC; run++) {
        bool will_sync = server->head.store && server->committing.count > 0;
        if (!will_sync || !is_daemon_ready(server))
            return;
        MHD_run(server->daemon);
    }
}

int64_t server_take_turn(struct server *server)
{
    head_advance(&server->head, server_clock(server));
    serve_requests(server);
    bool has_answers = server->committing.count > 0;
    commit(server);
    int64_t next = min_i64(tails_tend(server), head_next_event(&server->head));
    MHD_UNSIGNED_LONG_LONG milliseconds;
    if (MHD_get_timeout(server->daemon, &milliseconds) == MHD_YES)
        next = min_i64(next, server->head.now + (int64_t)milliseconds * 1000);
    return has_answers ? 0 : next;
}

// libmicrohttpd misses a close that comes together with part of a request, and would keep the
// connection for the whole idle time.
static void hurry_hang_ups(const struct server *server)
{
    struct epoll_event events[EVENTS_AT_ONCE];
    for (int count = epoll_wait(server->hang_ups, events, EVENTS_AT_ONCE, 0); count-- > 0;)
        MHD_set_connection_option(events[count].data.ptr, MHD_CONNECTION_OPTION_TIMEOUT, 1U);
}

// Whether anything happened before that time.
static bool wait_until(struct server *server, int64_t time)
{
    struct epoll_event events[EVENTS_AT_ONCE];
    int64_t wait = min_i64(max_i64(time - server_clock(server), 0), HOUR);
    int count = epoll_wait(server->poller, events, EVENTS_AT_ONCE, (int)((wait + 999) / 1000));
    for (int index = 0; index < count; index++) {
        struct signalfd_siginfo signal;
        if (events[index].data.ptr == &server->signals)
            server->is_signalled |= read(server->signals, &signal, sizeof signal) > 0;
        else if (events[index].data.ptr == &server->hang_ups)
            hurry_hang_ups(server);
        else if (events[index].data.ptr)
            tail_receive(events[index].data.ptr);
    }
    return count != 0;
}

void server_run(struct server *server)
{
    while (!server->is_signalled)
        wait_until(server, server_take_turn(server));
    int64_t deadline = server_clock(server) + LAST_REQUESTS_WAIT;
    for (bool is_busy = true; is_busy && server_clock(server) < deadline;) {
        tails_close(server);
        int64_t next = server_take_turn(server);
        is_busy = wait_until(server, min_i64(next, server->head.now + QUIET)) ||
                  next <= server->head.now || server->open_exchanges > 0;
    }
    // Whatever is asked from here on is refused, so this last run leaves nobody suspended.
    server->is_stopping = true;
    MHD_run(server->daemon);
    tails_close(server);
}
