#include "workloads/sbatch/licences.h"

#include <string.h>

#include "workloads/sbatch/slurm_syntax.h"

static const char SEPARATORS[] = ",;";

// The list must have room for one more.
static void add_licence(struct resource *list, const char *name, int64_t count)
{
    while (list->name && strcmp(list->name, name) != 0)
        list++;
    list->name = name;
    list->amount = min_i64(list->amount + count * WHOLE, AMOUNT_MAX);
}

const struct resource *slurm_licences(const char *text, struct arena *arena)
{
    size_t max_count = 1;
    for (const char *letter = text; *letter; letter++)
        if (strchr(SEPARATORS, *letter))
            max_count++;
    struct resource *list = arena_zeroed(arena, max_count + 1, sizeof *list);

    char *rest = arena_text(arena, text);
    while (rest) {
        char *count_text = strsep(&rest, SEPARATORS);
        const char *name = strsep(&count_text, ":=*");
        if (!*name || strpbrk(name, " |"))
            return NULL;

        int64_t count = 1;
        if (count_text && !slurm_count(count_text, &count))
            return NULL;
        add_licence(list, name, count);
    }
    return list;
}
