// The parts that views are made of.

const dot = (colour) => html("span", { class: "dot", "--colour": colour });
const soft = (...children) => html("p", { class: "soft" }, children);
const link = (href, ...children) => html("a", { href, class: "link" }, children);
const topicHref = (topic) => `#/topic/${topic.number}`;
const wordHref = (word) => `#/word/${encodeURIComponent(word)}`;
const trendOf = (topic) => topic.trend && html("span", { class: topic.trend }, TRENDS[topic.trend]);

function topicLink(number) {
  const topic = topics.get(number);
  return topic ? html("a", { href: topicHref(topic) }, quoted(topic.label)) : `Topic ${number}`;
}

function userLink(number) {
  const name = quoted(report.names[number]);
  return users.has(number) ? link(`#/user/${number}`, name) : name;
}

// Pairs of a name and a value. A pair that is left out, or has no value, is not shown.
function pairs(className, entries) {
  const kept = entries.filter((entry) => entry && entry[1]);
  return html(
    "dl",
    { class: className },
    kept.map(([name, value]) => html("div", {}, html("dt", {}, name), html("dd", {}, value))),
  );
}

function heading({ eyebrow, title, note, facts }) {
  return html(
    "div",
    { class: "heading" },
    eyebrow && html("div", { class: "eyebrow" }, eyebrow),
    html("h1", {}, quoted(title)),
    note && soft(note),
    facts && pairs("facts", facts),
  );
}

const titled = (title, note, control) =>
  html("div", { class: "titled" }, html("h2", {}, title), control, note && soft(note));
const card = (title, note, ...body) => html("section", { class: "card" }, titled(title, note), body);
const columns = (...cards) => present(cards).length > 0 && html("div", { class: "columns" }, cards);

// A title, buttons, and the body of the button that is pressed. `choices` maps each button's text to its builder.
function switchable(title, note, choices) {
  const body = html("div");
  const buttons = Object.keys(choices).map((name) =>
    html("button", { type: "button", onclick: () => choose(name) }, name),
  );
  function choose(name) {
    for (const button of buttons) button.setAttribute("aria-pressed", button.textContent === name);
    body.replaceChildren(...present(choices[name]()));
  }
  choose(Object.keys(choices)[0]);
  return [titled(title, note, html("div", { class: "tabs", role: "group", "aria-label": title }, buttons)), body];
}

const switchableCard = (...parts) => html("section", { class: "card" }, switchable(...parts));

// A list that builds `step` items at a time.
function growing(className, items, step, build) {
  const list = html("ol", { class: className });
  const more = html("button", { type: "button", class: "more", onclick: () => extend().querySelector("a")?.focus() });
  function extend() {
    const added = items.slice(list.children.length, list.children.length + step).map(build);
    list.append(...added);
    more.hidden = list.children.length === items.length;
    more.textContent = `Show more (${whole(items.length - list.children.length)} left)`;
    return added[0];
  }
  extend();
  return html("div", {}, list, more);
}

// Rows of { label, amount, value, colour }, each with a bar as long as its amount.
function ranking(rows, empty, step = 10) {
  if (!rows.length) return soft(empty);
  const top = highest(rows.map((row) => row.amount)) || 1;
  return growing("ranking", rows, step, ({ label, amount, value = percent(amount), colour }) =>
    html(
      "li",
      { "--colour": colour },
      html("span", {}, label),
      html("span", { class: "value" }, value),
      html("span", { class: "meter", "--filled": `${(100 * amount) / top}%` }),
    ),
  );
}

const tile = (href, colour, ...body) => html("li", {}, html("a", { class: "card", href, "--colour": colour }, body));
const legend = (entries) =>
  html(
    "ol",
    { class: "legend" },
    entries.map(([colour, label]) => html("li", {}, dot(colour), label)),
  );
