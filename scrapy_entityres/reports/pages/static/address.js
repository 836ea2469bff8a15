// This script keeps the filters, the search, the sorting and the open product in the page's address.
const address = {
  parameters: new URLSearchParams(location.hash.slice(1)),
  onchange: () => {},

  get(name) {
    return this.parameters.get(name);
  },

  // A null value removes the name. Back undoes a change that is a step.
  set(changes, isStep = false) {
    for (const [name, value] of Object.entries(changes)) {
      if (value === null) this.parameters.delete(name);
      else this.parameters.set(name, value);
    }
    history[isStep ? "pushState" : "replaceState"](isStep ? "step" : history.state, "", `#${this.parameters}`);
    this.onchange();
  },

  // Leave the last step, unless the page was opened at it.
  leave(...names) {
    if (history.state === "step") history.back();
    else this.set(Object.fromEntries(names.map((name) => [name, null])));
  },
};

addEventListener("popstate", () => {
  address.parameters = new URLSearchParams(location.hash.slice(1));
  address.onchange();
});
