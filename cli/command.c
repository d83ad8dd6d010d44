#include "cli/command.h"

#include "cli/terminal.h"

bool call_has_unprinted_warnings(const struct call *call)
{
    return call->warnings_printed < intern_count(&call->warnings.texts);
}

void call_print_warnings(struct call *call)
{
    while (call_has_unprinted_warnings(call)) {
        const char *warning = intern_at(&call->warnings.texts, call->warnings_printed);
        terminal_paragraph(stderr, "warning: ", warning);
        call->warnings_printed++;
    }
}
