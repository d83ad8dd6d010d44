// Writes a random scenario key by key.
#include "base/util/memory.h"
#include "tests/support/cases_writer.h"
#include "tests/support/twin.h"

#define LICENCES(amount) "{" TWIN_RESOURCE ": " #amount "}"

static void write_devices(struct case_writer *writer)
{
    bool may_slow = has_flavour(writer, CASE_SLOWING);
    if (one_in(writer, 4)) {
        CHOOSE(writer, ", mig: [4g.40gb, 2g.20gb], gpus: ", "1", "2");
        if (may_slow)
            skip_choice(writer);
        else
            CHOOSE(writer, ", mig_speed: ", "{4g.40gb: 1, 2g.20gb: 1}");
    } else {
        CHOOSE(writer, ", gpus: ", "1", "2", "3", "4", "4");
        CHOOSE(writer, ", gpu_memory: ", "", "40G", "24G");
    }

    if (may_slow)
        CHOOSE(writer, ", sharing: ", "", "{oversubscribe: 3}", "{mode: mps, oversubscribe: 2}",
               "{mode: time-slice}");
    else
        CHOOSE(writer, ", sharing: ", "", "{mode: mps, overhead: 0, oversubscribe: 3}",
               "{mode: mps, overhead: 0, oversubscribe: 1.5}", "{mode: mps, overhead: 0}",
               "{mode: mps, overhead: 0, oversubscribe: 2, idle_first: false}");
}

static void write_downtime(struct case_writer *writer)
{
    CHOOSE(writer, ", outages: ", "", "[{node: 0, at: 3, for: 4}]",
           "[{node: 0, at: 0, for: 2}, {node: 0, at: 9, for: 1}, {node: 0, at: 12, for: 30}]",
           "[{node: 0, at: 2, for: 5}, {node: 0, at: 4, for: 9}]");
    if (has_flavour(writer, CASE_FOREIGN))
        CHOOSE(writer, ", failures: ", "", "{per_1000_node_days: 1000000, repair: 3}");
}

static void write_pool(struct case_writer *writer, int pool)
{
    fprintf(writer->file, "\n  pool%d: {", pool);
    write_pool_size(writer, (int)max_i64(draw_below(writer, 5), 1));
    CHOOSE(writer, ", cpus: ", "2", "4", "4", "8", "6.5");
    CHOOSE(writer, ", memory: ", "", "", "8G", "16G");

    if (!writer->has_gpus)
        skip_choice(writer);
    else if (has_flavour(writer, CASE_DEVICES))
        write_devices(writer);
    else
        CHOOSE(writer, ", gpus: ", "0", "1", "2", "3", "4", "4");

    CHOOSE(writer, ", gpu_model: ", "", "a", "b");
    CHOOSE(writer, ", resources: ", "", LICENCES(2), LICENCES(1.5));
    CHOOSE(writer, ", labels: ", "", "{zone: east}", "{zone: west}");
    if (has_flavour(writer, CASE_TENANTS))
        write_downtime(writer);
    fputs("}", writer->file);
}

static void write_bundles(struct case_writer *writer)
{
    CHOOSE(writer, ", bundles: ", "[{CPU: 1}, {CPU: 2}]",
           "[{CPU: 1, GPU: 0.5}, {CPU: 1, GPU: 0.5}, {CPU: 0.5}]", "[{GPU: 1}, {GPU: 1}, {GPU: 1}]",
           ("[{CPU: 2, GPU: 2}, {GPU: 0.25}, " LICENCES(1) "]"));
    CHOOSE(writer, ", strategy: ", "PACK", "SPREAD", "STRICT_PACK", "STRICT_SPREAD");
}

static void write_sbatch(struct case_writer *writer)
{
    CHOOSE(writer, ", sbatch: -J x ", "-n 1", "-n 3", "-N 2", "-N 1-3", "-n 5 -N 2-3",
           "-N 2 --ntasks-per-node=2");
    CHOOSE(writer, " ", "", "", "-c 2", "--exclusive", "-x pool0-0", "-w pool0-0");
    CHOOSE(writer, " ", "", "", "--gres=gpu:1", "--gpus=3", "--gpus-per-task=1",
           "--gpus-per-node=2");
    CHOOSE(writer, " ", "", "", "--mem=3G", "--mem-per-cpu=2G", "--mem=0");
}

