// --junit FILE: a command's checks as the XML that CI servers show as test results. Each function
// does nothing if the option was not given.
#pragma once

#include "base/io/json.h"
#include "cli/command.h"
#include "cli/summary/sheet.h"

// Removes the file if it is an earlier report of Headroom's. Otherwise a command that fails before
// it has a result would leave that one to be read as its own.
void junit_remove_earlier(const struct call *call);

// Fails if the file could not be written, or holds something other than XML. It changes nothing.
bool junit_check(struct call *call);

// `sheet` is the summary's own. The call's `unmet` must be set.
bool junit_write(struct call *call, struct sheet *sheet, const json_t *summary);
