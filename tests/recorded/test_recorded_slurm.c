// The preset `slurm` against recordings of Slurm 22.05.8. It prints the figures that
// docs/site/slurm.md quotes. The README.md of this folder describes the recordings.
#include "tests/recorded/recorded.h"

static const char BAD_GRES[] = "Slurm takes a node with a faulty gres.conf out of service";
static const char GPU_GIVEN_TWICE[] = "Slurm gave a job all of a GPU that another job had part of";

static const struct known_difference KNOWN_DIFFERENCES[] = {
    {"gres-duplicate-file-count-unchanged", OUTCOME_DIFFERS, BAD_GRES},
    {"gres-duplicate-file-count-raised", OUTCOME_DIFFERS, BAD_GRES},
    {"gres-repeated-lines-count-unchanged", OUTCOME_DIFFERS, BAD_GRES},
    {"gres-repeated-lines-count-raised", OUTCOME_DIFFERS, BAD_GRES},
    {"gres-count-above-files", OUTCOME_DIFFERS, BAD_GRES},
    {"gres-no-file", OUTCOME_DIFFERS, BAD_GRES},
    {"gres-one-file-count-2", OUTCOME_DIFFERS, BAD_GRES},
    {"gres-empty-file", OUTCOME_DIFFERS, BAD_GRES},

    {"shard-blocks-gpu", OUTCOME_DIFFERS, GPU_GIVEN_TWICE},
    {"shard-then-gpu-files", OUTCOME_DIFFERS, GPU_GIVEN_TWICE},
    {"mps-and-gpu", OUTCOME_DIFFERS, GPU_GIVEN_TWICE},
    {"mem-per-gpu-limits-tasks", OUTCOME_DIFFERS,
     "Slurm gave a job of 6 tasks only 5 CPUs and GPUs"},

    {"gpus-and-ntasks", NODES_DIFFER, "the model spreads tasks with the GPUs, and Slurm does not"},
};

// The timelines and replays ran with these lines too, but their recordings leave them out.
static const char IMPLIED_CONF[] = "GresTypes=gpu\n"
                                   "SelectType=select/cons_tres\n"
                                   "SelectTypeParameters=CR_Core_Memory\n";

// Writes a recording's slurm.conf and gres.conf, and a scenario that submits the jobs there.
static void write_site(const json_t *recording, const char *implied_conf, json_t *jobs)
{
    const char *conf = implied_conf;
    size_t index;
    json_t *line;
    json_array_foreach (json_object_get(recording, "slurm_conf"), index, line) {
        conf = text_of("%s%s\n", conf, json_string_value(line));
    }

    write_file("slurm.conf", conf);
    write_file("gres.conf", json_text(recording, "gres_conf"));
    write_scenario(json_string("slurm.conf"), "slurm", jobs);
}

static void add_job(json_t *jobs, const char *id, double submit, double runtime,
                    const char *options)
{
    json_array_append_new(jobs, json_pack("{s:s, s:f, s:f, s:s}", "id", id, "submit", submit,
                                          "runtime", runtime, "sbatch", options));
}

// Cases: a few submits in a row, of jobs that do not end

// Notes a job's state under the number of its submit, which the tasks of an array share. Slurm
// lists the waiting tasks of an array as one job, so only the running ones are counted.
static void add_state(struct behaviour behaviour, size_t submit, const char *state)
{
    const char *key = text_of("j%zu %s", submit, state);
    bool is_noted = json_object_get(behaviour.outcome, key) != NULL;
    if (!is_noted || strcmp(state, "running") == 0)
        add_amount(behaviour.outcome, key, 1);
}

static void add_allocation(struct behaviour behaviour, size_t submit, const char *node, double cpus,
                           double gpus)
{
    add_amount(behaviour.outcome, text_of("j%zu CPUs", submit), cpus);
    add_amount(behaviour.outcome, text_of("j%zu GPUs", submit), gpus);
    add_amount(behaviour.nodes, text_of("j%zu CPUs on %s", submit, node), cpus);
    add_amount(behaviour.nodes, text_of("j%zu GPUs on %s", submit, node), gpus);
}

