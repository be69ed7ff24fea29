// Lays out the report. Whatever comes from the study is added as text, never as markup.

/**
 * @typedef {string | number | [number, string] | null} Cell A figure comes with its printed form.
 * @typedef {{name: string, title: string, columns: string[], rows: Cell[][]}} Sheet
 * @typedef {{start: [number, number], end: [number, number], text: string}} Patch
 * @typedef {{id: string, operator: string, status: string, file: string, line: number, original: string,
 *   replacement: string, patch: Patch | null, counterexample: [string, string] | null, killers: number[],
 *   kills: number, reach: number | null}} Mutant
 * @typedef {{detectors: string[], score: number, cost: number | null, optimal: boolean}} HybridSet
 * @typedef {{operator: string, mutants: number, killed: number, shown_equivalent: number,
 *   presumed_equivalent: number, quality: number | null, coverage_quality: number | null}} Operator
 * @typedef {{name: string, score: number | null, operators: Operator[],
 *   killedBy: {tests_only: number, properties_only: number, both: number, neither: number} | null,
 *   techniques: {name: string, size: number, score: number, cost: number | null}[]}} Figures
 * @typedef {Figures & {undecided: number, absent: [string, string][], notes: string[], mutants: Mutant[],
 *   interval: [number, number] | null, extent: string[],
 *   hybrid: {target: number, best: HybridSet | null, cheapest: HybridSet | null}, detectors: string[],
 *   heatMap: {rows: string[], test_columns: number}, sources: [string, string][]}} Subject
 * @typedef {{study: Figures, subjects: Subject[], seed: number, settings: Record<string, string | number>,
 *   selection: {line: string, saved: number, score: number} | null}} Data
 * @typedef {Node | string | null | undefined | false} Child
 */

const ROWS_AT_ONCE = 200;

/** @param {string} id */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
const [data, sheets] = /** @type {[Data, Sheet[]]} */ (JSON.parse(byId("data").textContent ?? ""));
/** @type {Figures[]} */
const choices = data.subjects.length === 1 ? data.subjects : [data.study, ...data.subjects];

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string>} attributes
 * @param {Child[]} children
 */
function make(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  Object.entries(attributes).forEach(([name, value]) => element.setAttribute(name, value));
  element.append(...children.filter((child) => child !== null && child !== undefined && child !== false));
  return element;
}

/** @param {number} share */
const percent = (share) => `${(Math.floor(share * 1000 + 1e-9) / 10).toFixed(1)}%`;
/** @param {number} amount */
const number = (amount) => amount.toLocaleString("en");
/** @param {number} amount @param {string} one @param {string} [many] */
const count = (amount, one, many = `${one}s`) => `${number(amount)} ${amount === 1 ? one : many}`;
/** @param {number} cost */
const seconds = (cost) => (cost < 1 ? `${Number((cost * 1000).toPrecision(3))}\u00a0ms` : `${Number(cost.toPrecision(3))}\u00a0s`);
/** @param {string} title @param {Child[]} children */
const card = (title, ...children) => make("section", { class: "card" }, make("h2", {}, title), ...children);
/** @param {Child[]} children */
const cards = (...children) => make("div", { class: "cards" }, ...children);
/** @param {string} text */
const big = (text) => make("p", { class: "big" }, text);
/** @param {Child[]} children */
const faint = (...children) => make("p", { class: "faint" }, ...children);
/** @param {Figures} figures */
const subjectOf = (figures) => data.subjects.find((subject) => subject === figures);
/** @param {Record<string, string>} place */
const link = (place) => `#${new URLSearchParams(place)}`;
/** @param {Mutant} mutant */
const isAlive = (mutant) => mutant.status === "survived" || mutant.status === "unreached";

/** @param {Figures} figures @param {string} kind @param {string} title */
function figureCard(figures, kind, title) {
  const templates = [...document.querySelectorAll("template")];
  const found = templates.find(({ dataset }) => dataset.subject === figures.name && dataset.kind === kind);
  return found && card(title, found.content.cloneNode(true));
}

/** @param {string} label @param {string[]} options @param {number} chosen @param {(index: number) => void} choose */
function dropDown(label, options, chosen, choose) {
  const select = make("select", {}, ...options.map((option) => make("option", {}, option)));
  select.selectedIndex = chosen;
  select.addEventListener("change", () => choose(select.selectedIndex));
  return make("label", {}, `${label} `, select);
}

// The first screen

