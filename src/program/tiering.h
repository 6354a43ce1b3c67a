/* When a routine or a piece gets better code, and the threads on which LLVM makes it. */
#pragma once
#include "program/worker.h"

/* Takes the step that is due, if any. Returns whether the routine can run; if not, the context has failed. */
MUST_USE bool program_advance(struct program_routine *routine, struct program_worker *worker);
/* After a timed call, which was chosen by these bits. */
void program_note_call(struct program_routine *routine, const struct program_worker *worker, uint64_t duration_ns,
                       uint32_t untimed_bits);
void program_note_interpreted(struct program_piece *piece, struct program_worker *worker, uint64_t instr_count);

/* For the compiler threads: the time that LLVM would take, how many times over the routine has run that long, and
 * whether that is enough to take a processor from the workers. */
uint64_t program_llvm_cost_ns(const struct program_routine *routine);
double program_urgency(const struct program_routine *routine);
bool program_is_overdue(const struct program_routine *routine);
void program_take_llvm_step(struct program_routine *routine, struct program_llvm_waiter *waiter);

void program_enqueue(struct program_routine *routine);
/* Takes the routines of a shader, or else one routine, out of the queue. The lock is held. */
void program_unqueue(struct program_store *store, const struct program_shader *shader,
                     const struct program_routine *routine);
void program_stop_compilers(struct program_store *store);
