// Decides who may use the head.
//
// With a token, whoever bears it may. Without one, the head listens only on loopback, but any web
// page can make its reader's browser call there. So the head must tell such calls from those of
// programs on this machine.
#include "head/http/server_state.h"

#include <nettle/memops.h>

#include "base/util/memory.h"

// Digests are compared, so that the time taken tells nothing of the token, not even its length.
static bool bears_token(const struct exchange *exchange, const char *header)
{
    static const char SCHEME[] = "Bearer ";
    const char *value = exchange_header(exchange, header);
    if (strncasecmp(value, SCHEME, strlen(SCHEME)) != 0)
        return false;
    uint8_t digest[SHA256_DIGEST_SIZE];
    token_digest(value + strlen(SCHEME), digest);
    return memeql_sec(digest, exchange->server->token_digest, sizeof digest);
}

void token_digest(const char *token, uint8_t digest[SHA256_DIGEST_SIZE])
{
    struct sha256_ctx hash;
    sha256_init(&hash);
    sha256_update(&hash, strlen(token), (const uint8_t *)token);
    sha256_digest(&hash, SHA256_DIGEST_SIZE, digest);
}

static bool is_authorised(struct exchange *exchange)
{
    static const char RAY_HEADER[] = "X-Ray-Authorization";
    if (!exchange->server->setup->token || bears_token(exchange, MHD_HTTP_HEADER_AUTHORIZATION) ||
        bears_token(exchange, RAY_HEADER))
        return true;
    if (*exchange_header(exchange, MHD_HTTP_HEADER_AUTHORIZATION) ||
        *exchange_header(exchange, RAY_HEADER)) {
        reply_error(exchange, MHD_HTTP_FORBIDDEN, "this is not the head's token");
    } else {
        reply_error(exchange, MHD_HTTP_UNAUTHORIZED,
                    "the head needs its token: send `Authorization: Bearer TOKEN`");
        MHD_add_response_header(exchange->response, MHD_HTTP_HEADER_WWW_AUTHENTICATE, "Bearer");
    }
    return false;
}

static bool is_no_browser_change(struct exchange *exchange, const char *method)
{
    static const char *const MARKS[] = {"Origin",         "Referer",        "Sec-Fetch-Mode",
                                        "Sec-Fetch-Site", "Sec-Fetch-Dest", "Sec-Fetch-User"};
    if (strcmp(method, "GET") == 0 || strcmp(method, "HEAD") == 0)
        return true;
    bool is_browser = strncmp(exchange_header(exchange, MHD_HTTP_HEADER_USER_AGENT), "Mozilla",
                              strlen("Mozilla")) == 0;
    for (size_t index = 0; index < LENGTH(MARKS); index++)
        is_browser |= *exchange_header(exchange, MARKS[index]) != '\0';
    if (is_browser)
        reply_error(exchange, MHD_HTTP_METHOD_NOT_ALLOWED, "a browser may only read from the head");
    return !is_browser;
}

static bool is_localhost(const char *name)
{
    static const char DOMAIN_NAME[] = ".localhost";
    size_t length = strlen(name);
    if (length > strlen(DOMAIN_NAME))
        return strcasecmp(name + length - strlen(DOMAIN_NAME), DOMAIN_NAME) == 0;
    return strcasecmp(name, "localhost") == 0;
}

// Returns the host of HOST or HOST:PORT, without an IPv6 address's brackets or a name's last dot;
// NULL if the text has neither form. The caller frees it.
static char *host_of(const char *authority)
{
    const char *start = authority;
    const char *end = authority + strcspn(authority, ":");
    const char *port = end;
    if (*authority == '[') {
        start = authority + 1;
        end = strchr(authority, ']');
        if (!end)
            return NULL;
        port = end + 1;
    }

    if (*port == ':')
        port += 1 + strspn(port + 1, "0123456789");
    if (*port != '\0' || strpbrk(authority, "/\\?#@"))
        return NULL;

    if (end > start && end[-1] == '.')
        end--;
    return memory_format("%.*s", (int)(end - start), start);
}

// No name is looked up: in DNS rebinding, a page's own name does resolve to loopback. The port does
// not count, since it differs when it is forwarded.
static bool names_this_machine(const struct server *server, const char *authority)
{
    char *host = host_of(authority);
    char *listened = host_of(server->setup->address);
    bool is_local = false;
    if (host) {
        bool is_listened = listened && strcasecmp(host, listened) == 0;
        is_local = is_listened || is_localhost(host) || listener_is_loopback_literal(host);
    }

    free(host);
    free(listened);
    return is_local;
}

static bool has_local_host(struct exchange *exchange)
{
    // A client of HTTP/1.0 need not send the header. A browser always does.
    const char *host = exchange_header(exchange, MHD_HTTP_HEADER_HOST);
    if (!*host || names_this_machine(exchange->server, host))
        return true;

    reply_error(exchange, MHD_HTTP_FORBIDDEN,
                "the head has no token, so it does not answer to the Host '%.300s'; call it as "
                "localhost or 127.0.0.1, or start it with HEADROOM_TOKEN or --token-file",
                host);
    return false;
}

static bool is_local_origin(const struct server *server, const char *origin)
{
    static const char *const SCHEMES[] = {"http://", "https://"};
    for (size_t index = 0; index < LENGTH(SCHEMES); index++) {
        size_t length = strlen(SCHEMES[index]);
        if (strncasecmp(origin, SCHEMES[index], length) == 0)
            return names_this_machine(server, origin + length);
    }
    return false;
}

// A browser lets a page read a WebSocket of any origin, and leaves it to the server to refuse. A
// page from this machine may pass, since the program that serves it could call the head itself.
static bool has_local_origin(struct exchange *exchange)
{
    const char *origin = exchange_header(exchange, MHD_HTTP_HEADER_ORIGIN);
    if (!*origin || is_local_origin(exchange->server, origin))
        return true;

    reply_error(exchange, MHD_HTTP_FORBIDDEN,
                "the head has no token, so it does not answer a page from the Origin '%.300s'; "
                "send no Origin, or start it with HEADROOM_TOKEN or --token-file",
                origin);
    return false;
}

bool access_allows(struct exchange *exchange, const char *method)
{
    if (!is_authorised(exchange) || !is_no_browser_change(exchange, method))
        return false;
    if (exchange->server->setup->token)
        return true;
    return has_local_host(exchange) && has_local_origin(exchange);
}
