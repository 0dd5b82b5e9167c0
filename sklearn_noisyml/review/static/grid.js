// Many items at once. Answers are first noted on the tiles, and are then saved together.
import { clearBox, typedText } from "./box.js";
import { byId, counted, element, inWords } from "./dom.js";
import { showHint } from "./pace.js";
import { hidePanel, showPanel } from "./panel.js";
import { enlarge } from "./pictures.js";
import { Steps } from "./steps.js";
import { faceOf, fillWithTiles, labelOf } from "./tile.js";

const node = byId("tiles");

export class Grid {
  /** With a `proposal`, every tile starts with that answer. `open` shows a tile's item on its own. */
  constructor(task, tiles, { proposal = null, open }) {
    this.task = task;
    this.proposal = proposal;
    this.open = open;
    this.pointedAt = null; // a pointer that merely rests where the grid has appeared does not count
    this.cells = tiles.map((tile) => ({ tile, answer: proposal, isPicked: false, isUnshown: false, wasSeen: false }));
  }

  draw() {
    fillWithTiles(node, this.cells.map((cell) => cell.tile), (_, place) => this.drawCell(this.cells[place]));
    this.watchWhatIsSeen();
    this.startFrom({});
    if (this.task.kind !== "classes") {
      hidePanel();
      return;
    }
    const likely = [this.proposal, ...this.cells.map((cell) => cell.tile.rival)];
    const nothingGiven = { likely: [...new Set(likely)].slice(0, 6), given_names: [], to_keep: null };
    showPanel(this.task, nothingGiven, { give: (answer) => this.note(answer), question: "The picked items are" });
  }

  drawCell(cell) {
    const { tile } = cell;
    const change = ({ target }) => {
      cell.isPicked = target.checked;
      this.addStep();
    };
    const open = () => this.open(tile.key);
    cell.checkbox = element("input", { type: "checkbox", "aria-label": `Pick item ${tile.id}`, change });
    cell.label = element("button", { class: "label", click: this.proposal ? () => this.swap(cell) : open });
    const body =
      this.task.kind === "classes"
        ? element("label", {}, cell.checkbox, faceOf(tile))
        : element("button", { class: "body", click: open }, faceOf(tile));
    const zoom = { class: "zoom", "aria-label": `Enlarge item ${tile.id}`, click: () => enlarge(tile, tile.pictures[0]) };
    const unshown = () => {
      cell.isUnshown = true;
      this.update();
    };
    const mousemove = ({ movementX, movementY }) => {
      if (movementX || movementY) this.pointedAt = cell;
    };
    const mouseleave = () => {
      this.pointedAt = null;
    };
    const attributes = { class: "tile", "data-id": tile.id, unshown, mousemove, mouseleave };
    cell.node = element("div", attributes, body, tile.pictures.length > 0 && element("button", zoom, "+"), cell.label);
    return cell.node;
  }

  watchWhatIsSeen() {
    const observer = new IntersectionObserver(
      (entries) => {
        for (const entry of entries.filter((one) => one.intersectionRatio > 0.5)) {
          const cell = this.cells.find((one) => one.node === entry.target);
          if (cell) cell.wasSeen = true;
          observer.unobserve(entry.target);
        }
      },
      { threshold: [0.55] },
    );
    for (const cell of this.cells) observer.observe(cell.node);
  }

  /** Goes between the proposal and the next likeliest class. */
  swap(cell) {
    cell.answer = cell.answer === this.proposal ? cell.tile.rival : this.proposal;
    cell.isPicked = false;
    this.addStep();
  }

  /** Gives the answer to the picked tiles, or else to the one under the pointer. */
  note(answer) {
    let picked = this.cells.filter((cell) => cell.isPicked);
    if (!picked.length && this.pointedAt) picked = [this.pointedAt];
    showHint(picked.length ? "" : "First pick the items that this is for.");
    for (const cell of picked) {
      cell.answer = answer;
      cell.isPicked = false;
    }
    clearBox();
    if (picked.length) this.addStep();
  }

