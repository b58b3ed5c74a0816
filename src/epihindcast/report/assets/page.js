"use strict";
// Draws the charts, the table of people and the person view. Users' text only ever becomes text nodes.

const PAGE_ROWS = 25, LINKS_SHOWN = 6, PRINT_WIDTH = 680, NARROW = 520, OUTSIDE = -1;
const byId = (id) => document.getElementById(id);

function element(tag, attributes, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

const percent = (p) => (p > 0.99 && p < 1 ? ">99%" : p > 0 && p < 0.01 ? "<1%" : `${Math.round(100 * p)}%`);
const bar = (p) => element("span", { class: "bar", style: `--share: ${p}` }, percent(p));
const tableRow = (cells, tag = "td") => element("tr", {}, ...cells.map((cell) => element(tag, {}, cell)));
const table = (headings, rows) => element("table", {}, tableRow(headings, "th"), ...rows.map((row) => tableRow(row)));

/** The rows of a table of columns in which one column has this value. */
function rowsWhere(columns, name, value) {
  const rows = [];
  for (let at = columns[name].indexOf(value); at >= 0; at = columns[name].indexOf(value, at + 1)) {
    rows.push(Object.fromEntries(Object.entries(columns).map(([key, column]) => [key, column[at]])));
  }
  return rows;
}

async function unpack() {
  const text = atob(byId("data").textContent), bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  const data = await new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"))).json();
  let person = 0;
  data.people.person = data.people.gap.map((gap) => (person += gap));
  return data;
}

class Outbreak {
  constructor(data) {
    Object.assign(this, data);
    this.rowOf = new Map(this.people.person.map((person, row) => [person, row]));
  }

  day(day) {
    return day < 0 ? "before the start" : this.days[day];
  }

  /** A sample of histories can't show that anything is certain, but a person's own evidence can. */
  chance(p, known = false) {
    return this.oneAnswer ? (p ? "yes" : "no") : bar(known && p === 1 ? p : Math.min(Math.max(p, 0.001), 0.999));
  }

  name(person) {
    if (person === OUTSIDE) return "outside, or before the start";
    if (!this.rowOf.has(person)) return "someone who isn't on this page";
    return element("button", { class: "person", "data-person": person }, this.people.id[this.rowOf.get(person)]);
  }

  infectors(person) {
    return rowsWhere(this.links, "person", person).sort((a, b) => b.chance - a.chance);
  }

  /** The one infector who is likely enough to name, if there is one. */
  culprit(person) {
    return this.infectors(person).find((link) => link.chance >= this.clear);
  }

  /** The tests that covered this person, by date. */
  testsOf(person) {
    const spells = rowsWhere(this.spells, "person", person);
    const covered = (test) => (spell) =>
      spell.site === test.site && (test.last < 0 || (test.first <= spell.last && spell.first <= test.last));
    return [...new Set(spells.map((spell) => spell.site))]
      .flatMap((site) => rowsWhere(this.tests, "site", site))
      .filter((test) => spells.some(covered(test)))
      .sort((a, b) => a.last - b.last);
  }
}

function evidenceView(outbreak, person) {
  const { cases, durations, states, sites } = outbreak, facts = [];
  if (outbreak.source === person) facts.push("Stated to be the source.");
  if (cases) {
    const onsets = rowsWhere(cases, "person", person).map(({ onset }) => (onset < 0 ? "unknown" : outbreak.day(onset)));
    facts.push(onsets.length ? `A reported case, with onset ${onsets.join(" and ")}.` : "Not a reported case.");
  }
  for (const { days } of rowsWhere(durations, "person", person)) facts.push(`Days infectious: ${days}.`);
  for (const { day, stage } of rowsWhere(states, "person", person)) {
    facts.push(`Known to be ${outbreak.stages[stage]} on ${outbreak.day(day)}.`);
  }
  const tests = outbreak.testsOf(person).map(({ site, first, last, positive, doubted }) => [
    sites.kind[site] === "person" ? "this person" : `${sites.kind[site]} ${sites.name[site]}`,
    last < 0 ? "no date" : (first < last ? `${outbreak.day(first)} to ` : "") + outbreak.day(last),
    element(positive ? "strong" : "span", {}, positive ? "positive" : "negative", doubted ? ", but probably wrong" : ""),
  ]);
  if (!tests.length) facts.push("No test covered them.");
  return [
    element("h3", {}, "The evidence that touches them"),
    element("p", {}, facts.join(" "), " The evidence on their contacts counts too."),
    ...(tests.length ? [table(["Test of", "Date", "Result"], tests)] : []),
  ];
}

function infectorView(outbreak, person, infected) {
  const heading = element("h3", {}, "Who infected them"), culprit = outbreak.culprit(person);
  if (!outbreak.traced) return [heading, element("p", {}, "This method doesn't say who infected whom.")];
  if (outbreak.oneAnswer) {
    const giver = culprit ? outbreak.name(culprit.infector) : "not given";
    return [heading, element("p", {}, "In this one answer: ", giver, ". The method can't tell how likely that is.")];
  }
  const links = outbreak.infectors(person).slice(0, LINKS_SHOWN);
  const share = (chance) => Math.min(chance / infected, 1);
  const rows = links.map((link) => [outbreak.name(link.infector), outbreak.chance(share(link.chance))]);
  const rest = 1 - share(links.reduce((sum, link) => sum + link.chance, 0));
  if (rest >= 0.01) rows.push(["anyone else", bar(rest)]);
  const verdict = culprit ? ["Probably ", outbreak.name(culprit.infector), "."] : ["The evidence can't tell."];
  return [heading, element("p", { id: "verdict" }, element("strong", {}, ...verdict)), table(["Possible infector", "Chance, if they were infected"], rows)];
}

function showPerson(outbreak, person) {
  const { people } = outbreak, row = outbreak.rowOf.get(person);
  if (row === undefined) return;
  const infected = people.infected[row], detailed = infected >= outbreak.detailed;
  const facts = [["Infected", outbreak.chance(infected, people.known[row])]];
  if (people.error?.[row] >= 0.02) facts.push(["Noise in that from the computation", `about ${Math.round(100 * people.error[row])} points either way`]);
  if (!outbreak.closed) {
    facts.push([`Infectious on ${outbreak.days.at(-1)}`, outbreak.chance(people.now[row])]);
    const [day, low, high] = [people.date, people.low, people.high].map((column) => outbreak.day(column[row]));
    if (detailed) facts.push(["Exposed, if infected", low === high ? day : `${day} (${low} to ${high})`]);
  }
  byId("person-view").replaceChildren(
    element("h2", { id: "person-name" }, people.id[row]),
    element("p", { class: "quiet" }, people.group?.[row] ?? ""),
    element("table", {}, ...facts.map((fact) => tableRow(fact))),
    ...(detailed ? infectorView(outbreak, person, infected) : []),
    ...evidenceView(outbreak, person),
  );
  if (!byId("person").open) byId("person").showModal();
  byId("person").scrollTop = 0;
}

function listPeople(outbreak) {
  const { people } = outbreak, likely = (row) => people.infected[row] >= outbreak.detailed;
  const infector = (row) => {
    const culprit = outbreak.culprit(people.person[row]);
    return !culprit ? "can't tell" : culprit.infector === OUTSIDE ? "outside" : outbreak.name(culprit.infector);
  };
  // Each column is its heading, its cell, and the figures that sort it.
  const columns = [
    ["Person", (row) => outbreak.name(people.person[row])],
    people.group && ["Group", (row) => people.group[row] ?? ""],
    ["Known", (row) => (people.known[row] ? "yes" : ""), people.known],
    ["Infected", (row) => outbreak.chance(people.infected[row], people.known[row]), people.infected],
    !outbreak.closed && ["Infectious now", (row) => outbreak.chance(people.now[row]), people.now],
    !outbreak.closed && [outbreak.oneAnswer ? "Exposed" : "Exposed, if infected", (row) => (likely(row) ? outbreak.day(people.date[row]) : ""), people.date],
    outbreak.traced && [outbreak.oneAnswer ? "Infector in this answer" : "Probable infector", (row) => (likely(row) ? infector(row) : "")],
    outbreak.traced && ["Others infected", (row) => String(people.offspring[row]), people.offspring],
  ].filter(Boolean);
  let order = people.infected, shown = PAGE_ROWS, texts;

  function draw() {
    const wanted = byId("search").value.trim().toLowerCase();
    let rows = [...people.id.keys()];
    if (wanted) {
      texts ??= people.id.map((id, row) => `${id}\n${people.group?.[row] ?? ""}`.toLowerCase());
      rows = rows.filter((row) => texts[row].includes(wanted));
    }
    const exact = (row) => wanted !== "" && texts[row].startsWith(`${wanted}\n`);
    rows.sort((a, b) => exact(b) - exact(a) || order[b] - order[a]);
    const headings = columns.map(([heading, , figures]) => {
      if (!figures) return element("th", {}, heading);
      const button = element("button", {}, heading);
      button.onclick = () => { order = figures; draw(); };
      return element("th", figures === order ? { "aria-sort": "descending" } : {}, button);
    });
    byId("people").tHead.replaceChildren(element("tr", {}, ...headings));
    byId("people").tBodies[0].replaceChildren(...rows.slice(0, shown).map((row) => tableRow(columns.map(([, cell]) => cell(row)))));
    byId("found").textContent = `${Math.min(shown, rows.length)} of ${rows.length.toLocaleString("en")} people.`;
    byId("more").hidden = shown >= rows.length;
  }

  byId("search").oninput = () => { shown = PAGE_ROWS; draw(); };
  byId("more").onclick = () => { shown += 4 * PAGE_ROWS; draw(); };
  draw();
}

/** A native slider works with a keyboard and a thumb, so it takes the steps of the figure's own. */
function slideThrough(chart, steps) {
  const slider = byId("slider");
  slider.value = slider.max = steps.length - 1;
  const label = () => slider.setAttribute("aria-valuetext", (byId("day").value = steps[slider.value].label));
  slider.oninput = () => { label(); Plotly.update(chart, ...steps[slider.value].args); };
  label();
}

async function drawCharts(outbreak) {
  for (const [name, { data, layout: { sliders, ...layout } }] of Object.entries(outbreak.charts)) {
    const chart = byId(name);
    if (!chart) continue;
    if (layout.coloraxis) layout.coloraxis.showscale = chart.clientWidth > NARROW;
    // With no dragging, a finger on a chart still scrolls the page.
    await Plotly.newPlot(chart, data, { ...layout, dragmode: false }, { displayModeBar: false, responsive: true });
    if (sliders) slideThrough(chart, sliders[0].steps);
    chart.on("plotly_click", ({ points: [point] }) => showPerson(outbreak, point.customdata ?? point.data.meta?.people[point.y]));
  }
  const widen = (width) => document.querySelectorAll(".js-plotly-plot").forEach((chart) => Plotly.relayout(chart, { width, height: outbreak.charts[chart.id].layout.height }));
  addEventListener("beforeprint", () => widen(PRINT_WIDTH));
  addEventListener("afterprint", () => widen(null));
}

unpack().then(async (data) => {
  const outbreak = new Outbreak(data);
  document.addEventListener("click", ({ target }) => {
    if (target.dataset.person) showPerson(outbreak, Number(target.dataset.person));
  });
  listPeople(outbreak);
  await drawCharts(outbreak);
  document.body.dataset.ready = "true";
});
