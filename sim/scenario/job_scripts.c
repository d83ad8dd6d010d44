#include "sim/scenario/job_scripts.h"

#include "workloads/sbatch/sbatch.h"

static bool options_of(const char **text, struct origin origin, struct arena *arena,
                       struct error *error)
{
    return !sbatch_is_path(*text) ||
           (*text = sbatch_of_script(doc_path(doc_text(arena, *text, origin), arena), origin, arena,
                                     error));
}

// Under `sbatch`, a text is options or a path, and so is each key of a `choice`.
static bool inline_under(const struct doc **doc, const char *key, const char *outer_key,
                         struct arena *arena, struct error *error)
{
    struct doc copy = **doc;
    bool is_choice =
        strcmp(key, "choice") == 0 && strcmp(outer_key, "sbatch") == 0 && copy.kind == DOC_MAP;
    if (copy.kind == DOC_TEXT && strcmp(key, "sbatch") == 0 &&
        !options_of(&copy.text, copy.origin, arena, error))
        return false;
    struct doc_item *items = NULL;
    for (size_t index = 0; index < copy.count; index++) {
        struct doc_item item = copy.items[index];
        if (is_choice ? !options_of(&item.key, item.origin, arena, error)
                      : !inline_under(&item.value, item.key ? item.key : "", key, arena, error))
            return false;
        if (item.key != copy.items[index].key || item.value != copy.items[index].value) {
            copy.items = items =
                items ? items : arena_copy(arena, copy.items, copy.count * sizeof *items);
            items[index] = item;
        }
    }
    if (items || copy.text != (*doc)->text)
        *doc = arena_copy(arena, &copy, sizeof copy);
    return true;
}

bool job_scripts_inline(const struct doc **doc, struct arena *arena, struct error *error)
{
    return !*doc || inline_under(doc, "", "", arena, error);
}
