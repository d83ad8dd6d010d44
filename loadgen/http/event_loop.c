#include "loadgen/http/event_loop.h"

#include <sys/epoll.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "base/util/clock.h"

enum { MAX_EVENTS = 64 }; // from one call of epoll_wait

static struct socket_watch *watch_of(struct event_loop *loop, curl_socket_t socket)
{
    while (loop->watches.count <= (size_t)socket)
        array_push(&loop->watches, (struct socket_watch){0});
    return &loop->watches.items[socket];
}

static bool epoll_change(const struct event_loop *loop, int operation, int descriptor,
                         uint32_t events)
{
    struct epoll_event event = {.events = events, .data.fd = descriptor};
    return epoll_ctl(loop->epoll, operation, descriptor, &event) == 0;
}

static void set_events(struct event_loop *loop, curl_socket_t socket, uint32_t events)
{
    struct socket_watch *watch = watch_of(loop, socket);
    if (events == watch->events)
        return;

    if (events == 0)
        epoll_change(loop, EPOLL_CTL_DEL, socket, events);
    else if (watch->events == 0)
        epoll_change(loop, EPOLL_CTL_ADD, socket, events);
    else
        epoll_change(loop, EPOLL_CTL_MOD, socket, events);
    watch->events = events;
}

// libcurl's CURLMOPT_SOCKETFUNCTION.
static int on_socket_change(CURL *handle, curl_socket_t socket, int wanted, void *context,
                            void *socket_data)
{
    (void)handle;
    (void)socket_data;

    struct connection_pool *pool = context;
    struct event_loop *loop = pool->owner->context;
    struct socket_watch *watch = watch_of(loop, socket);
    if (wanted == CURL_POLL_REMOVE) {
        watch->pool = NULL;
        if (!watch->is_connection)
            set_events(loop, socket, 0);
        return 0;
    }

    watch->pool = pool;
    uint32_t events = 0;
    if (wanted & CURL_POLL_IN)
        events |= EPOLLIN;
    if (wanted & CURL_POLL_OUT)
        events |= EPOLLOUT;
    set_events(loop, socket, events);
    return 0;
}

// libcurl's CURLOPT_SOCKOPTFUNCTION.
static int on_connection_open(void *loop, curl_socket_t socket, curlsocktype type)
{
    (void)type;

    *watch_of(loop, socket) = (struct socket_watch){.is_connection = true};
    return CURL_SOCKOPT_OK;
}

// libcurl's CURLOPT_CLOSESOCKETFUNCTION. Closing a socket takes it out of the epoll set.
static int on_connection_close(void *loop, curl_socket_t socket)
{
    *watch_of(loop, socket) = (struct socket_watch){0};
    return close(socket);
}

bool event_loop_open(struct event_loop *loop, struct pools *pools)
{
    *loop = (struct event_loop){.pools = pools};
    loop->epoll = epoll_create1(EPOLL_CLOEXEC);
    loop->timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);
    stop_signals_open(&loop->signals);

    pools->on_socket_change = on_socket_change;
    pools->context = loop;

    if (!epoll_change(loop, EPOLL_CTL_ADD, loop->timer, EPOLLIN))
        return false;
    return epoll_change(loop, EPOLL_CTL_ADD, loop->signals.descriptor, EPOLLIN);
}

void event_loop_close(struct event_loop *loop)
{
    close(loop->epoll);
    close(loop->timer);
    stop_signals_close(&loop->signals);
    array_free(&loop->watches);
}

void event_loop_attach(struct event_loop *loop, CURL *handle)
{
    curl_easy_setopt(handle, CURLOPT_SOCKOPTFUNCTION, on_connection_open);
    curl_easy_setopt(handle, CURLOPT_SOCKOPTDATA, loop);
    curl_easy_setopt(handle, CURLOPT_CLOSESOCKETFUNCTION, on_connection_close);
    curl_easy_setopt(handle, CURLOPT_CLOSESOCKETDATA, loop);
}

// epoll's own timeout is in whole milliseconds, and a late send would count towards the request's
// latency. So the loop waits for a timerfd instead.
static void set_timer(struct event_loop *loop, int64_t deadline)
{
    if (deadline == loop->timer_deadline)
        return;

    struct itimerspec setting = {
        .it_value = {.tv_sec = deadline / SECOND, .tv_nsec = deadline % SECOND * 1000},
    };
    timerfd_settime(loop->timer, TFD_TIMER_ABSTIME, &setting, NULL);
    loop->timer_deadline = deadline;
}

static void handle_socket_event(struct event_loop *loop, curl_socket_t socket, uint32_t events)
{
    // An event on an idle connection is of no use to libcurl, and would come again and again.
    struct connection_pool *pool = watch_of(loop, socket)->pool;
    if (!pool) {
        set_events(loop, socket, 0);
        return;
    }

    int ready = 0;
    if (events & (EPOLLIN | EPOLLHUP | EPOLLERR))
        ready |= CURL_CSELECT_IN;
    if (events & EPOLLOUT)
        ready |= CURL_CSELECT_OUT;
    pool_serve_socket(pool, socket, ready);
}

void event_loop_wait(struct event_loop *loop, int64_t until)
{
    // The timer cannot be set to NEVER, so the longest wait is an hour.
    int64_t now = clock_now(CLOCK_MONOTONIC);
    int64_t deadline = min_i64(min_i64(until, pools_next_deadline(loop->pools)), now + HOUR);
    int timeout = 0;
    if (deadline > now) {
        set_timer(loop, deadline);
        timeout = -1;
    }

    struct epoll_event events[MAX_EVENTS];
    int count = epoll_wait(loop->epoll, events, MAX_EVENTS, timeout);
    for (int index = 0; index < count; index++) {
        int descriptor = events[index].data.fd;
        if (descriptor == loop->signals.descriptor)
            stop_signals_read(&loop->signals);
        else if (descriptor != loop->timer)
            handle_socket_event(loop, descriptor, events[index].events);
    }

    pools_serve_timers(loop->pools, clock_now(CLOCK_MONOTONIC));
}
