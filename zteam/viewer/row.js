// One row of a run's tree: its line, and the body that opens under it.
const FIELDS = {
  problem: "Problem", handover: "Change of model", handoff: "Handoff", history: "Conversation before it", context: "Context",
  resumed: "Task that it goes on with", task: "Task", answer: "Answer", account: "Changes",
  waits: "Waiting for an answer to", arguments: "Arguments", code: "Code",
  request: "What they were shown", said: "Their answer", decision: "What that meant",
  result: "Result", files: "Files made", sources: "Sources", action: "Parsed action", calls: "Native calls",
  observation: "Observation, as the model was told it", reply: "Raw reply", reasoning: "Reasoning",
  sent_back: "First reply, and why it was sent back", prompt: "Prompt",
};
const KIND_CLASSES = { agent: "agent", model: "model", human: "call person", session: "call session" };
const STATE_TAGS = { refused: "refused, not run", waiting: "waiting" };
const LONGEST_GIST = 300;
const tokensOf = (row) => (row.tokens?.[0] ?? 0) + (row.tokens?.[1] ?? 0);
const nameOf = (row) => (row.step ? `Step ${row.step}` : row.name);
const placeOf = (row) => (row.agent ? `${nameOf(row)} of ${row.agent}` : row.name);
const isSummary = (row) => row.aside === "summary";

// The fields in the order shown. Where something failed, what it said comes before what it was given.
function fieldsOf(row) {
  const first = row.failed || row.children.at(-1)?.failed ? ["problem", "result", "answer"] : [];
  return [...new Set([...first, ...Object.keys(FIELDS)])].filter((field) => row[field] || (field === "prompt" && row.keep));
}

function tagsOf(row) {
  return [
    row.handover && row.model,
    row.calls && "native",
    row.aside && (isSummary(row) ? "summary" : "side question"),
    row.step && row.failed && row.observation && "sent back",
    row.pictures?.length && "image",
    row.handoff && "handoff",
    STATE_TAGS[row.state],
  ].filter(Boolean);
}

// What it was given, and what came of it. A member's task is in the rows above it, and a failure needs the room.
function gistOf(row) {
  if (row.step) return [row.problem || row.action || row.reply];
  if (row.kind === "session") return [row.problem];
  const given = row.task || row.about || row.arguments || row.code || row.request;
  const outcome = row.problem || row.answer || row.waits || row.result || row.said;
  if (outcome && (row.kind === "agent" ? row.up : row.problem)) return [outcome];
  return [given, outcome && (given ? `→ ${outcome}` : outcome)];
}

function drawRow(row) {
  const { run } = row;
  const cost = tokensOf(row) ? [count(tokensOf(row))] : [];
  const track = element("span", "track");
  if (row.start !== undefined) {
    const percent = (seconds) => `${(100 * seconds) / (run.end - run.start || 1)}%`;
    track.append(element("span", "bar"));
    Object.assign(track.firstChild.style, { left: percent(row.start - run.start), width: percent(row.end - row.start) });
    cost.push(duration(row.end - row.start));
  }
  row.fold = element("span", "fold");
  row.nameView = element("b", "");
  showName(row, []);
  const gist = element("span", "gist", ...gistOf(row).filter(Boolean).map((text) => element("span", "", shortened(text, LONGEST_GIST))));
  const label = element("span", "label", row.fold, row.nameView, ...tagsOf(row).map((tag) => element("i", "", tag)), gist);
  const summary = element("summary", "line", label, element("span", "cost", cost.join(" · ")), track);
  row.view = element("details", [KIND_CLASSES[row.kind] ?? "call", row.state, row.failed && "failed"].filter(Boolean).join(" "), summary);
  row.view.style.setProperty("--depth", row.depth);
  row.view.row = row;
  row.view.addEventListener("toggle", () => row.view.open && showBody(row));
  if (row.children.length) {
    setFolded(row, false);
    row.fold.addEventListener("click", (event) => (event.preventDefault(), setFolded(row, !row.folded), run.layOut()));
  }
  return row.view;
}

function showName(row, hits) {
  if (hits.length || row.nameView.childElementCount || !row.nameView.firstChild) {
    row.nameView.replaceChildren(row.failed ? "✕ " : "", ...withMarks(nameOf(row), hits, "hit"));
  }
}

function setFolded(row, folded) {
  row.folded = folded;
  row.fold.textContent = folded ? "▸" : "▾";
  row.fold.title = folded ? "Unfold (→)" : "Fold (←)";
}

// What a field shares with the agent's step before. Only a prompt does, since each is stored as its growth.
function textBefore(row, field) {
  if (field !== "prompt") return "";
  const chain = [row];
  while (chain.at(-1).after !== undefined) chain.push(row.run.rows[chain.at(-1).after]);
  return chain.slice(1).reduceRight((text, step) => text.slice(0, step.keep ?? 0) + step.prompt, "").slice(0, row.keep ?? 0);
}

function aboutStep(row) {
  const model = `${row.model ?? "Model"}${row.format ? ` (${row.format})` : ""}`;
  const use = isSummary(row) ? "It summarises the session's older turns." : `To go live from here: --fork-at ${row.step}`;
  return `${model}: ${count(row.tokens[0])} tokens in, ${count(row.tokens[1])} out. ${use} `;
}

// Its heading and its text, with marks on the search's hits, or else on what differs from the other run.
function drawField(row, field) {
  const [before, text] = [textBefore(row, field), row[field]];
  const found = hitsIn(text, searchPattern());
  const differing = found.length ? undefined : row.differing?.[field];
  let parts = [[before], withMarks(text, found, "hit")];
  if (differing?.[0] < before.length) parts = [withMarks(before, [differing], "differs"), [text]];
  else if (differing) parts = [[before], withMarks(text, [differing.map((at) => at - before.length)], "differs")];
  const shown = element("pre", field, element("span", "before", ...parts[0]), ...parts[1]);
  const copy = Object.assign(copyButton("Copy", () => before + text), { ariaLabel: `Copy: ${FIELDS[field]}` });
  return [element("h2", "", FIELDS[field], copy), differing ? shown : clipped(shown)];
}

function showBody(row) {
  const query = byId("search").value;
  if (row.shownFor === query) return;
  row.shownFor = query;
  const address = () => `${location.href.split("#")[0]}#${row.hash}`;
  const body = element("div", "body", element("h2", "", row.step ? aboutStep(row) : "", link("Link", row.hash), copyButton("Copy link", address)));
  for (const [name, digest] of row.pictures ?? []) body.append(Object.assign(element("img", ""), { src: data.pictures[digest], alt: name, title: name }));
  body.append(...fieldsOf(row).flatMap((field) => drawField(row, field)));
  row.view.children[1]?.remove(); // the summary stays, or it would lose the focus
  row.view.append(body);
}

function reveal(row) {
  for (let each = row; each; each = each.up) {
    each.filtered = false;
    if (each !== row) setFolded(each, false);
  }
  row.run.layOut();
  row.view.open = true;
  showBody(row);
}
