// The map of topics.

const MOST_MAP_LABELS = 150;
const LEAST_DRAWN_OVERLAP = 0.1;
let mapPlaces; // Laid out when the map is first opened.

function bubblesFor(width, height) {
  const [xs, ys] = (mapPlaces ??= embedding(bySize));
  const area = (0.11 * width * height) / (sum(bySize.map((topic) => topic.share)) || 1);
  const margin = Math.min(width / 8, 70);
  const bubbles = bySize.map((topic, place) => ({
    topic,
    x: margin + xs[place] * (width - 2 * margin),
    y: margin / 2 + ys[place] * (height - 1.5 * margin),
    r: Math.min(Math.max(Math.sqrt((area * topic.share) / Math.PI), 2), width / 8, 64),
  }));
  spread(bubbles, Math.min(0.3 * Math.sqrt((width * height) / bubbles.length), 44), width, height);
  return bubbles;
}

// Under each bubble, the largest first, the longest form of its label that covers no other label or bubble.
function mapLabels(bubbles, width) {
  const taken = [];
  return bubbles.slice(0, MOST_MAP_LABELS).map(({ topic, x, y, r }) => {
    for (const text of shortenings(topic.label)) {
      const half = textWidth(text) / 2;
      const box = { x: Math.min(Math.max(x, half), width - half), y: y + r + 9, half };
      const meets = (other, across, down) => Math.abs(other.x - box.x) < half + across && Math.abs(other.y - box.y) < down;
      const onBubble = bubbles.length <= MOST_MAP_LABELS && bubbles.some((other) => meets(other, 0.8 * other.r, other.r + 4));
      if (2 * half > width || onBubble || taken.some((other) => meets(other, other.half + 8, 15))) continue;
      taken.push(box);
      return svg("text", { class: "map-label", x: box.x, y: box.y + 4 }, text);
    }
  });
}

function drawnMap(tip, width, height) {
  const bubbles = bubblesFor(width, height);
  const byNumber = new Map(bubbles.map((bubble) => [bubble.topic.number, bubble]));
  const ties = bubbles.flatMap(({ topic, x, y }) =>
    topic.related
      .slice(0, bubbles.length > MOST_MAP_LABELS ? 0 : 2)
      .filter(([, overlap]) => overlap >= LEAST_DRAWN_OVERLAP)
      .map(([other]) => svg("line", { class: "tie", x1: x, y1: y, x2: byNumber.get(other).x, y2: byNumber.get(other).y })),
  );
  const circles = bubbles.map(({ topic, x, y, r }) => {
    function enter() {
      const words = topic.words.slice(0, 8).map(([word]) => word);
      showTip(tip, [html("b", {}, quoted(topic.label)), tipRow(`Topic ${topic.number}`, percent(topic.share)), html("div", { class: "soft" }, quoted(words.join(", ")))], x, width);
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
  return present([ties, circles, mapLabels(bubbles, width)]);
}

function mapPage() {
  const height = Math.min(320 + 14 * topics.size, 760);
  const [canvas, tip] = [svg("svg", { role: "group", "aria-label": "Topics, the largest first" }), html("div", { class: "tip" })];
  const frame = html("div", { class: "plot" }, canvas, tip);
  frame.style.height = `${height}px`;
  onWidth(frame, (width) => canvas.replaceChildren(...drawnMap(tip, width, height)));
  const eras = [[colourAt(0), "Early topics"], [colourAt(0.5), "Middle"], [colourAt(1), "Late"]];
  return [
    heading({ title: "Topic map", note: "Topics that share words lie close together. A circle's area is the topic's share of all tokens." }),
    html("section", { class: "card" }, frame, hasTime && legend(eras)),
  ];
}
