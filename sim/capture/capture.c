#include "sim/capture/capture.h"

#include <inttypes.h>
#include <sys/random.h>

#include "base/util/bytes.h"
#include "base/util/clock.h"
#include "base/util/date.h"
#include "base/util/numbers.h"
#include "sim/capture/false_jobs.h"
#include "sim/capture/hidden_associations.h"
#include "sim/capture/history.h"
#include "sim/capture/private_data.h"
#include "sim/capture/slurm_jobs.h"
#include "sim/capture/slurm_output.h"

// One query covers so long a time, or less if the database refuses that much.
#define LONGEST_SLICE DAY
#define SHORTEST_SLICE (10 * MINUTE)

static int64_t date_now(void)
{
    return clock_now(CLOCK_REALTIME) / SECOND * SECOND;
}

// A job's name may hold any delimiter that its user could foresee.
static const char *random_delimiter(struct arena *arena)
{
    uint64_t bits;
    if (getentropy(&bits, sizeof bits) != 0)
        bits = mix64((uint64_t)clock_now(CLOCK_MONOTONIC));
    return arena_format(arena, "@%08" PRIx32 "@", (uint32_t)bits);
}

void capture_init(struct capture *capture, const struct capture_request *request)
{
    *capture = (struct capture){.request = *request, .moment = date_now()};
    capture->delimiter = random_delimiter(&capture->arena);
    slurm_runner_init(&capture->runner, request->timeout);
    for (enum slurm_export export = 0; export < SLURM_EXPORTS; export ++)
        capture->exports[export].records.fields = SLURM_EXPORT_COMMANDS[export].fields;
}

void capture_free(struct capture *capture)
{
    for (enum slurm_export export = 0; export < SLURM_EXPORTS; export ++)
        records_clear(&capture->exports[export].records);
    slurm_runner_free(&capture->runner);
    arena_free(&capture->arena);
}

const char *capture_setting(const struct capture *capture, enum slurm_export export,
                            const char *key)
{
    const struct records *settings = &capture->exports[export].records;
    return settings->list.count > 0 ? records_text(settings, 0, key) : "";
}

static const char *filled_in(struct capture *capture, const char *command, const char *gap,
                             const char *text)
{
    const char *place = strstr(command, gap);
    if (!place)
        return command;
    return arena_format(&capture->arena, "%.*s%s%s", (int)(place - command), command, text,
                        place + strlen(gap));
}

const char *capture_command(struct capture *capture, enum slurm_export export)
{
    const char *command = SLURM_EXPORT_COMMANDS[export].command;
    if (!strstr(command, "FROM"))
        return command;
    if (capture->request.from == NEVER)
        return NULL;
    if (export == SLURM_HISTORY)
        return filled_in(capture, command, "MARK", capture->delimiter);
    return filled_in(capture, command, "FROM", date_phrase(capture->request.from, NULL).text);
}

// Without the settings, anything is worth a try.
static bool site_has(const struct capture *capture, enum site_feature feature)
{
    if (!capture->exports[SLURM_SETTINGS].is_fetched)
        return true;

    const char *topology = capture_setting(capture, SLURM_SETTINGS, "TopologyPlugin");
    const char *storage = capture_setting(capture, SLURM_SETTINGS, "AccountingStorageType");
    const char *priority = capture_setting(capture, SLURM_SETTINGS, "PriorityType");
    switch (feature) {
    case WITH_TOPOLOGY:
        return strstr(topology, "tree") || strstr(topology, "block");
    case WITH_DATABASE:
        return strstr(storage, "slurmdbd");
    case WITH_FAIR_SHARE:
        return strstr(storage, "slurmdbd") && !strstr(priority, "basic");
    default:
        return true;
    }
}

static bool read_output(struct capture *capture, enum slurm_export export, const char *output,
                        struct error *error)
{
    const struct export_command *type = &SLURM_EXPORT_COMMANDS[export];
    struct records *records = &capture->exports[export].records;
    if (type->heading)
        output = strstr(output, type->heading);
    if (!output)
        return fail_environment(error, "did not show the %s", type->heading);

