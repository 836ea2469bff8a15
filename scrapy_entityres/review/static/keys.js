// This script turns keys and clicks into presses of the page's buttons.
const KEYS = { s: "same", d: "different", n: "refuse", k: "skip", u: "undo", p: "pictures" };

// Under a layout without Latin letters, such as Hebrew or Russian, a key counts as what it is on a US keyboard.
function keyOf({ key, code }) {
  if (/^[a-z/]$/i.test(key) || key.length > 1 && key !== "Process" && key !== "Dead") return key.toLowerCase();
  return code === "Slash" ? "/" : /^Key(\w)$/.exec(code)?.[1].toLowerCase();
}

document.onkeydown = (event) => {
  const key = keyOf(event);
  const button = Object.hasOwn(KEYS, key) && byId(KEYS[key]);
  if (event.ctrlKey || event.metaKey || event.altKey || event.repeat) {
    return;
  } else if (byId("warning").open) {
    if (key === "y") byId("proceed").click();
  } else if (key === "escape") {
    leaveResults();
  } else if (event.target === byId("search")) {
    if (key === "enter") search();
  } else if (key === "/") {
    event.preventDefault();
    byId("search").select();
    byId("search").focus();
  } else if (/^arrow(left|right)$/.test(key) && !results && state.candidates?.length) {
    chooseNext(key === "arrowleft" ? -1 : 1);
  } else if (button && !button.hidden) {
    button.click();
  }
};

document.addEventListener("click", (event) => event.detail > 1 && event.stopPropagation(), { capture: true });
// A click that is ignored must not leave the focus on its button either.
document.onmousedown = (event) => {
  if (!event.target.closest("button")) return;
  event.preventDefault();
  document.activeElement.blur();
};
