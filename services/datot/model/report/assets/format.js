// Numbers and names as the page writes them.

const whole = new Intl.NumberFormat("en", { maximumFractionDigits: 0 }).format;
const brief = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 }).format;
const precise = new Intl.NumberFormat("en", { maximumSignificantDigits: 4 }).format;
const twoDigits = new Intl.NumberFormat("en", { style: "percent", maximumSignificantDigits: 2 }).format;
const percent = (share) => (share > 0 && share < 1e-4 ? "<0.01%" : twoDigits(share));
const counted = (count, noun) => `${whole(count)} ${noun}${whole(count) === "1" ? "" : "s"}`;
const capitalised = (text) => text[0].toUpperCase() + text.slice(1);
const plural = (noun) => `${capitalised(noun)}s`;
const span = (first, last) => (first === last ? first : `${first} to ${last}`);
const TRENDS = { rising: "↗ rising", steady: "→ steady", falling: "↘ falling" };

// A label and its shorter forms, the longest first.
function shortenings(label) {
  const parts = label.split(", ");
  return parts.map((_, dropped) => parts.slice(0, parts.length - dropped).join(", "));
}
