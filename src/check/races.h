/* The search for races on shared memory, as ABI_SERVICE_CHECK_SHARED. It keeps nothing outside the caller's frame. */
#pragma once
#include "abi/abi.h"

abi_service_fn check_shared_service;
