import subprocess
import sys
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[1] / "examples"
EXPECTED = {
    "new_table.py": "Expected accuracy on new rows",
    "in_a_pipeline.py": "huber",
    "add_a_learner.py": "trusts wave most",
    "meta_learning_study.py": "At steepness 1.50, the tuned policy chooses take_the_best",
}


@pytest.mark.parametrize("script", sorted(EXAMPLES.glob("*.py")), ids=lambda path: path.name)
def test_example_runs_without_warnings(script):
    done = subprocess.run([sys.executable, script], capture_output=True, text=True, check=True)
    assert EXPECTED[script.name] in done.stdout
    assert done.stderr == ""
