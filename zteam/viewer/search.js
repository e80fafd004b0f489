// Searching the runs on show, and going from hit to hit.
const MOST_HITS_IN_A_TEXT = 200;
let [hits, current] = [[], -1];

function searchPattern() {
  const query = byId("search").value.trim();
  return query ? new RegExp(query.replace(/[.*+?^${}()|[\]\\]/g, "\\$&"), "gi") : null;
}

// The [start, end] of each.
function hitsIn(text, pattern) {
  const found = [];
  for (const hit of pattern ? text.matchAll(pattern) : []) if (found.push([hit.index, hit.index + hit[0].length]) === MOST_HITS_IN_A_TEXT) break;
  return found;
}

function searchRuns(runs) {
  for (const row of runs.flatMap((run) => run.rows).filter((each) => each.openedBySearch)) row.view.open = row.openedBySearch = false;
  hits = runs.flatMap((run) => run.filter(searchPattern(), byId("failures").checked));
  byId("found").value = searchPattern() ? "no hits" : "";
  byId("previous").hidden = byId("next").hidden = !hits.length;
  goToHit(0);
}

// A hit with no field is in its row's name.
function goToHit(index) {
  if (!hits.length) return;
  current = (index + hits.length) % hits.length;
  const { row, field, place } = hits[current];
  row.openedBySearch ||= !row.view.open;
  reveal(row);
  for (const each of document.querySelectorAll("mark.current")) each.classList.remove("current");
  const mark = (field ? row.view.querySelector(`pre.${field}`) : row.nameView).querySelectorAll("mark.hit")[place];
  mark.classList.add("current");
  showWhole(mark);
  byId("found").value = `${count(current + 1)} of ${count(hits.length)}`;
  mark.scrollIntoView({ block: "center" });
}
