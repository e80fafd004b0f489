// An evaluation: the list of its tasks, and the verdict on one of them.
const LONGEST_CELL = 300;
const SHOWN_BEFORE_A_HIT = 60;
const verdictOn = (stored) => (stored.passed ? "Passed" : `Failed: ${stored.cause}`);

// The start of a text, or the part with its first hit, and how much is left out.
function drawCell(text, pattern) {
  const [hit] = hitsIn(text, pattern);
  const start = hit?.[1] > LONGEST_CELL ? Math.max(hit[0] - SHOWN_BEFORE_A_HIT, 0) : 0;
  const shown = piece(text, start, start + LONGEST_CELL);
  const omitted = (characters) => (characters ? element("span", "omitted", ` … (${counted(characters, "more character")}) `) : "");
  return element("span", "", omitted(start), ...withMarks(shown, hitsIn(shown, pattern), "hit"), omitted(Math.max(text.length - start - LONGEST_CELL, 0)));
}

function showScores() {
  const [pattern, groups, scored] = [searchPattern(), new Map(), data.runs.length];
  data.runs.forEach(({ title, stored }, index) => {
    const texts = [title, stored.task, stored.expected, stored.answer ?? (stored.error || "(none)")];
    if ((pattern && !texts.some((text) => hitsIn(text, pattern).length)) || (byId("failures").checked && stored.passed)) return;
    if (!groups.has(stored.cause)) groups.set(stored.cause, []);
    const [id, task, ...rest] = texts.map((text) => drawCell(text, pattern));
    groups.get(stored.cause).push([element("div", "", link(task, `task-${index + 1}/`), element("small", "", id)), ...rest]);
  });
  const ranked = [...groups].sort(([a, first], [b, second]) => !a - !b || second.length - first.length);
  const sections = ranked.flatMap(([cause, lines]) => [
    element("h3", cause ? "bad" : "", `${cause || "passed"}: ${count(lines.length)}`),
    table("tasks", ["Task", "Expected", "Answer"], lines),
  ]);
  if (scored && !sections.length) sections.push(element("h3", "", "No task matches."));
  const isPartial = scored < data.planned;
  const warning = `This evaluation is not finished. Its score covers only ${count(scored)} of its ${counted(data.planned, "task")}.`;
  byId("notice").replaceChildren(...(isPartial ? [element("p", "warning", warning)] : []), element("pre", "score", data.score), ...sections);
  byId("tree").replaceChildren();
  const passed = data.runs.filter((each) => each.stored.passed).length;
  byId("totals").textContent = `${count(passed)} of ${count(scored)} passed${isPartial ? ` · ${count(data.planned - scored)} not scored yet` : ""}`;
  if (pattern) byId("found").value = counted([...groups.values()].flat().length, "task");
}

function drawVerdict({ title, stored, rows }) {
  const score = element("small", "", `Task ${title}, scored ${Number(Number(stored.score).toFixed(3))}`);
  const lost = rows.length ? [] : [element("p", "warning", "This task's cassette is missing or damaged, so its steps cannot be shown.")];
  return [link("← All tasks", "all"), element("h3", `verdict${stored.passed ? " passed" : ""}`, verdictOn(stored), score), ...lost];
}
