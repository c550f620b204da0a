"""Progress on standard error."""

from typing import Any

from sklearn.callback import FitCallback

from metalearner.cli.terminal import say
from metalearner.trials import LEFT_OUT


class PrintProgress(FitCallback):
    """Names each learner as it starts, on one line, so a slow one is among the last shown."""

    def setup(self, estimator: Any, context: Any) -> None:
        self.started = False

    def on_fit_task_begin(self, estimator: Any, context: Any) -> None:
        if context.parent is not None and not context.task_name.endswith(LEFT_OUT):
            say(f"{', ' if self.started else 'Validating '}{context.task_name}", err=True, nl=False)
            self.started = True

    def on_fit_task_end(self, estimator: Any, context: Any) -> None:
        pass

    def teardown(self, estimator: Any, context: Any) -> None:
        if self.started:
            say(".", err=True)
