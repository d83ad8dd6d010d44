#include "head/http/server_state.h"

#include <arpa/inet.h>
#include <errno.h>
#include <netdb.h>
#include <netinet/in.h>
#include <unistd.h>

#include "base/util/memory.h"

static bool is_ipv4_loopback(struct in_addr address)
{
    return ntohl(address.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
}

static bool is_ipv6_loopback(const struct in6_addr *address)
{
    // An IPv4 address may be written as the last four bytes of ::ffff:0:0.
    if (IN6_IS_ADDR_V4MAPPED(address))
        return is_ipv4_loopback((struct in_addr){.s_addr = address->s6_addr32[3]});
    return IN6_IS_ADDR_LOOPBACK(address);
}

static bool is_loopback(const struct sockaddr *address)
{
    if (address->sa_family == AF_INET6)
        return is_ipv6_loopback(&((const struct sockaddr_in6 *)address)->sin6_addr);
    return is_ipv4_loopback(((const struct sockaddr_in *)address)->sin_addr);
}

bool listener_is_loopback_literal(const char *text)
{
    struct in_addr ipv4;
    struct in6_addr ipv6;
    if (inet_pton(AF_INET, text, &ipv4) == 1)
        return is_ipv4_loopback(ipv4);
    if (inet_pton(AF_INET6, text, &ipv6) == 1)
        return is_ipv6_loopback(&ipv6);
    return false;
}

static bool resolve(const char *address, struct addrinfo **found, struct error *error)
{
    const char *colon = strrchr(address, ':');
    if (!colon || colon == address || !colon[1] || colon[1 + strspn(colon + 1, "0123456789")] ||
        strtol(colon + 1, NULL, 10) > UINT16_MAX)
        return fail(
            error, "--listen %.80s: write HOST:PORT, as in 127.0.0.1:8265; port 0 picks a free one",
            address);
    bool in_brackets = address[0] == '[' && colon[-1] == ']';
    char *host =
        memory_format("%.*s", (int)(colon - address) - 2 * in_brackets, address + in_brackets);
    // Many clients try only IPv4 for this name, whatever comes first in /etc/hosts.
    int code = getaddrinfo(
        strcmp(host, "localhost") == 0 ? "127.0.0.1" : host, colon + 1,
        &(struct addrinfo){.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV}, found);
    free(host);
    return code == 0 || fail(error, "--listen %.80s: %s", address, gai_strerror(code));
}

static struct phrase url_of(int listener)
{
    struct sockaddr_storage address = {0};
    socklen_t size = sizeof address;
    char host[64] = "";
    char port[8] = "";
    getsockname(listener, (struct sockaddr *)&address, &size);
    getnameinfo((struct sockaddr *)&address, size, host, sizeof host, port, sizeof port,
                NI_NUMERICHOST | NI_NUMERICSERV);
    return phrase_of(address.ss_family == AF_INET6 ? "http://[%s]:%s" : "http://%s:%s", host, port);
}

static int listen_on(const struct addrinfo *found, const char *address, struct error *error)
{
    int listener = socket(found->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (listener >= 0 &&
        setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0 &&
        bind(listener, found->ai_addr, found->ai_addrlen) == 0 && listen(listener, SOMAXCONN) == 0)
        return listener;
    error_write(error, true, "cannot listen on %.80s: %s", address, strerror(errno));
    if (listener >= 0)
        close(listener);
    return -1;
}

int listener_open(const char *address, bool may_be_public, struct phrase *url, struct error *error)
{
    struct addrinfo *found = NULL;
    if (!resolve(address, &found, error))
        return -1;
    int listener = -1;
    if (may_be_public || is_loopback(found->ai_addr))
        listener = listen_on(found, address, error);
    else
        error_write(error, false,
                    "--listen %.80s: other machines could reach this, so it needs a token; "
                    "set HEADROOM_TOKEN, or give --token-file",
                    address);
    freeaddrinfo(found);
    if (listener >= 0)
        *url = url_of(listener);
    return listener;
}
