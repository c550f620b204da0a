"""CPU seconds to read a table of 20 columns: `python -m benchmarks.files`."""

import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from environments import read_table, write_table


def mixed(n_rows):
    """Ten columns of fractions, five of whole numbers, four of words and one of dates."""
    rng = np.random.default_rng(0)
    columns = {f"size {i}": rng.normal(0, 100, n_rows).round(4) for i in range(10)}
    columns |= {f"count {i}": rng.integers(0, 1000, n_rows) for i in range(5)}
    columns |= {f"kind {i}": rng.choice(["red", "green", "écru"], n_rows) for i in range(4)}
    days = pd.to_timedelta(rng.integers(0, 2000, n_rows), "D")
    return pd.DataFrame(columns).assign(day=pd.Timestamp("2020-01-01") + days)


def european(table, path):
    table.to_csv(path, index=False, sep=";", decimal=",", date_format="%d.%m.%Y", encoding="cp1252")


def main():
    cases = [
        ("first.csv", 1_000, write_table),  # includes the reader's imports
        ("plain.csv", 1_000, write_table),
        ("plain.csv", 100_000, write_table),
        ("european.csv", 100_000, european),
        ("book.xlsx", 10_000, write_table),
    ]
    with tempfile.TemporaryDirectory() as folder:
        for name, n_rows, write in cases:
            write(table := mixed(n_rows), path := Path(folder, name))
            start = time.process_time()
            read = read_table(path)
            print(f"{name:14}{n_rows:8,} rows {time.process_time() - start:6.2f} s")
            pd.testing.assert_frame_equal(read, table, check_dtype=False)


if __name__ == "__main__":
    main()
