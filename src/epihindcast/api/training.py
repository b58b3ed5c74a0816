"""Train a neural method once, for many studies."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral
from os import PathLike
from pathlib import Path

from epihindcast.api.reconstruction import check_request
from epihindcast.errors import InputError
from epihindcast.io.results.folder import refusals_explained
from epihindcast.methods.neural import NEURAL, require_libraries
from epihindcast.methods.run import Progress, Run, quiet
from epihindcast.model.study import Study
from epihindcast.parallel import open_executor


@dataclass(frozen=True)
class Trained:
    """It stands for its path, so it can be passed as `model=`."""

    path: Path
    errors: tuple[float, ...]
    """After each epoch, the mean squared error of held-out timelines. The best epoch is the model."""

    def __fspath__(self) -> str:
        return str(self.path)

    __str__ = __fspath__


def train(
    study: Study | Sequence[Study],
    out: str | PathLike[str],
    method: str = "learned",
    seed: int = 0,
    *,
    past: Sequence[Study] | None = None,
    epochs: int | None = None,
    resume: bool = False,
    progress: Progress = quiet,
) -> Trained:
    """Train a model for studies like these, on simulations of them or else on `past` outbreaks.

    It is saved to `out` after each epoch. `resume` goes on from there, with its own seed and epochs.
    """
    studies = list(study) if isinstance(study, Sequence) else [study]
    if not studies:
        raise InputError("No study is given.", "Give at least one.")
    if isinstance(past, Study | str | PathLike):
        raise InputError("past isn't a list of studies.", "Pass each outbreak to epihindcast.load first.")
    for one in (*studies, *(past or ())):
        check_request(one, seed)
    if method not in NEURAL:
        raise InputError(f"The method {method!r} can't be trained.", f"Choose from {', '.join(NEURAL)}.")
    if epochs is not None and (not isinstance(epochs, Integral) or epochs < 1):
        raise InputError(f"There can't be {epochs!r} epochs.", "Ask for 1 or more.")
    path = Path(out).expanduser()
    if path.exists() and not resume:
        raise InputError(
            "It exists, and would be lost.", "Resume its training, or choose another file.", str(path)
        )
    require_libraries(method)

    from epihindcast.io.models import read_model, write_model
    from epihindcast.methods.neural import lessons, training

    model = read_model(path) if resume else None
    if model and epochs not in (None, model.epochs):
        remedy = "Resume it with those, or train a new model."
        raise InputError(f"Its training was planned for {model.epochs} epochs.", remedy, str(path))
    with open_executor(1, None) as executor:
        run = Run(model.seed if model else int(seed), executor, progress)
        progress("Preparing outbreaks", None)
        if past is None:
            taught = lessons.simulated(studies, method, run)
        else:
            taught = lessons.remembered(studies, past, method, run)
        if model and model.remit != taught.remit:
            remedy = "Resume it with the same method and studies, or choose another file."
            raise InputError("Its training began on something else.", remedy, str(path))
        with refusals_explained(path):
            path.parent.mkdir(parents=True, exist_ok=True)
        model = model or training.Training.begin(taught, run.seed, epochs and int(epochs))
        errors = model.errors
        for latest in training.epochs_of(model, taught, run):
            write_model(latest, path)
            errors = latest.errors
    return Trained(path, errors)
