"use strict";
// Text from the run only ever goes into text nodes.
const { title, rows } = JSON.parse(document.getElementById("run").textContent);
const FIELDS = {
  problem: "Problem", task: "Task", answer: "Answer", arguments: "Arguments", result: "Result",
  action: "Parsed action", observation: "Observation, as the model was told it", reply: "Raw reply",
  reasoning: "Reasoning", sent_back: "First reply, and why it was sent back", prompt: "Prompt",
};
const MOST_MARKS = 200;
const byId = (id) => document.getElementById(id);
const query = () => byId("search").value.trim().toLowerCase();
const count = (number) => number.toLocaleString("en");
const duration = (seconds) => (seconds < 1 ? `${Math.round(seconds * 1000)} ms` : `${seconds.toFixed(1)} s`);

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

// An agent spans its calls, and spends their tokens. A tool's tokens already include the calls inside it.
function addUp() {
  const run = {};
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

function wholePrompt(row) {
  const chain = [row];
  while (chain.at(-1).after !== undefined) chain.push(rows[chain.at(-1).after]);
  return chain.reduceRight((text, step) => text.slice(0, step.keep ?? 0) + step.prompt, "");
}

function marked(text) {
  if (!query()) return [text];
  const pattern = new RegExp(`(${query().replace(/[.*+?^${}()|[\]\\]/g, "\\$&")})`, "i");
  const parts = text.split(pattern);
  const rest = parts.splice(2 * MOST_MARKS).join("");
  return [...parts.map((part, at) => (at % 2 ? element("mark", "", part) : part)), rest];
}

function showBody(row) {
  const body = element("div", "body");
  if (row.step) body.append(element("h2", "", `${row.model ?? "Model"}: ${count(row.tokens[0])} tokens in, ${count(row.tokens[1])} out`));
  for (const [name, heading] of Object.entries(FIELDS)) {
    const text = name === "prompt" && row.step ? wholePrompt(row) : row[name];
    if (text) body.append(element("h2", "", heading), element("pre", name, ...marked(text)));
  }
  row.view.replaceChildren(row.view.firstChild, body);
}

function gist(row) {
  if (row.step) return row.problem || row.action || row.reply;
  const [given, outcome] = [row.task || row.arguments, row.problem || row.answer || row.result];
  return [given?.slice(0, outcome ? 70 : 300), outcome].filter(Boolean).join(" → ");
}

function draw(row, run) {
  row.depth = (rows[row.parent]?.depth ?? -1) + 1;
  const name = (row.failed ? "✕ " : "") + (row.step ? `Step ${row.step}` : row.name);
  const tokens = (row.tokens?.[0] ?? 0) + (row.tokens?.[1] ?? 0);
  const cost = tokens ? [count(tokens)] : [];
  const track = element("span", "track");
  if (row.start !== undefined) {
    const percent = (seconds) => `${(100 * seconds) / (run.end - run.start || 1)}%`;
    track.append(element("span", "bar"));
    Object.assign(track.firstChild.style, { left: percent(row.start - run.start), width: percent(row.end - row.start) });
    cost.push(duration(row.end - row.start));
  }
  const label = element("span", "label", element("b", "", name), gist(row).slice(0, 300));
  const summary = element("summary", "line", label, element("span", "cost", cost.join(" · ")), track);
  const kind = ["agent", "model"].includes(row.kind) ? row.kind : "call";
  row.view = element("details", kind + (row.failed ? " failed" : ""), summary);
  row.view.style.setProperty("--depth", row.depth);
  row.view.addEventListener("toggle", () => row.view.open && showBody(row));
  return row.view;
}

// A prompt is searched where it is new, so a match is the step in which the model first saw that text.
function filter() {
  const [wanted, onlyFailures] = [query(), byId("failures").checked];
  const shown = new Set();
  let found = 0;
  for (const row of rows) {
    row.text ??= ["name", ...Object.keys(FIELDS)].map((name) => row[name] ?? "").join("\n").toLowerCase();
    if (!row.text.includes(wanted) || (onlyFailures && !row.failed)) continue;
    found += 1;
    for (let each = row; each && !shown.has(each); each = rows[each.parent]) shown.add(each);
  }
  for (const row of rows) {
    row.view.hidden = !shown.has(row);
    if (row.view.open) showBody(row);
  }
  byId("found").value = wanted || onlyFailures ? `${count(found)} found` : "";
}

const run = addUp();
const failures = rows.filter((row) => row.failed).length;
document.title = byId("title").textContent = title;
byId("end").textContent = duration(run.end - run.start);
byId("totals").textContent = [
  `${count(rows.filter((row) => row.step).length)} steps`,
  `${count(run.tokens[0] + run.tokens[1])} tokens`,
  duration(run.end - run.start),
  failures ? `${count(failures)} failed` : "no failures",
].join(" · ");
for (const row of rows) byId("tree").append(draw(row, run));
byId("search").addEventListener("input", filter);
byId("failures").addEventListener("change", filter);
