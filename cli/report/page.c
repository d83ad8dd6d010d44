#include "cli/report/page.h"

#include <string.h>

#include "base/util/embedded.h"

// These keep the page small whatever the result's size.
enum { MAX_ROWS = 500, LONGEST_TEXT = 50000, MAX_WARNINGS = 20 };

extern const struct embedded PAGE_STYLE[];

static void put_part_of(FILE *file, const char *text, size_t length)
{
    size_t index = 0;
    for (; index < length && (index < LONGEST_TEXT || (text[index] & 0xc0) == 0x80); index++) {
        if (index + 2 < length && strncmp(text + index, "+/-", 3) == 0) {
            fputs("&plusmn;", file);
            index += 2;
        } else if (strchr("<>&\"'", text[index])) {
            fprintf(file, "&#%d;", text[index]);
        } else {
            fputc(text[index], file);
        }
    }
    fputs(index < length ? "..." : "", file);
}

static void put_text(FILE *file, const char *before, const char *text, const char *after)
{
    fputs(before, file);
    put_part_of(file, text, strlen(text));
    fputs(after, file);
}

static void put_table(FILE *file, const struct part *table)
{
    fputs("<div class=\"table\"><table>", file);
    size_t rows = 0;
    for (size_t index = 0; index < table->cells.count; index++) {
        const struct cell *cell = &table->cells.items[index];
        if (cell->column == 0 && rows++ == MAX_ROWS)
            break;
        if (cell->column == 0)
            fputs(cell->is_strong && rows > 1 ? "\n<tr class=\"strong\">" : "\n<tr>", file);
        fprintf(file, "<t%c%s>", rows == 1 ? 'h' : 'd',
                cell->column < table->text_columns ? " class=\"text\"" : "");
        put_text(file, "", cell->text, rows == 1 ? "</th>" : "</td>");
    }
    fputs("\n</table></div>\n", file);
    if (rows > MAX_ROWS)
        fputs("<p class=\"note\">The table is cut short here; summary.json has all of it.</p>\n",
              file);
}

static void put_facts(FILE *file, const struct sheet *sheet)
{
    fputs("<dl>\n", file);
    for (const struct part *part = sheet->parts.items;
         part < sheet->parts.items + sheet->parts.count; part++) {
        if (part->kind == PART_FACT) {
            put_text(file, "<dt>", part->label, "</dt>");
            put_text(file, "<dd>", part->text, "</dd>\n");
        }
    }
    fputs("</dl>\n", file);
}

static void put_tables(FILE *file, const struct sheet *sheet)
{
    for (const struct part *part = sheet->parts.items;
         part < sheet->parts.items + sheet->parts.count; part++) {
        if (part->kind == PART_TABLE)
            put_table(file, part);
        else if (part->kind == PART_NOTE)
            put_text(file, "<p class=\"note\">", part->text, "</p>\n");
    }
}

static void put_warnings(FILE *file, const char *lines)
{
    for (int count = 0; *lines && count < MAX_WARNINGS; count++) {
        size_t length = strcspn(lines, "\n");
        fputs("<p class=\"warning\"><b>Warning:</b> ", file);
        put_part_of(file, lines, length);
        fputs("</p>\n", file);
        lines += length + (lines[length] == '\n');
    }
}

// As an image, a plot can neither clash with another's ids nor reach the page.
static void put_plot(FILE *file, const struct plot *plot)
{
    put_text(file, "<figure><img alt=\"", plot->title,
             "\" src=\"data:image/svg+xml;charset=utf-8,");
    for (const unsigned char *byte = (const unsigned char *)plot->svg; *byte; byte++) {
        if (*byte == '\t' || *byte == '\n')
            fputc(' ', file);
        else if (*byte < ' ' || strchr("\"#%&<>", *byte))
            fprintf(file, "%%%02X", *byte);
        else
            fputc(*byte, file);
    }
    put_text(file, "\">\n<figcaption>", plot->caption, "</figcaption></figure>\n");
}

void page_write(const struct sheet *sheet, const struct gallery *gallery, const char *warnings,
                const char *scenario, FILE *file)
{
    const char *command = json_text(gallery->summary, "command");
    fputs("<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
          "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n",
          file);
    put_text(file, "<title>Headroom ", command, "</title>\n");
    fprintf(file, "<style>\n%s</style>\n<main>\n", PAGE_STYLE[0].text);
    put_text(file, "<p class=\"kicker\">Headroom ", command, "</p>\n");
    put_text(file, "<h1>", sheet->answer, "</h1>\n");
    put_warnings(file, warnings);
    put_facts(file, sheet);
    size_t drawn = 0;
    for (; drawn < gallery->plots.count && gallery->plots.items[drawn]->svg; drawn++)
        put_plot(file, gallery->plots.items[drawn]);
    if (drawn < gallery->plots.count)
        fputs("<p class=\"warning\">Plots are missing. Install gnuplot, and run <code>headroom "
              "report</code> on this folder.</p>\n",
              file);
    put_tables(file, sheet);
    if (*scenario) {
        fprintf(file, "<details><summary>The scenario%s</summary>",
                json_object_get(gallery->summary, "vary") ? ", before any key is varied" : "");
        put_text(file, "<pre>", scenario, "</pre></details>\n");
    }
    put_text(file, "<footer>Made by Headroom ", json_text(gallery->summary, "version"),
             ".</footer>\n</main>\n</html>\n");
}
