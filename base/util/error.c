#include "base/util/error.h"

#include <stdarg.h>
#include <string.h>

#include "base/util/utf8.h"

void error_write(struct error *error, bool is_environment, const char *format, ...)
{
    error->is_environment = is_environment;

    va_list arguments;
    va_start(arguments, format);
    utf8_vformat(error->text, sizeof error->text, format, arguments);
    va_end(arguments);
}

void error_append(struct error *error, const char *format, ...)
{
    size_t used = strlen(error->text);

    va_list arguments;
    va_start(arguments, format);
    utf8_vformat(error->text + used, sizeof error->text - used, format, arguments);
    va_end(arguments);
}

void error_prefix(struct error *error, const char *format, ...)
{
    struct error original = *error;

    va_list arguments;
    va_start(arguments, format);
    utf8_vformat(error->text, sizeof error->text, format, arguments);
    va_end(arguments);

    error_append(error, "%s", original.text);
}

void error_add_origin(struct error *error, struct origin origin)
{
    if (origin.line > 0)
        error_prefix(error, "%s:%zu: ", origin.source, origin.line);
    else
        error_prefix(error, "%s: ", origin.source);
}