// Slurm accepts some jobs that it can never start, and the model rejects those. They are the ones
// beyond their partition's limits (PartitionTimeLimit, PartitionNodeLimit or PartitionConfig), and
// those of two cases that ask for more shards or MPS than one GPU has.
static bool waits_for_ever(const json_t *recording, const json_t *job)
{
    if (strncmp(json_text(job, "reason"), "Partition", strlen("Partition")) == 0)
        return true;
    return has_text(recording, "id", "shard-wider-than-gpu") ||
           has_text(recording, "id", "mps-wider-than-gpu");
}

// Returns the state of a recorded job, in the words of jobs.csv.
static const char *recorded_state(const json_t *recording, const json_t *job)
{
    if (has_text(job, "state", "RUNNING"))
        return "running";
    if (has_text(job, "state", "REJECTED"))
        return "rejected";

    assert_string_equal(json_text(job, "state"), "PENDING");
    return waits_for_ever(recording, job) ? "rejected" : "pending";
}

static void add_recorded_job(struct behaviour behaviour, const json_t *recording, size_t submit,
                             const json_t *job)
{
    add_state(behaviour, submit, recorded_state(recording, job));

    size_t index;
    json_t *node;
    json_array_foreach (json_object_get(job, "nodes"), index, node) {
        add_allocation(behaviour, submit, json_text(node, "node"), json_number_at(node, "cpus"),
                       json_number_at(node, "gpus"));
    }
}

static struct behaviour recorded_behaviour(const json_t *recording)
{
    struct behaviour behaviour = behaviour_new();
    size_t submit;
    json_t *job;
    json_array_foreach (json_object_get(recording, "observed"), submit, job) {
        if (!has_text(job, "state", "ARRAY")) {
            add_recorded_job(behaviour, recording, submit, job);
            continue;
        }

        const json_t *tasks = json_object_get(job, "tasks");
        for (size_t task = 0; task < json_array_size(tasks); task++)
            add_recorded_job(behaviour, recording, submit, json_array_get(tasks, task));
    }
    return behaviour;
}

// Returns the 3 of "j3", or of "j3_7", which is a task of an array.
static size_t submit_of(const char *id)
{
    return strtoul(id + 1, NULL, 10);
}

// Counts the GPUs in a row of allocations.csv as Slurm does, to which shards and MPS are not GPUs.
static size_t whole_gpus(const json_t *allocation, const char *options)
{
    if (strstr(options, "shard") || strstr(options, "mps"))
        return 0;
    return occurrences(json_text(allocation, "devices"), ":");
}

static struct behaviour simulated_behaviour(const json_t *recording)
{
    enum { DAY = 86400 };
    const json_t *submits = json_object_get(recording, "sbatch");
    json_t *jobs = parsed("[]");
    size_t index;
    json_t *options;
    json_array_foreach (submits, index, options) {
        add_job(jobs, text_of("j%zu", index), (double)index, DAY, json_string_value(options));
    }

    // Slurm was looked at before its first backfill pass, which comes at 30 s at the earliest.
    write_site(recording, "", jobs);
    shell(0, RUN_SCENARIO " --until 29");

    struct behaviour behaviour = behaviour_new();
    const json_t *states = read_csv("out/jobs.csv");
    json_t *row;
    json_array_foreach (states, index, row) {
        add_state(behaviour, submit_of(json_text(row, "id")), json_text(row, "state"));
    }

    const json_t *allocations = read_csv("out/allocations.csv");
    json_array_foreach (allocations, index, row) {
        size_t submit = submit_of(json_text(row, "job"));
        size_t gpus = whole_gpus(row, json_string_value(json_array_get(submits, submit)));
        add_allocation(behaviour, submit, json_text(row, "node"), cell_number(row, "cpus"),
                       (double)gpus);
    }
    return behaviour;
}

TEST(cases_agree_but_for_the_known_differences)
{
    struct score score = {.known = KNOWN_DIFFERENCES, .known_count = LENGTH(KNOWN_DIFFERENCES)};
    const json_t *recordings = read_json_lines(recorded_path("slurm/cases.jsonl"));
    size_t index;
    json_t *recording;
    json_array_foreach (recordings, index, recording) {
        score_case(&score, json_text(recording, "id"), recorded_behaviour(recording),
                   simulated_behaviour(recording));
    }

    print_message("Slurm: of %zu cases, the outcome agrees in %zu, and the nodes too in %zu\n",
                  score.cases, score.same_outcome, score.same_nodes);
    expect_only_known_differences(&score);
    assert_int_equal(score.cases, 114);
}

