#include "loadgen/http/client.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/util/format.h"
#include "base/util/limits.h"
#include "base/util/memory.h"
#include "base/util/units.h"
#include "base/util/version.h"
#include "loadgen/http/event_loop.h"
#include "loadgen/http/send_once.h"

enum {
    HTTP_OK = 200,
    MAX_BODY_SIZE = 4 << 20,
    BUFFER_SIZE = CURL_MAX_WRITE_SIZE,
    STREAMING_BUFFER_SIZE = 128 << 10,

    // File descriptors that are kept free for other things than connections.
    SPARE_FILES = 64,
};

// A libcurl handle, which serves one request after another.
struct transfer {
    struct http_client *client;
    CURL *handle;
    struct connection_pool *pool; // NULL while it is idle
    size_t credential_number;     // of the credential that the handle has; 0 for none

    // The address of the latest request, as a text and as libcurl has parsed it.
    byte_array url;
    CURLU *parsed_url;

    // The present request. The texts in `request` are not valid once it has been sent.
    struct http_request request;
    struct send_once guard;
    int64_t received_size;
    byte_array body;
    char failure[CURL_ERROR_SIZE];
};

struct header_lists {
    struct curl_slist *plain; // for a request without a body
    struct curl_slist *json;
};

struct http_client {
    const struct http_config *config;
    struct pools pools;
    struct event_loop loop;
    int64_t max_connections;

    // libcurl before 7.77 takes authorities only from a file, so `ca_pem` is put in one in memory.
    int ca_descriptor; // or -1
    struct phrase ca_path;

    // An entry for each credential. The last is in use, and requests in flight may have the others.
    ARRAY(struct header_lists) headers;

    ARRAY(struct transfer *) transfers; // owns them all
    ARRAY(struct transfer *) idle;
    size_t streams; // how many of the busy ones are streams
};

static long transfer_info(const struct transfer *transfer, CURLINFO what)
{
    long number = 0;
    curl_easy_getinfo(transfer->handle, what, &number);
    return number;
}

// libcurl's CURLOPT_WRITEFUNCTION.
static size_t on_bytes(char *bytes, size_t always_one, size_t size, void *context)
{
    (void)always_one;

    struct transfer *transfer = context;
    const struct http_request *request = &transfer->request;
    transfer->received_size += (int64_t)size;

    if (request->on_chunk && transfer_info(transfer, CURLINFO_RESPONSE_CODE) == HTTP_OK)
        request->on_chunk(request->context, bytes, size);
    else if (transfer->received_size <= MAX_BODY_SIZE)
        bytes_append(&transfer->body, bytes, size);
    return size;
}

// libcurl copies the text.
static void set_pem(CURL *handle, CURLoption option, const char *pem)
{
    if (!pem)
        return;

    struct curl_blob blob = {.data = (char *)pem, .len = strlen(pem), .flags = CURL_BLOB_COPY};
    curl_easy_setopt(handle, option, &blob);
}

