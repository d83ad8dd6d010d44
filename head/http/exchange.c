#include "head/http/exchange.h"

#include <string.h>

#include "base/util/memory.h"
#include "head/http/access.h"
#include "head/http/connections.h"
#include "head/http/reply.h"
#include "head/http/routes.h"

// libmicrohttpd's name for this status depends on its version.
enum { HTTP_CONTENT_TOO_LARGE = 413 };

#define MAX_PACKAGE_BYTES (100 * MIB)

// A refused body is still read, up to this size, or the client would miss the answer.
#define MAX_DRAINED_BYTES (256 * MIB)

const char *exchange_header(const struct exchange *exchange, const char *name)
{
    const char *value = MHD_lookup_connection_value(exchange->connection, MHD_HEADER_KIND, name);
    return value ? value : "";
}

bool exchange_has_header(const struct exchange *exchange, const char *name)
{
    return *exchange_header(exchange, name) != '\0';
}

static bool check_connection_limit(struct exchange *exchange)
{
    if (!connection_is_surplus(exchange->connection))
        return true;

    reply_error(exchange, MHD_HTTP_SERVICE_UNAVAILABLE,
                "the head has its limit of %s; try again shortly",
                human_count((double)exchange->server->max_connections, "connection").text);
    reply_add_header(exchange, MHD_HTTP_HEADER_CONNECTION, "close");
    return false;
}

static void refuse_if_too_large(struct exchange *exchange, uint64_t body_size)
{
    // An earlier refusal stands.
    if (!exchange->route)
        return;

    int64_t max_size = exchange->server->config->limits.body;
    if (exchange->route->body == BODY_PACKAGE)
        max_size = MAX_PACKAGE_BYTES;
    if (body_size > (uint64_t)max_size)
        reply_error(exchange, HTTP_CONTENT_TOO_LARGE, "the body is over the limit of %s",
                    human_memory((double)max_size).text);
}

static enum MHD_Result send_reply(const struct exchange *exchange)
{
    INVARIANT(exchange->response && exchange->status < HTTP_STATUS_COUNT);
    exchange->server->response_counts[exchange->status]++;
    return MHD_queue_response(exchange->connection, exchange->status, exchange->response);
}

static enum MHD_Result receive_headers(struct exchange *exchange, const char *method,
                                       const char *path)
{
    if (check_connection_limit(exchange) && access_check(exchange, method))
        routes_match(exchange, method, path);

    const char *content_length = exchange_header(exchange, MHD_HTTP_HEADER_CONTENT_LENGTH);
    uint64_t body_size = strtoull(content_length, NULL, 10);
    refuse_if_too_large(exchange, body_size);

    // A refusal waits for the body's end, unless that is too far off, or the client has asked
    // whether to send the body at all.
    bool is_refused = exchange->response != NULL;
    bool client_asks_first = exchange_has_header(exchange, MHD_HTTP_HEADER_EXPECT);
    if (is_refused && (body_size > MAX_DRAINED_BYTES || client_asks_first))
        return send_reply(exchange);
    return MHD_YES;
}

static enum MHD_Result receive_body(struct exchange *exchange, const char *data, size_t size)
{
    // A chunked body has no Content-Length, so the size is checked as it grows.
    exchange->bytes_received += size;
    refuse_if_too_large(exchange, exchange->bytes_received);

    if (exchange->route && exchange->route->body == BODY_KEPT) {
        array_reserve(&exchange->body, exchange->bytes_received);
        memcpy(exchange->body.items + exchange->body.count, data, size);
        exchange->body.count += size;
    }

    // MHD_NO closes the connection.
    if (exchange->bytes_received > MAX_DRAINED_BYTES)
        return MHD_NO;
    return MHD_YES;
}

static enum MHD_Result run_handler(struct exchange *exchange)
{
    struct server *server = exchange->server;
    size_t earlier_proposals = server->head.proposals.count;
    if (server->is_stopping)
        reply_error(exchange, MHD_HTTP_SERVICE_UNAVAILABLE, "the head is shutting down");
    else
        exchange->route->handler(exchange);

    // The reply to a change is ready, but it holds only if the commit works.
    if (server->head.proposals.count != earlier_proposals) {
        array_push(&server->awaiting_commit, exchange);
        MHD_suspend_connection(exchange->connection);
        return MHD_YES;
    }

    // A crash must not undo any progress that the reply shows.
    store_sync(server->head.store);
    return send_reply(exchange);
}

static struct exchange *create_exchange(struct server *server, struct MHD_Connection *connection)
{
    struct exchange *exchange = memory_zeroed(1, sizeof *exchange);
    *exchange = (struct exchange){.server = server, .connection = connection};
    server->open_exchanges++;
    return exchange;
}

enum MHD_Result exchange_step(void *context, struct MHD_Connection *connection, const char *path,
                              const char *method, const char *version, const char *data,
                              size_t *data_size, void **request_context)
{
    (void)version;
    struct exchange *exchange = *request_context;
    if (!exchange) {
        exchange = create_exchange(context, connection);
        *request_context = exchange;
        return receive_headers(exchange, method, path);
    }

    if (*data_size > 0) {
        // libmicrohttpd wants to be told how many bytes are left over.
        size_t size = *data_size;
        *data_size = 0;
        return receive_body(exchange, data, size);
    }

    // There is a reply already if the request was refused, or has waited for a commit.
    if (exchange->response)
        return send_reply(exchange);
    return run_handler(exchange);
}

void exchange_end(void *context, struct MHD_Connection *connection, void **request_context,
                  enum MHD_RequestTerminationCode reason)
{
    (void)context;
    (void)connection;
    (void)reason;
    struct exchange *exchange = *request_context;
    if (!exchange)
        return;

    exchange->server->open_exchanges--;
    if (exchange->response)
        MHD_destroy_response(exchange->response);
    array_free(&exchange->body);
    free(exchange->path_parameter);
    free(exchange);
    *request_context = NULL;
}
