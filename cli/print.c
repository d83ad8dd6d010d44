#include "cli/print.h"

#include <string.h>

#include "base/util/format.h"
#include "base/util/memory.h"
#include "cli/terminal.h"

enum { GAP = 2, LONGEST_CELL = 48, NARROWEST_FIGURE = 6 };

static struct phrase shortened(const char *text)
{
    if (strlen(text) <= LONGEST_CELL)
        return phrase_of("%s", text);
    int cut = LONGEST_CELL - (int)strlen("...");
    while (cut > 0 && (text[cut] & 0xc0) == 0x80) // not within a letter
        cut--;
    return phrase_of("%.*s...", cut, text);
}

static size_t *widths_of(const struct part *table)
{
    size_t *widths = memory_zeroed(table->cells.count, sizeof *widths);
    for (const struct cell *cell = table->cells.items;
         cell < table->cells.items + table->cells.count; cell++) {
        size_t width = terminal_width(shortened(cell->text).text);
        if (width < NARROWEST_FIGURE && cell->column >= table->text_columns)
            width = NARROWEST_FIGURE;
        if (width > widths[cell->column])
            widths[cell->column] = width;
    }
    return widths;
}

static void print_table(const struct part *table)
{
    size_t *widths = widths_of(table);
    size_t owed = 0; // spaces wait for something to follow them
    for (size_t index = 0; index < table->cells.count; index++) {
        const struct cell *cell = &table->cells.items[index];
        struct phrase shown = shortened(cell->text);
        size_t padding = widths[cell->column] - terminal_width(shown.text);
        bool is_text = cell->column < table->text_columns;
        owed += is_text ? 0 : padding;
        if (*shown.text) {
            printf("%*s", (int)owed, "");
            (cell->is_strong ? terminal_put_bold : terminal_put)(stdout, shown.text);
            owed = 0;
        }
        owed += GAP + (is_text ? padding : 0);
        if (index + 1 == table->cells.count || cell[1].column == 0) {
            putchar('\n');
            owed = 0;
        }
    }
    free(widths);
}

void print_sheet(const struct sheet *sheet)
{
    bool owes_gap = false;
    for (const struct part *part = sheet->parts.items;
         part < sheet->parts.items + sheet->parts.count; part++) {
        if (owes_gap && part->kind != PART_GAP)
            putchar('\n');
        owes_gap = part->kind == PART_GAP;
        if (part->kind == PART_FACT)
            terminal_paragraph(stdout, phrase_of("%-14s", part->label).text, part->text);
        else if (part->kind == PART_NOTE)
            terminal_paragraph(stdout, "", part->text);
        else if (part->kind == PART_TABLE)
            print_table(part);
    }
}
