"""scripts/check-kernel-resources finds each planted fault and no other. `.ci/run resources` gives it its tools."""

import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SOURCE = Path(__file__).with_suffix(".hip")
FAULTS = ("scratch .* in indexes_a", "flat loads in loads_from", "inside a loop in releases_in_a_loop")


class PlantedFaults(unittest.TestCase):
    def check(self, *arguments):
        script = ROOT / "scripts/check-kernel-resources"
        run = subprocess.run([script, *arguments], capture_output=True, text=True, check=False)
        self.assertEqual(run.returncode, 1, run.stdout + run.stderr)
        self.assertRegex(run.stdout, rf"4 kernels, .* {len(FAULTS)} faults")
        for fault in FAULTS:
            self.assertRegex(run.stdout, fault)

    def test_in_source(self):
        self.check("gfx942", "--source", SOURCE)

    def test_in_a_build(self):
        """On gfx90a only a release for the whole system writes L2 back."""
        with tempfile.TemporaryDirectory() as build:
            (Path(build) / "src").mkdir()
            source = Path(build) / SOURCE.name
            source.write_text(SOURCE.read_text().replace("release_fence", "__threadfence_system"))
            flags = ("-O3", "-std=c++17", "--offload-arch=gfx90a", f"-I{ROOT}/src", f"-I{ROOT}/src/device/amd")
            compiled = Path(build) / "src/planted.hip.o"
            subprocess.run(
                ["hipcc", *flags, "-DHM_COMPLEX=0", "-DHM_SINGLE=0", "-c", source, "-o", compiled], check=True
            )
            self.check("--build", build)


unittest.main()
