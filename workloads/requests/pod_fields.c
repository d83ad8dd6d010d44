#include "workloads/requests/pod_fields.h"

#include <string.h>

#include "base/util/format.h"
#include "scheduler/pod.h"
#include "scheduler/selector.h"
#include "scheduler/taints.h"
#include "workloads/requests/foreign_names.h"
#include "workloads/requests/request_parts.h"
#include "workloads/sbatch/slurm_syntax.h"

#define NONE "none"

enum pod_key {
    BARE,
    DEADLINE,
    SCORED_CPUS,
    SCORED_MEMORY,
    CPU_LIMIT,
    MEMORY_LIMIT,
    OMITS,
    REFUSED
};

static const struct keyword TRUE_OR_FALSE[] = {{"true", .number = 1}, {"false", .number = 0}, {0}};

static const struct value_type POD_KEYS[] = {
    [BARE] = {"bare", .example = "true", .quantity = QUANTITY_COUNT, .keywords = TRUE_OR_FALSE},
    [DEADLINE] = {"deadline", .example = "true", .quantity = QUANTITY_COUNT,
                  .keywords = TRUE_OR_FALSE},
    [SCORED_CPUS] = {"scored_cpus", .example = "0.1", .quantity = QUANTITY_AMOUNT},
    [SCORED_MEMORY] = {"scored_memory", .example = "200MiB", .quantity = QUANTITY_MEMORY},
    [CPU_LIMIT] = {"cpu_limit", .example = "4", .quantity = QUANTITY_AMOUNT},
    [MEMORY_LIMIT] = {"memory_limit", .example = "16GiB", .quantity = QUANTITY_MEMORY},
    [OMITS] = {"omits", .example = "cpu|memory", .is_text = true},
    [REFUSED] = {"refused", .example = "a reason", .is_text = true},
};

static bool read_omissions(const char *text, struct pod *pod, struct error *error)
{
    pod->omits_cpus = list_has(text, "cpu");
    pod->omits_memory = list_has(text, "memory");

    bool has_both = pod->omits_cpus && pod->omits_memory;
    bool has_one = (pod->omits_cpus || pod->omits_memory) && !strchr(text, '|');
    return has_both || has_one || fail(error, "omits: write cpu, memory or cpu|memory");
}

static bool read_pod_key(const struct label *item, struct pod *pod, struct request_part *part,
                         struct error *error)
{
    uint32_t key = names_choose(NAMES(POD_KEYS), item->name, "key", error);
    if (key == NO_INDEX)
        return false;

    union value value;
    if (!value_parse(&POD_KEYS[key], item->value, &value, error)) {
        error_prefix(error, "%s: ", item->name);
        return false;
    }

    switch ((enum pod_key)key) {
    case BARE:
        pod->is_bare = value.number != 0;
        break;
    case DEADLINE:
        pod->has_deadline = value.number != 0;
        break;
    case SCORED_CPUS:
        pod->scored.cpus = value.number;
        pod->states_scored_cpus = true;
        break;
    case SCORED_MEMORY:
        pod->scored.memory = value.number;
        pod->states_scored_memory = true;
        break;
    case CPU_LIMIT:
        pod->limits.cpus = value.number;
        break;
    case MEMORY_LIMIT:
        pod->limits.memory = value.number;
        break;
    case OMITS:
        return read_omissions(value.text, pod, error);
    case REFUSED:
        part->ext.refusal = value.text;
        break;
    }
    return true;
}

// Checks a field that is kept as text. It gives NULL if the job lacks the field, or says `none`.
static bool read_text(const struct job_spec *spec, enum field field, const char *given,
                      bool (*check)(const char *, struct error *), const char **text,
                      struct error *error)
{
    *text = given && strcmp(given, NONE) != 0 ? given : NULL;
    if (*text && !check(*text, error))
        return failed_in(error, spec->origin, FIELDS[field].name);
    return true;
}

static bool read_pod(const struct job_spec *spec, struct request_part *part, struct pod *pod,
                     struct error *error)
{
    const struct request_source *source = &part->source;
    for (const struct label *item = source->pod; item && item->name; item++) {
        if (!read_pod_key(item, pod, part, error))
            return failed_in(error, spec->origin, FIELDS[FIELD_POD].name);
    }

    return read_text(spec, FIELD_TOLERATIONS, source->tolerations, tolerations_check,
                     &pod->tolerations, error) &&
           read_text(spec, FIELD_AFFINITY, source->affinity, selector_check, &pod->affinity,
                     error) &&
           read_text(spec, FIELD_PREFERRED_AFFINITY, source->preferred_affinity, preferences_check,
                     &pod->preferences, error);
}

