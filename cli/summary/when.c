#include "cli/summary/when.h"

#include <math.h>
#include <string.h>
#include <time.h>

#include "base/util/date.h"
#include "base/util/strings.h"
#include "base/util/units.h"
#include "cli/summary/words.h"

enum {
    LOCAL_DATE_LENGTH = sizeof "2026-03-31T14:05:00" - 1,
    DAY_LENGTH = sizeof "2026-03-31" - 1,
    AT_ONCE_SECONDS = 35, // Slurm's backfill runs twice a minute by default
};

// A summary's date is in local time, which its offset follows.
static struct tm local_time_of(const char *date)
{
    int64_t time = 0;
    date_parse(phrase_of("%.*s", LOCAL_DATE_LENGTH, date).text, DATE_ORDER_UNKNOWN, &time);

    time_t seconds = time / SECOND;
    struct tm local = {0};
    gmtime_r(&seconds, &local);
    return local;
}

const char *clock_words(struct sheet *sheet, const char *date)
{
    if (!*date)
        return "-";

    struct tm local = local_time_of(date);
    struct phrase words;
    strftime(words.text, sizeof words.text, "%a %d %b %H:%M", &local);
    return sheet_format(sheet, "%s", words.text);
}

double start_of(const json_t *row)
{
    return json_number_at(row, "start");
}

bool starts_at_once(const json_t *row)
{
    return start_of(row) <= AT_ONCE_SECONDS;
}

const char *start_words(struct sheet *sheet, const json_t *row)
{
    if (starts_at_once(row))
        return "at once";
    return sheet_format(sheet, "on %s, in %s", clock_words(sheet, json_text(row, "start_at")),
                        human_duration(start_of(row)).text);
}

const char *likely_words(struct sheet *sheet, const json_t *row)
{
    const char *early = json_text(row, "likely.early_at");
    const char *late = json_text(row, "likely.late_at");
    if (!*early)
        return "";

    const char *caution = flag_is_set(row, "likely.is_corrected") ? "" : ", roughly";
    if (!*late)
        return sheet_format(sheet, "%s or later%s", clock_words(sheet, early), caution);

    const char *end = clock_words(sheet, late);
    if (strncmp(early, late, DAY_LENGTH) == 0)
        end = strrchr(end, ' ') + 1;
    return sheet_format(sheet, "%s to %s%s", clock_words(sheet, early), end, caution);
}

const char *reason_words(const char *reason, bool wants_gpus)
{
    static const struct wording REASONS[] = {
        {"queue", .words = "its turn"},
        {"fragmented", .words = "room on the same nodes"},
        {"cpu", .words = "free CPUs"},
        {"memory", .words = "free memory"},
        {"gpu_memory", .words = "free GPU memory"},
        {"resources", .words = "a generic resource"},
        {"quota", .words = "a throttle or quota"},
        {"limit", .words = "room under a limit"},
        {"licence", .words = "a licence"},
        {"reservation", .words = "a reservation"},
        {"dependency", .words = "a dependency or begin time"},
        {"boot", .words = "nodes to boot"},
        {"down", .words = "nodes that are down or drained"},
        {"held", .words = "its release"},
        {"head", .words = "the controller"},
        {"rejected", .words = "nothing: it cannot run"},
    };
    if (strcmp(reason, "full") == 0)
        return wants_gpus ? "free GPUs" : "free CPUs";

    const char *words = wording_find(NAMES(REASONS), reason);
    return words ? words : reason;
}

const char *awaited_words(struct sheet *sheet, const char *reason, const char *obstacle,
                          const json_t *row)
{
    if (!*obstacle)
        return reason_words(reason, json_number_at(row, "gpus") > 0);
    if (strcmp(reason, "limit") == 0 || strcmp(reason, "licence") == 0)
        return sheet_format(sheet, "room under %s", obstacle);
    if (starts_with(obstacle, "the reservation"))
        return sheet_format(sheet, "the end of %s, which by its time limit it would run into",
                            obstacle);
    return obstacle;
}

