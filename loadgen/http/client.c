#include "loadgen/http/client.h"

#include <curl/curl.h>
#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/signalfd.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "base/util/clock.h"
#include "base/util/limits.h"
#include "base/util/memory.h"
#include "base/util/numbers.h"
#include "base/util/version.h"

enum {
    LARGEST_BODY = 4 << 20,
    EVENTS_AT_ONCE = 64,
    OWN_FILES = 64,
    USUAL_PIECE = CURL_MAX_WRITE_SIZE,
    STREAMED_PIECE = 128 << 10,
    // Servers close idle connections after 5 s at the soonest; a submit must not race with that.
    LONGEST_IDLE_SECONDS = 3,
};

// A libcurl handle, which serves one request after another.
struct transfer {
    struct client *client;
    CURL *handle;
    struct http_request request;
    bool is_busy, may_repeat;
    int attempts;
    int64_t bytes;
    byte_array body;
    char trouble[CURL_ERROR_SIZE];
};

struct watch {
    uint32_t events; // as epoll has them
    bool is_wanted, is_connection;
};

struct client {
    const struct access *access;
    CURLM *multi;
    struct curl_slist *headers, *json_headers;
    ARRAY(struct transfer *) transfers, idle;
    ARRAY(struct watch) watches; // by descriptor
    byte_array url;
    int poller, alarm, signals;
    int64_t curl_due, alarm_due, capacity;
    sigset_t mask_before;
    struct interruptions interruptions;
    int64_t interrupted_at;
};

static struct watch *watch_of(struct client *client, curl_socket_t socket)
{
    while (client->watches.count <= (size_t)socket)
        array_push(&client->watches, (struct watch){0});
    return &client->watches.items[socket];
}

static void set_events(struct client *client, curl_socket_t socket, uint32_t events)
{
    struct watch *watch = watch_of(client, socket);
    if (events != watch->events)
        epoll_ctl(client->poller,
                  !events         ? EPOLL_CTL_DEL
                  : watch->events ? EPOLL_CTL_MOD
                                  : EPOLL_CTL_ADD,
                  socket, &(struct epoll_event){events, {.fd = socket}});
    watch->events = events;
}

static int watch_socket(CURL *handle, curl_socket_t socket, int wanted, void *shared, void *unused)
{
    (void)handle, (void)unused;
    struct watch *watch = watch_of(shared, socket);
    watch->is_wanted = wanted != CURL_POLL_REMOVE;
    // An idle connection stays in epoll, which saves two system calls a request.
    if (watch->is_wanted)
        set_events(shared, socket,
                   (wanted & CURL_POLL_IN ? EPOLLIN : 0U) |
                       (wanted & CURL_POLL_OUT ? EPOLLOUT : 0U));
    else if (!watch->is_connection)
        set_events(shared, socket, 0);
    return 0;
}

static int note_connection(void *shared, curl_socket_t socket, curlsocktype type)
{
    (void)type;
    *watch_of(shared, socket) = (struct watch){.is_connection = true};
    return CURL_SOCKOPT_OK;
}

static int close_connection(void *shared, curl_socket_t socket)
{
    *watch_of(shared, socket) = (struct watch){0};
    return close(socket);
}

static int note_due(CURLM *multi, long milliseconds, void *shared)
{
    (void)multi;
    struct client *client = shared;
    client->curl_due = milliseconds < 0 ? NEVER : clock_of(CLOCK_MONOTONIC) + milliseconds * 1000;
    return 0;
}

// When a used connection dies unanswered, libcurl sends the request again on a new one. The head
// may have taken the first, and would be blamed for the duplicate.
static int before_sending(void *shared, char *address, char *own_address, int port, int own_port)
{
    (void)address, (void)own_address, (void)port, (void)own_port;
    struct transfer *transfer = shared;
    return transfer->attempts++ == 0 || transfer->may_repeat ? CURL_PREREQFUNC_OK
                                                             : CURL_PREREQFUNC_ABORT;
}

static long number_of(const struct transfer *transfer, CURLINFO what)
{
    long number = 0;
    curl_easy_getinfo(transfer->handle, what, &number);
    return number;
}

