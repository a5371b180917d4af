"""Solves a saddle-point system that is a nest of an assembled block, a transpose and a matrix-free block:

PETSC_OPTIONS="-dll_append libhipmat.so -mat_type sellhip -vec_type hip -hipmat_view" python3 nest_and_shell.py
"""

import sys
from typing import Any

from petsc4py import PETSc

ROWS = 4000


def banded(bands: dict[int, float]) -> Any:
    matrix = PETSc.Mat().create()
    matrix.setSizes([ROWS, ROWS])
    matrix.setFromOptions()
    matrix.setPreallocationNNZ((len(bands), len(bands)))
    for row in range(*matrix.getOwnershipRange()):
        for distance, value in bands.items():
            if 0 <= row + distance < ROWS:
                matrix[row, row + distance] = value
    matrix.assemble()
    return matrix


class NegatedSquare:
    """Its methods use PETSc's operations and never an array, so they run where the vectors are."""

    def __init__(self, factor: Any) -> None:
        self.factor = factor
        self.work = factor.createVecLeft()

    def mult(self, _: Any, x: Any, y: Any) -> None:
        self.factor.mult(x, self.work)
        self.factor.mult(self.work, y)
        y.scale(-1)


def main() -> None:
    stiffness, coupling, mass = banded({-1: -1, 0: 3, 1: -1}), banded({0: 1, 1: -1}), banded({-1: 0.2, 0: 1, 1: 0.2})
    shell = PETSc.Mat().createPython(mass.getSizes(), NegatedSquare(mass))
    shell.setUp()
    matrix = PETSc.Mat().createNest([[stiffness, PETSc.Mat().createTranspose(coupling)], [coupling, shell]])
    diagonal_blocks = PETSc.Mat().createNest([[stiffness, None], [None, mass]])

    x, b = matrix.createVecs()
    x.set(1)
    matrix.mult(x, b)
    ksp = PETSc.KSP().create()
    ksp.setOperators(matrix, diagonal_blocks)
    ksp.setType("minres")
    ksp.setTolerances(rtol=1e-9)
    pc = ksp.getPC()
    pc.setType("fieldsplit")
    pc.setFieldSplitType(PETSc.PC.CompositeType.ADDITIVE)
    velocity, pressure = diagonal_blocks.getNestISs()[0]
    pc.setFieldSplitIS(("u", velocity), ("p", pressure))
    for block in pc.getFieldSplitSubKSP():
        block.getPC().setType("jacobi")
    ksp.setFromOptions()
    ksp.solve(b, x)

    x.shift(-1)
    error = x.norm(PETSc.NormType.INFINITY)
    PETSc.Sys.Print(f"iterations: {ksp.getIterationNumber()}\nerror: {error:.2e}")
    if not error < 1e-5:
        sys.exit("The error is too large")


if __name__ == "__main__":
    main()
