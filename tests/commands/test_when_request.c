// `when --request`: the start of a new job, and the other ways to ask for it.
#include "base/util/numbers.h"
#include "tests/support/queue_folder.h"

static json_t *request(const char *options)
{
    return json_object_get(when(text_of("--request \"%s\"", options)), "request");
}

static json_t *alternative_with(const json_t *answer, const char *part)
{
    size_t index;
    json_t *way;
    json_array_foreach (json_object_get(answer, "alternatives"), index, way) {
        if (strstr(json_text(way, "request"), part))
            return way;
    }
    give_up("no alternative has '%s'", part);
}

// They come in order, each is sooner, and each gives the same start when it is asked for itself.
static void check_alternatives(const json_t *answer)
{
    double previous = 0;
    size_t index;
    json_t *way;
    json_array_foreach (json_object_get(answer, "alternatives"), index, way) {
        double start = json_number_at(way, "start");
        assert_true(start >= previous && !(start >= json_number_at(answer, "start")));
        assert_near(json_number_at(request(json_text(way, "request")), "start"), start, 0);
        previous = start;
    }
}

TEST(a_short_job_is_backfilled_at_once_and_needs_no_other_way)
{
    write_busy_site();

    json_t *answer = request("--gres=gpu:1 -t 20");

    assert_near(json_number_at(answer, "start"), 0, 30);
    assert_int_equal(json_array_size(json_object_get(answer, "alternatives")), 0);
}

TEST(the_longest_limit_that_is_still_backfilled_is_found)
{
    write_busy_site();

    json_t *answer = request("--gres=gpu:1 -t 3:00:00");

    assert_near(json_number_at(answer, "start"), 10800, 0);
    assert_near(json_number_at(alternative_with(answer, "--time=01:55:00"), "start"), 0, 30);
    assert_near(json_number_at(alternative_with(answer, "--partition=old"), "start"), 0, 30);
    check_alternatives(answer);
}

TEST(a_longer_limit_that_starts_later_but_still_early_is_found_too)
{
    write_site("");
    add_job((struct queued_job){.id = "1", .gpus = 4, .limit = "03:00:00", .running_on = "a1"});
    add_job((struct queued_job){.id = "2", .nodes = 2, .gpus = 4, .limit = "01:00:00"});
    add_job((struct queued_job){.id = "3", .gpus = 4, .limit = "06:00:00"});
    add_job((struct queued_job){.id = "4", .nodes = 2, .gpus = 4, .limit = "10:00:00"});

    json_t *answer = request("--gres=gpu:4 -t 12:00:00");

    // The node a2 is free for two hours from now, and one node for six once job 2 has ended.
    assert_near(json_number_at(answer, "start"), 19 * 3600, 0);
    assert_near(json_number_at(alternative_with(answer, "--time=01:55:00"), "start"), 0, 30);
    assert_near(json_number_at(alternative_with(answer, "--time=06:00:00"), "start"), 10800, 30);
    check_alternatives(answer);
}

TEST(another_type_of_gpu_comes_with_its_partition_and_a_limit_that_is_allowed_there)
{
    write_busy_site();

    json_t *way = alternative_with(request("--gres=gpu:a100:4 -t 8:00:00"), "v100");

    assert_string_equal(json_text(way, "request"),
                        "--gres=gpu:v100:4 --time=04:00:00 --partition=old");
}

TEST(the_same_gpus_start_sooner_on_any_nodes)
{
    write_site("");
    add_job((struct queued_job){
        .id = "1", .nodes = 2, .gpus = 2, .limit = "05:00:00", .running_on = "a[1-2]"});

    json_t *answer = request("-N1 --gres=gpu:4 -c 8 -t 6:00:00");

    assert_near(json_number_at(answer, "start"), 4 * 3600, 0);
    json_t *way = alternative_with(answer, "--gpus=4");
    assert_string_equal(json_text(way, "request"), "-t 6:00:00 --gpus=4 --cpus-per-gpu=2");
    check_alternatives(answer);
}

TEST(a_request_that_can_never_run_is_told_why_and_what_could)
{
    write_busy_site();

    json_t *answer = request("-p old --gres=gpu:1 -t 5:00:00");

    assert_true(json_is_null(json_object_get(answer, "start")));
    assert_string_equal(json_text(answer, "reason"), "rejected");
    assert_near(json_number_at(alternative_with(answer, "--time=04:00:00"), "start"), 0, 30);
    assert_contains(when_says("--request=--gres=gpu:9"), "It can never run");
}

