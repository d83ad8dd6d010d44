// The controller and the database each have a PrivateData of their own, in slurm.conf and in
// slurmdbd.conf. Neither holds for root, the SlurmUser, or an operator.
#include "sim/capture/private_data.h"

#include "base/util/strings.h"
#include "sim/scenario/site/site_reader.h"

static const struct records *records_of(const struct capture *capture, enum slurm_export export)
{
    return &capture->exports[export].records;
}

// Whether a text such as ada or ada(1001) names this user.
static bool is_user(const char *text, const char *user)
{
    size_t length = strcspn(text, "(");
    return substring_is(text, length, user);
}

static bool has_privilege(const struct capture *capture)
{
    const char *user = capture->request.user;
    if (capture->request.is_root)
        return true;
    if (is_user(capture_setting(capture, SLURM_SETTINGS, "SlurmUser"), user))
        return true;

    const struct records *users = records_of(capture, SLURM_USERS);
    for (size_t row = 0; row < users->list.count; row++)
        if (is_user(records_text(users, row, "User"), user))
            return list_has_word("Operator,Administrator", records_text(users, row, "Admin"));
    return false;
}

static bool has_several_users(const struct records *jobs, const char *key)
{
    for (size_t row = 1; row < jobs->list.count; row++)
        if (strcmp(records_text(jobs, row, key), records_text(jobs, 0, key)) != 0)
            return true;
    return false;
}

// Whether the nodes are busier than the jobs of the one user who is to be seen can explain.
static bool queue_seems_partial(const struct capture *capture)
{
    const struct records *jobs = records_of(capture, SLURM_QUEUE);
    if (!capture->exports[SLURM_QUEUE].is_fetched || has_several_users(jobs, "UserId"))
        return false;

    double unexplained_cpus = 0;
    const struct records *nodes = records_of(capture, SLURM_NODES);
    for (size_t node = 0; node < nodes->list.count; node++)
        unexplained_cpus += strtod(records_text(nodes, node, "CPUAlloc"), NULL);

    for (size_t job = 0; job < jobs->list.count; job++)
        if (list_has_word("RUNNING,CONFIGURING,COMPLETING", records_text(jobs, job, "JobState")))
            unexplained_cpus -= strtod(records_text(jobs, job, "NumCPUs"), NULL);
    return unexplained_cpus > 0;
}

// Whether the queue has a running job of a user other than the only one in the history.
static bool history_seems_partial(const struct capture *capture)
{
    const struct records *history = records_of(capture, SLURM_HISTORY);
    if (has_several_users(history, "User"))
        return false;

    const char *only_user = history->list.count > 0 ? records_text(history, 0, "User") : "";
    const struct records *jobs = records_of(capture, SLURM_QUEUE);
    for (size_t job = 0; job < jobs->list.count; job++)
        if (strcmp(records_text(jobs, job, "JobState"), "RUNNING") == 0 &&
            !is_user(records_text(jobs, job, "UserId"), only_user))
            return true;
    return false;
}

static bool is_set(const char *private_data)
{
    return *private_data && !list_has_word("none,cloud", private_data);
}

void private_data_assess(struct capture *capture)
{
    const struct fetched_export *exports = capture->exports;
    const char *controller = capture_setting(capture, SLURM_SETTINGS, "PrivateData");
    const char *database = capture_setting(capture, SLURM_DATABASE_SETTINGS, "PrivateData");
    capture->is_private = is_set(controller) || is_set(database);

    // The commands may run as another user than we do, as through a wrapper. And where a setting
    // could not be read, only the jobs can tell.
    bool may_hide_queue = !*controller || list_has_word(controller, "jobs");
    bool may_hide_history = !*database || list_has_word(database, "jobs");
    bool *hidden = capture->note.hidden;
    hidden[HIDDEN_QUEUE] = may_hide_queue && queue_seems_partial(capture);
    hidden[HIDDEN_HISTORY] =
        may_hide_history && exports[SLURM_HISTORY].is_fetched && history_seems_partial(capture);
    if (has_privilege(capture) && !hidden[HIDDEN_QUEUE] && !hidden[HIDDEN_HISTORY])
        return;

    // Sites mostly give both the same setting.
    if (!*database && !has_several_users(records_of(capture, SLURM_HISTORY), "User"))
        database = controller;

    bool has_past = capture->request.from != NEVER && exports[SLURM_QOS].is_fetched;
    hidden[HIDDEN_QUEUE] |= list_has_word(controller, "jobs");
    hidden[HIDDEN_HISTORY] |= list_has_word(database, "jobs") && exports[SLURM_HISTORY].is_fetched;
    hidden[HIDDEN_USAGE] = list_has_word(controller, "usage") && exports[SLURM_SHARES].is_fetched;
    hidden[HIDDEN_ACCOUNTS] = list_has_word(database, "users") && exports[SLURM_QOS].is_fetched;
    hidden[HIDDEN_EVENTS] = list_has_word(database, "events") && has_past;
    hidden[HIDDEN_RESERVATIONS] = list_has_word(controller, "reservations");
}
