"""The results in other programs' formats."""

from collections.abc import Callable, Iterable
from pathlib import Path

import polars as pl

from epihindcast.errors import InputError
from epihindcast.io.results import Result
from epihindcast.io.results.summary import flattened
from epihindcast.io.results.text import write_csv
from epihindcast.io.results.workbook import write_sheets

TABLES = ("infections", "timeline", "transmissions", "curve", "doubted_tests")
SHOWN = 0.05
"""Networks leave out less likely people and links, which a viewer would draw as boldly as the rest."""
SHEET_ROWS = 1_048_576
CONTROL_PICTURES = {chr(code): chr(0x2400 + code) for code in range(32) if chr(code) not in "\t\n\r"}
"""XML can't hold these codes, but Unicode has a symbol for each."""


def excel(result: Result, folder: Path) -> None:
    figures, values = zip(*flattened(result.summary), strict=True)
    sheets = {"summary": pl.DataFrame({"figure": figures, "value": pl.Series(values, dtype=pl.Object)})}
    for name in TABLES:
        table = getattr(result, name)
        note = f"Its {table.height:,} rows don't fit on a sheet. See {name}.csv."
        sheets[name] = table if table.height < SHEET_ROWS else pl.DataFrame(schema=[note])
    write_sheets(folder / "results.xlsx", sheets)


def parquet(result: Result, folder: Path) -> None:
    for name in TABLES:
        with (folder / f"{name}.parquet").open("wb") as file:
            getattr(result, name).write_parquet(file)


def graphml(result: Result, folder: Path) -> None:
    import networkx as nx

    as_xml = pl.col(pl.String).str.replace_many(CONTROL_PICTURES)
    nodes, links = (table.with_columns(as_xml) for table in _network(result, "source", "target"))
    graph = nx.DiGraph()
    for node in nodes.with_columns(pl.col(pl.Date).cast(pl.String)).iter_rows(named=True):
        graph.add_node(node.pop("id"), **{key: value for key, value in node.items() if value is not None})
    graph.add_edges_from(
        (link.pop("source"), link.pop("target"), link) for link in links.iter_rows(named=True)
    )
    nx.write_graphml(graph, folder / "transmissions.graphml")


def microbetrace(result: Result, folder: Path) -> None:
    nodes, links = _network(result, "source", "target")
    write_csv(folder / "microbetrace_nodes.csv", [nodes])
    write_csv(folder / "microbetrace_links.csv", [links])


def epicontacts(result: Result, folder: Path) -> None:
    nodes, links = _network(result, "from", "to")
    write_csv(folder / "epicontacts_linelist.csv", [nodes])
    write_csv(folder / "epicontacts_contacts.csv", [links])


def rankings(result: Result, folder: Path) -> None:
    for name in ("sources", "source_groups", "spreaders"):
        write_csv(folder / f"{name}.csv", [getattr(result, name)])


def _network(result: Result, giver: str, taker: str) -> tuple[pl.DataFrame, pl.DataFrame]:
    """A link is no likelier than either of its ends, so both ends are among the nodes."""
    nodes = result.infections.filter(pl.col("p_infected") >= SHOWN).rename({"person": "id"})
    links = result.transmissions.drop_nulls().filter(pl.col("probability") >= SHOWN)
    return nodes, links.rename({"infector": giver, "infectee": taker})


Export = Callable[[Result, Path], None]
EXPORTS: dict[str, Export] = {
    export.__name__: export for export in (excel, parquet, graphml, microbetrace, epicontacts, rankings)
}


def chosen(names: str | Iterable[str]) -> list[Export]:
    wanted = dict.fromkeys(name.lower() for name in ([names] if isinstance(names, str) else names))
    for name in wanted:
        if name not in EXPORTS:
            raise InputError(f"There is no export {name!r}.", f"Choose from {', '.join(EXPORTS)}.")
    return [EXPORTS[name] for name in wanted]
