#include "tests/support/cluster_text.h"

#include <stdio.h>

#include "base/io/doc_read.h"
#include "sim/scenario/cluster/cluster_config.h"

static const char *const MODES[PREEMPT_MODES] = {
    [PREEMPT_MODE_UNSET] = "unset",   [PREEMPT_MODE_OFF] = "off",
    [PREEMPT_MODE_RESUME] = "resume", [PREEMPT_MODE_REQUEUE] = "requeue",
    [PREEMPT_MODE_CANCEL] = "cancel",
};

static const char *const BASES[] = {
    [PREEMPT_BY_PRIORITY] = "priority", [PREEMPT_BY_QOS] = "qos", [PREEMPT_BY_TIER] = "tier"};

// Each of these three writes nothing for a value that is not set.

static void put_text(FILE *out, const char *name, const char *text)
{
    if (text)
        fprintf(out, " %s=%s", name, text);
}

static void put_number(FILE *out, const char *name, int64_t number, int64_t unit)
{
    if (number != 0 && number != NEVER)
        fprintf(out, " %s=%lld", name, (long long)(number / unit));
}

static void put_flag(FILE *out, const char *name, bool is_set)
{
    if (is_set)
        fprintf(out, " %s", name);
}

static void put_weights(FILE *out, struct tres_weights weights)
{
    for (size_t index = 0; index < weights.count; index++) {
        struct tres_weight entry = weights.items[index];
        fprintf(out, " %s", TRES_NAMES[entry.tres.kind]);
        if (entry.tres.name)
            fprintf(out, ":%s", entry.tres.name);
        fprintf(out, "*%g", entry.weight);
    }
}

static const char *switch_name(const struct cluster *cluster, uint32_t number)
{
    return number == NO_INDEX ? "-" : cluster->switches[number].name;
}

static void put_node(FILE *out, const struct cluster *cluster, size_t node)
{
    const struct pool *pool = cluster_pool_of(cluster, node);
    fprintf(out, "node %s:", cluster->nodes.items[node].name);
    put_text(out, "pool", pool->name);
    put_number(out, "cpus", pool->cpus, WHOLE);
    put_number(out, "threads", pool->threads, 1);
    put_number(out, "memory", pool->memory, MIB);
    put_number(out, "weight", pool->weight, 1);
    put_text(out, "features", pool->features);
    put_text(out, "partitions", pool->partitions);
    put_text(out, "rack", switch_name(cluster, cluster->nodes.items[node].leaf));
    put_text(out, "model", pool->gpu_model);
    put_number(out, "gpus", pool->gpus, 1);

    put_number(out, "sockets", pool->sockets, 1);
    for (int32_t device = 0; pool->socket_of && device < pool_devices(pool); device++)
        fprintf(out, " %d", pool->socket_of[device]);
    fputc('\n', out);
}

static void put_cluster(FILE *out, const struct cluster *cluster)
{
    for (size_t node = 0; node < cluster->nodes.count; node++)
        put_node(out, cluster, node);
    for (size_t index = 0; index < cluster->switch_count; index++)
        fprintf(out, "switch %s under %s\n", cluster->switches[index].name,
                switch_name(cluster, cluster->switches[index].parent));

    for (size_t index = 0; index < cluster->reservation_count; index++) {
        const struct reservation *reservation = &cluster->reservations[index];
        fputs("reservation:", out);
        put_text(out, "pool", reservation->pool);
        put_number(out, "from", reservation->from, SECOND);
        put_number(out, "to", reservation->to, SECOND);
        put_number(out, "every", reservation->every, SECOND);
        fputc('\n', out);
    }

    fputs("licences:", out);
    for (const struct resource *licence = cluster->licences; licence && licence->name; licence++)
        put_number(out, licence->name, licence->amount, WHOLE);
    fputc('\n', out);
}

static void put_partition(FILE *out, const struct slurm_config *slurm,
                          const struct partition *partition)
{
    fprintf(out, "partition %s:", partition->name);
    put_flag(out, "default", partition == slurm->default_partition);
    put_number(out, "tier", partition->attrs.tier, 1);
    fprintf(out, " factor=%g", partition->attrs.factor);
    put_number(out, "default_time", partition->default_time, SECOND);
    put_number(out, "max_time", partition->max_time, SECOND);
    put_number(out, "min_nodes", partition->defaults.min_nodes, 1);
    put_number(out, "max_nodes", partition->max_nodes, 1);
    put_number(out, "memory_per_cpu", partition->defaults.memory_per_cpu, MIB);
    put_number(out, "memory_per_gpu", partition->defaults.memory_per_gpu, MIB);
    put_number(out, "memory_per_node", partition->defaults.memory_per_node, MIB);
    put_number(out, "cpus_per_gpu", partition->defaults.cpus_per_gpu, 1);
    put_number(out, "max_memory_per_cpu", partition->defaults.max_memory_per_cpu, MIB);
    put_flag(out, "exclusive", partition->is_exclusive);
    put_flag(out, "has_default_time", partition->has_default_time);
    put_text(out, "accounts", partition->allowed_accounts);
    put_text(out, "not_accounts", partition->denied_accounts);
    put_text(out, "qos", partition->allowed_qos);
    put_text(out, "not_qos", partition->denied_qos);
    fputc('\n', out);
}

