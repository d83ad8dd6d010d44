#include "cli/report/page.h"

#include <string.h>

#include "base/util/embedded.h"

// These keep the page small, whatever the size of the result.
enum { MAX_TABLE_ROWS = 500, MAX_TEXT_BYTES = 50000, MAX_WARNINGS = 20 };

extern const struct embedded PAGE_STYLE[];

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

// Writes the text, escaped, between two pieces of markup.
static void put_between(FILE *file, const char *before, const char *text, const char *after)
{
    fputs(before, file);
    put_escaped(file, text, strlen(text));
    fputs(after, file);
}

static void put_cell(FILE *file, const struct sheet_part *table,
                     const struct sheet_table_cell *cell, bool is_title)
{
    if (cell->column == 0) {
        bool is_highlighted = cell->is_strong && !is_title;
        fputs(is_highlighted ? "\n<tr class=\"strong\">" : "\n<tr>", file);
    }

    const char *tag = is_title ? "th" : "td";
    const char *attributes = cell->column < table->text_columns ? " class=\"text\"" : "";
    fprintf(file, "<%s%s>", tag, attributes);
    put_escaped(file, cell->text, strlen(cell->text));
    fprintf(file, "</%s>", tag);
}

static void put_table(FILE *file, const struct sheet_part *table)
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

static void put_tables_and_notes(FILE *file, const struct sheet *sheet)
{
    for (size_t index = 0; index < sheet->parts.count; index++) {
        const struct sheet_part *part = &sheet->parts.items[index];
        if (part->kind == PART_TABLE)
            put_table(file, part);
        else if (part->kind == PART_NOTE)
            put_between(file, "<p class=\"note\">", part->text, "</p>\n");
    }
}

static void put_facts(FILE *file, const struct sheet *sheet)
{
    fputs("<dl>\n", file);
    for (size_t index = 0; index < sheet->parts.count; index++) {
        const struct sheet_part *part = &sheet->parts.items[index];
        if (part->kind == PART_FACT) {
            put_between(file, "<dt>", part->label, "</dt>");
            put_between(file, "<dd>", part->text, "</dd>\n");
        }
    }
    fputs("</dl>\n", file);
}

static void put_warnings(FILE *file, const char *lines)
{
    for (int count = 0; *lines && count < MAX_WARNINGS; count++) {
        size_t length = strcspn(lines, "\n");
        fputs("<p class=\"warning\"><b>Warning:</b> ", file);
        put_escaped(file, lines, length);
        fputs("</p>\n", file);

        lines += length;
        if (*lines == '\n')
            lines++;
    }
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
static void put_plot(FILE *file, const struct plot *plot)
{
    put_between(file, "<figure><img alt=\"", plot->title, "\"");
    fputs(" src=\"data:image/svg+xml;charset=utf-8,", file);
    put_url_encoded(file, plot->svg);
    fputs("\">\n", file);
    put_between(file, "<figcaption>", plot->caption, "</figcaption></figure>\n");
}

static void put_plots(FILE *file, const struct gallery *gallery)
{
    for (size_t index = 0; index < gallery->plots.count; index++) {
        const struct plot *plot = gallery->plots.items[index];
        if (!plot->svg) {
            fputs("<p class=\"warning\">Plots are missing. Install gnuplot, and run "
                  "<code>headroom report</code> on this folder.</p>\n",
                  file);
            return;
        }
        put_plot(file, plot);
    }
}

static void put_scenario(FILE *file, const json_t *summary, const char *scenario)
{
    if (scenario[0] == '\0')
        return;

    bool is_study = json_object_get(summary, "vary") != NULL;
    fprintf(file, "<details><summary>The scenario%s</summary>",
            is_study ? ", before any key is varied" : "");
    put_between(file, "<pre>", scenario, "</pre></details>\n");
}

void page_write(const struct sheet *sheet, const struct gallery *gallery, const char *warnings,
                const char *scenario, FILE *file)
{
    const char *command = json_text(gallery->summary, "command");
    const char *version = json_text(gallery->summary, "version");

    fputs("<!DOCTYPE html>\n"
          "<html lang=\"en\">\n"
          "<meta charset=\"utf-8\">\n"
          "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n",
          file);
    put_between(file, "<title>Headroom ", command, "</title>\n");
    fprintf(file, "<style>\n%s</style>\n", PAGE_STYLE[0].text);

    fputs("<main>\n", file);
    put_between(file, "<p class=\"kicker\">Headroom ", command, "</p>\n");
    put_between(file, "<h1>", sheet->answer, "</h1>\n");
    put_warnings(file, warnings);
    put_facts(file, sheet);
    put_plots(file, gallery);
    put_tables_and_notes(file, sheet);
    put_scenario(file, gallery->summary, scenario);
    put_between(file, "<footer>Made by Headroom ", version, ".</footer>\n");
    fputs("</main>\n</html>\n", file);
}
