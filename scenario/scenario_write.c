#include "scenario/scenario.h"

#include <unistd.h>

#include "base/format.h"
#include "files/doc_write.h"
#include "scenario/source.h"

static const struct doc *text_of(struct arena *arena, const char *text)
{
    return doc_text(arena, arena_text(arena, text), (struct origin){0});
}

// Links stay links: the user's name for a file may be what tells its format.
static const struct doc *absolute(const struct doc *path_doc, struct arena *arena)
{
    const char *path = doc_path(path_doc, arena);
    char *here = path[0] == '/' ? NULL : getcwd(NULL, 0);
    const struct doc *doc = text_of(arena, here ? arena_format(arena, "%s/%s", here, path) : path);
    free(here);
    return doc;
}

static const struct doc *resolved_workload(const struct doc *workload, struct arena *arena)
{
    const struct doc *streams = source_streams(workload, arena);
    for (size_t index = 0; streams && index < streams->count; index++) {
        struct doc_item stream = streams->items[index];
        const struct doc *trace = doc_get(stream.value, "trace");
        if (trace)
            streams = doc_with(arena, streams, stream.key,
                               doc_with(arena, stream.value, "trace", absolute(trace, arena)));
    }
    return streams;
}

static const struct doc *resolved_policy(const struct policy *policy, struct arena *arena)
{
    const struct doc *map = NULL;
    for (enum policy_part part = 0; part < POLICY_PARTS; part++)
        map = doc_with(arena, map, POLICY_PART_NAMES[part],
                       text_of(arena, policy_rule_name(policy, part)));
    return map;
}

bool scenario_write(const struct scenario *scenario, FILE *file, struct error *error)
{
    struct arena arena = {0};
    const struct doc *cluster = doc_get(scenario->root, "cluster");
    const struct {
        const char *key;
        const struct doc *value;
    } parts[] = {
        {"version", text_of(&arena, exact_count(SCENARIO_FORMAT).text)},
        {"seed", text_of(&arena, exact_count((int64_t)scenario->seed).text)},
        {"replications", text_of(&arena, exact_count(scenario->replications).text)},
        {"until", doc_get(scenario->root, "until")},
        {"warmup", doc_get(scenario->root, "warmup")},
        {"cluster", cluster && cluster->kind == DOC_TEXT ? absolute(cluster, &arena) : cluster},
        {"policy", resolved_policy(&scenario->policy, &arena)},
        {"workload", resolved_workload(doc_get(scenario->root, "workload"), &arena)},
    };
    const struct doc *root = NULL;
    for (size_t index = 0; index < LENGTH(parts); index++)
        root = doc_with(&arena, root, parts[index].key, parts[index].value);
    bool written = doc_write(root, 3, file, error);
    arena_free(&arena);
    return written;
}
