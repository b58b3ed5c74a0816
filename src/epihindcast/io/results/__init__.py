"""From an estimate to the tables, summary and files that users read."""

from typing import Any, Protocol

import polars as pl

from epihindcast.model.estimate import Estimate
from epihindcast.model.study import Study


class Result(Protocol):
    """What the exports and the report need of a reconstruction."""

    @property
    def study(self) -> Study: ...
    @property
    def estimate(self) -> Estimate: ...
    @property
    def infections(self) -> pl.DataFrame: ...
    @property
    def transmissions(self) -> pl.DataFrame: ...
    @property
    def curve(self) -> pl.DataFrame: ...
    @property
    def doubted_tests(self) -> pl.DataFrame: ...
    @property
    def summary(self) -> dict[str, Any]: ...