TEST(a_request_may_depend_on_a_job_of_the_snapshot)
{
    write_busy_site();

    json_t *answer = request("-p old -t 10 --dependency=afterok:3");

    assert_near(json_number_at(answer, "start"), 10800, 30);
    assert_string_equal(json_text(answer, "reason"), "dependency");
}

TEST(a_script_is_read_and_the_command_line_wins_over_it)
{
    write_busy_site();
    write_file("job.sh",
               "#!/bin/sh\n#SBATCH --gres=gpu:1 -t 3:00:00\n#SBATCH --mem=1G -o log\ntrue\n");

    assert_string_equal(json_text(request("job.sh"), "request"),
                        "--gres=gpu:1 -t 3:00:00 --mem=1G");
    assert_near(json_number_at(request("job.sh"), "start"), 10800, 0);
    assert_near(json_number_at(request("sbatch -t 20 --mem-per-cpu=1G job.sh"), "start"), 0, 30);
}

TEST(the_limits_of_the_named_user_apply)
{
    write_busy_site();
    const char *options = "--request '--gres=gpu:1 -t 20' --set 'policy.quotas={ann: {jobs: 2}}'";

    assert_near(json_number_at(when(text_of("%s --user ann", options)), "request.start"), 3600, 30);
    assert_near(json_number_at(when(text_of("%s --user bob", options)), "request.start"), 0, 30);
}

TEST(a_request_is_that_of_whoever_captured_the_site)
{
    write_busy_site();
    write_file("site/capture.txt", "HeadroomCapture=1\nUser=bob\n");

    assert_string_equal(json_text(request("-t 20"), "user"), "bob");
}

TEST(a_begin_time_is_by_the_site_s_clock)
{
    write_site("");
    write_file("site/date.txt", "2026-03-02T09:00:00-06:00\n");

    assert_near(json_number_at(request("-t 10 --begin=18:00"), "start"), 9 * 3600, 30);
    assert_near(json_number_at(request("-t 10 -b 8:30"), "start"), 23.5 * 3600, 30);
    assert_near(json_number_at(request("-t 10 --begin=tomorrow"), "start"), 15 * 3600, 30);
    assert_near(json_number_at(request("-t 10 --begin=2026-03-04T10:00"), "start"), 49 * 3600, 30);
    assert_near(json_number_at(request("-t 10 --begin=2026-03-01"), "start"), 0, 30);
    assert_contains(shell(2, "headroom when site --request=--begin=soon").err, "--begin=soon");
}

static bool is_offered(const char *user, const char *partition)
{
    const char *said = when_says(text_of("--user %s --request '--gres=gpu:4 -t 2:00:00'", user));
    return strstr(said, text_of("--partition=%s", partition)) != NULL;
}

TEST(a_partition_of_a_unix_group_is_offered_only_to_those_known_to_be_in_it)
{
    write_busy_site();
    shell(0, "sed -i '/Name=old/s/$/ AllowGroups=curie/' site/slurm.conf");
    assert_false(is_offered("ann", "old"));
    assert_contains(when_says("--request '--gres=gpu:4 -t 2:00:00'"), "not known to be in: old");

    add_job((struct queued_job){.id = "4", .gpus = 1, .limit = "10:00", .reason = "JobHeldUser"});
    shell(0, "sed -i '$s/Partition=gpu/Partition=old/' site/jobs.txt");
    assert_true(is_offered("ann", "old"));
    assert_false(is_offered("bob", "old"));

    shell(0, "sed -i \"s/=curie/=curie,$(id -gn)/\" site/slurm.conf");
    assert_true(is_offered("$(id -un)", "old"));

    shell(0, "sed -i '/Name=gpu/s/$/ AllowGroups=curie/' site/slurm.conf");
    assert_true(is_offered("bob", "old"));
}

TEST(no_limit_is_offered_that_starts_no_sooner_than_the_longest_allowed)
{
    write_site("");

    json_t *ways = json_object_get(request("-p old -w v1 -t 5:00:00"), "alternatives");

    assert_int_equal(json_array_size(ways), 1);
    assert_near(json_number_at(json_array_get(ways, 0), "limit"), 4 * 3600, 0);
}

