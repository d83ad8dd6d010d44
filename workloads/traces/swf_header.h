// The header of an SWF log, whose lines are like "; MaxProcs: 100".
#pragma once

#include "base/io/text.h"

// Where the value begins in a header line with this key; NULL if the line has another key.
const char *swf_header_value(const char *line, const char *key);

// The date of the log's time 0, as the site's own clocks showed it; 0 if the header does not say.
int64_t swf_header_date(const struct text *text);
