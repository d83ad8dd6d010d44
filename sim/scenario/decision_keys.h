// The keys with which a scenario poses a decision. None of them changes a run: `title` and
// `currency` are for its report, and `growth` and `options` are for `compare`.
#pragma once

#include "base/io/doc.h"

enum { MAX_OPTIONS = 50 };

// What `compare` calls the scenario without any option.
#define AS_IS "as is"

// Each function reads the key's value, which is NULL if the key is left out.

// The text is borrowed from the value; NULL if there is none.
bool title_read(const struct doc *value, const char **title, struct error *error);
bool currency_read(const struct doc *value, const char **currency, struct error *error);

// Gives the share by which the work grows in a year, such as 0.3; 0 if there is no value.
bool growth_read(const struct doc *value, double *yearly_growth, struct error *error);

// Checks that the value maps names to maps of dotted keys. Whether those keys make sense shows only
// when an option is applied.
bool scenario_options_check(const struct doc *value, struct error *error);

// Returns the options with an absolute path for each file that they name; NULL for NULL.
const struct doc *scenario_options_to_save(const struct doc *options, struct arena *arena);