/** @param {Figures} figures */
function scoreCard(figures) {
  /** @param {(operator: Operator) => number} of */
  const total = (of) => figures.operators.reduce((sum, operator) => sum + of(operator), 0);
  const [killed, equivalent] = [total((it) => it.killed), total((it) => it.shown_equivalent)];
  const counted = total((it) => it.mutants) - equivalent;
  const subject = subjectOf(figures);
  const extent = subject?.extent ?? data.subjects.flatMap((it) => it.extent.map((remark) => `${it.name}: ${remark}`));
  const undecided = subject?.undecided ?? data.subjects.reduce((sum, it) => sum + it.undecided, 0);
  return card(
    "Score",
    big(figures.score === null ? "No mutants" : percent(figures.score)),
    make("p", {}, `${number(killed)} of ${count(counted, "mutant")} killed`),
    subject?.interval && make("p", {}, `For all the mutants: ${subject.interval.map(percent).join(" to ")}, with 95% confidence`),
    ...extent.map((remark) => make("p", {}, remark)),
    faint(`${number(counted - killed)} alive. ${number(equivalent)} equivalent, and not counted.`),
    undecided > 0 && faint(`${count(undecided, "cell")} undecided, and counted as not killed.`),
  );
}

/** @param {Figures} figures */
function techniquesCard({ killedBy, techniques }) {
  if (killedBy === null || techniques.length === 0) {
    return card("Tests against properties", faint("Absent: the matrix does not say who kills what."));
  }
  const parts = Object.entries({
    "only tests": killedBy.tests_only,
    both: killedBy.both,
    "only properties": killedBy.properties_only,
    neither: killedBy.neither,
  });
  const cost = (/** @type {number | null} */ it) => (it === null ? "" : `, for ${seconds(it)}`);
  return card(
    "Tests against properties",
    ...techniques.map((it) => make("p", {}, make("strong", {}, percent(it.score)), ` by the ${it.name}${cost(it.cost)}`)),
    techniques.length === 1 && faint(`There are no ${techniques[0].name === "tests" ? "properties" : "tests"}.`),
    make("div", { class: "bar" }, ...parts.map(([, size], at) => size > 0 && make("span", { class: `part${at}`, style: `flex: ${size}` }))),
    ...parts.map(([name, size], at) => size > 0 && make("div", { class: "faint" }, make("span", { class: `key part${at}` }), `${name}: ${number(size)}`)),
  );
}

/** @param {Figures} figures */
function cheapestCard(figures) {
  const hybrid = subjectOf(figures)?.hybrid;
  if (!hybrid) {
    const sets = data.subjects.flatMap((it) => it.hybrid.best ?? []);
    const [size, cost] = [sets.reduce((sum, it) => sum + it.detectors.length, 0), sets.reduce((sum, it) => sum + (it.cost ?? NaN), 0)];
    return card("Cheapest sets for the full score", big(count(size, "detector")), cost >= 0 && make("p", {}, `${seconds(cost)} over ${count(sets.length, "subject")}`));
  }
  const set = hybrid.cheapest ?? hybrid.best;
  if (!set) {
    return card("Cheapest set", faint("Absent: see below."));
  }
  const more = set.detectors.length - 6;
  return card(
    hybrid.cheapest ? `Cheapest set for ${percent(hybrid.target)}` : "Cheapest set for the full score",
    big(count(set.detectors.length, "detector")),
    make("p", {}, `${percent(set.score)}${set.cost === null ? "" : ` for ${seconds(set.cost)}`}, ${set.optimal ? "proved optimal" : "the best found"}`),
    faint(set.detectors.slice(0, 6).join(", "), more > 0 && ` and ${more} more`),
    !hybrid.cheapest && faint(`No set reaches the target of ${percent(hybrid.target)}.`),
  );
}

/** @param {Figures} figures */
function operatorsCard({ operators }) {
  const rated = operators.filter((it) => it.quality !== null);
  const presumed = rated.reduce((sum, it) => sum + it.presumed_equivalent, 0);
  const { selection } = data;
  return card(
    "Best operators",
    rated.length > 0 ? big(rated.slice(0, 3).map((it) => it.operator).join(" ")) : faint("Absent: quality needs a complete matrix of tests."),
    selection && make("p", {}, "Enough to keep: ", make("code", {}, selection.line)),
    selection && faint(`That saves ${percent(selection.saved)} of the study's mutants, and suites for it kill ${percent(selection.score)} of the killable.`),
    presumed > 0 && faint(`Quality presumes ${count(presumed, "mutant")} that no test kills to be equivalent.`),
  );
}

