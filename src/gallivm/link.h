/* A linker for the one-function objects that LLVM emits here. */
#pragma once
#include "gallivm/gallivm.h"

/* Fills the output's bytes, or returns false and fills its message. */
MUST_USE bool gallivm_link(const uint8_t *object, struct gallivm_output *output);

/* Fills the output's message, and returns false. */
PRINTF_LIKE(2) bool gallivm_fail(struct gallivm_output *output, const char *format, ...);
