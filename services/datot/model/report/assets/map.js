// The map of topics.

const MOST_MAP_LABELS = 120;
const mapped = bySize.slice(0, 300); // More could not be told apart.
let mapPlaces; // Laid out when the map is first opened.

function bubblesFor(width, height) {
  const [xs, ys] = (mapPlaces ??= embedding(mapped));
  const area = (0.09 * width * height) / (sum(mapped.map((topic) => topic.share)) || 1);
  const margin = Math.min(width / 8, 70);
  const bubbles = mapped.map((topic, place) => ({
    topic,
    x: margin + xs[place] * (width - 2 * margin),
    y: margin / 2 + ys[place] * (height - 1.5 * margin),
    r: Math.min(Math.max(Math.sqrt((area * topic.share) / Math.PI), 2), width / 8, 64),
  }));
  spread(bubbles, Math.min(0.38 * Math.sqrt((width * height) / bubbles.length), 52), width, height);
  return bubbles;
}

// A label lies under its bubble and covers nothing else. Each gets one word, the largest first, before any gets more.
function mapLabels(bubbles, width) {
  const labels = new Map();
  for (const words of range(3)) {
    for (const { topic, x, y, r } of bubbles.slice(0, MOST_MAP_LABELS)) {
      const text = shortenings(topic.label).at(-1 - words);
      if (!text) continue;
      const half = textWidth(text) / 2;
      const box = { topic, text, half, x: Math.min(Math.max(x, half), width - half), y: y + r + 9 };
      const meets = (other, across, down) =>
        other.topic !== topic && Math.abs(other.x - box.x) < half + across && Math.abs(other.y - box.y) < down;
      const onBubble =
        bubbles.length <= MOST_MAP_LABELS && bubbles.some((other) => meets(other, 0.8 * other.r, other.r + 3));
      const onLabel = [...labels.values()].some((other) => meets(other, other.half + 8, 15));
      if (2 * half <= width && !onBubble && !onLabel) labels.set(topic, box);
    }
  }
  return [...labels.values()].map(({ text, x, y }) => svg("text", { class: "map-label", x, y: y + 4 }, text));
}

// A line from each bubble to its most related topic, unless it would cross much of the map.
function mapTies(bubbles, longest) {
  const byNumber = new Map(bubbles.map((bubble) => [bubble.topic.number, bubble]));
  return bubbles.map(({ topic, x, y }) => {
    const other = byNumber.get(topic.related[0]?.[0]);
    const isNear = other && Math.hypot(other.x - x, other.y - y) < longest;
    return isNear && svg("line", { class: "tie", x1: x, y1: y, x2: other.x, y2: other.y });
  });
}

function drawnMap(tip, width, height) {
  const bubbles = bubblesFor(width, height);
  const circles = bubbles.map(({ topic, x, y, r }) => {
    function enter() {
      const words = topic.words.slice(0, 8).map(([word]) => word);
      const rows = [
        tipRow(`Topic ${topic.number}`, percent(topic.share)),
        html("div", { class: "soft" }, quoted(words.join(", "))),
      ];
      showTip(tip, [html("b", {}, quoted(topic.label)), rows], x, width);
      tip.style.top = `${y > height / 2 ? y - r - tip.offsetHeight : y + r}px`;
    }
    const leave = () => tip.replaceChildren();
    const events = { onpointerenter: enter, onfocus: enter, onpointerleave: leave, onblur: leave };
    return svg(
      "a",
      { href: topicHref(topic), "aria-label": `Topic ${topic.number}: ${topic.label}`, ...events },
      svg("circle", { class: "bubble", cx: x, cy: y, r, "--colour": topic.colour }),
    );
  });
  return present([
    mapTies(bubbles, 2.5 * Math.sqrt((width * height) / bubbles.length)),
    circles,
    mapLabels(bubbles, width),
  ]);
}

function mapPage() {
  const height = Math.min(320 + 14 * topics.size, 760);
  const [canvas, tip] = [
    svg("svg", { role: "group", "aria-label": "Topics, the largest first" }),
    html("div", { class: "tip" }),
  ];
  const frame = html("div", { class: "plot" }, canvas, tip);
  frame.style.height = `${height}px`;
  onWidth(frame, (width) => canvas.replaceChildren(...drawnMap(tip, width, height)));
  const eras = [
    [colourAt(0), "Early topics"],
    [colourAt(0.5), "Middle"],
    [colourAt(1), "Late"],
  ];
  const note = "Topics that share words lie close together. A circle's area is the topic's share of all tokens.";
  return [
    heading({ title: mapped.length < topics.size ? `Map of the ${mapped.length} largest topics` : "Topic map", note }),
    html("section", { class: "card" }, frame, hasTime && legend(eras)),
  ];
}
