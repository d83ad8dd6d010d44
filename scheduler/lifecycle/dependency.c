#include "scheduler/lifecycle/dependency.h"

#include <stdlib.h>
#include <string.h>

#include "base/util/memory.h"
#include "base/util/names.h"
#include "base/util/numbers.h"

static const char *const KIND_NAMES[CONDITION_KINDS] = {
    [CONDITION_AFTER] = "after",
    [CONDITION_AFTER_ANY] = "afterany",
    [CONDITION_AFTER_OK] = "afterok",
    [CONDITION_AFTER_NOT_OK] = "afternotok",
    [CONDITION_AFTER_CORRESPONDING] = "aftercorr",
    [CONDITION_SINGLETON] = "singleton",
};

// Cuts "+MINUTES" off the end of an id, and returns that number.
static int64_t take_minutes(char *id)
{
    char *plus = strrchr(id, '+');
    if (!plus || plus[1] == '\0' || plus[1 + strspn(plus + 1, "0123456789")] != '\0')
        return 0;

    *plus = '\0';
    return min_i64(strtoll(plus + 1, NULL, 10), DURATION_MAX / MINUTE);
}

static void add_condition(struct dependency *dependency, enum condition_kind kind, char *id)
{
    struct condition condition = {
        .kind = kind, .id = id, .met_at = NEVER, .dependency = dependency};
    if (kind == CONDITION_AFTER)
        condition.minutes = take_minutes(id);
    condition.delay = condition.minutes * MINUTE;

    dependency->conditions[dependency->count] = condition;
    dependency->count++;
}

// A term is "singleton", or a kind and its ids, as in "afterok:a:b".
static void add_term(struct dependency *dependency, char *term)
{
    const char *name = strsep(&term, ":");
    size_t kind = names_find(NAMES(KIND_NAMES), name);
    INVARIANT(kind < CONDITION_KINDS);

    if (kind == CONDITION_SINGLETON)
        add_condition(dependency, CONDITION_SINGLETON, NULL);
    while (term)
        add_condition(dependency, (enum condition_kind)kind, strsep(&term, ":"));
}

struct dependency *dependency_parse(const char *text)
{
    size_t room = 1;
    for (const char *letter = text; *letter; letter++)
        if (strchr(",?:", *letter))
            room++;

    size_t size = sizeof(struct dependency) + room * sizeof(struct condition);
    struct dependency *dependency = memory_zeroed(1, size);
    dependency->text = memory_text(text);
    dependency->needs_all = !strchr(text, '?');

    char *rest = dependency->text;
    while (rest)
        add_term(dependency, strsep(&rest, ",?"));
    return dependency;
}

static void unlist(struct condition *condition)
{
    if (condition->is_listed)
        LIST_REMOVE(condition, link);
    condition->is_listed = false;
}

void dependency_destroy(struct dependency *dependency)
{
    if (!dependency)
        return;

    for (size_t index = 0; index < dependency->count; index++)
        unlist(&dependency->conditions[index]);
    free(dependency->text);
    free(dependency);
}

// Adds a condition that is no longer open to its dependency's counts.
static void count_decided(const struct condition *condition)
{
    struct dependency *dependency = condition->dependency;
    if (condition->is_impossible) {
        dependency->impossible_count++;
        return;
    }

    if (dependency->met_count == 0)
        dependency->met_at = condition->met_at;
    else if (dependency->needs_all)
        dependency->met_at = max_i64(dependency->met_at, condition->met_at);
    else
        dependency->met_at = min_i64(dependency->met_at, condition->met_at);
    dependency->met_count++;
}

static bool can_be_decided(const struct condition *condition)
{
    if (condition->kind == CONDITION_AFTER)
        return condition->prerequisite->unstarted == 0;
    return condition->prerequisite->unended == 0;
}

static void decide(struct condition *condition, int64_t now)
{
    const struct prerequisite *prerequisite = condition->prerequisite;
    bool wants_failure = condition->kind == CONDITION_AFTER_NOT_OK;

    if (condition->kind == CONDITION_AFTER)
        condition->met_at = prerequisite->last_start + condition->delay;
    else if (condition->kind == CONDITION_AFTER_ANY || prerequisite->has_failure == wants_failure)
        condition->met_at = now;
    else
        condition->is_impossible = true;
}

