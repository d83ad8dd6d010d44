// Reads ClusterQueues and Cohorts as accounts, and LocalQueues as further names for those.
#include "sim/scenario/cluster/kueue_reader.h"
#include "workloads/kubernetes/fields.h"

#define NAME_LABEL "kubernetes.io/metadata.name"

// A field of a ClusterQueue whose words become those of a key. Kueue's versions differ in some.
static const struct choice {
    const char *path;
    const char *key;
    struct word {
        const char *theirs;
        const char *ours;
    } words[3];
    size_t word_count;
} CHOICES[] = {
    {"queueingStrategy",
     "queueing",
     {{"BestEffortFIFO", "best-effort"}, {"StrictFIFO", "strict"}},
     2},
    {"flavorFungibility.whenCanBorrow",
     "when_can_borrow",
     {{"MayStopSearch", "borrow"}, {"Borrow", "borrow"}, {"TryNextFlavor", "try-next"}},
     3},
    {"flavorFungibility.whenCanPreempt",
     "when_can_evict",
     {{"MayStopSearch", "evict"}, {"Preempt", "evict"}, {"TryNextFlavor", "try-next"}},
     3},
    {"preemption.withinClusterQueue",
     "evict_own",
     {{"Never", "never"},
      {"LowerPriority", "lower"},
      {"LowerOrNewerEqualPriority", "lower-or-newer"}},
     3},
    {"preemption.reclaimWithinCohort",
     "evict_borrowers",
     {{"Never", "never"}, {"LowerPriority", "lower"}, {"Any", "any"}},
     3},
    {"preemption.borrowWithinCohort.policy",
     "evict_to_borrow",
     {{"Never", "never"}, {"LowerPriority", "lower"}},
     2},
};

// Names. No object of Kubernetes has an underscore in its name, so those made here are unique.

static const char *account_of_queue(const char *name)
{
    return strcmp(name, "root") == 0 ? "root_queue" : name;
}

static const char *account_of_cohort(const struct kueue_reader *reader, const char *name)
{
    if (strcmp(name, "root") == 0 || kueue_map_find(&reader->queues, name))
        return arena_format(reader->arena, "%s_cohort", name);
    return name;
}

// The field has one name in each version.
static bool read_parent(struct kueue_reader *reader, const struct doc *spec, const char *field,
                        const char *older_field, const struct doc **account)
{
    if (!kube_has(spec, field))
        field = older_field;
    if (!kube_has(spec, field))
        return true;

    const struct doc *name = doc_get(spec, field);
    if (!doc_expect(name, DOC_TEXT, field, "research", reader->error))
        return false;
    kueue_put(reader, account, "parent", account_of_cohort(reader, name->text), name);
    return true;
}

// ClusterQueues.

static bool check_keys_at(struct kueue_reader *reader, const struct doc *spec, const char *path,
                          struct names known)
{
    const struct doc *map;
    return kube_map_at(spec, path, &map, reader->error) && kueue_check_keys(reader, map, known);
}

static bool check_queue_keys(struct kueue_reader *reader, const struct doc *spec)
{
    static const char *const KEYS[] = {"resourceGroups",    "cohortName", "cohort",
                                       "queueingStrategy",  "preemption", "flavorFungibility",
                                       "namespaceSelector", "stopPolicy"};
    static const char *const FUNGIBILITY_KEYS[] = {"whenCanBorrow", "whenCanPreempt"};
    static const char *const PREEMPTION_KEYS[] = {"withinClusterQueue", "reclaimWithinCohort",
                                                  "borrowWithinCohort"};
    static const char *const BORROWING_KEYS[] = {"policy", "maxPriorityThreshold"};

    return kueue_check_keys(reader, spec, NAMES(KEYS)) &&
           check_keys_at(reader, spec, "flavorFungibility", NAMES(FUNGIBILITY_KEYS)) &&
           check_keys_at(reader, spec, "preemption", NAMES(PREEMPTION_KEYS)) &&
           check_keys_at(reader, spec, "preemption.borrowWithinCohort", NAMES(BORROWING_KEYS));
}

