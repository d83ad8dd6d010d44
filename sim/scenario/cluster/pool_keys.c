// To add a key, give it a member in `struct pool` and a row in POOL_KEYS. A key that is a plain
// quantity needs nothing more. Any other names its reader in the row.
#include "sim/scenario/cluster/pool_keys.h"

#include <stddef.h>
#include <string.h>

#include "base/util/money.h"
#include "scheduler/taints.h"
#include "sim/scenario/cluster/pool_scaling.h"
#include "sim/scenario/cluster/pools.h"
#include "workloads/model/value.h"

static bool read_number(const struct value_type *type, const struct doc *doc, int64_t *number,
                        struct error *error)
{
    union value value = {0};
    if (!value_read(type, doc, &value, error))
        return false;

    *number = value.number;
    return true;
}

static bool read_nodes(struct pool_reader *reader, const struct doc *value, struct error *error)
{
    static const struct value_type TYPE = {"nodes", .example = "16", .quantity = QUANTITY_COUNT};
    return read_number(&TYPE, value, &reader->nodes, error);
}

// A cluster file may give a node GPUs of several kinds. Setting their number or their model
// replaces those by GPUs that are all alike.
static void clear_device_kinds(struct pool *pool)
{
    pool->kinds = NULL;
    pool->kind_of = NULL;
    pool->kind_count = 0;
}

static bool read_gpus(struct pool_reader *reader, const struct doc *value, struct error *error)
{
    static const struct value_type TYPE = {"gpus", .example = "8", .quantity = QUANTITY_COUNT};
    int64_t gpus;
    if (!read_number(&TYPE, value, &gpus, error))
        return false;

    // One over the limit is enough to be refused later, and too few to overflow until then.
    reader->pool->gpus = (int32_t)min_i64(gpus, CLUSTER_MAX_GPUS_PER_NODE + 1);
    clear_device_kinds(reader->pool);
    return true;
}

static bool read_gpu_model(struct pool_reader *reader, const struct doc *value, struct error *error)
{
    if (!doc_expect(value, DOC_TEXT, "gpu_model", "a100", error))
        return false;
    if (strchr(value->text, '|'))
        return fail_at(error, value->origin, "a pool has one gpu_model; make a pool for each");

    reader->pool->gpu_model = value->text;
    clear_device_kinds(reader->pool);
    return true;
}

static bool read_price(struct pool_reader *reader, const struct doc *value, struct error *error)
{
    return number_read(value, "price_per_hour", false, &reader->pool->price_per_hour, error);
}

static bool read_purchase_price(struct pool_reader *reader, const struct doc *value,
                                struct error *error)
{
    double *price = &reader->pool->purchase_price;
    if (!doc_expect(value, DOC_TEXT, "purchase_price", "240000", error))
        return false;
    if (money_is_ambiguous(value->text))
        return fail_at(error, value->origin,
                       "purchase_price: the point in %.80s may be meant to set off thousands; "
                       "write it like 240000 or 240k",
                       value->text);
    if (money_parse(value->text, price))
        return true;
    return number_read(value, "purchase_price", false, price, error);
}

static bool read_lifetime(struct pool_reader *reader, const struct doc *value, struct error *error)
{
    static const struct value_type TYPE = {"lifetime", .example = "5y",
                                           .quantity = QUANTITY_DURATION};
    if (!read_number(&TYPE, value, &reader->pool->lifetime, error))
        return false;

    // A bare 5 would be seconds, and 60m minutes.
    if (reader->pool->lifetime < DAY)
        return fail_at(error, value->origin,
                       "lifetime: %.80s is less than a day; write years as in 5y", value->text);
    return true;
}

static bool read_resources(struct pool_reader *reader, const struct doc *map, struct error *error)
{
    return resources_read(map, reader->arena, &reader->pool->resources, error);
}

static bool read_labels(struct pool_reader *reader, const struct doc *map, struct error *error)
{
    return labels_read(map, reader->arena, &reader->pool->labels, error);
}

