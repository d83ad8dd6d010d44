// Reads the nodes from JSON, as the records that `scontrol show node` would have printed.
//
// `sinfo --json` of Slurm 22.05, and `scontrol --json show node` of later releases, have an item
// for each node. The later `sinfo --json` has one for each group of like nodes in each partition.
#pragma once

#include "base/io/doc.h"
#include "base/io/text.h"

enum { NODE_JSON_MAX_DETAIL = 1 };

// The start of the text is enough.
bool node_json_recognise(const struct text *text);

// 1 for an item for each node, and 0 for groups, which leave out the nodes that are in no
// partition.
int node_json_detail(const struct text *text);

// As scontrol_records; NULL with an error.
const struct doc *node_json_records(const struct text *text, struct arena *arena,
                                    struct error *error);
