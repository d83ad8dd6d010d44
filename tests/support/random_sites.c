#include "tests/support/random_sites.h"

#include <stdio.h>
#include <sys/stat.h>

#include "base/util/memory.h"
#include "sim/audit/audit.h"
#include "tests/support/cases.h"
#include "tests/support/sandbox.h"

enum { NODES = 9, RACKS = 4, JOBS = 30 };

struct site_writer {
    FILE *file;
    uint64_t random_state;
    unsigned flavours;
};

static int draw_below(struct site_writer *writer, size_t bound)
{
    writer->random_state = mix64(writer->random_state + 1);
    return (int)(writer->random_state % bound);
}

#define DRAW(writer, options) (options)[draw_below(writer, LENGTH(options))]

static void begin_file(struct site_writer *writer, const char *path)
{
    writer->file = fopen(path, "w");
    require(writer->file, "cannot write %s", path);
}

static void write_slurm_conf(struct site_writer *writer)
{
    begin_file(writer, "site/slurm.conf");
    fputs("SelectType=select/cons_tres\nSelectTypeParameters=CR_Core_Memory\nGresTypes=gpu\n"
          "PartitionName=all Nodes=ALL Default=YES DefMemPerCPU=1000\n"
          "NodeName=DEFAULT Sockets=2 RealMemory=64000 Gres=gpu:4\n"
          "NodeName=n[0-5] CoresPerSocket=8 Weight=2\n",
          writer->file);
    fprintf(writer->file, "NodeName=n[6-8] CoresPerSocket=4 Weight=%d\n",
            1 + draw_below(writer, 3));
    if (writer->flavours & SITE_SWITCHES)
        fputs("TopologyPlugin=topology/tree\n", writer->file);
    fclose(writer->file);
}

static void write_gres_conf(struct site_writer *writer)
{
    static const char *const LAYOUTS[] = {
        "NodeName=n[0-5] Name=gpu File=/dev/nvidia[0-1] Cores=0-7\n"
        "NodeName=n[0-5] Name=gpu File=/dev/nvidia[2-3] Cores=8-15\n",
        "NodeName=n[0-5] Name=gpu File=/dev/nvidia0 Cores=0-7\n"
        "NodeName=n[0-5] Name=gpu File=/dev/nvidia[1-3] Cores=8-15\n",
        "NodeName=n[0-5] Name=gpu File=/dev/nvidia[0-3] Cores=8-15\n",
    };
    write_file("site/gres.conf",
               text_of("%sNodeName=n[6-8] Name=gpu File=/dev/nvidia[0-3] Cores=0-3\n",
                       DRAW(writer, LAYOUTS)));
}

static void write_topology_conf(struct site_writer *writer)
{
    static const char *const TREES[] = {
        "",
        "SwitchName=top Switches=s[0-3]\n",
        "SwitchName=a Switches=s[0-2]\n",
        "SwitchName=a Switches=s[0-1]\nSwitchName=b Switches=s[2-3]\n",
        "SwitchName=a Switches=s[0-1]\nSwitchName=top Switches=a,s[2-3]\n",
    };

    // Each rack has one node for certain.
    int rack_of[NODES];
    for (int node = 0; node < NODES; node++)
        rack_of[node] = node < RACKS ? node : draw_below(writer, RACKS);

    begin_file(writer, "site/topology.conf");
    for (int rack = 0; rack < RACKS; rack++) {
        fprintf(writer->file, "SwitchName=s%d Nodes=n%d", rack, rack);
        for (int node = RACKS; node < NODES; node++) {
            if (rack_of[node] == rack)
                fprintf(writer->file, ",n%d", node);
        }
        fputs("\n", writer->file);
    }
    fputs(DRAW(writer, TREES), writer->file);
    fclose(writer->file);
}