// A request in Headroom's own keys.
static void write_request(struct case_writer *writer)
{
    CHOOSE(writer, ", tasks: ", "1", "1", "1", "2", "3", "4", "7");
    CHOOSE(writer, ", cpus: ", "0", "0.5", "1", "1", "1", "2", "3");
    if (writer->has_gpus)
        CHOOSE(writer, ", gpus: ", "0", "0.25", "0.3", "0.5", "0.7", "1", "1", "2", "4");
    else
        skip_choice(writer);
    if (!writer->varies_memory)
        CHOOSE(writer, ", memory: ", "", "", "", "2G", "5G");
    CHOOSE(writer, ", nodes: ", "", "", "", "", "", "", "1", "2", "3");
    CHOOSE(writer, ", max_per_node: ", "", "", "", "", "", "1", "2");

    if (has_flavour(writer, CASE_DEVICES)) {
        CHOOSE(writer, ", gpu_model: ", "", "", "", "", "", "", "", "a", "2g.20gb|b");
        CHOOSE(writer, ", gpu_memory: ", "", "", "8G", "15G", "30G");
        CHOOSE(writer, ", gpu_busy: ", "", "0.2", "1");
    } else {
        CHOOSE(writer, ", gpu_model: ", "", "", "", "", "", "", "", "a", "a|b");
    }

    CHOOSE(writer, ", resources: ", "", "", "", "", "", "", "", "", LICENCES(1), LICENCES(0.5));
    CHOOSE(writer, ", labels: ", "", "", "", "", "", "", "", "", "{zone: east}", "{zone: '!east'}");
    if (has_flavour(writer, CASE_FOREIGN))
        CHOOSE(writer, ", throttle: ", "", "", "few%1", "few%2");
}

// A shape has a random sequence of its own, so that the same seed always writes the same shape.
static void write_shape(const struct case_writer *parent, uint64_t seed)
{
    struct case_writer writer = *parent;
    writer.random_state = seed;

    if (has_flavour(&writer, CASE_TENANTS)) {
        CHOOSE(&writer, ", user: ", "red", "green", "blue");
        CHOOSE(&writer, ", priority: ", "", "1", "2", "5", "-1");
        CHOOSE(&writer, ", checkpoint: ", "", "{every: 2, cost: 1}", "{every: 1, cost: 0}");
    }

    bool is_native = true;
    if (has_flavour(&writer, CASE_FOREIGN))
        is_native = one_in(&writer, 3);

    if (is_native)
        write_request(&writer);
    else if (one_in(&writer, 2))
        write_bundles(&writer);
    else
        write_sbatch(&writer);
}

static void write_runtime(struct case_writer *writer)
{
    static const char *const RUNTIMES[] = {"0", "1", "1", "2", "2", "3",  "3",
                                           "4", "5", "5", "8", "8", "13", "20"};

    // The twin's reservations have no place for a limit of 0, which `limit: exact` would give.
    size_t first = writer->reserves_for_all ? 1 : 0;
    write_choice(writer, ", runtime: ", RUNTIMES + first, LENGTH(RUNTIMES) - first);
}

// Each case has only a few shapes, so that jobs of one shape meet in the queue.
static void write_jobs(struct case_writer *writer, uint64_t number)
{
    enum { MIN_JOBS = 5, SEEDS_PER_CASE = 100 };
    int shape_count = 2 + draw_below(writer, 12);
    int job_count = MIN_JOBS + draw_below(writer, TWIN_JOBS - MIN_JOBS + 1);

    fputs("\nworkload:\n  all:\n    jobs:", writer->file);
    int submit = 0;
    for (int job = 0; job < job_count; job++) {
        if (one_in(writer, 3))
            submit += draw_below(writer, 4);
        fprintf(writer->file, "\n    - {submit: %d", submit);

        write_runtime(writer);
        CHOOSE(writer, ", limit: ", "", "exact", "exact", "exact", "2", "5", "10", "10", "30");
        if (writer->varies_memory)
            CHOOSE(writer, ", memory: ", "", "1G", "2G", "3G", "4G", "5G", "7G", "9G");
        else
            skip_choice(writer);
        if (one_in(writer, 8))
            fprintf(writer->file, ", cancel: %d", submit + draw_below(writer, 12));

        int shape = draw_below(writer, shape_count);
        write_shape(writer, number * SEEDS_PER_CASE + shape);
        fputs("}", writer->file);
    }
}

