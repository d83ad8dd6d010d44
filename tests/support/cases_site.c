// Writes a random site: a small cluster with accounts, QOS, reservations and dependencies. Each
// case leaves out some of these, so that not all of its jobs are held or refused.
#include "base/util/memory.h"
#include "tests/support/cases_writer.h"
#include "tests/support/twin.h"

#define LICENCES(amount) "{" TWIN_LICENCE ": " #amount "}"

enum { MIN_JOBS = 5, MAX_JOBS = 40, SEEDS_PER_CASE = 100 };

struct site {
    struct case_writer *writer;
    bool is_foreign;
    bool has_partitions;
    bool has_accounts;
    bool has_qos;
    bool has_limits;
    bool has_licences;
    bool has_reservations;
    bool has_holds;
    bool has_guarantees; // the twin knows them only where there is no other preemption
    bool follows_slurm;
};

static void write_pool(const struct site *site, const char *name)
{
    struct case_writer *writer = site->writer;
    fprintf(writer->file, "\n  %s: {gpu_model: %s, ", name, name);
    int draw = draw_below(writer, site->has_limits ? 4 : 1);
    write_pool_size(writer, (int)max_i64(draw + 1, 2));
    CHOOSE(writer, ", cpus: ", "4", "8");
    CHOOSE(writer, ", gpus: ", "2", "4");
    if (site->has_reservations)
        CHOOSE(writer, ", maintenance: ", "", "", "[{at: 12, for: 3}]",
               "[{at: 7, for: 2, every: 25}]");
    if (site->is_foreign) {
        CHOOSE(writer, ", nodes_per_rack: ", "", "1", "2");
        CHOOSE(writer, ", sockets: ", "", "2");
        CHOOSE(writer, ", memory: ", "", "16G");
        CHOOSE(writer, ", sharing: ", "", "", "", "", "{oversubscribe: 2}");
        CHOOSE(writer, ", failures: ", "", "", "", "", "",
               "{per_1000_node_days: 500000, repair: 3}");
    }
    fputs("}", writer->file);
}

static void write_reservation(const struct site *site, const char *name)
{
    struct case_writer *writer = site->writer;
    fprintf(writer->file, "\n  %s: {", name);
    CHOOSE(writer, "at: ", "0", "4", "9", "15");
    CHOOSE(writer, ", for: ", "3", "6", "12");
    CHOOSE(writer, ", every: ", "", "", "20", "30");
    CHOOSE(writer, ", ", "nodes: a-0", "nodes: 'a-1,b-0'", "pool: a", "pool: b", "nodes: all");
    CHOOSE(writer, ", users: ", "[ann]", "[ann, bob]", "[ann, bob, cy]", "[ann, bob, cy]");
    if (site->has_accounts)
        CHOOSE(writer, ", accounts: ", "", "", "", "[lab]");
    if (site->has_licences)
        CHOOSE(writer, ", licences: ", "", LICENCES(1), LICENCES(2));
    CHOOSE(writer, ", ", "", "", "magnetic: true", "flexible: true");
    fputs("}", writer->file);
}

static void write_cluster(const struct site *site)
{
    struct case_writer *writer = site->writer;
    fputs("\ncluster:", writer->file);
    if (site->has_partitions) {
        fputs(" slurm.conf", writer->file);
    } else {
        write_pool(site, "a");
        write_pool(site, "b");
    }

    if (site->has_licences)
        CHOOSE(writer, "\nlicences: ", LICENCES(2), LICENCES(3));
    if (site->has_reservations) {
        fputs("\nreservations:", writer->file);
        write_reservation(site, "course");
        if (one_in(writer, 2))
            write_reservation(site, "demo");
    }
    CHOOSE(writer, "\nnode_events: ", "", "", "[{node: a-0, at: 3, for: 8, state: draining}]",
           "[{node: a-1, at: 2, for: 9, state: draining}, {node: a-1, at: 6, for: 2, state: down}]",
           "[{node: b-0, at: 0, for: 4, state: down}, {node: a-0, at: 8, for: 3, state: down}]");
}

