"""The papers' overall accuracies, to stand beside ours where the task is the same."""

from typing import NamedTuple


class Published(NamedTuple):
    source: str
    method: str
    oa: float
    galaxies: int  # in the whole sample, of which a tenth was tested


_BARCHI_METHODS = {"cymorph_dt": "tree", "cymorph_svm": "SVM", "cymorph_mlp": "MLP", "googlenet": "CNN"}
_BARCHI_CUTS = (5, 10, 20)
_GZ1_SIZES, _GZ2_SIZES = (104_787, 89_829, 58_030), (138_430, 110_163, 67_637)
# Tables 3 and 4: for each K cut, the four methods above.
_BARCHI_OA = {
    "two_class": ((94.8, 94.6, 94.6, 98.7), (95.7, 95.8, 95.6, 99.1), (98.5, 98.6, 98.6, 99.5)),
    "three_class": ((71.9, 71.2, 71.2, 80.8), (71.9, 74.6, 74.9, 81.8), (78.7, 78.5, 78.8, 82.7)),
    "seven_class": ((63.0, 62.5, 63.3, 72.2), (62.9, 62.6, 63.0, 77.6), (65.9, 65.8, 66.0, 70.0)),
    "nine_class": ((60.9, 63.2, 63.0, 70.2), (60.5, 63.8, 63.6, 75.7), (63.5, 66.4, 66.2, 67.4)),
    "eleven_class": ((49.3, 48.8, 49.4, 63.0), (51.6, 51.6, 51.7, 63.0), (57.7, 57.4, 57.7, 65.2)),
}


def published_result(
    dataset: str, task: str, classes: list[str], k_min: float, method: str
) -> Published | None:
    """The same method's figure, or for a method that the paper lacks, the paper's network's."""
    if method in ("majority", "colour_only"):
        return None
    if dataset == "gz2_five" and len(classes) == 5:
        return Published("Zhu et al. 2019", "ResNet", 0.952, 28_790)
    if classes == ["elliptical", "spiral"] and dataset in ("gz1", "barchi_features"):
        task, sizes = "two_class", _GZ1_SIZES
    elif task != "two_class" and task in _BARCHI_OA and dataset in ("gz2", "barchi_features"):
        sizes = _GZ2_SIZES
    else:
        return None
    k_min = k_min or _BARCHI_CUTS[0]  # the paper has no uncut sample
    if k_min not in _BARCHI_CUTS:
        return None
    cut, method = _BARCHI_CUTS.index(k_min), method if method in _BARCHI_METHODS else "googlenet"
    oa = _BARCHI_OA[task][cut][list(_BARCHI_METHODS).index(method)] / 100
    return Published(f"Barchi et al. 2020, K ≥ {k_min:g}", _BARCHI_METHODS[method], oa, sizes[cut])
