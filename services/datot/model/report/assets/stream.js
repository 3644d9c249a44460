// All topics over time, as bands that lie on each other.

const MOST_BANDS = 100;
const BANDS_IN_A_TIP = 5;
const LABEL_HEIGHT = 12;
const MOST_SLOPE = 0.35;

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

// The longest form of a band's label that fits inside it, where it has the most room. It may lean with the band.
function bandLabel({ label, bases, tops }, { x, y, column }) {
  const at = (values, place) => {
    const before = Math.min(Math.floor(place), values.length - 2);
    return y(values[before] + (values[before + 1] - values[before]) * (place - before));
  };
  const middle = (place) => (at(bases, place) + at(tops, place)) / 2;
  for (const text of shortenings(label)) {
    const length = (textWidth(text) + 10) / column;
    let best = { score: 0 };
    for (let start = 0; start + length <= bases.length - 1; start += 8 / column) {
      const lean = (middle(start + length) - middle(start)) / (length * column);
      for (const slope of [0, Math.max(Math.min(lean, MOST_SLOPE), -MOST_SLOPE)]) {
        const levelled = (values) =>
          range(13).map((step) => at(values, start + (length * step) / 12) - slope * length * column * (step / 12 - 0.5));
        const [floor, ceiling] = [Math.min(...levelled(bases)), Math.max(...levelled(tops))];
        const score = (floor - ceiling - LABEL_HEIGHT) / (slope ? 4 : 1);
        if (score > best.score) best = { score, slope, x: x(start + length / 2), y: (floor + ceiling) / 2 };
      }
    }
    if (best.score) {
      const transform = `translate(${best.x} ${best.y}) rotate(${(Math.atan(best.slope) * 180) / Math.PI})`;
      return svg("text", { class: "band-label", y: 4, transform }, text);
    }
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