/** @param {Figures} figures */
function overview(figures) {
  const subject = subjectOf(figures);
  const remarks = [...(subject?.absent.map(([figure, why]) => `Absent: ${figure}; ${why}.`) ?? []), ...(subject?.notes ?? [])];
  return [
    cards(scoreCard(figures), techniquesCard(figures), cheapestCard(figures), operatorsCard(figures)),
    cards(figureCard(figures, "cost", "Score against cost"), figureCard(figures, "operators", "Operators by quality")),
    subject ? null : cards(figureCard(figures, "study-scores", "Scores"), figureCard(figures, "study-costs", "Costs")),
    subject ? sheetCard("survivors", figures, 8) : sheetCard("scores", null),
    ...remarks.map((remark) => faint(remark)),
    faint(Object.entries({ seed: data.seed, ...data.settings }).map(([key, value]) => `${key} = ${value}`).join(", ")),
  ];
}

// Tables

/** @param {Cell} cell */
const printed = (cell) => (Array.isArray(cell) ? cell[1] : typeof cell === "number" ? number(cell) : (cell ?? "n/a"));

/** @param {Cell} one @param {Cell} other */
function compareCells(one, other) {
  const [a, b] = [one, other].map((cell) => (Array.isArray(cell) ? cell[0] : (cell ?? -Infinity)));
  return typeof a === "number" && typeof b === "number" ? a - b || 0 : collator.compare(String(a), String(b));
}
const collator = new Intl.Collator("en", { numeric: true });

/**
 * A sheet that can be sorted and filtered.
 * @param {string} name
 * @param {Figures | null} figures Whose rows to show, or null for all.
 */
function sheetCard(name, figures, atOnce = ROWS_AT_ONCE) {
  const sheet = sheets.find((it) => it.name === name);
  const rows = sheet?.rows.filter((row) => figures === null || row[0] === figures.name) ?? [];
  if (!sheet || rows.length === 0) {
    return null;
  }
  const columns = [...sheet.columns.keys()].slice(figures === null ? 0 : 1);
  const styles = sheet.columns.map((_, column) => ({ class: rows.some((row) => typeof row[column] === "string") ? "" : "figure" }));
  const filter = make("input", { type: "search", placeholder: "Filter", "aria-label": `Filter ${sheet.title}` });
  const [body, more, tally] = [make("tbody"), make("button", {}, "Show more"), make("span", { class: "faint", role: "status" })];
  let limit = atOnce;

  /** @param {Cell[]} row @param {number} column */
  const cellOf = (row, column) => {
    const [text, cell] = [printed(row[column]), row[column]];
    const place = { subject: String(row[0]), section: "Source", mutant: text };
    const element = make("td", styles[column], sheet.columns[column] === "mutant" ? make("a", { href: link(place) }, text) : text);
    if (name === "patterns-by-operator" && Array.isArray(cell)) {
      element.style.background = `color-mix(in srgb, var(--good) ${cell[0] * 45}%, transparent)`;
    }
    return element;
  };
  const fill = () => {
    const wanted = filter.value.toLowerCase();
    const found = wanted ? rows.filter((row) => columns.some((column) => printed(row[column]).toLowerCase().includes(wanted))) : rows;
    body.replaceChildren(...found.slice(0, limit).map((row) => make("tr", {}, ...columns.map((column) => cellOf(row, column)))));
    tally.textContent = `${number(Math.min(limit, found.length))} of ${count(found.length, "row")}`;
    more.hidden = found.length <= limit;
  };
  const headings = columns.map((column) => {
    const heading = make("th", { scope: "col", ...styles[column] }, make("button", {}, sheet.columns[column]));
    heading.addEventListener("click", () => {
      const sign = heading.ariaSort === "ascending" ? -1 : 1;
      headings.forEach((other) => (other.ariaSort = null));
      heading.ariaSort = sign > 0 ? "ascending" : "descending";
      rows.sort((a, b) => sign * compareCells(a[column], b[column]));
      fill();
    });
    return heading;
  });
  filter.addEventListener("input", fill);
  more.addEventListener("click", () => {
    limit += ROWS_AT_ONCE;
    fill();
  });
  fill();
  const table = make("table", {}, make("thead", {}, make("tr", {}, ...headings)), body);
  return card(sheet.title, make("div", { class: "controls" }, filter, tally, more), make("div", { class: "scroll" }, table));
}

