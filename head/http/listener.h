// Opens the socket that the server listens on.
#pragma once

#include "base/util/error.h"
#include "base/util/format.h"

// Listens on HOST:PORT, and sets `url` to the address that it got. An address that other machines
// could reach is refused unless `may_be_public`. Returns the caller's socket, or -1 with an error.
int listener_open(const char *address, bool may_be_public, struct phrase *url, struct error *error);

// Whether the text is a numeric IPv4 or IPv6 address on loopback.
bool listener_is_loopback_literal(const char *text);
