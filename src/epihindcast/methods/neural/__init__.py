"""Graph networks that turn counts of infectious days into timelines. Only their use imports JAX."""

from importlib.util import find_spec
from typing import TYPE_CHECKING

from epihindcast.errors import InputError
from epihindcast.methods.run import Run
from epihindcast.model.estimate import Estimate
from epihindcast.model.study import Study

from .puzzle import outline, pose

if TYPE_CHECKING:
    from .training import Training

NEURAL = ("learned", "ddmix")
LIBRARIES = ("jax", "equinox", "optax", "safetensors")


def ddmix(study: Study, run: Run, model: "Training | None" = None) -> Estimate:
    """The autoencoder of *Deep Demixing*, as published."""
    return _reconstruct("ddmix", study, run, model)


def learned(study: Study, run: Run, model: "Training | None" = None) -> Estimate:
    """A network whose probabilities agree with the durations, and allow for unobserved people."""
    return _reconstruct("learned", study, run, model)


def require_libraries(method: str) -> None:
    if missing := [name for name in LIBRARIES if find_spec(name) is None]:
        remedy = 'In your clone of epihindcast, run: pip install ".[neural]"'
        raise InputError(f"{method} needs libraries that aren't installed: {', '.join(missing)}.", remedy)


def _reconstruct(method: str, study: Study, run: Run, model: "Training | None") -> Estimate:
    """With no model, one is trained on simulations of the study itself."""
    require_libraries(method)
    puzzle = pose(study, method)

    from . import answer, lessons, training

    if model is None:
        simulated = lessons.simulated([study], method, run)
        model = training.trained(training.Training.begin(simulated, run.seed), simulated, run)
    else:
        model.remit.require(method, study, outline(study, method), model.file)
    run.progress("Reconstructing", None)
    return answer.estimate(model, study, puzzle, run)
