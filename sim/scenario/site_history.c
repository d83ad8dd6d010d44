#include "sim/scenario/site_history.h"

#include "base/util/date.h"
#include "sim/scenario/shorthand.h"
#include "sim/scenario/site/folder.h"
#include "sim/scenario/site_kubernetes.h"
#include "sim/scenario/site_snapshot.h"
#include "workloads/recorded_drains.h"

// The keys of a stream that say how its trace is to be parsed.
static const char *const FILE_KEYS[] = {"trace", "format",  "encoding",
                                        "dates", "decimal", "timezone"};

// Gives the stream the folder's history in place of its trace.
static bool use_history(const struct doc **stream, const struct site_folder *folder,
                        struct origin origin, struct file_cache *files, struct arena *arena,
                        struct error *error)
{
    const char **paths = (const char **)arena_zeroed(arena, folder->count, sizeof *paths);
    size_t count = 0;
    for (size_t index = 0; index < folder->count; index++) {
        if (folder->files[index].kind != EXPORT_HISTORY)
            continue;
        paths[count] = folder->files[index].path;
        count++;
    }

    if (count == 0)
        return fail_in_export(error, EXPORT_HISTORY, origin,
                              "%s is a folder, and has no history of jobs", folder->path);
    if (count > 1)
        file_cache_join(files, folder->path, paths, count, "");

    const char *path = count == 1 ? paths[0] : folder->path;
    struct origin no_line = {.source = origin.source};
    *stream = doc_with(arena, *stream, "trace", doc_text(arena, path, no_line));
    return true;
}

// The dates from the first submit in a stream's trace, whatever period that seems to cover, to the
// end of that period.
static bool find_dates(const struct doc *stream, struct file_cache *files, struct arena *arena,
                       struct window *dates, struct error *error)
{
    struct origin origin = doc_get(stream, "trace")->origin;
    const struct doc *keys = doc_with(arena, NULL, "from", doc_text(arena, "1971-01-01", origin));
    for (size_t key = 0; key < LENGTH(FILE_KEYS); key++)
        keys = doc_with(arena, keys, FILE_KEYS[key], doc_get(stream, FILE_KEYS[key]));

    struct stream whole;
    struct doc_item item = {.key = "history", .origin = origin, .value = keys};
    struct mix mix = {.streams = &whole, .count = 1, .start = NEVER};
    struct cluster no_cluster = {0};
    struct mix_options draw = {
        .growth = 1, .submit_context.cluster = &no_cluster, .keeps_traces = true};

    struct workload workload = {0};
    bool ok = stream_read(&whole, &item, arena, error) &&
              mix_build(&mix, draw, files, &workload, NULL, error);
    *dates = (struct window){.from = NEVER, .to = NEVER};
    if (ok && workload.jobs.count > 0)
        dates->from = workload.epoch + workload.jobs.items[0].submit;
    if (ok && workload.period_end > 0)
        dates->to = workload.epoch + workload.period_end;
    workload_free(&workload);
    return ok;
}

// A capture knows from when its history is whole, so that need not be inferred. But a site whose
// first job came later than that may not have existed before, and a history of jobs that only
// waited since then shows nothing of that time.
static bool begin_as_captured(const struct doc **stream, const struct site_folder *folder,
                              struct file_cache *files, struct arena *arena, struct error *error)
{
    const char *from = folder->note.history_from;
    int64_t date;
    if (!from || doc_get(*stream, "from") ||
        date_parse(from, DATE_ORDER_UNKNOWN, &date) != DATE_READ)
        return true;

    struct window dates;
    if (!find_dates(*stream, files, arena, &dates, error))
        return false;

    struct origin origin = doc_get(*stream, "trace")->origin;
    if (dates.from < date && date < dates.to)
        *stream = doc_with(arena, *stream, "from", doc_text(arena, from, origin));
    return true;
}

// The same files are both the history and the snapshot of a Kubernetes site.
static bool use_pods(const struct doc **stream, const struct site_folder *folder,
                     struct file_cache *files, struct arena *arena, struct error *error)
{
    const char *path;
    if (!site_kubernetes_work_path(folder, files, &path, error))
        return false;

    struct origin no_line = {.source = doc_get(*stream, "trace")->origin.source};
    *stream = doc_with(arena, *stream, "trace", doc_text(arena, path, no_line));
    if (shorthand_is_snapshot(*stream))
        site_snapshot_take_moment(stream, folder, arena);
    return true;
}

