"""A linear programme on HiGHS that grows, shrinks and is solved again from its last basis."""

from math import inf
from typing import NamedTuple

import highspy
import numpy as np
from scipy.sparse import csr_array

from epihindcast.methods.cascade.clock import OutOfTime, seconds_left

Status = highspy.HighsModelStatus
STEEPEST_EDGE = 2


class Optimum(NamedTuple):
    value: float
    point: np.ndarray
    reduced: np.ndarray
    activity: np.ndarray


class Programme:
    """Minimise `costs @ x + offset`, with each x from 0 to 1."""

    def __init__(self, costs: np.ndarray, offset: float = 0.0, once: bool = False) -> None:
        """For a programme that is solved only `once`, an interior point scales far better than simplex."""
        self._highs, self._columns = highspy.Highs(), np.arange(len(costs), dtype=np.int32)
        for option, value in (("output_flag", False), ("parallel", "off"), ("presolve", "off")):
            self._highs.setOptionValue(option, value)
        self._highs.setOptionValue("simplex_dual_edge_weight_strategy", STEEPEST_EDGE)
        if once:
            self._highs.setOptionValue("solver", "ipm")
        self._highs.addVars(len(costs), np.zeros(len(costs)), np.ones(len(costs)))
        self._highs.changeColsCost(len(costs), self._columns, costs)
        self._highs.changeObjectiveOffset(offset)

    def add(self, rows: csr_array, least: np.ndarray | float, most: np.ndarray | float = inf) -> None:
        count = rows.shape[0]
        limits = np.full(count, least, float), np.full(count, most, float)
        self._highs.addRows(count, *limits, rows.nnz, rows.indptr[:-1], rows.indices, rows.data)

    def drop(self, rows: np.ndarray) -> None:
        self._highs.deleteRows(len(rows), rows.astype(np.int32))

    def bound(self, columns: np.ndarray, least: np.ndarray, most: np.ndarray) -> None:
        self._highs.changeColsBounds(len(columns), self._columns[columns], least, most)

    def solve(self, ceiling: float = inf, deadline: float = inf) -> Optimum | None:
        """None where no point is below the ceiling."""
        left = seconds_left(deadline)
        self._highs.setOptionValue("time_limit", self._highs.getRunTime() + left)  # its clock never restarts
        self._highs.setOptionValue("objective_bound", ceiling)
        self._highs.run()
        status = self._highs.getModelStatus()
        if status == Status.kTimeLimit:
            raise OutOfTime
        if status in (Status.kInfeasible, Status.kObjectiveBound):
            return None
        if status != Status.kOptimal:
            raise RuntimeError(f"HiGHS stopped with the status {status.name}.")
        value, found = self._highs.getObjectiveValue(), self._highs.getSolution()
        parts = found.col_value, found.col_dual, found.row_value
        return Optimum(value, *(np.array(part) for part in parts)) if value < ceiling else None
