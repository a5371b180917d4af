"""A Spack recipe for hipmat. It is untested: it has never been run through Spack.

Copy it to packages/hipmat/ in a Spack repository. Then, in a checkout of hipmat:

    spack dev-build hipmat@main +rocm amdgpu_target=gfx90a
"""

from spack.package import conflicts, depends_on, license, version
from spack_repo.builtin.build_systems.cmake import CMakePackage
from spack_repo.builtin.build_systems.cuda import CudaPackage
from spack_repo.builtin.build_systems.rocm import ROCmPackage


class Hipmat(CMakePackage, CudaPackage, ROCmPackage):
    """GPU matrices and vectors for PETSc, as a plugin. With neither +rocm nor +cuda it runs on an emulator."""

    has_code = False  # the source is the checkout given to dev-build

    license("BSD-2-Clause")
    version("main")

    depends_on("c", type="build")
    depends_on("cxx", type="build")
    depends_on("cmake@3.25:", type="build")
    depends_on("pkgconfig", type="build")
    depends_on("libarchive@3.3:")
    depends_on("mpi")
    depends_on("petsc@3.18: +mpi +shared")
    depends_on("hipsparse@5.3:", when="+rocm")
    depends_on("rocprim@5.3:", when="+rocm", type="build")
    depends_on("cuda@12.4:", when="+cuda")
    conflicts("+cuda", when="+rocm")

    def cmake_args(self) -> list[str]:
        backend = "amd" if self.spec.satisfies("+rocm") else "nvidia" if self.spec.satisfies("+cuda") else "emu"
        arguments = [
            self.define("HIPMAT_BACKEND", backend),
            self.define("HIPMAT_TESTS", self.run_tests),
            self.define("PETSC_DIR", self.spec["petsc"].prefix),
        ]
        for variant, language in (("amdgpu_target", "HIP"), ("cuda_arch", "CUDA")):
            if variant in self.spec.variants and "none" not in self.spec.variants[variant].value:
                arguments.append(self.define_from_variant(f"CMAKE_{language}_ARCHITECTURES", variant))
        return arguments
