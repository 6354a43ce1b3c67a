/* The compute stage. */
#pragma once
#include "compiler/lower/recipe.h"

/* It has no key, and its arguments are a struct abi_dispatch. */
extern const struct lower_recipe lower_compute_recipe;
