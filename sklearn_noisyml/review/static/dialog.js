// The one dialog: for help, details, saved results and enlarged pictures.
import { byId } from "./dom.js";

export const isDialogOpen = () => byId("dialog").open;

export function openDialog(title, content, className = "") {
  byId("dialog").className = className;
  byId("dialog-title").textContent = title;
  byId("dialog-body").replaceChildren(...content);
  if (!isDialogOpen()) byId("dialog").showModal();
}
