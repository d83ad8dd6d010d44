// Works out what a pod asks for from its containers. Of each resource it needs the greater of:
// all its containers with its sidecars; and each init container with the sidecars before that one.
// Its overhead comes on top. Amounts are in thousandths until the end.
#include "base/util/format.h"
#include "base/util/numbers.h"
#include "base/util/strings.h"
#include "scheduler/cluster.h"
#include "workloads/kubernetes/fields.h"
#include "workloads/kubernetes/pod_spec.h"
#include "workloads/kubernetes/quantities.h"

// More than any node has. Two such amounts can be added without overflow.
#define MAX_THOUSANDTHS (MEMORY_MAX * THOUSAND)

#define NOT_GIVEN (-1)

enum container_role { ROLE_INIT, ROLE_SIDECAR, ROLE_MAIN };

// The resources that scoring and quotas treat specially.
enum { CPU, MEMORY, BASIC_RESOURCES };

static const struct basic_resource {
    const char *name;
    int64_t scored_default; // what the scheduler's score counts for a container that omits it
    const char *scored_key;
    const char *limit_key;
} BASICS[BASIC_RESOURCES] = {
    [CPU] = {"cpu", .scored_default = 100, .scored_key = "scored_cpus", .limit_key = "cpu_limit"},
    [MEMORY] = {"memory", .scored_default = 200 * MIB * THOUSAND, .scored_key = "scored_memory",
                .limit_key = "memory_limit"},
};

struct tally {
    int64_t running;  // the containers and the sidecars
    int64_t sidecars; // so far
    int64_t init_peak;
};

struct resource_tally {
    const char *name;
    struct tally requests;

    // Only for the basic resources.
    struct tally scored;
    struct tally limits;
    bool lacks_request; // in some container
    bool lacks_limit;
};

struct request_reader {
    struct pod_spec *pod;
    struct resource_tally resources[CLUSTER_MAX_RESOURCES]; // the basic ones come first
    size_t count;
};

// What a container says of one resource. Each amount may be NOT_GIVEN.
struct demand {
    int64_t request;
    int64_t limit;
};

static int64_t sum(int64_t a, int64_t b)
{
    return min_i64(a + b, MAX_THOUSANDTHS);
}

static void tally_add(struct tally *tally, enum container_role role, int64_t amount)
{
    if (role == ROLE_INIT)
        tally->init_peak = max_i64(tally->init_peak, sum(tally->sidecars, amount));
    else
        tally->running = sum(tally->running, amount);

    if (role == ROLE_SIDECAR)
        tally->sidecars = sum(tally->sidecars, amount);
}

static int64_t tally_total(const struct tally *tally)
{
    return max_i64(tally->running, tally->init_peak);
}

// Returns NULL, with an error, if there are too many.
static struct resource_tally *find_tally(struct request_reader *reader, const struct doc_item *item,
                                         struct error *error)
{
    uint32_t row = names_find(NAMES_OF(reader->resources, reader->count), item->key);
    if (row != NO_INDEX)
        return &reader->resources[row];

    if (reader->count == LENGTH(reader->resources)) {
        fail_at(error, item->origin, "a pod may ask for at most %zu resources; name fewer",
                reader->count);
        return NULL;
    }
    reader->resources[reader->count] = (struct resource_tally){.name = item->key};
    reader->count++;
    return &reader->resources[reader->count - 1];
}

static bool read_amount(struct pod_spec *pod, const struct doc *resources, const char *side,
                        const char *name, int64_t *amount, struct error *error)
{
    const struct doc *value = doc_get(doc_get(resources, side), name);
    *amount = NOT_GIVEN;
    if (value && value->text[0] == '-') {
        pod_spec_refuse(pod, "its %.60s is negative", name);
        return true;
    }
    return kube_read_thousandths(name, value, amount, error);
}

static void check_demand(struct pod_spec *pod, const char *name, struct demand demand)
{
    bool is_extended = strchr(name, '/') != NULL;
    bool is_huge_pages = starts_with(name, "hugepages-");
    if (!is_extended && !kube_resource_is_in_bytes(name) && strcmp(name, "cpu") != 0)
        pod_spec_refuse(pod, "there is no resource %.60s", name);
    if (is_extended && demand.request % THOUSAND != 0)
        pod_spec_refuse(pod, "its %.60s is not a whole number", name);
    if ((is_extended || is_huge_pages) && demand.request != demand.limit)
        pod_spec_refuse(pod, "its request for %.60s has no equal limit", name);
    if (demand.limit != NOT_GIVEN && demand.request > demand.limit)
        pod_spec_refuse(pod, "its request for %.60s is above its limit", name);
}