  pickAll() {
    const areAllPicked = this.cells.every((cell) => cell.isPicked);
    for (const cell of this.cells) cell.isPicked = !areAllPicked;
    this.addStep();
  }

  /** The answers on the tiles that the reviewer has changed, by their keys. A picked tile has null. */
  notes() {
    const changed = this.cells.filter((cell) => cell.isPicked || cell.answer !== this.proposal);
    return Object.fromEntries(changed.map((cell) => [cell.tile.key, cell.isPicked ? null : cell.answer]));
  }

  /** Begins with these notes, which may be those of an earlier grid of the same items. */
  startFrom(notes) {
    this.steps = new Steps(notes, (state) => this.showNotes(state));
    this.showNotes(notes);
  }

  addStep() {
    this.steps.add(this.notes());
    this.update();
  }

  showNotes(notes) {
    for (const cell of this.cells) {
      const note = notes[cell.tile.key];
      cell.isPicked = note === null;
      cell.answer = note ?? this.proposal;
    }
    this.update();
  }

  toSave() {
    return this.cells.filter((cell) => cell.answer !== null && !cell.isPicked && !cell.isUnshown);
  }

  answers() {
    return Object.fromEntries(this.toSave().map((cell) => [cell.tile.key, cell.answer]));
  }

  /** The keys of the items that were picked out and got no answer. */
  leftOut() {
    return this.cells.filter((cell) => cell.isPicked || cell.isUnshown).map((cell) => cell.tile.key);
  }

  /** Whether every tile that would be saved has been on the screen. If not, the next ones are brought there. */
  hasBeenSeen() {
    const unseen = this.toSave().find((cell) => !cell.wasSeen);
    if (!unseen) return true;
    unseen.node.scrollIntoView({ block: "center" });
    showHint("There are more items to look at. Nothing is saved yet.");
    return false;
  }

  update() {
    for (const cell of this.cells) {
      const isChanged = cell.answer !== this.proposal;
      cell.checkbox.checked = cell.isPicked;
      cell.node.classList.toggle("picked", cell.isPicked);
      cell.node.classList.toggle("changed", isChanged && !cell.isPicked);
      cell.label.textContent = isChanged ? `→ ${inWords(cell.answer)}` : this.restingLabel(cell.tile);
      cell.label.title = cell.label.textContent;
      cell.label.hidden = Boolean(this.proposal) && !cell.tile.rival;
    }
    byId("confirm").disabled = !this.proposal && !this.toSave().length;
    byId("confirm-text").textContent = this.summary();
  }

  restingLabel(tile) {
    if (this.proposal) return `or ${tile.rival}`;
    const differs = !tile.answer && tile.suggested && tile.suggested !== tile.given;
    return differs ? `${labelOf(tile)}\nor ${tile.suggested}?` : labelOf(tile);
  }

  summary() {
    const toSave = this.toSave();
    if (!this.proposal) return `Save ${counted(toSave.length, "answer")}`;
    const nConfirmed = toSave.filter((cell) => cell.answer === this.proposal).length;
    const parts = [`Confirm ${nConfirmed} as “${this.proposal}”`];
    if (toSave.length > nConfirmed) parts.push(`save ${counted(toSave.length - nConfirmed, "exception")}`);
    if (this.leftOut().length) parts.push(`look at ${this.leftOut().length} singly`);
    return parts.join(", ");
  }

  /** The arrow keys move among the tiles, and the space bar then picks one. Says whether the key was used. */
  moveFocus(key) {
    const nColumns = getComputedStyle(node).gridTemplateColumns.split(" ").length;
    const step = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -nColumns, ArrowDown: nColumns }[key];
    if (!step || typedText()) return false;
    const place = this.cells.findIndex((cell) => cell.node.contains(document.activeElement));
    this.cells[place < 0 ? 0 : place + step]?.node.querySelector("input, button").focus();
    return true;
  }
}