static void write_policy(struct site_writer *writer)
{
    static const char *const BACKFILLS[] = {"backfill: none",       "backfill: greedy",
                                            "backfill: easy",       "backfill: conservative",
                                            "backfill: whole-node", "preset: slurm"};
    static const char *const PLACEMENTS[] = {"first-fit", "best-fit",    "spread", "random", "fgd",
                                             "slurm",     "least-waste", "slurm",  "ray"};
    static const char *const PREEMPTIONS[] = {
        "", "", ", order: priority, preempt: {min_runtime: 40}",
        ", order: priority, preempt: {min_runtime: 40, grace: 30}"};

    const char *backfill = DRAW(writer, BACKFILLS);
    const char *placement = DRAW(writer, PLACEMENTS);
    const char *preemption = DRAW(writer, PREEMPTIONS);
    static const char *const LIMITS[] = {"max_per_user: {gpus: 12}",
                                         "max_per_user: {cpus: 64}",
                                         "max: {gpus: 20, cpus: 96}",
                                         "max_per_user: {memory: 130000M}",
                                         "max_per_job: {cpus: 48}, max: {nodes: 7}",
                                         "max_minutes: {gpus: 400, nodes: 200}"};
    fprintf(writer->file, "policy: {%s, placement: %s%s", backfill, placement, preemption);
    if (writer->flavours & SITE_LIMITS)
        fprintf(writer->file, ", qos: {normal: {%s}}", DRAW(writer, LIMITS));
    fputs("}\n", writer->file);
}

static void write_sbatch(struct site_writer *writer)
{
    static const char *const SIZES[] = {"--gres=gpu:1 -c2",
                                        "--gres=gpu:1 -c7",
                                        "--gres=gpu:2 -c6",
                                        "--gres=gpu:3 -c10",
                                        "-N2 --gres=gpu:2 -c4",
                                        "-N3 --gres=gpu:4",
                                        "-N4 --gres=gpu:1",
                                        "-N3 -n30",
                                        "-N2-5 --gres=gpu:2",
                                        "-N2-4 -n24",
                                        "-c6",
                                        "-n20",
                                        "-n5 --gpus-per-task=1 -c3",
                                        "--gpus=6",
                                        "-N2 --exclusive",
                                        "-N4 -n36"};
    static const char *const BINDINGS[] = {"", " --gres-flags=enforce-binding"};

    static const char *const OPEN_SIZES[] = {"-n6 --gres=gpu:2", "-n8 --mem=30000",
                                             "-n12 --exclusive",
                                             "-n3 --gres=gpu:1 --cpus-per-gpu=4"};

    bool is_open = (writer->flavours & SITE_LIMITS) && draw_below(writer, 2) == 0;
    fprintf(writer->file, "sbatch: '%s", is_open ? DRAW(writer, OPEN_SIZES) : DRAW(writer, SIZES));
    if (writer->flavours & SITE_SOCKETS)
        fputs(DRAW(writer, BINDINGS), writer->file);
    fputs("'", writer->file);
}

static void write_job(struct site_writer *writer, int submit)
{
    static const char *const REQUESTS[] = {
        "gpus: 0.5, cpus: 1.5", "tasks: 3, gpus: 4, cpus: 2", "tasks: 7, gpus: 1, cpus: 3",
        "bundles: [{GPU: 4}, {GPU: 2, CPU: 3}, {CPU: 6}], strategy: SPREAD"};
    static const char *const RACK_BOUNDS[] = {"", "", ", switches: 1, switch_wait: none",
                                              ", switches: 2, switch_wait: none",
                                              ", switches: 1, switch_wait: 150"};

    int runtime = 50 * (1 + draw_below(writer, 6));
    int limit = runtime + 50 * draw_below(writer, 3);
    fprintf(writer->file, "  - {submit: %d, runtime: %d, limit: %d, priority: %d, ", submit,
            runtime, limit, draw_below(writer, 3));

    if (draw_below(writer, 4) == 0)
        fputs(DRAW(writer, REQUESTS), writer->file);
    else
        write_sbatch(writer);
    if (writer->flavours & SITE_SWITCHES)
        fputs(DRAW(writer, RACK_BOUNDS), writer->file);
    fputs("}\n", writer->file);
}

static void write_site(uint64_t number, unsigned flavours)
{
    struct site_writer writer = {.random_state = mix64(number), .flavours = flavours};
    mkdir("site", S_IRWXU);
    write_slurm_conf(&writer);
    if (flavours & SITE_SOCKETS)
        write_gres_conf(&writer);
    if (flavours & SITE_SWITCHES)
        write_topology_conf(&writer);

    begin_file(&writer, "scenario.yaml");
    fputs("cluster: site\n", writer.file);
    write_policy(&writer);
    if (draw_below(&writer, 3) == 0)
        fprintf(writer.file, "node_events: [{node: n%d, at: 100, for: 300, state: down}]\n",
                draw_below(&writer, NODES));

    if (draw_below(&writer, 3) == 0)
        fputs("reservations: {repair: {at: 400, for: 200, nodes: 'n[2-6]'}}\n", writer.file);

    fputs("workload:\n all:\n  jobs:\n", writer.file);
    int submit = 0;
    for (int job = 0; job < JOBS; job++) {
        submit += 25 * draw_below(&writer, 3);
        write_job(&writer, submit);
    }
    fclose(writer.file);
}

