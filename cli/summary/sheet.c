#include "cli/summary/sheet.h"

#include "base/util/memory.h"

void sheet_fact(struct sheet *sheet, const char *label, const char *text)
{
    array_push(&sheet->parts, (struct sheet_part){.kind = PART_FACT, .label = label, .text = text});
}

void sheet_note(struct sheet *sheet, const char *text)
{
    array_push(&sheet->parts, (struct sheet_part){.kind = PART_NOTE, .text = text});
}

void sheet_gap(struct sheet *sheet)
{
    array_push(&sheet->parts, (struct sheet_part){.kind = PART_GAP});
}

void sheet_table(struct sheet *sheet, size_t text_columns)
{
    sheet_gap(sheet);
    array_push(&sheet->parts,
               (struct sheet_part){.kind = PART_TABLE, .text_columns = text_columns});
    sheet_row(sheet, true);
}

void sheet_row(struct sheet *sheet, bool is_strong)
{
    sheet->next_column = 0;
    sheet->row_is_strong = is_strong;
}

void sheet_cell(struct sheet *sheet, const char *text)
{
    struct sheet_part *table = &array_last(&sheet->parts);
    INVARIANT(table->kind == PART_TABLE);

    struct sheet_table_cell cell = {
        .text = arena_text(&sheet->arena, text),
        .column = sheet->next_column,
        .is_strong = sheet->row_is_strong,
    };
    array_push(&table->cells, cell);
    sheet->next_column++;
}

void sheet_cells(struct sheet *sheet, const char *const *texts, size_t count)
{
    for (size_t index = 0; index < count; index++)
        sheet_cell(sheet, texts[index]);
}

void sheet_free(struct sheet *sheet)
{
    for (size_t index = 0; index < sheet->parts.count; index++)
        array_free(&sheet->parts.items[index].cells);
    array_free(&sheet->parts);
    arena_free(&sheet->arena);
}
