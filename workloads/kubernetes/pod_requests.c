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

// One amount, added up over the containers.
struct container_sum {
    int64_t running;  // the containers and the sidecars
    int64_t sidecars; // so far
    int64_t init_peak;
};

struct resource_sums {
    const char *name;
    struct container_sum requests;

    // Only for the basic resources.
    struct container_sum scored;
    struct container_sum limits;
    bool lacks_request; // in some container
    bool lacks_limit;
};

struct request_reader {
    struct pod_spec *pod;
    struct resource_sums resources[CLUSTER_MAX_RESOURCES]; // the basic ones come first
    size_t count;
};

// What a container says of one resource. Each amount may be NOT_GIVEN.
struct request_and_limit {
    int64_t request;
    int64_t limit;
};

static int64_t add_capped(int64_t a, int64_t b)
{
    return min_i64(a + b, MAX_THOUSANDTHS);
}

static void container_sum_add(struct container_sum *sum, enum container_role role, int64_t amount)
{
    if (role == ROLE_INIT)
        sum->init_peak = max_i64(sum->init_peak, add_capped(sum->sidecars, amount));
    else
        sum->running = add_capped(sum->running, amount);

    if (role == ROLE_SIDECAR)
        sum->sidecars = add_capped(sum->sidecars, amount);
}

static int64_t container_sum_total(const struct container_sum *sum)
{
    return max_i64(sum->running, sum->init_peak);
}

// Returns NULL, with an error, if there are too many.
static struct resource_sums *find_sums(struct request_reader *reader, const struct doc_item *item,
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
    reader->resources[reader->count] = (struct resource_sums){.name = item->key};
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

static void check_request_and_limit(struct pod_spec *pod, const char *name,
                                    struct request_and_limit stated)
{
    bool is_extended = strchr(name, '/') != NULL;
    bool is_huge_pages = starts_with(name, "hugepages-");
    if (!is_extended && !kube_resource_is_in_bytes(name) && strcmp(name, "cpu") != 0)
        pod_spec_refuse(pod, "there is no resource %.60s", name);
    if (is_extended && stated.request % THOUSAND != 0)
        pod_spec_refuse(pod, "its %.60s is not a whole number", name);
    if ((is_extended || is_huge_pages) && stated.request != stated.limit)
        pod_spec_refuse(pod, "its request for %.60s has no equal limit", name);
    if (stated.limit != NOT_GIVEN && stated.request > stated.limit)
        pod_spec_refuse(pod, "its request for %.60s is above its limit", name);
}

// A missing request takes the limit.
static bool read_request_and_limit(struct pod_spec *pod, const struct doc *resources,
                                   const char *name, struct request_and_limit *stated,
                                   struct error *error)
{
    if (!read_amount(pod, resources, "requests", name, &stated->request, error) ||
        !read_amount(pod, resources, "limits", name, &stated->limit, error))
        return false;

    if (stated->request == NOT_GIVEN)
        stated->request = stated->limit;
    if (stated->request != NOT_GIVEN)
        check_request_and_limit(pod, name, *stated);
    return true;
}

// Checks the `resources` of a container or a pod, and starts the sums of each that they name.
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
            if (!find_sums(reader, &amounts->items[index], error))
                return false;
    }
    return true;
}

static void add_basic_resource(struct resource_sums *sums, const struct basic_resource *basic,
                               enum container_role role, struct request_and_limit stated)
{
    if (stated.request == NOT_GIVEN)
        sums->lacks_request = true;
    if (stated.limit == NOT_GIVEN)
        sums->lacks_limit = true;

    int64_t scored = stated.request == NOT_GIVEN ? basic->scored_default : stated.request;
    container_sum_add(&sums->scored, role, scored);
    container_sum_add(&sums->limits, role, max_i64(stated.limit, 0));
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
        struct resource_sums *sums = &reader->resources[index];
        struct request_and_limit stated;
        if (!read_request_and_limit(reader->pod, resources, sums->name, &stated, error))
            return false;

