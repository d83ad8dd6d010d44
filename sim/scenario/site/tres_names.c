#include "sim/scenario/site/tres_names.h"

#include <string.h>

struct tres_spelling {
    const char *text;
    enum tres_kind kind;
    bool is_prefix; // the TRES's name follows
};

// The first that matches decides.
static const struct tres_spelling SPELLINGS[] = {
    {"cpu", .kind = TRES_CPUS},
    {"mem", .kind = TRES_MEMORY},
    {"node", .kind = TRES_NODES},
    {"billing", .kind = TRES_BILLING},
    {"gres/gpu", .kind = TRES_GPUS},
    {"gres/gpu:", .kind = TRES_GPUS, .is_prefix = true},
    {"gres/", .kind = TRES_RESOURCE, .is_prefix = true},
    {"license/", .kind = TRES_LICENCE, .is_prefix = true},
};

bool slurm_tres_named(const char *name, struct tres *tres)
{
    for (size_t index = 0; index < LENGTH(SPELLINGS); index++) {
        const struct tres_spelling *spelling = &SPELLINGS[index];
        size_t length = strlen(spelling->text);
        if (strncasecmp(name, spelling->text, length) != 0)
            continue;

        const char *rest = name + length;
        if (spelling->is_prefix == (*rest != '\0')) {
            *tres = (struct tres){.kind = spelling->kind, .name = *rest ? rest : NULL};
            return true;
        }
    }
    return false;
}

bool slurm_tres_next(const char **cursor, struct tres_item *item, struct arena *arena)
{
    const char *start = *cursor + strspn(*cursor, ", ");
    size_t length = strcspn(start, ",");
    if (length == 0)
        return false;
    *cursor = start + length;

    char *name = arena_copy(arena, start, length);
    char *equals = strchr(name, '=');
    *item = (struct tres_item){.name = name};
    if (equals) {
        *equals = '\0';
        item->value = equals + 1;
    }
    return true;
}
