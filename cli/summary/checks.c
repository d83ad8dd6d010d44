// Each kind of check is found by the summary's members, and not by its command. So a new command
// that has goals needs nothing here.
#include "cli/summary/checks.h"

#include <math.h>

#include "cli/summary/facts.h"
#include "cli/summary/regressions.h"
#include "cli/summary/words.h"

struct checker {
    struct sheet *sheet;
    check_list checks;
};

static void add_check(struct checker *checker, const char *name, bool has_passed,
                      const char *message)
{
    struct check check = {.subject = "",
                          .name = name,
                          .outcome = has_passed ? CHECK_PASSED : CHECK_FAILED,
                          .message = message};
    array_push(&checker->checks, check);
}

// A study's own `goals` are only texts, and are passed over.
static void add_goals(struct checker *checker, const json_t *figures, const char *subject)
{
    size_t index;
    const json_t *verdict;
    json_array_foreach (json_object_get(figures, "goals"), index, verdict) {
        if (!json_is_object(verdict))
            continue;
        add_check(checker, json_text(verdict, "goal"), flag_is_set(verdict, "met"),
                  verdict_words(checker->sheet, figures, verdict));
        array_last(&checker->checks).subject = subject;
    }
}

// The points that a plan only tried on its way to an answer are left out.
static void add_points(struct checker *checker, const json_t *summary)
{
    const json_t *best = json_object_get(summary, "best");
    size_t index;
    const json_t *point;
    json_array_foreach (json_object_get(summary, "points"), index, point) {
        const json_t *set = json_object_get(point, "set");
        if (!json_is_object(best) || json_equal(set, best))
            add_goals(checker, point, set_words(&checker->sheet->arena, set, NULL));
    }

    const char *name;
    json_object_foreach (json_object_get(summary, "options"), name, point)
        add_goals(checker, point, name);
}

static void add_audit(struct checker *checker, const json_t *summary)
{
    double faults = figure_get(summary, "audit.faults");
    if (!isnan(faults))
        add_check(checker, "audit", faults == 0,
                  count_text(checker->sheet, summary, "audit.faults", "fault"));
}

static void add_stress_faults(struct checker *checker, const json_t *summary)
{
    const json_t *faults = json_object_get(summary, "faults");
    if (!faults)
        return;

    struct sheet *sheet = checker->sheet;
    const char *text = "";
    size_t index;
    const json_t *fault;
    json_array_foreach (faults, index, fault) {
        const char *name = json_string_value(fault);
        text = words_join(&sheet->arena, text, "; ",
                          sheet_format(sheet, "the %s is %s", figure_label(&sheet->arena, name),
                                       figure_phrase(summary, name).text));
    }
    add_check(checker, "no errors, timeouts or findings", *text == '\0', text);
}

static void add_ramp(struct checker *checker, const json_t *summary)
{
    const json_t *ramp = json_object_get(summary, "ramp");
    if (!ramp || flag_is_set(summary, "dry_run"))
        return;

    const char *answer = sheet_whole_answer(checker->sheet);
    add_check(checker, "some level holds", figure_get(summary, "ramp.limit") > 0, answer);
    const json_t *recovered = json_object_get(ramp, "recovered");
    if (json_is_boolean(recovered))
        add_check(checker, "the head recovers", json_is_true(recovered), answer);

    add_check(checker, "no job is left behind", figure_get(summary, "audit.left_behind") == 0,
              count_text(checker->sheet, summary, "audit.left_behind", "job"));
}

static void add_generator(struct checker *checker, const json_t *summary)
{
    // A comparison of saved results says itself whether it is void.
    if (!summary_is_void(summary) && !flag_is_set(summary, "void"))
        return;
    add_check(checker, "the load generator keeps up", false, "the load generator did not keep up");
    array_last(&checker->checks).outcome = CHECK_VOID;
}

static void add_compared_figures(struct checker *checker, const json_t *summary, size_t result)
{
    const json_t *described = json_array_get(json_object_get(summary, "results"), result);
    size_t index;
    const json_t *figure;
    json_array_foreach (json_object_get(summary, "figures"), index, figure) {
        const json_t *entry = json_array_get(json_object_get(figure, "values"), result);
        if (!json_object_get(entry, "verdict"))
            continue;

        add_check(checker, json_text(figure, "figure"), !text_is(entry, "verdict", "regression"),
                  change_words(checker->sheet, figure, entry));
        array_last(&checker->checks).subject = json_text(described, "name");
        if (text_is(entry, "verdict", "unjudged"))
            array_last(&checker->checks).outcome = CHECK_SKIPPED;
    }
    add_goals(checker, described, json_text(described, "name"));
}

// A sweep passes if any point meets the goals, so the points that miss them are then no failures.
// And a command may fail for a reason that is not a goal, such as its budget.
static void agree_with_exit_status(struct checker *checker, bool is_unmet)
{
    bool has_failure = false;
    bool is_void = false;
    for (size_t index = 0; index < checker->checks.count; index++) {
        struct check *check = &checker->checks.items[index];
        if (check->outcome == CHECK_FAILED && !is_unmet)
            check->outcome = CHECK_SKIPPED;
        if (check->outcome == CHECK_FAILED)
            has_failure = true;
        if (check->outcome == CHECK_VOID)
            is_void = true;
    }

    // A void test's error already tells why nothing passed.
    if (is_void)
        return;
    if (has_failure != is_unmet || checker->checks.count == 0)
        add_check(checker, "answer", !is_unmet, sheet_whole_answer(checker->sheet));
}

check_list checks_of(struct sheet *sheet, const json_t *summary, bool is_unmet)
{
    struct checker checker = {.sheet = sheet};
    add_goals(&checker, summary, "");
    add_points(&checker, summary);
    add_audit(&checker, summary);

    add_stress_faults(&checker, summary);
    add_ramp(&checker, summary);
    add_generator(&checker, summary);

    for (size_t result = 0; result < json_array_size(json_object_get(summary, "results")); result++)
        add_compared_figures(&checker, summary, result);

    agree_with_exit_status(&checker, is_unmet);
    return checker.checks;
}
