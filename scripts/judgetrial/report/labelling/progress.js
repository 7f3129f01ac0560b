// The labels and notes so far, and their copy in the browser's storage.
//
// A step is one question about one case. Its `label` is undefined until it is reached, and null once skipped.
// Each step and note is stored alone, so that two tabs do not overwrite each other's work.
const steps = cases.flatMap((item) => item.questions.map((question) => ({ item, question })));
const changes = [];
let storageWorks = true;
let unsaved = false;

const storageKey = (...parts) => JSON.stringify(["judgetrial", progressKey, ...parts]);
const stepKey = (step) => storageKey(step.item.hash, "label", step.question.name);
const noteKey = (item) => storageKey(item.hash, "note");
const isLabelled = (step) => typeof step.label === "string";

// Storage may be forbidden or full. The work then goes on in memory, under a warning.
function withStorage(action) {
  try {
    return action(localStorage);
  } catch {
    storageWorks = false;
    $("no-storage").hidden = false;
    return null;
  }
}

const fetchStored = (key) => withStorage((storage) => JSON.parse(storage.getItem(key)));
const store = (key, value) => withStorage((storage) => storage.setItem(key, JSON.stringify(value)));
const storeStep = (step) => store(stepKey(step), { label: step.label, inFiles: [...step.inFiles] });

// Takes a step's label from storage, or else from the earlier round that the page was built with.
// `inFiles` holds the labels that this browser has read from files or saved to them. An earlier label
// that is none of those was corrected elsewhere, so it is newer than the stored one.
function restoreStep(step) {
  const { earlier, options } = step.question;
  const stored = fetchStored(stepKey(step));
  step.inFiles = new Set(stored?.inFiles);
  const corrected = earlier !== null && !step.inFiles.has(earlier);
  const withdrawn = typeof stored?.label === "string" && !options.some(({ label }) => label === stored.label);
  step.label = stored && !corrected && !withdrawn ? stored.label : (earlier ?? undefined);
  if (earlier !== null) step.inFiles.add(earlier);
}

function restore() {
  steps.forEach(restoreStep);
  for (const item of cases) item.note = fetchStored(noteKey(item)) ?? item.note;
}

function setLabel(step, label) {
  step.label = label;
  unsaved = true;
  storeStep(step);
}

function setNote(item, note) {
  item.note = note;
  unsaved = true;
  store(noteKey(item), note);
}

// Gives steps their labels and cases their notes, as one change that can be undone.
function change(position, labels, notes = []) {
  changes.push({
    position,
    labels: labels.map(([step]) => [step, step.label]),
    notes: notes.map(([item]) => [item, item.note]),
  });
  apply(labels, notes);
}

function apply(labels, notes) {
  for (const [step, label] of labels) setLabel(step, label);
  for (const [item, note] of notes) setNote(item, note);
}

// Takes back the last change, and returns the position at which it was made.
function undoChange() {
  const { position, labels, notes } = changes.pop();
  apply(labels, notes);
  return position;
}

function markSaved() {
  unsaved = false;
  for (const step of steps.filter(isLabelled)) {
    step.inFiles.add(step.label);
    storeStep(step);
  }
}

// The position of the first step from `start` on that has this label, or else that of the closing screen.
function firstWith(label, start = 0) {
  const at = steps.findIndex((step, index) => index >= start && step.label === label);
  return at < 0 ? steps.length : at;
}

// Where the work goes on. Later cases may have had labels all along, so it is not after the last label.
const frontier = () => firstWith(undefined);
const stepsOf = (item) => steps.filter((step) => step.item === item);
