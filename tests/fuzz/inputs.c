// The fuzz targets for users' files. Each takes the bytes as far as they go: through the reader,
// into a simulation, and on to the auditor. An input may be refused at any step. A failure is a
// crash, a broken invariant, or a schedule that the auditor faults.
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "base/util/format.h"
#include "base/util/memory.h"
#include "sim/audit/audit.h"
#include "sim/results/caveats.h"
#include "sim/results/figures.h"
#include "sim/scenario/override.h"
#include "sim/scenario/scenario_load.h"
#include "sim/scenario/scenario_save.h"
#include "tests/fuzz/targets.h"
#include "workloads/sbatch/sbatch_edit.h"
#include "workloads/sbatch/sbatch_gpus.h"

// Larger runs are slow for good reason, and the fuzzer would report them as hangs.
enum {
    MAX_SIMULATED_NODES = 100,
    MAX_SIMULATED_GPUS = 2000, // that can be booked, so oversubscription counts
};

// Checking the scheduler's caches adds a scan to each use of one, so it has lower limits.
enum {
    MAX_CHECKED_NODES = 32,
    MAX_CHECKED_GPUS = 256,
    MAX_CHECKED_JOBS = 200,
};

// As given by `--set KEY=YAML`. A list of them ends at one without a key.
struct fuzz_override {
    const char *key;
    const char *yaml;
};

// What one input allocates on its way to a schedule.
struct fuzz_run {
    struct arena arena;
    struct warnings warnings;
    struct file_cache file_cache;
    struct scenario scenario;
    struct replication run;
};

static bool read_scenario(struct fuzz_run *fuzz, const char *path,
                          const struct fuzz_override *overrides, struct error *error)
{
    const struct doc *root = NULL;
    if (!scenario_load(path, &fuzz->file_cache, &fuzz->arena, &root, error))
        return false;

    struct origin origin = {.source = "--set"};
    for (const struct fuzz_override *override = overrides; override->key; override++) {
        if (!override_apply(&root, override->key, override->yaml, origin, &fuzz->arena, error))
            return false;
    }

    if (!scenario_read(&fuzz->scenario, root, &fuzz->file_cache, error))
        return false;
    return scenario_check_complete(&fuzz->scenario, path, error);
}

static bool is_within(const struct cluster *cluster, size_t max_nodes, int64_t max_gpus)
{
    return cluster->nodes.count <= max_nodes &&
           cluster_capacity(cluster).bookable <= max_gpus * WHOLE;
}

static void simulate_and_audit(struct replication *run, struct warnings *warnings)
{
    // Node failures and timed passes make events for as long as the clock runs, and an input can
    // make it run for years.
    bool has_timers = cluster_has_failures(run->config.cluster) ||
                      !policy_guarantees(run->config.policy).passes_at_each_event;
    if (has_timers)
        run->config.until = min_i64(run->config.until, HOUR);
    run->config.keeps_history = true;
    run->config.explains = true;

    struct error error;
    if (!replication_run(run, &error))
        return;

    // These are run only to see that they do no harm.
    json_decref(figures_of(run));
    json_decref(figures_of_inputs(run));
    caveats_of_inputs(run, warnings);
    caveats_of_schedule(run, warnings);

    struct findings findings = audit(&run->config, &run->schedule);
    if (findings.count > 0)
        fprintf(stderr, "job %zu %s\n", findings.first[0].job, findings.first[0].fault);
    INVARIANT(findings.count == 0);
}

static void read_and_simulate(struct fuzz_run *fuzz, const char *path,
                              const struct fuzz_override *overrides)
{
    struct error error;
    if (!read_scenario(fuzz, path, overrides, &error))
        return;

    struct replication *run = &fuzz->run;
    if (!replication_prepare(run, &fuzz->scenario, 0, 1, &fuzz->file_cache, &fuzz->warnings,
                             &error))
        return;
    if (!is_within(run->config.cluster, MAX_SIMULATED_NODES, MAX_SIMULATED_GPUS))
        return;

    free(scenario_to_yaml(&fuzz->scenario, &error));

    // The run points to the scenario's policy.
    fuzz->scenario.policy.checks_caches =
        is_within(run->config.cluster, MAX_CHECKED_NODES, MAX_CHECKED_GPUS) &&
        run->workload.jobs.count <= MAX_CHECKED_JOBS;
    simulate_and_audit(run, &fuzz->warnings);
}

// Does what `headroom run PATH --set ...` does, if the cluster is small enough.
static void run_file(const char *path, const struct fuzz_override *overrides)
{
    struct fuzz_run fuzz = {0};
    file_cache_init(&fuzz.file_cache, &fuzz.warnings);

    read_and_simulate(&fuzz, path, overrides);

    replication_free(&fuzz.run);
    scenario_free(&fuzz.scenario);
    file_cache_free(&fuzz.file_cache);
    warnings_free(&fuzz.warnings);
    arena_free(&fuzz.arena);
}

