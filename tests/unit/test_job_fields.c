// Walks the table of job fields, and follows each field along every way that a job can take. A new
// row is tested with its own example, and needs nothing here.
#include "tests/support/play.h"
#include "tests/support/sandbox.h"

#include "base/io/doc_read.h"
#include "workloads/requests/job_spec_write.h"
#include "workloads/traces/workload_write.h"

#define CLUSTER                                                                                    \
    "cluster: {n: {nodes: 4, cpus: 8, gpus: 8, shards: 4, gpu_model: a100}}\n"                     \
    "licences: {matlab: 4}\n"                                                                      \
    "reservations: {course: {at: 1d, for: 1h, nodes: all, users: [s]}}\n"

// For the fields whose example is their default, or means nothing alone.
static const struct {
    const char *value;
    const char *beside;
} SAMPLES[FIELD_COUNT] = {
    [FIELD_TASKS] = {.value = "3"},
    [FIELD_PRIORITY] = {.value = "-5"},
    [FIELD_GPU_MODEL] = {.value = "a100"},
    [FIELD_GPU_BUSY] = {.beside = "gpus: 1"},
    [FIELD_GPU_MEMORY] = {.beside = "gpus: 1"},
    [FIELD_CHECKPOINT_COST] = {.beside = "checkpoint: 1h"},
    [FIELD_NAME] = {.beside = "after: singleton"},
    [FIELD_STRATEGY] = {.value = "SPREAD", .beside = "bundles: [{CPU: 1}]"},
    [FIELD_BUNDLES] = {.value = "[{CPU: 1, GPU: 0.5}, {memory: 1GiB, disk: 2}]"},
};

static const char *sample_value(enum field field)
{
    return SAMPLES[field].value ? SAMPLES[field].value : FIELDS[field].example;
}

// The items of a YAML map for a job that has the field.
static const char *sample_items(enum field field)
{
    bool is_text = FIELDS[field].kind == FIELD_KIND_TEXT && field != FIELD_BUNDLES;
    const char *quote = is_text ? "'" : "";
    const char *items =
        text_of("%s: %s%s%s", FIELDS[field].name, quote, sample_value(field), quote);

    if (SAMPLES[field].beside)
        items = text_of("%s, %s", items, SAMPLES[field].beside);
    if (field != FIELD_RUNTIME)
        items = text_of("%s, runtime: 5h", items);
    return items;
}

static struct job_spec spec_of(const char *yaml, struct arena *arena)
{
    struct error error;
    const struct doc *doc = NULL;
    struct job_spec spec;
    require(doc_read(yaml, (struct origin){"a job", 1}, arena, &doc, &error), "%s", error.text);
    require(job_spec_read(&spec, doc, arena, &error), "%s", error.text);
    return spec;
}

// Says what the value is, without the code that writes fields.
static const char *described(const struct job_spec *spec, enum field field)
{
    if (!job_spec_has(spec, field))
        return "nothing";

    union value value = spec->values[field];
    const char *text = "";
    switch (FIELDS[field].kind) {
    case FIELD_KIND_NUMBER:
        return text_of("%lld", (long long)value.number);
    case FIELD_KIND_TEXT:
        return text_of("%s", value.text);
    case FIELD_KIND_RESOURCES:
        for (const struct resource *each = value.resources; each->name; each++)
            text = text_of("%s%s=%lld ", text, each->name, (long long)each->amount);
        break;
    case FIELD_KIND_LABELS:
        for (const struct label *label = value.labels; label->name; label++)
            text = text_of("%s%s=%s ", text, label->name, label->value);
        break;
    }
    return text;
}

static void expect_sample(const struct job_spec *spec, enum field field, const char *way)
{
    struct arena arena = {0};
    struct job_spec sample = spec_of(text_of("{%s}", sample_items(field)), &arena);
    const char *wanted = described(&sample, field);
    const char *got = described(spec, field);
    require(strcmp(got, wanted) == 0, "%s, `%s` is %s and not %s", way, FIELDS[field].name, got,
            wanted);
    arena_free(&arena);
}

static void expect_in_workload(const struct workload *workload, enum field field, const char *way)
{
    assert_int_equal(workload->jobs.count, 1);
    struct job_ids ids;
    job_ids_init(&ids, workload, NULL);

    struct job_spec spec;
    job_spec_of_job(&spec, workload, &workload->jobs.items[0]);
    job_spec_set_text(&spec, FIELD_ID, job_id(&ids, 0));
    expect_sample(&spec, field, way);
    job_ids_free(&ids);
}

static struct play *play_stream(const char *keys)
{
    return play_prepare(text_of(CLUSTER "workload: {s: {%s}}", keys));
}

static struct play *play_job(enum field field)
{
    return play_stream(text_of("jobs: [{%s}]", sample_items(field)));
}

