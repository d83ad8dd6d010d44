// The readers of the options that say when a job may start, and on what terms. They are declared in
// sbatch_values.h.
#include "base/util/strings.h"
#include "workloads/sbatch/dependency.h"
#include "workloads/sbatch/licences.h"
#include "workloads/sbatch/sbatch_values.h"

// Scripts often write -d "$DEPENDENCY", so Slurm takes an empty one.
bool sbatch_read_dependency(struct sbatch_value value)
{
    struct sbatch *job = value.context->job;
    job->dependency = NULL;
    if (!*value.text)
        return true;

    struct arena *arena = value.context->arena;
    struct error error;
    job->dependency = dependency_normalise(value.text, "afterany", arena, &error);
    if (!job->dependency)
        job->refusal = arena_format(arena, "--dependency: %s", error.text);
    return true;
}

bool sbatch_read_licences(struct sbatch_value value)
{
    struct sbatch *job = value.context->job;
    if (strchr(value.text, '|')) {
        job->refusal = "Headroom does not model a choice of licences; name one in --licenses";
        return true;
    }

    job->licences = slurm_licences(value.text, value.context->arena);
    return job->licences != NULL;
}

// What follows now+: a count, and a unit that is seconds if it is left out.
static bool read_delay(const char *text, struct arena *arena, int64_t *delay)
{
    static const struct {
        const char *name;
        int64_t length;
    } UNITS[] = {
        {"seconds", SECOND}, {"minutes", MINUTE}, {"hours", HOUR},
        {"days", DAY},       {"weeks", 7 * DAY},
    };

    size_t digits = strspn(text, "0123456789");
    int64_t count;
    if (!slurm_count(arena_copy(arena, text, digits), &count))
        return false;

    const char *unit = text + digits + strspn(text + digits, " ");
    for (size_t index = 0; index < LENGTH(UNITS); index++) {
        if (strncasecmp(unit, UNITS[index].name, strlen(unit)) != 0)
            continue;
        if (count > DURATION_MAX / UNITS[index].length)
            return false;
        *delay = count * UNITS[index].length;
        return true;
    }
    return false;
}

bool sbatch_read_begin(struct sbatch_value value)
{
    static const char FROM_NOW[] = "now+";
    struct sbatch *job = value.context->job;
    job->begin_after = 0;
    if (starts_with_any_case(value.text, FROM_NOW))
        return read_delay(value.text + strlen(FROM_NOW), value.context->arena, &job->begin_after);

    if (strcasecmp(value.text, "now") != 0)
        warn(value.context->warnings,
             "sbatch: --begin with a date or a time of day is not modelled; write now+2hours");
    return true;
}

// COUNT[@TIME]
bool sbatch_read_switches(struct sbatch_value value)
{
    struct sbatch *job = value.context->job;
    char *wait = arena_text(value.context->arena, value.text);
    const char *count = strsep(&wait, "@");

    job->switch_wait = 0;
    if (!slurm_count(count, &job->switches))
        return false;
    if (!wait)
        return true;
    if (!slurm_duration(wait, &job->switch_wait))
        return false;

    // A wait of 0 would stand for none given.
    job->switch_wait = max_i64(job->switch_wait, 1);
    return true;
}

bool sbatch_read_gres_flags(struct sbatch_value value)
{
    struct sbatch *job = value.context->job;
    char *rest = arena_text(value.context->arena, value.text);
    while (rest) {
        const char *flag = strsep(&rest, ",");
        if (strcasecmp(flag, "enforce-binding") == 0)
            job->binds_sockets = CHOICE_YES;
        else if (strcasecmp(flag, "disable-binding") == 0)
            job->binds_sockets = CHOICE_NO;
        else if (strcasestr(flag, "sharing"))
            warn(value.context->warnings, "sbatch: --gres-flags=%.80s is not modelled", flag);
        else
            return false;
    }
    return true;
}

bool sbatch_read_requeue(struct sbatch_value value)
{
    value.context->job->requeue = CHOICE_YES;
    return value.text == NULL;
}

bool sbatch_read_no_requeue(struct sbatch_value value)
{
    value.context->job->requeue = CHOICE_NO;
    return value.text == NULL;
}

bool sbatch_read_yes_or_no(struct sbatch_value value)
{
    enum choice *choice = value.member;
    if (strcasecmp(value.text, "yes") == 0)
        *choice = CHOICE_YES;
    else if (strcasecmp(value.text, "no") == 0)
        *choice = CHOICE_NO;
    else
        return false;
    return true;
}
