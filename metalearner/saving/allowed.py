"""The classes and functions that a model file may name.

To let models hold a new class, add its name to `CLASSES`. Loading sets its attributes or calls
it, so neither may touch files, the network or code. skops adds scikit-learn's estimators, and
NumPy's arrays and ufuncs.
"""

CLASSES = {
    "metalearner.adaptive": "AdaptiveClassifier AdaptiveRegressor",
    "metalearner.comparator": "AdaptiveComparator",
    "metalearner.estimate": "ExpectedScore",
    "metalearner.frugal_model": "Alone Recalibrated Simplicity",
    "metalearner.multilabel": "LabelBlend LabelBlends OneLabel",
    "metalearner.policy.advice": "Settings",
    "metalearner.policy.beliefs": "Beliefs",
    "metalearner.policy.policy": "Policy",
    "metalearner.policy.selected": "SelectorPolicy",
    "metalearner.policy.weigh": "Blend",
    "metalearner.saving.standins": """Booster Categorical Column Filled Frame Function Gap Index
        Location Masked Moment Objects Plain Series UnsavedSplits""",
    "metalearner.selection.base": "Selector",
    "metalearner.selection.blend": "BlendSelector",
    "metalearner.selection.forest": "ForestSelector",
    "metalearner.selection.kernel": "KernelSelector",
    "metalearner.selection.neighbours": "NeighbourSelector",
    "metalearner.selection.pairwise": "PairwiseSelector",
    "metalearner.selection.regression": "RegressionSelector",
    "metalearner.selection.static": "PortfolioSelector SingleBestSelector",
    "metalearner.selection.tuning": "TunedSelector",
    "metalearner.trust.background": "Background",
    "metalearner.trust.bins": "Bins",
    "metalearner.trust.conformal": "Ranks",
    "metalearner.trust.intervals": "Intervals Spread",
    "metalearner.trust.rates": "Diagnostics Rate",
    "metalearner.trust.record": "Trust",
    "toolbox.bayes.axes": "Axes",
    "toolbox.bayes.buffet": "IndianBuffet",
    "toolbox.bayes.cells": "Coding Prior",
    "toolbox.bayes.chains": "Run",
    "toolbox.bayes.filling": "Filler",
    "toolbox.bayes.franchise": "Draw Franchise State",
    "toolbox.bayes.hdp": "HDPClassifier",
    "toolbox.bayes.language": "DiscriminativeLanguageLearner GenerativeLanguageLearner",
    "toolbox.bayes.linear_gaussian": "GaussianFeatures LinearGaussian",
    "toolbox.bayes.mixture": "Mixture",
    "toolbox.bayes.noisy_or": "HiddenCauses NoisyOr",
    "toolbox.bayes.posterior": "GibbsPosterior",
    "toolbox.bayes.rational": "RationalModel",
    "toolbox.bayes.rational_learner": "RationalClassifier RationalRegressor",
    "toolbox.bayes.reading": "Reading",
    "toolbox.bayes.relational": "InfiniteRelationalModel",
    "toolbox.bayes.relational_chain": "Blocks",
    "toolbox.bayes.validated": "MixtureModel",
    "toolbox.calibration": "LineCalibration ProbabilityCalibration",
    "toolbox.column_tests": "BoundTests _Parts",
    "toolbox.comparison.adapters": """AskedModel ClassifierComparator DifferenceModel EstimateModel
        ForeignComparator RegressorComparator""",
    "toolbox.comparison.cues": "CueReader IndicatorReader",
    "toolbox.comparison.differences": "Units",
    "toolbox.comparison.ranks": "Counts",
    "toolbox.comparison.readable": "CueUse",
    "toolbox.comparison.scores": "Standardiser",
    "toolbox.conditions": "Condition",
    "toolbox.connectionist.alcove": "ALCOVE ALCOVEClassifier AlcoveNetwork",
    "toolbox.connectionist.backpropagation": "Networks",
    "toolbox.connectionist.network": "NetworkClassifier NetworkModel NetworkRegressor",
    "toolbox.connectionist.pair_network": "NetworkComparator PairNetwork",
    "toolbox.connectionist.radial_basis": "RadialBasis RadialBasisClassifier RadialBasisRegressor",
    "toolbox.connectionist.sustain": "Panel SUSTAIN SUSTAINClassifier SustainNetwork",
    "toolbox.encoding.categories": "CategoryReader MixedReader",
    "toolbox.encoding.dates": "DateReader DurationReader",
    "toolbox.encoding.design": "Design Scale",
    "toolbox.encoding.encoder": "Encoder",
    "toolbox.encoding.feature": "Feature",
    "toolbox.encoding.numbers": "NumberReader",
    "toolbox.encoding.ramps": "Ramps",
    "toolbox.encoding.text": "TextReader",
    "toolbox.exemplar.attention": "Attention",
    "toolbox.exemplar.components": "Components",
    "toolbox.exemplar.context_learners": "Chooser GCMClassifier PrototypeModelClassifier",
    "toolbox.exemplar.context_model": "GCM PrototypeModel",
    "toolbox.exemplar.context_pair": "Context ExemplarComparator",
    "toolbox.exemplar.densities": "ClassDensities KernelDensityClassifier MixtureClassifier",
    "toolbox.exemplar.focused": "FocusedModel",
    "toolbox.exemplar.gaussian_process": "Expert",
    "toolbox.exemplar.kernel": "KernelClassifier KernelModel KernelRegressor",
    "toolbox.exemplar.nearest_pair": "NearestPairComparator NearestPairs",
    "toolbox.exemplar.neighbours": "Exemplars NeighboursClassifier NeighboursRegressor",
    "toolbox.exemplar.processes": "GaussianProcessClassifier GaussianProcessRegressor",
    "toolbox.exemplar.prototypes": "BlobModel PrototypeClassifier PrototypeRegressor Prototypes",
    "toolbox.exemplar.rank_kernel": "RankEstimates RankKernelComparator RankScale",
    "toolbox.exemplar.similarity": "Memory Parameters",
    "toolbox.export.rule": "Points Slope",
    "toolbox.foreign": "ForeignClassifier ForeignModel ForeignRegressor",
    "toolbox.foreign_views": "Inputs",
    "toolbox.heuristics.cue_rule": "CueRule",
    "toolbox.heuristics.elimination": "Elimination EliminationClassifier",
    "toolbox.heuristics.fast_frugal_tree": "FastFrugalTreeClassifier GrownModel",
    "toolbox.heuristics.frugal_tree": "FrugalTree Stakes",
    "toolbox.heuristics.lexicographic": """DecisionList LexicographicClassifier
        LexicographicRegressor""",
    "toolbox.heuristics.many_reasons": "FranklinsRule NaiveBayes Tallying",
    "toolbox.heuristics.mapping": "CountMap MappingRegressor",
    "toolbox.heuristics.one_reason": """GreedyTakeTheBest Minimalist SingleCue TakeTheBest
        TakeTheLast""",
    "toolbox.heuristics.pair_heuristic": "PairHeuristic",
    "toolbox.heuristics.quickest": "QuickEstRegressor",
    "toolbox.heuristics.recognition": "RecognitionHeuristic RecognitionRule",
    "toolbox.heuristics.scorecard": """LinearRuleClassifier LinearRuleRegressor ScorecardClassifier
        ScorecardRegressor ShortSum""",
    "toolbox.heuristics.tallying": "Tally TallyModel TallyingClassifier TallyingRegressor",
    "toolbox.heuristics.tree_shell": "TreeModel",
    "toolbox.heuristics.written_tree": "WrittenTreeClassifier",
    "toolbox.linear.comparators": "LinearComparator LogisticComparator WeightedSum",
    "toolbox.linear.penalised": "LinearModel",
    "toolbox.linear.ridge": "LogisticClassifier RidgeRegressor",
    "toolbox.linear.splines": "SplineBasis SplineClassifier SplineRegressor",
    "toolbox.rules.binding": "Monotone RuleSet",
    "toolbox.rules.cells": "Spellings _Respelling",
    "toolbox.rules.collective": "CollectiveClassifier",
    "toolbox.rules.formula": "AtLeast Fact Implies Label Limit Link Not Quantified",
    "toolbox.rules.outputs": "Outputs",
    "toolbox.rules.overruled": "Overruled",
    "toolbox.rules.rule": "ParsedRule Rule",
    "toolbox.sbr.basis": "Basis",
    "toolbox.sbr.estimators": "SBRClassifier SBRRegressor",
    "toolbox.sbr.heads": "Head",
    "toolbox.sbr.machine": "Machine",
    "toolbox.scaling": "TargetScale",
    "toolbox.stimuli": "StimulusSpace",
    "toolbox.trees.boosters": "HistogramBooster LightBooster",
    "toolbox.trees.boosting": "BoostedModel BoostingClassifier BoostingRegressor",
    "toolbox.trees.c45": "C45Classifier C45Tree",
    "toolbox.trees.cart": "CartClassifier CartRegressor Tree",
    "toolbox.trees.forest": """ExtraTreesClassifier ExtraTreesRegressor ForestModel Grove
        RandomForestClassifier RandomForestRegressor""",
    "toolbox.trees.induction": "Branching",
    "toolbox.trees.inputs": "TreeInputs",
    "toolbox.trees.pair_trees": "C45Comparator CartComparator PairTree",
    # Other libraries' classes.
    "builtins": "complex frozenset object range set",
    "collections": "Counter OrderedDict defaultdict",
    "datetime": "date datetime time timedelta timezone",
    "decimal": "Decimal",
    "lightgbm.sklearn": "LGBMClassifier LGBMRegressor",
    "numpy": "dtype",
    "pandas": "Interval",
    "scipy.sparse._csc": "csc_array csc_matrix",
    "scipy.sparse._csr": "csr_array csr_matrix",
    "sklearn.calibration": "_CalibratedClassifier _SigmoidCalibration",
    "sklearn.compose._column_transformer": "make_column_selector",
    "sklearn.ensemble._hist_gradient_boosting.predictor": "TreePredictor",
    "sklearn.gaussian_process._gpc": "_BinaryGaussianProcessClassifierLaplace",
    "sklearn.gaussian_process.kernels": """ConstantKernel DotProduct ExpSineSquared Exponentiation
        Matern Product RBF RationalQuadratic Sum WhiteKernel""",
    "sklearn.metrics._dist_metrics": "EuclideanDistance64 ManhattanDistance64",
    "sklearn.metrics._scorer": "_MultimetricScorer _PassthroughScorer _Scorer",
    "sklearn.model_selection._split": """GroupKFold GroupShuffleSplit KFold LeaveOneGroupOut
        LeaveOneOut RepeatedKFold RepeatedStratifiedKFold ShuffleSplit StratifiedGroupKFold
        StratifiedKFold StratifiedShuffleSplit TimeSeriesSplit""",
    "sklearn.neighbors._ball_tree": "BallTree",
    "sklearn.neighbors._kd_tree": "KDTree",
    "sklearn.neural_network._stochastic_optimizers": "AdamOptimizer SGDOptimizer",
    "sklearn.tree._tree": "Tree",
    "sklearn.utils._bunch": "Bunch",
}

