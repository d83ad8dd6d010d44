#include "cli/grid.h"

#include <stdarg.h>
#include <string.h>

#include "cli/terminal.h"

enum { GAP = 2, LONGEST_CELL = 48 };

void grid_row(struct grid *grid)
{
    grid->column = 0;
    grid->in_heading = false;
}

void grid_heading(struct grid *grid)
{
    grid->column = 0;
    grid->in_heading = true;
}

void grid_add(struct grid *grid, const char *format, ...)
{
    char text[LONGEST_CELL + 1];
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    if (length > LONGEST_CELL) {
        size_t cut = sizeof text - sizeof "...";
        while (cut > 0 && (text[cut] & 0xc0) == 0x80) // not within a letter
            cut--;
        memcpy(text + cut, "...", sizeof "...");
    }
    array_push(&grid->cells, (struct grid_cell){arena_text(&grid->arena, text), grid->column++,
                                                grid->in_heading});
}

void grid_print(struct grid *grid)
{
    const struct grid_cell *cells = grid->cells.items;
    size_t *widths = arena_zeroed(&grid->arena, grid->cells.count, sizeof *widths);
    for (size_t index = 0; index < grid->cells.count; index++)
        if (terminal_width(cells[index].text) > widths[cells[index].column])
            widths[cells[index].column] = terminal_width(cells[index].text);
    size_t owed = 0; // spaces wait for something to follow them
    for (size_t index = 0; index < grid->cells.count; index++) {
        const struct grid_cell *cell = &cells[index];
        size_t padding = widths[cell->column] - terminal_width(cell->text);
        bool is_text = cell->column < grid->text_columns;
        owed += is_text ? 0 : padding;
        if (*cell->text) {
            printf("%*s", (int)owed, "");
            (cell->is_heading ? terminal_put_bold : terminal_put)(stdout, cell->text);
            owed = 0;
        }
        owed += GAP + (is_text ? padding : 0);
        if (index + 1 == grid->cells.count || cell[1].column == 0) {
            putchar('\n');
            owed = 0;
        }
    }
    array_free(&grid->cells);
    arena_free(&grid->arena);
}
