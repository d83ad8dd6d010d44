// Nominal quotas, flavors and cohorts, by examples that were worked by hand from Kueue's rules.
#include "tests/support/planted_faults.h"
#include "tests/support/sandbox.h"

// The nodes have room for everything, so only quotas hold jobs. Unless it says otherwise, a job
// takes one GPU for 100 s. In a transcript, the node of the model h is n0, and that of s is n1.
static const char *scenario_of(const char *policy, const char *accounts, const char *jobs)
{
    return text_of("cluster:\n"
                   "  h: {cpus: 640, memory: 1TiB, gpus: 64, labels: {model: h}}\n"
                   "  s: {cpus: 640, memory: 1TiB, gpus: 64, labels: {model: s}, "
                   "taints: 'spot:NoSchedule'}\n"
                   "policy:\n"
                   "  {preset: kubernetes, %s\n"
                   "   flavors: {h: {labels: {model: h}}, any: {},\n"
                   "             s: {labels: {model: s}, tolerations: spot},\n"
                   "             picky: {labels: {model: s}, taints: 'spot:NoSchedule'}},\n"
                   "   accounts: {lab: {}, %s}}\n"
                   "workload: {all: {runtime: 100, limit: exact, gpus: 1, jobs: [%s]}}\n",
                   policy, accounts, jobs);
}

static void expect_under(const char *policy, const char *accounts, const char *jobs,
                         const char *wanted)
{
    expect_transcript(play_run("%s", scenario_of(policy, accounts, jobs)), wanted);
}

static void expect(const char *accounts, const char *jobs, const char *wanted)
{
    expect_under("", accounts, jobs, wanted);
}

// Quotas.

TEST(only_a_cohort_lends)
{
    const char *jobs = "{account: a, gpus: 4}, {account: a, gpus: 2}, {account: a, gpus: 9}, {}";
    expect("a: {nominal: {gpus: 4}}, b: {nominal: {gpus: 4}}", jobs,
           "0-100 n0, 100-200 n0, (rejected), 0-100 n0");
    expect("a: {parent: lab, nominal: {gpus: 4}}, b: {parent: lab, nominal: {gpus: 4}}", jobs,
           "0-100 n0, 0-100 n0, (rejected), 0-100 n0");
}

TEST(quotas_do_not_hold_where_limits_are_not_enforced)
{
    expect_under("enforce: none,", "a: {nominal: {gpus: 1}}", "{account: a, gpus: 4}", "0-100 n0");
}

TEST(memory_and_pods_have_quotas_too)
{
    expect("a: {nominal: {memory: 10GiB}}",
           "{account: a, memory: 6GiB}, {account: a, memory: 5GiB}, {account: a, memory: 4GiB}",
           "0-100 n0, 100-200 n0, 0-100 n0");
    expect("a: {nominal: {'resource:pods': 3}}",
           "{account: a, tasks: 2}, {account: a, tasks: 2}, {account: a}",
           "0-100 n0, 100-200 n0, 0-100 n0");
}

TEST(a_resource_without_a_quota_may_be_refused)
{
    expect("a: {nominal: {gpus: 4}, unlisted: refuse}", "{account: a}, {account: a, cpus: 0}",
           "(rejected), 0-100 n0");
}

TEST(a_cohort_may_have_a_quota_of_its_own)
{
    expect("pool: {nominal: {gpus: 3}}, a: {parent: pool, nominal: {gpus: 1}}",
           "{account: a, gpus: 4}, {account: a}", "0-100 n0, 100-200 n0");
}

// Of its 8 GPUs, `east` lends only 2 to the rest of the tree, but all to its own members.
TEST(limits_hold_at_each_level_of_a_tree)
{
    const char *tree = "east: {parent: lab, nominal: {gpus: 0}, max_lent: {gpus: 2}, "
                       "max_borrowed: {gpus: 1}}, "
                       "e1: {parent: east, nominal: {gpus: 8}}, "
                       "e2: {parent: east, nominal: {gpus: 0}}, "
                       "w: {parent: lab, nominal: {gpus: 4}}";
    expect(tree, "{account: w, gpus: 6}, {account: w, gpus: 7}, {account: e2, gpus: 6, submit: 1}",
           "0-100 n0, (rejected), 1-101 n0");
    expect(tree,
           "{account: e2, gpus: 9}, {account: e1, submit: 1}, {account: w, gpus: 3, submit: 2}",
           "0-100 n0, 100-200 n0, 2-102 n0");
}

