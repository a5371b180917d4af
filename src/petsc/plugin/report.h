/* What -hipmat_view prints. */
#pragma once

#include "petsc/compat/compat.h"

/* The report of -hipmat_view, summed over `comm`; to standard output without a viewer. */
PetscErrorCode HmReport(MPI_Comm comm, PetscViewer viewer);
/* This rank's own, under a line that says so. Not collective. */
PetscErrorCode HmReportAlone(void);
