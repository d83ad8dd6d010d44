// Decides who may use the head.
//
// With a token, whoever bears it may. Without one, the head listens only on loopback, but any web
// page can make its reader's browser call there. So the request's Host and Origin must name this
// machine. With a token or without, a browser may only read.
#pragma once

#include "head/http/exchange.h"

// Returns whether the request may go on. If not, it has set the refusal as the reply.
bool access_check(struct exchange *exchange, const char *method);

// Gives the form in which tokens are compared.
void access_digest_token(const char *token, uint8_t digest[SHA256_DIGEST_SIZE]);
