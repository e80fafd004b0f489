// One run: its totals, and the tree of its calls.
class Run {
  // `stored` is what an evaluation kept of it, and `prefix` starts the address of each of its rows.
  constructor({ title, rows, stored }, prefix) {
    Object.assign(this, { title, rows, stored }, addUp(rows));
    rows.forEach((row, index) => {
      const parent = rows[row.parent];
      Object.assign(row, { run: this, up: parent, depth: (parent?.depth ?? -1) + 1, children: [] });
      row.hash = prefix + (row.step ? `step-${row.step}` : `row-${index + 1}`);
      parent?.children.push(row);
    });
    this.roots = rows.filter((row) => !row.up && row.kind === "agent");
    const tree = element("div", "rows");
    for (const row of rows) tree.append(drawRow(row));
    const scale = element("span", "scale", element("span", "", "0 s"), element("span", "", duration(this.end - this.start)));
    const axis = element("div", "line axis", element("span", "label", "Agents and steps"), element("span", "cost", "tokens · time"), scale);
    this.view = element("section", "run", drawOverview(this), ...(rows.length ? [axis, tree] : []));
  }

  get totals() {
    const { rows, stored } = this;
    const own = { steps: rows.filter((row) => row.step).length, tokens: tokensOf(this), seconds: this.end - this.start };
    const { steps, tokens, seconds } = stored && !rows.length ? stored : own;
    const costs = [counted(steps, "step"), counted(tokens, "token"), duration(seconds)];
    if (stored) return [verdictOn(stored), ...costs].join(" · ");
    const failures = rows.filter((row) => row.failed && !row.echo).length;
    const refusals = rows.filter((row) => row.state === "refused").length;
    const notes = [
      (!rows.length || rows.some((row) => row.ending === "unfinished")) && "did not finish",
      this.roots.at(-1)?.waits && "waits for a person",
      refusals && `${count(refusals)} refused`,
      failures && `${count(failures)} failed`,
    ].filter(Boolean);
    return [...costs, notes.join(" · ") || "no failures"].join(" · ");
  }

  layOut() {
    for (const row of this.rows) {
      row.tucked = Boolean(row.up && (row.up.folded || row.up.tucked));
      row.view.hidden = row.tucked || Boolean(row.filtered);
    }
  }

  // Leave only the rows that match, and return the hits.
  // A prompt is searched where it is new, so a hit is where the model first saw that text.
  filter(pattern, onlyFailures) {
    const hits = [];
    for (const row of this.rows) {
      const isWanted = !onlyFailures || row.failed;
      const inName = isWanted ? hitsIn(nameOf(row), pattern) : [];
      const inFields = pattern ? fieldsOf(row).flatMap((field) => hitsIn(row[field], pattern).map((_, place) => ({ row, field, place }))) : [];
      const own = [...inName.map((_, place) => ({ row, place })), ...inFields];
      showName(row, inName);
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
