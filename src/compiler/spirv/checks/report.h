/* Code that reports to the user, and the source lines that it names. */
#pragma once
#include "compiler/spirv/parser.h"

void spirv_emit_printf(struct spirv_parser *p, uint32_t instruction);
void spirv_note_line(struct spirv_parser *p);
void spirv_note_debug_info(struct spirv_parser *p, uint32_t instruction);
/* A text of the application's, shortened and made safe to stand in a report's format. */
const char *spirv_quote(struct spirv_parser *p, const char *text);
/* Where the condition holds. `format` is expanded now, and once more at run time with `values`, which end with NULL. */
#define SPIRV_VALUES(...) ((struct ir_value *[]){__VA_ARGS__, NULL})
PRINTF_LIKE(4)
void spirv_report_fault(struct spirv_parser *p, struct ir_value *condition, struct ir_value *const *values,
                        const char *format, ...);
