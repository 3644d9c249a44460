// The first page: the model's size, its topics over time, and a tile for each topic.

const TILES_AT_ONCE = 120;
const FEW_TOPICS = 12;

function topicTile(topic) {
  const words = topic.words.slice(0, 9).map(([word]) => word);
  return tile(
    topicHref(topic),
    topic.colour,
    html(
      "div",
      { class: "eyebrow" },
      dot(),
      `Topic ${topic.number} · ${percent(topic.share)}`,
      trendOf(topic) || html("span"),
    ),
    html("h3", {}, quoted(topic.label)),
    html("p", { class: "soft clamped" }, quoted(words.join(", "))),
    hasTime && sparkline(blurredShares(topic)),
  );
}

function omissions() {
  const hidden = info.hidden_topics.length;
  const smallest = info.topics - hidden - topics.size;
  const parts = present([
    hidden && counted(hidden, "hidden topic"),
    smallest && `the smallest ${counted(smallest, "topic")}`,
  ]);
  return parts.length ? `Left out: ${parts.join(" and ")}.` : "";
}

function topicsOverTime() {
  const Share = () => stream(bySize, blurredShares, percent);
  const Tokens = () => stream(bySize, (topic) => blurred(tokensOf(topic)), brief);
  // Where most periods are nearly empty, their shares are noise.
  const isUneven = sortedBy(periodTokens, Number)[periods.length >> 1] < sum(periodTokens) / periods.length / 10;
  const choices = isUneven ? { Tokens, Share } : { Share, Tokens };
  if (topics.size > 2 * FEW_TOPICS) {
    choices[`Top ${FEW_TOPICS}`] = () => stream(bySize.slice(0, FEW_TOPICS), blurredShares, percent);
  }
  const note = `By ${info.period}${BLUR ? ", smoothed" : ""}. Choose a band to open its topic.`;
  return switchableCard("Topics over time", note, choices);
}

function overview() {
  const tiles = (ordered) => () => growing("tiles", ordered, TILES_AT_ONCE, topicTile);
  const orders = {
    Largest: tiles(bySize),
    ...(hasTime && { Earliest: tiles(byTime) }),
    "By number": tiles(report.topics),
  };
  return [
    heading({
      title: report.title || `${counted(topics.size, "topic")} in ${counted(info.documents, nouns.document)}`,
      note: report.note && quoted(report.note),
      facts: [
        ["Topics", whole(topics.size)],
        [plural(nouns.document), whole(info.documents)],
        info.users && [plural(nouns.user), whole(info.users)],
        ["Distinct words", whole(info.words)],
        ["Tokens", whole(info.tokens)],
        periods.length && ["Time", span(periods[0], periods.at(-1))],
      ],
    }),
    hasTime && topics.size && topicsOverTime(),
    switchable("All topics", omissions(), orders),
  ];
}