// The limits that both an account and a QOS can have.
static void write_limits(const struct site *site)
{
    struct case_writer *writer = site->writer;
    if (!site->has_limits)
        return;

    if (!site->is_foreign || one_in(writer, 2)) {
        CHOOSE(writer, ", max: ", "", "", "", "{gpus: 4}", "{gpus: 6, jobs: 3}", "{cpus: 8}",
               "{gpus: none}", "{submitted: 8}");
        CHOOSE(writer, ", max_per_user: ", "", "", "", "{jobs: 1}", "{jobs: 2}", "{jobs: none}",
               "{submitted: 4}");
        CHOOSE(writer, ", max_per_job: ", "", "", "", "", "", "{gpus: 4}", "{cpus: 6}",
               "{time: 10}", "{gpus: none}");
        return;
    }

    CHOOSE(writer, ", max: ", "", "", "{nodes: 2}", "{nodes: 3, jobs: 4}", "{'gpus:a': 3}",
           "{billing: 8}", "{memory: 12G}");
    CHOOSE(writer, ", max_minutes: ", "", "", "", "{cpus: 1}", "{gpus: 1}", "{nodes: 1}");
    CHOOSE(writer, ", max_per_job: ", "", "", "", "{nodes: 1}", "{nodes: 2}");
    CHOOSE(writer, ", max_per_node: ", "", "", "", "{gpus: 2}", "{cpus: 3}");
    CHOOSE(writer, ", max_minutes_per_job: ", "", "", "", "", "{cpus: 1}");
}

// `others` are further keys, each followed by a comma.
static void write_account(const struct site *site, const char *name, const char *others)
{
    struct case_writer *writer = site->writer;
    fprintf(writer->file, "\n    %s: {%s", name, others);
    CHOOSE(writer, "shares: ", "1", "3");
    CHOOSE(writer, ", priority: ", "", "", "2");
    write_limits(site);
    CHOOSE(writer, ", users: ", "", "", "{ann: {max_per_user: {jobs: 3}}}",
           "{bob: {max: {gpus: 2}}, cy: {shares: 2}}");
    if (site->is_foreign)
        CHOOSE(writer, ", guarantee: ", "", "{gpus: 2}", "{gpus: 4}, reclaim: true",
               "{gpus: 2, cpus: 6}, reclaim: true");
    else if (site->has_guarantees)
        CHOOSE(writer, ", guarantee: ", "", "{gpus: 2}", "{gpus: 4}, reclaim: true",
               "{gpus: 3}, reclaim: true");
    fputs("}", writer->file);
}

static void write_qos(const struct site *site, const char *name, const char *others)
{
    struct case_writer *writer = site->writer;
    fprintf(writer->file, "\n    %s: {%s", name, others);
    CHOOSE(writer, "priority: ", "0", "1", "5");
    write_limits(site);
    CHOOSE(writer, ", max_per_account: ", "", "", "", "{jobs: 2}", "{gpus: 4}");
    CHOOSE(writer, ", min_per_job: ", "", "", "", "", "", "", "", "{cpus: 2}");
    if (site->is_foreign) {
        CHOOSE(writer, ", preempt_mode: ", "", "", "cancel", "requeue", "'off'");
        CHOOSE(writer, ", grace: ", "", "", "", "", "", "2");
        CHOOSE(writer, ", min_runtime: ", "", "", "3");
        CHOOSE(writer, ", over_partition: ", "", "true");
        CHOOSE(writer, ", usage_factor: ", "", "", "2");
    }
    fputs("}", writer->file);
}

