"""A trained model as one safetensors file: arrays and JSON, and nothing that runs. Needs the neural extra."""

import json
from dataclasses import asdict, replace
from os import PathLike
from pathlib import Path
from typing import Any

import jax
import numpy as np
from pydantic import BaseModel, Field
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from epihindcast import __version__
from epihindcast.errors import InputError
from epihindcast.io.results.folder import refusals_explained, staged
from epihindcast.methods.neural.puzzle import MOST_DAYS
from epihindcast.methods.neural.remit import Remit
from epihindcast.methods.neural.training import Training, new_network

FORMAT = 1
"""Raise this when a network, its features or the description changes."""
KEY = "epihindcast"


class Description(BaseModel):
    remit: Remit
    seed: int = Field(ge=0)
    epochs: int = Field(ge=1)
    steps: int = Field(ge=1)
    errors: tuple[float, ...] = Field(min_length=1)
    claimed: float


def write_model(model: Training, path: Path) -> None:
    """The earlier file stays whole until the new one is."""
    about = {"format": FORMAT, "version": __version__, "remit": asdict(model.remit)}
    about |= {name: getattr(model, name) for name in ("seed", "epochs", "steps", "errors", "claimed")}
    named = jax.tree.leaves_with_path(_arrays(model))
    content = save({_name(key): np.asarray(array) for key, array in named}, {KEY: json.dumps(about)})
    with refusals_explained(path), staged(path) as file:
        file.write_bytes(content)


def read_model(path: str | PathLike[str]) -> Training:
    remedy = "Name a file that `epihindcast train` wrote."
    if not isinstance(path, str | PathLike):
        raise InputError(f"A {type(path).__name__} isn't the path of a model.", remedy)
    try:
        with safe_open(Path(path).expanduser(), "numpy") as file:
            about = json.loads(file.metadata()[KEY])
            if about["format"] == FORMAT:
                return replace(_filled(Description(**about), file), file=str(path))
    except FileNotFoundError:
        raise InputError("There is no such file.", remedy, str(path)) from None
    except (OSError, SafetensorError, ValueError, LookupError, TypeError):
        raise InputError("It isn't a model, or it is damaged.", remedy, str(path)) from None
    cause = f"It is in format {about['format']}, and this version reads format {FORMAT}."
    raise InputError(cause, "Use the version that wrote it, or train again.", str(path))


def _filled(about: Description, file: Any) -> Training:
    def stored(key: Any, blank: jax.Array) -> jax.Array:
        array = file.get_tensor(_name(key))
        if array.shape != blank.shape or array.dtype != blank.dtype or not np.isfinite(array).all():
            raise ValueError(key)
        return jax.device_put(array)

    if not 2 <= about.remit.days <= MOST_DAYS:
        raise ValueError(about.remit.days)
    blank = Training.blank(about.remit, about.seed, about.epochs, about.steps, new_network(about.remit, 0))
    blank = replace(blank, errors=about.errors, claimed=about.claimed)
    return replace(blank, **jax.tree.map_with_path(stored, _arrays(blank)))


def _arrays(model: Training) -> dict[str, Any]:
    """A finished model leaves out what resuming needs, so it doesn't depend on the optimiser's layout."""
    names = ("best",) if model.finished else ("best", "latest", "optimiser_state")
    return {name: getattr(model, name) for name in names}


def _name(key: Any) -> str:
    return jax.tree_util.keystr(key, simple=True, separator=".")
