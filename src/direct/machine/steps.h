/* From a list of instructions to bytes. Each step is linear in the list, and they come in this order. */
#pragma once
#include "direct/machine/assemble.h"

/* Drops what nothing needs, and lets stretches of the rest run one half of the lanes at a time. */
void direct_prune_and_order(struct direct_list *list);
/* Fills in the lives, the uses, and the labels' places. */
void direct_find_lives(struct direct_list *list);
/* Chooses the registers and assembles. The frame starts at this offset in the scratch; returns its size. */
uint32_t direct_allocate(const struct direct_list *list, struct direct_assembler *assembler, uint32_t frame_offset);
