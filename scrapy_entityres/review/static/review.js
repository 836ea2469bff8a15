const KEYS = { s: "same", d: "different", k: "skip", u: "undo" };
let state = {};
let isBusy = false;

async function call(path, body) {
  try {
    const options = body && { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
    const answer = await (await fetch(path, options)).json();
    showError(answer.error);
    return answer.error ? null : answer;
  } catch {
    showError("The review server doesn't answer. Start it again with: entityres review");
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
  state = (await call(path, body)) ?? state;
  isBusy = false;
  drawQuestion();
}

function drawQuestion() {
  const { answered = 0, skipped = 0, waiting = 0, sides = [], evidence = [], score } = state;
  Object.assign(byId("bar"), { max: answered + skipped + waiting || 1, value: answered + skipped });
  byId("progress").textContent = `${answered} answered, ${skipped} skipped, ${waiting} waiting`;
  const standing = score == null ? "" : ` They are ${state.is_merged ? "merged" : "apart"} now, with a score of ${score.toFixed(2)}.`;
  byId("ask").textContent = sides.length ? `Are these the same?${standing}` : "Nothing is waiting.";
  byId("sides").replaceChildren(...sides.map(drawSide));
  byId("evidence").replaceChildren(...evidence.map((line) => make("li", {}, line)));
  for (const verdict of ["same", "different", "skip"]) byId(verdict).disabled = !sides.length;
  byId("undo").disabled = !state.can_undo;
}

function drawMember({ name, title, price, url }) {
  return make("span", {}, linked(url, title), " ", make("b", {}, price ?? ""), " ", make("span", { className: "faint" }, name));
}

function drawSide(side, place) {
  const words = side.words.flatMap(([word, differs]) => [differs ? make("mark", {}, word) : word, " "]);
  const theirs = new Map(state.sides[1 - place].details);
  const details = side.details.flatMap(([name, text]) => [
    make("dt", {}, name),
    make("dd", {}, theirs.has(name) && theirs.get(name) !== text ? make("mark", {}, text) : text),
  ]);
  const mates = side.mates.map((mate) => make("li", {}, drawMember(mate)));
  return make("article", {},
    make("div", { className: "faint" }, `${"AB"[place]} · ${side.name}`),
    make("h3", {}, ...words),
    make("div", {}, make("b", {}, side.price ?? ""), " ", side.url ? linked(side.url, "Open its page") : ""),
    make("dl", {}, ...details),
    ...(mates.length ? [make("div", { className: "faint" }, "In one entity with"), make("ul", {}, ...mates)] : []));
}

async function search() {
  const query = byId("search").value.trim();
  const answer = query ? await call(`/search?q=${encodeURIComponent(query)}`) : null;
  byId("found").hidden = !answer;
  byId("asking").hidden = Boolean(answer);
  if (!answer) return;
  const found = answer.entities.length ? (answer.has_more ? "The first entities found." : "Entities found.") : "Nothing found.";
  const entities = answer.entities.map((members) =>
    make("article", {}, ...members.map((member) => make("p", {}, drawMember(member), members.length > 1 ? splitButton(member) : ""))));
  byId("found").replaceChildren(make("h2", {}, `${found} Escape returns to the questions.`), ...entities);
}

function splitButton({ name }) {
  const onclick = async () => {
    await act("/split", { name });
    if (byId("error").hidden) await search();
  };
  return make("button", { onclick, ariaLabel: `Split off ${name}` }, "Split off");
}

for (const verdict of ["same", "different", "skip"]) {
  byId(verdict).onclick = () => act("/answer", { verdict, a: state.sides[0].name, b: state.sides[1].name });
}
byId("undo").onclick = () => act("/undo", {}).then(() => byId("found").hidden || search());
byId("search").addEventListener("keydown", (event) => event.key === "Enter" && search());
document.onkeydown = (event) => {
  const action = KEYS[event.key.toLowerCase()];
  if (event.key === "Escape") {
    byId("search").value = "";
    byId("search").blur();
    search();
  } else if (event.target === byId("search") || event.ctrlKey || event.metaKey || event.altKey || event.repeat) {
    return;
  } else if (event.key === "/") {
    event.preventDefault();
    byId("search").focus();
  } else if (action && (action === "undo" || !byId("asking").hidden)) {
    byId(action).click();
  }
};
act("/question");
