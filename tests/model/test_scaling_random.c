// Seeded random cases on pools that scale and on spot nodes, under the auditor and the scheduler's
// own checks. SCALING_CASES sets how many of each flavour are tried.
#include "tests/support/play.h"
#include "tests/support/sandbox.h"

#include "sim/audit/audit.h"
#include "sim/results/figures.h"
#include "tests/support/cases.h"

enum { CASES = 600 };

// Every case is over long before this, unless nodes are launched and lost in vain for ever.
#define TOO_LATE (3 * HOUR)

struct tally {
    size_t launches;
    size_t removals[REMOVALS];
};

// cmocka cuts long messages short.
static const char *shown(uint64_t number, unsigned flavours)
{
    printf("# case %llu\n%s\n", (unsigned long long)number, random_case(number, flavours));
    fflush(stdout);
    return "the scenario above";
}

// Lets the pools that scale have so many nodes together beyond their minimums.
static void limit_all_pools(struct cluster *cluster, uint32_t more_nodes)
{
    cluster->max_scaled_nodes = more_nodes;
    for (size_t pool = 0; pool < cluster->pools.count; pool++)
        cluster->max_scaled_nodes += cluster->pools.items[pool].autoscale.min;
}

static struct play *play_case(uint64_t number, unsigned flavours, bool is_observed)
{
    char *yaml = random_case(number, flavours);
    struct play *play = play_prepare(yaml);
    free(yaml);

    if (number % 7 == 0)
        limit_all_pools(&play->scenario.cluster_config.cluster, 1 + number % 4);
    play->run.config.until = min_i64(play->run.config.until, TOO_LATE);
    play->run.config.warmup = number % 5 == 0 ? 4 * SECOND : 0;
    play->scenario.policy.checks_caches = is_observed;
    play->run.config.keeps_history = is_observed;
    play->run.config.explains = is_observed && number % 2 == 0;
    struct error error;
    require(replication_run(&play->run, &error), "%s", error.text);
    return play;
}

// Under a site's rules, or a limit on all pools, a job may rightly wait for ever. The auditor
// judges that.
static void expect_all_ended(const struct play *play, uint64_t number, unsigned flavours)
{
    const struct schedule *schedule = &play->run.schedule;
    bool has_limit = play->run.config.cluster->max_scaled_nodes > 0;
    if ((flavours & CASE_SITE) || has_limit || play->run.config.until != TOO_LATE)
        return;

    for (size_t job = 0; job < schedule->submitted; job++) {
        bool was_given_up = schedule->failures && schedule->failures[job] == FAILURE_NODES_DOWN;
        require(job_state_is_final(schedule->states[job]) && !was_given_up,
                "job %zu never got its nodes in %s", job, shown(number, flavours));
    }
}

// When the node's last job by this time ended, or else when it came up. It lies ahead while one
// runs.
static int64_t idle_since(const struct history *history, const struct instance *instance,
                          int64_t time)
{
    int64_t since = instance->up;
    for (size_t index = 0; index < history->attempt_nodes.count; index++) {
        const struct attempt_node *alloc = &history->attempt_nodes.items[index];
        const struct attempt *attempt = &history->attempts.items[alloc->attempt];
        if (alloc->node == instance->node && attempt->start <= time)
            since = max_i64(since, attempt->end);
    }
    return since;
}

static bool pool_keeps_a_node_too_long(const struct play *play, const struct pool *pool,
                                       int64_t time)
{
    const struct schedule *schedule = &play->run.schedule;
    int64_t timeout = pool->autoscale.idle == IDLE_BY_RULE ? 5 * MINUTE : pool->autoscale.idle;
    size_t nodes = 0;
    bool is_overdue = false;
    for (size_t index = 0; index < schedule->instances.count; index++) {
        const struct instance *instance = &schedule->instances.items[index];
        if (cluster_pool_of(play->run.config.cluster, instance->node) != pool ||
            instance->launched > time || min_i64(instance->noticed, instance->removed) <= time)
            continue;

        // Even with no timeout, a node stays for a second.
        nodes++;
        is_overdue |= time - instance->up >= SECOND &&
                      time - idle_since(&schedule->history, instance, time) >= timeout;
    }
    return is_overdue && nodes > pool->autoscale.min;
}