static void configure_handle(CURL *handle, const struct http_client *client)
{
    const struct http_config *config = client->config;
    curl_easy_setopt(handle, CURLOPT_MAXAGE_CONN, (long)MAX_IDLE_SECONDS);
    curl_easy_setopt(handle, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(handle, CURLOPT_USERAGENT, "headroom/" HEADROOM_VERSION);

    // It speaks to each head as that head's own clients do.
    if (config->prefers_http2) {
        curl_easy_setopt(handle, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_2TLS);
        curl_easy_setopt(handle, CURLOPT_PIPEWAIT, 1L);
    } else {
        curl_easy_setopt(handle, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
    }

    // A proxy that is named in the environment would be measured without the user's knowing.
    curl_easy_setopt(handle, CURLOPT_PROXY, "");

    curl_easy_setopt(handle, CURLOPT_SSLCERT, config->certificate);
    const char *ca_file = config->ca_pem ? client->ca_path.text : config->ca_file;
    if (ca_file) {
        curl_easy_setopt(handle, CURLOPT_CAINFO, ca_file);
        curl_easy_setopt(handle, CURLOPT_CAPATH, NULL);
    }
}

static struct transfer *transfer_create(struct http_client *client)
{
    CURL *handle = memory_checked(curl_easy_init());
    struct transfer *transfer = memory_zeroed(1, sizeof *transfer);
    transfer->client = client;
    transfer->handle = handle;
    transfer->parsed_url = memory_checked(curl_url());

    curl_easy_setopt(handle, CURLOPT_PRIVATE, transfer);
    curl_easy_setopt(handle, CURLOPT_ERRORBUFFER, transfer->failure);
    curl_easy_setopt(handle, CURLOPT_WRITEFUNCTION, on_bytes);
    curl_easy_setopt(handle, CURLOPT_WRITEDATA, transfer);
    send_once_attach(&transfer->guard, handle);
    event_loop_attach(&client->loop, handle);
    configure_handle(handle, client);

    array_push(&client->transfers, transfer);
    return transfer;
}

static void transfer_destroy(struct transfer *transfer)
{
    curl_easy_cleanup(transfer->handle);
    curl_url_cleanup(transfer->parsed_url);
    array_free(&transfer->url);
    send_once_free(&transfer->guard);
    array_free(&transfer->body);
    free(transfer);
}

// A header without a value tells libcurl not to send its own.
static struct curl_slist *make_headers(const struct http_config *config, const char *content_type)
{
    struct curl_slist *list = memory_checked(curl_slist_append(NULL, content_type));

    // "Expect: 100-continue" would add a round trip to the request's latency.
    memory_checked(curl_slist_append(list, "Expect:"));

    for (size_t index = 0; index < config->headers.count; index++)
        memory_checked(curl_slist_append(list, config->headers.items[index]));

    if (config->bearer_token) {
        char *header = memory_format("Authorization: Bearer %s", config->bearer_token);
        memory_checked(curl_slist_append(list, header));
        free(header);
    }
    return list;
}

void http_client_reload_credential(struct http_client *client)
{
    struct header_lists lists = {
        .plain = make_headers(client->config, "Content-Type:"),
        .json = make_headers(client->config, "Content-Type: application/json"),
    };
    array_push(&client->headers, lists);
}

// Sets errno if it fails.
static bool store_authorities(struct http_client *client)
{
    const char *pem = client->config->ca_pem;
    if (!pem)
        return true;

    client->ca_descriptor = memfd_create("authorities", MFD_CLOEXEC);
    client->ca_path = phrase_of("/proc/self/fd/%d", client->ca_descriptor);
    return client->ca_descriptor >= 0 && dprintf(client->ca_descriptor, "%s", pem) >= 0;
}

struct http_client *http_client_create(const struct http_config *config, struct error *error)
{
    curl_global_init(CURL_GLOBAL_DEFAULT);

    struct http_client *client = memory_zeroed(1, sizeof *client);
    client->config = config;
    client->ca_descriptor = -1;
    client->pools.shares_connections = config->prefers_http2;
    client->pools.max_idle_connections = config->max_idle_connections;
    http_client_reload_credential(client);

    int64_t descriptors = file_limit_raise() - SPARE_FILES;
    client->max_connections = max_i64(pools_max_connections(&client->pools, descriptors), 1);

    if (!event_loop_open(&client->loop, &client->pools) || !store_authorities(client)) {
        error_write(error, true, "cannot prepare to send requests: %s", strerror(errno));
        http_client_destroy(client);
        return NULL;
    }
    return client;
}

static void abandon_transfers(struct http_client *client, bool with_streams);

void http_client_destroy(struct http_client *client)
{
    if (!client)
        return;

    abandon_transfers(client, true);
    pools_free(&client->pools);
    for (size_t index = 0; index < client->transfers.count; index++)
        transfer_destroy(client->transfers.items[index]);
    for (size_t index = 0; index < client->headers.count; index++) {
        curl_slist_free_all(client->headers.items[index].plain);
        curl_slist_free_all(client->headers.items[index].json);
    }
    curl_global_cleanup();

    event_loop_close(&client->loop);
    if (client->ca_descriptor >= 0)
        close(client->ca_descriptor);
    array_free(&client->headers);
    array_free(&client->transfers);
    array_free(&client->idle);
    free(client);
}

static struct transfer *acquire_transfer(struct http_client *client)
{
    if (client->idle.count == 0)
        return transfer_create(client);
    return array_pop(&client->idle);
}

static void update_certificate(struct transfer *transfer)
{
    const struct http_client *client = transfer->client;
    if (transfer->credential_number == client->headers.count)
        return;

    set_pem(transfer->handle, CURLOPT_SSLCERT_BLOB, client->config->certificate_pem);
    set_pem(transfer->handle, CURLOPT_SSLKEY_BLOB, client->config->key_pem);
    transfer->credential_number = client->headers.count;
}

// All submits have one address, which libcurl would otherwise parse anew for each.
static void set_url(struct transfer *transfer, const char *path)
{
    const char *server = transfer->client->config->url;
    byte_array *url = &transfer->url;
    if (url->count > 0 && strcmp(url->items + strlen(server), path) == 0)
        return;

    url->count = 0;
    bytes_put(url, server);
    bytes_put(url, path);
    curl_easy_setopt(transfer->handle, CURLOPT_URL, url->items);

    // Given only the text of an address that it cannot parse, libcurl says what is wrong with it.
    bool is_parsed = curl_url_set(transfer->parsed_url, CURLUPART_URL, url->items, 0) == CURLUE_OK;
    curl_easy_setopt(transfer->handle, CURLOPT_CURLU, is_parsed ? transfer->parsed_url : NULL);
}

static void set_request_options(struct transfer *transfer, const struct http_request *request)
{
    struct http_client *client = transfer->client;
    CURL *handle = transfer->handle;
    set_url(transfer, request->path);

    int64_t timeout = client->config->timeout + request->stream_time;
    curl_easy_setopt(handle, CURLOPT_TIMEOUT_MS, (long)((timeout + 999) / 1000));

    long buffer_size = request->on_chunk ? STREAMING_BUFFER_SIZE : BUFFER_SIZE;
    curl_easy_setopt(handle, CURLOPT_BUFFERSIZE, buffer_size);

    struct curl_slist *headers = array_last(&client->headers).plain;
    const char *body = "";
    if (request->body) {
        headers = array_last(&client->headers).json;
        body = request->body;
    }
    curl_easy_setopt(handle, CURLOPT_HTTPHEADER, headers);
    send_once_prepare(&transfer->guard, request->method, body);
}

void http_client_send(struct http_client *client, const struct http_request *request)
{
    struct transfer *transfer = acquire_transfer(client);
    transfer->request = *request;
    transfer->received_size = 0;
    transfer->body.count = 0;
    transfer->failure[0] = '\0';
    if (request->stream_time > 0)
        client->streams++;

    update_certificate(transfer);
    set_request_options(transfer, request);
    transfer->pool = pools_start(&client->pools, transfer->handle);
}

static enum http_delivery delivery_of(const struct transfer *transfer, CURLcode code)
{
    if (code == CURLE_OK)
        return DELIVERY_ANSWERED;
    if (code == CURLE_OPERATION_TIMEDOUT)
        return DELIVERY_TIMED_OUT;
    if (send_once_has_sent(&transfer->guard))
        return DELIVERY_BROKEN;
    if (code != CURLE_COULDNT_CONNECT)
        return DELIVERY_UNREACHABLE;

    long cause = transfer_info(transfer, CURLINFO_OS_ERRNO);
    if (cause == EMFILE || cause == ENFILE || cause == EADDRNOTAVAIL)
        return DELIVERY_NO_RESOURCES;
    return DELIVERY_UNREACHABLE;
}

static const char *failure_of(const struct transfer *transfer, CURLcode code)
{
    if (send_once_has_refused(code))
        return "the connection closed unanswered";
    if (*transfer->failure)
        return transfer->failure;
    return curl_easy_strerror(code);
}

static int64_t retry_after_of(const struct transfer *transfer)
{
    curl_off_t seconds = 0;
    curl_easy_getinfo(transfer->handle, CURLINFO_RETRY_AFTER, &seconds);
    return min_i64(max_i64(seconds, 0), transfer->client->config->timeout / SECOND / 2) * SECOND;
}

static void finish_transfer(struct transfer *transfer, enum http_delivery delivery,
                            const char *failure)
{
    struct http_client *client = transfer->client;
    byte_array *body = &transfer->body;

    // Even an empty body is followed by a zero byte.
    bytes_put(body, "");
    struct http_response response = {
        .delivery = delivery,
        .failure = failure,
        .body = {.start = body->items, .end = body->items + body->count},
        .size = transfer->received_size,
    };
    if (delivery == DELIVERY_ANSWERED) {
        response.status = (int)transfer_info(transfer, CURLINFO_RESPONSE_CODE);
        response.retry_after = retry_after_of(transfer);
    }

    // The callback may send requests. They must not reuse this transfer, which holds the response.
    pool_remove(transfer->pool, transfer->handle);
    transfer->pool = NULL;
    transfer->request.on_done(transfer->request.context, &response);
    array_push(&client->idle, transfer);
    if (transfer->request.stream_time > 0)
        client->streams--;
}

// Returns how many there were.
static size_t finish_completed_transfers(struct http_client *client)
{
    for (size_t finished = 0;; finished++) {
        const CURLMsg *message = pools_next_ended(&client->pools);
        if (!message)
            return finished;

        struct transfer *transfer = NULL;
        curl_easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &transfer);
        CURLcode code = message->data.result;
        finish_transfer(transfer, delivery_of(transfer, code), failure_of(transfer, code));
    }
}

void http_client_wait(struct http_client *client, int64_t until)
{
    // A request may have ended within http_client_send. That is an event, so do not sleep then.
    size_t finished = finish_completed_transfers(client);
    if (finished > 0)
        until = 0;

    event_loop_wait(&client->loop, until);
    finish_completed_transfers(client);
}

static void abandon_transfers(struct http_client *client, bool with_streams)
{
    for (size_t index = 0; index < client->transfers.count; index++) {
        struct transfer *transfer = client->transfers.items[index];
        if (transfer->pool && (with_streams || transfer->request.stream_time == 0))
            finish_transfer(transfer, DELIVERY_ABANDONED, "");
    }
}

void http_client_abandon(struct http_client *client)
{
    abandon_transfers(client, false);
}

size_t http_client_in_flight(const struct http_client *client)
{
    return client->transfers.count - client->idle.count - client->streams;
}

int64_t http_client_max_connections(const struct http_client *client)
{
    return client->max_connections;
}

struct interruptions http_client_interruptions(const struct http_client *client)
{
    return client->loop.signals.interruptions;
}
