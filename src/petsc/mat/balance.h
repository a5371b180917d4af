/* Whether a vendor's kernel that gives every row the same number of lanes suits a matrix. */
#pragma once

#include "petsc/compat/compat.h"

/* rocSPARSE's one CSR kernel that gives the same bits on every run is of that kind. It has about a lane for each entry
   of a mean row, so a row this many times longer takes as many dependent steps, which a whole multiply should not
   outlast by much. The number is reasoned, not measured. cuSPARSE's kernel shares long rows out. */
#define HM_DEFAULT_IMBALANCE (HM_BACKEND_AMD ? 64 : 0)

/* Whether a row of this sequential AIJ matrix is over `ratio` times as long as the mean of those that have entries. */
bool HmRowsAreUneven(Mat block, PetscReal ratio);