static size_t receive(char *bytes, size_t one, size_t size, void *shared)
{
    (void)one;
    struct transfer *transfer = shared;
    transfer->bytes += (int64_t)size;
    if (transfer->request.take && number_of(transfer, CURLINFO_RESPONSE_CODE) == 200)
        transfer->request.take(transfer->request.context, bytes, size);
    else if (transfer->bytes <= LARGEST_BODY)
        bytes_append(&transfer->body, bytes, size);
    return size;
}

static struct transfer *transfer_create(struct client *client)
{
    const struct access *access = client->access;
    struct transfer *transfer = memory_zeroed(1, sizeof *transfer);
    CURL *handle = memory_checked(curl_easy_init());
    *transfer = (struct transfer){.client = client, .handle = handle};
    CURLcode (*set)(CURL *, CURLoption, ...) = curl_easy_setopt;
    set(handle, CURLOPT_PRIVATE, transfer);
    set(handle, CURLOPT_ERRORBUFFER, transfer->trouble);
    set(handle, CURLOPT_WRITEFUNCTION, receive);
    set(handle, CURLOPT_WRITEDATA, transfer);
    set(handle, CURLOPT_PREREQFUNCTION, before_sending);
    set(handle, CURLOPT_PREREQDATA, transfer);
    set(handle, CURLOPT_SOCKOPTFUNCTION, note_connection);
    set(handle, CURLOPT_SOCKOPTDATA, client);
    set(handle, CURLOPT_CLOSESOCKETFUNCTION, close_connection);
    set(handle, CURLOPT_CLOSESOCKETDATA, client);
    set(handle, CURLOPT_TIMEOUT_MS, (long)((access->timeout + 999) / 1000));
    set(handle, CURLOPT_MAXAGE_CONN, (long)LONGEST_IDLE_SECONDS);
    set(handle, CURLOPT_NOSIGNAL, 1L);
    set(handle, CURLOPT_PROTOCOLS_STR, "http,https");
    set(handle, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1); // as the heads' own clients do
    set(handle, CURLOPT_PROXY, ""); // one from the environment would be measured unseen
    set(handle, CURLOPT_USERAGENT, "headroom/" HEADROOM_VERSION);
    set(handle, CURLOPT_SSLCERT, access->certificate);
    if (access->ca_file) {
        set(handle, CURLOPT_CAINFO, access->ca_file);
        set(handle, CURLOPT_CAPATH, NULL);
    }
    array_push(&client->transfers, transfer);
    return transfer;
}

static struct curl_slist *header_list(const struct client *client, const char *first)
{
    struct curl_slist *list = memory_checked(curl_slist_append(NULL, first));
    // Asking leave to send a body would add a round trip to its latency.
    memory_checked(curl_slist_append(list, "Expect:"));
    for (size_t index = 0; index < client->access->headers.count; index++)
        memory_checked(curl_slist_append(list, client->access->headers.items[index]));
    return list;
}

static bool add_to_poller(const struct client *client, int descriptor)
{
    return epoll_ctl(client->poller, EPOLL_CTL_ADD, descriptor,
                     &(struct epoll_event){EPOLLIN, {.fd = descriptor}}) == 0;
}

static int take_signals(sigset_t *before)
{
    sigset_t stops;
    sigemptyset(&stops);
    sigaddset(&stops, SIGINT);
    sigaddset(&stops, SIGTERM);
    struct sigaction hang_up;
    if (sigaction(SIGHUP, NULL, &hang_up) == 0 && hang_up.sa_handler != SIG_IGN) // as under nohup
        sigaddset(&stops, SIGHUP);
    pthread_sigmask(SIG_BLOCK, &stops, before);
    // A closed pipe or a full file must not end the process while it has jobs on the head.
    return signalfd(-1, &stops, SFD_CLOEXEC | SFD_NONBLOCK);
}

