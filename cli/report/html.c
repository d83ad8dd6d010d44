#include "cli/report/html.h"

#include <string.h>

#include "cli/summary/words.h"

// These keep the page small, whatever the size of the result.
enum { MAX_TABLE_ROWS = 500, MAX_TEXT_BYTES = 50000 };

// A longer cell of a table may be broken into lines.
enum { MAX_UNBROKEN_CELL_BYTES = 22 };

// Writes `length` bytes of text as HTML. The terminal's "+/-" becomes the proper sign.
static void put_escaped(FILE *file, const char *text, size_t length)
{
    static const char PLUS_MINUS[] = "+/-";
    const size_t sign_length = strlen(PLUS_MINUS);

    size_t shown = shown_length(text, length, MAX_TEXT_BYTES);
    size_t index = 0;
    while (index < shown) {
        if (index + sign_length <= length && memcmp(&text[index], PLUS_MINUS, sign_length) == 0) {
            fputs("&plusmn;", file);
            index += sign_length;
            continue;
        }

        if (strchr("<>&\"'", text[index]))
            fprintf(file, "&#%d;", text[index]);
        else
            fputc(text[index], file);
        index++;
    }

    if (index < length)
        fputs("...", file);
}

void html_text(FILE *file, const char *before, const char *text, const char *after)
{
    fputs(before, file);
    put_escaped(file, text, strlen(text));
    fputs(after, file);
}

void html_sentences(FILE *file, const char *before, const char *text, const char *after)
{
    fputs(before, file);
    while (true) {
        const char *opening = strchr(text, '`');
        const char *closing = opening ? strchr(opening + 1, '`') : NULL;
        if (!closing)
            break;

        put_escaped(file, text, (size_t)(opening - text));
        fputs("<code>", file);
        put_escaped(file, opening + 1, (size_t)(closing - opening - 1));
        fputs("</code>", file);
        text = closing + 1;
    }
    html_text(file, "", text, after);
}

static const char *cell_attributes(const struct sheet_part *table,
                                   const struct sheet_table_cell *cell)
{
    bool is_long = strlen(cell->words) > MAX_UNBROKEN_CELL_BYTES;
    if (cell->column < table->text_columns)
        return is_long ? " class=\"text long\"" : " class=\"text\"";
    return is_long ? " class=\"long\"" : "";
}

static void put_cell(FILE *file, const struct sheet_part *table,
                     const struct sheet_table_cell *cell, bool is_title)
{
    if (cell->column == 0) {
        bool is_highlighted = cell->is_strong && !is_title;
        fputs(is_highlighted ? "\n<tr class=\"strong\">" : "\n<tr>", file);
    }

    const char *tag = is_title ? "th" : "td";
    fprintf(file, "<%s%s>", tag, cell_attributes(table, cell));
    struct arena arena = {0};
    html_text(file, "", is_title ? as_opening(&arena, cell->words) : cell->words, "");
    arena_free(&arena);
    fprintf(file, "</%s>", tag);
}

void html_table(FILE *file, const struct sheet_part *table)
{
    fputs("<div class=\"table\"><table>", file);
    size_t row = 0; // counts from 1, which is the row of titles
    for (size_t index = 0; index < table->cells.count; index++) {
        const struct sheet_table_cell *cell = &table->cells.items[index];
        if (cell->column == 0)
            row++;
        if (row > MAX_TABLE_ROWS)
            break;
        put_cell(file, table, cell, row == 1);
    }
    fputs("\n</table></div>\n", file);

    if (row > MAX_TABLE_ROWS)
        fputs("<p class=\"note\">The table is cut short here; summary.json has all of it.</p>\n",
              file);
}

// Percent-encodes only what a data URL in an attribute cannot hold, which keeps the page small.
static void put_url_encoded(FILE *file, const char *text)
{
    for (const unsigned char *byte = (const unsigned char *)text; *byte; byte++) {
        if (*byte == '\t' || *byte == '\n')
            fputc(' ', file);
        else if (*byte < ' ' || strchr("\"#%&<>", *byte))
            fprintf(file, "%%%02X", *byte);
        else
            fputc(*byte, file);
    }
}

// A plot goes in as an image, not as inline SVG. That way its ids cannot clash with another plot's,
// and nothing in it can affect the page.
void html_plot(FILE *file, const struct plot *plot)
{
    fputs(plot->is_half ? "<figure class=\"half\">" : "<figure>", file);
    html_text(file, "<img alt=\"", plot->title, "\"");
    fputs(" src=\"data:image/svg+xml;charset=utf-8,", file);
    put_url_encoded(file, plot->svg);
    fputs("\">\n", file);
    html_text(file, "<figcaption>", plot->caption, "</figcaption></figure>\n");
}
