// Users' files, from their bytes to an audited run.
#include <stdio.h>
#include <string.h>

#include "base/util/memory.h"
#include "sim/audit/audit.h"
#include "sim/results/caveats.h"
#include "sim/results/figures.h"
#include "sim/scenario/override.h"
#include "sim/scenario/scenario_load.h"
#include "sim/scenario/scenario_save.h"
#include "tests/fuzz/targets.h"

static const char SITE[] =
    "GresTypes=gpu,shard,mps,disk\nPriorityWeightAge=9 PriorityWeightJobSize=9\n"
    "NodeName=a[1-3] Sockets=2 CoresPerSocket=4 ThreadsPerCore=2 RealMemory=64000 "
    "Gres=gpu:x:2,gpu:y:2,disk:9G Features=p,q\n"
    "NodeName=b1 CPUs=8 RealMemory=9000 Gres=gpu:2,shard:8,mps:200 Features=q\n"
    "PartitionName=all Nodes=ALL Default=YES DefMemPerCPU=900 MaxMemPerCPU=4000 OverSubscribe=YES\n"
    "PartitionName=a Nodes=a[1-3] MinNodes=2 MaxNodes=2 DefCpuPerGPU=2 MaxTime=60 LLN=YES\n";

// Larger runs are slow for good reason.
static bool is_small(const struct replication *run)
{
    const struct cluster *cluster = run->config.cluster;
    return cluster->nodes.count <= 100 && cluster_capacity(cluster).bookable <= 2000 * WHOLE;
}

static void simulate(struct replication *run, struct warnings *warnings)
{
    struct error error;
    bool has_timers = cluster_has_failures(run->config.cluster) ||
                      !policy_guarantees(run->config.policy).passes_at_each_event;
    run->config.until = has_timers ? min_i64(run->config.until, HOUR) : run->config.until;
    run->config.keeps_history = run->config.explains = true;
    if (!replication_run(run, &error))
        return;
    json_decref(figures_of(run));
    json_decref(figures_of_inputs(run));
    caveats_of_inputs(run, warnings);
    caveats_of_schedule(run, warnings);
    struct findings findings = audit(&run->config, &run->schedule);
    if (findings.count > 0)
        fprintf(stderr, "job %zu %s\n", findings.first[0].job, findings.first[0].fault);
    INVARIANT(findings.count == 0);
}

// `settings` are pairs of a key and its YAML, up to a NULL.
static void run(const char *name, const char *const *settings)
{
    struct arena arena = {0};
    struct warnings warnings = {0};
    struct file_cache file_cache;
    struct scenario scenario = {0};
    struct replication run = {0};
    struct error error;
    const struct doc *root = NULL;
    file_cache_init(&file_cache, &warnings);
    bool read = scenario_load(name, &file_cache, &arena, &root, &error);
    for (; read && *settings; settings += 2)
        read = override_apply(&root, settings[0], settings[1], (struct origin){"--set", 0}, &arena,
                              &error);
    if (read && scenario_read(&scenario, root, &file_cache, &error) &&
        scenario_check_complete(&scenario, name, &error) &&
        replication_prepare(&run, &scenario, 0, 1, &file_cache, &warnings, &error) &&
        is_small(&run)) {
        free(scenario_to_yaml(&scenario, &error));
        simulate(&run, &warnings);
    }
    replication_free(&run);
    scenario_free(&scenario);
    file_cache_free(&file_cache);
    warnings_free(&warnings);
    arena_free(&arena);
}

void fuzz_scenario(const char *bytes, size_t size)
{
    fuzz_put_file("input.yaml", bytes, size);
    run("input.yaml", (const char *[]){NULL});
}

void fuzz_trace(const char *bytes, size_t size)
{
    fuzz_put_file("input.csv", bytes, size);
    run("input.csv",
        (const char *[]){"cluster", "{n: {nodes: 3, cpus: 64, gpus: 8, memory: 1T}}", NULL});
}

// A form feed parts slurm.conf from gres.conf.
void fuzz_cluster(const char *bytes, size_t size)
{
    size_t first = strcspn(bytes, "\f");
    fuzz_put_file("input", bytes, first);
    fuzz_put_file("gres.conf", bytes + first + (first < size), size - first - (first < size));
    const char *jobs = "{w: {runtime: 99, jobs: [{gpus: 1}, {sbatch: -n 3 -G 2}, {sbatch: "
                       "--gres=shard:1}, {sbatch: -N 1-2 --exclusive}]}}";
    run("input", (const char *[]){"policy", "slurm", "workload", jobs, NULL});
}

// A CSV with the column `sbatch`.
void fuzz_sbatch(const char *bytes, size_t size)
{
    fuzz_put_file("gres.conf", "", 0);
    fuzz_put_file("slurm.conf", SITE, strlen(SITE));
    fuzz_put_file("jobs.csv", bytes, size);
    run("slurm.conf", (const char *[]){"policy", "slurm", "workload",
                                       "{w: {trace: jobs.csv, format: csv, runtime: 99}}", NULL});
}
