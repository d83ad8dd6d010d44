// To add a key, give it a member in `struct scenario`, and a row in SCENARIO_KEYS with its reader.
#include "sim/scenario/scenario_keys.h"

#include <string.h>

#include "base/util/format.h"
#include "sim/scenario/absolute_path.h"
#include "sim/scenario/account_keys.h"
#include "sim/scenario/cluster/cluster_scaling.h"
#include "sim/scenario/cluster/site_settings.h"
#include "sim/scenario/decision_keys.h"
#include "sim/scenario/policy_keys.h"
#include "sim/scenario/reservation_keys.h"
#include "sim/scenario/shorthand.h"
#include "sim/scenario/site_gaps.h"
#include "sim/scenario/site_history.h"
#include "workloads/model/value.h"

enum {
    DEFAULT_SEED = 1,
    MAX_SEED_DIGITS = 15, // a number of this length stays exact in any reader of JSON
};

// What the reader of one key works with.
struct key_input {
    struct scenario *scenario;
    const char *key;
    const struct doc *value; // NULL if the key is left out
    struct calendar *calendar;
    struct file_cache *files;
    struct intern *node_names; // see struct cluster_keys
    struct warnings *warnings;
};

// Reads the key's value as a number of this type. Without a value, `*number` is left alone.
static bool read_number(const struct key_input *input, struct value_type type, int64_t *number,
                        struct error *error)
{
    if (!input->value)
        return true;

    type.name = input->key;
    union value value = {0};
    if (!value_read(&type, input->value, &value, error))
        return false;
    *number = value.number;
    return true;
}

static const struct doc *number_doc(int64_t number, struct arena *arena)
{
    return doc_text(arena, arena_text(arena, exact_count(number).text), (struct origin){0});
}

static bool check_version(const struct doc *root, struct error *error)
{
    static const struct value_type VERSION = {"version", .example = "1", .quantity = QUANTITY_COUNT,
                                              .positive = true};
    int64_t version = SCENARIO_FORMAT;
    if (!value_read_key(&VERSION, root, &version, error))
        return false;
    if (version > SCENARIO_FORMAT)
        return fail_at(
            error, doc_get(root, VERSION.name)->origin,
            "this scenario has version %lld, and this Headroom reads up to %d; upgrade it",
            (long long)version, SCENARIO_FORMAT);
    return true;
}

static const struct doc *save_version(const struct scenario *scenario, struct arena *arena)
{
    (void)scenario;
    return number_doc(SCENARIO_FORMAT, arena);
}

static bool read_title(const struct key_input *input, struct error *error)
{
    return title_read(input->value, &input->scenario->title, error);
}

static bool read_currency(const struct key_input *input, struct error *error)
{
    return currency_read(input->value, &input->scenario->currency, error);
}

static bool read_growth(const struct key_input *input, struct error *error)
{
    return growth_read(input->value, &input->scenario->yearly_growth, error);
}

static bool read_options(const struct key_input *input, struct error *error)
{
    input->scenario->options = input->value;
    return scenario_options_check(input->value, error);
}

static const struct doc *save_options(const struct scenario *scenario, struct arena *arena)
{
    return scenario_options_to_save(scenario->options, arena);
}

static bool read_seed(const struct key_input *input, struct error *error)
{
    const struct doc *seed = input->value;
    input->scenario->seed = DEFAULT_SEED;
    if (!seed)
        return true;
    if (!doc_expect(seed, DOC_TEXT, input->key, "7", error))
        return false;

    size_t digits = strspn(seed->text, "0123456789");
    if (seed->text[digits] != '\0' || digits > MAX_SEED_DIGITS)
        return fail_at(error, seed->origin,
                       "seed: '%.80s' is not a whole number of up to %d digits", seed->text,
                       MAX_SEED_DIGITS);

    input->scenario->seed = strtoull(seed->text, NULL, 10);
    return true;
}

static const struct doc *save_seed(const struct scenario *scenario, struct arena *arena)
{
    return number_doc((int64_t)scenario->seed, arena);
}

