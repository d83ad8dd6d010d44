// Which pools were short of GPUs, from the `shortages` of `explain`.
#pragma once

#include "base/io/json.h"
#include "cli/summary/sheet.h"

// " More a100 GPUs (pool a) would help.", with the space before it; empty if none would.
const char *shortage_words(struct sheet *sheet, const json_t *summary);

// Where some pools were shorter than others: how short each was.
void facts_of_shortages(struct sheet *sheet, const json_t *summary);
