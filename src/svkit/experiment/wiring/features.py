"""Features, with any trained part of the front end, and the UBM."""

from typing import Any

from svkit.experiment.graph import Node
from svkit.experiment.names import Mark
from svkit.experiment.system import Part, System
from svkit.experiment.wiring.wideband import is_wideband
from svkit.frontend.band import WIDE_RATE

TRAINED = ("train-feature-map", "train-hlda")


def features(system: System, part: Part) -> Node:
    """The features of a `part` of the speech, as the `system`'s models see them."""
    if part.split:
        whole = features(system, part.whole)
        return system.node("select-cohort", f"{part.name}{{}}.h5", beside=whole, background=whole, part=part.split)
    if system.takes_rows(part):
        return rows_of(system, features(system.whole, Part("background")), part)
    plain = _transformed(system, part, "features", _hlda(system))
    if not system.setting("name", "train-transform"):
        return plain
    before = [_transformed(system, own, "features", _hlda(system)) for own in ubm_parts(system)]
    model = system.node("train-transform", "models/transform{}.h5", feats=before)
    return system.node(
        "transform-features", f"transformed{{}}/{part.name}.h5", feats=plain, transform=model, normalize="none"
    )


def rows_of(system: System, whole: Node, part: Part) -> Node:
    """What the `whole` background's archive holds of a held-out `part` of the `system`'s speech."""
    path = whole.path.relative_to(system.exp).with_name(f"{part.name}.h5")
    return system.node("subset-archive", str(path), whole=whole, data=system.data(part.data))


def ubm(system: System) -> Node:
    return system.node("train-ubm", "models/ubm{}.h5", feats=[features(system, part) for part in ubm_parts(system)])


def ubm_parts(system: System) -> list[Part]:
    """What the UBM, and any trained part of the front end, learn from."""
    if system.has("ubm"):
        return [Part("ubm")]
    return [Part("anchors"), Part("background")] if system.has("anchors") else [Part("background")]


def _extracted(system: System, part: Part) -> Node:
    if part.augmented:
        plain, data = _extracted(system, Part(part.data)), system.data(part.data)
        return system.node("augment-features", f"{part.name}{{}}.h5", beside=plain, data=data, feats=plain)
    detector = None
    if system.setting("vad", "extract-features") == "mlp":
        detector = system.node("train-vad", "models/vad{}.h5", data=[system.data(p.data) for p in ubm_parts(system)])
    # The folder follows the config's own sections, so that one system's transforms move nobody's features.
    usual = system.config.values
    raw = any(usual(stage)["enabled"] for stage in TRAINED) or usual("transform-features")["normalize"] != "none"
    band: dict[str, Any] = {"sample_rate": WIDE_RATE} if _widens(system) else {}
    marks = (Mark("extract-features", "sample-rate", WIDE_RATE),) if band else ()
    path = f"{'raw-features' if raw else 'features'}{{}}/{part.name}.h5"
    return system.node(
        "extract-features", path, marks=marks, data=system.data(part.data), vad_model=detector, wideband=False, **band
    )


def _widens(system: System) -> bool:
    wanted, rate = (system.setting(key, "extract-features") for key in ("wideband", "sample-rate"))
    return wanted and rate < WIDE_RATE and is_wideband(system)


def _transformed(system: System, part: Part, folder: str, hlda: Node | None) -> Node:
    extracted, mapping = _extracted(system, part), _feature_map(system)
    if not (mapping or hlda or system.setting("normalize", "transform-features") != "none"):
        return extracted
    marks = system.marks("train-feature-map", "enabled") + system.marks(
        "train-hlda", *["enabled"] * (folder == "features")
    )
    return system.node(
        "transform-features", f"{folder}{{}}/{part.name}.h5", marks=marks, feats=extracted, map=mapping, hlda=hlda
    )


def _feature_map(system: System) -> Node | None:
    if not system.enabled("train-feature-map"):
        return None
    extracted = [_extracted(system, part) for part in ubm_parts(system)]
    return system.node("train-feature-map", "models/feature-map{}.h5", feats=extracted)


def _hlda(system: System) -> Node | None:
    """It is trained on the frames as they will reach it."""
    if not system.enabled("train-hlda"):
        return None
    before = [_transformed(system, part, "before-hlda", None) for part in ubm_parts(system)]
    return system.node("train-hlda", "models/hlda{}.h5", feats=before)
