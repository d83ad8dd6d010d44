// Takes a request through its guards and its body to its route.
#include "head/http/server_state.h"

#include <sys/epoll.h>

#include "base/util/memory.h"

#define PACKAGE_MAX (100 * MIB)
// A refused body is still read, up to this size, or the client would miss the answer.
#define DRAIN_MAX (256 * MIB)

const char *exchange_header(const struct exchange *exchange, const char *name)
{
    const char *value = MHD_lookup_connection_value(exchange->connection, MHD_HEADER_KIND, name);
    return value ? value : "";
}

// The state of a connection that is one too many is its server; that of any other is NULL.
void exchange_count_connection(void *shared, struct MHD_Connection *connection, void **state,
                               enum MHD_ConnectionNotificationCode event)
{
    struct server *server = shared;
    if (event == MHD_CONNECTION_NOTIFY_STARTED) {
        *state = server->connections < server->max_connections ? NULL : server;
        epoll_ctl(
            server->hang_ups, EPOLL_CTL_ADD,
            MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd,
            &(struct epoll_event){EPOLLRDHUP | EPOLLONESHOT, {.ptr = connection}});
    }
    if (!*state)
        server->connections += event == MHD_CONNECTION_NOTIFY_STARTED ? 1 : -1;
}

static bool has_room(struct exchange *exchange)
{
    if (!MHD_get_connection_info(exchange->connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)
             ->socket_context)
        return true;
    reply_error(exchange, MHD_HTTP_SERVICE_UNAVAILABLE,
                "the head has its limit of %s; try again shortly",
                human_count((double)exchange->server->max_connections, "connection").text);
    MHD_add_response_header(exchange->response, MHD_HTTP_HEADER_CONNECTION, "close");
    return false;
}

static void check_size(struct exchange *exchange, uint64_t size)
{
    if (!exchange->route)
        return;
    int64_t limit =
        exchange->route->body == BODY_PACKAGE ? PACKAGE_MAX : exchange->server->setup->limits.body;
    if (size > (uint64_t)limit)
        reply_error(exchange, MHD_HTTP_CONTENT_TOO_LARGE, "the body is over the limit of %s",
                    human_memory((double)limit).text);
}

static enum MHD_Result send_reply(const struct exchange *exchange)
{
    exchange->server->responses[exchange->status]++;
    return MHD_queue_response(exchange->connection, exchange->status, exchange->response);
}

static enum MHD_Result begin(struct exchange *exchange, const char *method, const char *path)
{
    if (has_room(exchange) && access_allows(exchange, method))
        routes_match(exchange, method, path);
    uint64_t size = strtoull(exchange_header(exchange, MHD_HTTP_HEADER_CONTENT_LENGTH), NULL, 10);
    check_size(exchange, size);
    bool skips_body = size > DRAIN_MAX || *exchange_header(exchange, MHD_HTTP_HEADER_EXPECT);
    return exchange->response && skips_body ? send_reply(exchange) : MHD_YES;
}

static enum MHD_Result take_body(struct exchange *exchange, const char *data, size_t size)
{
    check_size(exchange, exchange->received += size);
    if (exchange->route && exchange->route->body == BODY_KEPT) {
        array_reserve(&exchange->body, exchange->received);
        memcpy(exchange->body.items + exchange->body.count, data, size);
        exchange->body.count += size;
    }
    return exchange->received > DRAIN_MAX ? MHD_NO : MHD_YES;
}

static enum MHD_Result answer(struct exchange *exchange)
{
    struct server *server = exchange->server;
    size_t proposals = server->head.proposals.count;
    if (server->is_stopping)
        reply_error(exchange, MHD_HTTP_SERVICE_UNAVAILABLE, "the head is shutting down");
    else
        exchange->route->answer(exchange);

    if (server->head.proposals.count == proposals) {
        store_sync(server->head.store);
        return send_reply(exchange);
    }

    // The answer is ready, but holds only if the commit works.
    array_push(&server->committing, exchange);
    MHD_suspend_connection(exchange->connection);
    return MHD_YES;
}

enum MHD_Result exchange_step(void *server, struct MHD_Connection *connection, const char *path,
                              const char *method, const char *version, const char *data,
                              size_t *size, void **state)
{
    (void)version;
    struct exchange *exchange = *state;
    if (!exchange) {
        *state = exchange = memory_zeroed(1, sizeof *exchange);
        *exchange = (struct exchange){.server = server, .connection = connection};
        exchange->server->open_exchanges++;
        return begin(exchange, method, path);
    }
    if (*size > 0) {
        size_t taken = *size;
        *size = 0;
        return take_body(exchange, data, taken);
    }
    if (exchange->response)
        return send_reply(exchange);
    return answer(exchange);
}

void exchange_end(void *server, struct MHD_Connection *connection, void **state,
                  enum MHD_RequestTerminationCode why)
{
    (void)server, (void)connection, (void)why;
    struct exchange *exchange = *state;
    if (!exchange)
        return;
    if (exchange->response)
        MHD_destroy_response(exchange->response);
    exchange->server->open_exchanges--;
    array_free(&exchange->body);
    free(exchange->name);
    free(exchange);
    *state = NULL;
}
