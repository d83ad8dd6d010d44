// Finds the handler for a request's method and path. routes.c has the table of all routes.
#pragma once

#include "head/http/exchange.h"

// What becomes of a request's body.
enum route_body {
    BODY_IGNORED,
    BODY_KEPT,    // the handler finds it in the exchange
    BODY_PACKAGE, // it is ignored, and may be far larger than other bodies
};

struct route {
    const char *method;
    const char *path; // a * stands for one segment, which becomes the exchange's path parameter

    // It runs when the whole request has arrived, and must set the reply.
    void (*handler)(struct exchange *exchange);
    enum route_body body;
};

// Sets the exchange's route and its path parameter, or refuses it with 404 or 405.
void routes_match(struct exchange *exchange, const char *method, const char *path);
