// The server's event loop. libmicrohttpd has no thread of its own: its epoll set is nested in the
// server's, and it runs only inside a turn. So nothing needs a lock, and the changes that arrive
// together share one commit, and one sync of the disk.
#include "head/http/server_state.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "base/util/clock.h"
#include "base/util/memory.h"
#include "head/http/access.h"
#include "head/http/connections.h"
#include "head/http/listener.h"
#include "head/http/reply.h"
#include "head/http/tail.h"

// After a signal, the server goes on until it has had nothing to do for DRAIN_QUIET_TIME, but for
// no longer than MAX_DRAIN_TIME.
#define DRAIN_QUIET_TIME (SECOND / 50)
#define MAX_DRAIN_TIME (2 * SECOND)

// Without this limit, busy readers could put a commit off for ever.
enum { MAX_RUNS_PER_SYNC = 8 };

// The head's time starts as the wall clock's, but does not jump when someone sets that clock.
static int64_t read_clock(const struct server *server)
{
    return clock_now(CLOCK_BOOTTIME) + server->clock_offset;
}

static int64_t divide_rounding_up(int64_t duration, int64_t unit)
{
    return (duration + unit - 1) / unit;
}

static int daemon_epoll_fd(const struct server *server)
{
    return MHD_get_daemon_info(server->daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd;
}

static bool open_head(struct server *server, struct error *error)
{
    struct head_config config = server->config->head;
    config.speed = server->config->submit.speed;
    if (!head_open(&server->head, &config, clock_now(CLOCK_REALTIME), error))
        return false;

    // The stored state may be ahead of the wall clock, and the head's time must not go back.
    int64_t now = max_i64(server->head.now, clock_now(CLOCK_REALTIME));
    server->clock_offset = now - clock_now(CLOCK_BOOTTIME);
    return true;
}

static bool fail_to_start(struct error *error)
{
    return fail_environment(error, "cannot start the server: %s", strerror(errno));
}

// If it starts, the daemon takes over the listening socket.
static bool start_daemon(struct server *server, int listener, struct error *error)
{
    const struct server_limits *limits = &server->config->limits;
    server->max_connections = connections_make_room(limits->connections);
    unsigned max_accepted = (unsigned)(server->max_connections + MAX_SURPLUS_CONNECTIONS);
    unsigned idle_seconds = (unsigned)divide_rounding_up(min_i64(limits->idle, YEAR), SECOND);
    unsigned flags = MHD_USE_EPOLL | MHD_ALLOW_SUSPEND_RESUME | MHD_ALLOW_UPGRADE;

    // clang-format off
    server->daemon = MHD_start_daemon(
        flags, 0, NULL, NULL, exchange_step, server,
        MHD_OPTION_LISTEN_SOCKET, listener,
        MHD_OPTION_NOTIFY_COMPLETED, exchange_end, server,
        MHD_OPTION_NOTIFY_CONNECTION, connections_track, server,
        MHD_OPTION_CONNECTION_LIMIT, max_accepted,
        MHD_OPTION_CONNECTION_TIMEOUT, idle_seconds,
        MHD_OPTION_END);
    // clang-format on
    if (!server->daemon)
        return fail_to_start(error);
    return true;
}

static int open_signal_fd(void)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    return signalfd(-1, &signals, SFD_CLOEXEC);
}

static bool watch(const struct server *server, int descriptor, void *source, struct error *error)
{
    struct epoll_event event = {.events = EPOLLIN, .data.ptr = source};
    if (epoll_ctl(server->epoll_fd, EPOLL_CTL_ADD, descriptor, &event) != 0)
        return fail_to_start(error);
    return true;
}

static bool watch_event_sources(struct server *server, struct error *error)
{
    // If one of these cannot be opened, a call of watch fails.
    server->signal_fd = open_signal_fd();
    server->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
    server->hang_up_fd = epoll_create1(EPOLL_CLOEXEC);

    if (!watch(server, server->signal_fd, &server->signal_fd, error))
        return false;
    if (!watch(server, server->hang_up_fd, &server->hang_up_fd, error))
        return false;
    return watch(server, daemon_epoll_fd(server), NULL, error);
}

static bool start(struct server *server, struct error *error)
{
    const struct server_config *config = server->config;
    bool has_token = config->token != NULL;
    if (has_token)
        access_digest_token(config->token, server->token_digest);

    int listener = listener_open(config->address, has_token, &server->url, error);
    if (listener < 0)
        return false;
    if (!open_head(server, error) || !start_daemon(server, listener, error)) {
        close(listener);
        return false;
    }
    return watch_event_sources(server, error);
}

struct server *server_create(const struct server_config *config, struct error *error)
{
    struct server *server = memory_zeroed(1, sizeof *server);
    *server = (struct server){.config = config, .epoll_fd = -1, .signal_fd = -1, .hang_up_fd = -1};
    if (!start(server, error)) {
        server_destroy(server);
        return NULL;
    }
    return server;
}

static void close_if_open(int descriptor)
{
    if (descriptor >= 0)
        close(descriptor);
}

void server_destroy(struct server *server)
{
    if (!server)
        return;

    if (server->daemon)
        MHD_stop_daemon(server->daemon);
    close_if_open(server->epoll_fd);
    close_if_open(server->signal_fd);
    close_if_open(server->hang_up_fd);

    head_close(&server->head);
    intern_free(&server->package_names);
    array_free(&server->awaiting_commit);
    array_free(&server->tails);
    free(server);
}