/** @param {Figures} figures */
function tables(figures) {
  const owner = subjectOf(figures) ?? null;
  const present = sheets.filter((sheet) => owner === null || sheet.rows.some((row) => row[0] === owner.name));
  const holder = make("div");
  /** @param {number} index */
  const show = (index) => holder.replaceChildren(sheetCard(present[index]?.name, owner) ?? "");
  show(0);
  return [make("div", { class: "controls" }, dropDown("Table", present.map((it) => it.title), 0, show)), holder];
}

// The matrix

/** @param {Subject} subject */
function heatMap({ heatMap: { rows, test_columns: tests }, mutants, detectors }) {
  if (!rows[0]) {
    return null;
  }
  const about = `${count(mutants.length, "mutant")} down, the most killed first; ${count(detectors.length, "detector")} across, the strongest first.`;
  const canvas = make("canvas", { width: `${rows[0].length}`, height: `${rows.length}`, role: "img", "aria-label": about });
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  rows.forEach((row, y) =>
    [...row].forEach((digit, x) => {
      pen.fillStyle = `rgb(${x < tests ? "30 134 200" : "225 110 10"} / ${Number(digit) / 9})`;
      pen.fillRect(x, y, 1, 1);
    }),
  );
  return card("Kill matrix", canvas, faint(`${about} Tests are blue, and properties, after them, orange. Stronger colour is more kills.`));
}

/** @param {Figures} figures */
function matrix(figures) {
  const subject = subjectOf(figures);
  return [
    subject ? heatMap(subject) : faint("Choose a subject to see its matrix."),
    sheetCard("patterns-by-operator", figures),
    cards(figureCard(figures, "cost", "Score against cost"), figureCard(figures, "size", "Mean score of random sets")),
    sheetCard("hybrid-sets", subject ?? null),
  ];
}

// The source

/** @param {Mutant} mutant @param {string[]} lines */
function diff({ patch, original, replacement }, lines) {
  if (!patch || lines.length < patch.end[0]) {
    return make("pre", {}, "- ", make("del", {}, original), "\n+ ", make("ins", {}, replacement));
  }
  const [first, last] = [patch.start, patch.end].map(([line]) => [...(lines[line - 1] ?? "")]);
  const [before, after] = [first.slice(0, patch.start[1] - 1).join(""), last.slice(patch.end[1] - 1).join("")];
  const whole = lines.slice(patch.start[0] - 1, patch.end[0]).join("\n");
  const [old, lead] = [whole.slice(before.length, whole.length - after.length), before.trimStart()];
  return make("pre", {}, "- ", lead, make("del", {}, old), after, "\n+ ", lead, make("ins", {}, patch.text.trimEnd()), after);
}

/** @param {Mutant} mutant @param {Subject} subject @param {string[]} lines */
function mutantPanel(mutant, subject, lines) {
  const more = mutant.kills - mutant.killers.length;
  const reach = mutant.reach === null ? "" : `, reached by ${count(mutant.reach, "test")}`;
  return make(
    "div",
    { class: "mutant", tabindex: "-1", "data-mutant": mutant.id },
    make("div", {}, make("span", { class: mutant.status }, mutant.status), ` ${mutant.operator} `, make("code", {}, mutant.id), reach),
    diff(mutant, lines),
    mutant.kills > 0 && faint(`Killed by ${mutant.killers.map((it) => subject.detectors[it]).join(", ")}`, more > 0 && ` and ${number(more)} more`),
    mutant.counterexample && make("pre", {}, mutant.counterexample.join(": ")),
  );
}

/** @param {Subject} subject @param {string} file @param {(mutant: Mutant) => boolean} isWanted @param {Mutant} [open] */
function listing(subject, file, isWanted, open) {
  const lines = subject.sources.find(([path]) => path === file)?.[1].split(/\r\n|\n/) ?? [];
  /** @type {Map<number, Mutant[]>} */
  const byLine = new Map(lines.map((_, index) => [index + 1, []]));
  for (const mutant of subject.mutants.filter((it) => it.file === file && isWanted(it))) {
    byLine.set(mutant.line, [...(byLine.get(mutant.line) ?? []), mutant]);
  }
  const all = make("div", { class: "card" });
  for (const [line, mutants] of [...byLine].sort(([a], [b]) => a - b)) {
    const alive = mutants.filter(isAlive).length;
    const label = alive > 0 ? `✗ ${alive} of ${mutants.length} alive` : `✓ ${mutants.length}`;
    const button = mutants.length > 0 && make("button", { class: alive > 0 ? "survived" : "killed", "aria-expanded": "false" }, label);
    const row = make("div", { class: "line" }, make("span", {}, `${line}`), button || make("span"), make("code", {}, lines[line - 1] ?? ""));
    all.append(row);
    if (button) {
      button.addEventListener("click", () => {
        const isOpen = button.ariaExpanded === "true";
        const ordered = [...mutants.filter(isAlive), ...mutants.filter((it) => !isAlive(it))];
        button.ariaExpanded = `${!isOpen}`;
        if (isOpen) {
          row.nextElementSibling?.remove();
        } else {
          row.after(make("div", { class: "mutants" }, ...ordered.map((it) => mutantPanel(it, subject, lines))));
        }
      });
      if (open && mutants.includes(open)) {
        button.click();
      }
    }
  }
  return all;
}

