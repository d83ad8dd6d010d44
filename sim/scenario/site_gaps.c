#include "sim/scenario/site_gaps.h"

#include "sim/scenario/site_snapshot.h"

static bool has(const struct scenario *scenario, enum export_kind kind)
{
    return site_folder_find(scenario->cluster_config.folder, kind) != NULL;
}

static bool enforces_limits(const struct cluster_config *config)
{
    return config->accounts.requires_association && !config->accounts.ignores_limits;
}

static bool uses_qos(const struct cluster_config *config)
{
    if (config->preempts && config->preemption.basis == PREEMPT_BY_QOS)
        return true;
    for (size_t index = 0; index < config->accounts.partition_count; index++)
        if (config->accounts.partitions[index].qos)
            return true;
    return enforces_limits(config) || config->tuning.qos_weight > 0;
}

static bool uses_associations(const struct cluster_config *config)
{
    return config->accounts.requires_association || config->tuning.account_weight > 0;
}

static const char *if_so(bool matters, const char *loss)
{
    return matters ? loss : NULL;
}

const char *site_gap(const struct scenario *scenario, enum export_kind kind)
{
    const struct cluster_config *config = &scenario->cluster_config;
    if (!cluster_config_has_settings(config) || has(scenario, kind))
        return NULL;

    bool is_from_snapshot = site_snapshot_is_start(scenario);
    bool has_history = has(scenario, EXPORT_HISTORY) && !is_from_snapshot;
    bool has_associations = has(scenario, EXPORT_ASSOCIATIONS);
    switch (kind) {
    case EXPORT_NODES:
        return if_so(is_from_snapshot && !has(scenario, EXPORT_EVENTS),
                     "no node is down or drained");
    case EXPORT_QOS:
        return if_so(uses_qos(config), "no QOS has limits or a priority, or preempts another");
    case EXPORT_ASSOCIATIONS:
        if (uses_associations(config))
            return "no account or user has limits or a priority";
        return if_so(scenario->policy.slurm.share_weight > 0 &&
                         policy_models_slurm(&scenario->policy) && !scenario->site.accounts,
                     "fair share is among users, and not by a tree of accounts");
    case EXPORT_PARENTS:
        return if_so(has_associations && !scenario->site.knows_parents,
                     "all accounts are directly under root");
    case EXPORT_USERS:
        return if_so(has_associations, "a job that names no account gets its user's first");
    case EXPORT_SHARES:
        return if_so(config->tuning.share_weight > 0, "fair share starts with no past usage");
    case EXPORT_RESERVATIONS:
        return "present and future reservations are unknown";
    case EXPORT_EVENTS:
        return if_so(has_history, "no node is down or drained during the history");
    case EXPORT_PAST_RESERVATIONS:
        return if_so(has_history, "past maintenance and reservations are not replayed");
    case EXPORT_HISTORY:
        return if_so(!scenario->has_workload, "there are no jobs to replay");
    default:
        return NULL;
    }
}

static void warn_of_gap(const struct scenario *scenario, enum export_kind kind,
                        struct warnings *warnings)
{
    const char *loss = site_gap(scenario, kind);
    if (!loss)
        return;

    const struct export_type *type = &EXPORT_TYPES[kind];
    const struct site_folder *folder = scenario->cluster_config.folder;
    if (folder)
        warn(warnings, "%s: no file has %s, so %s; add the output of: %s", folder->path,
             type->meaning, loss, type->command);
    else
        warn(warnings,
             "slurm.conf does not have %s, so %s; name a folder that also has the output of: %s",
             type->meaning, loss, type->command);
}

static void warn_of_unknown_qos(const struct accounts *accounts, struct warnings *warnings)
{
    for (size_t index = 0; accounts->qos_count > 0 && index < accounts->partition_count; index++) {
        const struct partition_terms *partition = &accounts->partitions[index];
        if (partition->qos && !accounts_qos(accounts, partition->qos))
            warn(warnings,
                 "the partition %.80s has the QOS %.80s, which is not described, and so has no "
                 "limits",
                 partition->name, partition->qos);
    }
}

static void warn_of_unused_node_states(const struct scenario *scenario, struct warnings *warnings)
{
    enum { MAX_NAMED = 3 };
    const struct doc *events = scenario->site.node_states;
    if (!events || events->count == 0 || has(scenario, EXPORT_EVENTS))
        return;

    struct error names = {0};
    for (size_t index = 0; index < events->count && index < MAX_NAMED; index++)
        error_append(&names, "%s%.80s", index > 0 ? ", " : "",
                     doc_get(events->items[index].value, "node")->text);
    warn(warnings,
         "%s: nodes that were down or drained at that moment (%s%s) are in service here; "
         "`node_events` takes them out for a time",
         events->origin.source, names.text, events->count > MAX_NAMED ? "..." : "");
}

// What is missing changes every start that follows from a snapshot.
static void warn_of_snapshot_gaps(const struct scenario *scenario, struct warnings *warnings)
{
    if (!doc_get(scenario->root, "node_events"))
        warn_of_gap(scenario, EXPORT_NODES, warnings);
    warn_of_gap(scenario, EXPORT_SHARES, warnings);
}

static bool plays_folder(const struct scenario *scenario, const struct site_folder *folder)
{
    for (size_t index = 0; index < scenario->mix.count; index++) {
        const char *trace = scenario->mix.streams[index].trace;
        if (trace && strstr(trace, basename(folder->path)))
            return true;
    }
    return false;
}

// What DaemonSets and services hold of each node is easily forgotten.
static void warn_of_absent_pods(const struct scenario *scenario, struct warnings *warnings)
{
    const struct site_folder *folder = scenario->cluster_config.folder;
    if (folder && folder->has_pods && scenario->has_workload && !plays_folder(scenario, folder))
        warn(warnings,
             "%s: its pods are not in the workload, so its nodes are wholly free, also of "
             "DaemonSets; add the stream {trace: %s, format: snapshot}, or give pools `reserved`",
             folder->path, folder->path);
}

void site_gaps_warn(const struct scenario *scenario, struct warnings *warnings)
{
    warn_of_absent_pods(scenario, warnings);
    warn_of_unknown_qos(&scenario->policy.accounts, warnings);
    if (site_snapshot_is_start(scenario))
        warn_of_snapshot_gaps(scenario, warnings);
    else
        warn_of_unused_node_states(scenario, warnings);

    // The scenario may have given its own in their place.
    const struct doc *policy = doc_get(scenario->root, "policy");
    if (!doc_get(policy, "qos"))
        warn_of_gap(scenario, EXPORT_QOS, warnings);
    if (doc_get(policy, "accounts"))
        return;

    warn_of_gap(scenario, EXPORT_ASSOCIATIONS, warnings);
    warn_of_gap(scenario, EXPORT_PARENTS, warnings);
}
