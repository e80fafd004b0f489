// Which runs are on show, and getting about in them by address and by keyboard.
const made = new Map();
let shown = [];
let listAsLeft = { query: "", onlyFailures: false, top: 0 };

function runAt(index) {
  const prefix = data.score ? `task-${index + 1}/` : index ? "b/" : "";
  return made.get(index) ?? made.set(index, new Run(data.runs[index], prefix)).get(index);
}

function search() {
  searchRuns(shown);
  if (!shown.length) showScores();
}

function setSearch({ query, onlyFailures }) {
  byId("search").value = query;
  byId("failures").checked = onlyFailures;
  search();
}

function showRun(run, ...notice) {
  shown = [run];
  byId("notice").replaceChildren(...notice);
  byId("tree").replaceChildren(run.view);
  byId("totals").textContent = run.totals;
}

function openTask(index) {
  if (!shown.length) listAsLeft = { query: byId("search").value, onlyFailures: byId("failures").checked, top: scrollY, hash: `#task-${index + 1}/` };
  showRun(runAt(index), ...drawVerdict(runAt(index)));
  setSearch({ query: "", onlyFailures: false });
  scrollTo(0, 0);
}

function returnToTheList() {
  shown = [];
  setSearch(listAsLeft);
  document.querySelector(`.tasks a[href="${listAsLeft.hash}"]`)?.focus({ preventScroll: true });
  scrollTo(0, listAsLeft.top);
}

function followAddress() {
  const hash = location.hash.slice(1);
  if (data.score) {
    const index = Number(/^task-(\d+)\//.exec(hash)?.[1]) - 1;
    if (!data.runs[index]) return returnToTheList();
    if (shown[0] !== runAt(index)) openTask(index);
  }
  const row = shown.flatMap((run) => run.rows).find((each) => each.hash === hash);
  if (!row) return;
  reveal(row);
  row.view.scrollIntoView({ block: "start" });
  row.view.firstChild.focus({ preventScroll: true });
}

// Tell the style how much of the window is under the header, of which a phone keeps only the search.
function measureHeader() {
  const height = Math.max(document.querySelector("header").offsetHeight, byId("controls").offsetHeight);
  document.documentElement.style.setProperty("--covered", `${height}px`);
}

// A browser takes what is under the header for visible, and does not scroll to it.
function keepFocusInView({ target }) {
  if (target.matches(":is(main, #notice) :focus-visible:not([tabindex])")) target.scrollIntoView({ block: "nearest" });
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
if (data.score) history.scrollRestoration = "manual"; // the list and a task are one document, which the browser does not know
else if (data.differences) showPair((shown = [runAt(0), runAt(1)]));
else showRun(runAt(0));
measureHeader();
followAddress();
for (const each of [document.querySelector("header"), byId("controls")]) new ResizeObserver(measureHeader).observe(each);
addEventListener("hashchange", followAddress);
addEventListener("focusin", keepFocusInView);
byId("tree").addEventListener("keydown", onKey);
byId("search").addEventListener("input", search);
byId("search").addEventListener("keydown", (event) => event.key === "Enter" && !event.isComposing && goToHit(current + (event.shiftKey ? -1 : 1)));
byId("next").addEventListener("click", () => goToHit(current + 1));
byId("previous").addEventListener("click", () => goToHit(current - 1));
byId("failures").addEventListener("change", search);
