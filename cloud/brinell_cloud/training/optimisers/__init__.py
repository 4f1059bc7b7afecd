"""Population searches. Each is a generator behind one interface: see `search.minimise`."""

from brinell_cloud.training.optimisers.gndo import gndo
from brinell_cloud.training.optimisers.mpa import mpa
from brinell_cloud.training.optimisers.pso import pso
from brinell_cloud.training.optimisers.search import Budget, Optimiser, Outcome, minimise
from brinell_cloud.training.optimisers.whales import lmwoa, woa

__all__ = ["Budget", "Optimiser", "Outcome", "gndo", "lmwoa", "minimise", "mpa", "pso", "woa"]