static bool read_replications(const struct key_input *input, struct error *error)
{
    struct value_type type = {.example = "10", .quantity = QUANTITY_COUNT, .positive = true};
    int64_t replications = 1;
    if (!read_number(input, type, &replications, error))
        return false;
    if (replications > MAX_REPLICATIONS)
        return fail_at(error, input->value->origin, "replications: at most 10,000");

    input->scenario->replications = (uint32_t)replications;
    return true;
}

static const struct doc *save_replications(const struct scenario *scenario, struct arena *arena)
{
    return number_doc(scenario->replications, arena);
}

static bool read_until(const struct key_input *input, struct error *error)
{
    static const struct keyword NO_END[] = {{"none", .number = NEVER}, {0}};
    struct value_type type = {.example = "7d", .quantity = QUANTITY_DURATION, .keywords = NO_END};
    input->scenario->until = NEVER;
    return read_number(input, type, &input->scenario->until, error);
}

static bool read_warmup(const struct key_input *input, struct error *error)
{
    struct scenario *scenario = input->scenario;
    struct value_type type = {.example = "1d", .quantity = QUANTITY_DURATION};
    if (!read_number(input, type, &scenario->warmup, error))
        return false;
    if (input->value && scenario->warmup > 0 && scenario->warmup >= scenario->until)
        return fail_at(error, input->value->origin,
                       "the warm-up lasts as long as `until`, which leaves nothing to measure");
    return true;
}

// A site's reservations and node events have dates, so they need to know that of time 0. For jobs
// that have none, that is when the exports were made.
static bool date_site_rules(const struct key_input *input, struct error *error)
{
    struct site_rules *site = &input->scenario->site;
    const struct site_folder *folder = input->scenario->cluster_config.folder;
    struct calendar *calendar = input->calendar;
    if (!site->reservations && !site->node_events)
        return true;
    if (!calendar_seek_start(calendar, error))
        return false;

    if (calendar->start == NEVER)
        calendar->start = calendar_date(calendar, folder->moment);
    if (calendar->start != NEVER)
        return true;

    warn(input->warnings,
         "%s: its reservations and node events are left out, because the jobs have no dates; to "
         "have them, give the date of time 0, as in --set start=2026-03-01",
         folder->path);
    site->reservations = NULL;
    site->node_events = NULL;
    return true;
}

static bool read_cluster(const struct key_input *input, struct error *error)
{
    struct scenario *scenario = input->scenario;
    if (!input->value)
        return true;

    scenario->has_cluster = true;
    struct cluster_config *config = &scenario->cluster_config;
    return cluster_config_read(config, input->value, input->files, &scenario->arena, error);
}

// Without this key, the site is the folder that the cluster was read from, if it was.
static bool read_site(const struct key_input *input, struct error *error)
{
    struct scenario *scenario = input->scenario;
    struct cluster_config *config = &scenario->cluster_config;
    if (input->value &&
        !site_settings_read(config, input->value, input->files, &scenario->arena, error))
        return false;
    if (!config->folder)
        return true;

    if (!site_rules_read(&scenario->site, config->folder, config->cluster.licences, input->files,
                         &scenario->arena, error))
        return false;
    return date_site_rules(input, error);
}

static bool read_autoscale(const struct key_input *input, struct error *error)
{
    struct scenario *scenario = input->scenario;
    struct scaling_keys keys = {
        .autoscale = input->value,
        .cluster = doc_get(scenario->root, "cluster"),
        .arena = &scenario->arena,
        .warnings = input->warnings,
    };
    if (input->calendar->starts_from_snapshot) {
        keys.powered_nodes = scenario->site.powered_nodes;
        keys.powered_node_count = scenario->site.powered_node_count;
    }
    return cluster_scaling_read(&scenario->cluster_config, &keys, error);
}

static const struct doc *save_site(const struct scenario *scenario, struct arena *arena)
{
    const struct doc *site = doc_get(scenario->root, "site");
    return site ? absolute_path_doc(site, arena) : NULL;
}

