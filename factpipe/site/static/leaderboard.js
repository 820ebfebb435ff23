// Sorting, the switch between all claims and the controlled set, and the heat map.
"use strict";

const { make, load, percent, count, offer } = factpipe;
const chosenSubset = () => document.querySelector("[name=subset]:checked")?.value ?? "all";

function sortBy(heading) {
  const body = heading.closest("table").tBodies[0];
  const was = heading.getAttribute("aria-sort");
  const descending = was ? was === "ascending" : heading.classList.contains("n");
  for (const other of heading.parentElement.children) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", descending ? "descending" : "ascending");
  const key = (row) => {
    const cell = row.cells[heading.cellIndex];
    return "value" in cell.dataset ? parseFloat(cell.dataset.value) : cell.textContent.trim();
  };
  body.append(...[...body.rows].sort((a, b) => {
    const [x, y] = [key(a), key(b)];
    // A row with no value goes last in either direction.
    if (Number.isNaN(x) || Number.isNaN(y)) return Number.isNaN(x) - Number.isNaN(y);
    return (typeof x === "number" ? x - y : x.localeCompare(y)) * (descending ? -1 : 1);
  }));
}

function heatCell(score) {
  if (!score) return make("td", { class: "soft" }, "–");
  const { system, language, domain, subset } = score;
  const link = make("a", {
    href: `claims.html#${new URLSearchParams({ system, language, domain, subset })}`,
    title: `95% interval: ${percent(score.macro_f1_low)} to ${percent(score.macro_f1_high)}`,
    class: score.n < 20 ? "few" : "",
  }, percent(score.macro_f1), make("small", {}, `n = ${count(score.n)}`));
  link.style.background = `rgb(47 128 214 / ${0.06 + 0.6 * score.macro_f1})`;
  return make("td", {}, link);
}

async function drawHeatMap() {
  const select = document.querySelector("#heat-system");
  if (!select) return;
  const { rows } = await load("scores");
  if (!select.options.length) offer(select, [...new Set(rows.map((row) => row.system))]);
  const own = rows.filter((row) => row.system === select.value && row.subset === chosenSubset());
  const names = (field) => ["all", ...new Set(own.map((row) => row[field]).filter((name) => name !== "all").sort())];
  const domains = names("domain");
  document.querySelector("#heat").replaceChildren(
    make("tr", {}, make("th"), domains.map((domain) => make("th", { scope: "col" }, domain))),
    ...names("language").map((language) => make("tr", {}, make("th", { scope: "row" }, language),
      domains.map((domain) => heatCell(own.find((row) => row.language === language && row.domain === domain))))),
  );
}

function showSubset() {
  for (const part of document.querySelectorAll("[data-subset]")) part.hidden = part.dataset.subset !== chosenSubset();
  drawHeatMap();
}

for (const heading of document.querySelectorAll(".sortable th")) {
  const button = make("button", {}, heading.textContent);
  button.onclick = () => sortBy(heading);
  heading.replaceChildren(button);
}
document.querySelector("#contents").append(...[...document.querySelectorAll("h2")].map((heading, number) => {
  heading.id = `part-${number}`;
  return make("a", { href: `#${heading.id}` }, heading.textContent);
}));
document.addEventListener("change", showSubset);
showSubset();
