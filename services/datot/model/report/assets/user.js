// The list of users, and a user's page.

// Topics that peak together have like colours, and one person's topics often do, so these pages have their own.
const FOLLOWED_COLOURS = ["#5b7fe8", "#f0923e", "#2fb39a", "#d9679f", "#c9b52e"];
const OTHER_COLOUR = "var(--rest)";
const byActivity = sortedBy(
  sortedBy(report.users, (user) => user.number),
  (user) => -user.tokens,
);
const activeSpan = (user) => user.periods && span(periods[user.periods[0][0]], periods[user.periods.at(-1)[0]]);

function userTile(user) {
  const main = topics.get(user.interests[0]?.[0]);
  return tile(
    `#/user/${user.number}`,
    main?.colour,
    html("h3", {}, quoted(report.names[user.number])),
    soft(present([counted(user.documents, nouns.document), activeSpan(user)]).join(" · ")),
    main && html("p", { class: "soft" }, dot(), " ", quoted(main.label)),
  );
}

function userList() {
  const tiles = (ordered) => growing("tiles", ordered, TILES_AT_ONCE, userTile);
  const order = new Intl.Collator(undefined, { numeric: true }).compare;
  const notes = [
    users.size < info.users &&
      `${whole(users.size)} of ${whole(info.users)} have a page: the most active, and the leaders of topics.`,
    !report.named && "Numbers stand in for their names.",
  ];
  return [
    heading({ title: plural(nouns.user), note: present(notes).join(" ") }),
    switchable(counted(users.size, nouns.user), "Each with their main topic.", {
      "Most active": () => tiles(byActivity),
      ...(hasTime && { Earliest: () => tiles(sortedBy(byActivity, (user) => user.periods?.[0][0] ?? periods.length)) }),
      "By name": () =>
        tiles([...byActivity].sort((one, other) => order(report.names[one.number], report.names[other.number]))),
    }),
  ];
}

function userCharts(user) {
  const first = user.periods[0][0];
  const labels = periods.slice(first, user.periods.at(-1)[0] + 1);
  const active = new Map(
    user.periods.map(([period, tokens, documents, own, expected]) => [
      period - first,
      { tokens, documents, own, expected },
    ]),
  );
  const column = (read) => labels.map((_, index) => (active.has(index) ? read(active.get(index)) : 0));
  const seriesOf = (kind) =>
    user.followed.map((topic, place) => ({
      topic,
      colour: FOLLOWED_COLOURS[place],
      values: column((period) => period[kind][place]),
    }));
  const [own, expected, tokens] = [seriesOf("own"), seriesOf("expected"), column((period) => period.tokens)];
  own.push({ colour: OTHER_COLOUR, values: column((period) => Math.max(1 - sum(period.own), 0)) });

  const nameOf = ({ topic }) => (topic === undefined ? "Other topics" : topicLink(topic));
  const describing = (rows) => (index) => (active.has(index) ? rows(index) : soft("No activity."));
  const chart = (series, name, high, format, draw) => () => [
    plot({
      name,
      labels,
      high,
      format,
      draw,
      height: 280,
      describe: describing((index) =>
        series.map((each) => tipRow(nameOf(each), format(each.values[index]), each.colour)),
      ),
    }),
    legend(series.map((each) => [each.colour, nameOf(each)])),
  ];
  const drawOwn = (scales) => stacked(own).map(({ values, colour, bases }) => bars(scales, values, colour, bases));
  const drawExpected = ({ x, y }) =>
    expected.map(({ values, colour }) => {
      const points = [...active.keys()].map((index) => [x(index), y(values[index])]);
      return [
        curve(points, colour),
        points.map(([cx, cy]) => svg("circle", { class: "fill", cx, cy, r: 2.5, "--colour": colour })),
      ];
    });
  const top = 1.05 * highest(expected.map(({ values }) => highest(values)));
  return [
    switchableCard(
      "Interests over time",
      "Observed: their own share of each topic. Modelled: their overall weight times the topic's Beta density.",
      {
        Observed: chart(own, "Observed interests", 1, percent, drawOwn),
        Modelled: chart(expected, "Modelled interests", top, brief, drawExpected),
      },
    ),
    card(
      "Activity",
      `Tokens by ${info.period}.`,
      plot({
        name: "Activity",
        labels,
        height: 130,
        high: 1.05 * highest(tokens),
        format: brief,
        draw: (scales) => bars(scales, tokens, "var(--soft)"),
        describe: describing((index) => [
          tipRow("Tokens", brief(tokens[index])),
          tipRow(plural(nouns.document), whole(active.get(index).documents)),
        ]),
      }),
    ),
  ];
}

function userPage(number) {
  const user = users.get(Number(number));
  if (!user) return;
  const interests = user.interests.map(([topic, amount, lift]) => ({
    label: topicLink(topic),
    amount,
    value: `${percent(amount)} · ${brief(lift)}×`,
    colour: user.followed
      ? (FOLLOWED_COLOURS[user.followed.indexOf(topic)] ?? OTHER_COLOUR)
      : topics.get(topic)?.colour,
  }));
  const similar = user.similar.map(([other, amount, shared]) => ({
    label: [userLink(other), shared !== undefined && html("span", { class: "soft" }, " · ", topicLink(shared))],
    amount,
    value: amount.toFixed(2),
  }));
  return [
    heading({
      eyebrow: capitalised(nouns.user),
      title: report.names[user.number],
      facts: [
        [plural(nouns.document), whole(user.documents)],
        ["Tokens", whole(user.tokens)],
        ["Active", activeSpan(user)],
        ["Confidence in the profile", percent(user.confidence)],
      ],
    }),
    user.periods && userCharts(user),
    columns(
      card("Interests", "Each topic's weight, and how many times the average that is.", ranking(interests, "None.")),
      card(`Similar ${nouns.user}s`, "From 0 to 1, with the topic that they share most.", ranking(similar, "No one.")),
    ),
  ];
}