static void warn_of_unknown_class(struct request_builder *builder, const char *name)
{
    request_builder_warn_once(
        builder, WARNED_OF_PRIORITY_CLASS,
        "some jobs of '%s' name a priority class whose value is not known, such as %.80s, and get "
        "priority 0; add the PriorityClasses to the cluster's folder",
        builder->name, name);
}

// A job that gives its `priority` was admitted once, so its class need not be known here, and it
// gets no default class.
static void apply_class(struct request_builder *builder, const struct job_spec *spec,
                        struct request_part *part, struct pod *pod)
{
    static const struct pod_rules NO_RULES = {0};
    const struct pod_rules *rules = builder->submit_context.pod_rules;
    const char *name = part->source.priority_class;
    if (name && strcmp(name, NONE) == 0)
        return;

    const struct priority_class *found = pod_rules_class(rules ? rules : &NO_RULES, name);
    bool gives_priority = job_spec_has(spec, FIELD_PRIORITY);
    pod->priority_class = name;
    if (found && (name || !gives_priority)) {
        pod->priority_class = intern_text(builder->parts, found->name);
        part->source.priority_class = pod->priority_class;
        part->ext.queue.priority = found->value;
        part->ext.queue.never_preempts = found->never_preempts;
    } else if (name && !gives_priority) {
        struct phrase reason = phrase_of("there is no priority class %.80s", name);
        part->ext.refusal = intern_text(builder->parts, reason.text);
    } else if ((name || found) && part->ext.queue.priority == 0) {
        if (name)
            warn_of_unknown_class(builder, name);

        // A priority of 0 is not written out, so this says that the job gave one.
        pod->priority_class = NULL;
        part->source.priority_class = intern_text(builder->parts, NONE);
    }
}

// A node may have been cordoned, tainted or relabelled since the pod was bound to it.
static void exempt_own_nodes(struct request_builder *builder, const char *running_on,
                             struct pod *pod)
{
    const struct cluster *cluster = request_builder_cluster(builder);
    if (!pod->affinity && !cluster_has_taints(cluster))
        return;

    // Whoever starts the job reports a list that is wrong.
    struct error ignored;
    name_array names = {0};
    hostlist_expand(running_on, &names, &builder->scratch, &ignored);

    const char *exempt = NULL;
    for (size_t index = 0; index < names.count; index++) {
        const char *name = names.items[index];
        uint32_t node = foreign_find_node(builder, name);
        if (node == NO_INDEX || pod_allows_node(pod, cluster_pool_of(cluster, node), name))
            continue;
        exempt = exempt ? arena_format(&builder->scratch, "%s|%s", exempt, name) : name;
    }

    array_free(&names);
    if (exempt)
        pod->exempt_nodes = intern_text(builder->parts, exempt);
}

static bool uses_some_quota(const struct pod_rules *rules, const struct request_part *part,
                            const struct pod *pod)
{
    struct request_ext ext = part->ext;
    struct request request = part->request;
    ext.pod = pod;
    request.ext = &ext;

    for (size_t index = 0; rules && index < rules->quota_count; index++) {
        const struct resource_quota *quota = &rules->quotas[index];
        for (size_t bound = 0; bound < quota->bound_count; bound++) {
            if (quota_covers(quota, &request) && quota_amount(&quota->bounds[bound], &request) > 0)
                return true;
        }
    }
    return false;
}

bool pod_fields_apply(struct request_builder *builder, const struct job_spec *spec,
                      struct request_part *part, struct error *error)
{
    static const struct pod NO_POD = {0};
    struct pod pod = {0};
    if (!read_pod(spec, part, &pod, error))
        return false;

    apply_class(builder, spec, part, &pod);
    if (part->source.running_on)
        exempt_own_nodes(builder, part->source.running_on, &pod);
    if (part->source.preempts != CHOICE_UNSET)
        part->ext.queue.never_preempts = part->source.preempts <= 0;
    if (pod.is_bare) {
        // Bundles and sbatch's options give the job its size only later, and no pod has them.
        bool has_size = !job_spec_has(spec, FIELD_BUNDLES) && !job_spec_has(spec, FIELD_SBATCH);
        part->ext.queue.no_requeue = true;
        pod.uses_quota_at_submit =
            has_size && uses_some_quota(builder->submit_context.pod_rules, part, &pod);
    }

    if (memcmp(&pod, &NO_POD, sizeof pod) != 0)
        part->ext.pod = intern_copy(builder->parts, &pod, sizeof pod);
    return true;
}
