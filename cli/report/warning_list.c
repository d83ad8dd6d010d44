#include "cli/report/warning_list.h"

#include <string.h>

#include "cli/summary/words.h"

// Further warnings are folded. The first is always shown.
enum { MAX_OPEN_WARNING_BYTES = 900 };

static bool lacks_pictures(const struct gallery *gallery)
{
    for (size_t index = 0; index < gallery->plots.count; index++)
        if (!gallery->plots.items[index]->svg)
            return true;
    return false;
}

static size_t count_open_warnings(const struct warning_list *list)
{
    size_t bytes = 0;
    for (size_t index = 0; index < list->texts.count; index++) {
        bytes += strlen(list->texts.items[index]);
        if (index > 0 && bytes > MAX_OPEN_WARNING_BYTES)
            return index;
    }
    return list->texts.count;
}

// The sheet's cautions come first, because they are about the answer itself.
struct warning_list gather_warnings(const struct page *page)
{
    struct arena *arena = &page->gallery->arena;
    struct warning_list list = {0};
    for (size_t index = 0; index < page->sheet->parts.count; index++) {
        const struct sheet_part *part = &page->sheet->parts.items[index];
        if (part->kind == PART_CAUTION)
            array_push(&list.texts, as_opening(arena, part->text));
    }

    if (lacks_pictures(page->gallery))
        array_push(&list.texts, "Plots are missing. Install gnuplot, and run `headroom report` on "
                                "this folder.");

    const char *line = page->warnings;
    while (*line) {
        size_t length = strcspn(line, "\n");
        array_push(&list.texts, as_opening(arena, arena_copy(arena, line, length)));
        line += length + strspn(line + length, "\n");
    }

    list.open_count = count_open_warnings(&list);
    return list;
}
