"""What was written against the release still works with today's library. CMakeLists.txt sets the environment.

The release's files come from git, so a tarball or a shallow clone skips this.
"""

import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

RELEASE = "529c57b04c6f2af3378085d8c637d676e9e14b01"
HERE = Path(__file__).resolve().parent
GIT = ("git", "-c", "safe.directory=*", "-C", HERE)
LIBRARY = Path(os.environ["LIBRARY"])
TYPES = ("-mat_type", "sellhip", "-vec_type", "hip")


def call(*command):
    run = subprocess.run(command, capture_output=True, text=True, check=False)
    assert run.returncode == 0, f"{shlex.join(map(str, command))}\n{run.stdout}{run.stderr}"
    return run.stdout


def released(path):
    return call(*GIT, "show", f"{RELEASE}:{path}")


class Released(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.folder = Path(tempfile.mkdtemp())
        cls.addClassCleanup(shutil.rmtree, cls.folder)
        (cls.folder / "hipmat.h").write_text(released("include/hipmat.h"))
        (cls.folder / "poisson.c").write_text(released("examples/poisson.c"))
        cls.example = cls.build(cls.folder / "poisson.c")

    @classmethod
    def build(cls, source):
        """Links by the release's name for the library, with the release's header."""
        program = cls.folder / source.stem
        compile_flags = (
            "-include",
            cls.folder / "hipmat.h",
            f"-I{cls.folder}",
            "-Werror=implicit-function-declaration",
        )
        link_flags = ("-Wl,--no-as-needed", LIBRARY.with_name("libhipmat.so.0"), f"-Wl,-rpath,{LIBRARY.parent}")
        call(os.environ["CC"], source, "-o", program, *compile_flags, *link_flags, *os.environ["PETSC_FLAGS"].split())
        return program

    def test_the_example_solves_on_the_device(self):
        for mat_type in ("sellhip", "aijhipsparse"):
            report = call(self.example, "-n", "6", "-mat_type", mat_type, "-vec_type", "hip", "-hipmat_view")
            self.assertRegex(report, r"(?m)^device MatMult calls: [1-9]")

    def test_a_program_that_calls_the_header(self):
        self.assertIn("device MatMult calls: ", call(self.build(HERE / "released_calls.c")))

    def test_every_symbol_links(self):
        flags = [flag for flag in os.environ["PETSC_FLAGS"].split() if flag.startswith(("-I", "-D"))]
        text = call(os.environ["CC"], "-E", "-P", self.folder / "hipmat.h", *flags)
        declared = re.findall(r"^HIPMAT_EXTERN [^(\[]*?(\w+)[(\[]", released("include/hipmat.h"), re.MULTILINE)
        names = [name for name in declared if re.search(rf"\b{name}\b", text)]
        self.assertIn("HipmatView", names)

        source = self.folder / "symbols.c"
        source.write_text(f"const void *symbols[] = {{{', '.join(names)}}};\nint main(void) {{ return 0; }}\n")
        call(self.build(source))

    def test_every_line_of_the_report_exists(self):
        counters = re.findall(r'\[HM_COUNT_\w+\] = "([^"]+)"', released("src/runtime/counters.c"))
        self.assertEqual(len(counters), 21)
        report = call(self.example, "-n", "4", *TYPES, "-hipmat_view")
        lines = dict(re.findall(r"(?m)^([^:\n]+): (.*)$", report))
        self.assertLessEqual({"backend", "device", "host threads on rank 0", "energy"}, set(lines))
        self.assertEqual([name for name in counters if not lines.get(name, "").isdigit()], [])

    def test_every_option_is_still_offered(self):
        options = set(re.findall(r"`(-(?:hipmat|mat_sell|mat_hipsparse)_\w+)", released("docs/reference.md")))
        self.assertGreater(len(options), 15)
        offered = set()
        for mat_type in ("sellhip", "mpiaijhipsparse"):
            offered |= set(re.findall(r"-\w+", call(self.example, "-n", "2", "-mat_type", mat_type, "-help")))
        self.assertEqual(options - offered, set())


if not shutil.which("git") or subprocess.run([*GIT, "cat-file", "-e", RELEASE], capture_output=True).returncode:
    print("Skipped: the released commit is not here; a tarball or a shallow clone lacks it")
    sys.exit(77)
unittest.main()