// For a stream whose trace is a folder. It stands for its history, unless it has none.
static bool resolve_folder(const struct doc **stream, struct file_cache *files, struct arena *arena,
                           struct error *error)
{
    const struct doc *trace = doc_get(*stream, "trace");
    struct site_folder folder;
    if (!site_folder_read(&folder, doc_path(trace, arena), arena, error))
        return false;
    if (site_folder_is_kubernetes(&folder))
        return use_pods(stream, &folder, files, arena, error);

    bool has_only_queue =
        site_folder_find(&folder, EXPORT_QUEUE) && !site_folder_find(&folder, EXPORT_HISTORY);
    if (shorthand_is_snapshot(*stream) || (has_only_queue && !doc_get(*stream, "format")))
        return site_snapshot_use_folder(stream, &folder, arena, error);

    if (folder.zone && !doc_get(*stream, "timezone"))
        *stream = doc_with(arena, *stream, "timezone", doc_text(arena, folder.zone, trace->origin));
    return use_history(stream, &folder, trace->origin, files, arena, error) &&
           begin_as_captured(stream, &folder, files, arena, error);
}

bool site_history_resolve(const struct doc **root, struct file_cache *files, struct arena *arena,
                          struct error *error)
{
    const struct doc *written = shorthand_expand_workload(doc_get(*root, "workload"), arena);
    if (!written || written->kind != DOC_MAP)
        return true;

    const struct doc *streams = written;
    for (size_t index = 0; index < written->count; index++) {
        const struct doc_item *item = &written->items[index];
        const struct doc *stream = item->value;
        const struct doc *trace = doc_get(stream, "trace");
        if (!trace || trace->kind != DOC_TEXT)
            continue;

        bool is_resolved = site_is_folder(doc_path(trace, arena))
                               ? resolve_folder(&stream, files, arena, error)
                               : site_snapshot_mark_file(&stream, *root, arena, error);
        if (!is_resolved)
            return false;
        if (stream == item->value)
            continue;

        streams = doc_with(arena, streams, item->key, stream);
        *root = doc_with(arena, *root, "workload", streams);
    }
    return site_snapshot_check_streams(streams, arena, error);
}

// Makes a stream that replays the folder's history, with its dates in the scenario's zone.
static bool read_history_stream(struct stream *stream, const struct scenario *scenario,
                                struct file_cache *files, struct arena *arena, struct error *error)
{
    const struct site_folder *folder = scenario->cluster_config.folder;
    struct doc_item item = {.key = "history", .origin.source = folder->path};
    if (folder->zone)
        item.value = doc_with(arena, NULL, "timezone", doc_text(arena, folder->zone, item.origin));

    if (site_folder_is_kubernetes(folder)) {
        // A pod that had not ended must not seem to have.
        item.value = doc_with(arena, item.value, "runtime", doc_text(arena, "1y", item.origin));
        item.value =
            doc_with(arena, item.value, "trace", doc_text(arena, folder->path, item.origin));
        return use_pods(&item.value, folder, files, arena, error) &&
               stream_read(stream, &item, arena, error);
    }
    if (!use_history(&item.value, folder, item.origin, files, arena, error) ||
        !begin_as_captured(&item.value, folder, files, arena, error) ||
        !stream_read(stream, &item, arena, error))
        return false;

    stream->notation.zone = scenario->mix.zone;
    return true;
}

bool site_history_build(const struct scenario *scenario, struct file_cache *files,
                        struct workload *workload, struct warnings *warnings, struct error *error)
{
    const struct site_folder *folder = scenario->cluster_config.folder;
    if (!folder)
        return true;

    bool has_pods = false;
    if (!site_kubernetes_has_work(folder, files, &has_pods, error))
        return false;
    if (!has_pods && !site_folder_find(folder, EXPORT_HISTORY))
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
    if (count == 0 || calendar->starts_from_snapshot)
        return true;

    struct mix mix;
    if (!site_history_as_recorded(calendar, &mix, error))
        return false;

    struct node_event *events =
        arena_copy(calendar->arena, cluster->node_events, count * sizeof *events);
    cluster->node_events = events;
    return recorded_drains_extend(&mix, calendar->files, events, count, error);
}