void add_awaited_fact(struct sheet *sheet, const json_t *row)
{
    const char *reason = json_text(row, "reason");
    if (*reason && strcmp(reason, "rejected") != 0)
        sheet_fact(sheet, "Waits now for",
                   awaited_words(sheet, reason, json_text(row, "obstacle"), row));
}

static const char *coverage_words(struct sheet *sheet, const json_t *summary, const json_t *row)
{
    if (!flag_is_set(row, "likely.is_corrected"))
        return "The history has too few like waits to correct it by, and real starts often miss "
               "such a range";
    return sheet_format(sheet, "Such a range is meant to hold %s of real starts",
                        human_percent(json_number_at(summary, "prediction.coverage")).text);
}

void add_likely_start(struct sheet *sheet, const json_t *summary, const json_t *row)
{
    const char *range = likely_words(sheet, row);
    if (!*range)
        return;

    const char *text = sheet_format(sheet, "%s, with its median on %s. %s", range,
                                    clock_words(sheet, json_text(row, "likely.median_at")),
                                    coverage_words(sheet, summary, row));
    sheet_fact(sheet, "Likely start", text);

    bool is_at_once = json_number_at(row, "likely.late") <= AT_ONCE_SECONDS;
    bool has_other_ways = json_array_size(json_object_get(row, "alternatives")) > 0;
    if (!is_at_once)
        sheet_explain(sheet, sheet_format(sheet, "By the site's history, the likely start%s is %s.",
                                          has_other_ways ? " as first asked for" : "", range));
}

static void add_snapshot_fact(struct sheet *sheet, const json_t *summary)
{
    size_t running = 0;
    size_t index;
    const json_t *row;
    const json_t *rows = json_object_get(summary, "jobs");
    json_array_foreach (rows, index, row)
        running += text_is(row, "state", "running");

    const char *now = json_text(summary, "now");
    const char *moment = sheet_format(sheet, "%s %.4s", clock_words(sheet, now), now);
    if (strlen(now) > LOCAL_DATE_LENGTH)
        moment = sheet_format(sheet, "%s (UTC%s)", moment, now + LOCAL_DATE_LENGTH);

    const char *text = sheet_format(sheet, "%s, with %s running and %s waiting", moment,
                                    human_count((double)running, "job").text,
                                    human_number((double)(json_array_size(rows) - running)).text);
    sheet_fact(sheet, "Snapshot", text);
}

static void add_assumptions(struct sheet *sheet, const json_t *summary)
{
    sheet_gap(sheet);
    sheet_fact(sheet, "By limits",
               "every job runs to its time limit, and no other is submitted. Jobs that end early "
               "bring a start forward; later jobs of higher priority put it back");

    double resolution = json_number_at(summary, "resolution");
    if (resolution > 0)
        sheet_fact(
            sheet, "Long queue",
            sheet_format(sheet,
                         "to answer quickly, backfill is simulated less often further ahead, "
                         "at intervals of up to %s of the wait, or a few minutes",
                         human_percent(resolution).text));

    const char *basis = json_text(summary, "prediction.basis");
    if (*basis)
        sheet_fact(sheet, "History", basis);
}

void sheet_add_when(struct sheet *sheet, const json_t *summary)
{
    add_snapshot_fact(sheet, summary);
    if (json_object_get(summary, "request"))
        sheet_add_when_request(sheet, summary);
    else if (json_object_get(summary, "job"))
        sheet_add_when_job(sheet, summary);
    else
        sheet_add_when_queue(sheet, summary);
    add_assumptions(sheet, summary);

    if (flag_is_set(summary, "queue_is_hidden"))
        sheet_explain(sheet, "But the site hides other users' jobs (PrivateData), and those are "
                             "not counted here, so a real start may be much later.");
}
