// Text from a run only ever goes into text nodes.
const data = JSON.parse(document.getElementById("run").textContent);
const byId = (id) => document.getElementById(id);
const count = (number) => number.toLocaleString("en");
const counted = (number, thing) => `${count(number)} ${thing}${number === 1 ? "" : "s"}`;
const duration = (seconds) => (seconds < 1 ? `${Math.round(seconds * 1000)} ms` : `${seconds.toFixed(1)} s`);
const MOST_HITS_IN_A_TEXT = 200;

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  for (const child of children) made.append(child);
  return made;
}

function link(text, hash) {
  return Object.assign(element("a", "", text), { href: `#${hash}` });
}

function table(className, head, lines) {
  const cells = (tag, line) => element("tr", "", ...line.map((each) => element(tag, "", each)));
  return element("table", className, cells("th", head), ...lines.map((line) => cells("td", line)));
}

function copyButton(label, text) {
  const button = element("button", "copy", label);
  button.addEventListener("click", async () => {
    try {
      await navigator.clipboard.writeText(text());
    } catch {
      // A page that is not served over HTTPS may have no clipboard of that kind.
      document.addEventListener("copy", (event) => (event.clipboardData.setData("text/plain", text()), event.preventDefault()), { once: true });
      document.execCommand("copy");
    }
    button.textContent = "Copied";
    setTimeout(() => (button.textContent = label), 1500);
  });
  return button;
}

function searchPattern() {
  const query = byId("search").value.trim();
  return query ? new RegExp(query.replace(/[.*+?^${}()|[\]\\]/g, "\\$&"), "gi") : null;
}

function hitsIn(text, pattern) {
  const found = [];
  for (const hit of pattern ? text.matchAll(pattern) : []) if (found.push(hit) === MOST_HITS_IN_A_TEXT) break;
  return found;
}

function marked(text) {
  let at = 0;
  const parts = hitsIn(text, searchPattern()).flatMap((hit) => {
    const before = text.slice(at, hit.index);
    at = hit.index + hit[0].length;
    return [before, element("mark", "", hit[0])];
  });
  return [...parts, text.slice(at)];
}
