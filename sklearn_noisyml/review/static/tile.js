// An item in small, as the grid and the examples show it.
import { element, inWords } from "./dom.js";
import { enlarge, pictureOf } from "./pictures.js";

export function faceOf(tile) {
  const text = tile.gist || (tile.pictures.length ? "" : `Item ${tile.id}`);
  return element(
    "span",
    { class: "face" },
    tile.pictures.map((picture) => pictureOf(tile, picture, "small")),
    text && element("span", { class: "gist", dir: "auto" }, text),
  );
}

/** The label as it stands. A tick marks one that a reviewer gave. */
export function labelOf(tile) {
  if (tile.is_conflict) return `Conflict: ${inWords(tile.answer)}`;
  return tile.answer ? `✓ ${inWords(tile.answer)}` : tile.given || "no label";
}

export function fillWithTiles(node, tiles, draw) {
  node.classList.toggle("pictured", tiles.some((tile) => tile.pictures.length));
  node.replaceChildren(...tiles.map(draw));
}

/** A tile that is only looked at. */
export function example(tile) {
  const face = faceOf(tile);
  if (tile.pictures.length) face.addEventListener("click", () => enlarge(tile, tile.pictures[0]));
  const label = element("bdi", { class: "label", title: labelOf(tile) }, labelOf(tile));
  return element("div", { class: "tile", "data-id": tile.id }, face, label);
}
