#include "sim/scenario/site_snapshot.h"

#include <string.h>
#include <sys/stat.h>

#include "sim/scenario/shorthand.h"
#include "workloads/traces/trace.h"

// The path of the folder that the scenario has as its site; or NULL.
static const struct doc *site_of(const struct doc *root, struct arena *arena)
{
    const struct doc *site = doc_get(root, "site");
    if (site && site->kind == DOC_TEXT && site_is_folder(doc_path(site, arena)))
        return site;
    return cluster_config_folder(doc_get(root, "cluster"), arena);
}

// What the start of a stream's trace shows it to be. A pipe could not be read a second time, so it
// counts as nothing, and so does a file that cannot be read: its reader will say why.
static enum export_kind kind_of_trace(const struct doc *stream, struct arena *arena)
{
    const struct doc *trace = doc_get(stream, "trace");
    if (!trace || trace->kind != DOC_TEXT)
        return EXPORT_NONE;

    const char *path = doc_path(trace, arena);
    struct stat status;
    struct text start;
    struct error ignored;
    if (site_is_folder(path))
        return EXPORT_HISTORY;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) ||
        !text_read_start(&start, path, &ignored))
        return EXPORT_NONE;

    enum export_kind kind = EXPORT_NONE;
    if (kubernetes_recognise(&start))
        kind = EXPORT_KUBERNETES;
    else if (snapshot_recognise(&start))
        kind = EXPORT_QUEUE;
    else if (sacct_recognise(&start) || sacct_json_recognise(&start))
        kind = EXPORT_HISTORY;
    text_free(&start);
    return kind;
}

static bool has_snapshot_stream(const struct doc *root, struct arena *arena)
{
    const struct doc *streams = shorthand_expand_workload(doc_get(root, "workload"), arena);
    for (size_t index = 0; streams && index < streams->count; index++) {
        const struct doc *stream = streams->items[index].value;
        if (shorthand_is_snapshot(stream) || kind_of_trace(stream, arena) == EXPORT_QUEUE)
            return true;
    }
    return false;
}

static void set_default(const struct doc **stream, const char *key, const char *text,
                        struct arena *arena)
{
    struct origin origin = doc_get(*stream, "trace")->origin;
    if (text && !doc_get(*stream, key))
        *stream = doc_with(arena, *stream, key, doc_text(arena, text, origin));
}

// The trace of a scenario whose only stream is a file of Kubernetes; or NULL.
static const struct doc *find_pods_file(const struct doc *root, struct arena *arena)
{
    const struct doc *streams = shorthand_expand_workload(doc_get(root, "workload"), arena);
    if (doc_count(streams, DOC_MAP) != 1 ||
        kind_of_trace(streams->items[0].value, arena) != EXPORT_KUBERNETES)
        return NULL;
    return doc_get(streams->items[0].value, "trace");
}

bool site_snapshot_choose(const struct doc **root, const char *name, struct arena *arena,
                          struct error *error)
{
    if (has_snapshot_stream(*root, arena))
        return true;

    const struct doc *site = site_of(*root, arena);
    if (!site)
        site = find_pods_file(*root, arena);
    if (!site)
        return fail(error,
                    "%s has no snapshot of a queue; name a site's folder, which `headroom capture "
                    "DIR` makes",
                    name);

    const struct doc *stream = doc_with(arena, NULL, "trace", site);
    set_default(&stream, "format", SNAPSHOT_FORMAT, arena);
    *root = doc_with(arena, *root, "workload", doc_with(arena, NULL, "snapshot", stream));
    return true;
}

bool site_snapshot_is_start(const struct scenario *scenario)
{
    return shorthand_find_snapshot(doc_get(scenario->root, "workload")) != NULL;
}

void site_snapshot_take_moment(const struct doc **stream, const struct site_folder *folder,
                               struct arena *arena)
{
    // `scontrol show config` has a date too, but may be much older than the queue.
    if (site_folder_find(folder, EXPORT_MOMENT) || folder->queue_is_empty)
        set_default(stream, "from", folder->moment, arena);
    set_default(stream, "timezone", folder->zone, arena);
}

bool site_snapshot_use_folder(const struct doc **stream, const struct site_folder *folder,
                              struct arena *arena, struct error *error)
{
    const char *path = site_folder_find(folder, EXPORT_QUEUE);
    if (!path)
        return fail(error,
                    "%s: no file has the jobs in the queue; make the folder with `headroom capture "
                    "DIR`, or add the output of: %s",
                    folder->path, EXPORT_TYPES[EXPORT_QUEUE].command);
    if (folder->rival_queue)
        return fail(error,
                    "%s: both this and %s hold the queue; keep only one of them in the folder",
                    path, folder->rival_queue);

    struct origin origin = {.source = doc_get(*stream, "trace")->origin.source};
    *stream = doc_with(arena, *stream, "trace", doc_text(arena, path, origin));
    set_default(stream, "format", SNAPSHOT_FORMAT, arena);
    site_snapshot_take_moment(stream, folder, arena);
    return true;
}

static bool is_in_folder(const char *path, const char *folder, struct arena *arena)
{
    struct stat named;
    struct stat listed;
    return stat(path, &named) == 0 &&
           stat(arena_format(arena, "%s/%s", folder, basename(path)), &listed) == 0 &&
           named.st_dev == listed.st_dev && named.st_ino == listed.st_ino;
}

bool site_snapshot_mark_file(const struct doc **stream, const struct doc *root, struct arena *arena,
                             struct error *error)
{
    const struct doc *site = site_of(root, arena);
    if (!site)
        return true;

    bool may_be_snapshot = !doc_get(*stream, "format") && !doc_get(*stream, "columns");
    if (may_be_snapshot && kind_of_trace(*stream, arena) == EXPORT_QUEUE)
        set_default(stream, "format", SNAPSHOT_FORMAT, arena);
    if (!shorthand_is_snapshot(*stream))
        return true;

    const char *path = doc_path(doc_get(*stream, "trace"), arena);
    if (!is_in_folder(path, doc_path(site, arena), arena))
        return true;

    struct site_folder folder;
    if (!site_folder_read(&folder, doc_path(site, arena), arena, error))
        return false;
    site_snapshot_take_moment(stream, &folder, arena);
    return true;
}

bool site_snapshot_check_streams(const struct doc *streams, struct arena *arena,
                                 struct error *error)
{
    const struct doc_item *snapshot = shorthand_find_snapshot(streams);
    for (size_t index = 0; snapshot && index < streams->count; index++) {
        const struct doc_item *item = &streams->items[index];
        if (item == snapshot)
            continue;

        if (shorthand_is_snapshot(item->value))
            return fail_at(error, item->origin,
                           "the streams '%s' and '%s' are both snapshots, and a run can start from "
                           "only one; remove the other",
                           snapshot->key, item->key);
        bool is_history =
            kind_of_trace(item->value, arena) == EXPORT_HISTORY ||
            strcmp(doc_text_at(item->value, "trace"), doc_text_at(snapshot->value, "trace")) == 0;
        if (is_history && !doc_get(item->value, "delay") && !doc_get(item->value, "from"))
            return fail_at(error, item->origin,
                           "the history '%s' would bring the jobs of the snapshot a second time; "
                           "give it `delay: 0` to have all its jobs arrive after the snapshot's "
                           "moment, or remove one of the two",
                           item->key);
    }
    return true;
}
