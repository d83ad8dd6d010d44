#include "tests/support/cases.h"

#include <stdio.h>

#include "base/util/memory.h"
#include "tests/support/twin.h"

struct writer {
    FILE *file;
    uint64_t state;
    unsigned flavours;
    bool varies_memory; // from job to job, within a shape
    bool plans_for_all; // the twin's plan has no place for a limit of 0
};

static int below(struct writer *writer, size_t count)
{
    writer->state = mix64(writer->state);
    return (int)(writer->state % count);
}

// Writes `before`, then one of the choices that '/' parts. An empty choice writes nothing at all.
static void pick(struct writer *writer, const char *before, const char *choices)
{
    size_t count = 1;
    for (const char *letter = choices; *letter; letter++)
        count += *letter == '/';
    for (int skipped = below(writer, count); skipped > 0; skipped--)
        choices += strcspn(choices, "/") + 1;
    int length = (int)strcspn(choices, "/");
    if (length > 0)
        fprintf(writer->file, "%s%.*s", before, length, choices);
}

static void write_devices(struct writer *writer)
{
    bool slows = writer->flavours & CASE_SLOWING;
    if (below(writer, 4) == 0) {
        pick(writer, ", mig: [4g.40gb, 2g.20gb], gpus: ", "1/2");
        pick(writer, ", mig_speed: ", slows ? "" : "{4g.40gb: 1, 2g.20gb: 1}");
    } else {
        pick(writer, ", gpus: ", "1/2/3/4/4");
        pick(writer, ", gpu_memory: ", "/40G/24G");
    }
    pick(writer, ", sharing: ",
         slows ? "/{oversubscribe: 3}/{mode: mps, oversubscribe: 2}/{mode: time-slice}"
               : "/{mode: mps, overhead: 0, oversubscribe: 3}/{mode: mps, overhead: 0, "
                 "oversubscribe: 1.5}/{mode: mps, overhead: 0}/{mode: mps, overhead: 0, "
                 "oversubscribe: 2, idle_first: false}");
}

static void write_pool(struct writer *writer, int pool, bool has_gpus)
{
    fprintf(writer->file, "\n  pool%d: {", pool);
    pick(writer, "nodes: ", "1/1/2/3/4");
    pick(writer, ", cpus: ", "2/4/4/8/6.5");
    pick(writer, ", memory: ", "//8G/16G");
    if (has_gpus && writer->flavours & CASE_DEVICES)
        write_devices(writer);
    else
        pick(writer, ", gpus: ", has_gpus ? "0/1/2/3/4/4" : "");
    pick(writer, ", gpu_model: ", "/a/b");
    pick(writer, ", resources: ", "/{" TWIN_RESOURCE ": 2}/{" TWIN_RESOURCE ": 1.5}");
    pick(writer, ", labels: ", "/{zone: east}/{zone: west}");
    if (writer->flavours & CASE_TENANTS)
        pick(writer, ", outages: ",
             "/[{node: 0, at: 3, for: 4}]/[{node: 0, at: 0, for: 2}, {node: 0, at: 9, for: 1}, "
             "{node: 0, at: 12, for: 30}]/[{node: 0, at: 2, for: 5}, {node: 0, at: 4, for: 9}]");
    if (writer->flavours & CASE_TENANTS && writer->flavours & CASE_FOREIGN)
        pick(writer, ", failures: ", "/{per_1000_node_days: 1000000, repair: 3}");
    fputs("}", writer->file);
}

static void write_foreign_shape(struct writer *writer)
{
    if (below(writer, 2) == 0) {
        pick(writer, ", bundles: ",
             "[{CPU: 1}, {CPU: 2}]/[{CPU: 1, GPU: 0.5}, {CPU: 1, GPU: 0.5}, {CPU: 0.5}]/"
             "[{GPU: 1}, {GPU: 1}, {GPU: 1}]/[{CPU: 2, GPU: 2}, {GPU: 0.25}, {" TWIN_RESOURCE
             ": 1}]");
        pick(writer, ", strategy: ", "PACK/SPREAD/STRICT_PACK/STRICT_SPREAD");
        return;
    }
    pick(writer, ", sbatch: -J x ", "-n 1/-n 3/-N 2/-N 1-3/-n 5 -N 2-3/-N 2 --ntasks-per-node=2");
    pick(writer, " ", "//-c 2/--exclusive/-x pool0-0/-w pool0-0");
    pick(writer, " ", "//--gres=gpu:1/--gpus=3/--gpus-per-task=1/--gpus-per-node=2");
    pick(writer, " ", "//--mem=3G/--mem-per-cpu=2G/--mem=0");
}

