#include "cli/print.h"

#include <string.h>

#include "base/util/format.h"
#include "base/util/memory.h"
#include "base/util/utf8.h"
#include "cli/terminal.h"

enum {
    LABEL_WIDTH = 14,
    COLUMN_GAP = 2,
    MIN_NUMBER_COLUMN_WIDTH = 6,
    MAX_CELL_BYTES = 48,
};

static struct phrase shorten(const char *text)
{
    if (strlen(text) <= MAX_CELL_BYTES)
        return phrase_of("%s", text);

    size_t length = utf8_cut(text, MAX_CELL_BYTES - strlen("..."));
    return phrase_of("%.*s...", (int)length, text);
}

static bool is_left_aligned(const struct sheet_part *table, const struct sheet_table_cell *cell)
{
    return cell->column < table->text_columns;
}

// The caller frees the widths, which are indexed by column.
static size_t *column_widths(const struct sheet_part *table)
{
    // A table cannot have more columns than cells.
    size_t *widths = memory_zeroed(table->cells.count, sizeof *widths);
    for (size_t index = 0; index < table->cells.count; index++) {
        const struct sheet_table_cell *cell = &table->cells.items[index];
        size_t width = terminal_width(shorten(cell->text).text);
        if (!is_left_aligned(table, cell) && width < MIN_NUMBER_COLUMN_WIDTH)
            width = MIN_NUMBER_COLUMN_WIDTH;
        if (width > widths[cell->column])
            widths[cell->column] = width;
    }
    return widths;
}

// Spaces are printed only once text follows them, so that no line ends in spaces. Until then they
// are counted in `pending_spaces`.
static void print_cell(const struct sheet_part *table, const struct sheet_table_cell *cell,
                       size_t width, size_t *pending_spaces)
{
    struct phrase shown = shorten(cell->text);
    size_t padding = width - terminal_width(shown.text);
    if (!is_left_aligned(table, cell))
        *pending_spaces += padding;

    if (shown.text[0] != '\0') {
        printf("%*s", (int)*pending_spaces, "");
        *pending_spaces = 0;
        if (cell->is_strong)
            terminal_put_bold(stdout, shown.text);
        else
            terminal_put(stdout, shown.text);
    }

    if (is_left_aligned(table, cell))
        *pending_spaces += padding;
    *pending_spaces += COLUMN_GAP;
}

static void print_table(const struct sheet_part *table)
{
    const struct sheet_table_cell *cells = table->cells.items;
    size_t *widths = column_widths(table);
    size_t pending_spaces = 0;
    for (size_t index = 0; index < table->cells.count; index++) {
        print_cell(table, &cells[index], widths[cells[index].column], &pending_spaces);

        bool ends_row = index + 1 == table->cells.count || cells[index + 1].column == 0;
        if (ends_row) {
            putchar('\n');
            pending_spaces = 0;
        }
    }
    free(widths);
}

static bool is_only_for_page(const struct sheet_part *part)
{
    return part->section == SECTION_EXCERPT || part->section == SECTION_APPENDIX ||
           part->kind == PART_KEY_FIGURE;
}

void print_sheet(const struct sheet *sheet)
{
    // Several gaps in a row give one blank line, and a gap at the end gives none.
    bool follows_gap = false;
    for (size_t index = 0; index < sheet->parts.count; index++) {
        const struct sheet_part *part = &sheet->parts.items[index];
        if (is_only_for_page(part))
            continue;

        if (follows_gap && part->kind != PART_GAP)
            putchar('\n');
        follows_gap = part->kind == PART_GAP;

        switch (part->kind) {
        case PART_FACT:
        case PART_CAUTION:
            terminal_paragraph(stdout, phrase_of("%-*s", LABEL_WIDTH, part->label).text,
                               part->text);
            break;
        case PART_VERBATIM:
            terminal_put(stdout, phrase_of("%-*s", LABEL_WIDTH, part->label).text);
            terminal_put(stdout, part->text);
            putchar('\n');
            break;
        case PART_NOTE:
            terminal_paragraph(stdout, "", part->text);
            break;
        case PART_TABLE:
            print_table(part);
            break;
        case PART_KEY_FIGURE:
        case PART_GAP:
            break;
        }
    }
}
