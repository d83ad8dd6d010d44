// A node's generic resources. slurm.conf has the counts; gres.conf may add types, and tells of
// device files that are listed more than once.
#include <math.h>
#include <unistd.h>

#include "sim/scenario/cluster/gpu_keys.h"
#include "sim/scenario/cluster/slurm.h"
#include "workloads/sbatch/slurm_syntax.h"

// Lines that differ only in their nodes count as one, so that such nodes stay in one pool.
static uint32_t first_like(const struct slurm_reader *reader, uint32_t number,
                           struct intern *contents, uint32_t *firsts)
{
    struct conf_line line = reader->gres_conf.lines.items[number];
    uint64_t digest = 0;
    for (const struct conf_word *word = line.words; word < line.words + line.count; word++)
        digest = conf_is(word, "NodeName") ? digest
                                           : mix64_text(mix64_text(digest, word->key), word->value);
    size_t known = intern_count(contents);
    uint32_t kind = intern_add(contents, &digest, sizeof digest);
    firsts[kind] = kind == known ? number : firsts[kind];
    return firsts[kind];
}

static bool link_line(struct slurm_reader *reader, struct conf_line line, uint32_t like,
                      struct error *error)
{
    const struct conf_word *list = conf_find(line, "NodeName");
    name_array names = {0};
    bool read = !list || hostlist_expand(list->value, &names, reader->source->arena, error) ||
                failed_at(error, list->origin);
    for (size_t index = 0; index < (list ? names.count : reader->nodes.count); index++) {
        uint32_t node =
            list ? intern_find(&reader->names, names.items[index], strlen(names.items[index]))
                 : (uint32_t)index;
        if (node != NO_INDEX)
            reader->nodes.items[node].gres =
                1 + intern_add(&reader->gres_links,
                               &(struct gres_link){reader->nodes.items[node].gres, like},
                               sizeof(struct gres_link));
    }
    array_free(&names);
    return read;
}

bool slurm_read_gres_conf(struct slurm_reader *reader, struct error *error)
{
    static const char *const UNMODELLED[] = {"Cores", "CPUs", "Links"};
    const char *path = arena_format(reader->source->arena, "%sgres.conf", reader->conf.folder);
    if (access(path, F_OK) != 0)
        return true;
    reader->gres_conf.cluster_name = reader->conf.cluster_name;
    bool read = conf_read(&reader->gres_conf, path, NULL, error);
    struct intern contents = {0};
    uint32_t *firsts =
        arena_zeroed(reader->source->arena, reader->gres_conf.lines.count, sizeof *firsts);
    for (uint32_t number = 0; read && number < reader->gres_conf.lines.count; number++) {
        struct conf_line line = reader->gres_conf.lines.items[number];
        for (size_t key = 0; key < LENGTH(UNMODELLED); key++)
            if (conf_find(line, UNMODELLED[key]))
                warn(reader->warnings,
                     "%s: the binding of GPUs to sockets and to each other is not modelled", path);
        read = slurm_check_gres_keys(reader, line, error);
        if (read && conf_find(line, "Name"))
            read = link_line(reader, line, first_like(reader, number, &contents, firsts), error);
    }
    intern_free(&contents);
    return read;
}

// A node's GPUs, by type.
struct stock {
    struct gres types[CLUSTER_MAX_KINDS - 1];
    size_t type_count;
    int64_t gpus, shards, mps;
    bool has_too_many_types;
};

static void add_gpus(struct stock *stock, struct gres gres)
{
    size_t type = 0;
    while (type < stock->type_count &&
           strcmp(stock->types[type].type, gres.type ? gres.type : "") != 0)
        type++;
    stock->has_too_many_types |= type == LENGTH(stock->types);
    if (type == LENGTH(stock->types) || gres.count == 0)
        return;
    if (type == stock->type_count)
        stock->types[stock->type_count++] = (struct gres){gres.name, gres.type ? gres.type : "", 0};
    stock->types[type].count += gres.count;
    stock->gpus += gres.count;
}

// What gres.conf lists for a node.
struct listing {
    struct stock stock;
    int64_t devices; // distinct files
    bool shares_all, names_node;
};

