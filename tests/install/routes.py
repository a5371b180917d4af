"""Installs hipmat outside the checkout and uses it by each route. CMakeLists.txt sets the environment."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
BUILD, BACKEND, PETSC, CMAKE, POISSON = map(os.environ.get, ("BUILD", "BACKEND", "PETSC_PREFIX", "CMAKE", "POISSON"))
TYPES = ("-mat_type", "sellhip", "-vec_type", "hip")


class Outside(unittest.TestCase):
    """Works in a temporary folder that holds a user's project."""

    def setUp(self):
        self.folder = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, self.folder)
        shutil.copy(SOURCE / "examples/poisson.c", self.folder)
        shutil.copy(SOURCE / "tests/install/consumer/CMakeLists.txt", self.folder)

    def call(self, *command, **environment):
        run = subprocess.run(
            command, cwd=self.folder, env={**os.environ, **environment}, capture_output=True, text=True, check=False
        )
        self.assertEqual(run.returncode, 0, f"{command}\n{run.stdout}{run.stderr}")
        return run.stdout

    def assert_solves_on_device(self, *command, **environment):
        report = self.call(*command, "-n", "6", "-hipmat_view", **environment)
        self.assertRegex(report, rf"backend: {BACKEND}")
        self.assertRegex(report, r"device MatMult calls: [1-9]")

    def build_project(self, *options):
        self.call(CMAKE, "-S", ".", "-B", "build", *options)
        self.call(CMAKE, "--build", "build", "--parallel", str(os.cpu_count()))
        return self.folder / "build/poisson"


class Installed(Outside):
    def setUp(self):
        super().setUp()
        # Moved after installing, as a tarball is, so that no file may depend on its first place.
        self.call(CMAKE, "--install", BUILD, "--prefix", self.folder / "first")
        self.prefix = (self.folder / "first").rename(self.folder / "prefix")
        (self.plugin,) = self.prefix.rglob("libhipmat.so")

    def pkg_config(self, *questions):
        return self.call("pkg-config", *questions, "hipmat", PKG_CONFIG_PATH=self.plugin.parent / "pkgconfig").split()


class Loading(Installed):
    def test_dll_append(self):
        self.assert_solves_on_device(POISSON, "-dll_append", self.plugin, *TYPES)

    def test_petsc_options(self):
        self.assert_solves_on_device(POISSON, PETSC_OPTIONS=f"-dll_append {self.plugin} {' '.join(TYPES)}")

    def test_ld_preload(self):
        self.assert_solves_on_device(POISSON, *TYPES, LD_PRELOAD=self.plugin)

    def test_ld_preload_keeps_the_users_options(self):
        self.assert_solves_on_device(POISSON, LD_PRELOAD=self.plugin, PETSC_OPTIONS=" ".join(TYPES))

    def test_the_program_alone_has_no_hipmat(self):
        self.assertNotIn("backend", self.call(POISSON, "-n", "6", "-hipmat_view"))


class Linking(Installed):
    def test_pkg_config(self):
        self.call("cc", "poisson.c", "-o", "poisson", "-Wl,--as-needed", *self.pkg_config("--cflags", "--libs"))
        self.assert_solves_on_device("./poisson", *TYPES)

    def test_find_package(self):
        self.assert_solves_on_device(self.build_project(f"-DCMAKE_PREFIX_PATH={self.prefix}"), *TYPES)


class Contents(Installed):
    def test_exports_are_those_of_the_header(self):
        header = self.call("cc", "-E", "-P", self.prefix / "include/hipmat.h", *self.pkg_config("--cflags"))
        ours = re.findall(r"^HIPMAT_EXTERN [^(\[]*?(\w+)[(\[]", (SOURCE / "include/hipmat.h").read_text(), re.MULTILINE)
        exported = set(self.call("nm", "-D", "--defined-only", "--format=just-symbols", self.plugin).split())
        hooked = re.findall(r"^EXPORT_AS\((\w+)", (SOURCE / "src/petsc/hooks/symbols.c").read_text(), re.MULTILINE)
        self.assertEqual(exported - {*ours, *hooked}, {"PetscDLLibraryRegister_hipmat"})
        (libpetsc,) = re.findall(r"=> (\S*/libpetsc\S*)", self.call("ldd", self.plugin))
        exported |= set(self.call("nm", "-D", "--defined-only", "--format=just-symbols", libpetsc).split())
        self.assertEqual({name for name in ours if name in header} - exported, set())

    def test_the_library_is_versioned(self):
        self.assertRegex(self.call("objdump", "-p", self.plugin), r"SONAME +libhipmat\.so\.\d")

    def test_the_benchmark_finds_the_installed_library(self):
        if not (Path(BUILD) / "bin/hipmat-bench").exists():
            self.skipTest("the benchmark is not built")
        self.assertIn(f"libhipmat.so.0 => {self.prefix}/", self.call("ldd", self.prefix / "bin/hipmat-bench"))

    def test_nothing_points_into_the_checkout(self):
        for file in [*self.prefix.rglob("*.pc"), *self.prefix.rglob("*.cmake")]:
            self.assertNotIn(f"{SOURCE}/include", file.read_text())
        self.assertNotIn(f"{BUILD}/lib", self.call("objdump", "-p", self.plugin))

    def unpack(self, generator, pattern, *unpacker):
        cpack = Path(CMAKE).with_name("cpack")
        self.call(cpack, "--config", f"{BUILD}/CPackConfig.cmake", "-G", generator, "-B", self.folder)
        (package,) = self.folder.glob(pattern)
        (self.folder / "unpacked").mkdir()
        self.call(*(package if word is None else word for word in unpacker), "unpacked")
        (plugin,) = (self.folder / "unpacked").rglob("libhipmat.so")
        self.assert_solves_on_device(POISSON, "-dll_append", plugin, *TYPES)
        return package

    def test_tarball(self):
        self.unpack("TGZ", "*.tar.gz", "tar", "xf", None, "-C")

    @unittest.skipUnless(shutil.which("dpkg-shlibdeps") and shutil.which("file"), "it needs dpkg-dev and file")
    def test_deb(self):
        package = self.unpack("DEB", "*.deb", "dpkg-deb", "-x", None)
        if PETSC.startswith("/usr/lib/petsc") and BACKEND != "nvidia":
            self.assertIn("libpetsc", self.call("dpkg-deb", "-f", package, "Depends"))


class FetchContent(Outside):
    def test_local_git_url(self):
        """The repository is made from the files as they are now, committed or not."""
        repository = self.folder / "hipmat"
        shutil.copytree(SOURCE, repository, ignore=shutil.ignore_patterns(".*", "build*"))
        git = ("git", "-C", repository, "-c", "user.name=test", "-c", "user.email=test@example.invalid")
        self.call(*git, "init", "--initial-branch=main")
        self.call(*git, "add", ".")
        self.call(*git, "commit", "--no-gpg-sign", "-m", "Snapshot")
        options = (f"-DHIPMAT_GIT_URL={repository.as_uri()}", f"-DHIPMAT_BACKEND={BACKEND}", f"-DPETSC_DIR={PETSC}")
        self.assert_solves_on_device(self.build_project(*options), *TYPES)


if not (Path(PETSC) / "include/petscconf.h").exists():
    print("Skipped: these tests compile programs, and this machine lacks PETSc's headers")
    sys.exit(77)
unittest.main()
