// Text from a run only ever goes into text nodes.
const data = JSON.parse(document.getElementById("run").textContent);
const byId = (id) => document.getElementById(id);
const count = (number) => number.toLocaleString("en");
const counted = (number, thing) => `${count(number)} ${thing}${number === 1 ? "" : "s"}`;
const duration = (seconds) => (seconds < 1 ? `${Math.round(seconds * 1000)} ms` : `${seconds.toFixed(1)} s`);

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

// A part of a text, without half an emoji at either end.
const piece = (text, start, end) => text.slice(start, end).replace(/^[\udc00-\udfff]|[\ud800-\udbff]$/g, "");
const shortened = (text, length) => (text.length > length ? `${piece(text, 0, length)}…` : text);

// The text as nodes, with a mark of this class on each [start, end].
function withMarks(text, spans, className) {
  let at = 0;
  const parts = spans.flatMap(([start, end]) => {
    const before = text.slice(at, start);
    at = end;
    return [before, element("mark", className, text.slice(start, end))];
  });
  return [...parts, text.slice(at)];
}

const watchedForOverflow = new ResizeObserver((changes) => {
  for (const { target } of changes) target.parentElement.classList.toggle("cut", target.offsetHeight > target.parentElement.clientHeight + 1);
});

// The content up to a height, with a button for the rest whenever there is more. A scroll bar is often invisible.
function clipped(content, label = "Show all") {
  const box = element("div", "clipped", content, element("button", "more", label));
  box.lastChild.addEventListener("click", () => {
    showWhole(content);
    Object.assign(content, { tabIndex: -1 }).focus({ preventScroll: true }); // the button is gone
  });
  watchedForOverflow.observe(content);
  return box;
}

function showWhole(node) {
  node.closest(".clipped")?.classList.remove("clipped", "cut");
}
