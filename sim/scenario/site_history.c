#include "sim/scenario/site_history.h"

#include "sim/scenario/shorthand.h"
#include "sim/scenario/site/folder.h"
#include "workloads/recorded_drains.h"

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

// Makes a stream that replays the folder's history, with its dates in the scenario's zone.
static bool read_history_stream(struct stream *stream, const struct scenario *scenario,
                                struct file_cache *files, struct arena *arena, struct error *error)
{
    const char *path = scenario->cluster_config.folder->path;
    const struct doc *trace = doc_text(arena, path, (struct origin){.source = path});
    if (!resolve_trace(&trace, files, arena, error))
        return false;

    struct doc_item item = {
        .key = "history", .origin = trace->origin, .value = doc_with(arena, NULL, "trace", trace)};
    if (!stream_read(stream, &item, arena, error))
        return false;
    stream->notation.zone = scenario->mix.zone;
    return true;
}

bool site_history_build(const struct scenario *scenario, struct file_cache *files,
                        struct workload *workload, struct warnings *warnings, struct error *error)
{
    if (!site_folder_find(scenario->cluster_config.folder, EXPORT_HISTORY))
        return true;

    struct stream stream;
    struct mix mix = {.streams = &stream, .count = 1, .start = NEVER, .zone = scenario->mix.zone};
    struct mix_options draw = {.growth = 1, .submit_context = scenario_submit_context(scenario)};

    struct arena arena = {0};
    bool ok = read_history_stream(&stream, scenario, files, &arena, error) &&
              mix_build(&mix, draw, files, workload, warnings, error);
    arena_free(&arena);
    return ok;
}

bool site_history_as_recorded(const struct calendar *calendar, struct mix *mix, struct error *error)
{
    static const char *const CHANGING_KEYS[] = {"to",       "compress", "delay",
                                                "override", "load",     "resample"};

    struct arena *arena = calendar->arena;
    struct doc_item *streams = arena_zeroed(arena, calendar->stream_count, sizeof *streams);
    for (size_t index = 0; index < calendar->stream_count; index++) {
        streams[index] = calendar->streams[index];
        for (size_t key = 0; key < LENGTH(CHANGING_KEYS); key++)
            streams[index].value = doc_with(arena, streams[index].value, CHANGING_KEYS[key], NULL);
    }

    struct calendar as_recorded = *calendar;
    as_recorded.streams = streams;
    if (!calendar_trace_streams(&as_recorded, mix, error))
        return false;
    mix->start = calendar->start;
    return true;
}

bool site_history_extend_drains(struct cluster *cluster, const struct calendar *calendar,
                                struct error *error)
{
    size_t count = cluster->node_event_count;
    if (count == 0)
        return true;

    struct mix mix;
    if (!site_history_as_recorded(calendar, &mix, error))
        return false;

    struct node_event *events =
        arena_copy(calendar->arena, cluster->node_events, count * sizeof *events);
    cluster->node_events = events;
    return recorded_drains_extend(&mix, calendar->files, events, count, error);
}