// `none` takes away those that a cluster file gave.
static bool read_taints(struct pool_reader *reader, const struct doc *value, struct error *error)
{
    if (!doc_expect(value, DOC_TEXT, "taints", "\"gpu=yes:NoSchedule, spot:PreferNoSchedule\"",
                    error))
        return false;

    reader->pool->taints = NULL;
    if (strcmp(value->text, "none") == 0)
        return true;
    if (!taints_check(value->text, error))
        return failed_in(error, value->origin, "taints");

    reader->pool->taints = value->text;
    return true;
}

// Takes what the node's own daemons need away from what jobs can have.
static bool read_reserved(struct pool_reader *reader, const struct doc *map, struct error *error)
{
    enum { CPUS, MEMORY };
    static const struct value_type KEYS[] = {
        [CPUS] = {"cpus", .example = "64", .quantity = QUANTITY_AMOUNT},
        [MEMORY] = {"memory", .example = "512GiB", .quantity = QUANTITY_MEMORY},
    };
    if (!doc_expect(map, DOC_MAP, "reserved", "{cpus: 1, memory: 2GiB}", error))
        return false;
    if (!doc_check_keys(map, NAMES(KEYS), "key of `reserved`", error))
        return false;

    int64_t reserved[LENGTH(KEYS)] = {0};
    for (size_t key = 0; key < LENGTH(KEYS); key++)
        if (!value_read_key(&KEYS[key], map, &reserved[key], error))
            return false;

    struct pool *pool = reader->pool;
    if (reserved[CPUS] > pool->cpus || reserved[MEMORY] > pool->memory)
        return fail_at(error, map->origin, "`reserved` is more than a node has");

    pool->cpus -= reserved[CPUS];
    if (pool->memory != MEMORY_UNLIMITED)
        pool->memory -= reserved[MEMORY];
    return true;
}

static bool read_threads(struct pool_reader *reader, const struct doc *value, struct error *error)
{
    static const struct value_type TYPE = {"threads", .example = "2", .quantity = QUANTITY_COUNT,
                                           .positive = true};
    int64_t threads;
    if (!read_number(&TYPE, value, &threads, error))
        return false;

    reader->pool->threads = (int32_t)threads;
    return true;
}

static bool read_nodes_per_rack(struct pool_reader *reader, const struct doc *value,
                                struct error *error)
{
    static const struct value_type TYPE = {"nodes_per_rack", .example = "16",
                                           .quantity = QUANTITY_COUNT, .positive = true};
    return read_number(&TYPE, value, &reader->nodes_per_rack, error);
}

// Binds the pool's devices to so many sockets, in order and as evenly as can be.
static void bind_evenly(struct pool *pool, int32_t sockets, struct arena *arena)
{
    int32_t devices = pool_devices(pool);
    pool->sockets = 0;
    pool->socket_of = NULL;
    if (sockets <= 1 || devices <= 0)
        return;

    uint8_t *socket_of = arena_zeroed(arena, (size_t)devices, sizeof *socket_of);
    for (int32_t device = 0; device < devices; device++)
        socket_of[device] = (uint8_t)(device * sockets / devices);
    pool->sockets = sockets;
    pool->socket_of = socket_of;
}

static bool read_sockets(struct pool_reader *reader, const struct doc *value, struct error *error)
{
    static const struct value_type TYPE = {"sockets", .example = "2", .quantity = QUANTITY_COUNT,
                                           .positive = true};
    int64_t sockets;
    if (!read_number(&TYPE, value, &sockets, error))
        return false;
    if (sockets > CLUSTER_MAX_SOCKETS)
        return fail_at(error, value->origin, "sockets: a node may have at most %d",
                       CLUSTER_MAX_SOCKETS);

    bind_evenly(reader->pool, (int32_t)sockets, reader->arena);
    return true;
}

