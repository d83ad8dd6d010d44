#include "sim/scenario/shorthand.h"

#include <string.h>

#include "base/util/format.h"
#include "workloads/traces/trace.h"

static bool is_path(const struct doc *doc)
{
    return doc && doc->kind == DOC_TEXT && doc->text[0] != '\0';
}

bool shorthand_is_one_stream(const struct doc *workload)
{
    const struct doc *trace = doc_get(workload, "trace");
    if (!trace || trace->kind != DOC_TEXT)
        return false;

    // A map under any name that is not a stream's key can only be another stream.
    for (size_t index = 0; index < workload->count; index++) {
        const struct doc_item *item = &workload->items[index];
        if (item->value->kind == DOC_MAP && !stream_has_key(item->key))
            return false;
    }
    return true;
}

const struct doc *shorthand_expand_workload(const struct doc *workload, struct arena *arena)
{
    if (is_path(workload) || shorthand_is_one_stream(workload))
        workload = doc_with(arena, NULL, "trace", workload);
    if (!workload || workload->kind != DOC_MAP)
        return workload;

    // A stream that is only a path replays that trace. But `count: 5` is no stream named `count`:
    // it is a misplaced key, and is left for the reader to refuse.
    const struct doc *streams = workload;
    for (size_t index = 0; index < workload->count; index++) {
        const struct doc_item *item = &workload->items[index];
        bool is_stream_name = !stream_has_key(item->key) || strcmp(item->key, "trace") == 0;
        if (is_stream_name && is_path(item->value)) {
            const struct doc *stream = doc_with(arena, NULL, "trace", item->value);
            streams = doc_with(arena, streams, item->key, stream);
        }
    }
    return streams;
}

bool shorthand_is_snapshot(const struct doc *stream)
{
    const struct doc *format = doc_get(stream, "format");
    return is_path(format) && strcmp(format->text, SNAPSHOT_FORMAT) == 0;
}

const struct doc_item *shorthand_find_snapshot(const struct doc *streams)
{
    if (!streams || streams->kind != DOC_MAP)
        return NULL;

    for (size_t index = 0; index < streams->count; index++)
        if (shorthand_is_snapshot(streams->items[index].value))
            return &streams->items[index];
    return NULL;
}

static bool needs_swf_machine(const struct doc *cluster)
{
    if (!cluster)
        return true;

    const struct doc *machine = doc_get(cluster, "machine");
    return machine && machine->kind == DOC_MAP && !doc_get(machine, "cpus");
}

static const struct doc *with_machine_cpus(const struct doc *root, const struct doc *cpus,
                                           struct arena *arena)
{
    const struct doc *cluster = doc_get(root, "cluster");
    const struct doc *machine = doc_with(arena, doc_get(cluster, "machine"), "cpus", cpus);
    cluster = doc_with(arena, cluster, "machine", machine);
    return doc_with(arena, root, "cluster", cluster);
}

bool shorthand_add_swf_machine(const struct doc **root, struct file_cache *files,
                               struct arena *arena, struct error *error)
{
    if (!needs_swf_machine(doc_get(*root, "cluster")))
        return true;
    const struct doc *streams = shorthand_expand_workload(doc_get(*root, "workload"), arena);
    if (!streams)
        return true;

    for (size_t index = 0; index < streams->count; index++) {
        const struct doc *trace = doc_get(streams->items[index].value, "trace");
        if (!is_path(trace))
            continue;

        struct file_facts facts;
        if (!file_cache_facts(files, doc_path(trace, arena), &trace->origin, &facts, error))
            return false;
        if (facts.machine_cpus != 0) {
            const char *cpus = arena_text(arena, exact_amount(facts.machine_cpus).text);
            *root = with_machine_cpus(*root, doc_text(arena, cpus, trace->origin), arena);
            return true;
        }
    }
    return true;
}
