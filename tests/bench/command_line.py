"""hipmat-bench as a user runs it. The first argument names the class of tests."""

import bz2
import csv
import gzip
import io
import itertools
import json
import lzma
import math
import os
import struct
import subprocess
import sys
import tarfile
import tempfile
import unittest
import zipfile
from pathlib import Path
from xml.etree import ElementTree

COMPLEX = os.environ["BENCH_COMPLEX"] == "1"
INDEX = "q" if os.environ["BENCH_INDEX64"] == "1" else "i"
REAL = "f" if os.environ["BENCH_SINGLE"] == "1" else "d"
SECOND_TYPE = os.environ.get("HIPMAT_TEST_SECOND_TYPE", "aijhipsparse")
OUR_VECTORS = "HIPMAT_TEST_PETSC_VECTORS" not in os.environ  # the counters do not see PETSc's own
MAT_CLASS, VEC_CLASS = 1211216, 1211214
SYMMETRIC = "%%MatrixMarket matrix coordinate real symmetric\n4 4 3\n1 1 2\n3 1 -1\n3 2 5\n"
RIGHT_HAND_SIDE = b"%%MatrixMarket matrix array real general\n4 1\n1\n2\n3\n4\n"
COORDINATES = b"%%MatrixMarket matrix array real general\n4 2\n" + b"1\n" * 8
BOEING = b"A title     |1\n             3             1             1             1\nrua        1    1    1    0\n"
PARTS = 2 if COMPLEX else 1


def binary(header=(2, 3, 3), lengths=(2, 1), columns=(0, 2, 1), index=INDEX, parts=PARTS, real=REAL, value=1.5):
    indices = (MAT_CLASS, *header, *lengths, *columns)
    values = [value] * (parts * len(columns))
    return struct.pack(f">{len(indices)}{index}{len(values)}{real}", *indices, *values)


def vector(parts=PARTS, real=REAL):
    return struct.pack(f">2{INDEX}{2 * parts}{real}", VEC_CLASS, 2, *[0.5] * (2 * parts))


def tar_gz(members):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        for name, content in members.items():
            member = tarfile.TarInfo(name)
            member.size, member.type = len(content), tarfile.DIRTYPE if name.endswith("/") else tarfile.REGTYPE
            archive.addfile(member, io.BytesIO(content))
    return packed.getvalue()


def zipped(members):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return packed.getvalue()


