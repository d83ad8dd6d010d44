// The part of a stress test's sheet that is about the stages of jobs which run as pods.
#pragma once

#include "base/io/json.h"
#include "cli/summary/sheet.h"

// Each does nothing if the figures have no stages.
void add_stages_table(struct sheet *sheet, const json_t *summary);
void explain_slowest_stage(struct sheet *sheet, const json_t *figures);

// "the Job controller fell behind in creating pods"; NULL if the stage is no part's work.
const char *stage_backlog_words(const char *name);
