#include "cli/commands/stress.h"

#include <string.h>

#include "cli/commands/stress_screen.h"
#include "cli/terminal.h"

static bool clean_run(struct campaign *campaign, const char *run, struct call *call)
{
    bool tried = campaign_clean(campaign, run, &call->error);
    screen_clear();
    if (!tried)
        return false;
    struct remains remains = campaign->remains;
    printf("%s: stopped %s, and deleted %s", run, human_count((double)remains.stopped, "job").text,
           human_number((double)remains.deleted).text);
    if (remains.live > 0)
        printf("; %s did not stop", human_number((double)remains.live).text);
    if (*remains.stop_error.text) {
        fputs(" (", stdout);
        terminal_put(stdout, remains.stop_error.text);
        fputs(")", stdout);
    }
    if (remains.ended > 0)
        printf("; %s could not be deleted", human_number((double)remains.ended).text);
    puts(remains.unsure > 0     ? "; the head did not tell whether it has more"
         : remains_any(remains) ? ""
                                : "; none is left");
    call->unmet |= remains_any(remains);
    call->signal = campaign->interruptions.first_signal;
    return true;
}

bool stress_clean(struct campaign *campaign, struct call *call)
{
    const char *wanted = option_value(&call->options, OPTION_CLEAN);
    bool wants_all = strcmp(wanted, "all") == 0;
    if (call->options.operands.count > 0)
        return fail(&call->error, "--clean takes no scenario");
    if (!wants_all && !run_name_is_sound(wanted))
        return fail(&call->error, "--clean: give `all`, or the name that a run printed as it "
                                  "began, such as headroom-k3v9x2mq7d");
    size_t others = 0;
    run_array runs = wants_all ? run_journals_left(&campaign->target, &others) : (run_array){0};
    if (!wants_all)
        array_push(&runs, phrase_of("%s", wanted));
    if (runs.count == 0)
        printf("No run of yours from this machine has left jobs at %s.\n",
               campaign->target.access.url);
    if (others > 0)
        warn(&call->warnings, "passed over %s with another --target or --api, or still running",
             human_count((double)others, "run").text);
    bool done = runs.count == 0 || campaign_connect(campaign, &call->error);
    for (size_t index = 0; done && index < runs.count && !call->signal; index++)
        done = clean_run(campaign, runs.items[index].text, call);
    array_free(&runs);
    return done;
}
