// Kueue's objects are read from a folder, and workloads come and go a minute apart. Each step must
// admit and evict just what the case says. The cases were worked out by hand from Kueue's source.
// They are not recordings, and so cannot show that it was read rightly.
#include "sim/audit/audit.h"
#include "tests/support/play.h"
#include "tests/support/sandbox.h"

enum { CASE_COUNT = 8, STEP_SECONDS = 60 };

// The nodes are in this order, and each has room for everything.
static const char *const MODELS[] = {"h100", "a100"};

static void write_json(const char *path, const json_t *items)
{
    json_t *list = json_pack("{s:s, s:s, s:O}", "apiVersion", "v1", "kind", "List", "items", items);
    require(json_dump_file(list, path, JSON_INDENT(1)) == 0, "cannot write %s", path);
    json_decref(list);
}

static void write_site(const json_t *test)
{
    const char *nodes = "";
    for (size_t index = 0; index < LENGTH(MODELS); index++)
        nodes = text_of("%s---\napiVersion: v1\nkind: Node\n"
                        "metadata: {name: n%zu, labels: {model: %s}}\n"
                        "status: {allocatable: {cpu: 1000, memory: 8Ti, nvidia.com/gpu: 100}}\n",
                        nodes, index, MODELS[index]);

    shell(0, "mkdir -p site");
    write_file("site/nodes.yaml", nodes);
    write_json("site/flavors.json", json_object_get(test, "flavors"));
    write_json("site/queues.json", json_object_get(test, "queues"));
}

static const char *text_in(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

static int number_in(const json_t *object, const char *key)
{
    return (int)json_integer_value(json_object_get(object, key));
}

// The keys that end the job of this name, if some step does.
static const char *ending_of(const json_t *steps, const char *name)
{
    for (size_t step = 0; step < json_array_size(steps); step++) {
        const char *finished = text_in(json_array_get(steps, step), "finish");
        if (finished && strcmp(finished, name) == 0)
            return text_of(", cancel: %zu", step * STEP_SECONDS);
    }
    return "";
}

static struct play *play_steps(const json_t *steps)
{
    const char *jobs = "";
    for (size_t step = 0; step < json_array_size(steps); step++) {
        const json_t *work = json_array_get(steps, step);
        if (!text_in(work, "name"))
            continue;

        const json_t *requests = json_object_get(work, "requests");
        const char *model = text_in(json_object_get(work, "nodeSelector"), "model");
        jobs = text_of("%s    - {submit: %zu, account: %s, priority: %d, tasks: %d, gpus: %d, "
                       "cpus: %d%s%s}\n",
                       jobs, step * STEP_SECONDS, text_in(work, "queue"),
                       number_in(work, "priority"), number_in(work, "count"),
                       number_in(requests, "nvidia.com/gpu"), number_in(requests, "cpu"),
                       model ? text_of(", labels: {model: %s}", model) : "",
                       ending_of(steps, text_in(work, "name")));
    }
    return play_run(
        "cluster: site\npolicy: kubernetes\nworkload:\n all:\n  runtime: 30d\n  jobs:\n%s", jobs);
}

static const char *name_of_job(const json_t *steps, size_t job)
{
    for (size_t step = 0;; step++) {
        const char *name = text_in(json_array_get(steps, step), "name");
        if (name && job == 0)
            return name;
        job -= name != NULL;
    }
}

static bool lists(const json_t *names, const char *name)
{
    for (size_t index = 0; index < json_array_size(names); index++)
        if (strcmp(json_string_value(json_array_get(names, index)), name) == 0)
            return true;
    return false;
}

static void check_step(const json_t *test, const struct history *history, size_t step)
{
    const json_t *outcome = json_array_get(json_object_get(test, "outcome"), step);
    const json_t *admitted = json_object_get(outcome, "admitted");
    const json_t *evicted = json_object_get(outcome, "evicted");
    const char *where =
        text_of("%s, step %zu (%s)", text_in(test, "id"), step, text_in(outcome, "why"));

    size_t starts = 0;
    size_t evictions = 0;
    for (size_t index = 0; index < history->attempts.count; index++) {
        const struct attempt *attempt = &history->attempts.items[index];
        const char *name = name_of_job(json_object_get(test, "workloads"), attempt->job);
        if (attempt->start / (STEP_SECONDS * SECOND) == (int64_t)step) {
            const char *flavor = text_in(admitted, name);
            const char *model =
                MODELS[history->attempt_nodes.items[attempt->first_attempt_node].node];
            require(flavor, "%s was admitted in %s", name, where);
            require(strcmp(flavor, "any") == 0 || strcmp(flavor, model) == 0, "%s got %s in %s",
                    name, model, where);
            starts++;
        }
        if (attempt->interruption && attempt->end / (STEP_SECONDS * SECOND) == (int64_t)step) {
            require(lists(evicted, name), "%s was evicted in %s", name, where);
            evictions++;
        }
    }

    require(starts == json_object_size(admitted), "%zu were admitted in %s", starts, where);
    require(evictions == json_array_size(evicted), "%zu were evicted in %s", evictions, where);
}

TEST(every_step_of_every_case_agrees)
{
    const char *path = text_of("%s/kubernetes/kueue-cases.jsonl", RECORDED);
    assert_int_equal(occurrences(read_file(path), "\n"), CASE_COUNT);

    for (int line = 1; line <= CASE_COUNT; line++) {
        const json_t *test = parsed(shell(0, "sed -n %dp '%s'", line, path).out);
        const json_t *steps = json_object_get(test, "workloads");
        write_site(test);

        struct play *play = play_steps(steps);
        for (size_t step = 0; step < json_array_size(steps); step++)
            check_step(test, &play->run.schedule.history, step);
        assert_int_equal(audit(&play->run.config, &play->run.schedule).count, 0);
        play_destroy(play);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {SANDBOXED(every_step_of_every_case_agrees)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
