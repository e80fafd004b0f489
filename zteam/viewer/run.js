// One run: how it ended, what each agent cost, and the tree of its calls.
const FIELDS = {
  problem: "Problem", handover: "Change of model", history: "Conversation before it", context: "Context",
  task: "Task", answer: "Answer", arguments: "Arguments", code: "Code",
  request: "What they were shown", said: "Their answer",
  result: "Result", files: "Files made", sources: "Sources", action: "Parsed action", calls: "Native calls",
  observation: "Observation, as the model was told it", reply: "Raw reply", reasoning: "Reasoning",
  sent_back: "First reply, and why it was sent back", prompt: "Prompt",
};
const MOST_OUTCOMES = 5;
const tokensOf = (row) => (row.tokens?.[0] ?? 0) + (row.tokens?.[1] ?? 0);
const nameOf = (row) => (row.step ? `Step ${row.step}` : row.name);
const isFailure = (row) => row.failed && !row.echo;

class Run {
  // `prefix` starts the address of each of its rows.
  constructor({ title, rows }, prefix) {
    Object.assign(this, { title, rows, prefix }, addUp(rows));
    rows.forEach((row, index) => {
      const parent = rows[row.parent];
      Object.assign(row, { run: this, up: parent, depth: (parent?.depth ?? -1) + 1, children: [] });
      row.hash = prefix + (row.step ? `step-${row.step}` : `row-${index + 1}`);
      parent?.children.push(row);
    });
    const tree = element("div", "rows");
    for (const row of rows) tree.append(this.draw(row));
    const scale = element("span", "scale", element("span", "", "0 s"), element("span", "", duration(this.end - this.start)));
    const axis = element("div", "line axis", element("span", "label", "Agents and steps"), element("span", "cost", "tokens · time"), scale);
    this.view = element("section", "run", element("div", "overview", ...this.outcomes(), this.costs()), axis, tree);
  }

  get totals() {
    const failures = this.rows.filter(isFailure).length;
    const isCut = this.rows.some((row) => row.ending === "unfinished") || !this.rows.length;
    const verdict = [isCut && "did not finish", failures && `${count(failures)} failed`].filter(Boolean).join(" · ");
    const steps = counted(this.rows.filter((row) => row.step).length, "step");
    return [steps, counted(tokensOf(this), "token"), duration(this.end - this.start), verdict || "no failures"].join(" · ");
  }

  outcomes() {
    const roots = this.rows.filter((row) => !row.up && row.kind === "agent");
    const shown = roots.length > MOST_OUTCOMES ? roots.toSorted((a, b) => !a.failed - !b.failed).slice(0, MOST_OUTCOMES) : roots;
    const more = roots.length > shown.length ? [element("p", "", `${counted(roots.length - shown.length, "more run")} below.`)] : [];
    return shown.map((root) => {
      const parts = root.task ? [element("h2", "", "Task"), element("p", "", root.task)] : [];
      parts.push(element("h2", "", root.failed || root.ending === "waiting" ? "No answer" : "Answer"), element("p", "said", root.problem ?? root.answer ?? "Not recorded."));
      let last = root;
      while (last.children.length) last = last.children.findLast((row) => row.ending === "unfinished") ?? last.children.at(-1);
      const how = last.failed ? "It stopped at " : "It stopped after ";
      if (root.failed && last !== root) parts.push(element("p", "", how, link(`${nameOf(last)} of ${last.agent ?? last.name}`, last.hash), last.problem ? `: ${last.problem.slice(0, 300)}` : "."));
      return element("div", `outcome${root.failed ? " bad" : ""}`, ...parts);
    }).concat(more);
  }

  // An agent's own calls, so that the lines add up to the run.
  costs() {
    const agents = new Map();
    for (const row of this.rows.filter((each) => each.agent && each.start !== undefined)) {
      const own = agents.get(row.agent) ?? agents.set(row.agent, { steps: 0, tokens: 0, model: 0, other: 0 }).get(row.agent);
      if (row.step) Object.assign(own, { steps: own.steps + 1, tokens: own.tokens + tokensOf(row) });
      if (row.step || !(row.children.length || row.request)) own[row.step ? "model" : "other"] += row.end - row.start;
    }
    const ranked = [...agents].sort(([, a], [, b]) => b.tokens - a.tokens || b.model - a.model);
    const lines = ranked.map(([name, own]) => [name, count(own.steps), count(own.tokens), duration(own.model), duration(own.other)]);
    return element("div", "costs", table("", ["Agent", "Steps", "Tokens", "Model time", "Tool time"], lines));
  }

