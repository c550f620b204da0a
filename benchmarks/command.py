"""CPU seconds of each command on 1,000 rows, start to exit: `python -m benchmarks.command`."""

import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.files import mixed

PROGRAM = [sys.executable, "-c", "from metalearner.cli import main; main()"]
REPEATS = 3
COMMANDS = [
    "--help",
    "fit {0}/t.csv --target price --drop sold",
    "fit {0}/t.csv --target sold --drop price",
    "fit {0}/t.csv --target sold --drop price --out {0}/m --report {0}/m.html",
    "predict {0}/m {0}/t.csv",
    "evaluate {0}/m {0}/t.csv",
]


def seconds(arguments):
    before = os.times()
    subprocess.run([*PROGRAM, *arguments], check=True, capture_output=True)
    after = os.times()
    return sum(after[2:4]) - sum(before[2:4])  # the children's user and system time


def main():
    table, noise = mixed(1000), np.random.default_rng(1).normal(0, 50, 1000)
    price = table["size 0"] + table["size 1"].abs() + 80 * (table["kind 0"] == "red") + noise
    with tempfile.TemporaryDirectory() as folder:
        table.assign(price=price.round(2), sold=price > 100).to_csv(
            Path(folder, "t.csv"), index=False
        )
        for command in COMMANDS:
            arguments = [word.format(folder) for word in command.split()]
            median = statistics.median(seconds(arguments) for _ in range(REPEATS))
            print(f"{median:6.2f} s  {command.replace('{0}/', '')}")


if __name__ == "__main__":
    main()
