"""A program that asks for none of hipmat's types is left alone, and the report waits for no absent rank.

Usage: bystander.py alone PLAIN LINKED PLUGIN
       bystander.py some_ranks PLAIN LINKED PLUGIN MPIEXEC
"""

import re
import subprocess
import sys


def run(*command):
    return subprocess.run(command, capture_output=True, text=True, check=True, timeout=40)


def alone(plain, linked, plugin):
    ways = {"plain": [plain], "linked": [linked], "loaded": [plain, "-dll_append", plugin]}
    output, seconds = {}, dict.fromkeys(ways, float("inf"))
    for _ in range(2):
        for way, command in ways.items():
            result = run(*command)
            assert f"loaded: {int(way != 'plain')}" in result.stderr, result.stderr
            output[way] = result.stdout
            seconds[way] = min(seconds[way], float(re.search(r"seconds: (\S+)", result.stderr)[1]))
    print(seconds)
    for way in ("linked", "loaded"):
        assert output[way] == output["plain"], f"{way}:\n{output[way]}\nplain:\n{output['plain']}"
        assert seconds[way] < 2 * seconds["plain"]


def run_ranks(mpiexec, commands):
    words = [word for command in commands for word in (":", "-n", "1", *command)]
    return run(mpiexec, *words[1:]).stdout


def some_ranks(plain, linked, plugin, mpiexec):
    run_ranks(mpiexec, [[plain], [linked]])
    output = run_ranks(mpiexec, [[linked], [plain]])
    during = re.findall(r"during: .*", output)
    assert len(during) == 2 and during[0] == during[1], output

    viewing = [plain, "-load_here", plugin, "-hipmat_view"]
    for loaded in ([0, 1, 2], [0, 2], [1]):
        output = run_ranks(mpiexec, [viewing if rank in loaded else [plain] for rank in range(3)])
        reporters = sorted(int(rank) for rank in re.findall(r"report of rank (\d) alone", output))
        assert reporters == (loaded if len(loaded) < 3 else []), output
        assert output.count("backend: ") == max(len(reporters), 1), output


{"alone": alone, "some_ranks": some_ranks}[sys.argv[1]](*sys.argv[2:])
