// A site's rules against recordings of Slurm 22.05.8 with accounting. It prints the figures that
// docs/site/capture.md quotes. The README.md of this folder describes the recordings.
#include "tests/recorded/recorded.h"

enum { SECONDS_APART = 15 }; // long enough for the scheduler to settle after each submit

static const char NEVER_STARTING_JOBS_COUNT[] =
    "Slurm counts jobs that can never start as submitted, and the model rejects them";
static const char MAX_CPUS_PER_NODE[] = "MaxCPUsPerNode is not modelled";

static const struct known_difference KNOWN_SITE_DIFFERENCES[] = {
    {"limits-r09", OUTCOME_DIFFERS, NEVER_STARTING_JOBS_COUNT},
};

static const struct known_difference KNOWN_LATER_DIFFERENCES[] = {
    {"limits-n7020", OUTCOME_DIFFERS, NEVER_STARTING_JOBS_COUNT},
    {"limits-n7025", OUTCOME_DIFFERS, NEVER_STARTING_JOBS_COUNT},
    {"mixed-n7029", OUTCOME_DIFFERS, NEVER_STARTING_JOBS_COUNT},
    {"preempt-partition-n7002", OUTCOME_DIFFERS, MAX_CPUS_PER_NODE},
    {"reservations-n7028", OUTCOME_DIFFERS, MAX_CPUS_PER_NODE},
    {"mixed-n8079", OUTCOME_DIFFERS, MAX_CPUS_PER_NODE},
    {"reservations-n7003", OUTCOME_DIFFERS,
     "Slurm refuses a job whose reservation loses nodes to maintenance, and the model queues it"},
    {"mixed-n7014", OUTCOME_DIFFERS, "Slurm queues a job that is too large for its reservation"},
    {"mixed-n7009", OUTCOME_DIFFERS, "Slurm's own outcome varies from run to run"},
    {"preempt-qos-n7016", OUTCOME_DIFFERS, "the model preempts a job that Slurm spares"},
};

static void write_folder(const json_t *recording)
{
    shell(0, "rm -rf site && mkdir site");

    const char *name;
    json_t *text;
    json_object_foreach (json_object_get(recording, "files"), name, text)
        write_file(text_of("site/%s", name), json_string_value(text));
}

static void add_job(json_t *jobs, const json_t *job, size_t submit)
{
    const json_t *exit_code = json_object_get(job, "exit");
    json_array_append_new(jobs,
                          json_pack("{s:s, s:s, s:i, s:s, s:s, s:b}", "id", json_text(job, "name"),
                                    "user", json_text(job, "user"), "submit", (int)submit, "sbatch",
                                    json_text(job, "sbatch"), "runtime", exit_code ? "1s" : "30d",
                                    "fails", json_integer_value(exit_code) != 0));
}

// Leaves the result files in `out`.
static void play(const json_t *recording, json_t *jobs, size_t until)
{
    write_folder(recording);
    write_scenario(json_string("site"), "slurm", jobs);
    shell(0, RUN_SCENARIO " --set start=%s --until %zu", json_text(recording, "now"), until);
}

static bool is_one_of(const char *word, const char *words)
{
    return strstr(words, text_of(" %s ", word)) != NULL;
}

// The row of a job, or of the first task of an array.
static const json_t *row_of(const json_t *rows, const char *name)
{
    size_t index;
    const json_t *row;
    json_array_foreach (rows, index, row)
        if (has_text(row, "id", name) || has_text(row, "id", text_of("%s_0", name)))
            return row;
    give_up("there is no job %s", name);
}

// The state that Headroom should give a job. Where two are right, it is the one that it gave.
static const char *expected_state(const json_t *real, const char *simulated)
{
    const char *state = json_text(real, json_object_get(real, "then") ? "then" : "state");
    if (strcmp(state, "refused") == 0)
        return "rejected";
    if (strcmp(state, "cancelled") == 0 && is_one_of(simulated, " failed rejected "))
        return simulated;

    const char *reason = json_text(real, "reason");
    bool may_wait_for_ever =
        strcmp(state, "pending") == 0 && *reason &&
        !is_one_of(reason, " Resources Priority Dependency Licenses Reservation ");
    if (may_wait_for_ever && strcmp(simulated, "rejected") == 0)
        return simulated;
    return state;
}

static json_t *nodes_held_by(const json_t *allocations, const char *name)
{
    json_t *nodes = parsed("{}");
    size_t index;
    const json_t *row;
    json_array_foreach (allocations, index, row)
        if (has_text(row, "job", name))
            json_put(nodes, json_text(row, "node"), json_true());
    return nodes;
}

static void add_nodes(struct behaviour behaviour, const char *name, json_t *nodes)
{
    const char *node;
    json_t *share;
    json_object_foreach (nodes, node, share)
        add_amount(behaviour.nodes, text_of("%s on %s", name, node), 1);
}

static void score_site_case(struct score *score, const json_t *recording)
{
    const json_t *rows = read_csv("out/jobs.csv");
    const json_t *allocations = read_csv("out/allocations.csv");
    bool compares_nodes =
        has_text(recording, "topic", "topology") && !json_object_get(recording, "varies");

    struct behaviour real = behaviour_new();
    struct behaviour model = behaviour_new();
    const char *name;
    json_t *outcome;
    json_object_foreach (json_object_get(recording, "outcome"), name, outcome) {
        const char *state = json_text(row_of(rows, name), "state");
        add_amount(real.outcome, text_of("%s %s", name, expected_state(outcome, state)), 1);
        add_amount(model.outcome, text_of("%s %s", name, state), 1);

        json_t *held = nodes_held_by(allocations, name);
        if (has_text(outcome, "state", "preempted")) {
            add_amount(real.outcome, text_of("%s ran", name), 1);
            add_amount(model.outcome, text_of("%s ran", name), json_object_size(held) > 0);
        }
        if (compares_nodes && has_text(outcome, "state", "running")) {
            add_nodes(real, name, json_object_get(outcome, "nodes"));
            add_nodes(model, name, held);
        }
    }
    score_case(score, json_text(recording, "id"), real, model);
}

