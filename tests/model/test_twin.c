// The scheduler against its plain twin and the auditor, decision for decision.
#include "tests/support/play.h"

#include "sim/audit/audit.h"
#include "sim/script/script.h"
#include "tests/support/cases.h"
#include "tests/support/sandbox.h"
#include "tests/support/twin.h"

enum { CASES = 3000, SITE_CASES = 1000 };

static void as_twin_jobs(const struct schedule *schedule, struct twin_job jobs[TWIN_JOBS])
{
    memset(jobs, 0, TWIN_JOBS * sizeof *jobs);
    for (size_t job = 0; job < schedule->submitted; job++)
        jobs[job] = (struct twin_job){.submitted = true,
                                      .state = schedule->states[job],
                                      .start = schedule->outcomes[job].start,
                                      .end = schedule->outcomes[job].end};
    for (size_t index = 0; index < schedule->history.attempt_nodes.count; index++) {
        const struct attempt_node *attempt_node = &schedule->history.attempt_nodes.items[index];
        const struct attempt *attempt = &schedule->history.attempts.items[attempt_node->attempt];
        struct twin_job *job = &jobs[attempt->job];
        if (index == attempt->first_attempt_node) {
            memset(job->parts, 0, sizeof job->parts);
            job->attempts++;
            job->last_start = attempt->start;
        }
        struct twin_part *part = &job->parts[attempt_node->node];
        part->tasks = attempt_node->tasks;
        for (size_t at = 0; at < attempt_node->device_count; at++) {
            struct device_alloc share =
                schedule->history.devices.items[attempt_node->first_device_alloc + at];
            part->shares[share.device] = share.amount;
        }
    }
}

enum verdict { TWIN_AGREES, TWIN_DIFFERS, TWIN_GIVES_UP };

static bool are_equal(const struct twin_job *a, const struct twin_job *b)
{
    if (!a->submitted || !b->submitted)
        return a->submitted == b->submitted;
    return a->state == b->state && a->start == b->start && a->end == b->end &&
           a->attempts == b->attempts && a->last_start == b->last_start &&
           memcmp(a->parts, b->parts, sizeof a->parts) == 0;
}

// If they differ, `job` gets the first job on which they do.
static enum verdict ask_twin(const struct play *play, size_t *job)
{
    static struct twin_job real[TWIN_JOBS];
    static struct twin_job plain[TWIN_JOBS];
    const struct sim_config *config = &play->run.config;
    if (!twin_run(config, plain))
        return TWIN_GIVES_UP;

    as_twin_jobs(&play->run.schedule, real);
    for (*job = 0; *job < config->workload->jobs.count; (*job)++) {
        if (!are_equal(&real[*job], &plain[*job]))
            return TWIN_DIFFERS;
    }
    return TWIN_AGREES;
}

// A flavour beside those of cases.h: the order and the placement are this script, which the twin
// knows by its name. Its order changes with the clock, within classes too, and with each start.
enum { CASE_SCRIPTED = 1024 };
static const char RESTLESS_SCRIPT[] =
    "function priority(job, now)\n"
    "    return ((now // 1 + 1) * (job.limit // 1 + job.submit // 1) + 3 * job.user_jobs) % 7\n"
    "end\n"
    "function score(node, job) return (node.number + node.free_cpus // 1 + job.tasks) % 3 end\n";

static const struct own_rule *restless_rule(struct play *play, enum policy_part part)
{
    struct script script = {
        .part = part, .name = "restless", .source = "restless", .text = RESTLESS_SCRIPT};
    struct error error;
    const struct own_rule *rule = script_make_rule(&script, &play->scenario.arena, NULL, &error);
    require(rule, "%s", error.text);
    return rule;
}

// The jobs are drawn again, since a script tells their users apart.
static void use_restless_script(struct play *play)
{
    struct policy *policy = &play->scenario.policy;
    policy->own.order = restless_rule(play, POLICY_ORDER);
    policy->own.placement = restless_rule(play, POLICY_PLACEMENT);
    policy->ageing = 0;

    struct error error;
    replication_free(&play->run);
    require(replication_prepare(&play->run, &play->scenario, 0, 1, &play->file_cache, NULL, &error),
            "%s", error.text);
}

// The scheduler checks its caches throughout. Every other case also blames its idle GPUs, for the
// sake of the caches that only that uses.
static struct play *play_case(uint64_t number, unsigned flavours)
{
    if (flavours & CASE_PARTITIONS) {
        char *conf = random_slurm_conf(number);
        write_file("slurm.conf", conf);
        free(conf);
    }

    char *yaml = random_case(number, flavours);
    struct play *play = play_prepare(yaml);
    free(yaml);
    if (flavours & CASE_SCRIPTED)
        use_restless_script(play);

    play->scenario.policy.checks_caches = true;
    play->run.config.keeps_history = true;
    play->run.config.explains = number % 2 == 0;
    struct error error;
    require(replication_run(&play->run, &error), "%s", error.text);
    return play;
}

// cmocka cuts long messages short.
static const char *shown(uint64_t number, unsigned flavours)
{
    printf("%s\n", random_case(number, flavours));
    if (flavours & CASE_PARTITIONS)
        printf("%s", read_file("slurm.conf"));
    fflush(stdout);
    return "the scenario above";
}

// The twin knows neither Slurm's and Ray's rules, nor jobs that slow each other.
static bool twin_knows(unsigned flavours)
{
    return !(flavours & (CASE_SLOWING | CASE_FOREIGN));
}