  draw(row) {
    const cost = tokensOf(row) ? [count(tokensOf(row))] : [];
    const track = element("span", "track");
    if (row.start !== undefined) {
      const percent = (seconds) => `${(100 * seconds) / (this.end - this.start || 1)}%`;
      track.append(element("span", "bar"));
      Object.assign(track.firstChild.style, { left: percent(row.start - this.start), width: percent(row.end - row.start) });
      cost.push(duration(row.end - row.start));
    }
    row.fold = element("span", "fold");
    const tags = [row.handover && row.model, row.calls && "native", row.aside && "aside", row.step && row.failed && row.observation && "sent back", row.pictures?.length && "image"];
    const name = element("b", "", (row.failed ? "✕ " : "") + nameOf(row));
    const label = element("span", "label", row.fold, name, ...tags.filter(Boolean).map((tag) => element("i", "", tag)), gist(row).slice(0, 300));
    const summary = element("summary", "line", label, element("span", "cost", cost.join(" · ")), track);
    const kind = ["agent", "model"].includes(row.kind) ? row.kind : "call";
    row.view = element("details", kind + (row.failed ? " failed" : ""), summary);
    row.view.style.setProperty("--depth", row.depth);
    row.view.row = row;
    row.view.addEventListener("toggle", () => row.view.open && showBody(row));
    if (row.children.length) {
      setFolded(row, false);
      row.fold.addEventListener("click", (event) => (event.preventDefault(), setFolded(row, !row.folded), this.layOut()));
    }
    return row.view;
  }

  layOut() {
    for (const row of this.rows) {
      row.tucked = Boolean(row.up && (row.up.folded || row.up.tucked));
      row.view.hidden = row.tucked || Boolean(row.filtered);
    }
  }

  // It returns the hits. A prompt is searched where it is new, so a hit is where the model first saw that text.
  filter(pattern, onlyFailures) {
    const hits = [];
    for (const row of this.rows) {
      const own = Object.keys(FIELDS).flatMap((field) => hitsIn(row[field] ?? "", pattern).map((_, place) => ({ row, field, place })));
      const isWanted = !onlyFailures || row.failed;
      if (pattern && !own.length && hitsIn(nameOf(row), pattern).length) own.push({ row });
      row.filtered = true;
      if (isWanted) hits.push(...own);
      if (isWanted && (own.length || !pattern)) for (let each = row; each?.filtered; each = each.up) each.filtered = false;
      if (row.view.open) showBody(row);
    }
    this.layOut();
    return hits;
  }
}

// An agent spans its calls, and spends their tokens. A tool's tokens already include the calls inside it.
function addUp(rows) {
  const run = {};
  for (const row of rows) if (row.kind === "agent") row.tokens = [0, 0];
  for (const row of [...rows].reverse()) {
    const parent = rows[row.parent] ?? run;
    if (parent !== run && parent.kind !== "agent") continue;
    parent.tokens = [0, 1].map((side) => (parent.tokens?.[side] ?? 0) + (row.tokens?.[side] ?? 0));
    if (row.start === undefined) continue;
    parent.start = Math.min(parent.start ?? Infinity, row.start);
    parent.end = Math.max(parent.end ?? 0, row.end);
  }
  return { start: 0, end: 0, tokens: [0, 0], ...run };
}

function gist(row) {
  if (row.step) return row.problem || row.action || row.reply;
  const [given, outcome] = [row.task || row.arguments || row.code || row.request, row.problem || row.answer || row.result || row.said];
  return [given?.slice(0, outcome ? 70 : 300), outcome].filter(Boolean).join(" → ");
}

function setFolded(row, folded) {
  row.folded = folded;
  row.fold.textContent = folded ? "▸" : "▾";
  row.fold.title = folded ? "Unfold (→)" : "Fold (←)";
}

// What it shares with the agent's step before. Each is stored as its growth.
function promptBefore(row) {
  const chain = [row];
  while (chain.at(-1).after !== undefined) chain.push(row.run.rows[chain.at(-1).after]);
  return chain.slice(1).reduceRight((text, step) => text.slice(0, step.keep ?? 0) + step.prompt, "").slice(0, row.keep ?? 0);
}

function showBody(row) {
  const query = byId("search").value;
  if (row.shownFor === query) return;
  row.shownFor = query;
  const about = row.step ? [`${row.model ?? "Model"}${row.format ? ` (${row.format})` : ""}: ${count(row.tokens[0])} tokens in, ${count(row.tokens[1])} out. To go live from here: --fork-at ${row.step}`] : [];
  const address = () => `${location.href.split("#")[0]}#${row.hash}`;
  const body = element("div", "body", element("h2", "", ...about, " ", link("Link", row.hash), copyButton("Copy link", address)));
  for (const [name, digest] of row.pictures ?? []) body.append(Object.assign(element("img", ""), { src: data.pictures[digest], alt: name, title: name }));
  for (const [name, heading] of Object.entries(FIELDS)) {
    const [before, text] = [name === "prompt" ? promptBefore(row) : "", row[name] ?? ""];
    const shown = element("pre", name, element("span", "before", before), ...marked(text));
    if (before || text) body.append(element("h2", "", heading, copyButton(`Copy ${name.replace("_", " ")}`, () => before + text)), shown);
  }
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