static void expect_in_stream(const char *keys, enum field field, const char *way)
{
    struct play *play = play_stream(keys);
    expect_in_workload(&play->run.workload, field, way);
    play_destroy(play);
}

static void write_workload_csv(enum field field)
{
    struct play *play = play_job(field);
    struct job_ids ids;
    job_ids_init(&ids, &play->run.workload, NULL);

    FILE *file = fopen("workload.csv", "w");
    assert_non_null(file);
    workload_write(&play->run.workload, &ids, file);
    assert_int_equal(fclose(file), 0);

    job_ids_free(&ids);
    play_destroy(play);
}

// All but the fields that only guide how a request is built.
static field_set kept_fields(void)
{
    field_set fields = 0;
    for (enum field field = 0; field < FIELD_COUNT; field++)
        if (FIELDS[field].home != FIELD_HOME_NONE)
            fields |= field_bit(field);
    return fields;
}

TEST(every_field_has_a_row_and_a_home)
{
    for (enum field field = 0; field < FIELD_COUNT; field++)
        require(FIELDS[field].name && FIELDS[field].example, "field %d has no row", field);
    for (enum field field = 0; field < FIELD_COUNT; field++)
        assert_int_equal(names_find(NAMES(FIELDS), FIELDS[field].name), field);
    assert_int_equal(fields_with_home(FIELD_HOME_NONE),
                     field_bit(FIELD_RECORDED_NODES) | field_bit(FIELD_RECORDED_GPU_MODEL));
}

TEST(a_priority_may_take_32_bits)
{
    const enum field fields[] = {FIELD_PRIORITY, FIELD_RECORDED_PRIORITY};
    for (size_t index = 0; index < LENGTH(fields); index++) {
        struct value_type type = field_type(fields[index]);
        union value value;
        struct error error;
        assert_true(value_parse(&type, "4294967295", &value, &error));
        assert_int_equal(value.number, UINT32_MAX);
        assert_false(value_parse(&type, "4294967296", &value, &error));
    }
}

TEST(every_field_reaches_the_workload)
{
    for (field_set rest = kept_fields(); rest; rest = field_set_rest(rest)) {
        enum field field = field_set_first(rest);
        const char *items = sample_items(field);
        expect_in_stream(text_of("jobs: [{%s}]", items), field, "in a job");
        expect_in_stream(text_of("count: 1, %s", items), field, "in a stream");
        expect_in_stream(text_of("jobs: [{}], override: {%s}", items), field, "as an override");
    }
}

// `other` gives a job's size as `sizing` does, with a GPU.
static void expect_all_beside(enum field sizing, const char *other)
{
    field_set rivals = field_bit(FIELD_SBATCH) | field_bit(FIELD_BUNDLES);
    field_set fields = kept_fields() & ~fields_replaced_by(field_bit(sizing)) & ~rivals;
    for (field_set rest = fields; rest; rest = field_set_rest(rest)) {
        enum field field = field_set_first(rest);
        if (field == FIELD_STRATEGY)
            continue;

        const char *items = sample_items(field);
        if (strstr(items, ", gpus: 1"))
            items = replaced(items, ", gpus: 1", "");
        expect_in_stream(text_of("jobs: [{%s, %s}]", items, other), field, other);
    }
}

TEST(sbatch_and_bundles_keep_the_fields_that_they_do_not_replace)
{
    expect_all_beside(FIELD_SBATCH, "sbatch: --gres=gpu:1");
    expect_all_beside(FIELD_BUNDLES, "bundles: [{GPU: 1}]");
}

TEST(every_field_survives_workload_csv)
{
    for (field_set rest = kept_fields(); rest; rest = field_set_rest(rest)) {
        enum field field = field_set_first(rest);
        write_workload_csv(field);
        expect_in_stream("trace: workload.csv", field, "read from workload.csv");
    }
}

TEST(workload_csv_keeps_its_columns_in_their_places)
{
    static const char HEADER[] =
        "id,stream,user,submit,runtime,limit,cancel,tasks,cpus,memory_mib,gpus,nodes,max_per_node,"
        "gpu_busy,gpu_memory,gpu_model,resources,labels,priority,checkpoint,checkpoint_cost,"
        "partition,throttle,sbatch,bundles,strategy,recorded_wait,constraint,shards,mps,"
        "already_running";
    write_workload_csv(FIELD_RUNTIME);
    assert_memory_equal(read_file("workload.csv"), HEADER, strlen(HEADER));
}

static void expect_in_new_workload(struct play *play, enum field field, const char *way)
{
    struct mix_options draw = {.growth = 1,
                               .submit_context = scenario_submit_context(&play->scenario)};
    struct workload workload = {0};
    struct error error;
    require(mix_build(&play->scenario.mix, draw, &play->file_cache, &workload, NULL, &error), "%s",
            error.text);
    expect_in_workload(&workload, field, way);
    workload_free(&workload);
}