        container_sum_add(&sums->requests, role, max_i64(stated.request, 0));
        if (index < BASIC_RESOURCES)
            add_basic_resource(sums, &BASICS[index], role, stated);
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
        struct resource_sums *sums = &reader->resources[index];
        struct request_and_limit stated;
        if (!read_request_and_limit(reader->pod, resources, sums->name, &stated, error))
            return false;
        if (stated.request == NOT_GIVEN)
            continue;
        if (strchr(sums->name, '/'))
            pod_spec_refuse(reader->pod, "only a container may ask for %.60s", sums->name);

        bool has_request = doc_get(doc_get(resources, "requests"), sums->name) != NULL;
        if (has_request || container_sum_total(&sums->requests) == 0)
            sums->requests = (struct container_sum){.running = stated.request};
        sums->scored = sums->requests;
        sums->lacks_request = false;
        if (stated.limit != NOT_GIVEN) {
            sums->limits = (struct container_sum){.running = stated.limit};
            sums->lacks_limit = false;
        }
    }
    return true;
}

static void add_on_top(struct container_sum *sum, int64_t amount)
{
    *sum = (struct container_sum){.running = add_capped(container_sum_total(sum), amount)};
}

static bool add_overhead(struct request_reader *reader, const struct doc *spec, struct error *error)
{
    const struct doc *overhead;
    if (!kube_map_of_texts_at(spec, "overhead", &overhead, error))
        return false;

    for (size_t index = 0; index < overhead->count; index++) {
        const struct doc_item *item = &overhead->items[index];
        struct resource_sums *sums = find_sums(reader, item, error);
        int64_t amount = 0;
        if (!sums || !kube_read_thousandths(item->key, item->value, &amount, error))
            return false;

        add_on_top(&sums->requests, amount);
        add_on_top(&sums->scored, amount);
        add_on_top(&sums->limits, amount);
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
        const struct resource_sums *sums = &reader->resources[basic];
        int64_t request = container_sum_total(&sums->requests);
        int64_t scored = container_sum_total(&sums->scored);
        if (scored != (request > 0 ? request : BASICS[basic].scored_default))
            add_amount_fact(reader->pod, BASICS[basic].scored_key, basic, scored);
        if (!sums->lacks_limit)
            add_amount_fact(reader->pod, BASICS[basic].limit_key, basic,
                            container_sum_total(&sums->limits));
    }

    bool omits_cpu = reader->resources[CPU].lacks_request;
    bool omits_memory = reader->resources[MEMORY].lacks_request;
    if (omits_cpu && omits_memory)
        pod_spec_add_fact(reader->pod, "omits", "cpu|memory");
    else if (omits_cpu || omits_memory)
        pod_spec_add_fact(reader->pod, "omits", omits_cpu ? "cpu" : "memory");
}

static int64_t amount_asked(const struct resource_sums *sums)
{
    return kube_amount_of(sums->name, container_sum_total(&sums->requests));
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
        const struct resource_sums *sums = &reader->resources[index];
        int64_t amount = amount_asked(sums);
        if (kube_resource_is_gpu(sums->name)) {
            gpus += amount;
        } else if (amount > 0) {
            others[count] = (struct resource){.name = sums->name, .amount = amount};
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
    // The sums are zeroed as they are needed, since most pods have few.
    struct request_reader reader;
    reader.pod = pod;
    reader.count = BASIC_RESOURCES;
    for (size_t basic = 0; basic < BASIC_RESOURCES; basic++)
        reader.resources[basic] = (struct resource_sums){.name = BASICS[basic].name};

    const struct doc *spec = doc_get(pod->pod, "spec");
    if (!add_containers(&reader, spec, error) || !apply_pod_resources(&reader, spec, error) ||
        !add_overhead(&reader, spec, error))
        return false;

    set_fields(&reader);
    add_facts(&reader);
    return true;
}
