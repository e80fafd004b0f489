// Which runs are on show, and getting about in them: by address, by search and by keyboard.
const made = new Map();
let [shown, hits, current] = [[], [], -1];

function runAt(index) {
  const prefix = data.score ? `task-${index + 1}/` : index ? "b/" : "";
  return made.get(index) ?? made.set(index, new Run(data.runs[index], prefix)).get(index);
}

function show(runs, ...notice) {
  shown = runs;
  byId("notice").replaceChildren(...notice);
  byId("tree").replaceChildren(...runs.map((run) => run.view));
  byId("tree").className = runs.length > 1 ? "pair" : "";
  byId("totals").textContent = runs.length === 1 ? runs[0].totals : "";
  search();
}

function showScores() {
  const pattern = searchPattern();
  const groups = new Map();
  data.runs.forEach((task, index) => {
    const cells = [task.task, task.expected ?? "", task.answer ?? ""];
    if ((pattern && !hitsIn([task.title, ...cells].join("\n"), pattern).length) || (byId("failures").checked && !task.cause)) return;
    if (!groups.has(task.cause)) groups.set(task.cause, []);
    const [asked, ...rest] = cells.map((text) => element("span", "", ...marked(text.slice(0, 300))));
    groups.get(task.cause).push([link(asked, `task-${index + 1}/`), ...rest]);
  });
  const ranked = [...groups].sort(([a, first], [b, second]) => !a - !b || second.length - first.length);
  const sections = ranked.flatMap(([cause, lines]) => [
    element("h3", cause ? "bad" : "", `${cause.replaceAll("_", " ") || "passed"}: ${count(lines.length)}`),
    table("tasks", ["Task", "Expected", "Answer"], lines),
  ]);
  byId("notice").replaceChildren(element("pre", "score", data.score), ...sections);
}

function showPair() {
  const runs = [runAt(0), runAt(1)];
  for (const run of runs) run.view.prepend(element("h3", "", run.title, element("small", "", run.totals)));
  const parted = runs.map((run, side) => run.rows[data.parting?.rows[side]]).filter(Boolean);
  const places = parted.flatMap((row, at) => [at ? " and " : "", link(`${nameOf(row)} of ${row.run.title}`, row.hash)]);
  show(runs, element("p", "", ...(parted.length ? ["They part at ", ...places, `: ${data.parting.what}.`] : ["The two runs did the same."])));
  for (const row of parted) {
    reveal(row);
    row.view.classList.add("parting");
    if (!location.hash && innerWidth > 700) row.view.scrollIntoView({ block: "nearest" });
  }
}

function followAddress() {
  const hash = location.hash.slice(1);
  if (data.score) {
    const index = Number(/^task-(\d+)\//.exec(hash)?.[1]) - 1;
    const task = data.runs[index];
    if (!task) return show([]);
    const verdict = ` · ${task.title}: ${task.cause.replaceAll("_", " ") || "passed"}. ${task.expected ? `Expected: ${task.expected}` : ""} ${task.missing ?? ""}`;
    if (shown[0] !== runAt(index)) {
      byId("search").value = "";
      byId("failures").checked = false;
      show([runAt(index)], element("p", "", link("← All tasks", "all"), verdict));
      scrollTo(0, 0);
    }
  }
  const row = shown.flatMap((run) => run.rows).find((each) => each.hash === hash);
  if (!row) return;
  reveal(row);
  row.view.scrollIntoView({ block: "start" });
  row.view.firstChild.focus({ preventScroll: true });
}

function search() {
  for (const row of shown.flatMap((run) => run.rows).filter((each) => each.openedBySearch)) row.view.open = row.openedBySearch = false;
  hits = shown.flatMap((run) => run.filter(searchPattern(), byId("failures").checked));
  if (!shown.length) showScores();
  byId("found").value = searchPattern() && shown.length ? "no hits" : "";
  byId("previous").hidden = byId("next").hidden = !hits.length;
  goToHit(0);
}

function goToHit(index) {
  if (!hits.length) return;
  current = (index + hits.length) % hits.length;
  const { row, field, place } = hits[current];
  row.openedBySearch ||= !row.view.open;
  reveal(row);
  document.querySelector("mark.current")?.classList.remove("current");
  const mark = field && row.view.querySelectorAll(`pre.${field} mark`)[place];
  mark?.classList.add("current");
  (mark ?? row.view).scrollIntoView({ block: "center" });
  byId("found").value = `${count(current + 1)} of ${count(hits.length)}`;
}

function onKey(event) {
  const row = event.target.matches("summary") && event.target.parentElement.row;
  if (!row || event.altKey || event.ctrlKey || event.metaKey) return;
  const visible = row.run.rows.filter((each) => !each.view.hidden);
  const fold = (folded) => (setFolded(row, folded), row.run.layOut(), row);
  const open = (isOpen) => ((row.view.open = isOpen), row);
  const moves = {
    ArrowDown: () => visible[visible.indexOf(row) + 1],
    ArrowUp: () => visible[visible.indexOf(row) - 1],
    Home: () => visible[0],
    End: () => visible.at(-1),
    ArrowLeft: () => (row.children.length && !row.folded ? fold(true) : row.view.open ? open(false) : row.up),
    ArrowRight: () => (row.folded ? fold(false) : (row.children.find((each) => !each.view.hidden) ?? open(true))),
  };
  if (!moves[event.key]) return;
  event.preventDefault();
  moves[event.key]()?.view.firstChild.focus();
}

document.title = byId("title").textContent = data.title;
if (data.runs.length === 2 && !data.score) showPair();
else if (!data.score) show([runAt(0)]);
followAddress();
addEventListener("hashchange", followAddress);
byId("tree").addEventListener("keydown", onKey);
byId("search").addEventListener("input", search);
byId("search").addEventListener("keydown", (event) => event.key === "Enter" && !event.isComposing && goToHit(current + (event.shiftKey ? -1 : 1)));
byId("next").addEventListener("click", () => goToHit(current + 1));
byId("previous").addEventListener("click", () => goToHit(current - 1));
byId("failures").addEventListener("change", search);