// Reads a name, or a list of names, as one text in which they are joined by '|'.
static bool read_names(const struct doc *value, const char *key, struct arena *arena,
                       const char **names, struct error *error)
{
    if (value->kind == DOC_TEXT) {
        *names = value->text;
        return true;
    }

    *names = "";
    for (size_t index = 0; index < value->count; index++) {
        // A map is blamed as a whole, and a list by its item.
        const struct doc *name = value->kind == DOC_LIST ? value->items[index].value : value;
        if (!doc_expect(name, DOC_TEXT, key, "[a, b]", error))
            return false;

        const char *separator = index > 0 ? "|" : "";
        *names = arena_format(arena, "%s%s%s", *names, separator, name->text);
    }
    return true;
}

static bool read_accepts(struct pool_reader *reader, const struct doc *value, struct error *error)
{
    if (!read_names(value, "accepts", reader->arena, &reader->pool->accepts, error))
        return false;
    if (strpbrk(reader->pool->accepts, ", "))
        return fail_at(error, value->origin,
                       "accepts: write several GPU models as a100|v100, or as [a100, v100]");
    return true;
}

static bool read_features(struct pool_reader *reader, const struct doc *value, struct error *error)
{
    return read_names(value, "features", reader->arena, &reader->pool->features, error);
}

static bool read_partitions(struct pool_reader *reader, const struct doc *value,
                            struct error *error)
{
    if (!read_names(value, "partitions", reader->arena, &reader->pool->partitions, error))
        return false;
    if (!reader->slurm)
        return fail_at(error, value->origin, "only a cluster from a slurm.conf has partitions");

    struct names known = NAMES_OF(reader->slurm->partitions, reader->slurm->partition_count);
    char *rest = arena_text(reader->arena, reader->pool->partitions);
    while (rest) {
        const char *name = strsep(&rest, "|");
        if (names_choose(known, name, "partition", error) == NO_INDEX)
            return failed_at(error, value->origin);
    }
    return true;
}

struct pool_key {
    const char *name;

    // Reads the key's value. It is NULL for a plain quantity, which the next four members describe.
    bool (*read)(struct pool_reader *reader, const struct doc *value, struct error *error);

    size_t member; // where in `struct pool` the quantity goes; see MEMBER
    const char *example;
    enum quantity quantity;
    bool positive; // 0 is refused

    bool allows_none;    // which is as if the key were left out, for the baseline of a sweep
    bool describes_gpus; // the key means nothing for a pool that has no GPUs
    const char *needs;   // another key that must be given beside this one; or NULL
};

// The offset of a member of `struct pool`. It does not compile unless the member is an int64_t.
#define MEMBER(name) _Generic(((struct pool *)0)->name, int64_t : offsetof(struct pool, name))

// The keys are read in this order, so a reader may use the members of the rows above it.
static const struct pool_key POOL_KEYS[] = {
    {"nodes", .read = read_nodes},
    {"autoscale", .read = pool_read_autoscale},
    {"spot", .read = pool_read_spot},
    {"cpus", .member = MEMBER(cpus), .example = "64", .quantity = QUANTITY_AMOUNT},
    {"memory", .member = MEMBER(memory), .example = "512GiB", .quantity = QUANTITY_MEMORY},
    {"gpus", .read = read_gpus},
    {"gpu_model", .read = read_gpu_model},
    {"accepts", .read = read_accepts, .allows_none = true, .describes_gpus = true},
    {"speed", .member = MEMBER(speed), .example = "2.5", .quantity = QUANTITY_FACTOR,
     .positive = true},
    {"price_per_hour", .read = read_price},
    {"purchase_price", .read = read_purchase_price},
    {"lifetime", .read = read_lifetime, .needs = "purchase_price"},
    {"resources", .read = read_resources},
    {"labels", .read = read_labels},
    {"taints", .read = read_taints},
    {"pods", .member = MEMBER(pods), .example = "110", .quantity = QUANTITY_COUNT,
     .positive = true},
    {"gpu_memory", .member = MEMBER(gpu_memory), .example = "80GiB", .quantity = QUANTITY_MEMORY,
     .positive = true, .describes_gpus = true},
    {"sharing", .read = pool_read_sharing, .describes_gpus = true},
    {"mig", .read = pool_read_mig, .describes_gpus = true},
    {"mig_speed", .read = pool_read_mig_speed, .describes_gpus = true, .needs = "mig"},
    {"reserved", .read = read_reserved},
    {"failures", .read = pool_read_failures, .allows_none = true},
    {"outages", .read = pool_read_outages, .allows_none = true},
    {"maintenance", .read = pool_read_maintenance, .allows_none = true},
    {"nodes_per_rack", .read = read_nodes_per_rack},
    {"sockets", .read = read_sockets, .describes_gpus = true},
    {"threads", .read = read_threads},
    {"weight", .member = MEMBER(weight), .example = "10", .quantity = QUANTITY_COUNT},
    {"shards", .member = MEMBER(shards), .example = "4", .quantity = QUANTITY_COUNT},
    {"features", .read = read_features},
    {"partitions", .read = read_partitions},
};

