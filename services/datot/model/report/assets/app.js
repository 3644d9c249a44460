// Moving between views. An address is #/VIEW or #/VIEW/ARGUMENT.

const VIEWS = new Map([
  ["", { section: "", build: overview }],
  ["topic", { section: "", build: topicPage }],
  ["word", { section: "", build: wordPage }],
  ["map", { section: "map", build: mapPage }],
  ["users", { section: "users", build: userList }],
  ["user", { section: "users", build: userPage }],
  ["training", { section: "training", build: trainingPage }],
]);
const SECTIONS = [
  ["", "Topics"],
  topics.size > 1 && ["map", "Map"],
  users.size && ["users", plural(nouns.user)],
  ["training", "Training"],
];
const view = byId("view");
const inNotebook = location.protocol === "about:"; // There, the address and the history are the notebook's.

function show(address) {
  const [, name = "", argument = ""] = address.split("/");
  const { section, build } = VIEWS.get(name) ?? {};
  const parts = build?.(new URLSearchParams(`=${argument}`).get(""));
  const missing = () => heading({ title: "No such page", note: link("#/", "See all topics") });
  view.replaceChildren(...present(parts ?? missing()));
  const tabs = SECTIONS.filter(Boolean).map(([path, text]) =>
    html("a", { href: `#/${path}`, "aria-current": path === section ? "page" : undefined }, text),
  );
  byId("sections").replaceChildren(...tabs);
  document.title = `${view.querySelector("h1").textContent} · datot`;
}

function arrive(address) {
  query.value = "";
  show(address);
  view.focus({ preventScroll: true });
}

addEventListener("click", (event) => {
  const address = event.target.closest("a")?.getAttribute("href");
  if (!address || (!inNotebook && (event.ctrlKey || event.metaKey || event.shiftKey))) return;
  event.preventDefault();
  if (!inNotebook && address !== location.hash) history.pushState(null, "", address);
  arrive(address);
  scrollTo(0, 0);
});
addEventListener("popstate", () => arrive(location.hash));

byId("skip").addEventListener("click", () => view.focus());
byId("theme").addEventListener("click", () => {
  const { dataset } = document.documentElement;
  const isDark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  dataset.theme = isDark ? "light" : "dark";
});
byId("about").append(`Made with datot from version ${info.model_version} of the model ${info.fingerprint}.`);
show(location.hash);
