// The part of a sheet that is particular to one command. Each function sets the sheet's answer, and
// adds its facts and tables after the opening facts that every sheet has.
#pragma once

#include "base/io/json.h"
#include "cli/summary/sheet.h"

void sheet_add_run(struct sheet *sheet, const json_t *summary);
void sheet_add_show(struct sheet *sheet, const json_t *summary);
void sheet_add_sweep(struct sheet *sheet, const json_t *summary);
void sheet_add_plan(struct sheet *sheet, const json_t *summary);
void sheet_add_pack(struct sheet *sheet, const json_t *summary);
void sheet_add_explain(struct sheet *sheet, const json_t *summary);
void sheet_add_backtest(struct sheet *sheet, const json_t *summary);
void sheet_add_stress(struct sheet *sheet, const json_t *summary);

// The part of `explain` that is about the wait of one job.
void sheet_add_wait(struct sheet *sheet, const json_t *summary);

// The part of `stress` that is about a ramp.
void sheet_add_ramp(struct sheet *sheet, const json_t *summary);
