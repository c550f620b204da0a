"""The built-in learners, which importing this module registers."""

from toolbox import bayes, connectionist, exemplar, heuristics, linear, sbr, trees
from toolbox.costs import COMPILED, Cost
from toolbox.problem import Problem
from toolbox.registry import register
from toolbox.targets import skewness


def unless_skewed(problem: Problem) -> str | None:
    """A logarithm suits only amounts with a long upper tail, such as prices."""
    suits = problem.strata.min() >= 0 and skewness(problem.strata) >= 0.7
    return None if suits else "the target is not a skewed amount"


def unless_classes(problem: Problem) -> str | None:
    return None if problem.is_classification else "for a quantity it predicts as kernel does"


register(
    "neighbours",
    exemplar.NeighboursClassifier(),
    exemplar.NeighboursRegressor(),
    family="exemplar",
    description="the nearest stored rows vote",
    cost=Cost(start=0.001, rows=0.028, searches=0.39),
)
register(
    "prototypes",
    exemplar.PrototypeClassifier(),
    exemplar.PrototypeRegressor(),
    family="exemplar",
    description="one heavy-tailed blob per class",
    cost=Cost(start=0.0082, rows=0.028, scans=0.2, products=0.13),
)
register(
    "kernel",
    exemplar.KernelClassifier(),
    exemplar.KernelRegressor(),
    family="exemplar",
    description="similarity votes with learned attention",
    cost=Cost(start=0.012, rows=0.46, cells=0.36, pairs=0.5),
)
register(
    "log_kernel",
    exemplar.KernelRegressor(log_target=True),
    family="exemplar",
    description="kernel, on the target's logarithm",
    cost=Cost(start=0.012, rows=0.46, cells=0.36, pairs=0.5),
    objection=unless_skewed,
)
register(
    "gaussian_process",
    exemplar.GaussianProcessClassifier(),
    exemplar.GaussianProcessRegressor(),
    family="exemplar",
    description="a kernel model with error bars",
    cost=Cost(start=0, votes=0.75, cells=0.57, rows=1.6),
    objection=unless_classes,
)
register(
    "gcm",
    exemplar.GCMClassifier(),
    family="exemplar",
    description="summed similarity to stored rows",
    cost=Cost(start=0.016, rows=0.76, cells=0.21, columns=0.1),
    startup=COMPILED,
)
register(
    "prototype_model",
    exemplar.PrototypeModelClassifier(),
    family="exemplar",
    description="similarity to each class's mean",
    cost=Cost(start=0.014, cells=0.078, votes=0.021),
    startup=COMPILED,
)
register(
    "kernel_density",
    exemplar.KernelDensityClassifier(),
    family="exemplar",
    description="a kernel density per class",
    cost=Cost(start=0.0043, pairs=0.24, cells=0.1, classes=0.013),
)
register(
    "mixture",
    exemplar.MixtureClassifier(),
    family="exemplar",
    description="a few clusters per class",
    cost=Cost(start=0.017, classes=0.1, rows=0.41, cells=0.13, votes=0.025),
)
register(
    "network",
    connectionist.NetworkClassifier(),
    connectionist.NetworkRegressor(),
    family="connectionist",
    description="two hidden layers, by back-propagation",
    cost=Cost(start=0.0097, rows=0.61, columns=0.04, cells=0.33, votes=0.05),
)
register(
    "log_network",
    connectionist.NetworkRegressor(log_target=True),
    family="connectionist",
    description="network, on the target's logarithm",
    cost=Cost(start=0.0097, rows=0.61, columns=0.04, cells=0.33, votes=0.05),
    objection=unless_skewed,
)
register(
    "radial_basis",
    connectionist.RadialBasisClassifier(),
    connectionist.RadialBasisRegressor(),
    family="connectionist",
    description="Gaussian units and a linear read-out",
    cost=Cost(start=0.0028, rows=0.018, cells=0.041, votes=0.15),
)
register(
    "alcove",
    connectionist.ALCOVEClassifier(),
    family="connectionist",
    description="exemplar nodes and attention, learned from error",
    cost=Cost(start=0.0095, rows=0.068, cells=0.49, votes=0.34, columns=0.057),
    startup=COMPILED,
)
register(
    "sustain",
    connectionist.SUSTAINClassifier(),
    family="connectionist",
    description="clusters recruited by surprise",
    cost=Cost(start=0.014, rows=1.3, cells=0.33, columns=0.0014, classes=0.16),
    startup=COMPILED,
)
register(
    "cart",
    trees.CartClassifier(),
    trees.CartRegressor(),
    family="trees",
    description="one small decision tree",
    cost=Cost(start=0.0055, columns=0.022, cells=0.14, scans=0.25),
)
register(
    "c45",
    trees.C45Classifier(),
    family="trees",
    description="C4.5: gain ratio and pessimistic pruning",
    cost=Cost(start=0.002, columns=0.022, votes=0.0052, searches=0.13, rotations=2.6),
    startup=COMPILED,
)
register(
    "extra_trees",
    trees.ExtraTreesClassifier(),
    trees.ExtraTreesRegressor(),
    family="trees",
    description="deep trees with random cuts",
    cost=Cost(start=0.011, rows=0.43, cells=0.34, scans=0.78),
)
register(
    "random_forest",
    trees.RandomForestClassifier(),
    trees.RandomForestRegressor(),
    family="trees",
    description="deep trees on bootstrap samples",
    cost=Cost(start=0.009, rows=0.5, cells=0.33, scans=1.1),
)
register(
    "boosting",
    trees.BoostingClassifier(),
    trees.BoostingRegressor(),
    family="trees",
    description="gradient-boosted trees",
    cost=Cost(start=0, columns=0.27, classes=0.0033, votes=0.13, scans=4.3, cuts=0.18),
)
register(
    "log_boosting",
    trees.BoostingRegressor(log_target=True),
    family="trees",
    description="boosting, on the target's logarithm",
    cost=Cost(start=0, columns=0.27, classes=0.0033, votes=0.13, scans=4.3, cuts=0.18),
    objection=unless_skewed,
)
register(
    "logistic",
    linear.LogisticClassifier(),
    linear.LogisticComparator(penalty=4.0, max_pairs=10_000),
    family="linear",
    description="penalised softmax regression",
    cost=Cost(start=0.0037, votes=0.0073, scans=0.37, products=0.15),
)
register(
    "ridge",
    linear.RidgeRegressor(),
    linear.LinearComparator(penalty=15.0),
    family="linear",
    description="penalised least squares",
    cost=Cost(start=0.00076, cells=0.033, products=0.066, rotations=0.72),
)
register(
    "splines",
    linear.SplineClassifier(),
    linear.SplineRegressor(),
    family="linear",
    description="a curve per column, added up",
    cost=Cost(start=0, classes=0.014, scans=0.68, products=0.19),
)
register(
    "linear_rule",
    heuristics.LinearRuleClassifier(),
    heuristics.LinearRuleRegressor(),
    family="heuristics",
    description="a few round weights, added up",
    cost=Cost(start=0.012, columns=0.04, cells=0.16, rows=0.015),
)
register(
    "scorecard",
    heuristics.ScorecardClassifier(),
    heuristics.ScorecardRegressor(),
    family="heuristics",
    description="points for a few yes/no questions",
    cost=Cost(start=0.012, columns=0.04, cells=0.16, rows=0.015),
)
register(
    "tallying",
    heuristics.TallyingClassifier(),
    heuristics.TallyingRegressor(),
    heuristics.Tallying(),
    family="heuristics",
    description="count the cues for and against",
    cost=Cost(start=0.00092, columns=0.047, cells=0.0044, votes=0.0069),
)
register(
    "lexicographic",
    heuristics.LexicographicClassifier(),
    heuristics.LexicographicRegressor(),
    family="heuristics",
    description="the first cue that is met decides",
    cost=Cost(start=0.0012, columns=0.04, cells=0.013, votes=0.0037),
)
register(
    "fast_frugal_tree",
    heuristics.FastFrugalTreeClassifier(),
    family="heuristics",
    description="a few questions, each with an exit",
    cost=Cost(start=0.00092, columns=0.02, cells=0.048, classes=0.038, votes=0.005),
)
register(
    "elimination",
    heuristics.EliminationClassifier(),
    family="heuristics",
    description="each cue rules classes out",
    cost=Cost(start=0.0084, columns=0.19, cells=0.012, classes=0.012, votes=0.024),
)
register(
    "quickest",
    heuristics.QuickEstRegressor(),
    family="heuristics",
    description="the first cue that is lacking gives the value",
    cost=Cost(start=0.0021, rows=0.01, columns=0.011, cells=0.011),
)
register(
    "mapping",
    heuristics.MappingRegressor(),
    family="heuristics",
    description="the median of the rows with as many cues",
    cost=Cost(start=0.0033, rows=0.015, columns=0.011, cells=0.018),
)
register(
    "hdp",
    bayes.HDPClassifier(),
    family="bayes",
    description="clusters within each class, which classes may share",
    cost=Cost(rows=0.69, cells=0.58),
    startup=COMPILED,
)
register(
    "rational",
    bayes.RationalClassifier(),
    bayes.RationalRegressor(),
    family="bayes",
    description="clusters of rows, with the target as one more column",
    cost=Cost(rows=0.44, cells=0.51, votes=0.012),
    startup=COMPILED,
)
register(
    "sbr",
    sbr.SBRClassifier(),
    sbr.SBRRegressor(),
    family="sbr",
    description="a kernel machine that can also learn from rules",
    cost=Cost(start=0.038, rows=0.38, cells=0.31, votes=0.28),
)