TEST(a_local_queue_names_an_account_within_its_namespace)
{
    expect("a: {nominal: {gpus: 1}, local_queues: [red/main]}, "
           "b: {nominal: {gpus: 2}, local_queues: [blue/main]}",
           "{user: red, account: main, gpus: 2}, {user: blue, account: main, gpus: 2}, "
           "{user: green, account: main}",
           "(rejected), 0-100 n0, (rejected)");
}

// Order.

TEST(a_job_that_need_not_borrow_goes_first)
{
    expect("a: {parent: lab, nominal: {gpus: 0}}, b: {parent: lab, nominal: {gpus: 4}}",
           "{account: b, gpus: 4}, {account: a, gpus: 4, submit: 1, priority: 9}, "
           "{account: b, gpus: 4, submit: 2}",
           "0-100 n0, 200-300 n0, 100-200 n0");
}

// At 20 s, two GPUs are idle. A strict head that waits for them is there in every round.
TEST(a_waiting_head_keeps_its_quota_from_borrowers)
{
    const char *jobs = "{account: a, gpus: 2}, {account: b, gpus: 4, submit: 10}, "
                       "{account: a, gpus: 2, submit: 20}";
    const char *accounts = "a: {parent: lab, nominal: {gpus: 0}}, "
                           "b: {parent: lab, nominal: {gpus: 4}, queueing: %s}";
    expect(replaced(accounts, "%s", "strict"), jobs, "0-100 n0, 100-200 n0, 200-300 n0");
    expect(replaced(accounts, "%s", "best-effort"), jobs, "0-100 n0, 120-220 n0, 20-120 n0");
}

TEST(a_cancelled_head_unblocks_a_strict_queue)
{
    expect("a: {nominal: {gpus: 4}, queueing: strict}",
           "{account: a, gpus: 5, cancel: 30}, {account: a}", "(cancelled), 30-130 n0");
}

TEST(a_quota_priority_stands_in_for_the_jobs_own)
{
    expect_under("qos: {normal: {quota_priority: 9}, low: {quota_priority: -1}},",
                 "a: {nominal: {gpus: 1}}",
                 "{account: a, qos: low, priority: 50}, {account: a}, {account: a, qos: normal}",
                 "200-300 n0, 100-200 n0, 0-100 n0");
}

// Flavors.

#define H_THEN_S "flavors: {h: {nominal: {gpus: 2}}, s: {nominal: {gpus: 2}}}"

TEST(a_flavor_gives_its_nodes_and_its_tolerations)
{
    const char *jobs = "{account: a, gpus: 2}, {account: a, gpus: 2}";
    expect("a: {" H_THEN_S "}", jobs, "0-100 n0, 0-100 n1");
    expect("a: {" H_THEN_S ", flavor_order: [s]}", jobs, "0-100 n1, 0-100 n0");
}

TEST(a_flavors_taints_must_be_tolerated)
{
    expect("a: {flavors: {picky: {nominal: {gpus: 2}}, h: {nominal: {gpus: 2}}}}",
           "{account: a}, {account: a, tolerations: spot}, {account: a, labels: {model: s}}",
           "0-100 n0, 0-100 n1, (rejected)");
}

TEST(a_job_takes_a_flavor_of_each_group_that_it_needs)
{
    expect("a: {flavors: {any: {nominal: {cpus: 3}}, h: {nominal: {gpus: 1}}, "
           "s: {nominal: {gpus: 8}}}}",
           "{account: a}, {account: a}, {account: a, gpus: 0}, {account: a}",
           "0-100 n0, 0-100 n1, 0-100 n0, 100-200 n0");
}

// It must borrow CPUs whatever it does, but need not borrow GPUs.
TEST(borrowing_is_avoided_in_each_group_apart)
{
    expect("a: {parent: lab, when_can_borrow: try-next, flavors: {any: {nominal: {cpus: 0}}, "
           "h: {nominal: {gpus: 0}}, s: {nominal: {gpus: 1}}}}, "
           "b: {parent: lab, flavors: {any: {nominal: {cpus: 9}}, h: {nominal: {gpus: 9}}}}",
           "{account: a}", "0-100 n1");
}

