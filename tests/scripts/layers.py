"""scripts/check-layers finds each kind of fault in a small tree, and none in a sound one."""

import json
import subprocess
import tempfile
import unittest
from pathlib import Path

SCRIPT = Path(__file__).resolve().parents[2] / "scripts/check-layers"
SOUND = {
    "low/a.c": "int a(void) { return 1; }",
    "low/b.c": "int a(void); int b(void) { return a(); }",
    "high/c.c": "int b(void); int c(void) { return b(); }",
    "petsc/top/d.h": '#include <petscmat.h>\n#include "high/c.h"',
}


def check(changes):
    with tempfile.TemporaryDirectory() as folder:
        top, commands = Path(folder), []
        files = SOUND | changes | {"CMakeLists.txt": "set(core_layers low high)\nset(petsc_layers top)\n"}
        for name, text in files.items():
            path = top / "src" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
            if path.suffix == ".c":
                commands.append({"directory": folder, "file": str(path), "command": f"cc -c {path} -o {path.stem}.o"})
                subprocess.run(commands[-1]["command"].split(), cwd=top, check=True)

        (top / "compile_commands.json").write_text(json.dumps(commands))
        (top / "CMakeCache.txt").write_text(f"CMAKE_HOME_DIRECTORY:INTERNAL={top}\n")
        run = subprocess.run([SCRIPT, top], capture_output=True, text=True, check=False)
        return run.returncode, run.stdout


class Layers(unittest.TestCase):
    def test_a_sound_tree_passes(self):
        self.assertEqual(check({}), (0, "3 object files, 0 faults\n"))

    def test_each_fault_is_named(self):
        for name, text, fault in [
            ("low/a.c", "int c(void); int a(void) { return c(); }", "low/a.c calls c in high/c.c, a layer above"),
            ("low/a.c", "int b(void); int a(void) { return b(); }", "a circle:\n  low/b.c calls a in low/a.c"),
            ("low/a.h", '#include "high/c.h"', "low/a.h includes high/c.h, from a layer above"),
            ("high/c.h", "#include <petscvec.h>", "only src/petsc may know PETSc"),
            ("stray/e.h", "", "stray/e.h is in no layer"),
        ]:
            status, output = check({name: text})
            self.assertEqual(status, 1, output)
            self.assertIn(fault, output)


unittest.main()
