// The options of sbatch that become job fields, and the ways to write those fields.
#include "tests/support/play.h"
#include "tests/support/sandbox.h"

#include "workloads/requests/job_spec_write.h"

#define CLUSTER "cluster: {n: {nodes: 4, cpus: 8, gpus: 2, sockets: 2, nodes_per_rack: 2}}\n"

static struct play *play_stream(const char *keys)
{
    return play_prepare(text_of(CLUSTER "workload: {w: {runtime: 5, %s}}", keys));
}

static const struct request *request_of(const struct play *play, size_t job)
{
    return workload_request(&play->run.workload, play->run.workload.jobs.items[job].request);
}

// The first job's field as workload.csv has it, or why the job is refused.
static const char *field_in_stream(const char *keys, enum field field)
{
    struct play *play = play_stream(keys);
    struct job_spec spec;
    job_spec_of_request(&spec, request_of(play, 0));

    byte_array text = {0};
    const char *refusal = request_ext(request_of(play, 0))->refusal;
    bytes_put(&text, refusal ? refusal : "");
    if (!refusal && job_spec_has(&spec, field))
        job_spec_append_text(&text, &spec, field);

    const char *copy = text_of("%.*s", (int)strcspn(text.items, "\n"), text.items);
    array_free(&text);
    play_destroy(play);
    return copy;
}

static const char *field_of(const char *options, enum field field)
{
    return field_in_stream(text_of("jobs: [{sbatch: '%s'}]", options), field);
}

TEST(each_option_gives_its_field)
{
    assert_string_equal(field_of("-A vision", FIELD_ACCOUNT), "vision");
    assert_string_equal(field_of("--qos=high", FIELD_QOS), "high");
    assert_string_equal(field_of("--reservation course", FIELD_RESERVATION), "course");
    assert_string_equal(field_of("-L a,b@db:2,a:3", FIELD_LICENCES), "{a: 4, b@db: 2}");
    assert_string_equal(field_of("-vH", FIELD_HOLD), "true");
    assert_string_equal(field_of("--requeue --no-requeue", FIELD_REQUEUE), "false");
    assert_string_equal(field_of("--begin=now+90", FIELD_BEGIN_AFTER), "90");
    assert_string_equal(field_of("--begin=now+2hours", FIELD_BEGIN_AFTER), "7200");
    assert_string_equal(field_of("--switches=2@1:30:00", FIELD_SWITCHES), "2");
    assert_string_equal(field_of("--switches=2@1:30:00", FIELD_SWITCH_WAIT), "5400");
    assert_string_equal(field_of("--switches=2", FIELD_SWITCH_WAIT), "");
    assert_string_equal(field_of("-J train -A vision -n2 -d a", FIELD_SBATCH), "-n2");
}

TEST(a_value_that_slurm_would_not_take_is_refused)
{
    assert_contains(field_of("-L a:many", FIELD_LICENCES), "--licenses=a:many");
    assert_contains(field_of("--begin=now+2fortnights", FIELD_BEGIN_AFTER), "--begin=");
    assert_contains(field_of("--switches=1@soon", FIELD_SWITCHES), "--switches=");
    assert_contains(field_of("--gres-flags=bind", FIELD_SBATCH), "--gres-flags=bind");
    assert_contains(field_of("-d afterok:a,afterok:b?afterok:c", FIELD_AFTER), "either all by");
    assert_contains(field_of("-d afterwards:a", FIELD_AFTER), "'afterwards' is none of");
    assert_contains(field_of("-d afterok:", FIELD_AFTER), "an id is missing");
}

TEST(a_field_wins_over_an_option_unless_it_is_only_the_streams)
{
    assert_string_equal(field_in_stream("jobs: [{sbatch: -q a, qos: b}]", FIELD_QOS), "b");
    assert_string_equal(field_in_stream("qos: b, jobs: [{sbatch: -q a}]", FIELD_QOS), "a");
    assert_string_equal(field_in_stream("override: {qos: b}, jobs: [{sbatch: -q a}]", FIELD_QOS),
                        "b");
    assert_string_equal(
        field_in_stream("override: {after: none}, jobs: [{sbatch: -d a}]", FIELD_AFTER), "");
}

