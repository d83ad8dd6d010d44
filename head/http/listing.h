// The list of jobs, as a JSON array of their records in order of submission.
#pragma once

#include "head/http/exchange.h"

// GET /api/jobs/, with the optional parameters status, prefix, after, offset and limit.
void listing_get(struct exchange *exchange);
