// Finds names by what is typed, whatever its case, accents and punctuation: "top-up" finds "top_up".
const plain = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
const wordsOf = (text) => plain(text).match(/[\p{L}\p{N}]+/gu) ?? [];

/** How well the name fits, where 0 is best and -1 is not at all. */
function rank(name, typed) {
  const words = wordsOf(typed);
  const typedLetters = words.join("");
  const letters = wordsOf(name).join("");
  const hasWords = words.length > 0;
  return [
    name === typed,
    plain(name) === plain(typed),
    hasWords && letters === typedLetters,
    plain(name).startsWith(plain(typed)),
    hasWords && letters.startsWith(typedLetters),
    hasWords && words.every((word) => letters.includes(word)),
    plain(name).includes(plain(typed)),
  ].indexOf(true);
}

/** The names that fit, the best first. */
export function search(names, typed) {
  return names
    .map((name) => ({ name, rank: rank(name, typed) }))
    .filter((one) => one.rank >= 0)
    .sort((one, other) => one.rank - other.rank)
    .map((one) => one.name);
}

/** Whether the text is more than another spelling of one of the names. "C++" is not "C". */
export function isNewName(names, typed) {
  const spelling = (text) => plain(text).replace(/(\p{L})[\s_-]+/gu, "$1");
  return !names.some((name) => spelling(name) === spelling(typed));
}