/** @param {Figures} figures @param {URLSearchParams} place */
function source(figures, place) {
  const subject = subjectOf(figures);
  if (!subject) {
    return [faint("Choose a subject to see its source.")];
  }
  const open = subject.mutants.find((it) => it.id === place.get("mutant"));
  /** @param {(mutant: Mutant) => string} of */
  const distinct = (of) => [...new Set(subject.mutants.map(of))].sort();
  const options = [distinct((it) => it.file), ["any", ...distinct((it) => it.status)], ["any", ...distinct((it) => it.operator)]];
  const chosen = [Math.max(0, options[0].indexOf(open?.file ?? "")), 0, 0];
  const holder = make("div");
  /** @param {Mutant} it */
  const isWanted = (it) => [it.status, it.operator].every((value, at) => chosen[at + 1] === 0 || value === options[at + 1][chosen[at + 1]]);
  const show = () => holder.replaceChildren(listing(subject, options[0][chosen[0]], isWanted, open));
  const controls = ["File", "Status", "Operator"].map((label, at) =>
    dropDown(label, options[at], chosen[at], (index) => {
      chosen[at] = index;
      show();
    }),
  );
  show();
  return [make("div", { class: "controls" }, ...controls, faint("Keys: n and p go to the next and the previous line with a survivor.")), holder];
}

/** @param {number} direction */
function goToSurvivor(direction) {
  const buttons = /** @type {HTMLElement[]} */ ([...document.querySelectorAll(".line button.survived")]);
  const at = buttons.findIndex((button) => button === document.activeElement);
  buttons.at(at < 0 ? Math.min(direction, 0) : (at + direction) % buttons.length)?.focus();
}

// The frame

/** @type {Record<string, (figures: Figures, place: URLSearchParams) => Child[]>} */
const SECTIONS = { Overview: overview, Source: source, Matrix: matrix, Tables: tables };
const chooser = /** @type {HTMLSelectElement} */ (byId("subject"));
const currentPlace = () => new URLSearchParams(location.hash.slice(1));

function render() {
  const place = currentPlace();
  const figures = choices.find((it) => it.name === place.get("subject")) ?? choices[0];
  const section = Object.keys(SECTIONS).find((name) => name === place.get("section")) ?? "Overview";
  chooser.selectedIndex = choices.indexOf(figures);
  byId("sections").querySelectorAll("a").forEach((anchor) => {
    anchor.href = link({ subject: figures.name, section: anchor.text });
    anchor.ariaCurrent = anchor.text === section ? "page" : null;
  });
  byId("view").replaceChildren(...make("div", {}, ...SECTIONS[section](figures, place)).childNodes);
  const panels = /** @type {HTMLElement[]} */ ([...document.querySelectorAll(".mutant")]);
  panels.find((panel) => panel.dataset.mutant === place.get("mutant"))?.focus();
}

byId("title").textContent = document.title;
byId("chooser").hidden = choices.length === 1;
byId("sections").append(...Object.keys(SECTIONS).map((name) => make("a", {}, name)));
chooser.append(...choices.map((it) => make("option", {}, it.name)));
chooser.addEventListener("change", () => {
  location.hash = link({ subject: choices[chooser.selectedIndex].name, section: currentPlace().get("section") ?? "" });
});
byId("theme").addEventListener("click", () => {
  const { style } = document.documentElement;
  const isDark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = isDark ? "light" : "dark";
});
addEventListener("keydown", ({ key, target, ctrlKey, metaKey, altKey }) => {
  const isTyping = target instanceof HTMLInputElement || target instanceof HTMLSelectElement;
  if ((key === "n" || key === "p") && !(isTyping || ctrlKey || metaKey || altKey)) {
    goToSurvivor(key === "n" ? 1 : -1);
  }
});
addEventListener("hashchange", render);
render();
