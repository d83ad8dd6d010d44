// Sets the reply of an exchange, in place of any earlier one. Nothing is sent until the handler has
// returned.
#pragma once

#include "base/io/json.h"
#include "head/http/exchange.h"

#define CONTENT_JSON "application/json; charset=utf-8"
#define CONTENT_TEXT "text/plain; charset=utf-8"

// Replies with any response, which it takes over. The content type may be NULL.
void reply_with(struct exchange *exchange, unsigned status, const char *content_type,
                struct MHD_Response *response);

// Replies 200 with this body, which it takes over and frees.
void reply_ok(struct exchange *exchange, const char *content_type, char *body);

// Replies 200 with this tree, which it takes over and frees.
void reply_json(struct exchange *exchange, json_t *tree);

// Refuses the request with a line of plain text. If the handler has not run, it never will.
void reply_error(struct exchange *exchange, unsigned status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

// Adds a header to the reply that has been set.
void reply_add_header(struct exchange *exchange, const char *name, const char *value);
