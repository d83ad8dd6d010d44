// The part of the sheet of `show` that is about a site's folder, and about accounts, QOS, licences
// and reservations. Each function adds nothing if the summary has none of that.
#pragma once

#include "base/io/json.h"
#include "cli/summary/sheet.h"

void show_add_rule_facts(struct sheet *sheet, const json_t *summary);
void show_add_site_tables(struct sheet *sheet, const json_t *summary);
