// Building elements. Strings only ever become text nodes and attributes, and the page's policy forbids parsing them.

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value === undefined) continue;
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name.startsWith("--")) element.style.setProperty(name, value);
    else element.setAttribute(name, value);
  }
  element.append(...present(children));
  return element;
}

// Nested lists are flattened, and the value of a condition that failed is left out.
const present = (children) => [children].flat(Infinity).filter(Boolean);
const html = (tag, attributes = {}, ...children) => filled(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const byId = (id) => document.getElementById(id);

// Text from the data keeps its own direction, and its language chooses the forms of Han characters.
const quoted = (text) => html("bdi", { lang: report.language || undefined }, text);

const ruler = document.createElement("canvas").getContext("2d");
function textWidth(text) {
  ruler.font = `600 12px ${getComputedStyle(document.body).fontFamily}`;
  return ruler.measureText(text).width;
}

// Call `draw(width)` once the element is laid out, and again when its width changes.
function onWidth(element, draw) {
  let drawn = 0;
  new ResizeObserver((_, observer) => {
    if (!element.isConnected) observer.disconnect();
    else if (element.clientWidth !== drawn) draw((drawn = element.clientWidth));
  }).observe(element);
}
