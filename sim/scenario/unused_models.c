#include "sim/scenario/unused_models.h"

#include <string.h>

#include "sim/scenario/key_values.h"

struct model_check {
    struct intern known; // the models of pools, and those that the scenario's jobs ask for
    bool has_trace;      // whose jobs may ask for others
    struct warnings *warnings;
    struct arena arena;
};

// The names are joined by '|', and may be NULL.
static void add_known(struct model_check *check, const char *names)
{
    for (const char *name = key_next_name(&names, &check->arena); name;
         name = key_next_name(&names, &check->arena))
        intern_add_text(&check->known, name);
}

static void add_models_of_pools(struct model_check *check, const struct cluster *cluster)
{
    for (size_t index = 0; cluster && index < cluster->pools.count; index++) {
        const struct pool *pool = &cluster->pools.items[index];
        add_known(check, pool->gpu_model);
        for (int32_t kind = 0; kind < pool->kind_count; kind++)
            add_known(check, pool->kinds[kind].name);
    }
}

// Adds every model under a key `gpu_model`, which may also be the end of an option's dotted key, or
// hold a distribution.
static void add_written_models(struct model_check *check, const struct doc *doc, bool is_model)
{
    if (doc && doc->kind == DOC_TEXT && is_model)
        add_known(check, doc->text);

    for (size_t index = 0; doc && index < doc->count; index++) {
        const char *key = doc->items[index].key;
        const char *last_dot = key ? strrchr(key, '.') : NULL;
        bool names_model = key && strcmp(last_dot ? last_dot + 1 : key, "gpu_model") == 0;
        if (is_model)
            add_known(check, key);
        add_written_models(check, doc->items[index].value, is_model || names_model);
    }
}

// NULL if the model is known. Otherwise it is a hint at what was meant, which cannot have been
// `not_meant`. That may be NULL.
static const char *hint_if_unknown(struct model_check *check, const char *model,
                                   const char *not_meant, bool *is_near)
{
    size_t known_count = intern_count(&check->known);
    const char **names = (const char **)arena_zeroed(&check->arena, known_count + 1, sizeof *names);
    size_t count = 0;
    for (size_t index = 0; index < known_count; index++) {
        const char *name = intern_at(&check->known, index);
        if (strcasecmp(name, model) == 0)
            return NULL;
        if (!not_meant || strcasecmp(name, not_meant) != 0)
            names[count++] = name;
    }

    *is_near = names_nearest(NAMES_OF(names, count), model) != NULL;
    return key_name_hint(NAMES_OF(names, count), model, &check->arena);
}

static void check_accepts(struct model_check *check, const struct pool *pool)
{
    const char *rest = pool->accepts;
    for (const char *model = key_next_name(&rest, &check->arena); model;
         model = key_next_name(&rest, &check->arena)) {
        bool is_near = false;
        const char *hint = hint_if_unknown(check, model, pool->gpu_model, &is_near);
        if (hint && (is_near || !check->has_trace))
            warn(check->warnings, "the pool %.80s accepts '%.80s', which is no pool's GPU model%s",
                 pool->name, model, hint);
    }
}

static void check_speeds(struct model_check *check, const struct stream *stream,
                         const struct resource *speeds)
{
    for (; speeds && speeds->name; speeds++) {
        bool is_near = false;
        const char *hint = hint_if_unknown(check, speeds->name, NULL, &is_near);
        if (hint)
            warn(check->warnings,
                 "the stream %.80s has a `speed` for '%.80s', which is no pool's GPU model%s",
                 stream->name, speeds->name, hint);
    }
}

static void check_stream(struct model_check *check, const struct stream *stream)
{
    check_speeds(check, stream, stream->fields.distributions[FIELD_SPEED].constant.resources);
    for (size_t job = 0; job < stream->job_count; job++)
        if (job_spec_has(&stream->jobs[job], FIELD_SPEED))
            check_speeds(check, stream, stream->jobs[job].values[FIELD_SPEED].resources);
}

static bool names_models_to_check(const struct scenario *scenario)
{
    const struct cluster *cluster = &scenario->cluster_config.cluster;
    for (size_t index = 0; index < cluster->pools.count; index++)
        if (cluster->pools.items[index].accepts)
            return true;

    for (size_t index = 0; index < scenario->mix.count; index++) {
        const struct stream *stream = &scenario->mix.streams[index];
        if (stream->jobs || field_set_has(stream->fields.given, FIELD_SPEED))
            return true;
    }
    return false;
}

void unused_models_warn(const struct scenario *scenario, struct warnings *warnings)
{
    if (!scenario->has_cluster || !names_models_to_check(scenario))
        return;

    const struct cluster *cluster = &scenario->cluster_config.cluster;
    struct model_check check = {.warnings = warnings};
    add_models_of_pools(&check, cluster);
    add_models_of_pools(&check, scenario->cluster_config.recorded_cluster);
    add_written_models(&check, scenario->options, false);
    add_written_models(&check, doc_get(scenario->root, "workload"), false);

    for (size_t index = 0; index < scenario->mix.count; index++) {
        check_stream(&check, &scenario->mix.streams[index]);
        if (scenario->mix.streams[index].trace)
            check.has_trace = true;
    }
    for (size_t index = 0; index < cluster->pools.count; index++)
        check_accepts(&check, &cluster->pools.items[index]);

    intern_free(&check.known);
    arena_free(&check.arena);
}
