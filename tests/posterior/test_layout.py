"""Kernels can't import the model's constants, as their cache wouldn't notice a change. So they must agree."""

from epihindcast.methods.posterior.kernels import layout
from epihindcast.model import network
from epihindcast.model.evidence import UNKNOWN, Stage
from epihindcast.model.histories import OUTSIDE


def test_the_kernels_constants_are_the_models():
    assert {stage.name: stage.value for stage in Stage}.items() <= vars(layout).items()
    assert layout.CERTAIN == network.CERTAIN
    assert layout.NONE == UNKNOWN == OUTSIDE
