// This script asks the questions, and sends the answers.
// For this long after the page has changed, a click or a tap is taken for the second half of a double one.
const SETTLING_MS = 400;
let state = {};
let isBusy = false;
let settling;

async function call(path, body) {
  try {
    const options = body && { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
    const answer = await (await fetch(path, options)).json();
    if (answer.error) showMessage("error", answer.error);
    return answer.error ? null : answer;
  } catch {
    showMessage("error", `The review server doesn't answer. Start it again with:\n${command}`);
    return null;
  }
}

// The server does nothing that it warns of, until it is asked again without `warn`.
async function callAfterWarning(path, body) {
  const answer = await call(path, body);
  if (!answer?.warning) return answer;
  const dialog = Object.assign(byId("warning"), { returnValue: "" });
  showMessage("warning-text", answer.warning);
  dialog.showModal();
  await new Promise((resolve) => (dialog.onclose = resolve));
  return dialog.returnValue ? call(path, { ...body, warn: false }) : null;
}

// This tells whether the request succeeded.
// A key that is pressed while an answer is on its way would answer a question that nobody has seen.
async function act(path, body) {
  if (isBusy) return false;
  isBusy = true;
  if (body) ignoreClicks();
  showMessage("error", null);
  const answer = await callAfterWarning(path, body);
  if (answer?.step) addStep(answer.step);
  if (answer && body?.step) dropLastStep();
  // After an error, what is shown may be out of date: another tab may have answered this question.
  const isOutdated = body && !byId("error").hidden;
  state = answer ?? (isOutdated ? await call("/question") : null) ?? state;
  if (results && body && (answer || isOutdated)) results = (await find(results.query)) ?? results;
  showNotice(answer?.undone ? `Took back ${answer.undone}.` : answer?.step ? `Saved ${answer.step.told}.` : "");
  showMessage("notes", answer?.notes?.join("\n"));
  draw();
  if (body) settle();
  isBusy = false;
  return Boolean(answer);
}

function showNotice(text) {
  byId("notice").replaceChildren(...drawSentence(text));
  byId("notice").title = text;
}

function ignoreClicks() {
  clearTimeout(settling);
  document.body.classList.add("settling");
}

// No button keeps the focus, or Space would press it again for the next question.
function settle() {
  (results ? byId("found").firstChild : byId("ask")).focus({ preventScroll: true });
  if (!results) scrollTo(0, 0);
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
  byId("candidates").hidden = !candidates.length;
  byId("evidence").replaceChildren(...evidence.map((line) => make("li", {}, ...drawSentence(line))));
  byId("ask").hidden = byId("asking").hidden = Boolean(results);
  byId("found").hidden = !results;
  byId("joining").hidden = !(results && toJoin);
  if (results) drawResults();
  drawButtons(sides, candidates);
}

function drawButtons(sides, candidates) {
  for (const verdict of ["same", "different", "skip"]) {
    Object.assign(byId(verdict), { disabled: !sides.length, hidden: Boolean(results) });
  }
  byId("refuse").hidden = Boolean(results) || !candidates.length;
  byId("back").hidden = !results;
  const step = steps.at(-1);
  Object.assign(byId("undo"), { disabled: !step, title: step ? `Take back ${step.told}` : "" });
  const records = [...sides, ...candidates, ...(results?.entities.flat() ?? [])];
  byId("pictures").hidden = !showsPictures && !records.some((each) => each.picture);
  byId("pictures").ariaPressed = String(showsPictures);
}

function choose(name) {
  act(`/question?q=${encodeURIComponent(name)}`).then(() => byId("ask").focus());
}

function chooseNext(step) {
  const names = inShopOrder(state.candidates).map((each) => each.name);
  choose(names.at((names.indexOf(state.sides[1].name) + step) % names.length));
}

// While search results hide the question, only what was done among them can be undone.
function undo() {
  const step = steps.at(-1);
  if (!results || step.kind === "edit") act("/undo", { step });
  else showNotice(`First return to the questions, to take back ${step.told}.`);
}

for (const verdict of ["same", "different", "skip"]) {
  byId(verdict).onclick = () => act("/answer", { verdict, a: state.sides[0].name, b: state.sides[1].name, warn: true });
}
byId("refuse").onclick = () => act("/refuse", { name: state.sides[0].name, others: state.candidates.map((each) => each.name) });
byId("undo").onclick = undo;
byId("back").onclick = leaveResults;
byId("pictures").onclick = () => {
  showsPictures = !showsPictures;
  draw();
};
act("/question");
