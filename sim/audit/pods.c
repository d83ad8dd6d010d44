// Each text is cut into its parts, in a copy. The texts have been checked when they were read.
#include "sim/audit/pods.h"

#include <stdlib.h>
#include <string.h>

#include "base/util/arena.h"
#include "sim/audit/reference.h"

static const struct pod NO_POD = {0};

static const struct pod *pod_of(const struct request *request)
{
    return request_ext(request)->pod ? request_ext(request)->pod : &NO_POD;
}

static char *trimmed(char *text)
{
    text += strspn(text, " ");
    for (size_t length = strlen(text); length > 0 && text[length - 1] == ' '; length--)
        text[length - 1] = '\0';
    return text;
}

// Taints

struct taint {
    const char *key;
    const char *value;  // or NULL
    const char *effect; // or NULL
};

// Cuts the first taint or toleration off the list.
static struct taint next_taint(char **list)
{
    char *effect = strsep(list, ",");
    char *value = strsep(&effect, ":");
    char *key = strsep(&value, "=");
    return (struct taint){.key = trimmed(key),
                          .value = value ? trimmed(value) : NULL,
                          .effect = effect ? trimmed(effect) : NULL};
}

static bool is_tolerated(struct taint taint, const char *tolerations, struct arena *arena)
{
    for (char *rest = tolerations ? arena_text(arena, tolerations) : NULL; rest;) {
        struct taint toleration = next_taint(&rest);
        bool has_key = strcmp(toleration.key, "*") == 0 || strcmp(toleration.key, taint.key) == 0;
        bool has_value =
            !toleration.value || strcmp(toleration.value, taint.value ? taint.value : "") == 0;
        bool has_effect = !toleration.effect || !*toleration.effect ||
                          strcmp(toleration.effect, taint.effect) == 0;
        if (has_key && has_value && has_effect)
            return true;
    }
    return false;
}

static bool tolerates_all(const char *taints, const char *tolerations, struct arena *arena)
{
    for (char *rest = taints ? arena_text(arena, taints) : NULL; rest;) {
        struct taint taint = next_taint(&rest);
        if (!taint.effect || strcmp(taint.effect, "PreferNoSchedule") == 0)
            continue;
        if (!is_tolerated(taint, tolerations, arena))
            return false;
    }
    return true;
}

// Selectors

// What is selected from. It lacks a label whose value is NULL.
struct subject {
    const struct label *labels;
    const char *node_name; // or NULL
};

static const char *value_of(struct subject subject, const char *key)
{
    for (const struct label *label = subject.labels; label && label->name; label++)
        if (strcmp(label->name, key) == 0)
            return label->value;

    bool is_name = strcmp(key, "metadata.name") == 0 || strcmp(key, "kubernetes.io/hostname") == 0;
    return is_name ? subject.node_name : NULL;
}

// `list` starts at its opening bracket.
static bool is_among(const char *value, char *list)
{
    char *inside = list + 1;
    inside[strcspn(inside, ")")] = '\0';
    while (value && inside)
        if (strcmp(trimmed(strsep(&inside, ",")), value) == 0)
            return true;
    return false;
}

static bool compares(const char *value, char sign, const char *bound)
{
    char *end = NULL;
    long long number = value ? strtoll(value, &end, 10) : 0;
    if (!value || !*value || *end)
        return false;
    return sign == '>' ? number > strtoll(bound, NULL, 10) : number < strtoll(bound, NULL, 10);
}

static bool expression_holds(char *expression, struct subject subject, struct arena *arena)
{
    if (*expression == '!')
        return !value_of(subject, trimmed(expression + 1));

    size_t key_length = strcspn(expression, " =!<>");
    const char *value = value_of(subject, arena_copy(arena, expression, key_length));
    char *condition = trimmed(expression + key_length);
    if (!*condition)
        return value != NULL;
    if (*condition == '<' || *condition == '>')
        return compares(value, *condition, condition + 1);
    if (strchr(condition, '('))
        return is_among(value, strchr(condition, '(')) == (*condition == 'i');

    const char *wanted = trimmed(condition + strspn(condition, "!="));
    return (value && strcmp(value, wanted) == 0) == (*condition == '=');
}

static bool term_holds(char *term, struct subject subject, struct arena *arena)
{
    // A comma within brackets does not end an expression.
    bool is_in_brackets = false;
    for (char *at = term; *at; at++) {
        if (*at == '(' || *at == ')')
            is_in_brackets = *at == '(';
        if (*at == ',' && !is_in_brackets)
            *at = '|';
    }

    while (term)
        if (!expression_holds(trimmed(strsep(&term, "|")), subject, arena))
            return false;
    return true;
}

static bool selects(const char *selector, struct subject subject)
{
    if (!selector)
        return true;

    struct arena arena = {0};
    bool holds = false;
    for (char *rest = arena_text(&arena, selector); rest && !holds;)
        holds = term_holds(strsep(&rest, "|"), subject, &arena);
    arena_free(&arena);
    return holds;
}

bool reference_pod_suits(const struct request *request, const struct pool *pool,
                         const char *node_name)
{
    const struct pod *pod = pod_of(request);
    if (reference_is_listed(pod->exempt_nodes, node_name))
        return true;

    struct arena arena = {0};
    bool is_allowed = tolerates_all(pool->taints, pod->tolerations, &arena);
    arena_free(&arena);
    return is_allowed && selects(pod->affinity, (struct subject){pool->labels, node_name});
}

// Quotas

bool reference_quota_covers(const struct resource_quota *quota, const struct request *request)
{
    const char *user = request_ext(request)->queue.names[QUEUE_NAME_USER];
    if (!user || strcmp(user, quota->user) != 0)
        return false;

    const struct pod *pod = pod_of(request);
    struct request_totals total = reference_total(request);
    bool states_any = total.cpus > 0 || total.memory > 0 || pod->limits.cpus || pod->limits.memory;
    const struct label labels[] = {{"priority_class", pod->priority_class},
                                   {"best_effort", states_any ? NULL : "true"},
                                   {"deadline", pod->has_deadline ? "true" : NULL},
                                   {0}};
    return selects(quota->scope, (struct subject){.labels = labels});
}

// What one pod counts for, in a bound that is not on requests.
static int64_t amount_of_pod(const struct quota_bound *bound, const struct pod *pod)
{
    if (bound->measure == QUOTA_PODS)
        return WHOLE;
    return bound->limit.tres.kind == TRES_CPUS ? pod->limits.cpus : pod->limits.memory;
}

bool reference_quota_is_stated(const struct quota_bound *bound, const struct request *request)
{
    const struct pod *pod = pod_of(request);
    enum tres_kind kind = bound->limit.tres.kind;
    if (bound->measure != QUOTA_REQUESTS)
        return amount_of_pod(bound, pod) > 0;
    return !(kind == TRES_CPUS && pod->omits_cpus) && !(kind == TRES_MEMORY && pod->omits_memory);
}

double reference_quota_amount(const struct quota_bound *bound, const struct request *request)
{
    if (bound->measure == QUOTA_REQUESTS)
        return reference_tres(request, NULL, bound->limit.tres);

    int64_t each = amount_of_pod(bound, pod_of(request));
    double total = 0;
    for (const struct request *group = request; group; group = request_ext(group)->next_group)
        total += (double)group->tasks * (double)each;
    return total;
}

bool reference_is_bare(const struct request *request)
{
    return pod_of(request)->is_bare;
}

bool reference_may_stay_pending(const struct request *request)
{
    return pod_of(request)->uses_quota_at_submit && !request_ext(request)->refusal;
}
