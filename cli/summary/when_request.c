// The sheet of `when --request`: when a new job would start, and the other ways to ask for it.
#include "cli/summary/when.h"

#include <math.h>

#include "cli/summary/words.h"

enum { MAX_ALTERNATIVES_SHOWN = 8 };

static const char *user_words(struct sheet *sheet, const json_t *summary)
{
    const char *user = json_text(summary, "user");
    if (!*user)
        return "a new user, with no past use and no other jobs (--user names a real one)";
    if (text_is(summary, "user_from", "login"))
        return sheet_format(sheet, "%s (you; --user names another)", user);
    if (text_is(summary, "user_from", "capture"))
        return sheet_format(sheet, "%s (who captured the site; --user names another)", user);
    return user;
}

static void add_submitter_fact(struct sheet *sheet, const json_t *summary, const json_t *request)
{
    static const struct wording TERMS[] = {
        {"account", .words = "account"},
        {"qos", .words = "QOS"},
        {"partition", .words = "partition"},
    };
    const char *text = user_words(sheet, summary);
    for (size_t index = 0; index < LENGTH(TERMS); index++) {
        const char *name = json_text(request, TERMS[index].name);
        if (*name)
            text = sheet_format(sheet, "%s, %s %s", text, TERMS[index].words, name);
    }
    sheet_fact(sheet, "For", text);
}

static void add_request_facts(struct sheet *sheet, const json_t *summary, const json_t *request)
{
    sheet_verbatim(sheet, "Request", json_text(request, "request"));
    add_submitter_fact(sheet, summary, request);
    if (text_is(request, "reason", "rejected"))
        return;

    double limit = json_number_at(request, "limit");
    if (isnan(limit) && !flag_is_set(request, "is_for_sbatch"))
        sheet_fact(sheet, "Time limit", "none");
    else if (isnan(limit))
        sheet_fact(sheet, "Time limit",
                   "none, so backfill can hardly start it early; give one with --time");
    else
        sheet_fact(sheet, "Time limit", sheet_format(sheet, "%s", human_duration(limit).text));

    double jobs = json_number_at(request, "jobs");
    if (jobs > 1)
        sheet_fact(sheet, "Array",
                   sheet_format(sheet, "%s; the starts here are those of the first",
                                human_count(jobs, "task").text));
    if (!starts_at_once(request))
        add_awaited_fact(sheet, request);
}

static const char *no_sooner_words(struct sheet *sheet, const json_t *request)
{
    const char *list = "";
    size_t index;
    const json_t *change;
    json_array_foreach (json_object_get(request, "no_sooner"), index, change)
        list = words_join(&sheet->arena, list, "; ", json_string_value(change));
    return list;
}

static void add_search_facts(struct sheet *sheet, const json_t *request)
{
    const char *no_sooner = no_sooner_words(sheet, request);
    if (*no_sooner)
        sheet_fact(sheet, "No sooner", no_sooner);

    if (flag_is_set(request, "limits_cut_short"))
        sheet_fact(sheet, "Not tried",
                   "every limit, as the queue is long; a longer one than these may do as well");

    size_t index;
    const json_t *name;
    const char *closed = "";
    json_array_foreach (json_object_get(request, "for_other_groups"), index, name)
        closed = words_join(&sheet->arena, closed, ", ", json_string_value(name));
    if (*closed)
        sheet_fact(sheet, "Not tried",
                   sheet_format(
                       sheet, "partitions for Unix groups that the user is not known to be in: %s",
                       closed));

    double untried = json_number_at(request, "untried");
    if (untried > 0)
        sheet_fact(sheet, "Not tried",
                   sheet_format(sheet, "%s in further partitions or with further types of GPU",
                                human_count(untried, "way").text));
}

static void add_alternatives(struct sheet *sheet, const json_t *request)
{
    const json_t *alternatives = json_object_get(request, "alternatives");
    size_t count = json_array_size(alternatives);
    for (size_t index = 0; index < count && index < MAX_ALTERNATIVES_SHOWN; index++) {
        const json_t *way = json_array_get(alternatives, index);
        sheet_gap(sheet);
        sheet_fact(sheet, sheet_format(sheet, "Sooner %zu", index + 1),
                   sheet_format(sheet, "with %s, it starts by limits %s", json_text(way, "change"),
                                start_words(sheet, way)));
        sheet_verbatim(sheet, "", json_text(way, "request"));
    }

    sheet_gap(sheet);
    if (count > MAX_ALTERNATIVES_SHOWN)
        sheet_fact(sheet, "More",
                   sheet_format(
                       sheet, "--json has %s",
                       human_count((double)(count - MAX_ALTERNATIVES_SHOWN), "further way").text));
    if (count > 0 && *json_text(request, "script"))
        sheet_fact(
            sheet, "Script",
            "put these options in the place of its own. On the command line they cannot take "
            "back an #SBATCH line that they leave out");
    add_search_facts(sheet, request);
}

static const char *request_answer(struct sheet *sheet, const json_t *request)
{
    if (text_is(request, "reason", "rejected"))
        return sheet_format(sheet, "It can never run: %s.", json_text(request, "obstacle"));
    if (isnan(start_of(request)))
        return sheet_format(sheet, "No start can be given: %s.", json_text(request, "no_start"));
    return sheet_format(sheet, "By limits, it would start %s.", start_words(sheet, request));
}

static const char *best_way_sentence(struct sheet *sheet, const json_t *request)
{
    const json_t *best = json_array_get(json_object_get(request, "alternatives"), 0);
    if (best)
        return sheet_format(sheet, "With %s, it would start %s.", json_text(best, "change"),
                            start_words(sheet, best));
    if (starts_at_once(request) || isnan(start_of(request)) ||
        !flag_is_set(request, "is_for_sbatch"))
        return "";
    return "No other way to ask that was tried starts a minute sooner.";
}

void sheet_add_when_request(struct sheet *sheet, const json_t *summary)
{
    const json_t *request = json_object_get(summary, "request");
    sheet->answer = request_answer(sheet, request);
    add_request_facts(sheet, summary, request);

    // The other ways' starts are by limits too, so they come before the likely one in the answer.
    sheet_explain(sheet, best_way_sentence(sheet, request));
    add_likely_start(sheet, summary, request);
    if (!starts_at_once(request))
        add_alternatives(sheet, request);
}