// Returns how many jobs failed.
static size_t try_cases(unsigned flavours)
{
    const char *wanted = getenv("TWIN_CASES");
    uint64_t cases = flavours & (CASE_SITE | CASE_SCRIPTED) ? SITE_CASES : CASES;
    if (wanted)
        cases = strtoull(wanted, NULL, 10);
    size_t seen[JOB_STATES] = {0};
    uint64_t given_up = 0;

    for (uint64_t number = 0; number < cases; number++) {
        struct play *play = play_case(number, flavours);
        const struct replication *run = &play->run;
        if (twin_knows(flavours)) {
            size_t job = 0;
            enum verdict verdict = ask_twin(play, &job);
            require(verdict != TWIN_DIFFERS, "job %zu differs in %s", job, shown(number, flavours));
            if (verdict == TWIN_GIVES_UP)
                given_up++;
        }

        struct findings findings = audit(&run->config, &run->schedule);
        require(findings.count == 0, "job %zu %s in %s", findings.first[0].job,
                findings.first[0].fault, shown(number, flavours));
        for (size_t job = 0; job < run->schedule.submitted; job++)
            seen[run->schedule.states[job]]++;
        play_destroy(play);
    }

    require(given_up <= cases / 50, "the twin gave up on %zu cases", (size_t)given_up);
    for (enum job_state state = 0; state < JOB_STATES; state++)
        require(state == JOB_FAILED || seen[state] > cases / 6, "few jobs were %s",
                JOB_STATE_NAMES[state]);
    return seen[JOB_FAILED];
}

TEST(the_twin_and_the_auditor_agree_with_every_schedule)
{
    assert_int_equal(try_cases(0), 0);
    assert_int_equal(try_cases(CASE_DEVICES), 0);
}

TEST(they_agree_on_shared_and_failing_clusters)
{
    assert_true(try_cases(CASE_TENANTS) > 20);
    assert_true(try_cases(CASE_TENANTS | CASE_DEVICES) > 20);
}

TEST(the_auditor_agrees_with_requests_and_rules_of_slurm_and_ray)
{
    assert_int_equal(try_cases(CASE_FOREIGN), 0);
    assert_true(try_cases(CASE_FOREIGN | CASE_TENANTS | CASE_DEVICES | CASE_SLOWING) > 100);
}

TEST(the_auditor_agrees_where_jobs_slow_each_other)
{
    assert_true(try_cases(CASE_DEVICES | CASE_SLOWING) > 500);
}

TEST(the_twin_and_the_auditor_agree_on_the_rules_of_a_site)
{
    assert_true(try_cases(CASE_SITE) > 100);
}

TEST(the_auditor_agrees_with_all_rules_of_a_site_together)
{
    assert_true(try_cases(CASE_SITE | CASE_FOREIGN) > 100);
    assert_true(try_cases(CASE_SITE | CASE_FOREIGN | CASE_PARTITIONS) > 100);
}

TEST(the_twin_and_the_auditor_agree_on_a_script)
{
    assert_int_equal(try_cases(CASE_SCRIPTED | CASE_DEVICES), 0);
    assert_true(try_cases(CASE_SCRIPTED | CASE_TENANTS) > 5);
    assert_true(try_cases(CASE_SCRIPTED | CASE_SITE) > 100);
    assert_true(try_cases(CASE_SCRIPTED | CASE_FOREIGN | CASE_TENANTS | CASE_DEVICES) > 5);
    assert_true(try_cases(CASE_SCRIPTED | CASE_SITE | CASE_FOREIGN | CASE_PARTITIONS) > 100);
}

TEST(the_twin_notices_any_other_rule)
{
    const uint32_t known[] = {2, 3, 4, 2}; // the first rules of each part
    for (enum policy_part part = 0; part <= POLICY_GPU_MEMORY; part++) {
        int noticed = 0;
        for (uint64_t number = 0; number < 100; number++) {
            struct play *play = play_case(number, part == POLICY_GPU_MEMORY ? CASE_DEVICES : 0);
            uint32_t *rule = &play->scenario.policy.rules[part];
            *rule = (*rule + 1) % known[part];
            size_t job;
            if (ask_twin(play, &job) == TWIN_DIFFERS)
                noticed++;
            play_destroy(play);
        }
        assert_in_range(noticed, 20, 100);
    }
}

// Pinning a reservation to nodes must cost nothing where the nodes are all alike and indivisible.
TEST(easy_on_single_processors_is_easy_on_one_pool)
{
    const char *workload = "workload: {all: {count: 3000, arrivals: {poisson: 40/h}, limit: "
                           "{factor: {uniform: {min: 1, max: 4}}}, runtime: {exponential: {mean: "
                           "10m}}, tasks: {choice: {1: 5, 2: 3, 7: 2, 20: 1, 40: 0.5}}}}";
    struct play *pooled = play_run("cluster: {one: {cpus: 48}}\n%s", workload);
    struct play *split = play_run("cluster: {many: {nodes: 48, cpus: 1}}\n%s", workload);
    assert_true(play_figure(pooled, "wait.mean") > 60);
    assert_memory_equal(pooled->run.schedule.outcomes, split->run.schedule.outcomes,
                        3000 * sizeof(struct outcome));
    play_destroy(pooled);
    play_destroy(split);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_twin_and_the_auditor_agree_with_every_schedule),
        cmocka_unit_test(they_agree_on_shared_and_failing_clusters),
        cmocka_unit_test(the_auditor_agrees_with_requests_and_rules_of_slurm_and_ray),
        cmocka_unit_test(the_auditor_agrees_where_jobs_slow_each_other),
        cmocka_unit_test(the_twin_and_the_auditor_agree_on_the_rules_of_a_site),
        SANDBOXED(the_auditor_agrees_with_all_rules_of_a_site_together),
        SANDBOXED(the_twin_and_the_auditor_agree_on_a_script),
        cmocka_unit_test(the_twin_notices_any_other_rule),
        cmocka_unit_test(easy_on_single_processors_is_easy_on_one_pool),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
