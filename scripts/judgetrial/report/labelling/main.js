// Moving through the steps, by key or by button. The position after the last step is the closing screen.
let position = 0;
let shownCase = null;
// The start of an answer's key that has several characters.
let typed = "";

function go(to) {
  position = Math.max(0, Math.min(to, steps.length));
  const step = steps[position];
  setTyped("");
  showCounts();
  for (const id of ["case", "note-field", "forward", "skip", "advice"]) $(id).hidden = !step;
  $("end").hidden = Boolean(step);
  $("back").disabled = position === 0;
  $("forward").disabled = position >= frontier();
  $("undo").disabled = changes.length === 0;
  $("clear").hidden = !(step && isLabelled(step));
  const questions = stepsOf(step?.item).map((each) => questionView(each, each === step, answer));
  $("questions").replaceChildren(...questions);
  $("note").value = step?.item.note ?? "";
  if (step?.item === shownCase) {
    document.querySelector(".question[aria-current=true]")?.scrollIntoView({ block: "nearest" });
    return;
  }
  shownCase = step?.item;
  $("case").replaceChildren(step ? caseView(step.item) : "");
  document.querySelector("aside").scrollTo(0, 0);
  scrollTo(0, 0);
}

function setTyped(text) {
  typed = text;
  $("typed").textContent = text && worded(words.typed, { text });
}

// Where to go once the step at `at`, whose label was `before`, has been answered or skipped.
function following(at, before) {
  if (before === undefined) return frontier();
  const revisitsSkipped = before === null && frontier() === steps.length;
  return revisitsSkipped ? firstWith(null, at + 1) : Math.min(at + 1, frontier());
}

// Records a label, or null for a skip, and goes on.
function answer(step, label) {
  const at = steps.indexOf(step);
  const before = step.label;
  change(at, [[step, label]]);
  tell("");
  go(following(at, before));
}

// Takes a character of an answer's key. Where one key starts another, as 1 does 10, Enter ends the shorter.
function typeAnswer(key) {
  const step = steps[position];
  const text = key === "Enter" ? typed : typed + key;
  const fitting = step.question.options.filter((option) => option.key.startsWith(text));
  const exact = fitting.find((option) => option.key === text);
  if (exact && (fitting.length === 1 || key === "Enter")) answer(step, exact.label);
  else setTyped(fitting.length > 0 ? text : "");
}

function save() {
  saveSheet();
  tell(worded(words.saved, { file: fileName }));
}

async function load(file) {
  try {
    const { labels, skipped, notes } = readSheet(await file.arrayBuffer());
    const skips = skipped.filter((step) => !isLabelled(step)).map((step) => [step, null]);
    const replaced = labels.filter(([step, label]) => isLabelled(step) && step.label !== label).length;
    for (const [step, label] of labels) step.inFiles.add(label);
    change(position, [...labels, ...skips], notes);
    tell(say(words.loaded, labels.length, replaced));
    go(frontier());
  } catch (fault) {
    if (!(fault instanceof BadFile)) throw fault;
    tell(`${worded(words.notLoaded, { file: file.name })} ${fault.message}`, "warning");
  }
}

const ACTIONS = {
  back: () => go(position - 1),
  forward: () => go(position + 1),
  // Skipping never erases an answer.
  skip: () => (isLabelled(steps[position]) ? go(position + 1) : answer(steps[position], null)),
  undo() {
    tell("");
    go(undoChange());
  },
  clear() {
    change(position, [[steps[position], null]]);
    go(position);
  },
  revisit: () => go(firstWith(null)),
  save,
  "save-at-end": save,
  load: () => $("file").click(),
};
const BUTTON_OF_KEY = { ArrowLeft: "back", ArrowRight: "forward", s: "skip", u: "undo", Delete: "clear" };

// A Korean or Russian layout gives its own letters, so those go by the key's place on the keyboard.
function keyOf(event) {
  if (/^Key/.test(event.code) && !/^[ -~]$/.test(event.key)) return event.code.at(-1).toLowerCase();
  return event.key.length === 1 ? event.key.toLowerCase() : event.key;
}

function onNoteKey(event) {
  const leaves = event.key === "Escape" || (event.key === "Enter" && !event.shiftKey);
  if (leaves && !event.isComposing) {
    event.preventDefault();
    $("note").blur();
  }
}

function onKey(event) {
  const key = keyOf(event);
  if ((event.ctrlKey || event.metaKey) && key === "s") {
    event.preventDefault();
    save();
  } else if (event.target === $("note")) onNoteKey(event);
  // A key that is held down must not label cases that nobody has read.
  else if (!(event.ctrlKey || event.metaKey || event.altKey || event.repeat) && onPageKey(key)) event.preventDefault();
}

// Acts on a key pressed outside the note, and tells whether it was one of the page's.
function onPageKey(key) {
  const button = own(BUTTON_OF_KEY, key);
  if (button) {
    if (!$(button).hidden) $(button).click();
  } else if (position === steps.length) return false;
  else if (key === "/") $("note").focus();
  else if (key === "Escape" || key === "Backspace") setTyped("");
  else if (/^[a-z0-9.-]$/.test(key) || (key === "Enter" && typed)) typeAnswer(key);
  else return false;
  return true;
}

for (const [id, action] of Object.entries(ACTIONS)) {
  $(id).onclick = (event) => {
    // After a click, Space should scroll the case and not press the button again.
    if (event.detail > 0) $(id).blur();
    action();
  };
}
$("note").oninput = () => setNote(steps[position].item, $("note").value);
$("file").onchange = async () => {
  const [file] = $("file").files;
  if (file) await load(file);
  $("file").value = "";
};
addEventListener("keydown", onKey);
// Another tab has changed something.
addEventListener("storage", () => {
  if (!storageWorks) return;
  restore();
  go(position);
});
addEventListener("beforeunload", (event) => {
  if (unsaved && !storageWorks) event.preventDefault();
});

// A trial write shows at once whether progress can be kept.
store(storageKey(), true);
restore();
go(frontier());
