"""The settings of the corpora whose speakers are split here."""

from dataclasses import dataclass

from svkit.corpora.splits import Limits
from svkit.engine.settings import setting


@dataclass(frozen=True)
class SplitSettings:
    anchors: int = setting(300, "The most anchor speakers.", minimum=2)
    per_speaker: int = setting(20, "The most utterances for an anchor, an enrolment or a client's tests.", minimum=1)
    background: int = setting(4000, "The most background utterances.", minimum=4)
    seed: int = setting(0, "Decides who goes where.", minimum=0)

    @property
    def limits(self) -> Limits:
        return Limits(self.anchors, self.per_speaker, self.background, self.seed)
