// The top of a run: its task, how it ended, and what each agent cost.
const MOST_OUTCOMES = 5;
const headed = (heading, text, className = "") => (text ? [element("h2", "", heading), clipped(element("p", className, text))] : []);
// zteam's own lines, which say what was changed whatever the answer claims.
const accountOf = (root) => headed("Changes", root?.account, "account");

function drawOverview(run) {
  const outcomes = run.stored ? [drawStoredOutcome(run)] : drawOutcomes(run.roots);
  return element("div", "overview", ...outcomes, ...(run.rows.length ? [drawCosts(run.rows)] : []));
}

function drawOutcomes(roots) {
  const shown = roots.length > MOST_OUTCOMES ? roots.toSorted((a, b) => !a.failed - !b.failed).slice(0, MOST_OUTCOMES) : roots;
  const more = roots.length > shown.length ? [element("p", "", `${counted(roots.length - shown.length, "more run")} below.`)] : [];
  return [...shown.map(drawOutcome), ...more];
}

function drawOutcome(root) {
  const given = root.resumed ? [...headed("Task, from before a wait", root.resumed), ...headed("The user's answer", root.task)] : headed("Task", root.task);
  const text = (root.problem ?? root.waits ?? root.answer ?? "Not recorded.") || "(empty)";
  return element("div", `outcome${root.failed ? " bad" : ""}`, ...given, ...headed(endingHeading(root), text, "said"), ...accountOf(root), ...stoppingPlace(root));
}

// A task of an evaluation, as its results have it. Those outlast a cassette, and are what was scored.
function drawStoredOutcome({ stored, roots }) {
  const root = roots.at(-1);
  const why = stored.error || root?.problem || root?.waits || `It stopped: ${stored.cause}.`;
  const ending = stored.answer === null ? headed("No answer", why, "said") : headed("Answer", stored.answer || "(empty)", "said");
  const parts = [...headed("Task", stored.task), ...headed("Expected", stored.expected, "expected"), ...ending, ...accountOf(root), ...(root ? stoppingPlace(root) : [])];
  return element("div", `outcome${stored.passed ? "" : " bad"}`, ...parts);
}

// A session saves the turn after the run has ended, so that is not where it ended.
const lastCallOf = (row) => row.children.findLast((each) => each.kind !== "session" || each.failed);

function endingHeading(root) {
  if (root.failed) return "No answer";
  if (root.waits) return "No answer yet. It waits for a person";
  let speaker = root;
  while (lastCallOf(speaker)?.handoff) speaker = lastCallOf(speaker);
  return speaker === root ? "Answer" : `Answer, from ${speaker.name}`;
}

function stoppingPlace(root) {
  let last = root;
  while (lastCallOf(last)) last = last.children.findLast((row) => row.ending === "unfinished") ?? lastCallOf(last);
  if (!root.failed || last === root) return [];
  const why = last.problem ? `: ${shortened(last.problem, LONGEST_GIST)}` : ".";
  return [element("p", "", last.failed ? "It stopped at " : "It stopped after ", link(placeOf(last), last.hash), why)];
}

// The seconds of a call, less those when a call inside it was at work. These may overlap.
function ownSeconds(row) {
  const callsIn = (each) => each.children.flatMap((child) => (child.kind === "agent" ? callsIn(child) : child.start === undefined ? [] : [child]));
  let [seconds, reached] = [row.end - row.start, row.start];
  for (const { start, end } of callsIn(row).sort((a, b) => a.start - b.start)) {
    seconds -= Math.max(end - Math.max(start, reached), 0);
    reached = Math.max(reached, end);
  }
  return Math.max(seconds, 0);
}

// Each agent's own calls, so that the lines add up to the run. A session's time is the database's, and no tool's.
function drawCosts(rows) {
  const agents = new Map();
  for (const row of rows.filter((each) => each.agent && each.start !== undefined && each.kind !== "session")) {
    const own = agents.get(row.agent) ?? agents.set(row.agent, { steps: 0, tokens: 0, model: 0, tool: 0, human: 0 }).get(row.agent);
    if (row.step) Object.assign(own, { steps: own.steps + 1, tokens: own.tokens + tokensOf(row) });
    own[row.step ? "model" : row.kind === "human" ? "human" : "tool"] += ownSeconds(row);
  }
  const times = { model: "Model time", tool: "Tool time", ...(rows.some((row) => row.kind === "human") && { human: "People's time" }) };
  const ranked = [...agents].sort(([, a], [, b]) => b.tokens - a.tokens || b.model - a.model);
  const lines = ranked.map(([name, own]) => [name, count(own.steps), count(own.tokens), ...Object.keys(times).map((kind) => duration(own[kind]))]);
  return element("div", "costs", clipped(table("", ["Agent", "Steps", "Tokens", ...Object.values(times)], lines), `Show all ${counted(lines.length, "agent")}`));
}
