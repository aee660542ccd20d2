"""Pictures of a fitted model. They need the `plot` extra, which loads with the first one.

Each takes the model first, draws on `ax` or on a new figure, and returns the matplotlib Axes.
"""

from boostcore.plot._dependence import partial_dependence
from boostcore.plot._importance import importance
from boostcore.plot._learning_curve import learning_curve
from boostcore.plot._shap_summary import shap_summary
from boostcore.plot._tree import tree

__all__ = ["importance", "learning_curve", "partial_dependence", "shap_summary", "tree"]
