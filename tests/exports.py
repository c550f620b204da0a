"""Running exported rules, and checking them against the model that they came from."""

import datetime
import sqlite3
from contextlib import closing
from xml.etree import ElementTree

import numpy as np
import pandas as pd

from toolbox import export

TABLE = 'my "rows"; --'


def in_python(rule):
    module = {}
    exec(export.to_python(rule), module)
    return module


def stored(cell):
    if pd.isna(cell):
        return None
    if isinstance(cell, datetime.timedelta):
        return cell.total_seconds()
    return str(cell) if isinstance(cell, datetime.date | datetime.time) else cell


def in_sqlite(rule, X, kind="", **options):
    def quoted(name):
        return '"' + str(name).replace('"', '""') + '"'

    rows = [list(map(stored, row)) for row in X.to_dict("split")["data"]]
    with closing(sqlite3.connect(":memory:")) as database:
        columns = ", ".join(f"{quoted(name)} {kind}" for name in X.columns)
        database.execute(f"CREATE TABLE {quoted(TABLE)} ({columns})")
        marks = ", ".join("?" * X.shape[1])
        database.executemany(f"INSERT INTO {quoted(TABLE)} VALUES ({marks})", rows)
        return [row[-1] for row in database.execute(export.to_sql(rule, TABLE, **options))]


def drawn(rule):
    root = ElementTree.fromstring(export.to_svg(rule))
    assert {node.tag.split("}")[1] for node in root.iter()} <= {
        *("svg", "desc", "g", "rect", "text", "path")
    }
    return [node.text for node in root.iter() if node.tag.endswith("text")]


def assert_alike(model, rule, X):
    module, records, expected = in_python(rule), X.to_dict("records"), model.predict(X)
    answers = [list(map(module["predict"], records)), in_sqlite(rule, X)]
    assert drawn(rule)
    if not rule.classes:
        np.testing.assert_allclose(answers, [expected] * 2, rtol=1e-13)
        return
    assert answers == [expected.tolist()] * 2
    chances = model.predict_proba(X)
    np.testing.assert_allclose(list(map(module["predict_proba"], records)), chances, atol=1e-11)
    last = in_sqlite(rule, X, probability_of=rule.classes[-1])
    np.testing.assert_allclose(last, chances[:, -1], atol=1e-11)
