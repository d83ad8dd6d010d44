// The preset `ray` against recordings of Ray 2.54.0. It prints the figures that docs/site/ray.md
// quotes. The README.md of this folder describes the recordings.
#include "tests/recorded/recorded.h"

static const char INSIDE_GROUP[] = "the model has no actors inside a placement group";
static const char ODD_BUNDLE[] = "Ray lets a bundle ask for a number of GPUs that it refuses to an "
                                 "actor, and the model refuses both";

static const struct known_difference KNOWN_DIFFERENCES[] = {
    {"pg-reserves-while-empty", OUTCOME_DIFFERS, INSIDE_GROUP},
    {"actor-exceeds-bundle", OUTCOME_DIFFERS, INSIDE_GROUP},

    {"precision-too-small", OUTCOME_DIFFERS, ODD_BUNDLE},
    {"gpu-1.5-bundle", OUTCOME_DIFFERS, ODD_BUNDLE},
    {"gpu-1.5-bundle-leftover", OUTCOME_DIFFERS, ODD_BUNDLE},

    {"precision-float-0.57", OUTCOME_DIFFERS, "Ray takes 0.57 of a GPU as 0.5699"},
    {"frac-pg-bundle-order", OUTCOME_DIFFERS,
     "Ray fails to fit these bundles unless the largest are listed first"},
    {"frac-other-node-has-room", OUTCOME_DIFFERS,
     "Ray queues an actor at a node where no one GPU has room, although another node is idle"},
};

// These cases have requests that would not fit the empty cluster. Ray lets such a request wait for
// ever and the model rejects it, which counts as the same here, and only here.
static const char *const INFEASIBLE_CASES[] = {
    "trials-16-workers-infeasible",
    "node-size-8x1-big-infeasible",
    "infeasible-vs-waiting",
    "custom-unknown",
    "strict-spread-too-many",
    "accel-type-missing",
    "gpu-no-span-nodes",
    "label-selector",
};

// The scenario

// Copies a member if there is one.
static void copy_member(json_t *to, const char *to_key, const json_t *from, const char *from_key)
{
    json_t *value = json_object_get(from, from_key);
    if (value)
        json_object_set_new(to, to_key, json_deep_copy(value));
}

static void copy_memory(json_t *to, const json_t *from)
{
    enum { MIB = 1 << 20 };
    double bytes = json_number_value(json_object_get(from, "memory"));
    json_put(to, "memory", json_string(text_of("%.0fMiB", bytes / MIB)));
}

// Returns a new cluster with a pool for each node, so that the program calls node 2 "n2-0".
static json_t *cluster_of(const json_t *recording)
{
    json_t *cluster = json_object();
    size_t index;
    json_t *node;
    json_array_foreach (json_object_get(recording, "nodes"), index, node) {
        json_t *pool = json_put(cluster, text_of("n%zu", index), json_pack("{s:i}", "nodes", 1));
        copy_member(pool, "cpus", node, "cpus");
        copy_member(pool, "gpus", node, "gpus");
        copy_member(pool, "resources", node, "custom");
        copy_member(pool, "labels", node, "labels");
        copy_memory(pool, node);
    }
    return cluster;
}

static void describe_actor(json_t *job, const json_t *request)
{
    // An actor that names no CPUs holds none, whereas a job would get one.
    json_put_number(job, "cpus", json_number_value(json_object_get(request, "cpus")));
    copy_member(job, "gpus", request, "gpus");
    copy_member(job, "labels", request, "label_selector");
    copy_memory(job, request);
    json_put(job, "resources", json_object());
    copy_member(job, "resources", request, "resources");

    // Ray turns this option into a request for a thousandth of a custom resource.
    if (json_object_get(request, "accelerator_type")) {
        const char *name = text_of("accelerator_type:%s", json_text(request, "accelerator_type"));
        json_put_number(json_object_get(job, "resources"), name, 0.001);
    }
}

