// Puts the names and values of a summary into words, for sheets and for plots. A text that is
// returned lives in the arena or the sheet that is passed, or in the summary, or is a constant.
#pragma once

#include <time.h>

#include "base/metrics/figure.h"
#include "base/metrics/summary.h"
#include "base/util/arena.h"
#include "cli/summary/sheet.h"

// A row of a table that gives the words for a name in a summary.
struct wording {
    const char *name;
    const char *words;
};

// The words for `name` in a table of wordings, or NULL. Pass the table as NAMES(table).
const char *wording_find(struct names wordings, const char *name);

// Adds an item to a list, with the separator only if neither of them is empty.
const char *words_join(struct arena *arena, const char *list, const char *separator,
                       const char *item);

// Returns a copy of the words that starts with a capital, for a title. Users' names within the
// words keep their own case.
const char *capitalised(struct arena *arena, const char *words);

// As capitalised, unless the text opens with something other than a word, such as h100 or jobs.csv.
const char *as_opening(struct arena *arena, const char *text);

// Whether the summary has `true` under this dotted name.
bool flag_is_set(const json_t *summary, const char *name);
bool any_has_flag(const json_t *list, const char *name);

// Whether the summary has this text under this dotted name.
bool text_is(const json_t *summary, const char *name, const char *text);

// "€400,000", or "CHF 12.50" for a currency with no sign of its own; "-" for NAN. The currency may
// be empty or NULL.
struct phrase money_phrase(const char *currency, double amount);

// An amount in the sheet's currency.
const char *money_text(struct sheet *sheet, double amount);

// "1 Mar 2026", in UTC, for a time in seconds since 1970.
struct phrase day_phrase(time_t time);

// Whether a figure is an amount of money.
bool figure_is_money(const char *name);

// A value of any figure in that figure's unit, which for money is the currency.
struct phrase figure_value_phrase(const char *currency, const char *figure, double value);

// A declared figure in its unit, such as "1h05m"; "-" if it is absent or was not measured.
const char *figure_text(struct sheet *sheet, const json_t *summary, const char *name);

// A declared figure as a count of things, such as "28,481 jobs".
const char *count_text(struct sheet *sheet, const json_t *summary, const char *name,
                       const char *noun);

// As figure_text, for a name that comes from a user or a file and need not be declared.
struct phrase figure_phrase(const json_t *summary, const char *name);

// Half the width of a figure's confidence interval; NAN if it has none.
double half_width_of(const json_t *summary, const char *name);

// Half the width of a figure's confidence interval, in the figure's unit; "-" if it has none.
struct phrase half_width_phrase(const json_t *summary, const char *name);

// "at or under 30m", for an item of a summary's `goals`. The bound is as the user wrote it, but for
// the currency of money.
const char *bound_words(struct arena *arena, const char *currency, const json_t *goal);

// "the mean wait under 30m and the GPU use above 60%", for the goals of a summary.
const char *goals_words(struct arena *arena, const json_t *summary);

// Whether a summary measures jobs by their GPUs. Where no job wants any, it goes by their CPUs.
bool jobs_want_gpus(const json_t *summary);

// "gpu" where a summary's jobs want GPUs, and else "cpu".
const char *main_resource(const json_t *summary);

// "2-4 GPUs", for a class of size.
struct phrase size_words(const json_t *summary, const char *size_class);

// Whether a varied key has the form cluster.POOL.nodes.
bool key_counts_nodes(const char *key);

// "a100 nodes" for the key cluster.a100.nodes, and "backfill" for policy.backfill.
const char *key_words(struct arena *arena, const char *key);

// A text as it is, or a number with all its digits.
const char *value_words(struct arena *arena, const json_t *value);

// As value_words, but without the signs of YAML: "order sjf" for {order: sjf}.
const char *plain_value_words(struct arena *arena, const json_t *value);

// "8 a100 nodes, backfill none", for a point's `set` without the key `except`, which may be NULL.
const char *set_words(struct arena *arena, const json_t *set, const char *except);
