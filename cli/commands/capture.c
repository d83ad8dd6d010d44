// `headroom capture`: saves a Slurm site's configuration, queue and history as a site's folder.
// capture_kubernetes.c has the other half of the command.
#include <sys/stat.h>
#include <unistd.h>

#include "base/io/json.h"
#include "base/util/clock.h"
#include "base/util/date.h"
#include "cli/commands/capture_folder.h"
#include "cli/status_line.h"
#include "cli/terminal.h"
#include "sim/capture/login_node.h"
#include "sim/capture/saving.h"

#define DEFAULT_HISTORY (30 * DAY)
#define LONGEST_HISTORY (10 * YEAR)

// Reads --since, which is a duration or one of the site's dates.
static bool read_since(const char *since, struct capture_request *request, struct error *error)
{
    int64_t now = clock_now(CLOCK_REALTIME);
    const struct time_zone *zone = request->zone ? time_zone_find(request->zone) : NULL;

    int64_t length = DEFAULT_HISTORY;
    int64_t date;
    if (since && date_parse_in(since, DATE_ORDER_UNKNOWN, zone, &date) == DATE_READ)
        length = now - date;
    else if (since && !quantity_parse(QUANTITY_DURATION, since, &length, error))
        return fail(error,
                    "--since: '%.80s' is neither a duration like 30d nor a date like "
                    "2026-03-01",
                    since);
    else if (since && length > 0 && since[strspn(since, "0123456789")] == '\0')
        return fail(error, "--since: '%.80s' needs a unit, as in %.80sd", since, since);

    if (length < 0)
        return fail(error, "--since: %.80s is still to come; give a date in the past", since);
    if (length > LONGEST_HISTORY)
        return fail(error, "--since: %.80s is over ten years of history; ask for less", since);

    request->from = length == 0 ? NEVER : (now - length) / SECOND * SECOND;
    return true;
}

static bool read_request(struct call *call, struct capture_request *request)
{
    struct options *options = &call->options;
    *request = (struct capture_request){
        .anonymizes = option_given(options, OPTION_ANONYMIZE),
        .user = login_node_user(&options->arena),
        .is_root = geteuid() == 0,
        .zone = login_node_zone(&options->arena),
    };

    return capture_read_timeout(call, &request->timeout) &&
           read_since(option_value(options, OPTION_SINCE), request, &call->error);
}

static void list_commands(struct capture *capture)
{
    fputs("These read-only commands will run, as far as the site has what they ask for,\n"
          "with " SLURM_RUNNER_SETTINGS ":\n",
          stderr);
    for (enum slurm_export export = 0; export < SLURM_EXPORTS; export ++) {
        const char *command = capture_command(capture, export);
        if (command)
            fprintf(stderr, "  %s\n", command);
    }

    if (capture->request.from != NEVER)
        fprintf(stderr, "sacct runs once for each day since %s UTC, one at a time.\n",
                date_phrase(capture->request.from, NULL).text);
    fputs("\n", stderr);
}

static size_t count_of(const struct capture *capture, enum slurm_export export)
{
    const struct records *records = &capture->exports[export].records;
    if (SLURM_EXPORT_COMMANDS[export].form == FORM_SETTINGS)
        return records->values.count;
    return records->list.count;
}

static void fetch_with_progress(struct capture *capture, enum slurm_export export)
{
    const struct export_command *type = &SLURM_EXPORT_COMMANDS[export];
    struct phrase activity = phrase_of("Asking for %s", type->meaning);
    bool is_live = terminal_is_live(stderr);
    if (is_live)
        terminal_redraw(stderr, activity.text);

    struct status_line line;
    capture_fetch(capture, export, status_line_start(&line, activity.text, 1));
    status_line_stop(&line);
    if (is_live)
        terminal_redraw(stderr, "");

    const struct fetched_export *fetched = &capture->exports[export];
    if (type->file && fetched->is_fetched)
        fprintf(stderr, "  %-22s %s\n", type->file,
                human_count((double)count_of(capture, export), type->noun).text);
    else if (type->file && fetched->failure)
        fprintf(stderr, "  %-22s missing\n", type->file);
}

// A capture that cannot be simulated is worth saving, but not in place of one that can.
static bool check_is_no_loss(const struct capture *capture, const struct folder *folder,
                             struct error *error)
{
    if (capture_has_file(capture, SLURM_NODES) ||
        !folder_lists(folder, SLURM_EXPORT_COMMANDS[SLURM_NODES].file))
        return true;
    return fail_environment(error,
                            "Slurm did not show its nodes, so the earlier capture in %s is kept; "
                            "try again later, or name another folder",
                            folder_path(folder));
}

