// What all runs of a script share, in whichever thread or copy of this process: its first failure,
// and how much it has printed.
//
// `explain`, `when` and `backtest` make many runs on the side, whose only result is a time. They
// ask this record afterwards, so that no answer rests on a run in which the script had failed.
#pragma once

#include "base/util/error.h"

struct script_record;

struct script_record *script_record_create(void);
void script_record_destroy(struct script_record *record);

void script_record_add_failure(struct script_record *record, const struct error *error);

// Fails with the recorded error, if there is one.
bool script_record_check(const struct script_record *record, struct error *error);

// Writes a line to the standard error, unless the script has printed too many.
void script_record_print(struct script_record *record, struct origin origin, const char *text);
