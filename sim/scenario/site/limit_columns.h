// The columns of limits that the tables of QOS and of associations have.
#pragma once

#include "scheduler/accounts.h"
#include "sim/scenario/site/tables.h"

// Reads the folder's table of this layout, with any columns of limits too. See export_table_read.
const struct doc *limit_table_read(const struct site_reader *site, struct table_layout layout,
                                   struct error *error);

// Adds the limits of a row of such a table to `*map`, under the keys that a scenario has for them.
bool limit_columns_put(const struct site_reader *site, const struct doc **map,
                       const struct doc *row, enum export_kind kind, struct error *error);

// Sets `key` in `*map` to the duration in a column of the row, if the row has one there.
bool duration_column_put(const struct site_reader *site, const struct doc **map, const char *key,
                         const struct doc *cell, enum export_kind kind, struct error *error);

// Whether the limits of this scope are on an amount times minutes.
static inline bool limit_scope_counts_minutes(enum limit_scope scope)
{
    return scope == LIMIT_GROUP_MINUTES || scope == LIMIT_JOB_MINUTES ||
           scope == LIMIT_ACCOUNT_MINUTES || scope == LIMIT_USER_MINUTES;
}
