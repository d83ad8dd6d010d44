// Reads a table of sacctmgr or sshare by the titles in its header: as -P or -p prints it, in fixed
// width, or as a spreadsheet saves it.
#pragma once

#include "sim/scenario/site/site_reader.h"

struct table_layout {
    enum export_kind kind;
    struct names titles; // in lower case, without spaces; other columns are passed over
    size_t required;     // the table must have the first so many
    struct names usual;  // of a table of limits: those whose absence gets a warning, in any case
};

// Returns a list with a map for each row, from short title to cell, or NULL with an error. Empty
// cells are left out, and so are the rows of other clusters. A row of sshare also has the key
// `indent`, with the spaces before its account.
const struct doc *export_table_read(const struct site_reader *site, const char *path,
                                    const struct table_layout *layout, struct error *error);
