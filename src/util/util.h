/* util: what every room needs and no room owns. */
#pragma once
#include "util/arena.h"
#include "util/base.h"
#include "util/cpu.h"
#include "util/hash.h"
#include "util/holes.h"
#include "util/log.h"
#include "util/options.h"
#include "util/order.h"
#include "util/pool.h"
#include "util/thread.h"
#include "util/trace.h"
