"""Models written by earlier versions. Never rewrite these files: for a new format, add new ones."""

import lzma
from pathlib import Path

import numpy as np
import pytest

from epihindcast import reconstruct
from neural.studies import study_of, timeline

STORED = Path(__file__).parent / "stored"
FIRST_DAYS = [None, None, 2] + [None] * 9
DURATIONS = {
    "ddmix": [0, 2, 3, 1, 4, 2, 1, 0, 0, 0, 0, 0],
    "learned": [0, 2, 3, None, 4, 2, 1, 0, 0, 0, 0, 0],
}


@pytest.mark.parametrize("method", DURATIONS)
def test_a_model_in_format_1_predicts_what_it_did(method, tmp_path):
    """The ddmix model was trained. The weights of the other repeat, so that it packs small."""
    model = tmp_path / "model"
    model.write_bytes(lzma.decompress((STORED / f"{method}-1.safetensors.xz").read_bytes()))
    result = reconstruct(study_of(DURATIONS[method], FIRST_DAYS), method, model=model)
    np.testing.assert_allclose(timeline(result), np.loadtxt(STORED / f"{method}-1.txt"), atol=1e-4)
