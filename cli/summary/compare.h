// The sheet of `compare` for a scenario's options, and what its parts and its plots share. Below, a
// `comparison` is the command's whole summary, and an `option` one member of its `options`.
#pragma once

#include "base/io/json.h"
#include "cli/summary/sheet.h"

void sheet_add_compare(struct sheet *sheet, const json_t *comparison);

// The option of this name, or NULL. The name may be NULL.
const json_t *option_named(const json_t *comparison, const char *name);
const json_t *option_as_is(const json_t *comparison);

// The name under `best`, `runner_up` or `nearest`; NULL if there is none.
const char *chosen_name(const json_t *comparison, const char *key);

// The name at this place in `tied_with_best`; empty if there is none.
const char *tied_name(const json_t *comparison, size_t index);

bool is_as_is(const char *name);

// The option's name as a sentence has it: in quotes, or "the cluster as it is".
const char *option_words(struct sheet *sheet, const char *name);

// Whether the option is shown where there is room for only `count`, which is at least 3. Those that
// the decision names always are, and the others in their order.
bool option_is_among_first(const json_t *comparison, const char *wanted, size_t count);

bool comparison_states_goals(const json_t *comparison);

// Whether it rejects jobs or loses work, and is not good enough for that reason.
bool option_falls_short_by_losses(const json_t *option);

// The item of its `growth` at which it meets the goals for the last time; or NULL.
const json_t *option_last_good_moment(const json_t *option);

// Whether more work arrives than it can do, at the last moment at which it meets the goals.
bool option_ends_overloaded(const json_t *option);

// The yearly cost by which it is ranked: the mean over the horizon if it has one, or else today's.
double option_deciding_cost(const json_t *option);

// "3 years"; empty if today's cost decides.
const char *horizon_words(struct sheet *sheet, const json_t *comparison);

// Whether some option has more than 0 of a declared figure.
bool any_option_has(const json_t *comparison, const char *figure);

// The figures by which the options are judged, one by one, and then NULL: those of the goals on
// their runs, or else the mean turnaround.
const char *judged_figure(const json_t *comparison, size_t index);

// "p95 wait of partition gpu": a figure's label, as the title of a column or an axis.
const char *figure_title(struct arena *arena, const char *figure);

// "gpu, long and debug", for a list of texts.
const char *list_words(struct sheet *sheet, const json_t *texts);

// "2.4 years" or "over 10 years"; empty if nothing grows.
const char *lifespan_words(struct sheet *sheet, const json_t *option);

// "March 2029", for a day as a summary writes it; empty for any other text.
const char *month_words(struct sheet *sheet, const char *day);

// The parts of the sheet, each in a file of its own.
void add_compare_answer(struct sheet *sheet, const json_t *comparison);
void add_options_table(struct sheet *sheet, const json_t *comparison);
void add_options_details(struct sheet *sheet, const json_t *comparison);
void add_compare_cautions(struct sheet *sheet, const json_t *comparison);
void add_compare_assumptions(struct sheet *sheet, const json_t *comparison);