static void play_site_cases(const char *file, struct score score)
{
    const json_t *recordings = read_json_lines(recorded_path(text_of("slurm/%s", file)));

    size_t number;
    const json_t *recording;
    json_array_foreach (recordings, number, recording) {
        json_t *jobs = parsed("[]");
        size_t index;
        const json_t *job;
        json_array_foreach (json_object_get(recording, "jobs"), index, job)
            add_job(jobs, job, SECONDS_APART * index);

        play(recording, jobs, SECONDS_APART * (json_array_size(jobs) + 1));
        score_site_case(&score, recording);
    }

    print_message("%s: %zu of %zu agree\n", file, score.same_nodes, score.cases);
    expect_only_known_differences(&score);
}

TEST(site_cases_end_as_they_did_in_slurm)
{
    play_site_cases("site-cases.jsonl",
                    (struct score){.known = KNOWN_SITE_DIFFERENCES,
                                   .known_count = LENGTH(KNOWN_SITE_DIFFERENCES)});
    play_site_cases("later-cases.jsonl",
                    (struct score){.known = KNOWN_LATER_DIFFERENCES,
                                   .known_count = LENGTH(KNOWN_LATER_DIFFERENCES)});
}

// Slurm lists a job once for each of its partitions. Its first place counts.
static struct behaviour recorded_order(const json_t *recording)
{
    struct behaviour real = behaviour_new();
    size_t index;
    const json_t *entry;
    json_array_foreach (json_object_get(recording, "order"), index, entry) {
        const char *name = json_string_value(json_array_get(entry, 0));
        if (!json_object_get(real.outcome, name))
            add_amount(real.outcome, name, (double)json_object_size(real.outcome) + 1);
    }
    return real;
}

static struct behaviour simulated_order(void)
{
    struct behaviour model = behaviour_new();
    const json_t *rows = read_csv("out/jobs.csv");
    size_t index;
    const json_t *row;
    json_array_foreach (rows, index, row)
        if (*json_text(row, "queue_position"))
            add_amount(model.outcome, json_text(row, "id"), cell_number(row, "queue_position"));
    return model;
}

TEST(waiting_jobs_are_in_slurms_order)
{
    enum { FIRST_SUBMIT = 5, UNTIL = 40 };
    struct score score = {0};
    const json_t *recordings = read_json_lines(recorded_path("slurm/priority-cases.jsonl"));

    size_t number;
    const json_t *recording;
    json_array_foreach (recordings, number, recording) {
        json_t *jobs = parsed("[]");
        add_job(jobs, json_object_get(recording, "blocker"), 0);
        size_t index;
        const json_t *job;
        json_array_foreach (json_object_get(recording, "jobs"), index, job)
            add_job(jobs, job, FIRST_SUBMIT + index);

        play(recording, jobs, UNTIL);
        score_case(&score, json_text(recording, "id"), recorded_order(recording),
                   simulated_order());
    }

    print_message("Priority cases: %zu of %zu agree\n", score.same_outcome, score.cases);
    expect_only_known_differences(&score);
}

// Two runs of one workload in Slurm itself differed by up to 17% in the mean wait, and job for job
// by 27% of it.
// `most_apart` bounds the mean error of a job's wait, as a part of the mean wait.
static void replay_history(const char *name, double most_apart)
{
    const char *folder = recorded_path(text_of("slurm/histories/%s", name));
    shell(0, "headroom run '%s' --out out --no-report --audit", folder);

    const json_t *rows = read_csv("out/jobs.csv");
    double recorded = 0;
    double simulated = 0;
    double apart = 0;
    size_t jobs = 0;
    size_t index;
    const json_t *row;
    json_array_foreach (rows, index, row) {
        // A job that was running already has no wait to compare.
        if (!*json_text(row, "recorded_wait"))
            continue;

        require(*json_text(row, "wait"), "job %s never started", json_text(row, "id"));
        jobs++;
        recorded += cell_number(row, "recorded_wait");
        simulated += cell_number(row, "wait");
        apart += fabs(cell_number(row, "wait") - cell_number(row, "recorded_wait"));
    }

    print_message("History %s: %zu jobs, mean wait %.1f s for %.1f s, a job off by %.0f%% of it\n",
                  name, jobs, simulated / (double)jobs, recorded / (double)jobs,
                  100 * apart / recorded);
    assert_int_equal(json_array_size(rows),
                     occurrences(read_file(text_of("%s/sacct.txt", folder)), "\n") - 1);
    assert_near(simulated / recorded, 1, 0.25);
    assert_near(apart / recorded, 0, most_apart);
}

TEST(a_history_is_replayed_from_its_exports_alone)
{
    replay_history("1", 0.5);
    replay_history("2", 0.5);
    replay_history("3", 0.6);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOXED(site_cases_end_as_they_did_in_slurm),
        SANDBOXED(waiting_jobs_are_in_slurms_order),
        SANDBOXED(a_history_is_replayed_from_its_exports_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
