// An HTTP client that has many requests in flight on one thread, over libcurl's multi interface.
//
// While a client exists, Ctrl-C and similar signals do not end the process. The client counts
// them, and its user decides when to stop.
#pragma once

#include "base/io/skim.h"
#include "base/util/error.h"
#include "loadgen/http/stop_signals.h"

// How to reach a server. The client borrows it.
struct http_config {
    const char *url;             // http:// or https://, with no slash at its end
    ARRAY(const char *) headers; // "Name: value", sent with every request
    const char *ca_file;         // or NULL for the system's authorities
    const char *certificate;     // the client's own; or NULL
    const char *bearer_token;    // or NULL

    // In place of the two files, what they would hold. Each may be NULL.
    const char *ca_pem;
    const char *certificate_pem;
    const char *key_pem;

    int64_t timeout;
    int64_t max_idle_connections; // beyond so many, one is closed after its request; 0 for any
    bool prefers_http2;           // over TLS, so that many requests share one connection
};

// How far a request got.
enum http_delivery {
    DELIVERY_ANSWERED,
    DELIVERY_TIMED_OUT,
    DELIVERY_BROKEN,       // the request may have arrived, but no complete answer did
    DELIVERY_UNREACHABLE,  // it was never sent, because there was no connection
    DELIVERY_NO_RESOURCES, // it was never sent, because this machine is out of files or ports
    DELIVERY_ABANDONED,    // we stopped waiting for the answer
};

// It is valid until `on_done` returns.
struct http_response {
    enum http_delivery delivery;
    int status;          // 0 without an answer
    const char *failure; // libcurl's description of what went wrong
    struct span body;    // followed by a zero byte, and cut at 4 MiB
    int64_t size;        // of the whole body, in bytes
    int64_t retry_after; // for how long the server asks to be left alone, up to half the timeout
};

struct http_request {
    const char *method;
    const char *path;
    const char *body; // JSON, or NULL

    // Above 0 for a stream: an answer that the server is to keep open for so long. The timeout
    // comes on top. A stream does not count as in flight, and only destroying the client abandons
    // it.
    int64_t stream_time;

    // If this is set, it receives the body of a 200 answer as it arrives, and the response has no
    // body. It must not send requests.
    void (*on_chunk)(void *context, const char *bytes, size_t size);

    // It is called exactly once, from http_client_wait or http_client_abandon.
    void (*on_done)(void *context, const struct http_response *response);
    void *context;
};

struct http_client;

// Returns NULL if it fails. The caller destroys the client.
struct http_client *http_client_create(const struct http_config *config, struct error *error);

// Abandons the requests in flight. The client may be NULL.
void http_client_destroy(struct http_client *client);

// Has the requests from now on carry the token and the certificate that the config has by now.
void http_client_reload_credential(struct http_client *client);

// Starts the request at once, and copies its texts. A POST with a body is never sent twice.
void http_client_send(struct http_client *client, const struct http_request *request);

// Returns when something has happened, or at this time on the monotonic clock.
void http_client_wait(struct http_client *client, int64_t until);

// Ends every request in flight, as DELIVERY_ABANDONED.
void http_client_abandon(struct http_client *client);

size_t http_client_in_flight(const struct http_client *client);

// How many connections the process's limit on open files allows.
int64_t http_client_max_connections(const struct http_client *client);

struct interruptions http_client_interruptions(const struct http_client *client);
