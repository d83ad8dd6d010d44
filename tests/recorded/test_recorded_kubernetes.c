// Plays the recordings of Kubernetes' scheduler through the readers and the preset `kubernetes`.
// Every pod must end in its recorded state, on its recorded node, and the auditor must agree.
#include "tests/recorded/recorded.h"

#include "base/util/names.h"

// Where a tie may have fallen at random, some seed must give what was recorded.
enum { SEEDS_FOR_TIES = 40 };

static void write_list(const char *path, json_t *items)
{
    if (!items)
        return;

    json_t *list = json_pack("{s:s, s:s, s:O}", "apiVersion", "v1", "kind", "List", "items", items);
    assert_int_equal(json_dump_file(list, path, 0), 0);
    json_decref(list);
}

// The pods arrive a minute apart, and outlast the run.
static void write_case(json_t *recording)
{
    json_t *pods = json_object_get(recording, "pods");
    for (size_t index = 0; index < json_array_size(pods); index++)
        json_put(json_object_get(json_array_get(pods, index), "metadata"), "creationTimestamp",
                 json_sprintf("2026-03-01T10:%02zu:00Z", index));

    shell(0, "rm -rf site && mkdir site");
    write_list("pods.json", pods);
    write_list("site/nodes.json", json_object_get(recording, "nodes"));
    write_list("site/classes.json", json_object_get(recording, "priority_classes"));
    write_list("site/quotas.json", json_object_get(recording, "quotas"));
    if (json_object_get(recording, "scheduler"))
        json_dump_file(json_object_get(recording, "scheduler"), "site/scheduler.json", 0);
    write_file("scenario.yaml",
               "cluster: site\nuntil: 2h\nworkload: {pods: {trace: pods.json, runtime: 30d}}");
}

// A cell of the job's row; empty if it has no row.
static const char *cell_of(const json_t *rows, const char *id_title, const char *id,
                           const char *title)
{
    for (size_t index = 0; index < json_array_size(rows); index++) {
        if (has_text(json_array_get(rows, index), id_title, id))
            return json_text(json_array_get(rows, index), title);
    }
    return "";
}

// A pod that no node could ever take is pending in Kubernetes, and may be rejected here.
static bool states_agree(const char *recorded, const char *simulated)
{
    static const char *const PAIRS[] = {"bound running", "pending pending", "pending rejected",
                                        "refused rejected", "preempted failed"};
    return names_find(NAMES(PAIRS), text_of("%s %s", recorded, simulated)) != NO_INDEX;
}

static bool agrees(const json_t *recording, int seed)
{
    shell(0, "rm -rf out && headroom run scenario.yaml --seed %d --audit --out out --no-report",
          seed);
    const json_t *jobs = read_csv("out/jobs.csv");
    const json_t *allocations = read_csv("out/allocations.csv");

    const json_t *outcomes = json_object_get(recording, "outcome");
    for (size_t index = 0; index < json_array_size(outcomes); index++) {
        const json_t *outcome = json_array_get(outcomes, index);
        const char *pod = json_text(outcome, "pod");
        if (!states_agree(json_text(outcome, "state"), cell_of(jobs, "id", pod, "state")))
            return false;
        if (!has_text(outcome, "node", cell_of(allocations, "job", pod, "node")))
            return false;
    }
    return true;
}

static void expect_all_agree(const char *name, size_t count)
{
    shell(0, "gzip -dc '%s' > cases.jsonl", recorded_path(name));
    json_t *recordings = read_json_lines("cases.jsonl");
    assert_int_equal(json_array_size(recordings), count);

    for (size_t index = 0; index < count; index++) {
        json_t *recording = json_array_get(recordings, index);
        int seeds = json_is_false(json_object_get(recording, "tie")) ? 1 : SEEDS_FOR_TIES;
        write_case(recording);

        int seed = 1;
        while (seed <= seeds && !agrees(recording, seed))
            seed++;
        require(seed <= seeds, "%s does not agree", json_text(recording, "id"));
    }
    print_message("  %s: all %zu cases agree\n", name, count);
}

TEST(the_cases_of_the_rules_agree)
{
    expect_all_agree("kubernetes/cases.jsonl.gz", 73);
}

TEST(the_cases_of_other_configurations_agree)
{
    expect_all_agree("kubernetes/fresh-cases.jsonl.gz", 30);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOXED(the_cases_of_the_rules_agree),
        SANDBOXED(the_cases_of_other_configurations_agree),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
