/* Runs structured IR as its definition reads, and as each back end does after ir_compile(). */
#pragma once
#include "compiler/passes/passes.h"
#include "harness/test.h"

enum { MACHINE_MAX_SUBGROUPS = 3, MACHINE_MAX_LANES = MACHINE_MAX_SUBGROUPS * ABI_LANES };

/* An empty function in an arena that the test owns. */
struct ir_builder machine_builder(struct test *t);

/* The reference: every lane of a workgroup goes in step, under a mask, through the function as it was built. */
void machine_run_reference(struct test *t, const struct ir_function *fn, void *arguments);

/* On the back end that SCORIA_TIER names. */
void machine_run_flat(struct test *t, const struct ir_flat *flat, void *arguments);

uint32_t machine_count(const struct ir_function *fn, enum ir_op op);
uint32_t machine_count_flat(const struct ir_flat *flat, enum ir_op op);