static bool list_gpus(const struct slurm_reader *reader, uint32_t link, struct listing *listing,
                      struct intern *files, struct error *error)
{
    name_array names = {0};
    ARRAY(uint32_t) lines = {0};
    for (const struct gres_link *each;
         link > 0 && (each = intern_at(&reader->gres_links, link - 1)); link = each->previous)
        array_push(&lines, each->line);
    bool read = true;
    while (read && lines.count > 0) {
        struct conf_line line = reader->gres_conf.lines.items[array_pop(&lines)];
        const struct conf_word *list = conf_find(line, "File");
        listing->shares_all |= strcasestr(conf_text(line, "Flags", ""), "all_sharing") != NULL;
        if (strcasecmp(conf_text(line, "Name", ""), "gpu") != 0)
            continue;
        listing->names_node |= conf_find(line, "NodeName") != NULL;
        int64_t count = 1;
        names.count = 0;
        read = conf_count(line, "Count", &count, error) &&
               (!list || hostlist_expand(list->value, &names, reader->source->arena, error) ||
                failed_at(error, list->origin));
        for (size_t index = 0; index < names.count; index++)
            intern_name(files, names.items[index]);
        listing->devices += list ? 0 : count;
        add_gpus(&listing->stock, (struct gres){"gpu", conf_text(line, "Type", NULL),
                                                list ? (int64_t)names.count : count});
    }
    listing->devices += (int64_t)intern_count(files);
    array_free(&lines);
    array_free(&names);
    return read;
}

static bool is_known_type(const struct slurm_reader *reader, const char *name)
{
    char *types = arena_text(reader->source->arena,
                             conf_text(reader->settings, "GresTypes", "gpu,shard,mps"));
    for (const char *type; (type = strsep(&types, ","));)
        if (strcmp(type, name) == 0)
            return true;
    warn(reader->warnings,
         "%s: the generic resource '%.80s' is not in GresTypes, so like Slurm, Headroom drops it",
         reader->source->path, name);
    return false;
}

static bool read_counts(const struct slurm_reader *reader, const struct conf_word *word,
                        struct stock *stock, struct pool *pool, struct error *error)
{
    struct arena *arena = reader->source->arena;
    const char *next = word ? word->value : "";
    struct resource *others = arena_zeroed(arena, strlen(next) + 1, sizeof *others);
    for (struct resource *other = others; *next;) {
        struct gres gres;
        if (!gres_next(&next, &gres, arena))
            return fail_at(error, word->origin,
                           "Gres=%.200s: write each as name:type:count, such as gpu:a100:8",
                           word->value);
        if (!is_known_type(reader, gres.name))
            continue;
        if (strcmp(gres.name, "gpu") == 0)
            add_gpus(stock, gres);
        else if (strcmp(gres.name, "shard") == 0 || strcmp(gres.name, "mps") == 0)
            *(gres.name[0] == 's' ? &stock->shards : &stock->mps) += gres.count;
        else
            *other++ = (struct resource){gres.name, gres.type && strstr(gres.type, "no_consume")
                                                        ? INT64_MAX / 4
                                                        : gres.count * WHOLE};
    }
    pool->resources = others->name ? others : NULL;
    return (stock->gpus <= CLUSTER_MAX_GPUS_PER_NODE && !stock->has_too_many_types) ||
           fail_at(error, word->origin, "a node may have at most 4,096 GPUs, of 7 types");
}

// Of a MIG profile such as 1g.10gb or a100_3g.40gb; else 0.
static int compute_slices_of(const char *type)
{
    const char *mark = strstr(type, "g.");
    return mark && mark > type && strchr("12347", mark[-1]) && strstr(mark, "gb") ? mark[-1] - '0'
                                                                                  : 0;
}

// Slurm lets MPS use one GPU of a node at a time. Here that is always the last.
static void set_kinds(const struct stock *stock, bool keeps_one_for_mps, struct pool *pool,
                      struct arena *arena)
{
    struct device_kind *kinds = arena_zeroed(arena, CLUSTER_MAX_KINDS, sizeof *kinds);
    uint8_t *kind_of = arena_zeroed(arena, (size_t)stock->gpus, sizeof *kind_of);
    double slices = 0;
    pool->gpus = 0;
    for (const struct gres *type = stock->types; type < stock->types + stock->type_count; type++) {
        slices += (double)(compute_slices_of(type->type) * type->count);
        pool->gpus += compute_slices_of(type->type) ? 0 : (int32_t)type->count;
    }
    pool->gpus += (int32_t)ceil(slices / 7);
    for (const struct gres *type = stock->types; type < stock->types + stock->type_count; type++) {
        int compute = compute_slices_of(type->type);
        memset(kind_of + pool->device_count, pool->kind_count, (size_t)type->count);
        pool->device_count += (int32_t)type->count;
        kinds[pool->kind_count++] = (struct device_kind){
            type->type, compute ? compute * ceil(slices / 7) / slices : 1, 1, 0, keeps_one_for_mps};
    }
    if (keeps_one_for_mps) {
        kinds[pool->kind_count] = kinds[pool->kind_count - 1];
        kinds[pool->kind_count].lacks_mps = false;
        kind_of[pool->device_count - 1] = (uint8_t)pool->kind_count++;
    }
    pool->kinds = kinds;
    pool->kind_of = kind_of;
}

