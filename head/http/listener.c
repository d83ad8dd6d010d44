#include "head/http/listener.h"

#include <arpa/inet.h>
#include <errno.h>
#include <netdb.h>
#include <netinet/in.h>
#include <stdlib.h>
#include <string.h>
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

static bool is_port(const char *text)
{
    size_t digits = strspn(text, "0123456789");
    if (digits == 0 || text[digits] != '\0')
        return false;
    return strtol(text, NULL, 10) <= UINT16_MAX;
}

// Returns the part of an address before its last colon, without the brackets of an IPv6 address.
// The caller frees it.
static char *copy_host(const char *address, const char *last_colon)
{
    const char *start = address;
    const char *end = last_colon;
    if (start[0] == '[' && end[-1] == ']') {
        start++;
        end--;
    }
    return memory_format("%.*s", (int)(end - start), start);
}

// If it works, the caller frees `found` with freeaddrinfo.
static bool resolve(const char *address, struct addrinfo **found, struct error *error)
{
    const char *colon = strrchr(address, ':');
    if (!colon || colon == address || !is_port(colon + 1))
        return fail(
            error, "--listen %.80s: write HOST:PORT, as in 127.0.0.1:8265; port 0 picks a free one",
            address);

    // Many clients try only IPv4 for the name localhost, whatever comes first in /etc/hosts.
    char *host = copy_host(address, colon);
    const char *name = strcmp(host, "localhost") == 0 ? "127.0.0.1" : host;
    struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
    int code = getaddrinfo(name, colon + 1, &hints, found);
    free(host);

    if (code != 0)
        return fail(error, "--listen %.80s: %s", address, gai_strerror(code));
    return true;
}

// The socket is asked, because only it knows which port was picked for port 0.
static struct phrase url_of(int listener)
{
    struct sockaddr_storage address = {0};
    socklen_t size = sizeof address;
    getsockname(listener, (struct sockaddr *)&address, &size);

    char host[NI_MAXHOST] = "";
    char port[NI_MAXSERV] = "";
    getnameinfo((struct sockaddr *)&address, size, host, sizeof host, port, sizeof port,
                NI_NUMERICHOST | NI_NUMERICSERV);

    if (address.ss_family == AF_INET6)
        return phrase_of("http://[%s]:%s", host, port);
    return phrase_of("http://%s:%s", host, port);
}

// Sets errno if it fails.
static bool bind_and_listen(int listener, const struct addrinfo *found)
{
    // A restarted head must get its port back while the old connections linger.
    int is_on = 1;
    if (setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &is_on, sizeof is_on) != 0)
        return false;
    if (bind(listener, found->ai_addr, found->ai_addrlen) != 0)
        return false;
    return listen(listener, SOMAXCONN) == 0;
}

static int open_socket(const struct addrinfo *found, const char *address, struct error *error)
{
    int listener = socket(found->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (listener >= 0 && bind_and_listen(listener, found))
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

    if (!may_be_public && !is_loopback(found->ai_addr)) {
        freeaddrinfo(found);
        error_write(error, false,
                    "--listen %.80s: other machines could reach this, so it needs a token; "
                    "set HEADROOM_TOKEN, or give --token-file",
                    address);
        return -1;
    }

    int listener = open_socket(found, address, error);
    freeaddrinfo(found);
    if (listener >= 0)
        *url = url_of(listener);
    return listener;
}
