// The page runs no script, so it cannot measure itself. Its height is estimated here instead, from
// the measures in page.css and a wide typeface. The plots shrink by the estimate's error.
#include "cli/report/print_size.h"

#include <math.h>
#include <string.h>

// In CSS pixels.
#define PAGE_WIDTH 688.0
#define PAGE_HEIGHT 1020.0
#define PLOTS_HEIGHT 250.0
#define LARGEST_TYPE 12.0
#define SMALLEST_TYPE 8.0
#define TYPE_STEP 0.25

// As multiples of the size of the type.
#define LETTER_WIDTH 0.55
#define LINE_HEIGHT 1.45

// The rest of the measures are in rem. These are of the header, the headline and the footer; of
// the key figures; of a heading with its margins; and of a fact's label.
#define FRAME_HEIGHT 10.0
#define KEY_FIGURES_HEIGHT 8.5
#define HEADING_HEIGHT 3.8
#define LABEL_WIDTH 9.3

static double text_height(const char *text, double type_size, double width)
{
    double lines = ceil((double)strlen(text) * LETTER_WIDTH * type_size / width);
    return fmax(lines, 1) * LINE_HEIGHT * type_size;
}

// A cell of long text gets about a third of the width.
static double table_height(const struct sheet_part *table, double width)
{
    const double type_size = 0.9;
    const double padding = 0.65;

    double height = HEADING_HEIGHT;
    double row_height = 0;
    for (size_t index = 0; index < table->cells.count; index++) {
        const struct sheet_table_cell *cell = &table->cells.items[index];
        if (cell->column == 0) {
            height += row_height + padding;
            row_height = 0;
        }
        row_height = fmax(row_height, text_height(cell->words, type_size, width / 3));
    }
    return height + row_height;
}

static double part_height(const struct sheet_part *part, double width)
{
    const double padding = 0.25;
    if (part->section == SECTION_DETAILS || part->section == SECTION_APPENDIX)
        return 0;
    if (part->kind == PART_TABLE)
        return table_height(part, width);
    if (part->kind == PART_NOTE)
        return text_height(part->text, 0.8, width);
    if (part->kind != PART_FACT && part->kind != PART_VERBATIM)
        return 0;

    // The assumptions are in two columns.
    if (part->section == SECTION_ASSUMPTIONS)
        return (text_height(part->text, 0.8, width / 2 - LABEL_WIDTH) + padding) / 2;
    return text_height(part->text, 0.92, width - LABEL_WIDTH) + padding;
}

static double height_of_text(const struct sheet *sheet, const struct warning_list *warnings,
                             double width)
{
    double height = FRAME_HEIGHT + KEY_FIGURES_HEIGHT + HEADING_HEIGHT;
    if (sheet->title)
        height += text_height(sheet->title, 1.3, width * 2 / 3);
    if (sheet->explanation)
        height += text_height(sheet->explanation, 1.02, width);
    for (size_t index = 0; index < sheet->parts.count; index++)
        height += part_height(&sheet->parts.items[index], width);

    if (warnings->open_count > 0)
        height += HEADING_HEIGHT;
    for (size_t index = 0; index < warnings->open_count; index++)
        height += text_height(warnings->texts.items[index], 0.86, width);
    return height;
}

double print_size(const struct sheet *sheet, const struct warning_list *warnings)
{
    double size = LARGEST_TYPE;
    while (sheet->is_one_page && size > SMALLEST_TYPE) {
        double height = size * height_of_text(sheet, warnings, PAGE_WIDTH / size);
        if (height + PLOTS_HEIGHT <= PAGE_HEIGHT)
            break;
        size -= TYPE_STEP;
    }
    return size;
}
