#include "head/http/server_state.h"

#include <stdarg.h>

#include "base/util/memory.h"

void reply_with(struct exchange *exchange, unsigned status, const char *type,
                struct MHD_Response *response)
{
    if (exchange->response)
        MHD_destroy_response(exchange->response);
    exchange->status = status;
    exchange->response = memory_checked(response);
    if (type)
        MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, type);
}

void reply_owned(struct exchange *exchange, const char *type, char *text)
{
    reply_with(exchange, MHD_HTTP_OK, type,
               MHD_create_response_from_buffer(strlen(text), text, MHD_RESPMEM_MUST_FREE));
}

void reply_json(struct exchange *exchange, json_t *tree)
{
    reply_owned(exchange, JSON_TYPE, json_exact(memory_checked(tree)));
    json_decref(tree);
}

void reply_error(struct exchange *exchange, unsigned status, const char *format, ...)
{
    char text[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    reply_owned(exchange, TEXT_TYPE, memory_format("%s\n", text));
    exchange->status = status;
    exchange->route = NULL;
    // The text may quote the client's own, which no browser should take for a page.
    MHD_add_response_header(exchange->response, "X-Content-Type-Options", "nosniff");
    if (status == MHD_HTTP_TOO_MANY_REQUESTS || status == MHD_HTTP_SERVICE_UNAVAILABLE)
        MHD_add_response_header(exchange->response, MHD_HTTP_HEADER_RETRY_AFTER, "1");
}
