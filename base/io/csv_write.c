#include "base/io/csv_write.h"

#include <csv.h>
#include <stdbool.h>
#include <string.h>

#include "base/util/memory.h"

// Leading apostrophes are skipped, so a text such as '=x gets one more and is read back unchanged.
static bool needs_guard(const char *text)
{
    text += strspn(text, "'");
    return *text && strchr("=+-@\t\r", *text);
}

// Readers may take any usual separator for the file's, and a leading hash for a comment.
static bool needs_quotes(const char *text)
{
    return text[0] == '#' || strpbrk(text, ",;\"\n\r\t");
}

const char *csv_unguard(const char *cell)
{
    if (cell[0] == '\'' && needs_guard(cell))
        return cell + 1;
    return cell;
}

static void put_cell(FILE *file, const char *text, char after)
{
    if (!needs_quotes(text)) {
        csv_put_plain(file, text, after);
        return;
    }

    csv_fwrite(file, text, strlen(text));
    putc_unlocked(after, file);
}

void csv_put_text(FILE *file, const char *text, char after)
{
    if (!needs_guard(text)) {
        put_cell(file, text, after);
        return;
    }

    char *guarded = memory_format("'%s", text);
    put_cell(file, guarded, after);
    free(guarded);
}
