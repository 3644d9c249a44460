// Where topics go on the map. Nothing is random, so a model always has the same map.

// Each topic's ties to its related topics, as [one, other, weight]. The weights add up to 1 at most.
function tiesAmong(list) {
  const places = new Map(list.map((topic, place) => [topic.number, place]));
  return list.flatMap((topic, place) => {
    const related = topic.related.filter(([other]) => places.has(other));
    const total = sum(related.map(([, overlap]) => overlap ** 3)) * list.length;
    return related.map(([other, overlap]) => [place, places.get(other), overlap ** 3 / total]);
  });
}

// t-SNE (van der Maaten and Hinton, 2008) from a spiral, with a pull to the centre that keeps unrelated topics in view.
function embedding(list) {
  const count = list.length;
  const [xs, ys] = [Math.cos, Math.sin].map((wave) =>
    Float64Array.from(list, (_, place) => Math.sqrt((place + 1) / count) * wave(2.4 * place)),
  );
  const [speedX, speedY] = [new Float64Array(count), new Float64Array(count)];
  const [ties, steps, rate] = [tiesAmong(list), 500, count / 4];
  for (let step = 0; step < steps && count > 1; step++) {
    const [pushX, pushY] = [new Float64Array(count), new Float64Array(count)];
    let total = 0;
    for (let one = 0; one < count; one++) {
      for (let other = 0; other < one; other++) {
        const dx = xs[one] - xs[other],
          dy = ys[one] - ys[other],
          nearness = 1 / (1 + dx * dx + dy * dy);
        total += nearness;
        pushX[one] += nearness * nearness * dx;
        pushY[one] += nearness * nearness * dy;
        pushX[other] -= nearness * nearness * dx;
        pushY[other] -= nearness * nearness * dy;
      }
    }
    for (const [one, other, weight] of ties) {
      const dx = xs[one] - xs[other],
        dy = ys[one] - ys[other];
      const pull = (rate * weight * (step < steps / 4 ? 3 : 1)) / (1 + dx * dx + dy * dy);
      speedX[one] -= pull * dx;
      speedY[one] -= pull * dy;
      speedX[other] += pull * dx;
      speedY[other] += pull * dy;
    }
    for (let one = 0; one < count; one++) {
      speedX[one] = 0.8 * (speedX[one] + (rate * pushX[one]) / total - (0.1 * xs[one]) / count);
      speedY[one] = 0.8 * (speedY[one] + (rate * pushY[one]) / total - (0.1 * ys[one]) / count);
      xs[one] += speedX[one];
      ys[one] += speedY[one];
    }
  }
  return [xs, ys].map((values) => {
    const low = Math.min(...values),
      extent = Math.max(...values) - low;
    return Array.from(values, (value) => (extent ? (value - low) / extent : 0.5));
  });
}

// Move bubbles { x, y, r } apart until `gap` lies between them, within the frame.
function spread(bubbles, gap, width, height) {
  for (let pass = 0; pass < 80; pass++) {
    bubbles.forEach((one, place) => {
      for (let earlier = 0; earlier < place; earlier++) {
        const other = bubbles[earlier],
          dx = one.x - other.x || 0.01,
          dy = one.y - other.y,
          least = one.r + other.r + gap;
        if (dx * dx + dy * dy >= least * least) continue;
        const move = (least / Math.hypot(dx, dy) - 1) / 2;
        one.x += move * dx;
        one.y += move * dy;
        other.x -= move * dx;
        other.y -= move * dy;
      }
    });
    for (const bubble of bubbles) {
      bubble.x = Math.min(Math.max(bubble.x, bubble.r), width - bubble.r);
      bubble.y = Math.min(Math.max(bubble.y, bubble.r), height - bubble.r - 18);
    }
  }
}