// Request 3 becomes job "j3", which is submitted at 3 s, and runs until a release cancels it.
static json_t *jobs_of(const json_t *recording)
{
    json_t *jobs = parsed("[]");
    json_t *jobs_by_id = parsed("{}");
    size_t step;
    json_t *request;
    json_array_foreach (json_object_get(recording, "requests"), step, request) {
        if (has_text(request, "kind", "release")) {
            const char *target = text_of("j%.0f", json_number_at(request, "target"));
            json_put_number(json_object_get(jobs_by_id, target), "cancel", (double)step);
            continue;
        }

        const char *id = text_of("j%zu", step);
        json_t *job = json_pack("{s:s, s:i, s:s}", "id", id, "submit", (int)step, "runtime", "1d");
        json_array_append_new(jobs, job);
        json_object_set(jobs_by_id, id, job);
        if (has_text(request, "kind", "actor")) {
            describe_actor(job, request);
        } else {
            copy_member(job, "bundles", request, "bundles");
            copy_member(job, "strategy", request, "strategy");
        }
    }
    return jobs;
}

// What became of the requests

enum { MAX_REQUESTS = 80 };

// A bit for each index of a node, or of a GPU within its node.
typedef uint64_t index_set;

struct request_result {
    const char *state; // placed, pending or rejected; NULL for a release
    index_set nodes;
    index_set gpus;
};

static index_set index_bit(size_t index)
{
    require(index < 64, "index %zu is too large for a set", index);
    return (index_set)1 << index;
}

// Returns the indices in a recorded value: a number, or lists of them, one for each bundle.
static index_set recorded_indices(const json_t *value)
{
    if (json_is_integer(value))
        return index_bit((size_t)json_integer_value(value));

    index_set indices = 0;
    for (size_t item = 0; item < json_array_size(value); item++)
        indices |= recorded_indices(json_array_get(value, item));
    return indices;
}

static void read_recorded_results(const json_t *recording, struct request_result *results)
{
    size_t step;
    json_t *seen;
    json_array_foreach (json_object_get(recording, "observed"), step, seen) {
        if (has_text(seen, "state", "done"))
            continue;

        // An actor has a node, and a placement group has nodes.
        results[step].state = json_text(seen, "state");
        results[step].nodes = recorded_indices(json_object_get(seen, "node")) |
                              recorded_indices(json_object_get(seen, "nodes"));
        results[step].gpus = recorded_indices(json_object_get(seen, "gpu_ids"));
    }
}

// Returns the 3 of job "j3" or of node "n3-0".
static size_t number_in(const char *name)
{
    return strtoul(name + 1, NULL, 10);
}

// Returns the GPUs in a cell such as "0:1 3:0.25".
static index_set allocated_gpus(const char *devices)
{
    index_set gpus = 0;
    while (*devices) {
        gpus |= index_bit(strtoul(devices, NULL, 10));
        devices += strcspn(devices, " ");
        devices += strspn(devices, " ");
    }
    return gpus;
}

static void simulate_results(const json_t *recording, struct request_result *results)
{
    json_t *jobs = jobs_of(recording);
    write_scenario(cluster_of(recording), "ray", jobs);
    struct said said = shell(0, RUN_SCENARIO " --until 1000 || [ $? = 2 ]");

    // A number of GPUs that makes no sense is an error in the scenario, which refuses every job.
    size_t index;
    json_t *row;
    if (!file_exists("out/jobs.csv")) {
        require(strstr(said.err, "is not a number of GPUs") || strstr(said.err, "round to nothing"),
                "%s: %s", json_text(recording, "id"), said.err);
        json_array_foreach (jobs, index, row) {
            results[number_in(json_text(row, "id"))].state = "rejected";
        }
        return;
    }

    const json_t *states = read_csv("out/jobs.csv");
    json_array_foreach (states, index, row) {
        results[number_in(json_text(row, "id"))].state = json_text(row, "state");
    }

    // A request counts as placed even if it was released later.
    const json_t *allocations = read_csv("out/allocations.csv");
    json_array_foreach (allocations, index, row) {
        struct request_result *result = &results[number_in(json_text(row, "job"))];
        result->state = "placed";
        result->nodes |= index_bit(number_in(json_text(row, "node")));
        result->gpus |= allocated_gpus(json_text(row, "devices"));
    }
}

