#include "sim/scenario/site_history.h"

#include "sim/scenario/shorthand.h"
#include "sim/scenario/site/folder.h"

// Gives the trace that the stream is to have in place of `*trace`, which names a folder.
static bool resolve_trace(const struct doc **trace, struct file_cache *files, struct arena *arena,
                          struct error *error)
{
    const char *path = doc_path(*trace, arena);
    struct site_folder folder;
    if (!site_folder_read(&folder, path, arena, error))
        return false;

    const char **paths = (const char **)arena_zeroed(arena, folder.count, sizeof *paths);
    size_t count = 0;
    for (size_t index = 0; index < folder.count; index++) {
        if (folder.files[index].kind != EXPORT_HISTORY)
            continue;
        paths[count] = folder.files[index].path;
        count++;
    }

    if (count == 0)
        return fail_in_export(error, EXPORT_HISTORY, (*trace)->origin,
                              "%s is a folder, and has no history of jobs", path);
    if (count == 1)
        *trace = doc_text(arena, paths[0], (struct origin){.source = (*trace)->origin.source});
    else
        file_cache_join(files, path, paths, count);
    return true;
}

bool site_history_resolve(const struct doc **root, struct file_cache *files, struct arena *arena,
                          struct error *error)
{
    const struct doc *streams = shorthand_expand_workload(doc_get(*root, "workload"), arena);
    if (!streams || streams->kind != DOC_MAP)
        return true;

    for (size_t index = 0; index < streams->count; index++) {
        const struct doc_item *item = &streams->items[index];
        const struct doc *trace = doc_get(item->value, "trace");
        if (!trace || trace->kind != DOC_TEXT || !site_is_folder(doc_path(trace, arena)))
            continue;
        if (!resolve_trace(&trace, files, arena, error))
            return false;

        const struct doc *stream = doc_with(arena, item->value, "trace", trace);
        streams = doc_with(arena, streams, item->key, stream);
        *root = doc_with(arena, *root, "workload", streams);
    }
    return true;
}
