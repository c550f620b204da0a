"""What to run, and whom to trust."""

from metalearner.policy.advice import Advice, Candidate, Effort, Settings
from metalearner.policy.plan import Plan, plan
from metalearner.policy.policy import Policy
from metalearner.policy.weigh import Blend, Goal, weigh

__all__ = [
    "Advice",
    "Blend",
    "Candidate",
    "Effort",
    "Goal",
    "Plan",
    "Policy",
    "Settings",
    "plan",
    "weigh",
]
