"""Feature extractors, one for each method. Training and inference use the same ones."""

from brinell.methods.mvmd_svm import MvmdSvm

AnyExtractor = MvmdSvm
