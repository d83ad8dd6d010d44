// Reads a KubeSchedulerConfiguration as `policy.scoring`, and as `preempt: none` if it turns
// preemption off.
#include <string.h>

#include "base/util/format.h"
#include "sim/scenario/cluster/kube_policy_reader.h"

#define DEFAULT_SCHEDULER "default-scheduler"
#define PREEMPTION_PLUGIN "DefaultPreemption"

// The plugins whose scores are modelled.
static const struct score_plugin {
    const char *name;
    const char *key;
    bool also_filters;
} SCORE_PLUGINS[] = {
    {"NodeResourcesFit", "fit", .also_filters = true},
    {"NodeResourcesBalancedAllocation", "balanced", .also_filters = false},
    {"TaintToleration", "taints", .also_filters = true},
    {"NodeAffinity", "affinity", .also_filters = true},
};

// Default plugins that the model lacks, so that it is all the closer to a site that turns them off.
static const char *const ABSENT_PLUGINS[] = {
    "ImageLocality", "InterPodAffinity",   "PodTopologySpread", "NodePorts",        "VolumeBinding",
    "VolumeZone",    "VolumeRestrictions", "NodeVolumeLimits",  "DynamicResources",
};

struct profile_reader {
    struct kube_policy_reader *policy;
    const struct doc *scoring;
    const struct doc *weights;
    const struct doc *preempt; // `none`; or NULL
};

static void not_modelled(const struct profile_reader *reader, const struct doc *where,
                         struct phrase what)
{
    kube_policy_not_modelled(reader->policy, where->origin, what.text);
}

// Plugins.

// One item of a list of enabled or disabled plugins.
struct plugin_change {
    const char *point; // such as "score"; "multiPoint" stands for all
    const char *name;  // "*" for all
    bool is_enabled;
    const struct doc *doc;
};

static bool is_at(const struct plugin_change *change, const char *point)
{
    return strcmp(change->point, point) == 0 || strcmp(change->point, "multiPoint") == 0;
}

static bool is_for(const struct plugin_change *change, const char *name)
{
    return strcmp(change->name, name) == 0 || strcmp(change->name, "*") == 0;
}

// A plugin that is enabled by name has a weight of 1 unless it states one, whatever its default.
static const char *weight_of(const struct doc *item)
{
    const char *weight = doc_text_at(item, "weight");
    return *weight && strcmp(weight, "0") != 0 ? weight : "1";
}

static bool is_modelled(const struct plugin_change *change)
{
    uint32_t row = names_find(NAMES(SCORE_PLUGINS), change->name);
    bool is_about_scores =
        strcmp(change->point, "score") == 0 || strcmp(change->point, "preScore") == 0;
    if (row != NO_INDEX)
        return change->is_enabled || is_about_scores || !SCORE_PLUGINS[row].also_filters;
    if (strcmp(change->name, "*") == 0)
        return is_about_scores || strcmp(change->point, "postFilter") == 0;
    if (strcmp(change->name, PREEMPTION_PLUGIN) == 0)
        return true;
    return !change->is_enabled && names_find(NAMES(ABSENT_PLUGINS), change->name) != NO_INDEX;
}

static void apply_change(struct profile_reader *reader, const struct plugin_change *change)
{
    const char *weight = change->is_enabled ? weight_of(change->doc) : "0";
    for (size_t index = 0; index < LENGTH(SCORE_PLUGINS); index++) {
        if (is_at(change, "score") && is_for(change, SCORE_PLUGINS[index].name))
            kube_policy_put(reader->policy, &reader->weights, SCORE_PLUGINS[index].key, weight,
                            change->doc);
    }

    if (is_at(change, "postFilter") && is_for(change, PREEMPTION_PLUGIN)) {
        reader->preempt = NULL;
        if (!change->is_enabled)
            reader->preempt = doc_text(reader->policy->arena, "none", change->doc->origin);
    }

    if (!is_modelled(change))
        not_modelled(reader, change->doc,
                     phrase_of("%s the plugin %.60s under %.30s",
                               change->is_enabled ? "enabling" : "disabling", change->name,
                               change->point));
}

static bool read_changes(struct profile_reader *reader, const struct doc_item *point,
                         bool is_enabled, struct error *error)
{
    const struct doc *list;
    if (!kube_policy_list_at(point->value, is_enabled ? "enabled" : "disabled", &list, error))
        return false;

    for (size_t index = 0; index < list->count; index++) {
        const struct doc *item = list->items[index].value;
        struct plugin_change change = {.point = point->key,
                                       .name = doc_text_at(item, "name"),
                                       .is_enabled = is_enabled,
                                       .doc = item};
        if (!*change.name)
            return fail_at(error, item->origin,
                           "a plugin needs a name, as in {name: NodeAffinity}");
        apply_change(reader, &change);
    }
    return true;
}

