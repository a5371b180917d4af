"""Solves a 1D Poisson problem with petsc4py. The options alone put it on the GPU:

python3 solve.py -dll_append libhipmat.so -mat_type sellhip -vec_type hip -hipmat_view
"""

import sys

import petsc4py

petsc4py.init(sys.argv)
from petsc4py import PETSc  # noqa: E402 (PETSc reads its options on this import)


def main() -> None:
    n = 100
    matrix = PETSc.Mat().create()
    matrix.setSizes([n, n])
    matrix.setFromOptions()
    matrix.setPreallocationNNZ((3, 2))
    for row in range(*matrix.getOwnershipRange()):
        for column in range(max(row - 1, 0), min(row + 2, n)):
            matrix[row, column] = 2 if row == column else -1
    matrix.assemble()

    x, b = matrix.createVecs()
    x.set(1)
    matrix.mult(x, b)
    ksp = PETSc.KSP().create()
    ksp.setOperators(matrix)
    ksp.setType("cg")
    ksp.getPC().setType("jacobi")
    ksp.setFromOptions()
    ksp.solve(b, x)

    x.shift(-1)
    error = x.norm(PETSc.NormType.INFINITY)
    PETSc.Sys.Print(f"iterations: {ksp.getIterationNumber()}\nerror: {error:.2e}")
    if not error < 1e-4:
        sys.exit("The error is too large")


if __name__ == "__main__":
    main()