TEST(a_job_evicts_only_if_no_flavor_is_free_unless_told_to)
{
    const char *jobs = "{account: a, gpus: 2}, {account: a, gpus: 2, submit: 10, priority: 1}";
    expect("a: {" H_THEN_S ", evict_own: lower}", jobs, "0-100 n0, 10-110 n1");
    expect("a: {" H_THEN_S ", evict_own: lower, when_can_evict: evict}", jobs,
           "0-10 n0 + 10-110 n1, 10-110 n0");
}

TEST(reclaiming_in_a_later_flavor_comes_before_evicting_its_own)
{
    expect("a: {parent: lab, " H_THEN_S ", evict_own: lower, evict_borrowers: any}, "
           "b: {parent: lab, flavors: {s: {nominal: {gpus: 0}}}}",
           "{account: a, gpus: 2}, {account: b, gpus: 2}, "
           "{account: a, gpus: 2, submit: 10, priority: 1}",
           "0-100 n0, 0-10 n1 + 110-210 n1, 10-110 n1");
}

// Evictions.

// The large job waits for a higher one to end. Meanwhile a later one has passed it.
TEST(an_older_job_may_evict_a_newer_equal)
{
    const char *jobs = "{account: a, priority: 1, runtime: 50}, {account: a, gpus: 2, submit: 1}, "
                       "{account: a, submit: 2}";
    expect("a: {nominal: {gpus: 2}, evict_own: lower}", jobs, "0-50 n0, 102-202 n0, 2-102 n0");
    expect("a: {nominal: {gpus: 2}, evict_own: lower-or-newer}", jobs,
           "0-50 n0, 50-150 n0, 2-50 n0 + 150-250 n0");
}

TEST(a_borrower_may_evict_lower_borrowers_up_to_a_priority)
{
    const char *jobs = "{account: b, gpus: 4, priority: 3}, "
                       "{account: a, gpus: 4, submit: 10, priority: 5}";
    const char *accounts = "a: {parent: lab, nominal: {gpus: 1}, evict_borrowers: any%s}, "
                           "b: {parent: lab, nominal: {gpus: 3}}";
    const char *waits = "0-100 n0, 100-200 n0";
    const char *evicts = "0-10 n0 + 110-210 n0, 10-110 n0";
    expect(replaced(accounts, "%s", ""), jobs, waits);
    expect(replaced(accounts, "%s", ", evict_to_borrow: lower"), jobs, evicts);
    expect(replaced(accounts, "%s", ", evict_to_borrow: lower, evict_to_borrow_up_to: 3"), jobs,
           evicts);
    expect(replaced(accounts, "%s", ", evict_to_borrow: lower, evict_to_borrow_up_to: 2"), jobs,
           waits);
}

// The account has no quota itself, but its cohort has.
TEST(a_cohort_takes_its_quota_back_from_outside)
{
    expect("east: {parent: lab, nominal: {gpus: 4}}, "
           "e: {parent: east, nominal: {gpus: 0}, evict_borrowers: any}, "
           "w: {parent: lab, nominal: {gpus: 0}}",
           "{account: w, gpus: 4, priority: 9}, {account: e, gpus: 4, submit: 10}",
           "0-10 n0 + 110-210 n0, 10-110 n0");
}

// e2 borrows, but only within its own cohort. The one that borrows from `w` is x.
TEST(a_borrower_is_safe_while_its_cohort_is_within_its_quota)
{
    expect("east: {parent: lab, nominal: {gpus: 2}}, e2: {parent: east, nominal: {gpus: 0}}, "
           "x: {parent: lab, nominal: {gpus: 0}}, "
           "w: {parent: lab, nominal: {gpus: 2}, evict_borrowers: any}",
           "{account: x, gpus: 2, priority: 5}, {account: e2, gpus: 2, submit: 1}, "
           "{account: w, gpus: 2, submit: 10}",
           "0-10 n0 + 101-201 n0, 1-101 n0, 10-110 n0");
}

TEST(a_victim_keeps_its_place_though_it_may_not_be_requeued)
{
    expect("a: {nominal: {gpus: 1}, evict_own: lower}",
           "{account: a, requeue: false}, {account: a, submit: 5}, "
           "{account: a, submit: 10, priority: 1}",
           "0-10 n0 + 110-210 n0, 210-310 n0, 10-110 n0");
}

TEST(a_victim_has_its_minimum_run_time)
{
    expect_under("preempt: {min_runtime: 30},", "a: {nominal: {gpus: 1}, evict_own: lower}",
                 "{account: a}, {account: a, submit: 10, priority: 1}",
                 "0-30 n0 + 130-230 n0, 30-130 n0");
}