static void list(struct condition *condition)
{
    struct condition_list *list = &condition->prerequisite->awaiting_end;
    if (condition->kind == CONDITION_AFTER)
        list = &condition->prerequisite->awaiting_start;

    LIST_INSERT_HEAD(list, condition, link);
    condition->is_listed = true;
}

// What was so before the job came counts as met at time 0, which holds nothing up.
static void begin_condition(struct condition *condition, bool has_turn)
{
    if (condition->kind == CONDITION_SINGLETON) {
        if (has_turn)
            condition->met_at = 0;
    } else if (!condition->prerequisite) {
        condition->met_at = 0;
    } else if (can_be_decided(condition)) {
        decide(condition, 0);
    } else {
        list(condition);
    }
}

void dependency_begin(struct dependency *dependency, struct lifecycle_job *job, bool has_turn)
{
    dependency->job = job;
    for (size_t index = 0; index < dependency->count; index++) {
        struct condition *condition = &dependency->conditions[index];
        if (condition_is_open(condition))
            begin_condition(condition, has_turn);
        if (!condition_is_open(condition))
            count_decided(condition);
    }
}

void dependency_meet_singleton(struct dependency *dependency, int64_t now)
{
    for (size_t index = 0; index < dependency->count; index++) {
        struct condition *condition = &dependency->conditions[index];
        if (condition->kind == CONDITION_SINGLETON && condition_is_open(condition)) {
            condition->met_at = now;
            count_decided(condition);
        }
    }
}

int64_t dependency_met_at(const struct dependency *dependency)
{
    size_t needed = dependency->needs_all ? dependency->count : 1;
    if (dependency->met_count < needed)
        return NEVER;
    return dependency->met_at;
}

bool dependency_is_unsatisfiable(const struct dependency *dependency)
{
    if (dependency->needs_all)
        return dependency->impossible_count > 0;
    return dependency->impossible_count == dependency->count;
}

static void describe_condition(const struct condition *condition, struct error *words)
{
    error_write(words, false, "the dependency %s", KIND_NAMES[condition->kind]);
    if (condition->id)
        error_append(words, ":%.200s", condition->id);
    if (condition->minutes > 0)
        error_append(words, "+%lld", (long long)condition->minutes);
}

void dependency_describe(const struct dependency *dependency, int64_t now, struct error *words)
{
    bool is_unsatisfiable = dependency_is_unsatisfiable(dependency);
    const struct condition *first = NULL;
    size_t others = 0;
    for (size_t index = 0; index < dependency->count; index++) {
        const struct condition *condition = &dependency->conditions[index];
        if (condition->met_at <= now || condition->is_impossible != is_unsatisfiable)
            continue;
        if (first)
            others++;
        else
            first = condition;
    }
    INVARIANT(first);

    describe_condition(first, words);
    if (is_unsatisfiable)
        error_append(words, ", which can never be met");
    else if (others > 0)
        error_append(words, ", %s %zu more", dependency->needs_all ? "and" : "or one of", others);
}

void prerequisite_note_start(struct prerequisite *prerequisite, int64_t now)
{
    prerequisite->unstarted--;
    prerequisite->last_start = now;
}

void prerequisite_note_end(struct prerequisite *prerequisite, bool has_completed)
{
    prerequisite->unended--;
    if (!has_completed)
        prerequisite->has_failure = true;
}

struct lifecycle_job *prerequisite_decide_next(struct prerequisite *prerequisite, int64_t now)
{
    struct condition *condition = LIST_FIRST(&prerequisite->awaiting_start);
    if (!condition)
        condition = LIST_FIRST(&prerequisite->awaiting_end);
    if (!condition || !can_be_decided(condition))
        return NULL;

    unlist(condition);
    decide(condition, now);
    count_decided(condition);
    return condition->dependency->job;
}
