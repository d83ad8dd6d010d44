#include "head/http/reply.h"

#include <stdarg.h>
#include <string.h>

#include "base/util/memory.h"

#define RETRY_AFTER_SECONDS "1"

enum { MAX_ERROR_BYTES = 2048 };

void reply_add_header(struct exchange *exchange, const char *name, const char *value)
{
    MHD_add_response_header(exchange->response, name, value);
}

void reply_with(struct exchange *exchange, unsigned status, const char *content_type,
                struct MHD_Response *response)
{
    if (exchange->response)
        MHD_destroy_response(exchange->response);

    exchange->status = status;
    exchange->response = memory_checked(response);
    if (content_type)
        reply_add_header(exchange, MHD_HTTP_HEADER_CONTENT_TYPE, content_type);
}

// The response takes over the body.
static struct MHD_Response *response_of(char *body)
{
    return MHD_create_response_from_buffer(strlen(body), body, MHD_RESPMEM_MUST_FREE);
}

void reply_ok(struct exchange *exchange, const char *content_type, char *body)
{
    reply_with(exchange, MHD_HTTP_OK, content_type, response_of(body));
}

void reply_json(struct exchange *exchange, json_t *tree)
{
    reply_ok(exchange, CONTENT_JSON, json_dump_exact(memory_checked(tree)));
    json_decref(tree);
}

void reply_error(struct exchange *exchange, unsigned status, const char *format, ...)
{
    char message[MAX_ERROR_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);

    reply_with(exchange, status, CONTENT_TEXT, response_of(memory_format("%s\n", message)));
    exchange->route = NULL;

    // The message may quote the client's own text, which no browser should take for a page.
    reply_add_header(exchange, "X-Content-Type-Options", "nosniff");
    if (status == MHD_HTTP_TOO_MANY_REQUESTS || status == MHD_HTTP_SERVICE_UNAVAILABLE)
        reply_add_header(exchange, MHD_HTTP_HEADER_RETRY_AFTER, RETRY_AFTER_SECONDS);
}