// The high job evicts both of b's to borrow. The small one is then within b's quota, and takes that
// back, which lets the large one in again. By Kueue's rules alone that would never end.
TEST(jobs_do_not_evict_each_other_for_ever)
{
    struct play *play = play_run(
        "%s", scenario_of("",
                          "a: {parent: lab, nominal: {gpus: 3}, evict_borrowers: any, "
                          "evict_to_borrow: lower, queueing: strict}, "
                          "b: {parent: lab, nominal: {gpus: 4}, evict_borrowers: any}",
                          "{account: b, gpus: 1}, {account: b, gpus: 6, priority: 1, submit: 1}, "
                          "{account: a, gpus: 7, priority: 5, submit: 10}"));
    size_t attempts = history_of(play)->attempts.count;
    require(attempts > 6 && attempts < 30, "there were %zu attempts", attempts);
    for (size_t job = 0; job < 3; job++)
        assert_int_equal(schedule_of(play)->states[job], JOB_COMPLETED);
    assert_int_equal(audit(&play->run.config, &play->run.schedule).count, 0);
    play_destroy(play);
}

// Nodes.

TEST(a_job_with_quota_but_no_room_takes_its_next_flavor)
{
    expect("a: {" H_THEN_S "}", "{gpus: 64}, {account: a, submit: 1}", "0-100 n0, 1-101 n1");
}

TEST(a_job_with_quota_preempts_pods_by_its_own_priority_only)
{
    const char *accounts = "a: {flavors: {h: {nominal: {gpus: 2}}}}";
    expect(accounts, "{gpus: 64}, {account: a, submit: 10, priority: 1}",
           "0-10 n0 + 110-210 n0, 10-110 n0");
    expect_under("qos: {high: {quota_priority: 9}},", accounts,
                 "{gpus: 64}, {account: a, submit: 10, qos: high}", "0-100 n0, 100-200 n0");
}

TEST(a_higher_job_without_quota_has_the_nodes_first)
{
    expect("a: {flavors: {h: {nominal: {gpus: 2}}}}", "{account: a}, {gpus: 64, priority: 1}",
           "100-200 n0, 0-100 n0");
}

// The auditor.

static struct cohort_terms *terms_of(struct play *play, const char *account)
{
    const struct accounts *accounts = &play->scenario.policy.accounts;
    uint32_t number = accounts_find(accounts, account, NULL, NULL);
    return (struct cohort_terms *)&accounts->associations[number].cohort;
}

static struct nominal_quota *quota_of(struct play *play, const char *account)
{
    return (struct nominal_quota *)terms_of(play, account)->quotas;
}

// Two jobs of a borrow all of b's quota, and then b takes half of it back.
static struct play *sound_reclaim(void)
{
    return sound_run(scenario_of("",
                                 "a: {parent: lab, nominal: {gpus: 4}}, "
                                 "b: {parent: lab, nominal: {gpus: 4}, evict_borrowers: any}",
                                 "{account: a, gpus: 4}, {account: a, gpus: 4, submit: 1}, "
                                 "{account: b, gpus: 2, submit: 10}"),
                     "");
}

TEST(the_auditor_finds_use_beyond_each_bound)
{
    struct play *play = sound_reclaim();
    quota_of(play, "b")->amount = 3 * WHOLE;
    expect_fault(play, AUDIT_OVER_LIMIT);

    play = sound_reclaim();
    quota_of(play, "a")->max_borrowed = 3 * WHOLE;
    expect_fault(play, AUDIT_OVER_LIMIT);

    play = sound_reclaim();
    quota_of(play, "b")->max_lent = 3 * WHOLE;
    expect_fault(play, AUDIT_OVER_LIMIT);
}

TEST(the_auditor_finds_an_eviction_without_the_right)
{
    struct play *play = sound_reclaim();
    terms_of(play, "b")->over_borrowers = EVICTS_LOWER;
    expect_fault(play, AUDIT_INTERRUPTED_WITHOUT_CAUSE);

    play = sound_reclaim();
    quota_of(play, "a")->amount = 8 * WHOLE;
    expect_fault(play, AUDIT_INTERRUPTED_WITHOUT_CAUSE);
}

// The keys.