// What is compared. Ray makes some choices at random, so each case says how much of it was the same
// in every run.

static bool compares_nodes(const json_t *recording)
{
    return has_text(recording, "compare", "exact") ||
           has_text(recording, "compare", "up_to_identical_nodes");
}

static bool has_infeasible_requests(const json_t *recording)
{
    for (size_t index = 0; index < LENGTH(INFEASIBLE_CASES); index++) {
        if (has_text(recording, "id", INFEASIBLE_CASES[index]))
            return true;
    }
    return false;
}

static void add_states(json_t *outcome, const json_t *recording,
                       const struct request_result *results)
{
    for (size_t step = 0; step < MAX_REQUESTS; step++) {
        const char *state = results[step].state;
        if (!state)
            continue;
        if (has_infeasible_requests(recording) && strcmp(state, "rejected") == 0)
            state = "pending";

        if (has_text(recording, "compare", "count_only"))
            add_amount(outcome, state, 1);
        else
            add_amount(outcome, text_of("j%zu %s", step, state), 1);
    }
}

// Notes which requests each node holds. Where identical nodes may be swapped, a node goes by its
// description rather than its index.
static void add_nodes(json_t *nodes, const json_t *recording, const struct request_result *results)
{
    size_t index;
    json_t *node;
    json_array_foreach (json_object_get(recording, "nodes"), index, node) {
        char *description = json_dump_exact(node);
        const char *key = text_of("%s holds", description);
        free(description);
        if (has_text(recording, "compare", "exact"))
            key = text_of("n%zu holds", index);

        for (size_t step = 0; step < MAX_REQUESTS; step++) {
            if (results[step].nodes & index_bit(index))
                key = text_of("%s j%zu", key, step);
        }
        add_amount(nodes, key, 1);
    }
}

// Notes the GPUs of the requests for which the recording has them.
static void add_gpus(json_t *nodes, const json_t *recording, const struct request_result *results)
{
    size_t step;
    json_t *seen;
    json_array_foreach (json_object_get(recording, "observed"), step, seen) {
        if (json_object_get(seen, "gpu_ids"))
            add_amount(nodes, text_of("j%zu GPU bits", step), (double)results[step].gpus);
    }
}

static struct behaviour behaviour_of(const json_t *recording, const struct request_result *results)
{
    struct behaviour behaviour = behaviour_new();
    add_states(behaviour.outcome, recording, results);
    if (compares_nodes(recording))
        add_nodes(behaviour.nodes, recording, results);
    if (has_text(recording, "compare", "exact"))
        add_gpus(behaviour.nodes, recording, results);
    return behaviour;
}

TEST(cases_agree_but_for_the_known_differences)
{
    struct score score = {.known = KNOWN_DIFFERENCES, .known_count = LENGTH(KNOWN_DIFFERENCES)};
    size_t random_nodes = 0;
    const json_t *recordings = read_json_lines(recorded_path("ray/cases.jsonl"));
    size_t index;
    json_t *recording;
    json_array_foreach (recordings, index, recording) {
        require(json_array_size(json_object_get(recording, "requests")) <= MAX_REQUESTS,
                "%s has too many requests", json_text(recording, "id"));
        struct request_result recorded[MAX_REQUESTS] = {0};
        struct request_result simulated[MAX_REQUESTS] = {0};
        read_recorded_results(recording, recorded);
        simulate_results(recording, simulated);

        score_case(&score, json_text(recording, "id"), behaviour_of(recording, recorded),
                   behaviour_of(recording, simulated));
        if (!compares_nodes(recording))
            random_nodes++;
    }

    print_message("Ray: of %zu cases, the outcome agrees in %zu, and the nodes too in %zu\n",
                  score.cases, score.same_outcome, score.same_nodes);
    print_message("Ray: in %zu cases its choices are random, and the nodes are not compared\n",
                  random_nodes);
    expect_only_known_differences(&score);
    assert_int_equal(score.cases, 62);
}

int main(void)
{
    const struct CMUnitTest tests[] = {SANDBOXED(cases_agree_but_for_the_known_differences)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
