#include "base/io/csv_write.h"

#include <csv.h>
#include <stdbool.h>
#include <string.h>

#include "base/util/memory.h"

// Apostrophes are looked through, so that a text which already starts with one survives unguarding.
static bool needs_guard(const char *text)
{
    text += strspn(text, "'");
    return *text && strchr("=+-@\t\r", *text);
}

const char *csv_unguard(const char *cell)
{
    return cell + (cell[0] == '\'' && needs_guard(cell));
}

void csv_put_text(FILE *file, const char *text, char after)
{
    char *guarded = needs_guard(text) ? memory_format("'%s", text) : NULL;
    text = guarded ? guarded : text;
    if (text[0] == '#' || strpbrk(text, ",;\"\n\r\t")) {
        csv_fwrite(file, text, strlen(text));
        text = "";
    }
    csv_put_plain(file, text, after);
    free(guarded);
}
