// Moves from item to item. The page goes on only after the server has said that an answer is on the disk.
import { choicesFor, mayKeep, once } from "./choices.js";
import { byId, element, inWords } from "./dom.js";
import { showItem } from "./item.js";
import { showStatus } from "./status.js";

const PATIENCE = 60_000;
const POLL = 2_000;
const UNREACHABLE =
  "The review program does not answer. Your earlier answers are safe. Start it again in the terminal, and open the new address that it prints.";

const tab = (sessionStorage.tab ??= Math.random().toString(36).slice(2));
const undoable = JSON.parse(sessionStorage.undoable ?? "[]"); // this tab's changes, as keys with their old answers
let item = null;
let choices = null;
let trail = null; // while going back: the keys of the earlier answers, newest first
let isBusy = false;
let nAsked = 0; // for the status, whose replies may overtake one another

async function call(path, body) {
  const options = body && { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const reply = await fetch(path, { ...options, signal: AbortSignal.timeout(PATIENCE) }).catch(() => null);
  const content = await reply?.json().catch(() => null);
  if (!reply?.ok || !content) throw new Error(content?.error ?? UNREACHABLE);
  return content;
}

function showError(text) {
  byId("error").hidden = !text;
  if (byId("error").textContent !== text) byId("error").textContent = text;
}

/** Runs one action at a time, so that a key pressed in a hurry cannot answer an item that was never seen. */
async function act(action) {
  if (isBusy) return;
  isBusy = true;
  document.body.ariaBusy = true;
  try {
    await action();
    showError("");
  } catch (error) {
    showError(error.message);
  } finally {
    isBusy = false;
    document.body.ariaBusy = false;
    byId("undo").disabled = !undoable.length;
    sessionStorage.undoable = JSON.stringify(undoable);
  }
  refreshStatus();
}

async function refreshStatus() {
  const turn = ++nAsked;
  try {
    const status = await call(`/api/status?tab=${tab}`);
    if (turn === nAsked) showStatus(status);
    if (byId("error").textContent === UNREACHABLE) showError("");
    return status;
  } catch (error) {
    if (byId("error").hidden) showError(error.message);
  }
}

function show(shown) {
  item = shown;
  byId("item").hidden = byId("answer").hidden = byId("unsure").disabled = byId("drop").disabled = !item;
  byId("finished").hidden = Boolean(item);
  byId("forward").hidden = !trail;
  if (!item) return byId("finished").firstElementChild.focus();
  showItem(item);
  choices = choicesFor(item, answer);
  byId("question").textContent = choices.question;
  byId("choices").replaceChildren(...choices.elements);
  byId("earlier").hidden = !item.answer;
  byId("earlier").textContent = `Your earlier answer was “${inWords(item.answer)}”. A new one replaces it.`;
  byId("item-title").focus({ preventScroll: true });
  byId("item").scrollIntoView({ block: "nearest" });
}

async function showNext() {
  const { item: next } = await call(`/api/next?tab=${tab}`);
  trail = null;
  show(next);
}

const showKey = async (key) => show((await call(`/api/items/${key}`)).item);

const save = (key, given) =>
  call(`/api/items/${key}/answer`, { answer: given }).catch((error) => {
    throw new Error(`This answer was not saved. ${error.message}`);
  });

const answer = (given) =>
  act(async () => {
    const { key, id } = item;
    undoable.push({ key, before: (await save(key, given)).before });
    const text = Array.isArray(given) ? given.join(", ") || "no tags" : inWords(given);
    byId("saved").textContent = `Saved “${text}” for item ${id}.`;
    showHelp(false);
    await showNext();
  });

const undo = () =>
  act(async () => {
    if (!undoable.length) return;
    const { key, before } = undoable.at(-1);
    await save(key, before);
    undoable.pop();
    trail = before ? [key] : null;
    await showKey(key);
    byId("saved").textContent = `Took back your last answer for item ${item.id}.`;
  });

const move = (step) =>
  act(async () => {
    const keys = trail ?? (await call("/api/answers")).answers.map(({ key }) => key);
    const place = (trail ? keys.indexOf(item.key) : -1) + step;
    if (place < 0) return trail && showNext();
    if (place >= keys.length) return;
    trail = keys;
    await showKey(keys[place]);
  });

function openDialog(title, ...content) {
  byId("dialog-title").textContent = title;
  byId("dialog-body").replaceChildren(...content);
  byId("dialog").showModal();
}

const listAnswers = () =>
  act(async () => {
    const { answers } = await call("/api/answers");
    const line = ({ key, id, gist, answer: given }) => {
      const click = () => {
        byId("dialog").close();
        act(() => ((trail = answers.map((one) => one.key)), showKey(key)));
      };
      const cells = [element("span", {}, gist || `Item ${id}`), " ", element("strong", {}, inWords(given))];
      return element("li", {}, element("button", { class: "plain", click }, cells));
    };
    const lead = answers.length ? "The newest come first. Choose one to change it." : "There are none yet.";
    openDialog("Your answers", element("p", { class: "quiet" }, lead), element("ol", { class: "answers" }, answers.map(line)));
  });

const exportFiles = () =>
  act(async () => {
    byId("saved").textContent = "Writing the results …";
    const { folder, files, cleaning } = await call("/api/export", {}).finally(() => (byId("saved").textContent = ""));
    const link = ([name, written]) => element("li", {}, element("a", { href: `/files/${name}`, download: name }, written));
    openDialog(
      "Your results are saved",
      ...cleaning.map((text) => element("p", {}, text)),
      element("p", {}, `These files are in the folder ${folder}. You can also download them here.`),
      element("ul", {}, Object.entries(files).map(link)),
      element("p", { hidden: files["cleaned.xlsx"] ? undefined : "" }, "In a spreadsheet program, open the workbook, in which text stays text."),
    );
  });

function showHelp(isShown) {
  byId("help").hidden = !isShown;
  byId("show-help").ariaExpanded = isShown;
}

/** Whether the key was used. Letters are left free, so that typing a class's name can do no harm. */
function press(event) {
  const { key, target } = event;
  const isTyping = target instanceof HTMLInputElement && target.value !== "";
  if ((event.ctrlKey || event.metaKey) && !event.altKey) return key.toLowerCase() === "z" && !isTyping && (undo(), true);
  if (event.altKey && !key.match(/^[?#=]$/)) return false; // some keyboards need Alt for these
  if (key === "Enter" && target.matches("button:not([data-tag]), a")) return false;
  const step = { ArrowLeft: 1, ArrowRight: -1 }[key];
  if (step && !isTyping) return move(step), true;
  if (!item) return false;
  const special = { "?": "[unsure]", "#": "[drop]", "=": mayKeep(item) && item.given }[key];
  if (special && !isTyping) return answer(special), true;
  return choices.press(event);
}

document.addEventListener("keydown", (event) => {
  const isHeld = event.repeat && !event.key.match(/^(Arrow(Up|Down)|Backspace|Tab)$/);
  if (!byId("dialog").open && !event.isComposing && (isHeld || press(event))) event.preventDefault();
});

const clicks = {
  unsure: once(() => answer("[unsure]")),
  drop: once(() => answer("[drop]")),
  undo,
  back: () => move(1),
  forward: () => move(-1),
  "show-answers": listAnswers,
  export: exportFiles,
  "show-help": () => showHelp(byId("help").hidden),
  "close-help": () => (showHelp(false), byId("item-title").focus()),
};
for (const [id, click] of Object.entries(clicks)) byId(id).addEventListener("click", click);

showHelp((await refreshStatus())?.n_answered === 0);
await act(showNext);
setInterval(refreshStatus, POLL);
