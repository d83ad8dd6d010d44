// Reads a cluster from a CSV that has a row for each node, as in Alibaba's 2023 GPU trace. The
// nodes keep their names and their order, and equal ones form a pool.
#include "base/io/cells.h"
#include "base/util/intern.h"
#include "sim/scenario/cluster/cluster_file.h"
#include "sim/scenario/cluster/cluster_limits.h"

// Every column before MODEL is required.
enum node_column { CPU_MILLI, MEMORY_MIB, GPU, NAME, MODEL };

static const char *const COLUMNS[] = {
    [CPU_MILLI] = "cpu_milli", [MEMORY_MIB] = "memory_mib", [GPU] = "gpu", [NAME] = "sn",
    [MODEL] = "model",
};

#define NUMERIC_COLUMNS (1U << CPU_MILLI | 1U << MEMORY_MIB | 1U << GPU)

// Nodes for which this is equal form one pool. The pool is made from this alone, so whatever is to
// reach the pool is also compared.
BEGIN_COMPARED_AS_BYTES
struct listed_hardware {
    int64_t cpus;
    int64_t memory;
    int64_t gpus;
    const char *gpu_model; // interned; or NULL
};
END_COMPARED_AS_BYTES

struct node_list_reader {
    const struct cluster_source *source;
    struct cluster *cluster;
    struct cluster_size size;
    struct table table;
    struct cells cells;
    struct intern hardware; // of struct listed_hardware, numbered as the pools are
    struct intern gpu_models;
    struct intern node_names; // numbered as the nodes are
};

static bool recognise_node_list(const struct text *text)
{
    struct table table;
    table_open(&table, text, NAMES(COLUMNS));
    bool is_node_list = table_has(&table, NAME) && table_has(&table, CPU_MILLI);
    table_close(&table);
    return is_node_list;
}

static bool read_hardware(struct node_list_reader *reader, struct listed_hardware *hardware,
                          struct error *error)
{
    struct cells *cells = &reader->cells;
    int64_t millicpus;
    if (!cells_quantity(cells, CPU_MILLI, QUANTITY_COUNT, &millicpus, error))
        return false;
    hardware->cpus = millicpus * (WHOLE / 1000);

    if (!cells_quantity(cells, MEMORY_MIB, QUANTITY_MEBIBYTES, &hardware->memory, error))
        return false;
    if (!cells_quantity(cells, GPU, QUANTITY_COUNT, &hardware->gpus, error))
        return false;

    const char *model = table_cell(&reader->table, MODEL);
    if (!cell_is_missing(model))
        hardware->gpu_model = intern_text(&reader->gpu_models, model);
    return true;
}

// A pool is named after its GPU model, or else `gpu` or `cpu`.
static void add_pool(struct node_list_reader *reader, const struct listed_hardware *hardware)
{
    struct pool pool = {
        .cpus = hardware->cpus,
        .memory = hardware->memory,
        .gpus = (int32_t)hardware->gpus,
    };
    const char *name = hardware->gpus > 0 ? "gpu" : "cpu";
    if (hardware->gpu_model) {
        pool.gpu_model = arena_text(reader->source->arena, hardware->gpu_model);
        name = pool.gpu_model;
    }

    pool.name = cluster_source_new_pool_name(reader->source, name);
    cluster_add_pool(reader->cluster, pool);
}

// Adds the node of the table's current row.
static bool read_node(struct node_list_reader *reader, struct error *error)
{
    struct cluster *cluster = reader->cluster;
    struct origin origin = reader->table.rows.origin;
    const char *name = table_cell(&reader->table, NAME);
    if (!*name)
        return fail_at(error, origin, "`sn` is empty; give each node a name");
    uint32_t node = intern_add_text(&reader->node_names, name);
    if (node < cluster->nodes.count)
        return fail_at(error, origin, "the node '%.80s' is listed twice; keep one row", name);

    struct listed_hardware hardware = {0};
    if (!read_hardware(reader, &hardware, error))
        return false;

    struct pool amounts = {.cpus = hardware.cpus, .gpus = (int32_t)hardware.gpus};
    if (!cluster_limits_add(&reader->size, 1, &amounts, origin, error))
        return false;
    if (cluster->pools.count == CLUSTER_MAX_POOLS)
        return fail_at(error, origin, "a cluster may have at most 10,000 kinds of node");

    uint32_t pool = intern_add(&reader->hardware, &hardware, sizeof hardware);
    if (pool == cluster->pools.count)
        add_pool(reader, &hardware);
    cluster_add_node(cluster, pool, arena_text(reader->source->arena, name));
    return true;
}

static bool read_nodes(struct node_list_reader *reader, struct error *error)
{
    struct table *table = &reader->table;
    for (size_t column = 0; column < MODEL; column++)
        if (!table_has(table, column))
            return fail_at(error, table->header, "a node list needs the column `%s`",
                           COLUMNS[column]);
    if (!table_check_header(table, error))
        return false;

    enum row_result result = table_next(table, error);
    while (result == ROW_READ) {
        if (!read_node(reader, error))
            return false;
        result = table_next(table, error);
    }
    if (result != ROW_END)
        return false;

    if (reader->cluster->nodes.count == 0)
        return fail_at(error, table->header, "the list has no nodes; add a row for each");
    return true;
}

static bool read_node_list(const struct cluster_source *source, struct error *error)
{
    struct node_list_reader reader = {.source = source, .cluster = &source->config->cluster};
    table_open(&reader.table, source->text, NAMES(COLUMNS));
    reader.cells = cells_init(&reader.table, NUMERIC_COLUMNS, (struct notation){0});

    bool ok = read_nodes(&reader, error);

    intern_free(&reader.hardware);
    intern_free(&reader.gpu_models);
    intern_free(&reader.node_names);
    table_close(&reader.table);
    return ok;
}

const struct cluster_format NODE_LIST_FORMAT = {
    .description = "a node list with the header sn,cpu_milli,memory_mib,gpu,model",
    .recognise = recognise_node_list,
    .read = read_node_list,
};
