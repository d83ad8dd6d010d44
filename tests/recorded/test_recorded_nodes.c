// Switches and sockets against recordings of Slurm 22.05.8: each job's state, and its CPUs and GPUs
// on each node. It prints the figures that docs/simulate/nodes.md quotes.
#include "tests/recorded/recorded.h"

enum { SECONDS_APART = 15 };

static const struct known_difference KNOWN_DIFFERENCES[] = {
    {"topology-mixed-02", NODES_DIFFER,
     "for -N2 -n30, Slurm passed over a node that had just enough CPUs"},
    {"sockets-mixed-01", NODES_DIFFER,
     "for -N1 -n2 without GPUs, Slurm took the first node and not the tightest"},
};

static void write_case(const json_t *recording)
{
    shell(0, "rm -rf site && mkdir site");
    const char *name;
    const json_t *text;
    json_object_foreach (json_object_get(recording, "files"), name, text) {
        write_file(text_of("site/%s", name), json_string_value(text));
    }

    json_t *jobs = parsed("[]");
    size_t index;
    json_t *job;
    json_array_foreach (json_object_get(recording, "jobs"), index, job) {
        json_array_append_new(jobs, json_pack("{s:s, s:i, s:s, s:s}", "id", json_text(job, "name"),
                                              "submit", (int)index * SECONDS_APART, "runtime",
                                              "30d", "sbatch", json_text(job, "sbatch")));
    }
    write_scenario(json_string("site"), "slurm", jobs);
}

static void add_recorded_node(struct behaviour behaviour, const char *place, const json_t *held)
{
    add_amount(behaviour.nodes, text_of("%s CPUs", place), json_number_at(held, "cpus"));

    size_t index;
    json_t *gpu;
    json_array_foreach (json_object_get(held, "gpu_idx"), index, gpu) {
        add_amount(behaviour.nodes, text_of("%s GPU %d", place, (int)json_integer_value(gpu)), 1);
    }
}

static struct behaviour recorded_behaviour(const json_t *recording, bool *names_gpus)
{
    struct behaviour behaviour = behaviour_new();
    const char *job;
    json_t *outcome;
    json_object_foreach (json_object_get(recording, "outcome"), job, outcome) {
        const char *state =
            has_text(outcome, "state", "refused") ? "rejected" : json_text(outcome, "state");
        add_amount(behaviour.outcome, text_of("%s %s", job, state), 1);

        const char *node;
        json_t *held;
        json_object_foreach (json_object_get(outcome, "nodes"), node, held) {
            add_recorded_node(behaviour, text_of("%s %s", job, node), held);
            *names_gpus = json_object_get(held, "gpu_idx") != NULL;
        }
    }
    return behaviour;
}

// `devices` is as in allocations.csv: "0:1 1:1".
static void add_gpus(struct behaviour behaviour, const char *place, const char *devices)
{
    while (*devices) {
        char *end;
        long gpu = strtol(devices, &end, 10);
        add_amount(behaviour.nodes, text_of("%s GPU %ld", place, gpu), strtod(end + 1, &end));
        devices = end;
    }
}

static struct behaviour simulated_behaviour(bool names_gpus)
{
    shell(0, RUN_SCENARIO " --until 5m");
    struct behaviour behaviour = behaviour_new();
    json_t *jobs = read_csv("out/jobs.csv");
    json_t *allocations = read_csv("out/allocations.csv");

    size_t index;
    json_t *row;
    json_array_foreach (jobs, index, row) {
        add_amount(behaviour.outcome,
                   text_of("%s %s", json_text(row, "id"), json_text(row, "state")), 1);
    }
    json_array_foreach (allocations, index, row) {
        const char *place = text_of("%s %s", json_text(row, "job"), json_text(row, "node"));
        add_amount(behaviour.nodes, text_of("%s CPUs", place), cell_number(row, "cpus"));
        if (names_gpus)
            add_gpus(behaviour, place, json_text(row, "devices"));
    }
    return behaviour;
}

static void score_file(struct score *score, const char *name)
{
    json_t *recordings = read_json_lines(recorded_path(name));
    size_t index;
    json_t *recording;
    json_array_foreach (recordings, index, recording) {
        if (!has_text(recording, "topic", "topology") && !has_text(recording, "topic", "sockets"))
            continue;

        bool names_gpus = false;
        struct behaviour real = recorded_behaviour(recording, &names_gpus);
        write_case(recording);
        score_case(score, json_text(recording, "id"), real, simulated_behaviour(names_gpus));
    }
}

TEST(jobs_get_the_nodes_and_gpus_that_slurm_gave_them)
{
    struct score score = {.known = KNOWN_DIFFERENCES, .known_count = LENGTH(KNOWN_DIFFERENCES)};
    score_file(&score, "slurm/site-cases.jsonl");
    score_file(&score, "slurm/node-cases.jsonl");
    print_message("%zu cases: the same outcome in %zu, and the same nodes and GPUs in %zu\n",
                  score.cases, score.same_outcome, score.same_nodes);
    expect_only_known_differences(&score);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOXED(jobs_get_the_nodes_and_gpus_that_slurm_gave_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
