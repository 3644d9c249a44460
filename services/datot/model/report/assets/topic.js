// A topic's page, and a word's.

// The tokens that the topic's Beta density gives a period, at a place from -0.5 to periods.length - 0.5.
function fittedTokens(topic, total, place) {
  const [a, b, logScale] = topic.beta;
  const period = Math.min(Math.floor(place + 0.5), periods.length - 1);
  const { edges } = report;
  const time = edges[period] + (place + 0.5 - period) * (edges[period + 1] - edges[period]);
  const width = (edges.at(-1) - edges[0]) / periods.length;
  return total * width * Math.exp(logScale + (a - 1) * Math.log(time) + (b - 1) * Math.log1p(-time));
}

function topicCharts(topic) {
  const tokens = tokensOf(topic);
  const shares = topic.steps.map((steps) => steps * topic.step);
  const total = sum(tokens);
  const places = range(601).map((step) => (periods.length * step) / 600 - 0.5);
  const fitted = places.map((place) => [place, fittedTokens(topic, total, place)]);
  const high =
    1.05 * Math.min(Math.max(highest(tokens), highest(fitted.map(([, value]) => value))), 1.5 * highest(tokens));
  const common = {
    labels: periods,
    height: 260,
    describe: (period) => [
      tipRow("Tokens", brief(tokens[period])),
      tipRow("Share of the period", percent(shares[period])),
    ],
  };
  const betaCurve = ({ x, y }) =>
    total &&
    curve(
      fitted.filter(([, value]) => value <= high).map(([place, value]) => [x(place), y(value)]),
      "var(--ink)",
    );
  return switchableCard("Over time", `By ${info.period}.`, {
    Tokens: () => [
      plot({
        ...common,
        name: "Tokens by period",
        high,
        format: brief,
        draw: (scales) => [bars(scales, tokens), betaCurve(scales)],
      }),
      legend([
        [topic.colour, "Tokens in the topic"],
        ["var(--ink)", `Fitted Beta(${brief(topic.beta[0])}, ${brief(topic.beta[1])})`],
      ]),
    ],
    Share: () => [
      plot({
        ...common,
        name: "Share by period",
        high: 1.05 * highest(shares),
        format: percent,
        draw: (scales) => bars(scales, shares),
      }),
      legend([[topic.colour, "The topic's share of each period's tokens"]]),
    ],
  });
}

function wordRanking(words) {
  const rows = words.map(([word, amount]) => ({ label: html("a", { href: wordHref(word) }, quoted(word)), amount }));
  return ranking(rows, "No word was assigned to this topic.");
}

function adopterCard(title, note, { total, rows }) {
  const row = ([user, adopted, joined]) =>
    html(
      "li",
      {},
      userLink(user),
      soft(adopted === joined ? `from ${adopted}` : `from ${adopted}, active since ${joined}`),
    );
  return card(
    total ? `${title} (${whole(total)})` : title,
    note,
    total ? html("ol", { class: "rows" }, rows.map(row)) : soft("No one."),
  );
}

function documentItem({ id, excerpt, time, authors, others, share }) {
  const byline = authors.map((author, place) => [place > 0 && "; ", userLink(author)]);
  const details = [
    authors.length && [byline, others && ` and ${whole(others)} more`],
    time,
    quoted(id),
    `${percent(share)} in this topic`,
  ];
  return html(
    "li",
    {},
    html("p", { dir: "auto", lang: report.language || undefined }, excerpt),
    soft(details.filter(Boolean).map((detail, place) => [place > 0 && " · ", detail])),
  );
}

function typicalDocuments({ documents }) {
  const title = `Typical ${nouns.document}s`;
  if (!documents)
    return card(title, `Left out, since they could identify a ${nouns.user}. “datot report --names” shows them.`);
  if (!documents.length) return card(title, `No ${nouns.document} is mainly about this topic.`);
  return card(title, "", html("ol", { class: "documents" }, documents.map(documentItem)));
}

function topicPage(number) {
  const topic = topics.get(Number(number));
  if (!topic) return;
  const place = report.topics.indexOf(topic);
  const step = (other, text) => other && link(topicHref(other), text);
  const steps = html(
    "span",
    { class: "steps" },
    step(report.topics[place - 1], "← Previous"),
    step(report.topics[place + 1], "Next →"),
  );
  const leaders = topic.leaders.map(([user, amount]) => ({ label: userLink(user), amount }));
  const related = topic.related.map(([other, amount]) => ({
    label: topicLink(other),
    amount,
    colour: topics.get(other).colour,
  }));
  const parts = [
    heading({
      eyebrow: [dot(), `Topic ${topic.number}`, steps],
      title: topic.label,
      facts: [
        ["Share of tokens", percent(topic.share)],
        ["Peak", topic.peak],
        ["Recent trend", trendOf(topic)],
      ],
    }),
    hasTime && topicCharts(topic),
    columns(
      switchableCard("Words", "Probability in the topic.", {
        Probable: () => wordRanking(topic.words),
        Distinctive: () => wordRanking(topic.distinctive),
      }),
      info.users && card(`Leading ${nouns.user}s`, "Share of the topic's tokens.", ranking(leaders, "No one.")),
      related.length && card("Related topics", "Overlap of their leading words.", ranking(related)),
    ),
    typicalDocuments(topic),
    topic.pioneers &&
      columns(
        adopterCard("Pioneers", "Among the first 16% to take the topic up.", topic.pioneers),
        adopterCard("Laggards", "Among the last 16%, though present while most others did.", topic.laggards),
      ),
  ];
  return present(parts).map((part) => filled(part, { "--colour": topic.colour }, []));
}

function wordPage(word) {
  if (!wordUses.has(word)) return;
  const uses = sortedBy(wordUses.get(word), ([, weight]) => -weight);
  const rows = uses.map(([topic, amount, lift]) => ({
    label: topicLink(topic.number),
    amount,
    value: `${percent(amount)} · ${brief(lift)}×`,
    colour: topic.colour,
  }));
  return [
    heading({ eyebrow: "Word", title: word, note: `Among the leading words of ${counted(uses.length, "topic")}.` }),
    card("Topics", "The word's probability in each, and how many times its usual frequency that is.", ranking(rows)),
    growing(
      "tiles",
      uses.map(([topic]) => topic),
      12,
      topicTile,
    ),
  ];
}
