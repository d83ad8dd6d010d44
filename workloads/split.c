// A trace tells what a job had in all, and the scheduler needs tasks that each fit a node.
//
// The job did run, so some division of it fits. The simplest that does is taken: equal parts, one
// to a node; a task for each GPU or CPU; or unequal parts, as bundles.
#include <string.h>

#include "base/bytes.h"
#include "base/format.h"
#include "workloads/bundles.h"
#include "workloads/constraint.h"
#include "workloads/partitions.h"
#include "workloads/slurm_words.h"

enum { USUAL_GPUS = 8 };

// sacct may print memory to three digits, which can add up to one part in 200.
enum { MEMORY_ROUNDING = 200 };

enum amount { GPUS, CPUS, MEMORY, AMOUNTS };

static const enum field AMOUNT_FIELDS[AMOUNTS] = {FIELD_GPUS, FIELD_CPUS, FIELD_MEMORY};

// Nodes of one pool that the job may have run on.
struct hosts {
    int64_t count;
    int64_t size[AMOUNTS]; // of each
    int64_t rank;          // set before sorting, which puts the highest first
};

struct split {
    int64_t totals[AMOUNTS];
    enum amount main; // GPUs if it has any, else CPUs
    int64_t recorded_nodes;
    bool needs_tasks;
    struct hosts *hosts;
    size_t host_count;
};

struct division {
    int64_t tasks, nodes;
};

static void add_hosts(struct split *split, const struct pool *pool, int64_t count)
{
    if (count == 0)
        return;
    split->hosts[split->host_count++] = (struct hosts){
        .count = count,
        .size = {[GPUS] = pool_devices(pool) * WHOLE, [CPUS] = pool->cpus, [MEMORY] = pool->memory},
    };
}

// Adds none unless the cluster has every node that the trace names.
static void find_recorded_hosts(struct maker *maker, const char *list, struct split *split)
{
    const struct cluster *cluster = maker->venue.cluster;
    int64_t *counts = arena_zeroed(&maker->scratch, cluster->pools.count + 1, sizeof *counts);
    name_array names = {0};
    struct error ignored;
    bool has_all = hostlist_expand(list, &names, &maker->scratch, &ignored) &&
                   (int64_t)names.count == split->recorded_nodes;
    for (size_t index = 0; has_all && index < names.count; index++) {
        uint32_t node = maker_find_node(maker, names.items[index]);
        has_all = node != NO_INDEX;
        if (has_all)
            counts[cluster->nodes.items[node].pool]++;
    }
    array_free(&names);
    for (size_t pool = 0; has_all && pool < cluster->pools.count; pool++)
        add_hosts(split, &cluster->pools.items[pool], counts[pool]);
}

static bool is_in_any(const partition_list *partitions, const struct pool *pool)
{
    for (size_t index = 0; index < partitions->count; index++) {
        const uint8_t *pools = partitions->items[index]->terms.pools;
        if (!pools || pools[pool->number])
            return true;
    }
    return false;
}

static void find_suitable_hosts(struct maker *maker, const struct draft *draft, struct split *split)
{
    const struct cluster *cluster = maker->venue.cluster;
    const char *constraint = draft_wanted(draft, FIELD_CONSTRAINT);
    struct request request = {.gpu_model = draft_wanted(draft, FIELD_GPU_MODEL)};
    if (request.gpu_model)
        request.gpu_model = maker_spell_models(maker, request.gpu_model);
    partition_list partitions = {0};
    if (draft->given & field_bit(FIELD_PARTITION))
        partitions_find(maker, draft->values[FIELD_PARTITION].text, &partitions);
    for (size_t index = 0; index < cluster->pools.count; index++) {
        const struct pool *pool = &cluster->pools.items[index];
        bool has_features = !constraint || !pool->features || constraint_can_hold(constraint, pool);
        bool is_open = partitions.count > 0 ? is_in_any(&partitions, pool)
                                            : !venue_restricts_pool(&maker->venue, index);
        if (is_open && pool_has_model(pool, &request) && has_features)
            add_hosts(split, pool, pool->nodes);
    }
    array_free(&partitions);
}

// In whole GPUs or CPUs.
static int64_t largest_host(const struct split *split, enum amount amount)
{
    int64_t size = 0;
    for (size_t index = 0; index < split->host_count; index++)
        size = most(size, split->hosts[index].size[amount] / WHOLE * WHOLE);
    if (size > 0)
        return size;
    return amount == GPUS ? USUAL_GPUS * WHOLE : AMOUNT_MAX;
}

static int64_t nodes_to_hold(const struct split *split, enum amount amount)
{
    int64_t size = largest_host(split, amount);
    return (split->totals[amount] + size - 1) / size;
}

