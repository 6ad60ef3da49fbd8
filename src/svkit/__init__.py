"""Speaker-verification experiments in the Kaldi recipe style.

Each name here is imported when it is first used, so that `import svkit` takes no time.
"""

from importlib import import_module

__version__ = "0.3.0"

_MODULES = {
    **dict.fromkeys(["UserError", "UnreadableAudio", "NoSpeech", "SeveralVoices", "UnknownSpeaker"], "errors"),
    "Recognizer": "speakers.recognizer",
    "diarize": "api",
    **dict.fromkeys(["Calibration", "fit_calibration"], "backend.calibration"),
    "load": "notebook.archives",
    "FrontEnd": "notebook.front_end",
    "GMM": "gmm.model",
    "NormChain": "backend.norm",
    "PLDA": "backend.plda",
    "SVM": "notebook.svm",
    "evaluate": "notebook.results",
    "run_experiment": "notebook.experiments",
    **dict.fromkeys(["plot_det", "plot_vectors"], "notebook.figures"),
}
__all__ = [
    "GMM",
    "PLDA",
    "SVM",
    "Calibration",
    "FrontEnd",
    "NoSpeech",
    "NormChain",
    "Recognizer",
    "SeveralVoices",
    "UnknownSpeaker",
    "UnreadableAudio",
    "UserError",
    "diarize",
    "evaluate",
    "fit_calibration",
    "load",
    "plot_det",
    "plot_vectors",
    "run_experiment",
]

TYPE_CHECKING = False  # as in `typing`, which is slow to import
if TYPE_CHECKING:
    from svkit.api import diarize
    from svkit.backend.calibration import Calibration, fit_calibration
    from svkit.backend.norm import NormChain
    from svkit.backend.plda import PLDA
    from svkit.errors import NoSpeech, SeveralVoices, UnknownSpeaker, UnreadableAudio, UserError
    from svkit.gmm.model import GMM
    from svkit.notebook.archives import load
    from svkit.notebook.experiments import run_experiment
    from svkit.notebook.figures import plot_det, plot_vectors
    from svkit.notebook.front_end import FrontEnd
    from svkit.notebook.results import evaluate
    from svkit.notebook.svm import SVM
    from svkit.speakers.recognizer import Recognizer


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module 'svkit' has no attribute '{name}'")
    return getattr(import_module(f"svkit.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *_MODULES})