const char *server_url(const struct server *server)
{
    return server->url.text;
}

// When libmicrohttpd must run again although no socket is ready; NEVER for no time.
static int64_t daemon_next_run(const struct server *server)
{
    MHD_UNSIGNED_LONG_LONG milliseconds;
    if (MHD_get_timeout(server->daemon, &milliseconds) != MHD_YES)
        return NEVER;
    return server->head.now + (int64_t)milliseconds * MICROSECONDS_PER_MILLISECOND;
}

static bool daemon_has_work(const struct server *server)
{
    if (daemon_next_run(server) == server->head.now)
        return true;

    struct pollfd sockets = {.fd = daemon_epoll_fd(server), .events = POLLIN};
    return poll(&sockets, 1, 0) > 0;
}

// libmicrohttpd takes each connection only one step in a run, and a sync holds them all up. So the
// last commit's answers go out, and whatever has arrived is read, before the next sync begins.
static void serve_requests(struct server *server)
{
    MHD_run(server->daemon);
    for (int runs = 1; runs < MAX_RUNS_PER_SYNC; runs++) {
        bool will_sync = server->head.store && server->awaiting_commit.count > 0;
        if (!will_sync || !daemon_has_work(server))
            return;
        MHD_run(server->daemon);
    }
}

// Replaces the answers that were prepared for a commit that has failed.
static void refuse_changes(struct server *server, const struct error *error)
{
    // Clients get the cause at the message's end, without the path before it.
    const char *cause = strrchr(error->text, ':') + strlen(": ");
    for (size_t index = 0; index < server->awaiting_commit.count; index++)
        reply_error(server->awaiting_commit.items[index], MHD_HTTP_SERVICE_UNAVAILABLE,
                    "the head cannot write its state, so nothing was changed: %s", cause);
}

// Commits the turn's changes, and lets the requests that asked for them have their answers.
static void commit(struct server *server)
{
    struct error error;
    bool was_failing = server->head.next_save > 0;
    if (!head_commit(&server->head, &error)) {
        if (!was_failing)
            fprintf(stderr, "warning: changes are refused until the state can be written: %s\n",
                    error.text);
        refuse_changes(server, &error);
    }

    for (size_t index = 0; index < server->awaiting_commit.count; index++)
        MHD_resume_connection(server->awaiting_commit.items[index]->connection);
    server->awaiting_commit.count = 0;
}

int64_t server_take_turn(struct server *server)
{
    head_advance(&server->head, read_clock(server));
    serve_requests(server);
    bool has_answers_to_send = server->awaiting_commit.count > 0;
    commit(server);
    int64_t next = tails_update(server);

    if (has_answers_to_send)
        return AT_ONCE;
    next = min_i64(next, head_next_event(&server->head));
    return min_i64(next, daemon_next_run(server));
}

static void receive_signal(struct server *server)
{
    struct signalfd_siginfo signal;
    if (read(server->signal_fd, &signal, sizeof signal) > 0)
        server->is_signalled = true;
}

// An event of libmicrohttpd's needs nothing here, since the next turn runs it.
static void handle_event(struct server *server, void *source)
{
    if (source == &server->signal_fd)
        receive_signal(server);
    else if (source == &server->hang_up_fd)
        connections_expire_hung_up(server);
    else if (source)
        tail_receive(source);
}

// Sleeps until that time at the latest. Returns whether something woke it sooner.
static bool wait_for_events(struct server *server, int64_t until)
{
    // The limit of an hour keeps the milliseconds within an int.
    int64_t wait = min_i64(max_i64(until - read_clock(server), 0), HOUR);
    int milliseconds = (int)divide_rounding_up(wait, MICROSECONDS_PER_MILLISECOND);

    struct epoll_event events[MAX_EVENTS_PER_WAIT];
    int count = epoll_wait(server->epoll_fd, events, MAX_EVENTS_PER_WAIT, milliseconds);
    for (int index = 0; index < count; index++)
        handle_event(server, events[index].data.ptr);
    return count != 0;
}

// Answers the requests that are under way.
static void drain(struct server *server)
{
    int64_t deadline = read_clock(server) + MAX_DRAIN_TIME;
    while (read_clock(server) < deadline) {
        tails_close(server);
        int64_t next_turn = server_take_turn(server);
        int64_t quiet_until = server->head.now + DRAIN_QUIET_TIME;
        bool was_woken = wait_for_events(server, min_i64(next_turn, quiet_until));

        bool is_turn_due = next_turn <= server->head.now;
        if (!was_woken && !is_turn_due && server->open_exchanges == 0)
            return;
    }
}

bool server_run(struct server *server, struct error *error)
{
    while (!server->is_signalled) {
        int64_t next_turn = server_take_turn(server);
        if (!head_check_rules(&server->head, error))
            break;
        wait_for_events(server, next_turn);
    }
    drain(server);

    // Whatever is asked from here on is refused, so this last run leaves no connection suspended.
    server->is_stopping = true;
    MHD_run(server->daemon);
    tails_close(server);
    return head_check_rules(&server->head, error);
}