bool pool_keys_check(const struct doc_item *item, struct error *error)
{
    if (item->value->kind == DOC_TEXT && names_find(NAMES(POOL_KEYS), item->key) != NO_INDEX)
        return fail_at(error, item->origin,
                       "`%s` belongs to a pool, and a pool needs a name, as in "
                       "cluster: {a100: {nodes: 4, cpus: 64}}",
                       item->key);
    if (!doc_expect(item->value, DOC_MAP, item->key, "{nodes: 4, cpus: 64, gpus: 8}", error))
        return false;
    return doc_check_keys(item->value, NAMES(POOL_KEYS), "pool key", error);
}

// Returns the key that must be given beside this one and is not, or NULL.
static const char *missing_companion(const struct pool_key *key, const struct pool *pool,
                                     const struct doc *map)
{
    if (key->needs && !doc_get(map, key->needs))
        return key->needs;

    // An explicit `gpus: 0` is allowed, so that a sweep of the GPUs can start from none.
    if (key->describes_gpus && pool->gpus == 0 && !doc_get(map, "gpus"))
        return "gpus";
    return NULL;
}

static bool read_quantity(const struct pool_key *key, struct pool *pool, const struct doc *value,
                          struct error *error)
{
    struct value_type type = {
        .name = key->name,
        .example = key->example,
        .quantity = key->quantity,
        .positive = key->positive,
    };
    void *member = (char *)pool + key->member;
    return read_number(&type, value, member, error);
}

static bool read_key(const struct pool_key *key, struct pool_reader *reader, const struct doc *map,
                     struct error *error)
{
    const struct doc *value = doc_get(map, key->name);
    if (!value)
        return true;
    if (key->allows_none && doc_is_none(value))
        return true;

    // A pool whose GPUs stay unknown is refused later, with a message that asks for their number.
    if (key->describes_gpus && reader->pool->gpus == GPUS_UNKNOWN)
        return true;

    const char *missing = missing_companion(key, reader->pool, map);
    if (missing)
        return fail_at(error, value->origin, "`%s` needs `%s` beside it", key->name, missing);

    if (key->read)
        return key->read(reader, value, error);
    return read_quantity(key, reader->pool, value, error);
}

bool pool_keys_read(struct pool_reader *reader, const struct doc *map, struct error *error)
{
    struct pool *pool = reader->pool;
    int32_t old_devices = pool_devices(pool);
    for (size_t index = 0; index < LENGTH(POOL_KEYS); index++)
        if (!read_key(&POOL_KEYS[index], reader, map, error))
            return false;

    // The cluster file's binding is by device, so it does not hold for another number of them.
    if (pool_devices(pool) != old_devices)
        bind_evenly(pool, pool->sockets, reader->arena);
    return true;
}
