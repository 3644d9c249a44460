// How the model was trained.

const MODELS = {
  atot: "Author-Topic over Time",
  at: "Author-Topic",
  tot: "Topics over Time",
  lda: "Latent Dirichlet allocation",
};

// The fit is recorded at some sweeps only, and a line joins them.
function trainingCurve(history) {
  const first = history[0][0];
  const fits = history.map(([, fit]) => fit);
  const [low, high] = [
    fits.reduce((one, other) => Math.min(one, other)),
    fits.reduce((one, other) => Math.max(one, other)),
  ];
  const padding = (high - low) / 12 || 0.5;
  return plot({
    name: "Fit by sweep",
    labels: range(history.at(-1)[0] - first + 1).map((index) => String(first + index)),
    height: 320,
    low: low - padding,
    high: high + padding,
    format: precise,
    edgeToEdge: true,
    draw: ({ x, y }) => curve(history.map(([sweep, fit]) => [x(sweep - first), y(fit)])),
    describe(index) {
      const [sweep, fit] = history.findLast(([recorded]) => recorded <= first + index);
      return tipRow(`Fit at sweep ${whole(sweep)}`, fit.toFixed(4));
    },
  });
}

function trainingPage() {
  const { history } = report;
  const chart = history.length > 1 ? trainingCurve(history) : soft("There were too few sweeps to draw a curve.");
  const settings = [
    ["Topics", whole(info.topics)],
    ["Sum of α, the prior of mixtures", precise(sum(info.alpha))],
    ["β, the prior of words", precise(info.beta)],
    ["Time weight", precise(info.time_weight)],
    ["Seed", String(info.seed)],
  ];
  const version = [
    ["Version", String(info.model_version)],
    ["Published", info.published],
    ["Fingerprint", info.fingerprint],
    ["First time", info.first_time],
    ["Last time", info.last_time],
  ];
  return [
    heading({
      title: "Training",
      facts: [
        ["Model", MODELS[info.model]],
        ["Engine", capitalised(report.engine)],
        ["Sweeps", whole(info.sweeps)],
      ],
    }),
    card(
      "Fit by sweep",
      "In nats a token of the training data. Higher is better, and a curve that levels off has settled.",
      chart,
    ),
    columns(card("Settings", "", pairs("rows", settings)), card("This version", "", pairs("rows", version))),
  ];
}
