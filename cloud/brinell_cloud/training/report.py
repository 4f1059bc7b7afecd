"""The page that `brinell evaluate --report` writes."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from html import escape
from typing import Any

import numpy as np
from sklearn.manifold import TSNE

from brinell.dsp.spectra import fault_frequency_ratio
from brinell.machine.bearing import PARTS, known_figures
from brinell.methods.fmd_dbn import FmdDbn
from brinell.report.figures import Figure, figure, rounded
from brinell.report.pages import environment
from brinell.report.scores import confusion_figure, search_figure
from brinell_cloud.training.evaluation import Trial

_SYMBOLS = ("circle", "square", "diamond", "cross", "triangle-up")


def evaluation_page(manifest: str, summary: dict[str, Any], trials: Sequence[Trial]) -> bytes:
    first = trials[0]
    page = environment("brinell_cloud.training").get_template("evaluation.html")
    return page.render(
        manifest=manifest,
        summary=summary,
        confusion=confusion_figure(summary["labels"], summary["confusion"]),
        figures=[search_figure(first.fitted.classifier.curves), *_maps(first)],
        chosen=Counter(name for choice in summary["chosen"] for name in choice["features"]).most_common(),
        ratios=_fault_frequency_ratios(first),
    ).encode(errors="replace")


def _maps(trial: Trial) -> list[Figure]:
    """t-SNE of the first fold's test windows, stage by stage."""
    features, truth = trial.sample
    if len(features) < 8:
        return []
    maps = []
    for stage, values in trial.fitted.classifier.layers(features).items():
        # The jitter keeps t-SNE from failing on one column, or on rows that are all alike.
        values = np.c_[values, np.random.default_rng(0).normal(0, 1e-6, (len(values), 2))]
        places = TSNE(perplexity=min(30, len(values) / 4), random_state=0, max_iter=500).fit_transform(values)
        traces = [
            {
                "name": escape(trial.fitted.labels[k]),
                "mode": "markers",
                "marker": {"size": 6, "symbol": _SYMBOLS[k // 10 % 5]},
            }
            | {axis: rounded(places[truth == k, n], 3) for n, axis in enumerate("xy")}
            for k in np.unique(truth)
        ]
        title = f"t-SNE of the first fold's test windows: {stage.lower().replace('rbm', 'RBM')}"
        maps.append(
            figure(title, "", "", traces, height=420, legend={"orientation": "v", "x": 1, "y": 1, "yanchor": "top"})
        )
    return maps


def _fault_frequency_ratios(trial: Trial) -> dict[str, list[float]]:
    """For `fmd-dbn`: each faulty label's ratio in the input and in the chosen mode, over a few test windows."""
    extractor, ratios = trial.fitted.extractor, defaultdict(list)
    for example in trial.test:
        rpm, part = example.recording.rpm, next((part for part in PARTS if part == example.fault), None)
        if isinstance(extractor, FmdDbn) and rpm and (bearing := known_figures(example.bearing)) and part:
            frequency = bearing.order(part) * rpm / 60 / extractor.sample_rate
            for start in example.used_starts[:5]:
                channel = extractor.centred_window(example.recording.samples, start)[0]
                ratios[example.label].append(
                    [fault_frequency_ratio(x, frequency) for x in (channel, extractor.best_mode(channel))]
                )
    return {label: np.mean(pairs, axis=0).tolist() for label, pairs in ratios.items()}