static struct division usual_division(const struct split *split)
{
    int64_t total = split->totals[split->main];
    int64_t nodes = split->recorded_nodes;
    // A node that had only CPUs of a job with GPUs cannot be told from the totals.
    if (total > 0)
        nodes = least(nodes, most(total / WHOLE, 1));
    nodes = most(nodes, nodes_to_hold(split, split->main));
    // But they may have been too many for fewer nodes. Those then share the GPUs out, in fractions.
    nodes = most(nodes, least(split->recorded_nodes, nodes_to_hold(split, CPUS)));
    nodes = most(nodes, 1);

    bool is_even = total % (nodes * WHOLE) == 0 || total < nodes * WHOLE || total % WHOLE != 0;
    return (struct division){.tasks = is_even ? nodes : total / WHOLE, .nodes = nodes};
}

static int compare_ranks(const void *a, const void *b)
{
    int64_t first = ((const struct hosts *)a)->rank;
    int64_t second = ((const struct hosts *)b)->rank;
    return (first < second) - (first > second);
}

static bool division_fits(struct split *split, struct division division)
{
    int64_t most_on_a_node = division.tasks - division.nodes + 1;
    for (size_t index = 0; index < split->host_count; index++) {
        struct hosts *hosts = &split->hosts[index];
        hosts->rank = most_on_a_node;
        for (enum amount amount = 0; amount < AMOUNTS; amount++) {
            int64_t each = split->totals[amount] / division.tasks;
            if (each > 0)
                hosts->rank = least(hosts->rank, hosts->size[amount] / each);
        }
    }
    qsort(split->hosts, split->host_count, sizeof *split->hosts, compare_ranks);

    int64_t nodes = 0;
    int64_t tasks = 0;
    for (size_t index = 0; index < split->host_count && split->hosts[index].rank > 0; index++) {
        int64_t taken = least(split->hosts[index].count, division.nodes - nodes);
        nodes += taken;
        tasks += taken * split->hosts[index].rank;
    }
    return nodes == division.nodes && tasks >= division.tasks;
}

// Lowers the memory to all that `nodes` hosts have, if rounding accounts for the difference.
static bool undo_rounding(struct split *split, int64_t nodes)
{
    int64_t each = split->totals[MEMORY] / nodes;
    int64_t nearest = 0;
    for (size_t index = 0; index < split->host_count; index++)
        if (split->hosts[index].size[MEMORY] < each)
            nearest = most(nearest, split->hosts[index].size[MEMORY]);
    if (nearest == 0 || each - nearest > each / MEMORY_ROUNDING)
        return false;
    split->totals[MEMORY] = nearest * nodes;
    return true;
}

static void divide_equally(struct maker *maker, const struct split *split, struct division division,
                           struct draft *draft)
{
    for (enum amount amount = 0; amount < AMOUNTS; amount++)
        draft->values[AMOUNT_FIELDS[amount]].number = split->totals[amount] / division.tasks;
    if (division.nodes == 1)
        return;

    draft_set_number(draft, FIELD_TASKS, division.tasks);
    if (division.tasks == division.nodes)
        draft_set_number(draft, FIELD_MAX_PER_NODE, 1);
    else
        draft_set_number(draft, FIELD_NODES, division.nodes);
    if (draft->given & field_bit(FIELD_RESOURCES))
        draft->values[FIELD_RESOURCES].resources =
            maker_divide_resources(maker, draft->values[FIELD_RESOURCES].resources, division.tasks);
}

// The sizes of `nodes` hosts that have the most of one amount. False if there are too few.
static bool pick_hosts(struct split *split, enum amount amount, int64_t nodes,
                       int64_t (*sizes)[AMOUNTS])
{
    for (size_t index = 0; index < split->host_count; index++)
        split->hosts[index].rank = split->hosts[index].size[amount];
    qsort(split->hosts, split->host_count, sizeof *split->hosts, compare_ranks);
    int64_t picked = 0;
    for (size_t index = 0; index < split->host_count; index++)
        for (int64_t left = split->hosts[index].count; left > 0 && picked < nodes; left--)
            memcpy(sizes[picked++], split->hosts[index].size, sizeof *sizes);
    return picked == nodes;
}

// Replaces the nodes' sizes by their parts of one amount, which are as equal as the sizes allow.
// False if the sizes add up to too little.
static bool share_out(const struct split *split, enum amount amount, int64_t nodes,
                      int64_t (*sizes)[AMOUNTS])
{
    int64_t unit = amount == MEMORY ? MIB : WHOLE;
    int64_t total = split->totals[amount] / unit;
    int64_t low = 0;
    int64_t high = total;
    while (low < high) {
        int64_t level = (low + high + 1) / 2;
        wide_int sum = 0;
        for (int64_t node = 0; node < nodes; node++)
            sum += least(sizes[node][amount] / unit, level);
        if (sum <= total)
            low = level;
        else
            high = level - 1;
    }

    int64_t left = total;
    for (int64_t node = 0; node < nodes; node++)
        left -= least(sizes[node][amount] / unit, low);
    for (int64_t node = 0; node < nodes; node++) {
        int64_t size = sizes[node][amount] / unit;
        bool takes_one_more = left > 0 && size > low;
        sizes[node][amount] = (least(size, low) + takes_one_more) * unit;
        left -= takes_one_more;
    }
    return left == 0 || (amount == MEMORY && left <= total / MEMORY_ROUNDING);
}

