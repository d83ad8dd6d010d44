// Sets a sheet on standard output.
#pragma once

#include "cli/summary/sheet.h"

void print_sheet(const struct sheet *sheet);
