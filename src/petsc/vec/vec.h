/* What the layers above need of vectors. */
#pragma once

#include "petsc/runtime/counters.h"
#include "petsc/vec/device_array.h"
#include "petsc/vec/implementation.h"
#include "petsc/vec/operands.h"
#include "petsc/vec/state.h"
#include "petsc/vec/type.h"
