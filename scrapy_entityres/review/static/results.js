// This script runs the search, and draws the entities that it finds with the buttons that split and join them.
let results = null;
let toJoin = null;

async function find(query) {
  const answer = query ? await call(`/search?q=${encodeURIComponent(query)}`) : null;
  return answer && { ...answer, query, ticked: [] };
}

async function search() {
  showMessage("error", null);
  results = await find(byId("search").value.trim());
  draw();
  scrollTo(0, 0);
}

function leaveResults() {
  byId("search").value = "";
  byId("search").blur();
  toJoin = null;
  search();
}

function drawResults() {
  const { entities, has_more: hasMore } = results;
  const found = entities.length ? (hasMore ? "The first entities found." : "Entities found.") : "Nothing found.";
  byId("found").replaceChildren(make("h2", { tabIndex: -1 }, found), ...entities.map(drawEntity));
  if (!toJoin) return;
  const cancel = make("button", { onclick: () => startJoin(null) }, "Cancel");
  byId("joining").replaceChildren("Find the entity to join with ", drawMember(toJoin), " ", cancel);
}

function drawEntity(members, place) {
  const article = make("article", {});
  // Only the last line is drawn again, so that a box keeps the focus.
  const tick = (name, isTicked) => {
    results.ticked = results.ticked.filter((each) => each !== name).concat(isTicked ? [name] : []);
    article.lastChild.replaceWith(drawActions(members, place));
  };
  const rows = members.map((member) => {
    const { name } = member;
    const split = make("button", { onclick: () => act("/split", { name }), ariaLabel: `Split off ${name}` }, "Split off");
    const box = make("input", { type: "checkbox", checked: results.ticked.includes(name), ariaLabel: `Tick ${name}` });
    box.onchange = () => tick(name, box.checked);
    return make("p", {}, drawMember(member), ...(results.sizes[place] > 1 ? [split, box] : []));
  });
  article.append(...rows, drawActions(members, place));
  return article;
}

// A join is decided on the member that was ticked last, or else on the one that the search found.
function drawActions(members, place) {
  const size = results.sizes[place];
  const named = (name) => members.find((member) => member.name === name);
  const ticked = results.ticked.filter(named);
  const chosen = named(ticked.at(-1) ?? results.meant[place]) ?? members[0];
  const about = make("span", { className: "faint" });
  const line = make("p", {}, about);
  if (size > members.length) {
    about.append(`These are ${members.length} of its ${size} members. `);
    line.append(make("button", { onclick: () => showAll(place) }, "Show all"));
  }
  if (size > 1) {
    about.append("A join uses ", make("bdi", {}, chosen.name), ". Tick another, or several to split off together.");
  }
  if (ticked.length > 1) {
    const [name, ...others] = ticked;
    const splitting = { onclick: () => act("/split", { name, others }), disabled: ticked.length === size };
    line.append(make("button", splitting, `Split off these ${ticked.length} together`));
  }
  line.append(toJoin
    ? make("button", { onclick: () => finishJoin(chosen), disabled: Boolean(named(toJoin.name)) }, "Join with this one")
    : make("button", { onclick: () => startJoin(chosen) }, "Join with another…"));
  return line;
}

async function showAll(place) {
  const { entities } = results;
  const answer = await call(`/members?q=${encodeURIComponent(entities[place][0].name)}`);
  entities[place] = answer?.members ?? entities[place];
  draw();
}

function startJoin(member) {
  toJoin = member;
  draw();
}

async function finishJoin(member) {
  if (await act("/join", { a: toJoin.name, b: member.name, warn: true })) startJoin(null);
}