static bool read_points(struct profile_reader *reader, const struct doc *plugins,
                        bool wants_multi_point, struct error *error)
{
    static const char *const KEYS[] = {"enabled", "disabled"};
    for (size_t index = 0; index < plugins->count; index++) {
        const struct doc_item *point = &plugins->items[index];
        if ((strcmp(point->key, "multiPoint") == 0) != wants_multi_point)
            continue;

        if (!doc_expect(point->value, DOC_MAP, point->key, "{disabled: [{name: '*'}]}", error) ||
            !doc_check_keys(point->value, NAMES(KEYS), "list of plugins", error))
            return false;
        if (!read_changes(reader, point, false, error) || !read_changes(reader, point, true, error))
            return false;
    }
    return true;
}

// What one extension point says comes before what `multiPoint` says.
static bool read_plugins(struct profile_reader *reader, const struct doc *plugins,
                         struct error *error)
{
    if (!plugins)
        return true;
    if (!doc_expect(plugins, DOC_MAP, "plugins", "{score: {disabled: [{name: '*'}]}}", error))
        return false;
    return read_points(reader, plugins, true, error) && read_points(reader, plugins, false, error);
}

// The plugins' arguments.

// A list takes the place of the default one, so what it leaves out gets a weight of 0.
static bool read_resources(struct profile_reader *reader, const struct doc *map, const char *key,
                           struct error *error)
{
    const struct doc *list;
    if (!kube_policy_list_at(map, "resources", &list, error))
        return false;
    if (list->count == 0)
        return true;

    const struct doc *weights = NULL;
    kube_policy_put(reader->policy, &weights, "cpus", "0", list);
    kube_policy_put(reader->policy, &weights, "memory", "0", list);
    for (size_t index = 0; index < list->count; index++) {
        const struct doc *item = list->items[index].value;
        const char *name = doc_text_at(item, "name");
        if (!*name)
            return fail_at(error, item->origin,
                           "a resource needs a name, as in {name: cpu, weight: 1}");

        const char *resource = kube_policy_resource_key(reader->policy, name);
        if (resource)
            kube_policy_put(reader->policy, &weights, resource, weight_of(item), item);
        else
            not_modelled(reader, item, phrase_of("scoring %.80s", name));
    }

    reader->scoring = doc_with(reader->policy->arena, reader->scoring, key, weights);
    return true;
}

static bool read_shape(struct profile_reader *reader, const struct doc *strategy,
                       struct error *error)
{
    const struct doc *list;
    if (!kube_policy_list_at(strategy, "requestedToCapacityRatio.shape", &list, error))
        return false;
    if (list->count == 0)
        return true;

    struct arena *arena = reader->policy->arena;
    struct doc_item *points = arena_zeroed(arena, list->count, sizeof *points);
    for (size_t index = 0; index < list->count; index++) {
        static const char *const KEYS[] = {"utilization", "score"};
        const struct doc *item = list->items[index].value;
        if (!doc_expect(item, DOC_MAP, "a point", "{utilization: 100, score: 10}", error) ||
            !doc_check_keys(item, NAMES(KEYS), "key of a point", error))
            return false;

        struct doc_item pair[LENGTH(KEYS)] = {0};
        for (size_t key = 0; key < LENGTH(KEYS); key++) {
            const struct doc *number = doc_get(item, KEYS[key]);
            pair[key].value = number ? number : doc_text(arena, "0", item->origin);
        }
        points[index].value = doc_of_items(arena, DOC_LIST, pair, LENGTH(pair), item->origin);
    }

    const struct doc *shape = doc_of_items(arena, DOC_LIST, points, list->count, list->origin);
    reader->scoring = doc_with(arena, reader->scoring, "shape", shape);
    return true;
}

static bool read_strategy(struct profile_reader *reader, const struct doc *strategy,
                          struct error *error)
{
    static const char *const KEYS[] = {"type", "resources", "requestedToCapacityRatio"};
    if (!doc_expect(strategy, DOC_MAP, "scoringStrategy", "{type: MostAllocated}", error) ||
        !doc_check_keys(strategy, NAMES(KEYS), "key of scoringStrategy", error))
        return false;

    const struct doc *type = doc_get(strategy, "type");
    reader->scoring = doc_with(reader->policy->arena, reader->scoring, "strategy", type);
    return read_resources(reader, strategy, "resources", error) &&
           read_shape(reader, strategy, error);
}

