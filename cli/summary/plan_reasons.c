// Below, `trial` is what a summary has under `restrictions`: how one point did without them.
#include "cli/summary/plan_reasons.h"

#include <string.h>

#include "cli/summary/words.h"

// "limits, licences and reservations".
static const char *lifted_words(struct sheet *sheet, const json_t *trial)
{
    const json_t *names = json_object_get(trial, "lifted");
    const char *text = "";
    for (size_t index = 0; index < json_array_size(names); index++) {
        const char *separator = index + 1 == json_array_size(names) ? " and " : ", ";
        const char *name = value_words(&sheet->arena, json_array_get(names, index));
        text = words_join(&sheet->arena, text, separator, name);
    }
    return text;
}

static struct phrase value_phrase(const struct sheet *sheet, const json_t *verdict)
{
    return figure_value_phrase(sheet->currency, json_text(verdict, "figure"),
                               figure_in(verdict, "goals[]", "value"));
}

// "the mean wait would be 3s instead of 2m", for each goal that is missed with the restrictions.
static const char *effect_words(struct sheet *sheet, const json_t *trial)
{
    const char *text = "";
    size_t index;
    const json_t *with;
    json_array_foreach (json_find(trial, "with.goals"), index, with) {
        if (flag_is_set(with, "met"))
            continue;

        const json_t *without = json_array_get(json_find(trial, "without.goals"), index);
        const char *label = figure_label(&sheet->arena, json_text(with, "figure"));
        const char *effect =
            sheet_format(sheet, "the %s would be %s instead of %s", label,
                         value_phrase(sheet, without).text, value_phrase(sheet, with).text);
        if (json_equal(with, without))
            effect = sheet_format(sheet, "the %s would still be %s", label,
                                  value_phrase(sheet, with).text);
        text = words_join(&sheet->arena, text, ", and ", effect);
    }

    if (flag_is_set(trial, "with.loses_work") && !flag_is_set(trial, "without.loses_work"))
        text = words_join(&sheet->arena, text, ", and ", "99% of the work would be done");
    return text;
}

// "with 64 a100 nodes but without them, the mean wait would be 3s instead of 2m".
static const char *trial_words(struct sheet *sheet, const json_t *trial)
{
    return sheet_format(sheet, "with %s but without them, %s",
                        set_words(&sheet->arena, json_object_get(trial, "set"), NULL),
                        effect_words(sheet, trial));
}

// " --set cluster.a100.nodes=64", for the top of the range.
static const char *top_options(struct sheet *sheet, const json_t *plan)
{
    const char *text = "";
    const char *key;
    const json_t *value;
    json_object_foreach (json_find(plan, "no_answer.top"), key, value) {
        const char *words = value_words(&sheet->arena, value);
        const char *quote = strpbrk(words, " {[") ? "'" : "";
        text = sheet_format(sheet, "%s --set %s=%s%s%s", text, key, quote, words, quote);
    }
    return text;
}

const char *missed_goals_advice(struct sheet *sheet, const json_t *plan)
{
    const json_t *trial = json_find(plan, "no_answer.restrictions");
    if (flag_is_set(trial, "are_to_blame"))
        return sheet_format(sheet,
                            "The %s hold the jobs back: %s. `explain%s --job ID` names the one "
                            "that held a job; begin with `--job longest`.",
                            lifted_words(sheet, trial), trial_words(sheet, trial),
                            top_options(sheet, plan));

    const char *advice = "Widen the range, or ease the goals.";
    const json_t *same_from = json_find(plan, "no_answer.same_from");
    if (json_is_object(same_from))
        advice = sheet_format(
            sheet,
            "The result is the same with %s as with more, so a wider range is unlikely to "
            "help. `explain%s --job longest` says what a job waits for.",
            set_words(&sheet->arena, same_from, NULL), top_options(sheet, plan));

    if (!json_is_object(trial))
        return advice;
    return sheet_format(sheet, "%s It would not be enough to lift the %s: %s.", advice,
                        lifted_words(sheet, trial), trial_words(sheet, trial));
}

const char *lost_work_advice(struct sheet *sheet, const json_t *plan)
{
    const json_t *trial = json_find(plan, "no_answer.restrictions");
    if (!flag_is_set(trial, "with.loses_work") || flag_is_set(trial, "without.loses_work"))
        return "To see why, `run` that setting. Widen the range, or allow the loss with a goal on "
               "lost_work.total.";

    return sheet_format(sheet,
                        "The %s are the reason: %s. `run%s` names them. Ease them, or allow the "
                        "loss with a goal on lost_work.total.",
                        lifted_words(sheet, trial), trial_words(sheet, trial),
                        top_options(sheet, plan));
}

void add_growth_restrictions_fact(struct sheet *sheet, const json_t *plan)
{
    const json_t *trial = json_find(plan, "answer.growth_restrictions");
    if (!flag_is_set(trial, "are_to_blame"))
        return;

    const char *top = set_words(&sheet->arena, json_object_get(trial, "set"), NULL);
    sheet_fact(sheet, "",
               sheet_format(sheet, "the %s set that bound: there is no more room with %s",
                            lifted_words(sheet, trial), top));
}
