"use strict";

const ROWS_AT_A_TIME = 100;
const FILTERS = ["standing", "priority", "severity", "verdict", "target", "backend", "generator"];

// All that comes from a program or an error goes in as text.
function element(name, text, className = "") {
  return Object.assign(document.createElement(name), { textContent: text, className });
}

function rowFor(bug) {
  const row = document.createElement("tr");
  const cell = (...children) => row.insertCell().append(...children);
  cell(Object.assign(element("a", bug.id, "mono"), { href: `bugs/${bug.id}/index.html`, title: bug.first_seen }));
  cell(element("span", bug.standing, `tag ${bug.standing}`), element("div", bug.order[2] ? "earlier" : "", "quiet"));
  cell(Object.assign(element("span", bug.priority), { title: bug.priority_reason }));
  cell(element("span", bug.severity, bug.severity));
  cell(bug.target, element("div", bug.stage === bug.target ? "" : bug.stage, "quiet"));
  cell(bug.verdict);
  cell(element("div", bug.operators, "mono"), element("div", bug.message, "quiet"));
  row.append(element("td", bug.hits, "number"));
  return row;
}

function showTable(bugs) {
  const form = document.getElementById("filters");
  const more = document.getElementById("more");
  bugs.sort((a, b) => a.order.map((rank, i) => rank - b.order[i]).find(Boolean) ?? 0);
  const texts = bugs.map((bug) => [bug.id, bug.operators, bug.message, bug.stage, bug.verdict].join(" ").toLowerCase());
  for (const name of FILTERS) {
    for (const value of new Set(bugs.map((bug) => bug[name]).filter(Boolean))) form.elements[name].add(new Option(value));
  }
  const low = document.getElementById("low");
  let limit = ROWS_AT_A_TIME;
  let foldsLow = true;

  function draw() {
    const words = form.elements.search.value.toLowerCase().split(/\s+/);
    const passes = (bug) => FILTERS.every((name) => ["", bug[name]].includes(form.elements[name].value));
    const found = bugs.filter((bug, i) => passes(bug) && words.every((word) => texts[i].includes(word)));
    const important = found.filter((bug) => bug.priority !== "low" || bug.standing === "came-back");
    const shown = foldsLow && important.length > 0 ? important : found;
    low.hidden = shown.length === found.length;
    low.textContent = `Show ${found.length - shown.length} of low priority`;
    document.querySelector("#bugs tbody").replaceChildren(...shown.slice(0, limit).map(rowFor));
    document.getElementById("count").textContent = `${found.length} of ${bugs.length}`;
    more.hidden = shown.length <= limit;
  }

  form.addEventListener("submit", (event) => event.preventDefault());
  form.addEventListener("input", () => {
    limit = ROWS_AT_A_TIME;
    draw();
  });
  low.addEventListener("click", () => {
    foldsLow = false;
    draw();
  });
  more.addEventListener("click", () => {
    limit *= 2;
    draw();
  });
  // Going back fills the form in again.
  window.addEventListener("pageshow", draw);
  draw();
}

// A page from another machine over plain HTTP has no clipboard object.
async function copyRepro(button) {
  const repro = document.getElementById("repro");
  try {
    await navigator.clipboard.writeText(repro.textContent);
    button.textContent = "Copied";
  } catch {
    getSelection().selectAllChildren(repro);
    button.textContent = document.execCommand("copy") ? "Copied" : "Press Ctrl-C";
  }
}

const rows = document.getElementById("rows");
if (rows) showTable(JSON.parse(rows.textContent));
document.getElementById("copy")?.addEventListener("click", (event) => copyRepro(event.target));
