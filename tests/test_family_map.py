import numpy as np
import pandas as pd
import pytest

from metalearner.studies import family_map as module
from metalearner.studies.family_map import family_map
from metalearner.tuning.known import PLACE


def test_each_cell_goes_to_the_family_that_is_planted_there(monkeypatch, tmp_path):
    rng, count = np.random.default_rng(0), 400
    measures = pd.DataFrame(rng.random((count, 2)), columns=["rows", "nonlinearity"])
    bent = measures["nonlinearity"] > measures["nonlinearity"].median()
    noise = rng.normal(0, 0.15, (4, count))
    losses = {"ridge": np.where(bent, 0.7, 0.45), "boosting": np.full(count, 0.55)}
    # Between them these win most episodes, by luck alone.
    losses |= dict(
        zip(["kernel", "neighbours", "prototypes", "log_kernel"], 0.62 + noise, strict=True)
    )
    table = pd.concat({"measure": measures, "loss": pd.DataFrame(losses).abs()}, axis=1)
    table.index = pd.MultiIndex.from_arrays([np.arange(count)] * 4, names=PLACE)
    monkeypatch.setattr(module, "known_environments", lambda task: table)
    found = family_map("regression", bands=2)
    assert found.cells["family"].tolist() == ["linear", "trees"] * 2
    assert found.cells["episodes"].sum() == count
    assert found.cells["lead"].iloc[0] == pytest.approx(np.log(0.56 / 0.46), abs=0.01)
    found.plot(tmp_path / "map.svg")
    assert "ridge, +" in (tmp_path / "map.svg").read_text()


def test_an_unknown_measure_is_refused():
    with pytest.raises(ValueError, match="two of: rows"):
        family_map("regression", y="colour")
