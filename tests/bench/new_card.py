"""The modes of hipmat-bench for a card that is new to hipmat."""

import os
import unittest
from unittest import mock

from command_line import Bench

SMALL = "-brief -scale 0.00005"


class Tune(Bench):
    def test_the_file_holds_the_fastest_candidates_and_petsc_reads_it(self):
        rows = self.bench(f"-mode tune {SMALL} -hipmat_tune_block_threads 1024 -hipmat_view")
        self.assertEqual({row["check"] for row in rows.values()}, {"ok"})
        self.assertEqual(self.counter("host fallbacks"), 0)
        self.assertIn("-hipmat_tune_block_threads  1024:", self.out)

        lines = (self.folder / "hipmat.options").read_text().splitlines()
        written = dict(line.split() for line in lines[1:])
        for option, value in written.items():
            words = self.out.split(option)[1].split(";")[0].replace(":", "").split()
            times = dict(zip(words[::2], map(float, words[1::2]), strict=True))
            self.assertLessEqual(times[value], 1.01 * min(times.values()) + 0.1)
            self.assertGreaterEqual(self.counter("layout builds"), len(times))

        rows = self.bench("-scale 0.0001 -family mesh -peers 0 -options_file hipmat.options")
        threads = written["-hipmat_tune_block_threads"]
        self.assertIn(f"threads per block: {threads}", rows["mesh", "sellhip"]["layout"])

        self.bench("-help")
        listed = {word.rstrip(":") for word in self.out.split() if word.startswith("-hipmat_tune_")}
        self.assertEqual(listed, set(written))

    def test_the_options_change_the_layout(self):
        def layout(options):
            rows = self.bench(f"-scale 0.002 -family powerlaw -types sellhip -peers 0 {options}")
            return rows["powerlaw", "sellhip"]["layout"]

        self.assertIn("threads per block: 512", layout("-hipmat_tune_block_threads 512"))
        if self.report["backend"] == "emu":  # whose cache is small enough
            self.assertIn("column panels: 1\n", layout("-hipmat_tune_x_cache_share 8"))
            self.assertNotIn("column panels: 1\n", layout("-hipmat_tune_x_cache_share 0.05"))

    def test_bad_options_are_named(self):
        for options, cause in {
            "-hipmat_tune_block_threads 96": "is not legal: use 64, 128",
            "-hipmat_tune_sweep_blocks 1.5": "-hipmat_tune_sweep_blocks 1.5 is not legal",
            "-hipmat_tune_x_cache_share -1": "is not legal: use 0.01 to",
            "-mode tune -tuning_file missing/card": "Cannot write missing/card",
            "-tuning_file card": "-tuning_file works only with -mode tune",
            "-brief": "-brief works only with -mode tune or selftest",
        }.items():
            self.bench(options, status=2)
            self.assertIn(cause, self.err)


class SelfTest(Bench):
    def test_it_passes_and_describes_the_machine(self):
        rows = self.bench(f"-mode selftest {SMALL}")
        for name in (("kernels", "GAMG"), ("vectors", "VecDot"), ("stencil27", "vendor CSR_ALG2")):
            self.assertEqual(rows[name]["check"], "ok")
        for words in ("built for", "wavefronts of", "-hipmat_tune_block_threads", "The self-test passed"):
            self.assertIn(words, self.out)

    def test_a_faulty_kernel_fails_it(self):
        with mock.patch.dict(os.environ, LD_PRELOAD=os.environ["WRONG_PRODUCT"]):
            rows = self.bench(f"-mode selftest {SMALL}", status=1)
        self.assertEqual(rows["kernels", "MatMult, wide rows"]["check"], "WRONG")
        self.assertEqual(rows["kernels", "ILU(0)"]["check"], "ok")
        self.assertNotIn("passed", self.out)


if __name__ == "__main__":
    unittest.main()
