// The list of claims and its filters, which live in the address so that any score can link to its claims.
"use strict";

(async () => {
  const { make, load, count, percent, offer } = factpipe;
  const PAGE = 50;
  const SAID = {
    s: "supported", r: "refuted", n: "nei", c: "conflicting",
    R: "refused", T: "truncated", U: "unparsed", E: "error", "-": "not run",
  };
  const [form, list, more, tally] = ["#filters", "#claims", "#more", "#tally"].map((id) => document.querySelector(id));
  const [{ claims, systems, perShard }, { rows: scores }] = await Promise.all([load("index"), load("scores")]);
  const answers = new Map(systems);
  const folded = (text) => text.normalize("NFKC").toLowerCase();
  const searchable = claims.map((claim) => folded(`${claim.claim_id} ${claim.text}`));
  const said = (system, position) => SAID[answers.get(system)[position]];
  const isRight = (system, position) => said(system, position) === claims[position].label;
  const TESTS = {
    right: isRight,
    wrong: (system, position) => !isRight(system, position),
    unanswered: (system, position) => "RTUE-".includes(answers.get(system)[position]),
  };
  let matching = [];
  let chosen = {};

  function matches(position, words) {
    const claim = claims[position];
    const passes = (system) => TESTS[chosen.result](system, position);
    return ["language", "domain", "label", "subset"].every((name) => [claim[name], "all"].includes(chosen[name]))
      && words.every((word) => searchable[position].includes(word))
      && (chosen.result === "all" || (chosen.system ? passes(chosen.system) : [...answers.keys()].every(passes)))
      && (!chosen.system || !chosen.versus || said(chosen.system, position) !== said(chosen.versus, position));
  }

  function row(position) {
    const claim = claims[position];
    const right = [...answers.keys()].filter((system) => isRight(system, position)).length;
    const verdicts = [chosen.system, chosen.versus].filter(Boolean).map((system) =>
      make("span", { class: isRight(system, position) ? "right" : "wrong" },
        `${isRight(system, position) ? "✓" : "✗"} ${system}: ${said(system, position)}`));
    const tags = [claim.language, claim.domain, claim.subset, `${right} of ${answers.size} systems right`];
    const details = make("details", { class: "claim" }, make("summary", {},
      make("span", { class: "words", dir: "auto", lang: claim.language }, claim.text),
      make("span", { class: "tags" }, make("b", {}, claim.label), verdicts, tags.map((tag) => tag && make("span", {}, tag)))));
    details.addEventListener("toggle", () => load(String(Math.floor(position / perShard)))
      .then((shard) => details.append(claimDetails(claim, shard, chosen.system)))
      .catch((error) => details.append(make("p", { class: "notice" }, error.message))), { once: true });
    return details;
  }

  function showMore() {
    list.append(...matching.slice(list.children.length, list.children.length + PAGE).map(row));
    more.hidden = list.children.length >= matching.length;
  }

  function apply() {
    chosen = Object.fromEntries(new FormData(form));
    const words = folded(chosen.search).split(/\s+/).filter(Boolean);
    matching = [...claims.keys()].filter((position) => matches(position, words));
    const isWholeSlice = !words.length && !chosen.versus && chosen.label === "all" && chosen.result === "all";
    const score = isWholeSlice && scores.find((own) =>
      ["system", "language", "domain", "subset"].every((name) => own[name] === chosen[name]));
    tally.textContent = [
      `${count(matching.length)} of ${count(claims.length)} test claims`,
      chosen.system && `${chosen.system} is right on ${count(matching.filter((at) => isRight(chosen.system, at)).length)}`,
      score && `macro-F1 ${percent(score.macro_f1)} [${percent(score.macro_f1_low)}, ${percent(score.macro_f1_high)}]`,
    ].filter(Boolean).join(" · ");
    list.replaceChildren();
    showMore();
  }

  function fromAddress() {
    form.reset();
    for (const [name, value] of new URLSearchParams(location.hash.slice(1))) {
      const field = form.elements.namedItem(name);
      if (field && (!field.options || [...field.options].some((option) => option.value === value))) field.value = value;
    }
    apply();
  }

  for (const name of ["language", "domain", "label"]) {
    offer(form.elements[name], [...new Set(claims.map((claim) => claim[name]))].sort());
  }
  for (const name of ["system", "versus"]) offer(form.elements[name], [...answers.keys()]);
  form.oninput = () => {
    apply();
    history.replaceState(null, "", `#${new URLSearchParams(Object.entries(chosen).filter(([, v]) => v && v !== "all"))}`);
  };
  form.onsubmit = (event) => event.preventDefault();
  more.onclick = showMore;
  window.onhashchange = fromAddress;
  fromAddress();
})();