    switch (type->form) {
    case FORM_TABLE:
        return output_read_table(records, output,
                                 export == SLURM_HISTORY ? capture->delimiter : "|", error);
    case FORM_SETTINGS:
        output_read_settings(records, output);
        break;
    case FORM_RECORDS:
        output_read_records(records, output);
        break;
    case FORM_JOBS:
        output_read_jobs(records, output, &capture->exports[SLURM_NODES].records);
        break;
    }

    if (records->list.count > 0 || (type->when_empty && strstr(output, type->when_empty)))
        return true;
    return fail_environment(error, "printed nothing that Headroom can read");
}

static bool fetch(struct capture *capture, enum slurm_export export, const char *command,
                  struct error *error)
{
    char *output = slurm_runner_run(&capture->runner, command, error);
    bool ok = output && read_output(capture, export, output, error);
    free(output);
    return ok;
}

// slurmdbd has MaxQueryTimeRange, and a limit on the size of an answer.
static bool asked_for_too_much(const struct error *error)
{
    return strcasestr(error->text, "too wide") || strcasestr(error->text, "size limit");
}

static bool fetch_history(struct capture *capture, const char *command, struct progress *progress,
                          struct error *error)
{
    struct fetched_export *history = &capture->exports[SLURM_HISTORY];
    struct history_joiner joiner = {0};
    int64_t first = capture->request.from;
    int64_t last = capture->moment + SECOND; // sacct leaves out a job that comes at a period's end
    int64_t slice = LONGEST_SLICE;
    int64_t steps_done = 0;

    int64_t end = last;
    while (end > first) {
        int64_t start = max_i64(end - slice, first);
        struct phrase to = date_phrase(end, NULL);
        const char *query = filled_in(capture, command, "FROM", date_phrase(start, NULL).text);
        if (!fetch(capture, SLURM_HISTORY, filled_in(capture, query, "TO", to.text), error)) {
            slice = (end - start) / SECOND / 2 * SECOND;
            if (asked_for_too_much(error) && slice >= SHORTEST_SLICE)
                continue;
            break;
        }

        history_join_slice(&joiner, &history->records, to.text);
        history->is_fetched = true;
        end = start;

        int64_t steps = (last - end) / SECOND * STEPS_PER_RUN / ((last - first) / SECOND);
        progress_add(progress, steps - steps_done);
        steps_done = steps;
    }

    history_finish(&joiner, &history->records);
    capture->history_from = end;
    return end <= first;
}

void capture_fetch(struct capture *capture, enum slurm_export export, struct progress *progress)
{
    const char *command = capture_command(capture, export);
    if (!command || !site_has(capture, SLURM_EXPORT_COMMANDS[export].needs))
        return;

    struct fetched_export *fetched = &capture->exports[export];
    struct error error;
    bool ok;
    if (export == SLURM_HISTORY) {
        ok = fetch_history(capture, command, progress, &error);
    } else {
        ok = fetch(capture, export, command, &error);
        fetched->is_fetched = ok;
    }

    if (export == SLURM_QUEUE)
        capture->moment = date_now();
    if (!ok)
        fetched->failure = arena_format(&capture->arena, "%.*s %s", (int)strcspn(command, " "),
                                        command, error.text);
}

bool capture_has_file(const struct capture *capture, enum slurm_export export)
{
    const struct export_command *type = &SLURM_EXPORT_COMMANDS[export];
    const struct fetched_export *fetched = &capture->exports[export];
    return type->file && fetched->is_fetched &&
           (type->may_be_empty || fetched->records.list.count > 0);
}

// Whether an export is wholly missing, and for this reason.
static bool is_missing_for(const struct capture *capture, enum slurm_export export,
                           const char *failure)
{
    const struct fetched_export *fetched = &capture->exports[export];
    return !fetched->is_fetched && fetched->failure && strcmp(fetched->failure, failure) == 0;
}