static void write_order(struct case_writer *writer)
{
    if (!has_flavour(writer, CASE_TENANTS)) {
        CHOOSE(writer, "\n  order: ", "fifo", "fifo", "sjf");
        return;
    }
    CHOOSE(writer, "\n  order: ", "fifo", "sjf", "priority", "priority\n  ageing: 2", "fair-share",
           "fair-share\n  half_life: 3\n  shares: {red: 2, blue: 0.5}",
           "priority\n  preempt: {min_runtime: 0}", "priority\n  preempt: {min_runtime: 2}",
           "priority\n  ageing: 3\n  preempt: {min_runtime: 1}");
}

static void write_backfill(struct case_writer *writer)
{
    if (has_flavour(writer, CASE_TENANTS) || has_flavour(writer, CASE_FOREIGN))
        writer->reserves_for_all = one_in(writer, 4);

    const char *key = "\n  backfill: ";
    if (!writer->reserves_for_all)
        CHOOSE(writer, key, "none", "greedy", "easy", "easy", "easy");
    else if (has_flavour(writer, CASE_FOREIGN))
        CHOOSE(writer, key, "conservative\n  depth: 3", "conservative", "whole-node", "whole-node");
    else
        CHOOSE(writer, key, "conservative\n  depth: 3", "conservative\n  depth: 12");
}

static void write_queue_rules(struct case_writer *writer)
{
    if (has_flavour(writer, CASE_FOREIGN) && one_in(writer, 2)) {
        CHOOSE(writer, "\n  preset: ", "slurm", "ray");
        return;
    }

    if (has_flavour(writer, CASE_FOREIGN) && has_flavour(writer, CASE_SCALING) &&
        one_in(writer, 3)) {
        fputs("\n  preset: kubernetes", writer->file);
        return;
    }

    write_order(writer);
    write_backfill(writer);
    if (has_flavour(writer, CASE_TENANTS)) {
        CHOOSE(writer, "\n  quotas: ", "", "", "{red: {gpus: 2}, blue: {cpus: 3.5}}",
               "{default: {jobs: 2}}");
        CHOOSE(writer, "\n  max_attempts: ", "", "1", "2");
    }
}

static void write_placement_rules(struct case_writer *writer)
{
    const char *key = "\n  placement: ";
    if (has_flavour(writer, CASE_FOREIGN))
        CHOOSE(writer, key, "", "", "slurm", "ray", "best-fit", "least-waste");
    else if (has_flavour(writer, CASE_SLOWING))
        CHOOSE(writer, key, "best-fit", "spread", "fgd", "least-waste");
    else
        CHOOSE(writer, key, "first-fit", "best-fit", "spread", "random");

    if (!has_flavour(writer, CASE_DEVICES))
        return;
    if (has_flavour(writer, CASE_SLOWING))
        CHOOSE(writer, "\n  gpu_memory: ", "ignore", "respect");
    else
        CHOOSE(writer, "\n  gpu_memory: ", "respect");
}

static void write_case(struct case_writer *writer, uint64_t number)
{
    writer->has_gpus = !one_in(writer, 4);

    fprintf(writer->file, "seed: %d\ncluster:", draw_below(writer, 1000));
    for (int pool = draw_below(writer, 3); pool >= 0; pool--)
        write_pool(writer, pool);
    CHOOSE(writer, "\nuntil: ", "", "", "", "", "", "7", "20");

    fputs("\npolicy:", writer->file);
    write_autoscaler(writer);
    write_queue_rules(writer);
    write_placement_rules(writer);
    write_jobs(writer, number);
}

char *random_case(uint64_t number, unsigned flavours)
{
    char *yaml = NULL;
    size_t size = 0;
    struct case_writer writer = {
        .file = memory_checked(open_memstream(&yaml, &size)),
        .random_state = ~number,
        .flavours = flavours,
        .varies_memory = number % 3 == 0 && !(flavours & CASE_FOREIGN),
    };
    if (flavours & CASE_SITE)
        write_site_case(&writer, number);
    else
        write_case(&writer, number);

    fclose(writer.file);
    return yaml;
}
