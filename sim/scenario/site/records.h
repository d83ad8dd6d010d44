// Reads the records that `scontrol show` prints, with -o or without. Each is a run of Key=Value
// words. Nothing is quoted, so a word without a key is taken to go on with the value before it.
#pragma once

#include "base/io/doc.h"
#include "base/io/text.h"

// Returns a list with a map of texts for each record. A record begins with a line that begins with
// `first_key`, such as "NodeName". Keys whose value is empty, (null) or N/A are left out, and of a
// repeated key the first is kept. The list lives in `arena`, and borrows the text's path.
const struct doc *scontrol_records(const struct text *text, const char *first_key,
                                   struct arena *arena);

// The same for `scontrol show node`, or for the JSON of sinfo; NULL with an error.
const struct doc *node_records(const struct text *text, struct arena *arena, struct error *error);

// What a node's State, such as MIXED+DRAIN, is as the `state` of a node event; NULL if the node
// takes jobs.
const char *node_state_event(const char *state);