static void write_preemption(const struct site *site)
{
    struct case_writer *writer = site->writer;
    fputs("\n  preempt: {", writer->file);
    CHOOSE(writer, "min_runtime: ", "0", "2");
    CHOOSE(writer, ", mode: ", "resume", "requeue", "requeue", "cancel");
    CHOOSE(writer, ", requeue_delay: ", "0", "3");
    if (site->is_foreign)
        CHOOSE(writer, ", grace: ", "", "", "", "", "1");
}

// The twin does not know how reservations divide the jobs among which `depth` is counted.
static void write_backfill(const struct site *site)
{
    const char *key = "\n  backfill: ";
    if (one_in(site->writer, 6) && (site->is_foreign || !site->has_reservations))
        CHOOSE(site->writer, key, "conservative\n  depth: 2");
    else
        CHOOSE(site->writer, key, "none", "greedy", "easy", "easy", "conservative");
}

static void write_rules(const struct site *site)
{
    struct case_writer *writer = site->writer;
    bool preempts_by_qos =
        site->is_foreign && site->has_qos && !site->has_partitions && one_in(writer, 2);
    if (site->follows_slurm) {
        fputs("\n  preset: slurm", writer->file);
    } else {
        write_backfill(site);
        if (site->is_foreign)
            CHOOSE(writer, "\n  placement: ", "first-fit", "spread", "slurm", "ray", "least-waste");
        else
            CHOOSE(writer, "\n  placement: ", "first-fit", "best-fit", "spread", "random");
        CHOOSE(writer, "\n  quotas: ", "", "", "", "", "{ann: {gpus: 4}, default: {jobs: 3}}");
    }

    bool may_preempt =
        site->is_foreign ? !site->follows_slurm && !site->has_partitions : !site->has_guarantees;
    if (may_preempt && !preempts_by_qos && one_in(writer, 3)) {
        fputs("\n  order: priority", writer->file);
        write_preemption(site);
        fputs("}", writer->file);
    } else if (!site->follows_slurm && site->is_foreign) {
        CHOOSE(writer, "\n  order: ", "fifo", "sjf", "priority", "fair-share", "slurm");
    } else if (!site->follows_slurm) {
        CHOOSE(writer, "\n  order: ", "fifo", "fifo", "sjf", "priority", "priority\n  ageing: 2");
    }

    if (preempts_by_qos) {
        write_preemption(site);
        fputs(", by: qos}", writer->file);
    }
}

static void write_policy(const struct site *site)
{
    FILE *file = site->writer->file;
    fputs("\npolicy:", file);
    write_autoscaler(site->writer);
    write_rules(site);

    if (site->has_accounts) {
        fputs("\n  accounts:", file);
        write_account(site, "lab", "");
        write_account(site, "vision", "parent: lab, ");
        write_account(site, "speech", "parent: lab, ");
        write_account(site, "bio", "");
    }
    if (site->has_qos) {
        fputs("\n  qos:", file);
        write_qos(site, "low", "");
        write_qos(site, "normal", "preempts: [low], ");
        write_qos(site, "high", "preempts: [low, normal], ");
    }
}

static void write_sbatch(const struct site *site, struct case_writer *writer)
{
    CHOOSE(writer, ", sbatch: '", "-n 1", "-n 1", "-n 3", "-N 2", "-N 1-3", "-n 5 -N 2-3");
    CHOOSE(writer, " ", "", "", "", "-c 2", "--exclusive", "--no-requeue", "--switches=1@0:06");
    CHOOSE(writer, " ", "", "--gres=gpu:1", "--gres=gpu:a:2", "--gpus-per-task=1",
           "--gres=gpu:2 --gres-flags=enforce-binding");
    CHOOSE(writer, " ", "--mem=1G", "--mem=3G", "--mem-per-cpu=1G");
    CHOOSE(writer, " ", "", "", "", "", "", "--array=1-3", "--array=1-4%2");
    if (site->has_partitions)
        CHOOSE(writer, " -p ", "", "first", "second", "all", "first,second", "all,first");
    fputs("'", writer->file);
}

