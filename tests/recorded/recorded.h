// What the tests of recordings share: reading a recording, running the program on a scenario, and
// scoring what it did against what the real system did. All of it needs the sandbox, and whatever
// it returns lasts until the sandbox is left.
#pragma once

#include <csv.h>

#include "base/util/array.h"
#include "tests/support/sandbox.h"

// Reading

// Returns the path of a file under this folder.
static inline const char *recorded_path(const char *name)
{
    return text_of("%s/%s", RECORDED, name);
}

// Returns an array of the objects in a file that has one to a line.
static inline json_t *read_json_lines(const char *path)
{
    json_t *objects = parsed("[]");
    const char *line = read_file(path);
    while (*line) {
        const char *end = strchr(line, '\n');
        require(end, "the last line of %s is cut short", path);
        json_array_append(objects, parsed(text_of("%.*s", (int)(end - line), line)));
        line = end + 1;
    }
    return objects;
}

struct csv_rows {
    json_t *titles; // NULL until the header has been read
    json_t *cells;  // of the row that is being read
    json_t *rows;
};

static inline void csv_rows_add_cell(void *cell, size_t size, void *context)
{
    struct csv_rows *csv = context;
    json_array_append_new(csv->cells, json_stringn(size > 0 ? cell : "", size));
}

static inline void csv_rows_end_row(int line_end, void *context)
{
    (void)line_end;
    struct csv_rows *csv = context;
    json_t *cells = csv->cells;
    csv->cells = parsed("[]");
    if (!csv->titles) {
        csv->titles = cells;
        return;
    }

    json_t *row = json_object();
    for (size_t column = 0; column < json_array_size(cells); column++) {
        const char *title = json_string_value(json_array_get(csv->titles, column));
        json_object_set(row, title, json_array_get(cells, column));
    }
    json_array_append_new(csv->rows, row);
}

// Returns an array of a CSV file's rows. Each is an object of strings, keyed by the header's
// titles.
static inline json_t *read_csv(const char *path)
{
    const char *text = read_file(path);
    struct csv_rows csv = {.cells = parsed("[]"), .rows = parsed("[]")};
    struct csv_parser parser;
    assert_int_equal(csv_init(&parser, 0), 0);
    csv_parse(&parser, text, strlen(text), csv_rows_add_cell, csv_rows_end_row, &csv);
    csv_fini(&parser, csv_rows_add_cell, csv_rows_end_row, &csv);
    csv_free(&parser);
    return csv.rows;
}

static inline bool has_text(const json_t *object, const char *key, const char *wanted)
{
    return strcmp(json_text(object, key), wanted) == 0;
}

static inline double cell_number(const json_t *row, const char *title)
{
    return strtod(json_text(row, title), NULL);
}

// Running

// Writes scenario.json, which the program reads as YAML. It takes over `cluster`.
static inline void write_scenario(json_t *cluster, const char *policy, json_t *jobs)
{
    json_t *scenario = json_pack("{s:o, s:s, s:{s:{s:O}}}", "cluster", cluster, "policy", policy,
                                 "workload", "recorded", "jobs", jobs);
    assert_int_equal(json_dump_file(scenario, "scenario.json", JSON_REAL_PRECISION(15)), 0);
    json_decref(scenario);
}

// Runs scenario.json, and leaves the result files in the folder `out`.
#define RUN_SCENARIO "rm -rf out && headroom run scenario.json --out out --no-report"

// Scoring

// What one system did with a case, as two objects that map a statement to a count or an amount,
// such as {"j0 CPUs": 8}. Two systems agree where their objects are equal.
struct behaviour {
    json_t *outcome; // which jobs ran, waited and were refused
    json_t *nodes;   // where they ran
};

static inline struct behaviour behaviour_new(void)
{
    return (struct behaviour){.outcome = parsed("{}"), .nodes = parsed("{}")};
}

static inline void add_amount(json_t *amounts, const char *key, double amount)
{
    double sum = json_number_value(json_object_get(amounts, key)) + amount;
    json_put_number(amounts, key, sum);
}

enum verdict { AGREES, NODES_DIFFER, OUTCOME_DIFFERS };

// A case in which the model is known not to do what the real system did.
struct known_difference {
    const char *id;
    enum verdict verdict;
    const char *reason;
};

struct score {
    const struct known_difference *known;
    size_t known_count;

    size_t cases;
    size_t same_outcome;
    size_t same_nodes; // and the same outcome
    size_t known_met;  // cases that are in `known`
    size_t surprises;  // cases whose verdict is not the expected one
};

static inline enum verdict verdict_of(struct behaviour real, struct behaviour model)
{
    if (!json_equal(real.outcome, model.outcome))
        return OUTCOME_DIFFERS;
    if (!json_equal(real.nodes, model.nodes))
        return NODES_DIFFER;
    return AGREES;
}

static inline void print_behaviour(const char *system, struct behaviour behaviour)
{
    char *outcome = json_dumps(behaviour.outcome, JSON_SORT_KEYS);
    char *nodes = json_dumps(behaviour.nodes, JSON_SORT_KEYS);
    fprintf(stderr, "    %s outcome: %s\n    %s nodes: %s\n", system, outcome, system, nodes);
    free(outcome);
    free(nodes);
}

// Counts a case. It is expected to agree, unless it is a known difference.
static inline void score_case(struct score *score, const char *id, struct behaviour real,
                              struct behaviour model)
{
    static const char *const VERDICTS[] = {[AGREES] = "it agrees",
                                           [NODES_DIFFER] = "the nodes differ",
                                           [OUTCOME_DIFFERS] = "the outcome differs"};

    enum verdict verdict = verdict_of(real, model);
    score->cases++;
    if (verdict != OUTCOME_DIFFERS)
        score->same_outcome++;
    if (verdict == AGREES)
        score->same_nodes++;

    enum verdict expected = AGREES;
    for (size_t index = 0; index < score->known_count; index++) {
        const struct known_difference *known = &score->known[index];
        if (strcmp(known->id, id) != 0)
            continue;
        expected = known->verdict;
        score->known_met++;
        print_message("  %s: %s\n", id, known->reason);
    }

    if (verdict != expected) {
        score->surprises++;
        print_error("  %s: %s, but the test expects that %s\n", id, VERDICTS[verdict],
                    VERDICTS[expected]);
        print_behaviour("recorded", real);
        print_behaviour("simulated", model);
    }
}

// Fails if a case has stopped agreeing, and also if a known difference has gone, so that the list
// and the counts in the docs stay true.
static inline void expect_only_known_differences(const struct score *score)
{
    require(score->surprises == 0, "%zu cases did not go as expected", score->surprises);
    require(score->known_met == score->known_count, "a known difference names no recorded case");
}
