// `headroom stress --clean`, which removes the jobs that earlier runs have left on a head.
#include "cli/commands/stress.h"

#include <string.h>

#include "cli/commands/stress_screen.h"
#include "cli/terminal.h"

static void print_report(const char *run, const struct cleanup_report *report)
{
    printf("%s: stopped %s, and deleted %s", run, human_count((double)report->stopped, "job").text,
           human_number((double)report->deleted).text);

    if (report->live > 0)
        printf("; %s did not stop", human_number((double)report->live).text);
    if (*report->stop_error.text) {
        fputs(" (", stdout);
        terminal_put(stdout, report->stop_error.text);
        fputs(")", stdout);
    }
    if (report->undeleted > 0)
        printf("; %s could not be deleted", human_number((double)report->undeleted).text);
    if (report->pods > 0)
        printf("; %s did not go with the jobs", human_count((double)report->pods, "pod").text);
    if (report->unsure > 0)
        fputs("; the head did not tell whether it has more", stdout);
    if (!cleanup_is_incomplete(report))
        fputs("; none is left", stdout);
    fputc('\n', stdout);
}

static bool clean_runs(struct load_test *test, const struct phrase *runs, size_t count,
                       struct call *call)
{
    if (count == 0) {
        printf("No run of yours from this machine has left jobs at %s.\n", test->target.http.url);
        return true;
    }
    if (!load_test_connect(test, &call->error))
        return false;

    for (size_t index = 0; index < count; index++) {
        bool ok = load_test_clean_run(test, runs[index].text, &call->error);
        stress_clear_progress();
        if (!ok)
            return false;

        print_report(runs[index].text, &test->cleanup);
        if (cleanup_is_incomplete(&test->cleanup))
            call->unmet = true;

        call->signal = test->interruptions.first_signal;
        if (call->signal)
            break;
    }
    return true;
}

static bool clean_all_runs(struct load_test *test, struct call *call)
{
    struct leftover_runs leftovers = run_journal_find_leftovers(&test->target);
    if (leftovers.others > 0)
        warn(&call->warnings,
             "passed over %s with another --target, --api or --namespace, or still running",
             human_count((double)leftovers.others, "run").text);

    bool ok = clean_runs(test, leftovers.names.items, leftovers.names.count, call);
    array_free(&leftovers.names);
    return ok;
}

bool stress_clean(struct load_test *test, struct call *call)
{
    if (call->options.operands.count > 0)
        return fail(&call->error, "--clean takes no scenario");

    const char *wanted = option_value(&call->options, OPTION_CLEAN);
    if (strcmp(wanted, "all") == 0)
        return clean_all_runs(test, call);
    if (!run_name_is_valid(wanted))
        return fail(&call->error, "--clean: give `all`, or the name that a run printed as it "
                                  "began, such as headroom-k3v9x2mq7d");

    struct phrase run = phrase_of("%s", wanted);
    return clean_runs(test, &run, 1, call);
}