static bool detects_gpus(const struct slurm_reader *reader)
{
    for (size_t index = 0; index < reader->gres_conf.lines.count; index++) {
        struct conf_line line = reader->gres_conf.lines.items[index];
        if (strcasecmp(conf_text(line, "AutoDetect", "off"), "off") != 0)
            return true;
    }
    return false;
}

static bool compare_counts(const struct slurm_reader *reader, const char *node,
                           const struct listing *listing, struct stock *stock, struct pool *pool,
                           struct error *error)
{
    const char *path = reader->source->path;
    if (listing->devices < listing->stock.gpus && stock->gpus > 0) {
        int64_t bookable = min_i64(stock->gpus, listing->stock.gpus);
        warn(reader->warnings,
             "%s: gres.conf lists a File more than once. That is read as oversubscription, up to "
             "the count in slurm.conf: %lld at once on the %lld of %s. Today's Slurm refuses it, "
             "and offers `shard` instead",
             path, (long long)bookable, (long long)listing->devices, node);
        if (bookable > listing->devices) {
            pool->sharing =
                (struct sharing){SHARING_TIME_SLICE, (int32_t)(WHOLE * bookable / listing->devices),
                                 .overhead = TIME_SLICE_OVERHEAD};
            stock->types->count = stock->gpus = listing->devices;
            stock->type_count = 1;
        }
    } else if (listing->stock.gpus > 0 && listing->stock.gpus < stock->gpus) {
        if (listing->names_node && !detects_gpus(reader))
            return fail(error,
                        "%s: it gives %s %lld GPUs and gres.conf lists %lld, so Slurm would drain "
                        "that node; make the two agree",
                        path, node, (long long)stock->gpus, (long long)listing->stock.gpus);
        // Each node may have a gres.conf of its own, or find more GPUs by itself.
        warn(reader->warnings,
             "%s: gres.conf lists fewer GPUs than %s has in slurm.conf, whose count is taken", path,
             node);
    }
    return true;
}

bool slurm_read_gres(const struct slurm_reader *reader, const struct slurm_node *node,
                     struct pool *pool, struct error *error)
{
    struct stock stock = {0};
    struct listing listing = {0};
    struct intern files = {0};
    bool read = read_counts(reader, conf_find(reader->node_lines.items[node->line], "Gres"), &stock,
                            pool, error) &&
                list_gpus(reader, node->gres, &listing, &files, error);
    intern_free(&files);
    if (!read)
        return false;
    if (stock.gpus == 0 && listing.stock.gpus > 0 && listing.names_node)
        warn(reader->warnings,
             "%s: %s has GPUs only in gres.conf; without Gres= in slurm.conf, Slurm gives them to "
             "no job",
             reader->source->path, node->name);
    if (stock.gpus == 0)
        return true;
    if (!compare_counts(reader, node->name, &listing, &stock, pool, error))
        return false;
    if (stock.type_count == 1 && !*stock.types->type && listing.stock.type_count == 1)
        stock.types->type = listing.stock.types->type;
    if (stock.type_count == 1 && !*stock.types->type && listing.stock.gpus == stock.gpus) {
        memcpy(stock.types, listing.stock.types, sizeof stock.types);
        stock.type_count = listing.stock.type_count;
    }
    pool->gpus = (int32_t)stock.gpus;
    pool->gpu_model = stock.type_count == 1 && *stock.types->type ? stock.types->type : NULL;
    pool->shards = stock.shards / stock.gpus;
    pool->mps = stock.mps / stock.gpus;
    bool keeps_one_for_mps = stock.mps > 0 && stock.gpus > 1 && !listing.shares_all;
    if (stock.type_count > 1 || keeps_one_for_mps || compute_slices_of(stock.types->type))
        set_kinds(&stock, keeps_one_for_mps, pool, reader->source->arena);
    return true;
}
