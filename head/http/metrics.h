// The head's gauges and counters, in Prometheus's text format.
#pragma once

#include "head/http/exchange.h"

// GET /metrics
void metrics_get(struct exchange *exchange);