TEST(a_dependency_on_an_unknown_job_gives_a_warning)
{
    write_busy_site();

    assert_contains(shell(0, "headroom when site --request '-d afterok:99'").err, "the job 99");
}

TEST(bad_requests_are_refused)
{
    write_busy_site();

    assert_contains(shell(2, "headroom when site --request='-t soon'").err, "--time=soon");
    assert_contains(shell(2, "headroom when site --request='{runtime: 1h}'").err, "has no meaning");
    assert_contains(shell(2, "headroom when site --request=none.sh").err, "none.sh");
    assert_contains(shell(2, "headroom when site --request=-N1 --job 3").err, "does not go with");
}

// Backfill looks at five jobs of 300, so a trial joins the run only near its end.
static void write_long_queue(const char *settings)
{
    static const char *const USERS[] = {"ann", "bob", "cy"};
    write_site(text_of("SchedulerParameters=bf_max_job_test=5\n%s", settings));

    const char *jobs = "";
    for (uint64_t id = 1; id <= 300; id++) {
        uint64_t bits = mix64(id);
        struct queued_job job = {.id = text_of("%d", (int)id),
                                 .user = USERS[bits % 3],
                                 .nodes = bits / 3 % 8 == 0 ? 2 : 1,
                                 .gpus = (int)(1 + bits / 24 % 4),
                                 .limit = text_of("%d:00", (int)(10 + bits / 96 % 50))};
        jobs = text_of("%s%s", jobs, job_record(job));
    }
    write_file("site/jobs.txt", jobs);
}

static void check_against_queued_job(const char *settings)
{
    write_long_queue(settings);
    json_t *asked = when("--user bob --request '--gres=gpu:2 -t 45'");

    add_job((struct queued_job){
        .id = "301", .user = "bob", .gpus = 2, .limit = "45:00", .is_new = true});
    double start = json_number_at(job_in(when(""), "301"), "start");

    assert_true(start > 10 * 3600);
    assert_near(json_number_at(asked, "request.start"), start, 0);
}

TEST(a_trial_that_joins_late_starts_as_a_job_that_was_queued_all_along)
{
    check_against_queued_job("");
    check_against_queued_job("AccountingStorageType=accounting_storage/slurmdbd\n"
                             "PriorityType=priority/multifactor\n"
                             "PriorityWeightAge=1000\n"
                             "PriorityWeightFairshare=1000");
}

TEST(the_answer_does_not_depend_on_the_number_of_threads)
{
    write_long_queue("");
    const char *options = "--request '-N2 --gres=gpu:2 -t 4:00:00' --threads";

    assert_true(json_equal(when(text_of("%s 1", options)), when(text_of("%s 4", options))));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOXED(a_short_job_is_backfilled_at_once_and_needs_no_other_way),
        SANDBOXED(the_longest_limit_that_is_still_backfilled_is_found),
        SANDBOXED(a_longer_limit_that_starts_later_but_still_early_is_found_too),
        SANDBOXED(another_type_of_gpu_comes_with_its_partition_and_a_limit_that_is_allowed_there),
        SANDBOXED(the_same_gpus_start_sooner_on_any_nodes),
        SANDBOXED(a_request_that_can_never_run_is_told_why_and_what_could),
        SANDBOXED(a_request_may_depend_on_a_job_of_the_snapshot),
        SANDBOXED(a_script_is_read_and_the_command_line_wins_over_it),
        SANDBOXED(the_limits_of_the_named_user_apply),
        SANDBOXED(a_request_is_that_of_whoever_captured_the_site),
        SANDBOXED(a_begin_time_is_by_the_site_s_clock),
        SANDBOXED(a_partition_of_a_unix_group_is_offered_only_to_those_known_to_be_in_it),
        SANDBOXED(no_limit_is_offered_that_starts_no_sooner_than_the_longest_allowed),
        SANDBOXED(a_dependency_on_an_unknown_job_gives_a_warning),
        SANDBOXED(bad_requests_are_refused),
        SANDBOXED(a_trial_that_joins_late_starts_as_a_job_that_was_queued_all_along),
        SANDBOXED(the_answer_does_not_depend_on_the_number_of_threads),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