static const char *bundles_text(struct maker *maker, const struct draft *draft, int64_t nodes,
                                int64_t (*parts)[AMOUNTS])
{
    const struct resource *others = NULL;
    if (draft->given & field_bit(FIELD_RESOURCES))
        others = maker_divide_resources(maker, draft->values[FIELD_RESOURCES].resources, nodes);
    byte_array text = {0};
    for (int64_t node = 0; node < nodes; node++) {
        bytes_put(&text, node == 0 ? "[" : ", ");
        bytes_put(&text,
                  phrase_of("{CPU: %lld, GPU: %lld, memory: %lld",
                            (long long)(parts[node][CPUS] / WHOLE),
                            (long long)(parts[node][GPUS] / WHOLE), (long long)parts[node][MEMORY])
                      .text);
        for (const struct resource *other = others; other && other->name; other++)
            bytes_put(&text, arena_format(&maker->scratch, ", \"%s\": %s", other->name,
                                          exact_amount(other->amount).text));
        bytes_put(&text, node + 1 < nodes ? "}" : "}]");
    }
    const char *kept = arena_copy(&maker->scratch, text.items, text.count);
    array_free(&text);
    return kept;
}

static bool divide_unequally(struct maker *maker, struct split *split, struct draft *draft)
{
    int64_t nodes = split->recorded_nodes;
    if (nodes < 2 || nodes > BUNDLES_MAX || split->totals[CPUS] < nodes * WHOLE ||
        split->totals[GPUS] % WHOLE != 0)
        return false;
    int64_t(*parts)[AMOUNTS] = arena_zeroed(&maker->scratch, (size_t)nodes, sizeof *parts);
    for (enum amount ranking = split->main; ranking < AMOUNTS; ranking++) {
        bool fits = pick_hosts(split, ranking, nodes, parts);
        for (enum amount amount = 0; fits && amount < AMOUNTS; amount++)
            fits = share_out(split, amount, nodes, parts);
        if (!fits)
            continue;
        draft_set_text(draft, FIELD_BUNDLES, bundles_text(maker, draft, nodes, parts));
        draft_set_text(draft, FIELD_STRATEGY, STRATEGY_NAMES[STRATEGY_STRICT_SPREAD]);
        draft->given &= ~(SIZE_FIELDS | field_bit(FIELD_RESOURCES));
        return true;
    }
    return false;
}

static struct split split_of(struct maker *maker, const struct draft *draft)
{
    size_t pools = maker->venue.cluster->pools.count;
    struct split split = {
        .recorded_nodes = draft_number(draft, FIELD_NODES, 1),
        .hosts = arena_zeroed(&maker->scratch, pools + 1, sizeof *split.hosts),
    };
    for (enum amount amount = 0; amount < AMOUNTS; amount++)
        split.totals[amount] = draft_number(draft, AMOUNT_FIELDS[amount], 0);
    split.main = split.totals[GPUS] > 0 ? GPUS : CPUS;
    return split;
}

// False if no division fits the hosts. The draft is then as it was.
static bool divide_to_fit(struct maker *maker, struct split split, struct draft *draft)
{
    struct division usual = usual_division(&split);
    struct division finest = {most(split.totals[split.main] / WHOLE, usual.nodes), usual.nodes};
    // Shards are counted for each node, so such a job must have one task on each.
    if (draft_number(draft, FIELD_SHARDS, 0) > 0 || draft_number(draft, FIELD_MPS, 0) > 0) {
        finest = (struct division){.tasks = split.recorded_nodes, .nodes = split.recorded_nodes};
        divide_equally(maker, &split, finest, draft);
        return true;
    }

    struct split rounded = split;
    if (division_fits(&split, usual))
        divide_equally(maker, &split, usual, draft);
    else if (undo_rounding(&rounded, usual.nodes) && division_fits(&rounded, usual))
        divide_equally(maker, &rounded, usual, draft);
    else if (division_fits(&split, finest))
        divide_equally(maker, &split, finest, draft);
    else
        return !split.needs_tasks && divide_unequally(maker, &split, draft);
    return true;
}

void draft_split(struct maker *maker, struct draft *draft, bool needs_tasks)
{
    if (draft->given & field_bit(FIELD_TASKS))
        return;
    struct split split = split_of(maker, draft);
    split.needs_tasks = needs_tasks;
    draft->given &= ~field_bit(FIELD_NODES);

    const char *recorded = draft_text(draft, FIELD_RECORDED_NODES);
    if (recorded && split.recorded_nodes > 1)
        find_recorded_hosts(maker, recorded, &split);
    if (split.host_count > 0 && divide_to_fit(maker, split, draft))
        return;

    split.host_count = 0;
    find_suitable_hosts(maker, draft, &split);
    if (!divide_to_fit(maker, split, draft))
        divide_equally(maker, &split, usual_division(&split), draft);
}