struct client *client_create(const struct access *access, struct error *error)
{
    curl_global_init(CURL_GLOBAL_DEFAULT);
    struct client *client = memory_zeroed(1, sizeof *client);
    *client = (struct client){.access = access,
                              .multi = memory_checked(curl_multi_init()),
                              .poller = epoll_create1(EPOLL_CLOEXEC),
                              .alarm = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC),
                              .curl_due = NEVER,
                              .capacity = max_i64(raise_file_limit() - OWN_FILES, 1)};
    client->signals = take_signals(&client->mask_before);
    client->headers = header_list(client, "Content-Type:");
    client->json_headers = header_list(client, "Content-Type: application/json");
    curl_multi_setopt(client->multi, CURLMOPT_SOCKETFUNCTION, watch_socket);
    curl_multi_setopt(client->multi, CURLMOPT_SOCKETDATA, client);
    curl_multi_setopt(client->multi, CURLMOPT_TIMERFUNCTION, note_due);
    curl_multi_setopt(client->multi, CURLMOPT_TIMERDATA, client);
    curl_multi_setopt(client->multi, CURLMOPT_MAXCONNECTS,
                      (long)min_i64(access->kept_connections, client->capacity));
    if (add_to_poller(client, client->alarm) && add_to_poller(client, client->signals))
        return client;
    error_write(error, true, "cannot wait for replies: %s", strerror(errno));
    client_destroy(client);
    return NULL;
}

void client_destroy(struct client *client)
{
    if (!client)
        return;
    client_abandon(client);
    curl_multi_cleanup(client->multi);
    while (client->transfers.count > 0) {
        struct transfer *transfer = array_pop(&client->transfers);
        curl_easy_cleanup(transfer->handle);
        array_free(&transfer->body);
        free(transfer);
    }
    curl_slist_free_all(client->headers);
    curl_slist_free_all(client->json_headers);
    curl_global_cleanup();
    close(client->poller);
    close(client->alarm);
    close(client->signals);
    pthread_sigmask(SIG_SETMASK, &client->mask_before, NULL);
    array_free(&client->transfers);
    array_free(&client->idle);
    array_free(&client->watches);
    array_free(&client->url);
    free(client);
}

static void act(struct client *client, curl_socket_t socket, int events)
{
    if (socket == CURL_SOCKET_TIMEOUT) // libcurl then names a time afresh, if it has one
        client->curl_due = NEVER;
    curl_multi_socket_action(client->multi, socket, events, &(int){0});
}

void client_send(struct client *client, const struct http_request *request)
{
    struct transfer *transfer =
        client->idle.count > 0 ? array_pop(&client->idle) : transfer_create(client);
    transfer->request = *request;
    transfer->is_busy = true;
    transfer->may_repeat = strcmp(request->method, "GET") == 0;
    transfer->attempts = 0;
    transfer->bytes = 0;
    transfer->body.count = 0;
    transfer->trouble[0] = '\0';
    client->url.count = 0;
    bytes_put(&client->url, client->access->url);
    bytes_put(&client->url, request->path);

    CURL *handle = transfer->handle;
    CURLcode (*set)(CURL *, CURLoption, ...) = curl_easy_setopt;
    set(handle, CURLOPT_URL, client->url.items);
    set(handle, CURLOPT_BUFFERSIZE, (long)(request->take ? STREAMED_PIECE : USUAL_PIECE));
    set(handle, CURLOPT_CUSTOMREQUEST, request->method);
    set(handle, CURLOPT_HTTPHEADER, request->body ? client->json_headers : client->headers);
    if (strcmp(request->method, "POST") == 0)
        set(handle, CURLOPT_COPYPOSTFIELDS, request->body ? request->body : "");
    else
        set(handle, CURLOPT_HTTPGET, 1L);
    INVARIANT(curl_multi_add_handle(client->multi, handle) == CURLM_OK);
    act(client, CURL_SOCKET_TIMEOUT, 0);
}

static enum delivery delivery_of(const struct transfer *transfer, CURLcode result)
{
    if (result == CURLE_OK)
        return DELIVERY_ANSWERED;
    if (result == CURLE_OPERATION_TIMEDOUT)
        return DELIVERY_TIMED_OUT;
    if (transfer->attempts > 0)
        return DELIVERY_BROKEN;
    long cause = result == CURLE_COULDNT_CONNECT ? number_of(transfer, CURLINFO_OS_ERRNO) : 0;
    return cause == EMFILE || cause == ENFILE || cause == EADDRNOTAVAIL ? DELIVERY_NO_MEANS
                                                                        : DELIVERY_UNREACHED;
}

