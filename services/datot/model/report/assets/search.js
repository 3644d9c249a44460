// The search box, for topics, words and users.

const MATCHES_OF_A_KIND = 6;
const [query, matches] = [byId("query"), byId("matches")];
let searchIndex; // Built at the first search.

// Case, accents and the width of characters make no difference.
const folded = (text) =>
  text
    .normalize("NFKD")
    .replace(/[\u0300-\u036f\u0591-\u05c7\u064b-\u065f]/g, "")
    .toLowerCase();

// A list of entries for each kind, the most important first.
function indexed() {
  const entry = (text, href, kind, alias) => ({ text, href, kind, alias, key: folded(text) });
  const words = [...wordUses].map(([word, uses]) => [
    word,
    uses.length,
    sum(uses.map(([topic, weight]) => topic.share * weight)),
  ]);
  return [
    sortedBy(words, ([, , weight]) => -weight).map(([word, count]) =>
      entry(word, wordHref(word), `word in ${counted(count, "topic")}`),
    ),
    byActivity.map(({ number }) => entry(report.names[number], `#/user/${number}`, nouns.user)),
    bySize.map((topic) => entry(topic.label, topicHref(topic), `topic ${topic.number}`, String(topic.number))),
  ];
}

function found(text) {
  const wanted = folded(text).trim();
  const isExact = ({ key, alias }) => key === wanted || alias === wanted.replace(/^topic /, "");
  const rank = (entry) => (isExact(entry) ? 0 : ` ${entry.key}`.includes(` ${wanted}`) ? 1 : 2);
  const parts = wanted.split(/\s+/);
  const isMatch = (entry) => isExact(entry) || parts.every((part) => entry.key.includes(part));
  searchIndex ??= indexed();
  return sortedBy(
    searchIndex.flatMap((entries) => sortedBy(entries.filter(isMatch), rank).slice(0, MATCHES_OF_A_KIND)),
    rank,
  );
}

function selectMatch(option) {
  for (const each of matches.querySelectorAll("a")) each.setAttribute("aria-selected", each === option);
  query.setAttribute("aria-activedescendant", option?.id ?? "");
  option?.scrollIntoView({ block: "nearest" });
}

function showMatches(open) {
  matches.hidden = !open;
  query.setAttribute("aria-expanded", open);
}

function search() {
  showMatches(query.value.trim() !== "");
  if (matches.hidden) return;
  const options = found(query.value).map(({ text, href, kind }, place) =>
    html(
      "a",
      { href, role: "option", id: `match-${place}`, tabindex: -1 },
      quoted(text),
      html("span", { class: "soft" }, kind),
    ),
  );
  const searched = `the topics' leading words${users.size ? ` or the ${counted(users.size, nouns.user)} with a page` : ""}`;
  matches.replaceChildren(
    ...(options.length ? options : [html("p", { class: "soft", role: "status" }, `Not among ${searched}.`)]),
  );
  selectMatch(options[0]);
}

function pressInSearch(event) {
  if (event.isComposing || matches.hidden) return; // While composing, these keys belong to the input method.
  const options = [...matches.querySelectorAll("a")];
  const current = options.findIndex((option) => option.getAttribute("aria-selected") === "true");
  const move = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (move) selectMatch(options.at((current + move) % options.length));
  else if (event.key === "Enter") options[current]?.click();
  else if (event.key === "Escape") showMatches(false);
  else return;
  event.preventDefault();
}

const searchPrompt = users.size ? `Search words and ${nouns.user}s` : "Search words";
filled(
  query,
  { placeholder: searchPrompt, "aria-label": searchPrompt, oninput: search, onfocus: search, onkeydown: pressInSearch },
  [],
);
query.addEventListener("blur", () => showMatches(false));
matches.addEventListener("mousedown", (event) => event.preventDefault()); // Or the list would close before the click.
addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target === query || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  query.focus();
});