// A missing request takes the limit.
static bool read_demand(struct pod_spec *pod, const struct doc *resources, const char *name,
                        struct demand *demand, struct error *error)
{
    if (!read_amount(pod, resources, "requests", name, &demand->request, error) ||
        !read_amount(pod, resources, "limits", name, &demand->limit, error))
        return false;

    if (demand->request == NOT_GIVEN)
        demand->request = demand->limit;
    if (demand->request != NOT_GIVEN)
        check_demand(pod, name, *demand);
    return true;
}

// Checks the `resources` of a container or a pod, and makes a tally for each that they name.
static bool open_resources(struct request_reader *reader, const struct doc *owner,
                           const struct doc **resources, struct error *error)
{
    static const char *const KEYS[] = {"requests", "limits", "claims"};
    static const char *const SIDES[] = {"requests", "limits"};
    if (!kube_map_at(owner, "resources", resources, error) ||
        !doc_check_keys(*resources, NAMES(KEYS), "key of `resources`", error))
        return false;

    for (size_t side = 0; side < LENGTH(SIDES); side++) {
        const struct doc *amounts;
        if (!kube_map_of_texts_at(*resources, SIDES[side], &amounts, error))
            return false;
        for (size_t index = 0; index < amounts->count; index++)
            if (!find_tally(reader, &amounts->items[index], error))
                return false;
    }
    return true;
}

static void add_basic_demand(struct resource_tally *tally, const struct basic_resource *basic,
                             enum container_role role, struct demand demand)
{
    if (demand.request == NOT_GIVEN)
        tally->lacks_request = true;
    if (demand.limit == NOT_GIVEN)
        tally->lacks_limit = true;

    int64_t scored = demand.request == NOT_GIVEN ? basic->scored_default : demand.request;
    tally_add(&tally->scored, role, scored);
    tally_add(&tally->limits, role, max_i64(demand.limit, 0));
}

static bool add_container(struct request_reader *reader, const struct doc *container,
                          enum container_role role, struct error *error)
{
    static const char *const FIELDS_READ[] = {"resources", "restartPolicy", "resizePolicy"};
    if (reader->pod->is_manifest && !kube_check_spelling(container, NAMES(FIELDS_READ), error))
        return false;
    if (reader->pod->is_manifest && !pod_spec_check_not_within(container, error))
        return false;
    if (doc_get(container, "limits") || doc_get(container, "requests"))
        return fail_at(error, container->origin,
                       "a container's limits and requests belong under `resources`; indent them");

    const struct doc *resources;
    if (!open_resources(reader, container, &resources, error))
        return false;

    for (size_t index = 0; index < reader->count; index++) {
        struct resource_tally *tally = &reader->resources[index];
        struct demand demand;
        if (!read_demand(reader->pod, resources, tally->name, &demand, error))
            return false;

        tally_add(&tally->requests, role, max_i64(demand.request, 0));
        if (index < BASIC_RESOURCES)
            add_basic_demand(tally, &BASICS[index], role, demand);
    }
    return true;
}

static bool add_containers(struct request_reader *reader, const struct doc *spec,
                           struct error *error)
{
    static const char *const POLICIES[] = {"Always", "OnFailure", "Never"};
    const struct doc *list;
    if (!kube_list_of_maps_at(spec, "initContainers", &list, error))
        return false;
    for (size_t index = 0; index < list->count; index++) {
        const struct doc *container = list->items[index].value;
        const struct doc *policy = doc_get(container, "restartPolicy");
        if (policy && doc_choose(policy, NAMES(POLICIES), "restartPolicy", error) == NO_INDEX)
            return false;

        bool is_sidecar = kube_text_is(container, "restartPolicy", "Always");
        if (!add_container(reader, container, is_sidecar ? ROLE_SIDECAR : ROLE_INIT, error))
            return false;
    }

    if (!kube_list_of_maps_at(spec, "containers", &list, error))
        return false;
    for (size_t index = 0; index < list->count; index++)
        if (!add_container(reader, list->items[index].value, ROLE_MAIN, error))
            return false;
    return true;
}

// The pod's own `resources` take the place of its containers'. A limit there gives the request only
// if no container has one.
static bool apply_pod_resources(struct request_reader *reader, const struct doc *spec,
                                struct error *error)
{
    const struct doc *resources;
    if (!open_resources(reader, spec, &resources, error))
        return false;

    for (size_t index = 0; index < reader->count && resources->count > 0; index++) {
        struct resource_tally *tally = &reader->resources[index];
        struct demand demand;
        if (!read_demand(reader->pod, resources, tally->name, &demand, error))
            return false;
        if (demand.request == NOT_GIVEN)
            continue;
        if (strchr(tally->name, '/'))
            pod_spec_refuse(reader->pod, "only a container may ask for %.60s", tally->name);

        bool has_request = doc_get(doc_get(resources, "requests"), tally->name) != NULL;
        if (has_request || tally_total(&tally->requests) == 0)
            tally->requests = (struct tally){.running = demand.request};
        tally->scored = tally->requests;
        tally->lacks_request = false;
        if (demand.limit != NOT_GIVEN) {
            tally->limits = (struct tally){.running = demand.limit};
            tally->lacks_limit = false;
        }
    }
    return true;
}

