// Writes the results, and offers them for download.
import { post } from "./api.js";
import { openDialog } from "./dialog.js";
import { byId, element, paragraphs } from "./dom.js";
import { showError } from "./pace.js";

/** This trains the final model, which can take a while, so the reviewer may go on meanwhile. */
export async function saveResults() {
  const button = byId("save-results");
  button.disabled = true;
  button.textContent = "Saving …";
  try {
    showResults(await post("results"));
  } catch (error) {
    showError(error.message);
  }
  button.disabled = false;
  button.textContent = "Save results";
}

function showResults({ sentences, files }) {
  const link = (name) => element("li", {}, element("a", { href: `files/${encodeURIComponent(name)}`, download: name }, name));
  openDialog("Results", [...paragraphs(sentences), element("ul", {}, files.map(link))]);
}
