#include "head/http/packages.h"

#include <string.h>

#include "base/util/memory.h"
#include "head/http/reply.h"

enum { MAX_PACKAGE_NAMES = 10000 };

void packages_get(struct exchange *exchange)
{
    const char *name = exchange->path_parameter;
    if (intern_find(&exchange->server->package_names, name, strlen(name)) == NO_INDEX) {
        reply_error(exchange, MHD_HTTP_NOT_FOUND, "there is no package '%s'", name);
        return;
    }
    reply_ok(exchange, CONTENT_TEXT, memory_text(""));
}

void packages_put(struct exchange *exchange)
{
    // At the limit, all names are forgotten. A client then merely sends its package again.
    struct intern *names = &exchange->server->package_names;
    if (intern_count(names) == MAX_PACKAGE_NAMES)
        intern_free(names);

    intern_add_text(names, exchange->path_parameter);
    reply_ok(exchange, CONTENT_TEXT, memory_text(""));
}
