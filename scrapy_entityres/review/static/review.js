// This script asks the questions, sends the answers, and runs the search.
const KEYS = { s: "same", d: "different", n: "refuse", k: "skip", u: "undo", p: "pictures" };
// For this long after the page has changed, a click or a tap is taken for the second half of a double one.
const SETTLING_MS = 400;
let state = {};
let results = null;
let toJoin = null;
let isBusy = false;
let settling;

async function call(path, body) {
  try {
    const options = body && { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
    const answer = await (await fetch(path, options)).json();
    showError(answer.error);
    return answer.error ? null : answer;
  } catch {
    showError(`The review server doesn't answer. Start it again with:\n${JSON.parse(byId("command").textContent)}`);
    return null;
  }
}

function showError(message) {
  Object.assign(byId("error"), { textContent: message ?? "", hidden: !message });
}

// A key that is pressed while an answer is on its way would answer a question that nobody has seen.
async function act(path, body) {
  if (isBusy) return;
  isBusy = true;
  const answer = await call(path, body);
  if (answer && body && results) results = await find(results.query);
  state = answer ?? state;
  const step = answer && body && (answer.undone ? `Took back ${answer.undone}.` : answer.last_step && `Saved ${answer.last_step.told}.`);
  byId("notice").textContent = step || "";
  draw();
  if (body) settle();
  isBusy = false;
}

// No button keeps the focus, or Space would press it again for the next question.
function settle() {
  (results ? byId("found").firstChild : byId("ask")).focus({ preventScroll: true });
  document.body.classList.add("settling");
  clearTimeout(settling);
  settling = setTimeout(() => document.body.classList.remove("settling"), SETTLING_MS);
}

function draw() {
  const { answered = 0, skipped = 0, waiting = 0, sides = [], evidence = [], candidates = [], score } = state;
  Object.assign(byId("bar"), { max: answered + skipped + waiting || 1, value: answered + skipped });
  byId("progress").textContent = `${answered} answered, ${skipped} skipped, ${waiting} waiting`;
  const standing = score == null ? "" : ` They are ${state.is_merged ? "merged" : "apart"} now, with a score of ${score.toFixed(2)}.`;
  byId("ask").textContent = sides.length ? `Are these the same?${standing}` : "Nothing is waiting.";
  byId("sides").replaceChildren(...sides.map(drawSide));
  byId("candidates").replaceChildren(...drawCandidates(candidates, sides[1]?.name, choose));
  byId("candidates").hidden = byId("refuse").hidden = !candidates.length;
  byId("evidence").replaceChildren(...evidence.map((line) => make("li", {}, make("bdi", {}, line))));
  for (const verdict of ["same", "different", "skip"]) byId(verdict).disabled = !sides.length;
  Object.assign(byId("undo"), { disabled: !state.can_undo, title: state.last_step ? `Take back ${state.last_step.told}` : "" });
  const records = [...sides, ...candidates, ...(results?.entities.flat() ?? [])];
  byId("pictures").hidden = !showsPictures && !records.some((each) => each.picture);
  byId("pictures").ariaPressed = String(showsPictures);
  byId("found").hidden = !results;
  byId("asking").hidden = Boolean(results);
  if (results) drawResults();
}

function choose(name) {
  act(`/question?q=${encodeURIComponent(name)}`).then(() => byId("ask").focus());
}

function chooseNext(step) {
  const names = inShopOrder(state.candidates).map((each) => each.name);
  choose(names.at((names.indexOf(state.sides[1].name) + step) % names.length));
}

async function find(query) {
  const answer = query ? await call(`/search?q=${encodeURIComponent(query)}`) : null;
  return answer && { ...answer, query };
}

async function search() {
  results = await find(byId("search").value.trim());
  draw();
}

function drawResults() {
  const { entities, sizes, has_more: hasMore } = results;
  const found = entities.length ? (hasMore ? "The first entities found." : "Entities found.") : "Nothing found.";
  const joining = toJoin && make("p", { className: "joining" }, "Find the entity to join with ", drawMember(toJoin), " ",
    make("button", { onclick: () => startJoin(null) }, "Cancel"));
  byId("found").replaceChildren(make("h2", { tabIndex: -1 }, `${found} Escape returns to the questions.`), joining || "",
    ...entities.map((members, n) => drawEntity(members, sizes[n], n)));
}

function drawEntity(members, size, place) {
  const [{ name }] = members;
  const split = (member) =>
    make("button", { onclick: () => act("/split", { name: member.name }), ariaLabel: `Split off ${member.name}` }, "Split off");
  const showAll = async () => {
    results.entities[place] = (await call(`/members?q=${encodeURIComponent(name)}`))?.members ?? members;
    draw();
  };
  const finishJoin = () => {
    const a = toJoin.name;
    toJoin = null;
    act("/join", { a, b: name });
  };
  const isChosen = members.some((member) => member.name === toJoin?.name);
  const join = toJoin
    ? make("button", { onclick: finishJoin, disabled: isChosen }, "Join with this one")
    : make("button", { onclick: () => startJoin(members[0]) }, "Join with another…");
  const more = size > members.length
    ? make("span", {}, `These are ${members.length} of its ${size} members. `, make("button", { onclick: showAll }, "Show all"))
    : make("span", {});
  const rows = members.map((member) => make("p", {}, drawMember(member), size > 1 ? split(member) : ""));
  return make("article", {}, ...rows, make("p", {}, more, join));
}

function startJoin(member) {
  toJoin = member;
  draw();
}

// While search results hide the question, only what was done among them can be undone.
function undo() {
  if (!results || state.last_step?.kind === "edit") return act("/undo", {});
  if (state.last_step) byId("notice").textContent = `To take back ${state.last_step.told}, return to the questions with Escape.`;
}

for (const verdict of ["same", "different", "skip"]) {
  byId(verdict).onclick = () => act("/answer", { verdict, a: state.sides[0].name, b: state.sides[1].name });
}
byId("refuse").onclick = () => act("/refuse", { name: state.sides[0].name, others: state.candidates.map((each) => each.name) });
byId("undo").onclick = undo;
byId("pictures").onclick = () => {
  showsPictures = !showsPictures;
  draw();
};
byId("search").addEventListener("keydown", (event) => event.key === "Enter" && search());
document.addEventListener("click", (event) => event.detail > 1 && event.stopPropagation(), { capture: true });
// A click that is ignored must not leave the focus on its button either.
document.onmousedown = (event) => {
  if (!event.target.closest("button")) return;
  event.preventDefault();
  document.activeElement.blur();
};
document.onkeydown = (event) => {
  const action = KEYS[event.key.toLowerCase()];
  if (event.key === "Escape") {
    byId("search").value = "";
    byId("search").blur();
    toJoin = null;
    search();
  } else if (event.target === byId("search") || event.ctrlKey || event.metaKey || event.altKey || event.repeat) {
    return;
  } else if (event.key === "/") {
    event.preventDefault();
    byId("search").select();
    byId("search").focus();
  } else if (/^Arrow(Left|Right)$/.test(event.key) && !results && state.candidates?.length) {
    chooseNext(event.key === "ArrowLeft" ? -1 : 1);
  } else if (action && !byId(action).hidden && (!results || action === "undo" || action === "pictures")) {
    byId(action).click();
  }
};
act("/question");