static void print_json(const struct capture *capture, const struct folder *folder,
                       const struct call *call)
{
    json_t *files = json_object();
    json_t *failures = json_object();
    for (enum slurm_export export = 0; export < SLURM_EXPORTS; export ++) {
        const char *file = SLURM_EXPORT_COMMANDS[export].file;
        if (capture_has_file(capture, export))
            json_put_number(files, file, (double)count_of(capture, export));
        if (file && capture->exports[export].failure)
            json_put(failures, file, json_of_text(capture->exports[export].failure));
    }
    capture_print_json(folder, files, failures, call);
}

static void print_next_steps(const struct capture *capture, const char *path, struct arena *arena)
{
    const char *remark = ". It has the names of users and jobs; --anonymize replaces them";
    if (capture->request.anonymizes)
        remark = ", with pseudonyms for users, accounts and jobs. Nodes, partitions and QOS keep "
                 "names in which none of those was found, so look through them before you share it";

    fputs("\n", stderr);
    terminal_paragraph(stdout, "", arena_format(arena, "Saved %s%s.", path, remark));
    if (!capture_has_file(capture, SLURM_NODES))
        return;

    if (capture_has_file(capture, SLURM_HISTORY))
        terminal_paragraph(stdout, "  ",
                           arena_format(arena, "headroom run %s    # replays the history", path));
    if (capture_has_file(capture, SLURM_QUEUE))
        terminal_paragraph(stdout, "  ",
                           arena_format(arena, "headroom when %s   # says when jobs start", path));
}

static bool capture_into(struct folder *folder, struct capture *capture, struct call *call)
{
    struct error *error = &call->error;
    list_commands(capture);
    for (enum slurm_export export = 0; export < SLURM_EXPORTS; export ++)
        fetch_with_progress(capture, export);

    if (!capture_finish(capture, &call->warnings, error))
        return false;
    if (!check_is_no_loss(capture, folder, error))
        return false;

    // What Slurm keeps from a site's other users, the folder must keep from them too.
    if (capture->is_private && !capture->request.anonymizes)
        umask(S_IRWXG | S_IRWXO);
    if (!capture_save(capture, folder, error) || !folder_commit(folder, error))
        return false;

    const char *path = folder_path(folder);
    capture_note_warn(&capture->note, path, &call->warnings);
    if (capture->request.anonymizes)
        capture_warn_of_added_files(folder, call);

    if (option_given(&call->options, OPTION_JSON))
        print_json(capture, folder, call);
    else
        print_next_steps(capture, path, &call->options.arena);
    return true;
}

static bool capture_slurm(struct call *call)
{
    struct capture_request request;
    if (!read_request(call, &request))
        return false;

    struct folder *folder = capture_folder_open(call);
    if (!folder)
        return false;

    struct capture capture;
    capture_init(&capture, &request);
    bool succeeded = capture_into(folder, &capture, call);
    capture_free(&capture);
    guarded_folder_close(folder);
    return succeeded;
}

static bool perform(struct call *call)
{
    const struct options *options = &call->options;
    if (option_given(options, OPTION_CONTEXT) || option_given(options, OPTION_KUBECONFIG) ||
        option_given(options, OPTION_NAMESPACE))
        return capture_kubernetes(call);
    return capture_slurm(call);
}

const struct command CAPTURE_COMMAND = {
    .name = "capture",
    .operands = "DIR",
    .min_operands = 1,
    .max_operands = 1,
    .options = TAKES(SINCE) | TAKES(CONTEXT) | TAKES(KUBECONFIG) | TAKES(NAMESPACE) |
               TAKES(ANONYMIZE) | TAKES(COMMAND_TIMEOUT) | TAKES(JSON),
    .summary = "Save a Slurm site or a Kubernetes cluster as a folder",
    .details = "For Slurm, run it on a login node, as any user. For Kubernetes, name kubectl's\n"
               "--context. It runs only read-only commands, and lists them first. It saves no\n"
               "job's environment, script, command or comment. DIR must be new, or empty, or an\n"
               "earlier capture, which is replaced.\n",
    .examples = "  headroom capture site\n"
                "  headroom capture site --since 0\n"
                "  headroom capture to-share --since 90d --anonymize\n"
                "  headroom capture cluster --context production\n",
    .perform = perform,
};