TEST(every_field_survives_the_file_cache)
{
    for (field_set rest = kept_fields(); rest; rest = field_set_rest(rest)) {
        enum field field = field_set_first(rest);
        write_workload_csv(field);
        struct play *play = play_stream("trace: workload.csv");
        play->file_cache.records = true;
        expect_in_new_workload(play, field, "read into the cache");

        assert_int_equal(remove("workload.csv"), 0);
        expect_in_new_workload(play, field, "read from the cache");
        play_destroy(play);
    }
}

TEST(every_mappable_field_can_be_a_column)
{
    field_set mappable = field_set_with_flags(kept_fields(), FIELD_IS_MAPPABLE);
    for (field_set rest = mappable; rest; rest = field_set_rest(rest)) {
        enum field field = field_set_first(rest);
        write_file("other.csv", text_of("theirs,more\n%s,1\n", sample_value(field)));

        // With a `tasks` column the row gives no totals, so its sizes are not split.
        const char *columns = text_of("%s: theirs", column_type(field).name);
        if (field != FIELD_TASKS)
            columns = text_of("%s, tasks: more", columns);
        const char *keys = text_of("trace: other.csv, runtime: 5h, columns: {%s}", columns);
        if (SAMPLES[field].beside)
            keys = text_of("%s, %s", keys, SAMPLES[field].beside);
        expect_in_stream(keys, field, "as a mapped column");
    }
}

TEST(every_field_survives_as_json)
{
    for (field_set rest = kept_fields(); rest; rest = field_set_rest(rest)) {
        enum field field = field_set_first(rest);
        struct arena arena = {0};
        struct job_spec given = spec_of(text_of("{%s}", sample_items(field)), &arena);
        byte_array json = {0};
        job_spec_append_json(&json, &given);
        assert_true(json_is_object(parsed(json.items)));

        struct job_spec received = spec_of(json.items, &arena);
        assert_int_equal(received.given, given.given);
        expect_sample(&received, field, "as JSON");
        array_free(&json);
        arena_free(&arena);
    }
}

TEST(a_head_is_sent_every_field_of_the_request_but_those_marked)
{
    field_set in_request = kept_fields() & ~fields_with_home(FIELD_HOME_JOB);
    for (field_set rest = in_request; rest; rest = field_set_rest(rest)) {
        enum field field = field_set_first(rest);
        struct play *play = play_job(field);
        struct job_spec spec;
        job_spec_to_send(&spec, workload_request(&play->run.workload, 0));

        if (field_has_flag(field, FIELD_IS_NOT_SENT))
            assert_false(job_spec_has(&spec, field));
        else
            expect_sample(&spec, field, "as sent");
        play_destroy(play);
    }
}

TEST(only_the_durations_in_a_request_are_scaled)
{
    struct arena arena = {0};
    struct job_spec spec =
        spec_of("{runtime: 10, priority: 8, checkpoint: {every: 1us, cost: 8}}", &arena);
    job_spec_scale_request_times(&spec, 4 * MILLION);

    assert_int_equal(spec.values[FIELD_RUNTIME].number, 10 * SECOND);
    assert_int_equal(spec.values[FIELD_PRIORITY].number, 8);
    assert_int_equal(spec.values[FIELD_CHECKPOINT].number, 1);
    assert_int_equal(spec.values[FIELD_CHECKPOINT_COST].number, 2 * SECOND);
    arena_free(&arena);
}

TEST(a_gres_too_large_for_a_field_is_not_sent_as_one)
{
    const struct resource resources[] = {
        {.name = "bandwidth", .amount = AMOUNT_MAX + 1}, {.name = "licence", .amount = WHOLE}, {0}};
    struct job_spec spec = {0};
    job_spec_set(&spec, FIELD_RESOURCES, (union value){.resources = resources});

    byte_array json = {0};
    job_spec_append_json(&json, &spec);

    assert_string_equal(json.items, "{\"resources\":{\"licence\":1}}");
    array_free(&json);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOXED(every_field_has_a_row_and_a_home),
        SANDBOXED(a_priority_may_take_32_bits),
        SANDBOXED(every_field_reaches_the_workload),
        SANDBOXED(sbatch_and_bundles_keep_the_fields_that_they_do_not_replace),
        SANDBOXED(every_field_survives_workload_csv),
        SANDBOXED(workload_csv_keeps_its_columns_in_their_places),
        SANDBOXED(every_field_survives_the_file_cache),
        SANDBOXED(every_mappable_field_can_be_a_column),
        SANDBOXED(every_field_survives_as_json),
        SANDBOXED(a_head_is_sent_every_field_of_the_request_but_those_marked),
        SANDBOXED(only_the_durations_in_a_request_are_scaled),
        cmocka_unit_test(a_gres_too_large_for_a_field_is_not_sent_as_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