static const struct doc *save_cluster(const struct scenario *scenario, struct arena *arena)
{
    const struct doc *cluster = doc_get(scenario->root, "cluster");
    const struct doc *file = cluster_config_file(cluster);
    if (!file)
        return cluster;
    return cluster_config_with_file(cluster, absolute_path_doc(file, arena), arena);
}

static struct cluster_keys cluster_keys_of(const struct key_input *input)
{
    const struct doc *written = doc_get(input->scenario->root, "cluster");
    return (struct cluster_keys){
        .cluster = &input->scenario->cluster_config.cluster,
        .folder = input->scenario->cluster_config.folder,
        .changes_a_file = cluster_config_file(written) && written->count > 1,
        .node_names = input->node_names,
        .calendar = input->calendar,
        .arena = &input->scenario->arena,
        .warnings = input->warnings,
    };
}

static bool read_licences(const struct key_input *input, struct error *error)
{
    struct cluster_keys keys = cluster_keys_of(input);
    return licence_keys_read(&keys, input->value, error);
}

static bool read_reservations(const struct key_input *input, struct error *error)
{
    struct cluster_keys keys = cluster_keys_of(input);
    return reservation_keys_read(&keys, input->scenario->site.reservations, input->value, error);
}

static bool read_node_events(const struct key_input *input, struct error *error)
{
    struct cluster_keys keys = cluster_keys_of(input);
    const struct site_rules *site = &input->scenario->site;
    if (!input->value && site->node_states && input->calendar->starts_from_snapshot)
        return node_event_keys_read(&keys, site->node_states, error);

    const struct doc *exported = site->node_events;
    if (input->value || !exported)
        return node_event_keys_read(&keys, input->value, error);

    return node_event_keys_read(&keys, exported, error) &&
           site_history_extend_drains(keys.cluster, input->calendar, error);
}

static bool read_policy(const struct key_input *input, struct error *error)
{
    struct scenario *scenario = input->scenario;
    if (!policy_keys_read(&scenario->policy, &scenario->max_attempts, input->value,
                          &scenario->cluster_config, &scenario->arena, input->warnings, error))
        return false;

    scenario->policy.accounts = scenario->cluster_config.accounts;
    return account_keys_read(&scenario->policy.accounts, input->value,
                             scenario->cluster_config.policy_keys, &scenario->site,
                             &scenario->arena, input->warnings, error);
}

// The preset is replaced by the rules that it stands for, and is kept only if it says more.
static const struct doc *save_policy(const struct scenario *scenario, struct arena *arena)
{
    const struct doc *written = doc_get(scenario->root, "policy");
    const struct doc *map = NULL;
    if (written && written->kind == DOC_MAP)
        map = written;

    const char *preset = policy_keys_preset_to_save(written, &scenario->cluster_config);
    map =
        doc_with(arena, map, "preset", preset ? doc_text(arena, preset, (struct origin){0}) : NULL);

    for (enum policy_part part = 0; part < POLICY_PARTS; part++) {
        bool is_unused =
            part == POLICY_AUTOSCALER && !cluster_scales(&scenario->cluster_config.cluster);
        if (is_unused || policy_own_rule(&scenario->policy, part))
            continue;

        const char *rule = arena_text(arena, policy_rule_name(&scenario->policy, part));
        const struct doc *value = doc_text(arena, rule, (struct origin){0});
        map = doc_with(arena, map, POLICY_PART_NAMES[part], value);
    }
    return map;
}

static bool read_head(const struct key_input *input, struct error *error)
{
    return head_model_read(&input->scenario->head, input->value, error);
}

static bool read_workload(const struct key_input *input, struct error *error)
{
    struct scenario *scenario = input->scenario;
    if (!input->value)
        return true;

    scenario->has_workload = true;
    const struct doc *map = shorthand_expand_workload(input->value, &scenario->arena);
    if (!doc_expect(map, DOC_MAP, input->key, "{training: {count: 100, runtime: 10m}}", error))
        return false;

    struct stream *streams = arena_zeroed(&scenario->arena, map->count, sizeof *streams);
    scenario->mix.streams = streams;
    scenario->mix.count = map->count;
    for (size_t index = 0; index < map->count; index++) {
        const struct doc_item *item = &map->items[index];
        if (item->value->kind != DOC_MAP && stream_has_key(item->key))
            return fail_at(error, item->origin,
                           "`%s` belongs to a stream, and a stream needs a name, as in "
                           "workload: {training: {%s: ...}}",
                           item->key, item->key);
        if (!stream_read(&streams[index], item, &scenario->arena, error))
            return false;
    }
    return true;
}

