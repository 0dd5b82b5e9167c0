// Which parts of the page are shown.
import { byId } from "./dom.js";
import { hidePanel } from "./panel.js";

const PARTS = ["single", "grid", "classes", "finished"];

/** Shows one of the parts, and marks the view to which it belongs. */
export function showPart(part, view, task) {
  for (const id of PARTS) byId(id).hidden = id !== part;
  for (const button of byId("views").children) button.setAttribute("aria-current", button.id === `view-${view}`);
  byId("main").dataset.part = part;
  byId("examples").hidden = true;
  byId("confirm").hidden = part !== "grid";
  byId("back").hidden = part === "grid";
  byId("forward").hidden = true;
  byId("view-grid").hidden = !task.has_grid;
  byId("view-classes").hidden = !task.names.length;
  byId("view-classes").textContent = task.kind === "tags" ? "Tags" : "Classes";
  if (part === "classes" || part === "finished") hidePanel();
}

/** Begins at the top with the keys free, unless the reviewer is typing or choosing. */
export function startAt(heading) {
  const isInField = document.activeElement.matches("input:not([type=checkbox]), select");
  if (!isInField) heading.focus({ preventScroll: true });
  // On a phone the status stays at the top of the screen, and the item should start right below it.
  const covered = Math.max(0, byId("status").getBoundingClientRect().bottom);
  const top = byId("main").getBoundingClientRect().top;
  if (top < covered) window.scrollBy(0, covered ? top - covered : -window.scrollY);
}
