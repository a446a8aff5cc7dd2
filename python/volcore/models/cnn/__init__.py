"""The dilated causal CNN of Aradi, Petneházi and Gáll. Only training imports torch."""

from volcore.models.cnn.forecasters import IndividualCnn, JointCnn
from volcore.models.cnn.recipe import Recipe
from volcore.models.cnn.trained import TrainedCnn, load

__all__ = ["IndividualCnn", "JointCnn", "Recipe", "TrainedCnn", "load"]
