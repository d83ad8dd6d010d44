// A cluster from a CSV with a row for each node, as in Alibaba's 2023 GPU trace. Nodes keep their
// names and order; equal ones form a pool.
#include "sim/scenario/cluster/cluster_config.h"

#include "base/io/cells.h"
#include "base/util/intern.h"
#include "sim/scenario/cluster/cluster_size.h"

enum { CPU_MILLI, MEMORY_MIB, GPU, NAME, MODEL };
static const char *const COLUMNS[] = {"cpu_milli", "memory_mib", "gpu", "sn", "model"};

struct kind {
    int64_t cpus, memory, gpus;
    const char *model;
};

struct reader {
    struct table table;
    struct cells cells;
    const struct cluster_source *source;
    struct cluster *cluster;
    struct cluster_size size;
    struct intern kinds; // numbered as the pools are
    struct intern models, names;
    struct arena *arena;
};

bool node_list_recognise(const struct text *text)
{
    struct table table;
    table_open(&table, text, NAMES(COLUMNS));
    bool recognised = table_has(&table, NAME) && table_has(&table, CPU_MILLI);
    table_close(&table);
    return recognised;
}

static bool read_kind(struct reader *reader, struct kind *kind, struct error *error)
{
    struct cells *cells = &reader->cells;
    if (!cells_quantity(cells, CPU_MILLI, QUANTITY_COUNT, &kind->cpus, error) ||
        !cells_quantity(cells, MEMORY_MIB, QUANTITY_MEBIBYTES, &kind->memory, error) ||
        !cells_quantity(cells, GPU, QUANTITY_COUNT, &kind->gpus, error))
        return false;
    kind->cpus *= WHOLE / 1000;
    const char *model = table_cell(&reader->table, MODEL);
    kind->model = cell_is_missing(model) ? NULL : intern_text(&reader->models, model);
    return true;
}

static uint32_t pool_of(struct reader *reader, const struct kind *kind)
{
    uint32_t pool = intern_add(&reader->kinds, kind, sizeof *kind);
    if (pool == reader->cluster->pools.count) {
        const char *model = kind->model ? arena_text(reader->arena, kind->model) : NULL;
        cluster_add_pool(reader->cluster, (struct pool){.name = cluster_config_pool_name(
                                                            reader->source, model        ? model
                                                                            : kind->gpus ? "gpu"
                                                                                         : "cpu"),
                                                        .cpus = kind->cpus,
                                                        .memory = kind->memory,
                                                        .gpus = (int32_t)kind->gpus,
                                                        .gpu_model = model});
    }
    return pool;
}

static bool read_node(struct reader *reader, struct error *error)
{
    struct origin origin = reader->table.rows.origin;
    const char *name = table_cell(&reader->table, NAME);
    if (!*name)
        return fail_at(error, origin, "`sn` is empty; give each node a name");
    if (intern_name(&reader->names, name) < reader->cluster->nodes.count)
        return fail_at(error, origin, "the node '%.80s' is listed twice; keep one row", name);
    struct kind kind;
    if (!read_kind(reader, &kind, error) ||
        !cluster_size_add(&reader->size, 1,
                          &(struct pool){.cpus = kind.cpus, .gpus = (int32_t)kind.gpus}, origin,
                          error))
        return false;
    if (intern_count(&reader->kinds) == CLUSTER_MAX_POOLS)
        return fail_at(error, origin, "a cluster may have at most 10,000 kinds of node");
    cluster_add_node(reader->cluster, pool_of(reader, &kind), arena_text(reader->arena, name));
    return true;
}

static bool read_nodes(struct reader *reader, struct error *error)
{
    struct table *table = &reader->table;
    for (size_t column = 0; column <= NAME; column++)
        if (!table_has(table, column))
            return fail_at(error, table->header, "a node list needs the column `%s`",
                           COLUMNS[column]);
    enum row_result result = table_check_header(table, error) ? ROW_READ : ROW_BAD;
    while (result == ROW_READ && (result = table_next(table, error)) == ROW_READ)
        result = read_node(reader, error) ? ROW_READ : ROW_BAD;
    return result == ROW_END &&
           (reader->cluster->nodes.count > 0 ||
            fail_at(error, table->header, "the list has no nodes; add a row for each"));
}

bool node_list_read(const struct cluster_source *source, struct error *error)
{
    struct reader reader = {
        .source = source, .cluster = &source->cluster_config->cluster, .arena = source->arena};
    table_open(&reader.table, source->text, NAMES(COLUMNS));
    reader.cells = cells_of(&reader.table, (1U << NAME) - 1, (struct notation){0});
    bool read = read_nodes(&reader, error);
    intern_free(&reader.kinds);
    intern_free(&reader.models);
    intern_free(&reader.names);
    table_close(&reader.table);
    return read;
}
