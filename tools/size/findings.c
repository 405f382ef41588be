#include "tools/size/findings.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

void kt_size_add_note(kt_size_findings *findings, const char *code, const char *format, ...)
{
    if (findings->note_count == KT_SIZE_MAX_NOTES)
        return;
    kt_size_note *note = &findings->notes[findings->note_count++];
    note->code = code;
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(note->text, sizeof note->text, format, arguments);
    va_end(arguments);
}

void kt_size_findings_clear(kt_size_findings *findings)
{
    free(findings->keys.records_in);
    findings->keys.records_in = NULL;
}
