// Prints a sheet, the sentences and tables of a summary, as plain text.
#pragma once

#include "cli/summary/sheet.h"

// Prints to standard output. Sentences are wrapped only on a terminal.
void print_sheet(const struct sheet *sheet);
