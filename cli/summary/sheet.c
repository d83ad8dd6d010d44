#include "cli/summary/sheet.h"

#include "base/util/memory.h"

static void add_part(struct sheet *sheet, struct sheet_part part)
{
    part.section = sheet->section;
    array_push(&sheet->parts, part);
}

void sheet_explain(struct sheet *sheet, const char *sentence)
{
    if (!*sentence)
        return;

    if (sheet->explanation)
        sheet->explanation = sheet_format(sheet, "%s %s", sheet->explanation, sentence);
    else
        sheet->explanation = sentence;
}

const char *sheet_whole_answer(struct sheet *sheet)
{
    if (!sheet->explanation)
        return sheet->answer;
    return sheet_format(sheet, "%s %s", sheet->answer, sheet->explanation);
}

enum sheet_section sheet_section(struct sheet *sheet, enum sheet_section section)
{
    enum sheet_section before = sheet->section;
    sheet->section = section;
    return before;
}

void sheet_caution(struct sheet *sheet, const char *text)
{
    add_part(sheet, (struct sheet_part){.kind = PART_CAUTION, .label = "Caution", .text = text});
}

void sheet_key_figure(struct sheet *sheet, const char *label, const char *value, const char *remark)
{
    add_part(sheet, (struct sheet_part){
                        .kind = PART_KEY_FIGURE, .label = label, .text = value, .remark = remark});
}

void sheet_fact(struct sheet *sheet, const char *label, const char *text)
{
    add_part(sheet, (struct sheet_part){.kind = PART_FACT, .label = label, .text = text});
}

void sheet_verbatim(struct sheet *sheet, const char *label, const char *text)
{
    add_part(sheet, (struct sheet_part){.kind = PART_VERBATIM, .label = label, .text = text});
}

void sheet_note(struct sheet *sheet, const char *text)
{
    add_part(sheet, (struct sheet_part){.kind = PART_NOTE, .text = text});
}

void sheet_gap(struct sheet *sheet)
{
    add_part(sheet, (struct sheet_part){.kind = PART_GAP});
}

void sheet_table(struct sheet *sheet, size_t text_columns)
{
    sheet_gap(sheet);
    add_part(sheet, (struct sheet_part){.kind = PART_TABLE, .text_columns = text_columns});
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
    cell.words = cell.text;
    array_push(&table->cells, cell);
    sheet->next_column++;
}

void sheet_cell_in_words(struct sheet *sheet, const char *text, const char *words)
{
    sheet_cell(sheet, text);
    struct sheet_part *table = &array_last(&sheet->parts);
    array_last(&table->cells).words = words;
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
