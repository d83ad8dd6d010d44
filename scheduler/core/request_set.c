// Each text and list is interned before the struct that points to it. Equal contents then have
// equal addresses, and whole requests can be compared byte by byte.
#include "scheduler/core/request_set.h"

#include "scheduler/pod.h"

// A pointer that is not copied below would dangle, and would make equal requests differ. The
// queue attributes may grow freely, since all their names are copied in a loop.
_Static_assert(sizeof(struct request) == 104 &&
                   sizeof(struct request_ext) == 192 + sizeof(struct queue_attrs) &&
                   sizeof(struct pod) == 80,
               "if the new member is a pointer, copy what it points to in this file");

static const char *copy_text(struct request_set *set, const char *text)
{
    if (!text)
        return NULL;
    return intern_text(&set->parts, text);
}

static const uint8_t *copy_pools(struct request_set *set, const uint8_t *pools)
{
    if (!pools)
        return NULL;
    return intern_copy(&set->parts, pools, set->cluster->pools.count);
}

static const char *const *copy_names(struct request_set *set, const char *const *names)
{
    if (!names)
        return NULL;

    ARRAY(const char *) list = {0};
    for (; *names; names++)
        array_push(&list, copy_text(set, *names));
    array_push(&list, NULL);

    const char *const *copy = intern_copy(&set->parts, list.items, list.count * sizeof *list.items);
    array_free(&list);
    return copy;
}

static const struct resource *copy_resources(struct request_set *set, const struct resource *given)
{
    if (!given)
        return NULL;

    ARRAY(struct resource) list = {0};
    for (; given->name; given++) {
        struct resource resource = {.name = copy_text(set, given->name), .amount = given->amount};
        array_push(&list, resource);
    }
    array_push(&list, (struct resource){0});

    const struct resource *copy = intern_copy(&set->parts, list.items, list.count * sizeof *given);
    array_free(&list);
    return copy;
}

static const struct label *copy_labels(struct request_set *set, const struct label *given)
{
    if (!given)
        return NULL;

    ARRAY(struct label) list = {0};
    for (; given->name; given++) {
        struct label label = {.name = copy_text(set, given->name),
                              .value = copy_text(set, given->value)};
        array_push(&list, label);
    }
    array_push(&list, (struct label){0});

    const struct label *copy = intern_copy(&set->parts, list.items, list.count * sizeof *given);
    array_free(&list);
    return copy;
}

static const struct pod *copy_pod(struct request_set *set, const struct pod *given)
{
    if (!given)
        return NULL;

    struct pod pod = *given;
    pod.tolerations = copy_text(set, given->tolerations);
    pod.affinity = copy_text(set, given->affinity);
    pod.preferences = copy_text(set, given->preferences);
    pod.priority_class = copy_text(set, given->priority_class);
    pod.exempt_nodes = copy_text(set, given->exempt_nodes);
    return intern_copy(&set->parts, &pod, sizeof pod);
}

static struct request copy_request(struct request_set *set, const struct request *given);

static const struct request *copy_part(struct request_set *set, const struct request *given)
{
    if (!given)
        return NULL;
    struct request part = copy_request(set, given);
    return intern_copy(&set->parts, &part, sizeof part);
}

static const struct request_ext *copy_ext(struct request_set *set, const struct request_ext *given)
{
    struct request_ext ext = *given;
    if (!set->tells_users_apart)
        ext.queue.names[QUEUE_NAME_USER] = NULL;

    for (enum queue_name name = 0; name < QUEUE_NAME_COUNT; name++)
        ext.queue.names[name] = copy_text(set, ext.queue.names[name]);
    ext.queue.licences = copy_resources(set, given->queue.licences);
    ext.partition.name = copy_text(set, given->partition.name);
    if (given->filter.open_nodes)
        ext.filter.open_nodes =
            intern_copy(&set->parts, given->filter.open_nodes, set->cluster->nodes.count);
    ext.pod = copy_pod(set, given->pod);
    ext.refusal = copy_text(set, given->refusal);
    ext.filter.pools = copy_pools(set, given->filter.pools);
    ext.filter.hosts = copy_names(set, given->filter.hosts);
    ext.filter.excluded_hosts = copy_names(set, given->filter.excluded_hosts);
    ext.partition.pools = copy_pools(set, given->partition.pools);
    ext.alternative = copy_part(set, given->alternative);
    ext.next_group = copy_part(set, given->next_group);
    return intern_copy(&set->parts, &ext, sizeof ext);
}

static struct request copy_request(struct request_set *set, const struct request *given)
{
    struct request request = *given;
    request.source = NULL;
    request.gpu_busy = 0;
    if (!set->counts_gpu_memory)
        request.gpu_memory = 0;

    request.gpu_model = copy_text(set, given->gpu_model);
    request.resources = copy_resources(set, given->resources);
    request.labels = copy_labels(set, given->labels);
    if (given->ext)
        request.ext = copy_ext(set, given->ext);
    return request;
}

void request_set_init(struct request_set *set, const struct cluster *cluster,
                      const struct policy *policy)
{
    *set = (struct request_set){.cluster = cluster,
                                .counts_gpu_memory = policy_respects_gpu_memory(policy),
                                .tells_users_apart = policy_tells_users_apart(policy)};
}

uint32_t request_set_add(struct request_set *set, const struct request *request)
{
    struct request copy = copy_request(set, request);
    return intern_add(&set->requests, &copy, sizeof copy);
}

void request_set_free(struct request_set *set)
{
    intern_free(&set->requests);
    intern_free(&set->parts);
}