// The auditor checks that no node goes too soon. Under `simple`, none stays too long either.
static void expect_prompt_removals(const struct play *play, uint64_t number, unsigned flavours)
{
    const struct cluster *cluster = play->run.config.cluster;
    const struct history *history = &play->run.schedule.history;
    if (strcmp(policy_rule_name(&play->scenario.policy, POLICY_AUTOSCALER), "simple") != 0)
        return;

    for (size_t index = 0; index < history->moments.count; index++) {
        const struct moment *moment = &history->moments.items[index];
        for (size_t pool = 0; pool < cluster->pools.count && moment->waiting == 0; pool++)
            require(!pool_keeps_a_node_too_long(play, &cluster->pools.items[pool], moment->time),
                    "an idle node is still there at %g s in %s", in_seconds(moment->time),
                    shown(number, flavours));
    }
}

static void expect_same_unobserved(const json_t *figures, uint64_t number, unsigned flavours)
{
    struct play *play = play_case(number, flavours, false);
    json_t *plain = figures_of(&play->run);
    require(json_equal(plain, figures), "history or checks change the figures of %s",
            shown(number, flavours));
    json_decref(plain);
    play_destroy(play);
}

static void try_case(uint64_t number, unsigned flavours, struct tally *tally)
{
    struct play *play = play_case(number, flavours, true);
    const struct schedule *schedule = &play->run.schedule;
    json_t *figures = figures_of(&play->run);

    struct findings findings = audit_with_figures(&play->run.config, schedule, figures);
    struct finding first = findings.first[0];
    require(findings.count == 0, "job %d or node %d %s, at %g s in %s", (int)first.job,
            (int)first.node, first.fault, in_seconds(first.time), shown(number, flavours));
    expect_all_ended(play, number, flavours);
    expect_prompt_removals(play, number, flavours);
    if (number % 3 == 0)
        expect_same_unobserved(figures, number, flavours);

    for (size_t index = 0; index < schedule->instances.count; index++) {
        tally->launches += !schedule->instances.items[index].is_initial;
        tally->removals[schedule->instances.items[index].removal]++;
    }
    json_decref(figures);
    play_destroy(play);
}

static struct tally try_cases(unsigned flavours)
{
    const char *wanted = getenv("SCALING_CASES");
    uint64_t cases = wanted ? strtoull(wanted, NULL, 10) : CASES;
    struct tally tally = {0};
    for (uint64_t number = 0; number < cases; number++)
        try_case(number, flavours | CASE_SCALING, &tally);

    require(tally.launches > cases, "only %zu launches", tally.launches);
    require(tally.removals[REMOVAL_IDLE] > cases / 4, "few idle nodes were removed");
    require(tally.removals[REMOVAL_SPOT] > cases / 10, "few spot nodes were taken away");
    return tally;
}

TEST(plain_jobs_on_nodes_that_come_and_go)
{
    try_cases(0);
    try_cases(CASE_DEVICES | CASE_SLOWING);
}

TEST(with_quotas_preemption_checkpoints_and_outages)
{
    try_cases(CASE_TENANTS);
}

TEST(with_the_requests_and_rules_of_slurm_and_ray)
{
    try_cases(CASE_FOREIGN);
    struct tally tally = try_cases(CASE_FOREIGN | CASE_TENANTS | CASE_DEVICES | CASE_SLOWING);
    assert_true(tally.removals[REMOVAL_FAILURE] > 0);
}

TEST(with_the_limits_and_reservations_of_a_site)
{
    try_cases(CASE_SITE);
    try_cases(CASE_SITE | CASE_FOREIGN);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOXED(plain_jobs_on_nodes_that_come_and_go),
        SANDBOXED(with_quotas_preemption_checkpoints_and_outages),
        SANDBOXED(with_the_requests_and_rules_of_slurm_and_ray),
        SANDBOXED(with_the_limits_and_reservations_of_a_site),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
