// Splits a job's totals into parts that are as nearly equal as its nodes allow.
#include <math.h>

#include "base/util/bytes.h"
#include "base/util/format.h"
#include "workloads/requests/bundles.h"
#include "workloads/requests/split.h"

struct part {
    const struct hosts *hosts;
    int64_t amounts[AMOUNTS];
};

// Picks the hosts that have the most of one amount. False if there are too few.
static bool pick_largest(struct split *split, enum amount amount)
{
    for (size_t index = 0; index < split->host_count; index++)
        split->hosts[index].rank = split->hosts[index].size[amount];
    split_sort_hosts(split);
    int64_t left = split->recorded_nodes;
    for (size_t index = 0; index < split->host_count; index++) {
        split->hosts[index].picked = min_i64(split->hosts[index].count, left);
        left -= split->hosts[index].picked;
    }
    return left == 0;
}

// The parts of the totals that the picked hosts lack, added up, were `out` exchanged for `in`.
static double shortfall(const struct split *split, const double *held, const struct hosts *out,
                        const struct hosts *in)
{
    double sum = 0;
    for (enum amount amount = 0; amount < AMOUNTS; amount++) {
        int64_t total = split->totals[amount];
        int64_t gain = min_i64(in->size[amount], total) - min_i64(out->size[amount], total);
        sum += ratio(fmax((double)total - held[amount] - (double)gain, 0), (double)total);
    }
    return sum;
}

// Exchanges the one picked host for another that lessens the shortfall most. False if none does.
static bool exchange_host(struct split *split)
{
    struct hosts *end = split->hosts + split->host_count;
    double held[AMOUNTS] = {0};
    for (const struct hosts *hosts = split->hosts; hosts < end; hosts++)
        for (enum amount amount = 0; amount < AMOUNTS; amount++)
            held[amount] +=
                (double)hosts->picked * (double)min_i64(hosts->size[amount], split->totals[amount]);

    double lowest = shortfall(split, held, split->hosts, split->hosts) - 1e-12;
    struct hosts *best_out = NULL;
    struct hosts *best_in = NULL;
    for (struct hosts *out = split->hosts; out < end; out++)
        for (struct hosts *in = split->hosts; out->picked > 0 && in < end; in++) {
            if (in->picked == in->count)
                continue;
            double remaining = shortfall(split, held, out, in);
            if (remaining < lowest) {
                lowest = remaining;
                best_out = out;
                best_in = in;
            }
        }
    if (!best_out)
        return false;
    best_out->picked--;
    best_in->picked++;
    return true;
}

static wide_int held_up_to(const struct split *split, enum amount amount, int64_t unit,
                           int64_t level)
{
    wide_int sum = 0;
    for (size_t index = 0; index < split->host_count; index++)
        sum += (wide_int)split->hosts[index].picked *
               min_i64(split->hosts[index].size[amount] / unit, level);
    return sum;
}

// Gives each part the same level of one amount, or all that its node has. False if that is too
// little.
static bool share_out(const struct split *split, enum amount amount, struct part *parts)
{
    int64_t unit = amount == MEMORY ? MIB : WHOLE;
    int64_t total = split->totals[amount] / unit;
    int64_t level = 0;
    for (int64_t high = total; level < high;) {
        int64_t middle = (level + high + 1) / 2;
        if (held_up_to(split, amount, unit, middle) <= total)
            level = middle;
        else
            high = middle - 1;
    }

    int64_t left = total - (int64_t)held_up_to(split, amount, unit, level);
    for (struct part *part = parts; part < parts + split->recorded_nodes; part++) {
        int64_t size = part->hosts->size[amount] / unit;
        bool takes_one_more = left > 0 && size > level;
        part->amounts[amount] = (min_i64(size, level) + takes_one_more) * unit;
        left -= takes_one_more;
    }
    return left == 0 || (amount == MEMORY && left <= total / MEMORY_ROUNDING);
}

static bool make_parts(const struct split *split, struct part *parts)
{
    struct part *next = parts;
    for (size_t index = 0; index < split->host_count; index++)
        for (int64_t node = 0; node < split->hosts[index].picked; node++)
            next++->hosts = &split->hosts[index];
    return share_out(split, GPUS, parts) && share_out(split, CPUS, parts) &&
           share_out(split, MEMORY, parts);
}

static const char *bundles_text(struct request_builder *builder, const struct job_spec *spec,
                                const struct part *parts, int64_t count)
{
    const struct resource *others = NULL;
    if (spec->given & field_bit(FIELD_RESOURCES))
        others = request_builder_divide_resources(builder, spec->values[FIELD_RESOURCES].resources,
                                                  count);
    byte_array text = {0};
    for (int64_t index = 0; index < count; index++) {
        const int64_t *amounts = parts[index].amounts;
        bytes_put(&text, index == 0 ? "[" : ", ");
        bytes_put(&text, phrase_of("{CPU: %lld, GPU: %lld, memory: %lld",
                                   (long long)(amounts[CPUS] / WHOLE),
                                   (long long)(amounts[GPUS] / WHOLE), (long long)amounts[MEMORY])
                             .text);
        for (const struct resource *other = others; other && other->name; other++)
            bytes_put(&text, arena_format(&builder->scratch, ", \"%s\": %s", other->name,
                                          exact_amount(other->amount).text));
        bytes_put(&text, index + 1 < count ? "}" : "}]");
    }
    const char *kept = arena_copy(&builder->scratch, text.items, text.count);
    array_free(&text);
    return kept;
}

static void set_bundles(struct request_builder *builder, const struct part *parts, int64_t count,
                        struct job_spec *spec)
{
    job_spec_set_text(spec, FIELD_BUNDLES, bundles_text(builder, spec, parts, count));
    job_spec_set_text(spec, FIELD_STRATEGY, STRATEGY_NAMES[STRATEGY_STRICT_SPREAD]);
    spec->given &= ~(SIZE_FIELDS | field_bit(FIELD_RESOURCES));
    uint32_t *pools = arena_zeroed(&builder->scratch, (size_t)count, sizeof *pools);
    for (int64_t index = 0; index < count; index++)
        pools[index] = parts[index].hosts->pool;
    builder->bundle_pools = pools;
}

bool split_unequally(struct request_builder *builder, struct split *split, struct job_spec *spec)
{
    int64_t nodes = split->recorded_nodes;
    if (nodes < 2 || nodes > BUNDLES_MAX || split->totals[GPUS] % WHOLE != 0 ||
        (split->totals[CPUS] < nodes * WHOLE && split->totals[MEMORY] < nodes * MIB))
        return false;
    struct part *parts = arena_zeroed(&builder->scratch, (size_t)nodes, sizeof *parts);
    for (enum amount ranking = split->main; ranking < AMOUNTS; ranking++) {
        if (!pick_largest(split, ranking))
            return false;
        for (int64_t exchanges = 0; exchanges < 2 * nodes && exchange_host(split); exchanges++)
            continue;
        if (make_parts(split, parts)) {
            set_bundles(builder, parts, nodes, spec);
            return true;
        }
    }
    return false;
}