static void add_on_top(struct tally *tally, int64_t amount)
{
    *tally = (struct tally){.running = sum(tally_total(tally), amount)};
}

static bool add_overhead(struct request_reader *reader, const struct doc *spec, struct error *error)
{
    const struct doc *overhead;
    if (!kube_map_of_texts_at(spec, "overhead", &overhead, error))
        return false;

    for (size_t index = 0; index < overhead->count; index++) {
        const struct doc_item *item = &overhead->items[index];
        struct resource_tally *tally = find_tally(reader, item, error);
        int64_t amount = 0;
        if (!tally || !kube_read_thousandths(item->key, item->value, &amount, error))
            return false;

        add_on_top(&tally->requests, amount);
        add_on_top(&tally->scored, amount);
        add_on_top(&tally->limits, amount);
    }
    return true;
}

static void add_amount_fact(struct pod_spec *pod, const char *key, size_t basic,
                            int64_t thousandths)
{
    int64_t amount = kube_amount_of(BASICS[basic].name, thousandths);
    struct phrase text =
        basic == MEMORY ? phrase_of("%lldB", (long long)amount) : exact_amount(amount);
    pod_spec_add_fact(pod, key, text.text);
}

static void add_facts(struct request_reader *reader)
{
    for (size_t basic = 0; basic < BASIC_RESOURCES; basic++) {
        const struct resource_tally *tally = &reader->resources[basic];
        int64_t request = tally_total(&tally->requests);
        int64_t scored = tally_total(&tally->scored);
        if (scored != (request > 0 ? request : BASICS[basic].scored_default))
            add_amount_fact(reader->pod, BASICS[basic].scored_key, basic, scored);
        if (!tally->lacks_limit)
            add_amount_fact(reader->pod, BASICS[basic].limit_key, basic,
                            tally_total(&tally->limits));
    }

    bool omits_cpu = reader->resources[CPU].lacks_request;
    bool omits_memory = reader->resources[MEMORY].lacks_request;
    if (omits_cpu && omits_memory)
        pod_spec_add_fact(reader->pod, "omits", "cpu|memory");
    else if (omits_cpu || omits_memory)
        pod_spec_add_fact(reader->pod, "omits", omits_cpu ? "cpu" : "memory");
}

static int64_t amount_asked(const struct resource_tally *tally)
{
    return kube_amount_of(tally->name, tally_total(&tally->requests));
}

static void set_fields(const struct request_reader *reader)
{
    struct job_spec *fields = &reader->pod->fields;
    job_spec_set_number(fields, FIELD_CPUS, amount_asked(&reader->resources[CPU]));
    job_spec_set_number(fields, FIELD_MEMORY, amount_asked(&reader->resources[MEMORY]));

    struct resource *others = arena_zeroed(reader->pod->arena, reader->count, sizeof *others);
    size_t count = 0;
    int64_t gpus = 0;
    for (size_t index = BASIC_RESOURCES; index < reader->count; index++) {
        const struct resource_tally *tally = &reader->resources[index];
        int64_t amount = amount_asked(tally);
        if (kube_resource_is_gpu(tally->name)) {
            gpus += amount;
        } else if (amount > 0) {
            others[count] = (struct resource){.name = tally->name, .amount = amount};
            count++;
        }
    }

    // Only a pod that is refused has a fraction.
    gpus = min_i64((gpus + WHOLE - 1) / WHOLE * WHOLE, AMOUNT_MAX);
    job_spec_set_number(fields, FIELD_GPUS, gpus);
    if (count > 0)
        job_spec_set(fields, FIELD_RESOURCES, (union value){.resources = others});
}

bool pod_spec_read_requests(struct pod_spec *pod, struct error *error)
{
    // The tallies are zeroed as they are needed, since most pods have few.
    struct request_reader reader;
    reader.pod = pod;
    reader.count = BASIC_RESOURCES;
    for (size_t basic = 0; basic < BASIC_RESOURCES; basic++)
        reader.resources[basic] = (struct resource_tally){.name = BASICS[basic].name};

    const struct doc *spec = doc_get(pod->pod, "spec");
    if (!add_containers(&reader, spec, error) || !apply_pod_resources(&reader, spec, error) ||
        !add_overhead(&reader, spec, error))
        return false;

    set_fields(&reader);
    add_facts(&reader);
    return true;
}
