#include "base/util/warnings.h"

#include <stdarg.h>

#include "base/util/utf8.h"

enum { MAX_WARNING_SIZE = 2048 };

void warn(struct warnings *warnings, const char *format, ...)
{
    if (!warnings)
        return;

    char text[MAX_WARNING_SIZE];
    va_list arguments;
    va_start(arguments, format);
    utf8_vformat(text, sizeof text, format, arguments);
    va_end(arguments);

    intern_add_text(&warnings->texts, text);
}

void warnings_add(struct warnings *warnings, const struct warnings *more)
{
    if (!warnings)
        return;

    for (size_t index = 0; index < intern_count(&more->texts); index++)
        intern_add_text(&warnings->texts, intern_at(&more->texts, index));
}

void warnings_free(struct warnings *warnings)
{
    intern_free(&warnings->texts);
}
