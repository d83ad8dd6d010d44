#include "cli/command.h"

#include "cli/terminal.h"

void call_print_warnings(struct call *call)
{
    while (call->warnings_printed < intern_count(&call->warnings.texts))
        terminal_paragraph(stderr,
                           "warning: ", intern_at(&call->warnings.texts, call->warnings_printed++));
}
