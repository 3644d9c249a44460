// The frame of every chart: axes, and a cursor that follows the pointer or the arrow keys.

const MARGINS = { left: 42, right: 4, top: 8, bottom: 22 };
const pathThrough = (points) => `M${points.map(([x, y]) => `${x.toFixed(1)},${y.toFixed(1)}`).join("L")}`;
const curve = (points, colour) => svg("path", { class: "curve", d: pathThrough(points), "--colour": colour });
const tipRow = (label, value, colour) =>
  html("p", {}, colour && dot(colour), html("span", {}, label), html("span", {}, value));

// The least of 1, 2 and 5 times a power of ten that is at least `least`.
function roundStep(least) {
  const power = 10 ** Math.floor(Math.log10(least));
  return power * [1, 2, 5, 10].find((factor) => factor * power >= least * 0.999);
}

function valueAxis({ low, high, format }, y, width, height) {
  const step = roundStep((high - low) / Math.max(height / 50, 3));
  const first = Math.ceil(low / step);
  return range(Math.floor(high / step + 1e-6) - first + 1).map((tick) => {
    const value = (first + tick) * step || 0;
    return [
      svg("line", { class: "rule", x1: MARGINS.left, x2: width, y1: y(value), y2: y(value) }),
      svg("text", { x: MARGINS.left - 6, y: y(value) + 4, "text-anchor": "end" }, format(value)),
    ];
  });
}

// The first and last labels are always there, and between them as many as fit, round numbers if possible.
function labelAxis(labels, x, width, height) {
  const last = labels.length - 1;
  const room = Math.max(textWidth(labels[0]), textWidth(labels[last]));
  const centre = (index) => Math.min(Math.max(x(index), MARGINS.left + room / 2 - 8), width - room / 2);
  const stride = Math.max(roundStep(((room + 24) * last) / (x(last) - x(0) || 1) || 1), 1);
  const round = labels.findIndex((label) => Number(label) % stride === 0);
  const offset = round >= 0 ? round % stride : 0;
  const clear = (index) => centre(index) - centre(0) > room + 6 && centre(last) - centre(index) > room + 6;
  return range(labels.length)
    .filter((index) => index === 0 || index === last || (index % stride === offset && clear(index)))
    .map((index) => svg("text", { x: centre(index), y: height - 4, "text-anchor": "middle" }, labels[index]));
}

function showTip(tip, content, at, width) {
  tip.replaceChildren(...present(content));
  const beside = at > width / 2 ? at - tip.offsetWidth - 14 : at + 14;
  tip.style.left = `${Math.max(Math.min(beside, width - tip.offsetWidth), 0)}px`;
}

// One column for each label. `draw({ x, y, column })` gives the marks, and `describe(index, target)` the tip's rows.
// With `edgeToEdge`, the first and last columns lie on the frame, as a line's ends do.
function plot({ name, labels, height, low = 0, high, format, draw, describe, edgeToEdge = false }) {
  const tip = html("div", { class: "tip", "aria-live": "polite" });
  const cursor = svg("line", { class: "cursor", y1: MARGINS.top, y2: height - MARGINS.bottom, visibility: "hidden" });
  const canvas = svg("svg", { "aria-hidden": "true" });
  const label = `${name}. The arrow keys read its values.`;
  const frame = html("div", { class: "plot", tabindex: 0, role: "application", "aria-label": label }, canvas, tip);
  frame.style.height = `${height}px`;
  if (high <= low) high = low + 1;
  let [column, current] = [1, labels.length - 1];
  const x = (index) => MARGINS.left + (index + (edgeToEdge ? 0 : 0.5)) * column;
  const y = (value) => MARGINS.top + ((high - value) / (high - low)) * (height - MARGINS.top - MARGINS.bottom);

  function point(index, target) {
    current = Math.max(Math.min(index, labels.length - 1), 0);
    filled(cursor, { x1: x(current), x2: x(current), visibility: "visible" }, []);
    showTip(tip, [html("b", {}, labels[current]), describe(current, target)], x(current), frame.clientWidth);
  }
  function follow(event) {
    point(Math.round((event.clientX - frame.getBoundingClientRect().left - x(0)) / column), event.target);
  }
  function leave() {
    cursor.setAttribute("visibility", "hidden");
    tip.replaceChildren();
  }
  function press(event) {
    const moves = { ArrowLeft: -1, ArrowRight: 1, PageUp: -10, PageDown: 10, Home: -Infinity, End: Infinity };
    if (event.key === "Escape") leave();
    if (!(event.key in moves) || event.altKey || event.metaKey) return;
    event.preventDefault();
    point(current + moves[event.key]);
  }

  onWidth(frame, (width) => {
    column = (width - MARGINS.left - MARGINS.right) / (labels.length - edgeToEdge);
    const axes = [
      valueAxis({ low, high, format }, y, width - MARGINS.right, height),
      labelAxis(labels, x, width, height),
    ];
    canvas.replaceChildren(...present([axes, draw({ x, y, column }), cursor]));
  });
  return filled(
    frame,
    {
      onpointermove: follow,
      onpointerdown: follow,
      onpointerleave: (event) => event.pointerType === "touch" || leave(),
      onfocus: () => frame.matches(":focus-visible") && point(current),
      onblur: leave,
      onkeydown: press,
    },
    [],
  );
}

// A bar for each value, standing on `bases`.
function bars({ x, y, column }, values, colour, bases = []) {
  const width = Math.min(column > 4 ? column * 0.82 : column, 72);
  const shapes = values.map((value, index) => {
    const base = bases[index] ?? 0;
    return value > 0 ? `M${x(index) - width / 2},${y(base)}V${y(base + value)}h${width}V${y(base)}z` : "";
  });
  return svg("path", { class: "fill", d: shapes.join(""), "--colour": colour });
}

// Each series with the sum of those before it, on which it stands.
function stacked(series) {
  let reached = series[0]?.values.map(() => 0);
  return series.map((each) => {
    const bases = reached;
    reached = bases.map((base, index) => base + each.values[index]);
    return { ...each, bases, tops: reached };
  });
}

function sparkline(values) {
  const top = highest(values) || 1;
  const line = pathThrough(
    values.map((value, index) => [(300 * index) / (values.length - 1), 100 - (100 * value) / top]),
  );
  return svg(
    "svg",
    { class: "spark", viewBox: "0 0 300 100", preserveAspectRatio: "none", "aria-hidden": "true" },
    svg("path", { class: "fill", d: `${line}V100H0z` }),
    svg("path", { class: "curve", d: line }),
  );
}
