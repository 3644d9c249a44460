// The report's data, and what follows from it for every view.

const report = JSON.parse(document.getElementById("data").textContent);
const { info, periods, periodTokens, nouns } = report;
const hasTime = periods.length > 1;
const topics = new Map(report.topics.map((topic) => [topic.number, topic]));
const users = new Map(report.users.map((user) => [user.number, user]));

const sum = (values) => values.reduce((total, value) => total + value, 0);
const highest = (values) => values.reduce((top, value) => Math.max(top, value), 0);
const range = (length) => Array.from({ length }, (_, index) => index);
const sortedBy = (items, key) => [...items].sort((one, other) => key(one) - key(other));

// A topic's tokens in each period.
const tokensOf = (topic) => topic.steps.map((steps, period) => steps * topic.step * periodTokens[period]);

// With many periods, each is blended with its neighbours, or the charts of all topics would be mostly noise.
const BLUR = periods.length > 40 ? periods.length / 75 : 0;

function blurred(values) {
  if (!BLUR) return values;
  const reach = Math.ceil(2 * BLUR);
  const weights = range(2 * reach + 1).map((place) => Math.exp(-(((place - reach) / BLUR) ** 2) / 2));
  return values.map((_, period) => {
    let [total, weight] = [0, 0];
    for (let near = Math.max(period - reach, 0); near <= period + reach && near < values.length; near++) {
      total += weights[near - period + reach] * values[near];
      weight += weights[near - period + reach];
    }
    return total / weight;
  });
}

const blurredTotals = blurred(periodTokens);
const blurredShares = (topic) =>
  blurred(tokensOf(topic)).map((tokens, period) => tokens / (blurredTotals[period] || 1));

// The mean period of a topic's share, counting a thin period for less.
function centreOf(topic) {
  const weights = topic.steps.map((steps, period) => steps ** 2 * Math.sqrt(periodTokens[period]));
  return sum(weights.map((weight, period) => weight * period)) / (sum(weights) || 1);
}

const bySize = sortedBy(report.topics, (topic) => -topic.share);
for (const topic of report.topics) topic.centre = hasTime ? centreOf(topic) : topic.number;
const byTime = sortedBy(report.topics, (topic) => topic.centre);

// Colours run from violet for early topics to red for late ones. Neighbours differ in lightness.
const colourAt = (fraction, lightness = 0.74) => `oklch(${lightness} 0.125 ${295 - 280 * fraction})`;
byTime.forEach((topic, place) => {
  topic.colour = colourAt(place / Math.max(byTime.length - 1, 1), place % 2 ? 0.8 : 0.7);
});

// Each listed word's [topic, probability, lift].
const wordUses = new Map();
for (const topic of report.topics) {
  for (const [word, weight, lift] of [...topic.words, ...topic.distinctive]) {
    if (!wordUses.has(word)) wordUses.set(word, []);
    if (wordUses.get(word).at(-1)?.[0] !== topic) wordUses.get(word).push([topic, weight, lift]);
  }
}
