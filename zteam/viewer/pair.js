// Two runs: how they differ, and then each of them, opened where they part.
const QUOTED_AROUND = 60;
const LONGEST_QUOTED_DIFFERENCE = 140;
const isInAWord = (character) => /[\p{Script=Latin}\d_\ud800-\udfff]/u.test(character ?? ""); // Chinese has no spaces to go by

function endOfLine(text, from) {
  const end = text.indexOf("\n", from);
  return end < 0 ? text.length : end;
}

// The [start, end] in each text of the whole words that differ, on the first line where any do.
function differingSpans(texts) {
  const [first, second] = texts;
  let start = 0;
  while (start < first.length && first[start] === second[start]) start++;
  let ends = texts.map((text) => endOfLine(text, start));
  if (ends.every((end) => end === start)) ends = texts.map((text) => endOfLine(text, start + 1)); // one has a line more
  while (ends.every((end) => end > start) && first[ends[0] - 1] === second[ends[1] - 1]) ends = ends.map((end) => end - 1);
  if (texts.some((text) => isInAWord(text[start]))) while (isInAWord(first[start - 1])) start--;
  if (texts.some((text, side) => isInAWord(text[ends[side] - 1]))) while (isInAWord(first[ends[0]])) ends = ends.map((end) => end + 1);
  return ends.map((end) => [start, end]);
}

// The marked span, with a little of its line on each side.
function quoteAround(text, [start, end]) {
  if (!text) return [element("span", "omitted", "(none)")];
  const from = Math.max(start - QUOTED_AROUND, text.slice(0, start).lastIndexOf("\n") + 1);
  const marked = Math.min(end, start + LONGEST_QUOTED_DIFFERENCE);
  const to = marked < end ? marked : Math.min(end + QUOTED_AROUND, endOfLine(text, end));
  return [from ? "…" : "", piece(text, from, start), element("mark", "differs", piece(text, start, marked)), piece(text, marked, to), to < text.length ? "…" : ""];
}

// Its sentence and each run's value. It also notes the differing span on each row, for the row's body to mark.
function drawDifference({ says, rows: places = [], field, values }, runs) {
  const rows = runs.map((run, side) => run.rows[places[side]]);
  const texts = field && rows.map((row) => textBefore(row, field) + (row[field] ?? ""));
  const spans = field && differingSpans(texts);
  const sides = runs.map((run, side) => {
    const row = rows[side];
    const heading = element("h2", "", run.title, ...(row ? [", ", link(placeOf(row), row.hash)] : []));
    if (!field) return element("div", "", heading, element("pre", "", shortened(values?.[side] ?? (row ? gistOf(row).filter(Boolean).join(" ") : "It has ended."), LONGEST_GIST)));
    row.differing = { ...row.differing, [field]: spans[side] };
    if (texts[side].includes("\n")) heading.append(`, line ${count(texts[side].slice(0, spans[side][0]).split("\n").length)}`);
    return element("div", "", heading, element("pre", "", ...quoteAround(texts[side], spans[side])));
  });
  return element("div", "difference", element("h3", "", says), element("div", "values", ...sides));
}

function showPair(runs) {
  const found = data.differences.map((each) => drawDifference(each, runs));
  const sides = runs.map((run) => element("div", "", element("h3", "", run.title, element("small", "", run.totals)), run.view));
  byId("notice").replaceChildren(...(found.length ? found : [element("p", "", "The two runs did the same.")]));
  byId("tree").replaceChildren(...sides);
  byId("tree").className = "pair";
  const opened = data.differences.find((each) => each.parts) ?? data.differences.find((each) => each.field === "prompt");
  for (const row of runs.map((run, side) => run.rows[opened?.rows[side]]).filter(Boolean)) {
    reveal(row);
    row.view.classList.add("parting");
    // Only the run's own pane moves, so that the differences stay in view. A phone has no panes.
    row.run.view.scrollTop = row.view.getBoundingClientRect().top - row.run.view.getBoundingClientRect().top;
  }
}
