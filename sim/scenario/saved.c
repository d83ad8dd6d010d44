#include "sim/scenario/saved.h"

#include <unistd.h>

#include "base/io/doc_write.h"
#include "base/util/format.h"
#include "sim/scenario/source.h"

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

static const struct doc *resolved_policy(const struct policy *policy, const struct doc *given,
                                         struct arena *arena)
{
    const struct doc *map =
        given && given->kind == DOC_MAP ? doc_with(arena, given, "preset", NULL) : NULL;
    for (enum policy_part part = 0; part < POLICY_PARTS; part++)
        map = doc_with(arena, map, POLICY_PART_NAMES[part],
                       text_of(arena, policy_rule_name(policy, part)));
    return map;
}

// `file` is NULL for a cluster that has none.
static const struct doc *with_file(const struct doc *cluster, const struct doc *file,
                                   struct arena *arena)
{
    return !file                      ? cluster
           : cluster->kind == DOC_MAP ? doc_with(arena, cluster, "file", file)
                                      : file;
}

static const struct doc *resolved(const struct scenario *scenario, struct arena *arena)
{
    const struct doc *cluster = doc_get(scenario->root, "cluster");
    const struct {
        const char *key;
        const struct doc *value;
    } parts[] = {
        {"version", text_of(arena, exact_count(SCENARIO_FORMAT).text)},
        {"seed", text_of(arena, exact_count((int64_t)scenario->seed).text)},
        {"replications", text_of(arena, exact_count(scenario->replications).text)},
        {"start", doc_get(scenario->root, "start")},
        {"until", doc_get(scenario->root, "until")},
        {"warmup", doc_get(scenario->root, "warmup")},
        {"cluster",
         with_file(cluster,
                   cluster_config_file(cluster) ? absolute(cluster_config_file(cluster), arena)
                                                : NULL,
                   arena)},
        {"policy", resolved_policy(&scenario->policy, doc_get(scenario->root, "policy"), arena)},
        {"head", doc_get(scenario->root, "head")},
        {"workload", resolved_workload(doc_get(scenario->root, "workload"), arena)},
    };
    const struct doc *root = NULL;
    for (size_t index = 0; index < LENGTH(parts); index++)
        root = doc_with(arena, root, parts[index].key, parts[index].value);
    return root;
}

char *scenario_yaml(const struct scenario *scenario, struct error *error)
{
    struct arena arena = {0};
    char *yaml = doc_yaml(resolved(scenario, &arena), 3, error);
    arena_free(&arena);
    return yaml;
}

// Puts the checksum of the file that `map` names under `key` in place of its path.
static bool by_contents(const struct doc **map, const char *key, struct file_cache *file_cache,
                        struct arena *arena, struct error *error)
{
    const struct doc *path = doc_get(*map, key);
    if (!path || path->kind != DOC_TEXT)
        return true;
    struct file_facts facts;
    if (!file_cache_facts(file_cache, doc_path(path, arena), &path->origin, &facts, error))
        return false;
    *map = doc_with(arena, *map, key,
                    text_of(arena, phrase_of("%llx", (unsigned long long)facts.checksum).text));
    return true;
}

bool scenario_digest(const struct scenario *scenario, struct file_cache *file_cache,
                     uint64_t *digest, struct error *error)
{
    struct arena arena = {0};
    const struct doc *root = doc_with(&arena, resolved(scenario, &arena), "replications", NULL);
    const struct doc *cluster = doc_get(scenario->root, "cluster");
    const struct doc *contents = text_of(
        &arena, phrase_of("%llx", (unsigned long long)scenario->cluster_config.digest).text);
    root = doc_with(&arena, root, "cluster",
                    with_file(cluster, cluster_config_file(cluster) ? contents : NULL, &arena));
    const struct doc *streams = source_streams(doc_get(scenario->root, "workload"), &arena);
    bool known = true;
    for (size_t index = 0; known && streams && index < streams->count; index++) {
        struct doc_item stream = streams->items[index];
        known = by_contents(&stream.value, "trace", file_cache, &arena, error);
        if (stream.value != streams->items[index].value)
            streams = doc_with(&arena, streams, stream.key, stream.value);
    }
    *digest = doc_digest(doc_with(&arena, root, "workload", streams));
    arena_free(&arena);
    return known;
}
