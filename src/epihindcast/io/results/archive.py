"""draws.arrow: a study and its estimate, whole, so that a result loads back without a rerun.

The file is one Arrow row. Each array is a compressed column, and the column `layout` is JSON that puts
them back into the model's classes. Nothing in it is code.
"""

import json
from dataclasses import fields, is_dataclass
from datetime import date
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from epihindcast.errors import InputError
from epihindcast.model import assumptions, estimate, evidence, histories, network, period, study

NAME = "draws.arrow"
FORMAT = 1
"""A class of the model may gain a field with a default, which earlier files then take. Any other change to
the fields needs a new format, and a migration here."""
REMEDY = "If a later version wrote it, upgrade epihindcast. Otherwise reconstruct the study again."

_CLASSES = {
    name: member
    for module in (assumptions, estimate, evidence, histories, network, period, study)
    for name, member in vars(module).items()
    if isinstance(member, type) and is_dataclass(member)
}


def write_archive(path: Path, content: dict[str, Any]) -> None:
    columns: list[pl.Series] = []
    layout = json.dumps({"format": FORMAT, "content": _pack(content, columns)})
    table = pl.DataFrame([pl.Series("layout", [layout]), *columns])
    with path.open("wb") as file:
        table.write_ipc(file, compression="zstd")


def read_archive(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            table = pl.read_ipc(file)
        layout = json.loads(table["layout"][0])
        if layout["format"] == FORMAT:
            return dict(_unpack(layout["content"], table))
    except FileNotFoundError:
        remedy = "Name a folder of results. Pseudonymised ones lack this file: use a run with real ids."
        raise InputError("There is no such file.", remedy, str(path)) from None
    except (OSError, ValueError, LookupError, TypeError, pl.exceptions.PolarsError) as error:
        raise InputError(f"It can't be read: {error}.", REMEDY, str(path)) from None
    cause = f"It is in format {layout['format']}, and this version reads format {FORMAT}."
    raise InputError(cause, REMEDY, str(path))


def _pack(value: Any, columns: list[pl.Series]) -> Any:
    """A JSON scalar, or a list that starts with the kind of thing it holds."""

    def each(items: Any) -> dict[str, Any]:
        return {name: _pack(item, columns) for name, item in items}

    if isinstance(value, pl.Series):
        columns.append(value.alias(str(len(columns))).implode())
        return ["series", columns[-1].name]
    if isinstance(value, np.ndarray) and value.dtype == histories.INFECTION:
        return ["infections", each((name, value[name]) for name in histories.INFECTION.names or ())]
    if isinstance(value, np.ndarray):
        return ["array", _pack(pl.Series(value.ravel()), columns), value.shape]
    if isinstance(value, csr_array):
        return ["sparse", _pack((value.data, value.indices, value.indptr), columns), value.shape]
    if isinstance(value, pl.DataFrame):
        return ["frame", each(value.to_dict().items())]
    if is_dataclass(value):
        return [type(value).__name__, each((f.name, getattr(value, f.name)) for f in fields(value))]
    if isinstance(value, dict):
        return ["dict", each(value.items())]
    if isinstance(value, tuple | list):
        return ["tuple", [item if type(item) is str else _pack(item, columns) for item in value]]
    if isinstance(value, date):
        return ["date", value.isoformat()]
    return value.item() if isinstance(value, np.generic) else value


def _unpack(packed: Any, table: pl.DataFrame) -> Any:
    def each(items: dict[str, Any]) -> dict[str, Any]:
        return {name: _unpack(item, table) for name, item in items.items()}

    match packed:
        case ["series", column]:
            return table[column][0]
        case ["infections", parts]:
            columns = each(parts)
            records = np.zeros(len(columns["draw"]), histories.INFECTION)
            for name, values in columns.items():
                records[name] = values
            return records
        case ["array", series, shape]:
            return _unpack(series, table).to_numpy(writable=True).reshape(shape)
        case ["sparse", parts, shape]:
            return csr_array(_unpack(parts, table), tuple(shape))
        case ["frame", parts]:
            return pl.DataFrame(each(parts))
        case ["dict", parts]:
            return each(parts)
        case ["tuple", items]:
            return tuple(_unpack(item, table) for item in items)
        case ["date", text]:
            return date.fromisoformat(text)
        case [name, parts]:
            return _CLASSES[name](**each(parts))
    return packed