static bool read_rules(struct kueue_reader *reader, const struct doc *spec,
                       const struct doc **account)
{
    for (size_t index = 0; index < LENGTH(CHOICES); index++) {
        const struct choice *choice = &CHOICES[index];
        if (!kube_has(spec, choice->path))
            continue;

        const struct doc *value = doc_at(spec, choice->path);
        uint32_t word = doc_choose(value, NAMES_OF(choice->words, choice->word_count), choice->path,
                                   reader->error);
        if (word == NO_INDEX)
            return false;
        kueue_put(reader, account, choice->key, choice->words[word].ours, value);
    }

    const struct doc *threshold =
        doc_at(spec, "preemption.borrowWithinCohort.maxPriorityThreshold");
    if (threshold)
        *account = doc_with(reader->arena, *account, "evict_to_borrow_up_to", threshold);
    if (!reader->allows_unlisted)
        kueue_put(reader, account, "unlisted", "refuse", *account);
    return true;
}

static bool read_stop_policy(const struct kueue_reader *reader, const struct doc *spec,
                             bool *is_stopped)
{
    static const char *const POLICIES[] = {"None", "Hold", "HoldAndDrain"};

    uint32_t policy = 0;
    if (kube_has(spec, "stopPolicy"))
        policy =
            doc_choose(doc_get(spec, "stopPolicy"), NAMES(POLICIES), "stopPolicy", reader->error);
    *is_stopped = policy != 0;
    return policy != NO_INDEX;
}

static void close_queue(const struct kueue_reader *reader, const char *name,
                        const struct doc *cause, const char *why, const struct doc **account)
{
    const struct doc *max = kueue_empty_map(reader, cause);
    kueue_put(reader, &max, "jobs", "0", cause);
    *account = doc_with(reader->arena, *account, "max", max);
    warn(reader->warnings, "%s:%zu: the ClusterQueue %.80s %s, so its jobs are rejected",
         cause->origin.source, cause->origin.line, name, why);
}

bool kueue_read_cluster_queue(struct kueue_reader *reader, const struct kube_object *object,
                              const struct doc *spec)
{
    const struct doc *account = kueue_empty_map(reader, object->doc);
    const struct doc *missing = NULL;
    bool is_stopped = false;
    if (!check_queue_keys(reader, spec) ||
        !read_parent(reader, spec, "cohortName", "cohort", &account) ||
        !kueue_read_quotas(reader, spec, &account, &missing) ||
        !read_rules(reader, spec, &account) || !read_stop_policy(reader, spec, &is_stopped))
        return false;

    if (is_stopped)
        close_queue(reader, object->name, doc_get(spec, "stopPolicy"), "is stopped", &account);
    else if (missing)
        close_queue(reader, object->name, missing, "names a flavor that does not exist", &account);
    else if (!kube_has(spec, "resourceGroups"))
        close_queue(reader, object->name, object->doc, "has no `resourceGroups`", &account);

    struct doc_item item = {account_of_queue(object->name), object->doc->origin, account};
    return kueue_map_add(reader, &reader->accounts, object->kind, item);
}

// Cohorts.

bool kueue_read_cohort(struct kueue_reader *reader, const struct kube_object *object,
                       const struct doc *spec)
{
    static const char *const KEYS[] = {"resourceGroups", "parentName", "parent"};

    const struct doc *account = kueue_empty_map(reader, object->doc);
    const struct doc *missing = NULL;
    if (!kueue_check_keys(reader, spec, NAMES(KEYS)) ||
        !read_parent(reader, spec, "parentName", "parent", &account) ||
        !kueue_read_quotas(reader, spec, &account, &missing))
        return false;

    struct doc_item item = {account_of_cohort(reader, object->name), object->doc->origin, account};
    return kueue_map_add(reader, &reader->accounts, object->kind, item);
}

void kueue_add_implied_cohorts(struct kueue_reader *reader)
{
    for (size_t index = 0; index < reader->accounts.items.count; index++) {
        const struct doc *parent = doc_get(reader->accounts.items.items[index].value, "parent");
        if (!parent || kueue_map_find(&reader->accounts, parent->text))
            continue;

        struct doc_item item = {parent->text, parent->origin, kueue_empty_map(reader, parent)};
        kueue_map_add(reader, &reader->accounts, "Cohort", item);
    }
}

// LocalQueues.

static bool lists_text(const struct doc *list, const char *text)
{
    for (size_t index = 0; index < doc_count(list, DOC_LIST); index++) {
        const struct doc *item = list->items[index].value;
        if (item->kind == DOC_TEXT && strcmp(item->text, text) == 0)
            return true;
    }
    return false;
}