// cmocka cuts long messages short.
static const char *shown(uint64_t number)
{
    printf("%s\n", shell(0, "tail -n 99 site/* scenario.yaml").out);
    fflush(stdout);
    return text_of("site %d, above", (int)number);
}

static struct findings run_and_audit(struct play *play, uint64_t number)
{
    play->scenario.policy.checks_caches = true;
    play->run.config.keeps_history = true;
    play->run.config.explains = number % 2 == 0;
    struct error error;
    require(replication_run(&play->run, &error), "%s in case %d", error.text, (int)number);
    return audit(&play->run.config, &play->run.schedule);
}

// Returns how many jobs completed.
static size_t check_site(uint64_t number)
{
    struct play *play = play_prepare(read_file("scenario.yaml"));
    struct findings findings = run_and_audit(play, number);
    require(findings.count == 0, "job %zu %s in %s", findings.first[0].job, findings.first[0].fault,
            shown(number));

    const struct schedule *schedule = &play->run.schedule;
    size_t completed = 0;
    for (size_t job = 0; job < schedule->submitted; job++) {
        if (schedule->states[job] == JOB_COMPLETED)
            completed++;
        else
            require(schedule->states[job] == JOB_REJECTED, "job %zu is %s in %s", job,
                    JOB_STATE_NAMES[schedule->states[job]], shown(number));
    }
    play_destroy(play);
    return completed;
}

static uint64_t cases_to_try(uint64_t usual)
{
    const char *wanted = getenv("TWIN_CASES");
    return wanted ? strtoull(wanted, NULL, 10) : usual;
}

void check_random_sites(unsigned flavours, uint64_t count)
{
    count = cases_to_try(count);

    size_t completed = 0;
    for (uint64_t number = 0; number < count; number++) {
        write_site(number, flavours);
        completed += check_site(number);
    }
    require(completed > count * JOBS / 2, "only %zu jobs completed", completed);
}

// Two racks are one tree, and a third is another. Some nodes are on no switch.
static void add_switches(struct site_writer *writer, struct cluster *cluster)
{
    static const struct network_switch SWITCHES[] = {
        {"top", NO_INDEX}, {"a", 0}, {"b", 0}, {"c", NO_INDEX}};
    static const uint32_t LEAVES[] = {1, 1, 1, 2, 2, 2, 3, NO_INDEX};

    cluster->switches = SWITCHES;
    cluster->switch_count = LENGTH(SWITCHES);
    for (size_t node = 0; node < cluster->nodes.count; node++)
        cluster->nodes.items[node].leaf = DRAW(writer, LEAVES);
}

static void add_sockets(struct site_writer *writer, struct cluster *cluster, struct arena *arena)
{
    for (size_t index = 0; index < cluster->pools.count; index++) {
        struct pool *pool = &cluster->pools.items[index];
        pool->sockets = 2 + draw_below(writer, 3);

        uint8_t *socket_of = arena_zeroed(arena, (size_t)pool_devices(pool) + 1, sizeof *socket_of);
        for (int32_t device = 0; device < pool_devices(pool); device++)
            socket_of[device] = (uint8_t)draw_below(writer, (size_t)pool->sockets);
        pool->socket_of = socket_of;
    }
}

void check_random_cases_on(unsigned flavours, uint64_t count)
{
    for (uint64_t number = 0; number < cases_to_try(count); number++) {
        char *yaml = random_case(number, CASE_DEVICES | CASE_TENANTS | CASE_FOREIGN);
        struct play *play = play_prepare(yaml);
        struct site_writer writer = {.random_state = mix64(number)};
        if (flavours & SITE_SWITCHES)
            add_switches(&writer, &play->scenario.cluster_config.cluster);
        if (flavours & SITE_SOCKETS)
            add_sockets(&writer, &play->scenario.cluster_config.cluster, &play->arena);

        struct findings findings = run_and_audit(play, number);
        if (findings.count > 0)
            printf("%s\n", yaml);
        require(findings.count == 0, "job %zu %s in case %d, above", findings.first[0].job,
                findings.first[0].fault, (int)number);
        play_destroy(play);
        free(yaml);
    }
}
