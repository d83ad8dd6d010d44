#include "cli/command.h"

#include "cli/terminal.h"

void call_print_warnings(struct call *call)
{
    for (size_t index = 0; index < intern_count(&call->warnings.texts); index++)
        terminal_paragraph(stderr, "warning: ", intern_at(&call->warnings.texts, index));
    warnings_free(&call->warnings);
}