static const struct doc *save_workload(const struct scenario *scenario, struct arena *arena)
{
    const struct doc *streams =
        shorthand_expand_workload(doc_get(scenario->root, "workload"), arena);
    if (!streams)
        return NULL;

    const struct doc *saved = streams;
    for (size_t index = 0; index < streams->count; index++) {
        const struct doc_item *item = &streams->items[index];
        const struct doc *trace = doc_get(item->value, "trace");
        if (!trace)
            continue;

        const struct doc *path = absolute_path_doc(trace, arena);
        const struct doc *stream = doc_with(arena, item->value, "trace", path);
        saved = doc_with(arena, saved, item->key, stream);
    }
    return saved;
}

struct scenario_key {
    const char *name;

    // Sets the key's members. It is also called if the key is left out, to set their defaults.
    bool (*read)(const struct key_input *input, struct error *error);

    // Returns the value to save, or NULL for none. A key without this function is saved as written.
    const struct doc *(*save)(const struct scenario *scenario, struct arena *arena);
};

// The keys are read and saved in this order, so a reader may use the members of the rows above it.
static const struct scenario_key SCENARIO_KEYS[] = {
    {"version", .save = save_version}, // check_version reads it first
    {"title", .read = read_title},
    {"currency", .read = read_currency},
    {"seed", .read = read_seed, .save = save_seed},
    {"replications", .read = read_replications, .save = save_replications},
    {"start", .read = NULL}, // calendar_open has read it
    {"until", .read = read_until},
    {"warmup", .read = read_warmup},
    {"cluster", .read = read_cluster, .save = save_cluster},
    {"site", .read = read_site, .save = save_site},
    {"autoscale", .read = read_autoscale},
    {"licences", .read = read_licences},
    {"reservations", .read = read_reservations},
    {"node_events", .read = read_node_events},
    {"policy", .read = read_policy, .save = save_policy},
    {"head", .read = read_head},
    {"workload", .read = read_workload, .save = save_workload},
    {"growth", .read = read_growth},
    {"options", .read = read_options, .save = save_options},
};

bool scenario_keys_read(struct scenario *scenario, const struct doc *root,
                        struct calendar *calendar, struct file_cache *files, struct error *error)
{
    // The version comes first, because a newer one would explain any unknown key.
    if (!check_version(root, error))
        return false;
    if (!doc_check_keys(root, NAMES(SCENARIO_KEYS), "scenario key", error))
        return false;

    struct warnings warnings = {0};
    struct intern node_names = {0};
    bool ok = true;
    for (size_t index = 0; ok && index < LENGTH(SCENARIO_KEYS); index++) {
        const struct scenario_key *key = &SCENARIO_KEYS[index];
        struct key_input input = {
            .scenario = scenario,
            .key = key->name,
            .value = doc_get(root, key->name),
            .calendar = calendar,
            .files = files,
            .node_names = &node_names,
            .warnings = &warnings,
        };
        if (key->read)
            ok = key->read(&input, error);
    }

    if (ok)
        site_gaps_warn(scenario, &warnings);
    file_cache_warn(files, &warnings);
    warnings_free(&warnings);
    intern_free(&node_names);
    return ok;
}

const struct doc *scenario_keys_save(const struct scenario *scenario, struct arena *arena)
{
    const struct doc *root = NULL;
    for (size_t index = 0; index < LENGTH(SCENARIO_KEYS); index++) {
        const struct scenario_key *key = &SCENARIO_KEYS[index];
        const struct doc *value = doc_get(scenario->root, key->name);
        if (key->save)
            value = key->save(scenario, arena);
        root = doc_with(arena, root, key->name, value);
    }
    return root;
}