// A shape has a random sequence of its own, so that the same seed always writes the same shape.
static void write_shape(const struct site *site, uint64_t seed)
{
    struct case_writer writer = *site->writer;
    writer.random_state = seed;

    CHOOSE(&writer, ", user: ", "ann", "bob", "cy");
    if (site->has_accounts)
        CHOOSE(&writer, ", account: ", "vision", "speech", "bio", "lab");
    if (site->has_qos)
        CHOOSE(&writer, ", qos: ", "low", "normal", "high");
    if (site->has_licences)
        CHOOSE(&writer, ", licences: ", "", "", LICENCES(1), LICENCES(2));
    if (site->has_reservations)
        CHOOSE(&writer, ", reservation: ", "", "", "", "course");

    if (site->has_partitions || (site->is_foreign && one_in(&writer, 3))) {
        write_sbatch(site, &writer);
        return;
    }

    if (site->is_foreign && one_in(&writer, 10)) {
        CHOOSE(&writer, ", bundles: ", "[{CPU: 1}, {CPU: 2}]", "[{GPU: 1}, {GPU: 1}, {GPU: 1}]");
        CHOOSE(&writer, ", strategy: ", "PACK", "SPREAD", "STRICT_SPREAD");
        return;
    }

    CHOOSE(&writer, ", priority: ", "", "", "1", "4");
    CHOOSE(&writer, ", tasks: ", "1", "1", "2", "3", "4");
    CHOOSE(&writer, ", cpus: ", "1", "1", "2", "3");
    CHOOSE(&writer, ", gpus: ", "0", "0.5", "1", "1", "2", "2");
    CHOOSE(&writer, ", max_per_node: ", "", "", "", "1");
    CHOOSE(&writer, ", gpu_model: ", "", "", "", "a");
    CHOOSE(&writer, ", checkpoint: ", "", "", "{every: 2, cost: 1}");
    if (site->is_foreign) {
        CHOOSE(&writer, ", across_racks: ", "", "", "1.5");
        CHOOSE(&writer, ", switches: ", "", "", "", "1, switch_wait: 4", "2, switch_wait: 30");
    }
}

// A job mostly depends on earlier ones, but may name itself or the next.
static void write_hold(struct case_writer *writer, int job)
{
    if (one_in(writer, 8)) {
        CHOOSE(writer, ", ", "begin_after: 5", "begin_after: 2", "hold: true", "after: singleton",
               "after: singleton, name: x");
        return;
    }

    CHOOSE(writer, ", after: '", "afterok", "afterok", "afterany", "afternotok", "after");
    fprintf(writer->file, ":j%d", draw_below(writer, job + 2));
    if (one_in(writer, 3)) {
        CHOOSE(writer, "", ":", ",afterany:", "?afterok:");
        fprintf(writer->file, "j%d", draw_below(writer, job + 1));
    }
    fputs("'", writer->file);
}

// Slurm's passes are many seconds apart, so its jobs are longer.
static void write_times(const struct site *site, int submit)
{
    struct case_writer *writer = site->writer;
    fprintf(writer->file, ", submit: %d", submit);
    if (site->follows_slurm) {
        CHOOSE(writer, ", runtime: ", "1", "3", "8", "20", "45", "90", "200");
        CHOOSE(writer, ", limit: ", "exact", "exact", "10", "60", "300");
    } else {
        CHOOSE(writer, ", runtime: ", "0", "1", "1", "2", "2", "3", "3", "4", "5", "5", "8", "8",
               "13", "20");
        CHOOSE(writer, ", limit: ", "2", "4", "5", "8", "10", "10", "15", "30", "");
    }

    if (one_in(writer, 12))
        fprintf(writer->file, ", cancel: %d", submit + draw_below(writer, 12));
    if (site->has_holds && one_in(writer, 6))
        fputs(", fails: true", writer->file);
}

