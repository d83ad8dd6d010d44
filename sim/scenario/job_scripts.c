// A script can be named in two places: as the value of an `sbatch` key, and as a key of the map in
// `sbatch: {choice: {...}}`. The whole tree is searched for both.
#include "sim/scenario/job_scripts.h"

#include <string.h>

#include "sim/scenario/doc_edit.h"
#include "workloads/sbatch/sbatch.h"

// Replaces `*text` by the options of the script that it names. Plain options are left alone.
static bool inline_script(const char **text, struct origin origin, struct arena *arena,
                          struct error *error)
{
    if (!sbatch_is_path(*text))
        return true;

    const char *path = doc_path(doc_text(arena, *text, origin), arena);
    *text = sbatch_script_options(path, origin, arena, error);
    return *text != NULL;
}

static bool inline_sbatch_value(const struct doc **doc, struct arena *arena, struct error *error)
{
    const struct doc *written = *doc;
    const char *options = written->text;
    if (!inline_script(&options, written->origin, arena, error))
        return false;

    if (options != written->text)
        *doc = doc_text(arena, options, written->origin);
    return true;
}

// `*doc` is the value of `key`, in a map that is the value of `parent_key`. Either key is empty
// where there is none. Only the parts that change are copied.
static bool inline_scripts_under(const struct doc **doc, const char *key, const char *parent_key,
                                 struct arena *arena, struct error *error)
{
    const struct doc *written = *doc;
    if (written->kind == DOC_TEXT && strcmp(key, "sbatch") == 0)
        return inline_sbatch_value(doc, arena, error);

    bool keys_are_requests =
        written->kind == DOC_MAP && strcmp(key, "choice") == 0 && strcmp(parent_key, "sbatch") == 0;
    struct doc_item *edited = NULL;
    for (size_t index = 0; index < written->count; index++) {
        const struct doc_item *original = &written->items[index];
        struct doc_item item = *original;
        if (keys_are_requests) {
            if (!inline_script(&item.key, item.origin, arena, error))
                return false;
        } else {
            const char *item_key = item.key ? item.key : "";
            if (!inline_scripts_under(&item.value, item_key, key, arena, error))
                return false;
        }
        if (item.key == original->key && item.value == original->value)
            continue;

        if (!edited)
            edited = doc_edit_items(doc, arena);
        edited[index] = item;
    }
    return true;
}

bool job_scripts_inline(const struct doc **doc, struct arena *arena, struct error *error)
{
    if (!*doc)
        return true;
    return inline_scripts_under(doc, "", "", arena, error);
}
