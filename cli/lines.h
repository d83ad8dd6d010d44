// Lines that several commands print, each a label and a sentence made from a summary.
#pragma once

#include "base/format.h"
#include "files/json.h"
#include "sim/load.h"

void line_print(const char *label, const char *format, ...) __attribute__((format(printf, 2, 3)));

// "GPUs 87%, CPUs 40%", from the shares under `key`.
struct phrase shares_phrase(const json_t *summary, const char *key);

void line_cluster(const json_t *summary);
void line_policy(const json_t *summary);
void line_load(const json_t *summary, const struct load *load);
void line_goals(const json_t *summary);