FUNCTIONS = {
    "toolbox.exemplar.gaussian_process": "Expert.predict",
    "toolbox.exemplar.processes": "_likeliest_chances",
    "toolbox.heuristics.tree_shell": "encoded_values",
    "toolbox.linear.ridge": "standard_view",
    "numpy": "asarray max mean median min sum",
    "sklearn.feature_selection": """chi2 f_classif f_regression mutual_info_classif
        mutual_info_regression r_regression""",
    "sklearn.metrics": """accuracy_score average_precision_score balanced_accuracy_score
        brier_score_loss cohen_kappa_score d2_absolute_error_score d2_pinball_score
        explained_variance_score f1_score fbeta_score hamming_loss jaccard_score log_loss
        matthews_corrcoef max_error mean_absolute_error mean_absolute_percentage_error
        mean_gamma_deviance mean_pinball_loss mean_poisson_deviance mean_squared_error
        mean_squared_log_error mean_tweedie_deviance median_absolute_error precision_score
        r2_score recall_score roc_auc_score root_mean_squared_error
        root_mean_squared_log_error top_k_accuracy_score zero_one_loss""",
}


def full_name(kind: type) -> str:
    return f"{kind.__module__}.{kind.__name__}"


def allowed_classes() -> frozenset[str]:
    return _full_names(CLASSES)


def allowed_functions() -> frozenset[str]:
    return _full_names(FUNCTIONS)


def _full_names(by_module: dict[str, str]) -> frozenset[str]:
    return frozenset(f"{at}.{name}" for at, names in by_module.items() for name in names.split())
