// The order, backfill and cycle rules that this folder defines. policy.c gives them their names.
#pragma once

#include "scheduler/core/rules.h"

extern const struct order_rule ORDER_FIFO;
extern const struct order_rule ORDER_SJF;
extern const struct order_rule ORDER_PRIORITY;
extern const struct order_rule ORDER_FAIR_SHARE;
extern const struct order_rule ORDER_SLURM;
extern const struct order_rule ORDER_OWN;

extern const struct backfill_rule BACKFILL_NONE;
extern const struct backfill_rule BACKFILL_GREEDY;
extern const struct backfill_rule BACKFILL_EASY;
extern const struct backfill_rule BACKFILL_CONSERVATIVE;
extern const struct backfill_rule BACKFILL_WHOLE_NODE;

extern const struct cycle_rule CYCLE_INSTANT;
extern const struct cycle_rule CYCLE_SLURM;