static void put_accounts(FILE *out, const struct accounts *accounts)
{
    fputs("enforced:", out);
    put_flag(out, "associations", accounts->requires_association);
    put_flag(out, "limits", !accounts->ignores_limits);
    put_flag(out, "qos", accounts->requires_qos);
    fputc('\n', out);

    for (size_t index = 0; index < accounts->partition_count; index++) {
        const struct partition_terms *terms = &accounts->partitions[index];
        fprintf(out, "terms of %s:", terms->name);
        put_text(out, "mode", MODES[terms->as_victim.mode]);
        put_number(out, "grace", terms->as_victim.grace, SECOND);
        put_text(out, "qos", terms->qos);
        put_flag(out, "largest", terms->billing.takes_largest);
        put_weights(out, terms->billing.weights);
        fputc('\n', out);
    }
}

static void put_priority(FILE *out, const struct slurm_tuning *tuning)
{
    fputs("priority:", out);
    put_flag(out, "basic", tuning->is_basic);
    put_number(out, "max_age", tuning->max_age, SECOND);
    put_number(out, "half_life", tuning->half_life, SECOND);
    put_number(out, "period", tuning->calc_period, SECOND);
    put_number(out, "age", tuning->age_weight, 1);
    put_number(out, "share", tuning->share_weight, 1);
    put_number(out, "size", tuning->size_weight, 1);
    put_number(out, "partition", tuning->partition_weight, 1);
    put_number(out, "qos", tuning->qos_weight, 1);
    put_number(out, "account", tuning->account_weight, 1);
    put_weights(out, tuning->tres_weights);
    put_flag(out, "relative", tuning->size_is_relative_to_time);
    put_flag(out, "classic", tuning->lacks_fair_tree);
    put_flag(out, "accrues", tuning->ages_while_held);
    put_flag(out, "raw_qos", tuning->qos_is_raw);
    put_flag(out, "raw_account", tuning->account_is_raw);
    put_flag(out, "raw_tres", tuning->tres_is_raw);
    fputc('\n', out);
}

static void put_settings(FILE *out, const struct cluster_config *config)
{
    const struct slurm_config *slurm = config->slurm_config;
    fputs("scheduler:", out);
    put_number(out, "interval", config->tuning.interval, SECOND);
    put_number(out, "window", config->tuning.window, SECOND);
    put_flag(out, "memory", slurm->counts_memory);
    put_flag(out, "accounts_gpus", slurm->accounts_gpus);
    put_number(out, "switch_wait", config->tuning.max_switch_wait, SECOND);
    put_flag(out, "cancels_unsatisfiable", config->tuning.cancels_unsatisfiable);
    put_flag(out, "limits_block", config->tuning.limits_block);
    put_flag(out, "binds_sockets", slurm->binds_sockets);
    put_flag(out, "all_partitions", slurm->enforces_all_partitions);
    put_flag(out, "sub_accounts", slurm->lists_cover_sub_accounts);
    put_flag(out, "no_requeue", slurm->lacks_requeue);

    fputs("\npreemption:", out);
    if (config->preempts) {
        put_text(out, "by", BASES[config->preemption.basis]);
        put_text(out, "mode", MODES[config->preemption.mode]);
        put_number(out, "exempt", config->min_runtime, SECOND);
        put_number(out, "delay", config->preemption.requeue_delay, SECOND);
    }
    fputc('\n', out);
}

static void put_config(FILE *out, const struct cluster_config *config)
{
    put_cluster(out, &config->cluster);
    const struct slurm_config *slurm = config->slurm_config;
    if (!slurm)
        return;

    for (size_t index = 0; index < slurm->partition_count; index++)
        put_partition(out, slurm, &slurm->partitions[index]);
    put_accounts(out, &config->accounts);
    put_priority(out, &config->tuning);
    put_settings(out, config);
}

static void put_racks(FILE *out, const struct cluster_config *config)
{
    const struct cluster *cluster = &config->cluster;
    for (size_t node = 0; node < cluster->nodes.count; node++)
        fprintf(out, "%s%s", node > 0 ? " " : "",
                switch_name(cluster, cluster->nodes.items[node].leaf));
}

static void put_checksum(FILE *out, const struct cluster_config *config)
{
    fprintf(out, "%llx", (unsigned long long)config->checksum);
}

static const char *describe(const char *yaml,
                            void (*put)(FILE *out, const struct cluster_config *config))
{
    struct arena arena = {0};
    struct file_cache files;
    file_cache_init(&files, NULL);

    const struct doc *value = NULL;
    struct cluster_config config = {0};
    struct error error;
    if (!doc_read(yaml, (struct origin){.source = "test", .line = 1}, &arena, &value, &error))
        give_up("%s", error.text);
    if (!cluster_config_read(&config, value, &files, &arena, &error))
        give_up("%s", error.text);

    char *bytes = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&bytes, &size);
    require(out, "out of memory");
    put(out, &config);
    fclose(out);
    const char *text = text_of("%s", bytes);

    free(bytes);
    cluster_free(&config.cluster);
    file_cache_free(&files);
    arena_free(&arena);
    return text;
}

const char *cluster_text(const char *yaml)
{
    return describe(yaml, put_config);
}

const char *cluster_racks(const char *yaml)
{
    return describe(yaml, put_racks);
}

const char *cluster_checksum(const char *yaml)
{
    return describe(yaml, put_checksum);
}

const char *cluster_messages(int status, const char *path)
{
    const char *workload = "{w: {count: 1, runtime: 1}}";
    return shell(status, "headroom show burst --cluster %s --workload '%s'", path, workload).err;
}