// Each case has a few shapes, so that jobs of one shape meet in the queue.
static void write_shape(struct writer writer, bool has_gpus)
{
    if (writer.flavours & CASE_TENANTS) {
        pick(&writer, ", user: ", "red/green/blue");
        pick(&writer, ", priority: ", "/1/2/5/-1");
        pick(&writer, ", checkpoint: ", "/{every: 2, cost: 1}/{every: 1, cost: 0}");
    }
    if (writer.flavours & CASE_FOREIGN && below(&writer, 3) > 0) {
        write_foreign_shape(&writer);
        return;
    }
    pick(&writer, ", tasks: ", "1/1/1/2/3/4/7");
    pick(&writer, ", cpus: ", "0/0.5/1/1/1/2/3");
    pick(&writer, ", gpus: ", has_gpus ? "0/0.25/0.3/0.5/0.7/1/1/2/4" : "");
    if (!writer.varies_memory)
        pick(&writer, ", memory: ", "///2G/5G");
    pick(&writer, ", nodes: ", "//////1/2/3");
    pick(&writer, ", max_per_node: ", "/////1/2");
    pick(&writer,
         ", gpu_model: ", writer.flavours & CASE_DEVICES ? "///////a/2g.20gb|b" : "///////a/a|b");
    if (writer.flavours & CASE_DEVICES) {
        pick(&writer, ", gpu_memory: ", "//8G/15G/30G");
        pick(&writer, ", gpu_busy: ", "/0.2/1");
    }
    pick(&writer, ", resources: ", "////////{" TWIN_RESOURCE ": 1}/{" TWIN_RESOURCE ": 0.5}");
    pick(&writer, ", labels: ", "////////{zone: east}/{zone: '!east'}");
    pick(&writer, ", throttle: ", writer.flavours & CASE_FOREIGN ? "//few%1/few%2" : "");
}

static void write_jobs(struct writer *writer, uint64_t number, bool has_gpus)
{
    int shapes = 2 + below(writer, 12);
    int submit = 0;
    for (int left = 5 + below(writer, TWIN_JOBS - 4); left > 0; left--) {
        submit += below(writer, 3) == 0 ? below(writer, 4) : 0;
        fprintf(writer->file, "\n    - {submit: %d", submit);
        pick(writer,
             ", runtime: ", &"0/1/1/2/2/3/3/4/5/5/8/8/13/20"[writer->plans_for_all ? 2 : 0]);
        pick(writer, ", limit: ", "/exact/exact/exact/2/5/10/10/30");
        pick(writer, ", memory: ", writer->varies_memory ? "/1G/2G/3G/4G/5G/7G/9G" : "");
        if (below(writer, 8) == 0)
            fprintf(writer->file, ", cancel: %d", submit + below(writer, 12));
        write_shape((struct writer){writer->file, number * 100 + below(writer, shapes),
                                    writer->flavours, .varies_memory = writer->varies_memory},
                    has_gpus);
        fputs("}", writer->file);
    }
}

static void write_queueing(struct writer *writer)
{
    fputs("\npolicy:", writer->file);
    if (writer->flavours & CASE_FOREIGN && below(writer, 2) == 0) {
        pick(writer, "\n  preset: ", "slurm/ray");
        return;
    }
    bool is_shared = writer->flavours & CASE_TENANTS;
    pick(writer, "\n  order: ",
         !is_shared ? "fifo/fifo/sjf"
                    : "fifo/sjf/priority/priority\n  ageing: 2/fair-share/"
                      "fair-share\n  half_life: 3\n  shares: {red: 2, blue: 0.5}/"
                      "priority\n  preempt: {min_runtime: 0}/priority\n  preempt: {min_runtime: 2}/"
                      "priority\n  ageing: 3\n  preempt: {min_runtime: 1}");
    writer->plans_for_all = (is_shared || writer->flavours & CASE_FOREIGN) && below(writer, 4) == 0;
    pick(writer, "\n  backfill: ",
         !writer->plans_for_all ? "none/greedy/easy/easy/easy"
         : writer->flavours & CASE_FOREIGN
             ? "conservative\n  depth: 3/conservative/whole-node/whole-node"
             : "conservative\n  depth: 3/conservative\n  depth: 12");
    if (is_shared) {
        pick(writer, "\n  quotas: ", "//{red: {gpus: 2}, blue: {cpus: 3.5}}/{default: {jobs: 2}}");
        pick(writer, "\n  max_attempts: ", "/1/2");
    }
}

char *random_case(uint64_t number, unsigned flavours)
{
    char *yaml = NULL;
    size_t size = 0;
    struct writer writer = {memory_checked(open_memstream(&yaml, &size)), ~number, flavours,
                            .varies_memory = number % 3 == 0 && !(flavours & CASE_FOREIGN)};
    bool has_gpus = below(&writer, 4) > 0;
    fprintf(writer.file, "seed: %d\ncluster:", below(&writer, 1000));
    for (int pool = below(&writer, 3); pool >= 0; pool--)
        write_pool(&writer, pool, has_gpus);
    pick(&writer, "\nuntil: ", "/////7/20");
    write_queueing(&writer);
    pick(&writer, "\n  placement: ",
         flavours & CASE_FOREIGN   ? "//slurm/ray/best-fit/least-waste"
         : flavours & CASE_SLOWING ? "best-fit/spread/fgd/least-waste"
                                   : "first-fit/best-fit/spread/random");
    if (flavours & CASE_DEVICES)
        pick(&writer, "\n  gpu_memory: ", flavours & CASE_SLOWING ? "ignore/respect" : "respect");
    fputs("\nworkload:\n  all:\n    jobs:", writer.file);
    write_jobs(&writer, number, has_gpus);
    fclose(writer.file);
    return yaml;
}
