#include "sim/scenario/scenario_save.h"

#include <inttypes.h>

#include "base/io/doc_write.h"
#include "sim/scenario/scenario_keys.h"
#include "sim/scenario/shorthand.h"

// The keys of pools and streams get a line each. Whatever is deeper is written within that line.
enum { YAML_BLOCK_DEPTH = 3 };

char *scenario_to_yaml(const struct scenario *scenario, struct error *error)
{
    struct arena arena = {0};
    char *yaml = doc_to_yaml(scenario_keys_save(scenario, &arena), YAML_BLOCK_DEPTH, error);
    arena_free(&arena);
    return yaml;
}

static const struct doc *checksum_doc(uint64_t checksum, struct arena *arena)
{
    return doc_text(arena, arena_format(arena, "%" PRIx64, checksum), (struct origin){0});
}

// Returns `root` with the checksum of the cluster's and the site's files in place of their paths.
static const struct doc *with_cluster_by_contents(const struct scenario *scenario,
                                                  const struct doc *root, struct arena *arena)
{
    uint64_t checksum = scenario->cluster_config.checksum + site_rules_digest(&scenario->site);

    // The dates of a site's rules count from the moment of its exports, unless the jobs have dates.
    const struct site_folder *folder = scenario->cluster_config.folder;
    if (folder && folder->moment)
        checksum = mix64_text(checksum, folder->moment);

    const struct doc *contents = checksum_doc(checksum, arena);
    if (doc_get(root, "site"))
        root = doc_with(arena, root, "site", contents);

    const struct doc *cluster = doc_get(root, "cluster");
    if (!cluster_config_file(cluster))
        return root;
    return doc_with(arena, root, "cluster", cluster_config_with_file(cluster, contents, arena));
}

// Gives the scenario's streams, with the checksum of each trace in place of its path.
static bool workload_by_contents(const struct scenario *scenario, struct file_cache *files,
                                 struct arena *arena, const struct doc **workload,
                                 struct error *error)
{
    const struct doc *streams =
        shorthand_expand_workload(doc_get(scenario->root, "workload"), arena);
    *workload = streams;
    if (!streams)
        return true;

    for (size_t index = 0; index < streams->count; index++) {
        const struct doc_item *item = &streams->items[index];
        const struct doc *trace = doc_get(item->value, "trace");
        if (!trace || trace->kind != DOC_TEXT)
            continue;

        struct file_facts facts;
        if (!file_cache_facts(files, doc_path(trace, arena), &trace->origin, &facts, error))
            return false;
        const struct doc *checksum = checksum_doc(facts.checksum, arena);
        const struct doc *stream = doc_with(arena, item->value, "trace", checksum);
        *workload = doc_with(arena, *workload, item->key, stream);
    }
    return true;
}

// A replication is the same run however many others there are, and whatever its report says.
static const char *const KEYS_THAT_CHANGE_NO_RUN[] = {"replications", "title", "currency", "growth",
                                                      "options"};

bool scenario_digest(const struct scenario *scenario, struct file_cache *files, uint64_t *digest,
                     struct error *error)
{
    struct arena arena = {0};
    const struct doc *workload;
    bool ok = workload_by_contents(scenario, files, &arena, &workload, error);

    const struct doc *root = scenario_keys_save(scenario, &arena);
    for (size_t index = 0; index < LENGTH(KEYS_THAT_CHANGE_NO_RUN); index++)
        root = doc_with(&arena, root, KEYS_THAT_CHANGE_NO_RUN[index], NULL);
    root = with_cluster_by_contents(scenario, root, &arena);
    root = doc_with(&arena, root, "workload", workload);
    *digest = doc_digest(root);

    arena_free(&arena);
    return ok;
}
