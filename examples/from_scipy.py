"""Solves with a matrix from SciPy and vectors from NumPy. The program names AIJ, so an option converts it:

PETSC_OPTIONS="-dll_append libhipmat.so -hipmat_convert sellhip -hipmat_view" python3 from_scipy.py
"""

import sys

import numpy as np
import scipy.sparse
from petsc4py import PETSc


def main() -> None:
    n = 8000
    whole = scipy.sparse.diags([-1, 2.5, -1], [-1, 0, 1], shape=(n, n), format="csr")
    expected = np.sin(np.arange(n))

    first, end = (n * rank // PETSc.COMM_WORLD.size for rank in (PETSc.COMM_WORLD.rank, PETSc.COMM_WORLD.rank + 1))
    rows, size = whole[first:end], (end - first, n)
    matrix = PETSc.Mat().createAIJ((size, size), csr=(rows.indptr, rows.indices, rows.data))
    b, x = rows @ expected, np.zeros(end - first)

    ksp = PETSc.KSP().create()
    ksp.setOperators(matrix)
    ksp.setType("cg")
    ksp.getPC().setType("jacobi")
    ksp.setTolerances(rtol=1e-10)
    ksp.setFromOptions()
    ksp.solve(PETSc.Vec().createWithArray(b, size), PETSc.Vec().createWithArray(x, size))

    error = np.abs(x - expected[first:end]).max()
    PETSc.Sys.Print(f"iterations: {ksp.getIterationNumber()}\nerror: {error:.2e}")
    if not error < 1e-8:
        sys.exit("The error is too large")


if __name__ == "__main__":
    main()
