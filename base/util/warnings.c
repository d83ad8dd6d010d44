#include "base/util/warnings.h"

#include <stdarg.h>

#include "base/util/utf8.h"

void warn(struct warnings *warnings, const char *format, ...)
{
    if (!warnings)
        return;
    char text[2048];
    va_list arguments;
    va_start(arguments, format);
    utf8_vformat(text, sizeof text, format, arguments);
    va_end(arguments);
    intern_name(&warnings->texts, text);
}

void warnings_free(struct warnings *warnings)
{
    intern_free(&warnings->texts);
}

void warnings_add(struct warnings *warnings, const struct warnings *more)
{
    for (size_t index = 0; warnings && index < intern_count(&more->texts); index++)
        intern_name(&warnings->texts, intern_at(&more->texts, index));
}