void fuzz_scenario(const char *bytes, size_t size)
{
    const struct fuzz_override none[] = {{0}};
    fuzz_put_file("input.yaml", bytes, size);
    run_file("input.yaml", none);
}

// The bytes are a Lua script, which serves as the order and as the placement.
void fuzz_script(const char *bytes, size_t size)
{
    static const char SCENARIO[] =
        "cluster: {n: {nodes: 2, cpus: 8, gpus: 2}}\n"
        "policy: {order: {script: input.lua}, placement: {script: input.lua}}\n"
        "workload: {w: {runtime: 9, jobs: [{gpus: 2, tasks: 2}, {gpus: 1, user: ann, limit: 20},\n"
        "  {gpus: 0.5, submit: 1}, {cpus: 8, submit: 2}]}}\n";

    const struct fuzz_override none[] = {{0}};
    fuzz_put_file("input.lua", bytes, size);
    fuzz_put_file("input.yaml", SCENARIO, strlen(SCENARIO));
    run_file("input.yaml", none);
}

void fuzz_trace(const char *bytes, size_t size)
{
    const struct fuzz_override overrides[] = {
        {"cluster", .yaml = "{n: {nodes: 3, cpus: 64, gpus: 8, memory: 1T}}"},
        {0},
    };
    fuzz_put_file("input.csv", bytes, size);
    run_file("input.csv", overrides);
}

static const char JOBS_FOR_ANY_CLUSTER[] = "{w: {runtime: 99, jobs: [\n"
                                           "  {gpus: 1},\n"
                                           "  {sbatch: -n 3 -G 2},\n"
                                           "  {sbatch: --gres=shard:1},\n"
                                           "  {sbatch: -N 1-2 --exclusive}]}}\n";

// The bytes describe a cluster, in any format. What follows a form feed is its gres.conf.
void fuzz_cluster(const char *bytes, size_t size)
{
    size_t cluster_size = strcspn(bytes, "\f");
    size_t gres_start = cluster_size;
    if (gres_start < size)
        gres_start++;
    fuzz_put_file("input", bytes, cluster_size);
    fuzz_put_file("gres.conf", bytes + gres_start, size - gres_start);

    const struct fuzz_override overrides[] = {
        {"policy", .yaml = "slurm"},
        {"workload", .yaml = JOBS_FOR_ANY_CLUSTER},
        {0},
    };
    run_file("input", overrides);
}

// The bytes are the files of a site's folder, with a form feed between them.
void fuzz_site(const char *bytes, size_t size)
{
    enum { FILES = 16 };

    mkdir("site", 0700);
    const char *end = bytes + size;
    for (int number = 0; number < FILES; number++) {
        const char *feed = memchr(bytes, '\f', (size_t)(end - bytes));
        size_t length = (size_t)((feed ? feed : end) - bytes);
        fuzz_put_file(phrase_of("site/%02d", number).text, bytes, length);
        bytes = feed ? feed + 1 : end;
    }

    const struct fuzz_override overrides[] = {{"workload.more", .yaml = "{count: 2, runtime: 99}"},
                                              {0}};
    run_file("site", overrides);
}

// It has something for most of sbatch's options to act on.
static const char SLURM_CONF[] =
    "GresTypes=gpu,shard,mps,disk\n"
    "PriorityWeightAge=9 PriorityWeightJobSize=9\n"
    "NodeName=a[1-3] Sockets=2 CoresPerSocket=4 ThreadsPerCore=2 RealMemory=64000"
    " Gres=gpu:x:2,gpu:y:2,disk:9G Features=p,q\n"
    "NodeName=b1 CPUs=8 RealMemory=9000 Gres=gpu:2,shard:8,mps:200 Features=q\n"
    "PartitionName=all Nodes=ALL Default=YES DefMemPerCPU=900 MaxMemPerCPU=4000 OverSubscribe=YES\n"
    "PartitionName=a Nodes=a[1-3] MinNodes=2 MaxNodes=2 DefCpuPerGPU=2 MaxTime=60 LLN=YES\n";

// The bytes are a CSV trace with the column `sbatch`.
// `when --request` rewrites a line of options, which must then read back as the same words.
static void edit_options(const char *line)
{
    struct arena arena = {0};
    const char *script;
    const char *options = sbatch_before_script(line, &script, &arena);
    const char *edited = sbatch_with_limit(options, HOUR, &arena);
    sbatch_with_gpu_type(edited, "a100", &arena);
    INVARIANT(strcmp(sbatch_quoted(options, &arena), options) == 0);
    arena_free(&arena);
}

void fuzz_sbatch(const char *bytes, size_t size)
{
    edit_options(bytes);
    fuzz_put_file("gres.conf", "", 0);
    fuzz_put_file("slurm.conf", SLURM_CONF, strlen(SLURM_CONF));
    fuzz_put_file("jobs.csv", bytes, size);

    const struct fuzz_override overrides[] = {
        {"policy", .yaml = "slurm"},
        {"workload", .yaml = "{w: {trace: jobs.csv, format: csv, runtime: 99}}"},
        {0},
    };
    run_file("slurm.conf", overrides);
}
