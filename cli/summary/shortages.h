// Says which GPUs the cluster was short of, from the `shortages` in the summary of `explain`.
#pragma once

#include "base/io/json.h"
#include "cli/summary/sheet.h"

// "More a100 GPUs (pool a) would help."; empty if none would. It lives as long as the sheet.
const char *shortage_words(struct sheet *sheet, const json_t *summary);

// Adds a fact on how short each pool was, unless any further GPU would help as much as any other.
void add_shortage_facts(struct sheet *sheet, const json_t *summary);
