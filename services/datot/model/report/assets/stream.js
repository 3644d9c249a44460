// All topics over time, as bands that lie on each other.

const MOST_BANDS = 100;
const BANDS_IN_A_TIP = 5;
const LINE_HEIGHT = 13;
const MOST_SLOPE = 0.6;

function bandsOf(largest, valuesOf) {
  const drawn = new Set(largest.slice(0, MOST_BANDS));
  const bands = byTime
    .filter((topic) => drawn.has(topic))
    .map((topic) => ({ topic, label: topic.label, colour: topic.colour, values: valuesOf(topic) }))
    .reverse();
  const rest = largest.slice(MOST_BANDS).map(valuesOf);
  if (rest.length) {
    const values = periods.map((_, period) => sum(rest.map((each) => each[period])));
    bands.push({ label: counted(rest.length, "smaller topic"), colour: "#b9bccb", values });
  }
  return stacked(bands);
}

// Where some lines of text have the most room inside a band, near its thickest.
function placeFor(lines, mostSlope, { bases, tops, values }, { x, y, column }) {
  const at = (edge, place) => {
    const before = Math.min(Math.floor(place), edge.length - 2);
    return y(edge[before] + (edge[before + 1] - edge[before]) * (place - before));
  };
  const middle = (place) => (at(bases, place) + at(tops, place)) / 2;
  const length = (highest(lines.map(textWidth)) + 4) / column;
  const thick = 0.6 * highest(values);
  let best = { room: 0 };
  for (let start = 0; start + length <= values.length - 1; start += 4 / column) {
    if (values[Math.round(start + length / 2)] < thick) continue;
    const lean = (middle(start + length) - middle(start)) / (length * column);
    const slope = Math.max(Math.min(lean, mostSlope), -mostSlope);
    const levelled = (edge) =>
      range(13).map((step) => at(edge, start + (length * step) / 12) - slope * length * column * (step / 12 - 0.5));
    const [floor, ceiling] = [Math.min(...levelled(bases)), Math.max(...levelled(tops))];
    const room = floor - ceiling - LINE_HEIGHT * lines.length;
    if (room > best.room) best = { room, slope, x: x(start + length / 2), y: (floor + ceiling) / 2 };
  }
  return best.room > 0 && best;
}

// The longest form of a band's label that fits, on one line or with a line for each word, or failing that aslant.
function bandLabel(band, scales) {
  const texts = shortenings(band.label);
  const level = texts.flatMap((text) => [[text], text.split(", ")]).map((lines) => [lines, 0]);
  for (const [lines, mostSlope] of [...level, ...texts.map((text) => [[text], MOST_SLOPE])]) {
    const place = placeFor(lines, mostSlope, band, scales);
    if (!place) continue;
    const transform = `translate(${place.x} ${place.y}) rotate(${(Math.atan(place.slope) * 180) / Math.PI})`;
    const baseline = (line) => 4 + LINE_HEIGHT * (line - (lines.length - 1) / 2);
    return lines.map((text, line) => svg("text", { class: "band-label", y: baseline(line), transform }, text));
  }
}

function stream(largest, valuesOf, format) {
  const bands = bandsOf(largest, valuesOf);
  function shape(band, { x, y }) {
    const edge = (values) => values.map((value, period) => [x(period), y(value)]);
    const d = `${pathThrough([...edge(band.tops), ...edge(band.bases).reverse()])}z`;
    band.shape = svg("path", { class: "band", d, "--colour": band.colour });
    return band.topic ? svg("a", { href: topicHref(band.topic), tabindex: -1 }, band.shape) : band.shape;
  }
  function describe(period, target) {
    const leading = sortedBy(bands, (band) => -band.values[period]).slice(0, BANDS_IN_A_TIP);
    const pointed = bands.find((band) => band.shape === target);
    const rows = [...new Set(present([leading, pointed]))].filter((band) => band.values[period] > 0);
    return [
      soft(counted(periodTokens[period], "token")),
      rows.map((band) => {
        const label = band === pointed ? html("b", {}, quoted(band.label)) : quoted(band.label);
        return tipRow(label, format(band.values[period]), band.colour);
      }),
    ];
  }
  return plot({
    name: "Topics over time",
    labels: periods,
    height: innerWidth < 760 ? 360 : 460,
    high: Math.round(1000 * highest(bands.at(-1).tops)) / 1000,
    format,
    edgeToEdge: true,
    draw: (scales) => [bands.map((band) => shape(band, scales)), bands.map((band) => bandLabel(band, scales))],
    describe,
  });
}
