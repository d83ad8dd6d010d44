// What a comparison or a plan assumes of a pool. Below, a `pool` is an item of `hardware`.
#pragma once

#include "base/io/json.h"
#include "cli/summary/sheet.h"

double hardware_figure(const json_t *pool, const char *name);

bool pool_scales(const json_t *pool);

// "assumed speed 2.5 (1.5 for notebooks)".
const char *node_speed_words(struct sheet *sheet, const json_t *pool);

// "€200,000 each over 5 years, and €3 an hour"; or empty.
const char *node_price_words(struct sheet *sheet, const json_t *pool);
