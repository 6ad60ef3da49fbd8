"""The kinds of vector."""

from svkit.experiment.graph import Input, Node
from svkit.experiment.system import VECTOR_KINDS, Part, System
from svkit.experiment.wiring.features import features, rows_of, ubm, ubm_parts


def vectors(system: System, part: Part, per: str = "utterance") -> Input:
    """The `system`'s vectors of a `part` of the speech: one `per` utterance, or one per model."""
    return VECTOR_KINDS[system.setting("vectors")](system, part, per)


def enrolment_vectors(system: System, part: Part) -> Input:
    """The vectors from which the `system` makes the models of a `part`."""
    return vectors(system, part, system.setting("enroll-per"))


@VECTOR_KINDS.add("anchor")
def location_vectors(system: System, part: Part, per: str) -> Node:
    anchors = system.node(
        "train-anchors", "models/anchors{}.h5", ubm=ubm(system), feats=features(system, Part("anchors"))
    )
    return _extract(system, anchors, part, per)


@VECTOR_KINDS.add("supervector")
def supervectors(system: System, part: Part, per: str) -> Node:
    return _extract(system, ubm(system), part, per)


@VECTOR_KINDS.add("ivector")
def ivectors(system: System, part: Part, per: str) -> Node:
    training = [features(system, own) for own in ubm_parts(system)]
    extractor = system.node("train-ivector", "models/ivector{}.h5", ubm=ubm(system), feats=training)
    return _extract(system, extractor, part, per)


@VECTOR_KINDS.add("network")
def embeddings(system: System, part: Part, per: str) -> Input:
    """Always one per utterance. Vectors that were imported as NAME.h5, beside the data directory, stand in."""
    if part.split:
        whole = embeddings(system, part.whole, per)
        return system.node("select-cohort", f"vectors/network{{}}/{part.name}.h5", background=whole, part=part.split)
    data = system.data(part.data)
    if (imported := data.with_suffix(".h5")).is_file():
        system.may_ignore("extract-embeddings", "augment-embeddings")
        return imported
    plain = system.node("extract-embeddings", f"vectors/network{{}}/{part.data}.h5", data=data)
    if part.data != "background" or not system.enabled("augment-embeddings"):
        return plain
    return system.node("augment-embeddings", "background-augmented{}.h5", beside=plain, data=data, vectors=plain)


def _extract(system: System, model: Node, part: Part, per: str) -> Node:
    if per == "utterance" and system.takes_rows(part):
        return rows_of(system, _extract(system.whole, model, Part("background"), per), part)
    path = f"vectors/{system.setting('vectors')}{{}}/{part.name}{'-models' if per == 'model' else ''}.h5"
    return system.node("extract-vectors", path, model=model, feats=features(system, part), per=per)
