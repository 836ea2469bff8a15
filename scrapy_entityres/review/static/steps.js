// This script keeps the steps that were taken in this tab. They outlast a reload, and a restart of the server.
const command = JSON.parse(byId("command").textContent);
const steps = readSteps();

// A browser may refuse storage. The steps then last until the page is reloaded.
function readSteps() {
  try {
    return JSON.parse(sessionStorage.getItem(command)) ?? [];
  } catch {
    return [];
  }
}

function saveSteps() {
  try {
    sessionStorage.setItem(command, JSON.stringify(steps));
  } catch {}
}

function addStep(step) {
  steps.push(step);
  saveSteps();
}

function dropLastStep() {
  steps.pop();
  saveSteps();
}