TEST(a_dependency_has_one_normal_form)
{
    assert_string_equal(field_of("-d 7", FIELD_AFTER), "afterany:7");
    assert_string_equal(field_of("-d AfterOK:a:b?after:c+5", FIELD_AFTER), "afterok:a:b?after:c+5");
    assert_string_equal(field_in_stream("jobs: [{after: [a, b]}]", FIELD_AFTER), "afterok:a:b");
    assert_string_equal(field_in_stream("after: [a, b], count: 1", FIELD_AFTER), "afterok:a:b");
    assert_string_equal(field_in_stream("jobs: [{after: []}]", FIELD_AFTER), "");

    write_file("jobs.csv", "id,after\nc,\"a, b\"\n");
    assert_string_equal(field_in_stream("trace: jobs.csv", FIELD_AFTER), "afterok:a,afterok:b");
    write_file("jobs.csv", "id,after\nc,\"[a, b]\"\n");
    assert_string_equal(field_in_stream("trace: jobs.csv", FIELD_AFTER), "afterok:a:b");
}

TEST(a_bad_cell_is_named_with_its_line)
{
    write_file("jobs.csv", "runtime,after\n5,\n5,later:a\n");
    assert_contains(shell(2, "headroom show jobs.csv").err, "jobs.csv:3: after: 'later' is none");
    write_file("jobs.csv", "runtime,licences\n5,matlab:2\n5,matlab:two\n");
    assert_contains(shell(2, "headroom show jobs.csv").err, "jobs.csv:3: licences: 'matlab:two'");
}

TEST(only_a_job_with_gpus_is_bound_to_their_sockets)
{
    struct play *play = play_stream("jobs: [{sbatch: --gres-flags=enforce-binding -G1}, "
                                    "{sbatch: --gres-flags=enforce-binding}, {sbatch: -G1}]");
    assert_true(request_ext(request_of(play, 0))->layout.binds_sockets);
    assert_false(request_ext(request_of(play, 1))->layout.binds_sockets);
    assert_false(request_ext(request_of(play, 2))->layout.binds_sockets);
    play_destroy(play);
}

TEST(where_the_site_does_not_requeue_a_job_must_ask_for_it)
{
    write_file("slurm.conf", "JobRequeue=0\n"
                             "NodeName=n1 CPUs=8\n"
                             "PartitionName=p Nodes=ALL Default=YES\n");
    struct play *play = play_prepare(
        "cluster: slurm.conf\n"
        "workload: {w: {runtime: 5, jobs: [{}, {sbatch: --requeue}, {requeue: true}]}}");
    assert_true(request_ext(request_of(play, 0))->queue.no_requeue);
    assert_false(request_ext(request_of(play, 1))->queue.no_requeue);
    assert_false(request_ext(request_of(play, 2))->queue.no_requeue);
    play_destroy(play);
}

TEST(names_do_not_make_each_job_a_request_of_its_own)
{
    struct play *play = play_stream("jobs: [{name: a}, {name: b}, {name: c}]");
    assert_int_equal(intern_count(&play->run.workload.requests), 1);
    play_destroy(play);
}

TEST(a_singleton_finds_its_name_in_an_earlier_stream)
{
    expect_transcript(play_run(CLUSTER "workload:\n"
                                       "  a: {user: ann, jobs: [{name: x, runtime: 10}, "
                                       "{name: y, runtime: 50}]}\n"
                                       "  b: {user: ann, jobs: [{sbatch: -J x -d singleton, "
                                       "runtime: 5, submit: 1}]}\n"),
                      "0-10 n0, 0-50 n0, 10-15 n0");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOXED(each_option_gives_its_field),
        SANDBOXED(a_value_that_slurm_would_not_take_is_refused),
        SANDBOXED(a_field_wins_over_an_option_unless_it_is_only_the_streams),
        SANDBOXED(a_dependency_has_one_normal_form),
        SANDBOXED(a_bad_cell_is_named_with_its_line),
        SANDBOXED(only_a_job_with_gpus_is_bound_to_their_sockets),
        SANDBOXED(where_the_site_does_not_requeue_a_job_must_ask_for_it),
        SANDBOXED(names_do_not_make_each_job_a_request_of_its_own),
        SANDBOXED(a_singleton_finds_its_name_in_an_earlier_stream),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