// Timelines: a few jobs that run to their ends, to show a rule of backfill

// Returns a job's row of jobs.csv.
static const json_t *started_job(const json_t *rows, const char *id)
{
    size_t index;
    json_t *row;
    json_array_foreach (rows, index, row) {
        if (has_text(row, "id", id) && !has_text(row, "start", ""))
            return row;
    }
    give_up("job %s did not start", id);
}

// Jobs that start at one instant count as starting in the order of their submits.
static bool starts_before(const json_t *job, const json_t *other)
{
    if (cell_number(job, "start") != cell_number(other, "start"))
        return cell_number(job, "start") < cell_number(other, "start");
    return cell_number(job, "submit") < cell_number(other, "submit");
}

static void expect_start_order(const json_t *timeline)
{
    json_t *jobs = parsed("[]");
    size_t index;
    json_t *job;
    json_array_foreach (json_object_get(timeline, "jobs"), index, job) {
        add_job(jobs, json_text(job, "name"), json_number_at(job, "submit"),
                json_number_at(job, "sleep_s"), json_text(job, "options"));
    }

    write_site(timeline, IMPLIED_CONF, jobs);
    shell(0, RUN_SCENARIO);

    const json_t *rows = read_csv("out/jobs.csv");
    const json_t *order = json_object_get(timeline, "start_order");
    assert_int_equal(json_array_size(order), json_array_size(rows));
    for (index = 1; index < json_array_size(order); index++) {
        const char *earlier = json_string_value(json_array_get(order, index - 1));
        const char *later = json_string_value(json_array_get(order, index));
        require(starts_before(started_job(rows, earlier), started_job(rows, later)),
                "%s: Slurm started %s before %s", json_text(timeline, "id"), earlier, later);
    }
}

TEST(timelines_start_their_jobs_in_the_recorded_order)
{
    const json_t *timelines = read_json_lines(recorded_path("slurm/timelines.jsonl"));
    size_t count = json_array_size(timelines);
    for (size_t index = 0; index < count; index++)
        expect_start_order(json_array_get(timelines, index));

    print_message("Slurm: in all %zu timelines, the jobs start in the same order\n", count);
    assert_int_equal(count, 9);
}

// Replays: the same 100 jobs under three settings of the scheduler

static double simulated_mean_wait(const json_t *replay)
{
    const json_t *rows = read_csv(recorded_path(text_of("slurm/%s", json_text(replay, "csv"))));
    json_t *jobs = parsed("[]");
    size_t index;
    json_t *row;
    json_array_foreach (rows, index, row) {
        add_job(jobs, json_text(row, "name"), cell_number(row, "submit"),
                cell_number(row, "sleep_s"), json_text(row, "options"));
    }

    write_site(replay, IMPLIED_CONF, jobs);
    const json_t *summary = parsed(shell(0, RUN_SCENARIO " --json").out);
    assert_near(json_number_at(summary, "jobs.completed"), 100, 0);
    return json_number_at(summary, "wait.mean");
}

TEST(replays_come_within_14_percent_of_the_recorded_mean_wait)
{
    // As docs/site/slurm.md gives them, in the order of the file.
    static const double DOCUMENTED_WAITS[] = {18.9, 41.9, 35.9};

    const json_t *replays = read_json_lines(recorded_path("slurm/replays.jsonl"));
    assert_int_equal(json_array_size(replays), LENGTH(DOCUMENTED_WAITS));
    for (size_t index = 0; index < LENGTH(DOCUMENTED_WAITS); index++) {
        const json_t *replay = json_array_get(replays, index);
        double recorded = json_number_at(replay, "mean_wait_s");
        double simulated = simulated_mean_wait(replay);

        print_message("Slurm: %s has a mean wait of %.1f s, and of %.1f s in the model\n",
                      json_text(replay, "id"), recorded, simulated);
        assert_near(simulated, recorded, 0.14 * recorded);
        assert_near(simulated, DOCUMENTED_WAITS[index], 0.05);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOXED(cases_agree_but_for_the_known_differences),
        SANDBOXED(timelines_start_their_jobs_in_the_recorded_order),
        SANDBOXED(replays_come_within_14_percent_of_the_recorded_mean_wait),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
