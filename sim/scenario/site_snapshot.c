#include "sim/scenario/site_snapshot.h"

#include <string.h>

#include "sim/scenario/shorthand.h"
#include "workloads/snapshot/snapshot.h"

// The path of the folder that the scenario has as its site; or NULL.
static const struct doc *site_of(const struct doc *root, struct arena *arena)
{
    const struct doc *site = doc_get(root, "site");
    if (site && site->kind == DOC_TEXT)
        return site;
    return cluster_config_folder(doc_get(root, "cluster"), arena);
}

static bool is_snapshot(const struct doc *stream)
{
    const struct doc *format = doc_get(stream, "format");
    return format && format->kind == DOC_TEXT && strcmp(format->text, SNAPSHOT_FORMAT) == 0;
}

static bool has_snapshot_stream(const struct doc *root, struct arena *arena)
{
    const struct doc *streams = shorthand_expand_workload(doc_get(root, "workload"), arena);
    for (size_t index = 0; streams && index < streams->count; index++)
        if (is_snapshot(streams->items[index].value))
            return true;
    return false;
}

bool site_snapshot_choose(const struct doc **root, const char *name, struct arena *arena,
                          struct error *error)
{
    if (has_snapshot_stream(*root, arena))
        return true;

    const struct doc *site = site_of(*root, arena);
    if (!site)
        return fail(error,
                    "%s has no snapshot of a queue; name a site's folder, which `headroom capture "
                    "DIR` makes",
                    name);

    const struct doc *stream = doc_with(arena, NULL, "trace", site);
    stream = doc_with(arena, stream, "format", doc_text(arena, SNAPSHOT_FORMAT, site->origin));
    *root = doc_with(arena, *root, "workload", doc_with(arena, NULL, "snapshot", stream));
    return true;
}