// Gives one warning for all the exports that failed as this one did.
static void warn_of_failure(const struct capture *capture, const char *failure,
                            struct warnings *warnings)
{
    byte_array consequences = {0};
    for (enum slurm_export export = 0; export < SLURM_EXPORTS; export ++) {
        if (!is_missing_for(capture, export, failure))
            continue;
        bytes_put(&consequences, ". Without ");
        bytes_put(&consequences, SLURM_EXPORT_COMMANDS[export].meaning);
        bytes_put(&consequences, ", ");
        bytes_put(&consequences, SLURM_EXPORT_COMMANDS[export].consequence);
    }

    if (consequences.count > 0)
        warn(warnings, "%s%s", failure, consequences.items);
    array_free(&consequences);
}

static bool has_gpus(const struct records *nodes)
{
    for (size_t node = 0; node < nodes->list.count; node++)
        if (strstr(records_text(nodes, node, "Gres"), "gpu"))
            return true;
    return false;
}

static void warn_of_history(const struct capture *capture, struct warnings *warnings)
{
    const struct fetched_export *history = &capture->exports[SLURM_HISTORY];
    const char *consequence = SLURM_EXPORT_COMMANDS[SLURM_HISTORY].consequence;
    if (capture->request.from != NEVER && !site_has(capture, WITH_DATABASE))
        warn(warnings, "this site keeps no accounts or past jobs in slurmdbd, so %s", consequence);
    if (!history->is_fetched)
        return;

    if (history->failure)
        warn(warnings, "%s, so the history goes back only to %s UTC", history->failure,
             date_phrase(capture->history_from, NULL).text);
    if (history->records.list.count == 0) {
        warn(warnings, "sacct shows no job in the period, so %s; try a longer --since",
             consequence);
        return;
    }

    const char *counted = capture_setting(capture, SLURM_SETTINGS, "AccountingStorageTRES");
    if (*counted && !strstr(counted, "gres/gpu") &&
        has_gpus(&capture->exports[SLURM_NODES].records))
        warn(warnings, "slurm.conf lacks AccountingStorageTRES=gres/gpu, so the history does not "
                       "say which jobs had GPUs, and `run` needs --set workload.trace.gpus=N");
}

static bool has_any_file(const struct capture *capture)
{
    for (enum slurm_export export = 0; export < SLURM_EXPORTS; export ++)
        if (capture_has_file(capture, export))
            return true;
    return false;
}

bool capture_finish(struct capture *capture, struct warnings *warnings, struct error *error)
{
    if (!has_any_file(capture))
        return fail_environment(error,
                                "nothing could be captured: %s. Run this on a login node of the "
                                "Slurm site, where `sinfo` works; for Kubernetes, give --context",
                                capture->exports[SLURM_SETTINGS].failure);

    for (enum slurm_export export = 0; export < SLURM_EXPORTS; export ++) {
        const struct fetched_export *fetched = &capture->exports[export];
        const struct export_command *type = &SLURM_EXPORT_COMMANDS[export];
        bool is_empty = type->file && fetched->is_fetched && !capture_has_file(capture, export);
        if (fetched->failure)
            warn_of_failure(capture, fetched->failure, warnings);
        else if (is_empty && export != SLURM_HISTORY)
            warn(warnings, "Slurm shows this user none of %s, so %s", type->meaning,
                 type->consequence);
    }
    warn_of_history(capture, warnings);

    if (capture->exports[SLURM_JOB_IDS].is_fetched)
        false_jobs_drop(&capture->exports[SLURM_QUEUE].records,
                        &capture->exports[SLURM_JOB_IDS].records, warnings);
    private_data_assess(capture);

    const char *cluster = capture_setting(capture, SLURM_SETTINGS, "ClusterName");
    if (*cluster && capture_has_file(capture, SLURM_ASSOCIATIONS))
        hidden_associations_add(&capture->exports[SLURM_ASSOCIATIONS].records,
                                &capture->exports[SLURM_SHARES].records, cluster);
    return true;
}