static const char *error_of(const char *accounts)
{
    write_file("s.yaml", scenario_of("", accounts, "{}"));
    return shell(2, "headroom run s.yaml").err;
}

TEST(bad_keys_are_refused_at_their_line)
{
    assert_contains(error_of("a: {nominal: {nodes: 2}}"), "s.yaml:9: `nodes` can have no nominal");
    assert_contains(error_of("a: {nominal: {time: 2h}}"), "`time` can have no nominal");
    assert_contains(error_of("a: {max_lent: {gpus: 2}}"), "which the `nominal` beside it lacks");
    assert_contains(error_of("a: {queueing: strict}"), "`queueing` needs a nominal quota");
    assert_contains(error_of("a: {nominal: {gpus: 1}, evict_own: any}"), "lower-or-newer");
    assert_contains(error_of("a: {flavors: {pickey: {}}}"), "no flavor 'pickey'");
    assert_contains(error_of("a: {nominal: {gpus: 1}, " H_THEN_S "}"), "flavors.h.nominal");
    assert_contains(error_of("a: {" H_THEN_S ", flavor_order: [any]}"), "flavor of the account");
    assert_contains(error_of("root: {nominal: {gpus: 1}}"), "`root` can have no nominal quota");
    assert_contains(
        error_of("a: {flavors: {h: {nominal: {gpus: 1}}, s: {nominal: {gpus: 1, cpus: 1}}}}"),
        "h and s have only some resources in common");
}

TEST(explain_names_the_quota)
{
    write_file("s.yaml", scenario_of("", "a: {parent: lab, " H_THEN_S "}",
                                     "{id: one, account: a, gpus: 2}, {account: a, gpus: 2}, "
                                     "{id: last, account: a}"));
    const char *said = shell(0, "headroom explain s.yaml --job last | tr -s ' \\n' ' '").out;
    assert_contains(said, "the nominal quota of 2 GPUs for the account a in the flavor h");
    assert_contains(said, "one");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOXED(only_a_cohort_lends),
        SANDBOXED(quotas_do_not_hold_where_limits_are_not_enforced),
        SANDBOXED(memory_and_pods_have_quotas_too),
        SANDBOXED(a_resource_without_a_quota_may_be_refused),
        SANDBOXED(a_cohort_may_have_a_quota_of_its_own),
        SANDBOXED(limits_hold_at_each_level_of_a_tree),
        SANDBOXED(a_local_queue_names_an_account_within_its_namespace),
        SANDBOXED(a_job_that_need_not_borrow_goes_first),
        SANDBOXED(a_waiting_head_keeps_its_quota_from_borrowers),
        SANDBOXED(a_cancelled_head_unblocks_a_strict_queue),
        SANDBOXED(a_quota_priority_stands_in_for_the_jobs_own),
        SANDBOXED(a_flavor_gives_its_nodes_and_its_tolerations),
        SANDBOXED(a_flavors_taints_must_be_tolerated),
        SANDBOXED(a_job_takes_a_flavor_of_each_group_that_it_needs),
        SANDBOXED(borrowing_is_avoided_in_each_group_apart),
        SANDBOXED(a_job_evicts_only_if_no_flavor_is_free_unless_told_to),
        SANDBOXED(reclaiming_in_a_later_flavor_comes_before_evicting_its_own),
        SANDBOXED(an_older_job_may_evict_a_newer_equal),
        SANDBOXED(a_borrower_may_evict_lower_borrowers_up_to_a_priority),
        SANDBOXED(a_cohort_takes_its_quota_back_from_outside),
        SANDBOXED(a_borrower_is_safe_while_its_cohort_is_within_its_quota),
        SANDBOXED(a_victim_keeps_its_place_though_it_may_not_be_requeued),
        SANDBOXED(a_victim_has_its_minimum_run_time),
        SANDBOXED(jobs_do_not_evict_each_other_for_ever),
        SANDBOXED(a_job_with_quota_but_no_room_takes_its_next_flavor),
        SANDBOXED(a_job_with_quota_preempts_pods_by_its_own_priority_only),
        SANDBOXED(a_higher_job_without_quota_has_the_nodes_first),
        SANDBOXED(the_auditor_finds_use_beyond_each_bound),
        SANDBOXED(the_auditor_finds_an_eviction_without_the_right),
        SANDBOXED(bad_keys_are_refused_at_their_line),
        SANDBOXED(explain_names_the_quota),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
