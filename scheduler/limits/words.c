// Puts a limit into words, for the reason why a job is rejected or waits.
#include "base/util/format.h"
#include "scheduler/limits/limits.h"

// What one unit of the TRES is called.
static struct phrase noun_of(struct tres tres)
{
    static const char *const NOUNS[TRES_KINDS] = {
        [TRES_JOBS] = "running job", [TRES_SUBMITTED] = "submitted job",
        [TRES_CPUS] = "CPU",         [TRES_MEMORY] = "MiB",
        [TRES_NODES] = "node",       [TRES_BILLING] = "billing unit",
        [TRES_GPUS] = "GPU",         [TRES_RESOURCE] = "unit",
        [TRES_LICENCE] = "licence",
    };
    if (tres.kind == TRES_RESOURCE && strcmp(tres.name, PODS_RESOURCE) == 0)
        return phrase_of("pod");
    if (tres.name)
        return phrase_of("%.40s %s", tres.name, NOUNS[tres.kind]);
    return phrase_of("%s", NOUNS[tres.kind]);
}

void limit_describe_amount(const struct limit *limit, double amount, struct error *words)
{
    struct tres tres = limit->tres;
    bool is_in_minutes = limit->scope == LIMIT_JOB_MINUTES || limit_counts_minutes(limit);
    double count = tres_in_wholes(tres, amount);

    if (tres.kind == TRES_TIME)
        error_append(words, "%s", human_duration(amount / (double)SECOND).text);
    else if (is_in_minutes)
        error_append(words, "%s %s minutes", human_number(count).text, noun_of(tres).text);
    else if (tres.kind == TRES_MEMORY)
        error_append(words, "%s of memory", human_memory(amount).text);
    else
        error_append(words, "%s", human_count(count, noun_of(tres).text).text);
}

static void describe_quota(const struct limit_check *check, struct error *words)
{
    const struct resource_quota *quota = check->quota;
    for (size_t index = 0; index < quota->bound_count; index++) {
        const struct quota_bound *bound = &quota->bounds[index];
        if (&bound->limit == check->limit && bound->measure == QUOTA_LIMITS)
            error_append(words, " for containers' limits");
    }
    error_append(words, " in the resource quota %.80s of %.80s", quota->name, quota->user);
}

static void describe_owner(const struct limit_check *check, struct error *words)
{
    const struct association *association = check->association;
    if (check->quota) {
        describe_quota(check, words);
    } else if (check->qos) {
        error_append(words, " in the QOS %.80s", check->qos->name);
    } else if (association) {
        error_append(words, " in the account %.80s", association->account);
        if (association->partition)
            error_append(words, " and the partition %.80s", association->partition);
    } else if (check->reservation) {
        error_append(words, " in the reservation %.80s", check->reservation->name);
    } else if (check->most < check->limit->amount) {
        error_append(words, " outside reservations");
    } else {
        error_append(words, " in the cluster");
    }
}

void limit_describe(const struct limit_check *check, struct error *words)
{
    static const char *const FOR_WHAT[LIMIT_SCOPES] = {
        [LIMIT_JOB_MINUTES] = "job",        [LIMIT_PER_JOB] = "job",
        [LIMIT_PER_NODE] = "node of a job", [LIMIT_MINIMUM] = "job",
        [LIMIT_PER_ACCOUNT] = "account",    [LIMIT_ACCOUNT_MINUTES] = "account",
        [LIMIT_PER_USER] = "user",          [LIMIT_USER_MINUTES] = "user",
    };
    enum limit_scope scope = check->limit->scope;
    error_append(words, "the %s of ", scope == LIMIT_MINIMUM ? "minimum" : "limit");
    limit_describe_amount(check->limit, (double)check->most, words);

    const char *user = check->association ? check->association->user : NULL;
    bool is_for_user = scope == LIMIT_PER_USER || scope == LIMIT_USER_MINUTES || !FOR_WHAT[scope];
    if (user && is_for_user)
        error_append(words, " for %.80s", user);
    else if (user)
        error_append(words, " for each %s of %.80s", FOR_WHAT[scope], user);
    else if (FOR_WHAT[scope])
        error_append(words, " for each %s", FOR_WHAT[scope]);
    describe_owner(check, words);
}

bool limit_fail_for_amount(const struct limit_check *check, int64_t amount, struct error *why)
{
    bool is_minimum = check->limit->scope == LIMIT_MINIMUM;
    error_write(why, false, "it asks for ");
    limit_describe_amount(check->limit, (double)amount, why);
    error_append(why, ", which is %s ", is_minimum ? "under" : "over");
    limit_describe(check, why);
    return false;
}

void limit_describe_use(const struct limit_table *table, const struct limit_check *check,
                        const struct shape *part, int64_t now, struct error *words)
{
    if (check->counter == NO_INDEX)
        return;

    const struct counter *counter = &table->counters.items[check->counter];
    double amount = (double)counter->held;
    if (limit_counts_minutes(check->limit))
        amount = (double)(counter->held_until - (wide_int)counter->held * now) / (double)MINUTE;

    const char *holder = NULL;
    enum limit_scope scope = check->limit->scope;
    if (scope == LIMIT_PER_USER || scope == LIMIT_USER_MINUTES)
        holder = part->attrs.names[QUEUE_NAME_USER];
    if (scope == LIMIT_PER_ACCOUNT || scope == LIMIT_ACCOUNT_MINUTES)
        holder = part->attrs.names[QUEUE_NAME_ACCOUNT];

    if (holder)
        error_append(words, " (%.80s has ", holder);
    else
        error_append(words, " (other jobs have ");
    limit_describe_amount(check->limit, amount, words);
    error_append(words, ")");
}