static void write_jobs(const struct site *site, uint64_t number)
{
    struct case_writer *writer = site->writer;
    int shape_count = 2 + draw_below(writer, 10);
    int job_count = MIN_JOBS + draw_below(writer, MAX_JOBS - MIN_JOBS + 1);

    fputs("\nworkload:\n  all:\n    jobs:", writer->file);
    int submit = 0;
    for (int job = 0; job < job_count; job++) {
        if (one_in(writer, 3))
            submit += draw_below(writer, 4);

        fprintf(writer->file, "\n    - {id: j%d", job);
        write_times(site, submit);
        if (site->has_holds && one_in(writer, 3))
            write_hold(writer, job);
        write_shape(site, number * SEEDS_PER_CASE + draw_below(writer, shape_count));
        fputs("}", writer->file);
    }
}

void write_site_case(struct case_writer *writer, uint64_t number)
{
    struct site site = {.writer = writer,
                        .is_foreign = has_flavour(writer, CASE_FOREIGN),
                        .has_partitions = has_flavour(writer, CASE_PARTITIONS)};
    site.has_accounts = !one_in(writer, 3);
    site.has_qos = !one_in(writer, 3) || site.has_partitions;
    site.has_licences = one_in(writer, 2);
    site.has_reservations = one_in(writer, 2);
    site.has_holds = one_in(writer, 2);
    site.has_guarantees = site.is_foreign || (site.has_accounts && one_in(writer, 2));
    site.has_limits = !site.has_guarantees || one_in(writer, 2);
    site.follows_slurm = site.is_foreign && one_in(writer, site.has_partitions ? 2 : 4);

    fprintf(writer->file, "seed: %d", draw_below(writer, 1000));
    CHOOSE(writer, "\nuntil: ", "", "", "", "", "", "", "20");
    write_cluster(&site);
    write_policy(&site);
    write_jobs(&site, number);
}

static void write_partition(struct case_writer *writer, const char *name, const char *nodes)
{
    fprintf(writer->file, "\nPartitionName=%s Nodes=%s", name, nodes);
    CHOOSE(writer, " PriorityTier=", "1", "2", "3");
    CHOOSE(writer, " QOS=", "", "", "low", "high");
    CHOOSE(writer, " PreemptMode=", "", "", "OFF", "CANCEL", "REQUEUE");
    CHOOSE(writer, " GraceTime=", "", "", "", "", "", "3");
    CHOOSE(writer, " TRESBillingWeights=", "", "CPU=1,GRES/gpu=2");
}

char *random_slurm_conf(uint64_t number)
{
    char *text = NULL;
    size_t size = 0;
    struct case_writer writer = {.file = memory_checked(open_memstream(&text, &size)),
                                 .random_state = mix64(number)};

    fputs("SelectType=select/cons_tres\nSelectTypeParameters=CR_Core_Memory\nGresTypes=gpu\n"
          "AccountingStorageType=accounting_storage/slurmdbd\nAccountingStorageEnforce=limits\n"
          "PriorityType=priority/multifactor\nPriorityWeightAge=100\nPriorityWeightQOS=1000\n"
          "NodeName=a-[0-2] CPUs=8 RealMemory=16000 Gres=gpu:a:4\n"
          "NodeName=b-[0-1] CPUs=4 RealMemory=8000 Gres=gpu:b:2",
          writer.file);
    CHOOSE(&writer, "\nPriorityWeightFairshare=", "", "10000");
    CHOOSE(&writer, "\nPreemptMode=REQUEUE\nPreemptType=preempt/", "", "qos", "partition_prio",
           "partition_prio");
    CHOOSE(&writer, "\nDependencyParameters=", "", "kill_invalid_depend");
    CHOOSE(&writer, "\nSchedulerParameters=", "", "bf_interval=5", "assoc_limit_stop");

    write_partition(&writer, "first", "a-[0-2] Default=YES");
    write_partition(&writer, "second", "a-2,b-[0-1]");
    write_partition(&writer, "all", "ALL");
    fputs("\n", writer.file);

    fclose(writer.file);
    return text;
}
