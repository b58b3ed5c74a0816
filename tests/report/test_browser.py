"""The page, as a reader uses it."""

import re
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import epihindcast
from epihindcast.model.estimate import Estimate
from epihindcast.model.histories import UNTRACED, Histories
from report.browser import CHROMIUM, chromium, opened
from report.names import ABSENT, FIRST, GROUP, POOL, SECOND, SETTING, THIRD, TWIN

pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="Chromium isn't on the PATH")


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def read(browser, tmp_path):
    """Opens a result's report. Whatever a test then does must cause no error and no request."""
    visits = []

    def open_report(result, **size):
        result.write(tmp_path, report=True)
        visits.append(opened(browser, tmp_path / "report.html", **size))
        return visits[-1].page

    yield open_report
    for visit in visits:
        visit.page.close()
        assert (visit.errors, visit.requests) == ([], [])


def choose(page, name):
    page.fill("#search", name)
    page.locator("#people tbody button").first.click()
    view = {"text": page.inner_text("#person-view"), "name": page.inner_text("#person-name")}
    page.keyboard.press("Escape")
    return view


def sides(page):
    return len(re.findall(rb"/Type\s*/Page\b", page.pdf(prefer_css_page_size=True)))


def test_search_and_the_person_view(read, result):
    page = read(result)
    page.fill("#search", "<I>west")
    assert set(page.locator("#people td:first-child").all_inner_texts()) == {FIRST, SECOND}
    page.fill("#search", "nobody")
    assert page.inner_text("#found") == "0 of 0 people."

    second, third, first, absent = (choose(page, name)["text"] for name in (SECOND, THIRD, FIRST, ABSENT))
    assert (
        f"Probably {FIRST}." in second and "A reported case" in second and "this person\t4 Mar 2026" in second
    )
    assert (
        "The evidence can't tell." in third and "Probably" not in third and SECOND in third and TWIN in third
    )
    # FIRST had left the pool before it was tested.
    assert "Stated to be the source" in first and "No test covered them" in first
    assert f"pool {POOL}" in absent and "probably wrong" in absent and "Not a reported case" in absent


def test_the_slider_and_the_charts_lead_to_people(read, result):
    page = read(result)
    colours = "() => { const dots = network.data.at(-1); return [dots.customdata, dots.marker.color] }"
    page.locator("#slider").press("Home")
    assert page.inner_text("#day") == "2 Mar 2026"
    page.locator("#slider").fill("4")
    people, shades = page.evaluate(colours)
    assert page.inner_text("#day") == "6 Mar 2026"
    assert shades == pytest.approx(result.estimate.marginals.infectious(np.array(people))[:, 4], abs=0.006)
    for target in ("#network .point", "#heatmap .ytick"):
        page.locator(target).first.scroll_into_view_if_needed()
        box = page.locator(target).first.bounding_box()
        page.mouse.click(box["x"] + box["width"] / 2 + 300 * ("heat" in target), box["y"] + box["height"] / 2)
        assert page.inner_text("#person-name") == FIRST
        page.keyboard.press("Escape")


def test_markup_stays_text_and_fits_a_phone(read, result):
    page = read(result, width=360)
    assert choose(page, FIRST)["name"] == FIRST
    assert page.locator("img, b, i, u, svg a").count() == 0
    assert GROUP in page.inner_text("#groups") and SETTING in page.inner_text("#settings")
    for chart in ("#network", "#heatmap"):
        assert {SECOND, TWIN, THIRD} <= set(page.locator(f"{chart} text").all_text_contents())
    assert POOL in page.locator("#tests text").all_text_contents()
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_a_full_summary_prints_on_two_sides(read):
    names = [f"Hospital number 2026-{number:04}" for number in range(200)]
    people = pl.DataFrame({"person": names, "group": [f"Ward {number % 20}" for number in range(200)]})
    design = {"start": 0, "end": 9, "infectious_days": 20, "initial": 0.3, "daily": 0}
    result = epihindcast.reconstruct(epihindcast.load(people=people, **design), max_sweeps=128)
    page = read(replace(result, estimate=replace(result.estimate, doubts=("The first doubt.", "Another."))))
    assert "The first doubt." in page.inner_text("[role=alert]")
    assert [page.locator(f"{part} td:first-child").count() for part in ("#groups", "#next")] == [10, 10]
    assert sides(page) == 2
    page.check("#print-all")
    assert sides(page) > 3


def test_one_answer_is_not_shown_as_certain(read):
    contacts = pl.DataFrame({"person_a": ["a", "b", "a"], "person_b": ["b", "c", "d"]})
    cascade = {"transmission": 0.3, "infectious_days": 1, "source": "a", "sensitivity": 1, "specificity": 1}
    study = epihindcast.load(
        contacts=contacts, tests=pl.DataFrame({"person": "c", "result": "pos"}), **cascade
    )
    page = read(epihindcast.reconstruct(study, "mle"))
    assert "This is one possible answer." in page.inner_text(".warning")
    view = choose(page, "c")["text"]
    assert "In this one answer: b." in view and "%" not in view


def test_a_method_that_traces_nobody_and_an_outbreak_of_nobody(read, result):
    records = result.estimate.draws.infections.copy()
    records["infector"][records["infector"] >= 0] = UNTRACED
    untraced = replace(result.estimate, draws=Histories(records, result.estimate.draws.count))
    page = read(replace(result, estimate=untraced))
    assert page.locator("#network").count() == 0 and page.locator("#heatmap svg").count() > 0
    assert "doesn't say who infected whom" in choose(page, THIRD)["text"]
    page = read(replace(result, estimate=Estimate.of(Histories(records[:0], 50), 6, 10)))
    assert "Probably over" in page.inner_text("#trend") and "No test" in page.inner_text("#next")