static bool read_argument(struct profile_reader *reader, const char *plugin, const struct doc *args,
                          const struct doc_item *item, struct error *error)
{
    if (strcmp(plugin, "NodeResourcesFit") == 0 && strcmp(item->key, "scoringStrategy") == 0)
        return read_strategy(reader, item->value, error);
    if (strcmp(plugin, "NodeResourcesBalancedAllocation") == 0 &&
        strcmp(item->key, "resources") == 0)
        return read_resources(reader, args, "balanced_resources", error);

    if (strcmp(item->key, "apiVersion") != 0 && strcmp(item->key, "kind") != 0)
        kube_policy_not_modelled(reader->policy, item->origin,
                                 phrase_of("%.60s of the plugin %.60s", item->key, plugin).text);
    return true;
}

static bool read_plugin_configs(struct profile_reader *reader, const struct doc *profile,
                                struct error *error)
{
    const struct doc *configs;
    if (!kube_policy_list_at(profile, "pluginConfig", &configs, error))
        return false;

    for (size_t index = 0; index < configs->count; index++) {
        const struct doc *config = configs->items[index].value;
        const struct doc *args = doc_get(config, "args");
        const char *plugin = doc_text_at(config, "name");
        if (!*plugin || (args && args->kind != DOC_MAP))
            return fail_at(error, config->origin,
                           "an item of pluginConfig needs a plugin's `name`, and a map as `args`");

        for (size_t place = 0; args && place < args->count; place++) {
            if (!read_argument(reader, plugin, args, &args->items[place], error))
                return false;
        }
    }
    return true;
}

// Profiles.

// That of the default scheduler, or else the first. NULL if there is none.
static const struct doc *choose_profile(const struct profile_reader *reader,
                                        const struct doc *profiles)
{
    if (profiles->count == 0)
        return NULL;

    size_t chosen = 0;
    for (size_t index = 0; index < profiles->count; index++) {
        const char *name = doc_text_at(profiles->items[index].value, "schedulerName");
        if (strcmp(name, DEFAULT_SCHEDULER) == 0)
            chosen = index;
    }

    for (size_t index = 0; index < profiles->count; index++) {
        const struct doc *profile = profiles->items[index].value;
        const char *name = doc_text_at(profile, "schedulerName");
        if (index != chosen)
            not_modelled(reader, profile, phrase_of("the further profile %.60s", name));
    }
    return profiles->items[chosen].value;
}

static bool read_profile(struct profile_reader *reader, const struct doc *profile,
                         struct error *error)
{
    static const char *const KEYS[] = {"schedulerName", "percentageOfNodesToScore", "plugins",
                                       "pluginConfig"};
    if (!profile)
        return true;
    if (!doc_expect(profile, DOC_MAP, "a profile", "{schedulerName: " DEFAULT_SCHEDULER "}",
                    error) ||
        !doc_check_keys(profile, NAMES(KEYS), "key of a profile", error))
        return false;
    return read_plugins(reader, doc_get(profile, "plugins"), error) &&
           read_plugin_configs(reader, profile, error);
}

bool kube_policy_read_scheduler(struct kube_policy_reader *policy, const struct kube_object *object,
                                struct error *error)
{
    const struct doc *config = object->doc;
    if (doc_get(policy->keys, "scoring"))
        return fail_at(error, config->origin,
                       "this is a second KubeSchedulerConfiguration; keep only one in the folder");

    const struct doc *profiles;
    if (!kube_policy_list_at(config, "profiles", &profiles, error))
        return false;

    struct arena *arena = policy->arena;
    struct profile_reader reader = {
        .policy = policy, .scoring = doc_of_items(arena, DOC_MAP, NULL, 0, config->origin)};
    const struct doc *profile = choose_profile(&reader, profiles);
    if (!read_profile(&reader, profile, error))
        return false;

    const struct doc *extenders = doc_get(config, "extenders");
    if (extenders && extenders->count > 0)
        not_modelled(&reader, extenders, phrase_of("an extender"));

    const struct doc *percentage = doc_get(profile, "percentageOfNodesToScore");
    if (!percentage)
        percentage = doc_get(config, "percentageOfNodesToScore");
    reader.scoring = doc_with(arena, reader.scoring, "percentage_of_nodes", percentage);
    reader.scoring = doc_with(arena, reader.scoring, "weights", reader.weights);

    policy->keys = doc_with(arena, policy->keys, "scoring", reader.scoring);
    policy->keys = doc_with(arena, policy->keys, "preempt", reader.preempt);
    return true;
}