// Of a namespace's labels, only its name is known here. Any other is taken to match.
static bool selects_namespace(struct kueue_reader *reader, const struct doc *selector,
                              const char *namespace)
{
    const struct doc *labels = doc_get(selector, "matchLabels");
    const struct doc *name = doc_get(labels, NAME_LABEL);
    bool selects = !name || name->kind != DOC_TEXT || strcmp(name->text, namespace) == 0;
    bool has_other_labels = doc_count(labels, DOC_MAP) > (name ? 1U : 0U);

    const struct doc *expressions = doc_get(selector, "matchExpressions");
    for (size_t index = 0; index < doc_count(expressions, DOC_LIST); index++) {
        const struct doc *expression = expressions->items[index].value;
        bool is_listed = lists_text(doc_get(expression, "values"), namespace);
        if (!kube_text_is(expression, "key", NAME_LABEL))
            has_other_labels = true;
        else if (kube_text_is(expression, "operator", is_listed ? "NotIn" : "In"))
            selects = false;
    }

    if (has_other_labels)
        kueue_not_modelled(reader, selector, "`namespaceSelector` on labels other than the name");
    return selects;
}

// Why no job gets through the LocalQueue; or NULL.
static const char *find_obstacle(struct kueue_reader *reader, const char *target,
                                 const char *namespace)
{
    const struct doc_item *queue = kueue_map_find(&reader->queues, target);
    if (!queue)
        return "names a ClusterQueue that does not exist";
    if (!doc_get(queue->value, "namespaceSelector"))
        return "names a ClusterQueue without a `namespaceSelector`, which selects no namespace";
    if (!selects_namespace(reader, doc_get(queue->value, "namespaceSelector"), namespace))
        return "is in a namespace that its ClusterQueue does not select";
    return NULL;
}

bool kueue_read_local_queue(struct kueue_reader *reader, const struct kube_object *object,
                            const struct doc *spec)
{
    static const char *const KEYS[] = {"clusterQueue", "stopPolicy"};

    const char *target = doc_text_at(spec, "clusterQueue");
    bool is_stopped = false;
    if (!kueue_check_keys(reader, spec, NAMES(KEYS)) ||
        !read_stop_policy(reader, spec, &is_stopped))
        return false;
    if (!*target)
        return fail_at(reader->error, object->doc->origin,
                       "a LocalQueue needs a spec.clusterQueue");

    const char *namespace = *object->namespace ? object->namespace : "default";
    const char *name = arena_format(reader->arena, "%s/%s", namespace, object->name);
    struct doc_item item = {name, object->doc->origin, doc_get(spec, "clusterQueue")};
    const char *obstacle = is_stopped ? "is stopped" : find_obstacle(reader, target, namespace);
    if (obstacle) {
        warn(reader->warnings, "%s:%zu: the LocalQueue %.160s %s, so it is left out",
             item.origin.source, item.origin.line, name, obstacle);
        return true;
    }

    if (strcmp(object->name, "default") == 0)
        kueue_not_modelled(reader, object->doc,
                           "use of the LocalQueue `default` for Jobs that name no queue");
    return kueue_map_add(reader, &reader->local_queues, object->kind, item);
}

void kueue_name_local_queues(struct kueue_reader *reader)
{
    size_t count = reader->accounts.items.count;
    ARRAY(struct doc_item) *lists = arena_zeroed(reader->arena, count, sizeof *lists);
    for (size_t index = 0; index < reader->local_queues.items.count; index++) {
        const struct doc_item *queue = &reader->local_queues.items.items[index];
        const struct doc_item *account =
            kueue_map_find(&reader->accounts, account_of_queue(queue->value->text));
        struct doc_item name = {.value = doc_text(reader->arena, queue->key, queue->origin)};
        array_push(&lists[account - reader->accounts.items.items], name);
    }

    for (size_t index = 0; index < count; index++) {
        struct doc_item *account = &reader->accounts.items.items[index];
        if (lists[index].count > 0)
            account->value = doc_with(reader->arena, account->value, "local_queues",
                                      doc_of_items(reader->arena, DOC_LIST, lists[index].items,
                                                   lists[index].count, account->origin));
        array_free(&lists[index]);
    }
}
