// The first failure of a script, in whichever thread or copy of this process it happened.
//
// `explain`, `when` and `backtest` make many runs on the side, whose only result is a time. They
// ask this record afterwards, so that no answer rests on a run in which the script had failed.
#pragma once

#include "base/util/error.h"

struct failure_record;

struct failure_record *failure_record_create(void);
void failure_record_destroy(struct failure_record *record);

void failure_record_add(struct failure_record *record, const struct error *error);

// Fails with the recorded error, if there is one.
bool failure_record_check(const struct failure_record *record, struct error *error);
