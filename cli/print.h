// Sets a sheet on standard output.
#pragma once

#include "views/sheet.h"

void print_sheet(const struct sheet *sheet);
