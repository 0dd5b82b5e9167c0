// Finds names by what is typed, whatever its case, accents and punctuation: "top-up" finds "top_up".
const ACCENTS = /[\u0300-\u036f]/g; // other marks, such as the vowels of Hindi, make another word
const NUMBER = /^[+\-−]?\d*[.,]?\d+$/;

const plain = (text) => text.normalize("NFKD").replace(ACCENTS, "").toLowerCase();
const wordsOf = (text) => plain(text).match(/[\p{L}\p{M}\p{N}]+/gu) ?? [];
const valueOf = (number) => Number(number.replace("−", "-").replace(",", "."));

/** In a number, the sign and the point do matter: "+1" is not -1, and "1.0" is not 10. */
function rankNumber(name, typed) {
  return [name === typed, valueOf(name) === valueOf(typed), name.startsWith(typed)].indexOf(true);
}

/** How well the name fits, where 0 is best and -1 is not at all. */
function rank(name, typed) {
  if (NUMBER.test(name) && NUMBER.test(typed)) return rankNumber(name, typed);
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
