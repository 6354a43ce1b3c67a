/* For tests of what happens where the system refuses, and of what one process leaves to the next. */
#pragma once
#include "harness/test.h"

/* From here on a system call fails if that argument has any of these bits. Skips the test where that cannot be done. */
void test_refuse_call(uint32_t call, uint32_t argument, uint32_t bits, uint32_t error);

/* Whether a line of this process's memory map has the text. */
bool test_has_mapped(const char *text);

/* Forks. The child gets true and has to exit; the parent gets false once the child has, and fails unless with 0. */
bool test_is_child(void);
