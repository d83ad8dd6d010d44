#include "head/http/access.h"

#include <nettle/memops.h>
#include <string.h>
#include <strings.h>

#include "base/util/memory.h"
#include "base/util/strings.h"
#include "head/http/digest.h"
#include "head/http/listener.h"
#include "head/http/reply.h"

// Ray's client sends its token here if something else, such as a proxy, needs Authorization.
#define RAY_AUTHORIZATION "X-Ray-Authorization"

void access_digest_token(const char *token, uint8_t digest[SHA256_DIGEST_SIZE])
{
    struct sha256_ctx hash;
    sha256_init(&hash);
    sha256_update(&hash, strlen(token), (const uint8_t *)token);
    DIGEST_FINISH(sha256, &hash, SHA256_DIGEST_SIZE, digest);
}

// Digests are compared, so that the time taken tells nothing of the token, not even its length.
static bool bears_token(const struct exchange *exchange, const char *header)
{
    static const char SCHEME[] = "Bearer ";
    const char *value = exchange_header(exchange, header);
    if (!starts_with_any_case(value, SCHEME))
        return false;

    uint8_t digest[SHA256_DIGEST_SIZE];
    access_digest_token(value + strlen(SCHEME), digest);
    return memeql_sec(digest, exchange->server->token_digest, sizeof digest);
}

static bool check_token(struct exchange *exchange)
{
    if (bears_token(exchange, MHD_HTTP_HEADER_AUTHORIZATION) ||
        bears_token(exchange, RAY_AUTHORIZATION))
        return true;

    bool has_credentials = exchange_has_header(exchange, MHD_HTTP_HEADER_AUTHORIZATION) ||
                           exchange_has_header(exchange, RAY_AUTHORIZATION);
    if (has_credentials) {
        reply_error(exchange, MHD_HTTP_FORBIDDEN, "this is not the head's token");
        return false;
    }

    reply_error(exchange, MHD_HTTP_UNAUTHORIZED,
                "the head needs its token: send `Authorization: Bearer TOKEN`");
    reply_add_header(exchange, MHD_HTTP_HEADER_WWW_AUTHENTICATE, "Bearer");
    return false;
}

static bool is_from_browser(const struct exchange *exchange)
{
    static const char *const BROWSER_HEADERS[] = {
        "Origin", "Referer", "Sec-Fetch-Mode", "Sec-Fetch-Site", "Sec-Fetch-Dest", "Sec-Fetch-User",
    };
    for (size_t index = 0; index < LENGTH(BROWSER_HEADERS); index++) {
        if (exchange_has_header(exchange, BROWSER_HEADERS[index]))
            return true;
    }

    const char *agent = exchange_header(exchange, MHD_HTTP_HEADER_USER_AGENT);
    return starts_with(agent, "Mozilla");
}

static bool check_browser_only_reads(struct exchange *exchange, const char *method)
{
    bool only_reads = strcmp(method, "GET") == 0 || strcmp(method, "HEAD") == 0;
    if (only_reads || !is_from_browser(exchange))
        return true;

    reply_error(exchange, MHD_HTTP_METHOD_NOT_ALLOWED, "a browser may only read from the head");
    return false;
}

// RFC 6761 reserves localhost, and every name under it, for loopback.
static bool is_localhost(const char *name)
{
    static const char SUFFIX[] = ".localhost";
    size_t length = strlen(name);
    if (length > strlen(SUFFIX))
        return strcasecmp(name + length - strlen(SUFFIX), SUFFIX) == 0;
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

    // Only a port may follow the host. A path or a user name could make one host look like another.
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
    char *own_host = host_of(server->config->address);
    bool is_local = false;
    if (host) {
        bool is_own_host = own_host && strcasecmp(host, own_host) == 0;
        is_local = is_own_host || is_localhost(host) || listener_is_loopback_literal(host);
    }

    free(host);
    free(own_host);
    return is_local;
}

static bool check_host(struct exchange *exchange)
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
static bool check_origin(struct exchange *exchange)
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

bool access_check(struct exchange *exchange, const char *method)
{
    bool needs_token = exchange->server->config->token != NULL;
    if (needs_token && !check_token(exchange))
        return false;
    if (!check_browser_only_reads(exchange, method))
        return false;

    // A web page does not have the token, so a head that has one may be called by any name.
    if (needs_token)
        return true;
    if (!check_host(exchange))
        return false;
    return check_origin(exchange);
}