class Bench(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def bench(self, options, status=0, files=(), ranks=1):
        result = self.folder / "result.json"
        result.unlink(missing_ok=True)
        command = [os.environ["BENCH"], "-json", str(result), "-batches", "1", "-batch_ms", "0", *options.split()]
        if ranks > 1:
            command = [os.environ["BENCH_MPIEXEC"], "-n", str(ranks), *command]
        if files:
            command += ["-f", ",".join(map(str, files))]
        run = subprocess.run(command, capture_output=True, text=True, cwd=self.folder, check=False, timeout=280)
        self.assertEqual(run.returncode, status, run.stdout + run.stderr)
        self.out, self.err = run.stdout, run.stderr
        self.report = json.loads(result.read_text()) if result.exists() else {"results": []}
        return {(row["case"], row["name"]): row for row in self.report["results"]}

    def write(self, files):
        for name, content in files.items():
            (self.folder / name).write_bytes(content)
        return list(files)

    def counter(self, name):
        return int(self.out.split(name + ":")[1].split()[0])


class Spmv(Bench):
    def test_families_are_checked_on_the_device_and_compared(self):
        rows = self.bench("-scale 0.0001 -hipmat_view -svg chart.svg")
        families = {case for case, _ in rows}
        self.assertEqual(len(families), 8)
        self.assertGreaterEqual(self.counter("device MatMult calls"), 8 * len({"sellhip", SECOND_TYPE}) * 3)
        self.assertEqual(self.counter("host fallbacks"), 0)
        for family in families:
            vendor = [row for (case, name), row in rows.items() if case == family and name.startswith("vendor")]
            best = min(row["mult_us"] for row in vendor if row["check"] == "ok")
            for name in ("sellhip", SECOND_TYPE):
                row = rows[family, name]
                self.assertEqual(row["check"], "ok")
                self.assertAlmostEqual(row["speed_up"], best / row["mult_us"])
                self.assertGreater(row["device_mb"] * 1e6, 4 * row["nonzeros"])
            self.assertIn("bytes per nonzero", rows[family, "sellhip"]["layout"])
            self.assertEqual("time_over_bare_vendor_call" in rows[family, SECOND_TYPE], SECOND_TYPE != "sellhip")
        large = [rows[family, "sellhip"]["speed_up"] for family in families - {"small7"}]
        self.assertAlmostEqual(self.report["summaries"][0]["geometric_mean"], math.prod(large) ** (1 / 7))
        bars = ElementTree.parse(self.folder / "chart.svg").findall("{*}rect[@x]")
        self.assertEqual(len(bars), sum(row["check"] == "ok" for row in rows.values()))
        self.assertEqual("the times mean nothing" in self.out, self.report["backend"] == "emu")

    def test_each_kind_of_value_has_its_own_mean(self):
        rows = self.bench("-scale 0.0001 -family stencil7,circuit -values random,symmetric,few -types sellhip")
        cases = {
            "the large families": ["stencil7", "circuit"],
            "the large families with symmetric values": ["stencil7/symmetric"],
            "the large families with few values": ["stencil7/few", "circuit/few"],
        }
        self.assertEqual([summary["over"] for summary in self.report["summaries"]], list(cases))
        for summary in self.report["summaries"]:
            speed_ups = [rows[case, "sellhip"]["speed_up"] for case in cases[summary["over"]]]
            self.assertAlmostEqual(summary["geometric_mean"], math.prod(speed_ups) ** (1 / len(speed_ups)))

    def test_prefixes_and_other_types(self):
        rows = self.bench(
            "-scale 0.0001 -family mesh -peers 0 -types sellhip,sellhip:p_,sell -p_mat_sell_slice_height 4"
        )
        self.assertEqual([row["check"] for row in rows.values()], ["ok"] * 3)
        self.assertNotEqual(rows["mesh", "sellhip"]["layout"], rows["mesh", "sellhip:p_"]["layout"])

    def test_a_wrong_product_fails_the_run(self):
        # sbaij keeps one triangle, and the random values are not symmetric.
        rows = self.bench("-scale 0.0001 -family stencil7 -peers 0 -types sbaij", status=1)
        self.assertEqual(rows["stencil7", "sbaij"]["check"], "WRONG")

    def test_bad_options_are_named(self):
        for options, cause in {
            "-family stencil9": "-family stencil9 is not legal: use stencil7,",
            "-values many": "-values many is not legal: use random,",
            "-values symmetric -family wide": "-values fits none",
            "-wide_band 10": "-wide_band 10 is not legal",
            "-scale 0": "-scale 0",
            "-types sellhipp": "sellhipp",
            "-mode vec -f a.mtx": "-f works only with -mode spmv",
            "-solve gamg": "-solve works only with -mode solve",
            "-f": "-f needs a value",
            "-scale -peers 0": "-scale needs a value",
            "a.mtx": "'a.mtx' is neither an option nor its value",
            "-f a.mtx b.mtx": "'b.mtx' is neither an option nor its value",
            "-f a.mtx -f b.mtx": "-f is given more than once",
            "-famly mesh": "-famly is mistyped",
            "--help": "--help is mistyped",
            "-family small7 -scale 0.0001 -peers 0 -mat_sell_slice_hight 4": "-mat_sell_slice_hight is mistyped",
            "-hipmat_threads 0": "hipmat-bench: -hipmat_threads 0 is not legal",
            "-options_file absent": "absent",
        }.items():
            self.bench(options, status=2)
            self.assertIn(cause, self.err)

    def test_options_that_petsc_reads_last_are_not_mistyped(self):
        self.bench("-family small7 -scale 0.0001 -peers 0 -log_view -options_left -memory_view -malloc_debug")
        self.assertIn("MatMult", self.out)


class HostMemory(Bench):
    def test_a_failed_host_allocation_says_so(self):
        self.write({"tall.mtx": b"%%MatrixMarket matrix coordinate real general\n1 40000000 0\n"})
        command = ["prlimit", f"--data={300 << 20}", os.environ["BENCH"], "-f", "tall.mtx"]
        run = subprocess.run(command, capture_output=True, text=True, cwd=self.folder, check=False, timeout=280)
        self.assertNotEqual(run.returncode, 0)
        self.assertIn("out of host memory", (run.stdout + run.stderr).lower())


class Modes(Bench):
    def test_solves_converge_as_with_aij(self):
        rows = self.bench("-mode solve -scale 0.0001 -types sellhip,aij -hipmat_view")
        self.assertEqual(len(rows), 14)
        if OUR_VECTORS:
            fused, plain = (rows["gamg", name]["second_solve_launches"] for name in ("sellhip hipcg", "sellhip"))
            self.assertLess(fused, plain)
        self.assertGreater(self.counter("device MatMult calls"), 100)
        for (solve, _), row in rows.items():
            self.assertEqual(row["check"], "ok")
            self.assertLessEqual(abs(row["iterations"] - rows[solve, "aij"]["iterations"]), 1)

    def test_solves_on_several_ranks(self):
        alone = self.bench("-mode solve -scale 0.0001 -solve jacobi,mg -types aij")
        rows = self.bench("-mode solve -scale 0.0001 -types aij,hipgather,sellhip", ranks=2)
        self.assertEqual(rows.pop(("mg", "hipgather"))["check"], "skipped")
        self.assertEqual(rows.pop(("mg", "hipgather hipcg"))["check"], "skipped")
        self.assertEqual([row["check"] for row in rows.values()], ["ok"] * 21)
        self.assertEqual(self.out.count("3D elasticity"), 1)
        for case in ("jacobi", "aij"), ("jacobi", "hipgather"), ("mg", "sellhip"):
            self.assertLessEqual(abs(rows[case]["iterations"] - alone[case[0], "aij"]["iterations"]), 1)
            self.assertEqual(rows[case]["nonzeros"], alone[case[0], "aij"]["nonzeros"])
        self.assertGreater(rows["jacobi", "hipgather"]["second_solve_bus_kb"], 0)

    def test_an_unsupported_type_is_passed_over_and_a_bad_residual_is_not(self):
        rows = self.bench("-mode solve -scale 0.0001 -solve gamg -types sell,aij -ksp_max_it 1", status=1)
        self.assertEqual([row["check"] for row in rows.values()], ["unsupported", "WRONG"])

    def test_operations_match_the_host(self):
        rows = self.bench("-mode ops -scale 0.0002 -hipmat_view")
        self.assertEqual([row["check"] for row in rows.values()], ["ok"] * 9)
        for name in ("device COO assemblies", "device products", "device MatSolve calls"):
            self.assertGreaterEqual(self.counter(name), 4)
        self.assertGreater(rows["coo", "sellhip"]["mb_to_host_per_call"], 0)

    def test_a_block_of_columns_matches_the_host_and_stays_on_the_device(self):
        rows = self.bench("-mode block -scale 0.0001 -hipmat_view")
        self.assertEqual([row["check"] for row in rows.values()], ["ok"] * 2)
        self.assertEqual(rows["stencil27", "sellhip"]["bytes_on_bus_per_call"], 0)
        self.assertGreaterEqual(self.counter("device products"), 4)

    def test_vector_kernels_match_the_host(self):
        rows = self.bench("-mode vec -scale 0.0001 -hipmat_view")
        self.assertEqual([row["check"] for row in rows.values()], ["ok"] * 15)
        if OUR_VECTORS:
            self.assertGreaterEqual(self.counter("device Vec calls"), 3 * 15)


class Files(Bench):
    def test_each_kind_of_file_gets_an_answer(self):
        files = {
            'a<&">.mtx': SYMMETRIC.encode(),
            "a.mtx.gz": gzip.compress(SYMMETRIC.encode()),
            "a.petsc": binary(),
            "with_vector": binary() + vector(),
            "no_rows.mtx": b"%%MatrixMarket matrix coordinate real general\n0 0 0\n",
        }
        rows = self.bench("-svg chart.svg -progress", files=self.write(files))
        sizes = [(rows[name, "sellhip"]["rows"], rows[name, "sellhip"]["nonzeros"]) for name in files]
        self.assertEqual(sizes, [(4, 5), (4, 5), (2, 3), (2, 3), (0, 0)])
        self.assertIn("row lengths: 0 to 2, mean 1.2, deviation 0.8; 1 empty rows", self.out)
        self.assertIn("why that layout", self.out)
        self.assertIn("a.petsc: reading", self.err)
        self.assertTrue(Path(self.out.split("-dll_append ")[1].split(" -mat_type")[0]).is_file())
        self.assertIn('a<&">.mtx', ElementTree.parse(self.folder / "chart.svg").getroot().itertext())

    def test_a_packed_matrix_is_the_same_matrix(self):
        text = SYMMETRIC.encode()
        markets = {
            "a.mtx.bz2": bz2.compress(text),
            "a.mtx.xz": lzma.compress(text),
            "two_streams.gz": gzip.compress(text[:60]) + gzip.compress(text[60:]),
            "own.zip": zipped(
                {"b.mtx": RIGHT_HAND_SIDE, "__MACOSX/._A.mtx": b"\0\5", "A.mtx": text, "A.mat": b"MATLAB 5"}
            ),
        }
        collection = {"m.1/m.1.mtx": text, "m.1/m.1_b.mtx": RIGHT_HAND_SIDE, "m.1/m.1_coord.mtx": COORDINATES}
        collection["m.1/m.1_Zeros.mtx"] = b"%%MatrixMarket matrix coordinate pattern general\n4 4 1\n1 1\n"
        for i, members in enumerate(itertools.permutations(collection.items())):
            markets[f"{i}.tar.gz"] = tar_gz({"m.1/": b"", "m.1/m.1_nodename.txt": b"x\n", **dict(members)})
        binaries = {
            "a.petsc.gz": gzip.compress(binary()),
            "vector_first": vector() + binary(),
            "unsorted": binary(columns=(2, 0, 1)),
            "system.tgz": tar_gz({"b.dat": vector(), "A.dat": binary(), "A.dat.info": b"-matload_block_size 1\n"}),
        }
        rows = self.bench("-peers 0 -types sellhip", files=self.write(markets | binaries))
        sizes = {name: (row["rows"], row["nonzeros"], row["check"]) for (name, _), row in rows.items()}
        self.assertEqual(sizes, dict.fromkeys(markets, (4, 5, "ok")) | dict.fromkeys(binaries, (2, 3, "ok")))
        self.assertEqual(self.out.count("taken from the archive: m.1.mtx\n"), math.factorial(len(collection)))

    def test_each_bad_file_gets_its_cause_and_the_rest_are_timed(self):
        faults = {
            "cut.mtx": (SYMMETRIC[:-6].encode(), "line 4: the file ends after 2 of 3 entries"),
            "cut_header": (binary()[:12], "ends inside its header"),
            "cut_values": (binary()[:-1], "truncated"),
            "huge": (binary(header=(2**31 - 1, 3, 2**31 - 1)), "but the file has"),
            "negative": (binary(header=(-2, 3, 3)), "negative size"),
            "dense": (binary(header=(2, 3, -1)), "dense"),
            "length": (binary(lengths=(-1, 4)), "row 0 has the impossible length -1"),
            "sum": (binary(lengths=(1, 1)), "the rows have 2 entries"),
            "column": (binary(columns=(0, 3, 1)), "row 0: the column index 3 is out of range"),
            "width": (binary(index="i" if INDEX == "q" else "q"), "-bit indices"),
            "scalar": (binary(parts=1 if COMPLEX else 2), "are real" if COMPLEX else "are complex"),
            "nan": (binary(value=math.nan), "row 0, column 0: the value is NaN"),
            "nan.mtx": (SYMMETRIC.replace("-1", "NaN").encode(), "line 4: the value 'NaN' is NaN or Inf"),
            "vectors": (vector() + vector(), "but no matrix"),
            "a.rb": (BOEING, "Rutherford-Boeing"),
            "rb.tar.gz": (
                tar_gz({"m/m_coord.mtx": COORDINATES, "m/m.rb": BOEING}),
                "m.rb: this is a Rutherford-Boeing",
            ),
            "a.mat": (b"MATLAB 5.0 MAT-file".ljust(128) + bytes(64), "MATLAB"),
            "a.npz": (zipped({"indptr.npy": b"\x93NUMPY\1\0", "data.npy": b"\x93NUMPY\1\0"}), ".npz"),
            "a.h5": (b"\x89HDF\r\n\x1a\n" + bytes(64), "HDF5"),
            "noise": (bytes(range(256)), "neither Matrix Market text nor a PETSc binary file"),
            "two.tgz": (tar_gz({"K.mtx": SYMMETRIC.encode(), "M.dat": binary()}), "such as K.mtx and M.dat"),
            "none.zip": (zipped({"README": b"text"}), "holds no Matrix Market or PETSc binary file"),
            "bad.tgz": (tar_gz({"m/m_b.mtx": RIGHT_HAND_SIDE, "m/m.mtx": SYMMETRIC[:-6].encode()}), "m.mtx: line 4"),
            "cut.tgz": (tar_gz({"m/m.mtx": SYMMETRIC.encode()})[:-30], "truncated"),
            "cut.xz": (lzma.compress(SYMMETRIC.encode())[:-30], "truncated"),
        }
        if REAL == "d":
            faults["single"] = (binary(parts=1, real="f"), "are real in single precision")
            faults["single_system"] = (vector(1, "f") + binary(parts=1, real="f"), "are real in single precision")
        names = self.write({name: content for name, (content, _) in faults.items()} | {"good": binary()})
        rows = self.bench("-peers 0 -types sellhip", status=2, files=["absent", ".", *names])
        self.assertEqual(list(rows), [("good", "sellhip")])
        errors = dict(line.split(": ", 2)[1:] for line in self.err.splitlines() if line.startswith("hipmat-bench: "))
        self.assertIn("No such file", errors["absent"])
        self.assertIn("directory", errors["."])
        for name, (_, cause) in faults.items():
            self.assertIn(cause, errors[name])


class PublicData(Bench):
    def check_folder(self, name, kind):
        folder = Path(os.environ["HIPMAT_TEST_DATA"]).resolve() / name
        with (folder / "index.tsv").open() as index:
            known = [row for row in csv.DictReader(index, delimiter="\t") if COMPLEX or "complex" not in row[kind]]
        rows = self.bench("-peers 0 -types sellhip", files=[folder / row["name"] for row in known])
        pairs = [(row, rows[str(folder / row["name"]), "sellhip"]) for row in known]
        for row, result in pairs:
            self.assertEqual((result["check"], result["rows"]), ("ok", int(row["rows"])))
        return pairs

    def test_matrices_have_their_published_sizes(self):
        for row, result in self.check_folder("matrices", "field/symmetry"):
            self.assertEqual(result["nonzeros"], int(row["nnz"]), row["name"])

    def test_forms_are_read(self):
        self.assertGreaterEqual(len(self.check_folder("mmforms", "type")), 9)


if __name__ == "__main__":
    if sys.argv[1:] == ["PublicData"] and not os.environ.get("HIPMAT_TEST_DATA"):
        print("Skipped: HIPMAT_TEST_DATA is not set.")
        sys.exit(77)
    unittest.main()