static void finish(struct transfer *transfer, enum delivery delivery, const char *trouble)
{
    struct client *client = transfer->client;
    bytes_append(&transfer->body, NULL, 0);
    struct reply reply = {
        .delivery = delivery,
        .status =
            delivery == DELIVERY_ANSWERED ? (int)number_of(transfer, CURLINFO_RESPONSE_CODE) : 0,
        .trouble = trouble,
        .body = {transfer->body.items, transfer->body.items + transfer->body.count},
        .bytes = transfer->bytes};
    curl_multi_remove_handle(client->multi, transfer->handle);
    transfer->is_busy = false;
    transfer->request.done(transfer->request.context, &reply);
    array_push(&client->idle, transfer);
}

// Whether there were any.
static bool finish_those_done(struct client *client)
{
    bool any = false;
    for (const CURLMsg *message; (message = curl_multi_info_read(client->multi, &(int){0}));
         any = true) {
        struct transfer *transfer = NULL;
        curl_easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &transfer);
        CURLcode result = message->data.result;
        const char *trouble = result == CURLE_ABORTED_BY_CALLBACK
                                  ? "the connection closed unanswered"
                              : *transfer->trouble ? transfer->trouble
                                                   : curl_easy_strerror(result);
        finish(transfer, delivery_of(transfer, result), trouble);
    }
    return any;
}

// epoll's own timeout is in milliseconds, and a late send would show in its latency.
static void set_alarm(struct client *client, int64_t time)
{
    if (time != client->alarm_due)
        timerfd_settime(client->alarm, TFD_TIMER_ABSTIME,
                        &(struct itimerspec){.it_value = {time / SECOND, time % SECOND * 1000}},
                        NULL);
    client->alarm_due = time;
}

// One wish to stop may come as several signals: `timeout` sends two, and a terminal that has gone
// says so again and again. None of those must cut the clean-up short.
static void note_signal(struct client *client)
{
    struct signalfd_siginfo signal;
    int64_t now = clock_of(CLOCK_MONOTONIC);
    if (read(client->signals, &signal, sizeof signal) <= 0)
        return;
    if (client->interruptions.count == 0) {
        client->interruptions = (struct interruptions){1, (int)signal.ssi_signo};
        client->interrupted_at = now;
    } else if (signal.ssi_signo != SIGHUP && now - client->interrupted_at > SECOND) {
        client->interruptions.count++;
    }
}

static void take_event(struct client *client, const struct epoll_event *event)
{
    int descriptor = event->data.fd;
    if (descriptor == client->alarm)
        return;
    if (descriptor == client->signals)
        note_signal(client);
    else if (!watch_of(client, descriptor)->is_wanted)
        set_events(client, descriptor, 0);
    else
        act(client, descriptor,
            (event->events & (EPOLLIN | EPOLLHUP | EPOLLERR) ? CURL_CSELECT_IN : 0) |
                (event->events & EPOLLOUT ? CURL_CSELECT_OUT : 0));
}

void client_wait(struct client *client, int64_t until)
{
    int64_t now = clock_of(CLOCK_MONOTONIC);
    until = finish_those_done(client) ? now : min_i64(min_i64(until, client->curl_due), now + HOUR);
    if (until > now)
        set_alarm(client, until);
    struct epoll_event events[EVENTS_AT_ONCE];
    int count = epoll_wait(client->poller, events, EVENTS_AT_ONCE, until > now ? -1 : 0);
    for (int index = 0; index < count; index++)
        take_event(client, &events[index]);
    if (client->curl_due <= clock_of(CLOCK_MONOTONIC))
        act(client, CURL_SOCKET_TIMEOUT, 0);
    finish_those_done(client);
}

void client_abandon(struct client *client)
{
    for (size_t index = 0; index < client->transfers.count; index++)
        if (client->transfers.items[index]->is_busy)
            finish(client->transfers.items[index], DELIVERY_ABANDONED, "");
}

size_t client_in_flight(const struct client *client)
{
    return client->transfers.count - client->idle.count;
}

int64_t client_capacity(const struct client *client)
{
    return client->capacity;
}

struct interruptions client_interruptions(const struct client *client)
{
    return client->interruptions;
}
