// All topics over time, as bands that lie on each other.

const MOST_BANDS = 100;
const BANDS_IN_A_TIP = 5;

function bandsOf(valuesOf) {
  const drawn = new Set(bySize.slice(0, MOST_BANDS));
  const bands = byTime
    .filter((topic) => drawn.has(topic))
    .map((topic) => ({ topic, label: topic.label, colour: topic.colour, values: valuesOf(topic) }))
    .reverse();
  const rest = bySize.slice(MOST_BANDS).map(valuesOf);
  if (rest.length) {
    const values = periods.map((_, period) => sum(rest.map((each) => each[period])));
    bands.push({ label: counted(rest.length, "smaller topic"), colour: "#b9bccb", values });
  }
  return stacked(bands);
}

// The longest form of a band's label that fits inside it, where it has the most room.
function bandLabel({ label, bases, tops }, { x, y, column }) {
  const at = (values, place) => {
    const before = Math.min(Math.floor(place), values.length - 2);
    return y(values[before] + (values[before + 1] - values[before]) * (place - before));
  };
  for (const text of shortenings(label)) {
    const length = (textWidth(text) + 10) / column;
    let best = { room: 13 };
    for (let start = 0; start + length <= bases.length - 1; start += 8 / column) {
      const places = range(13).map((step) => start + (length * step) / 12);
      const floor = Math.min(...places.map((place) => at(bases, place)));
      const ceiling = Math.max(...places.map((place) => at(tops, place)));
      if (floor - ceiling > best.room) best = { room: floor - ceiling, x: x(start + length / 2), y: (floor + ceiling) / 2 };
    }
    if (best.x) return svg("text", { class: "band-label", x: best.x, y: best.y + 4 }, text);
  }
}

function stream(valuesOf, format) {
  const bands = bandsOf(valuesOf);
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
    height: innerWidth < 760 ? 340 : 420,
    high: Math.round(1000 * highest(bands.at(-1).tops)) / 1000,
    format,
    edgeToEdge: true,
    draw: (scales) => [bands.map((band) => shape(band, scales)), bands.map((band) => bandLabel(band, scales))],
    describe,
  });
}
