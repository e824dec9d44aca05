// The chart of IDs a second, worked out from the counters in each status.

import { byId, legendItem, setChildren, setText, shape } from "./dom.js";
import { compact, whole } from "./format.js";

const kinds = { snowflake: "Snowflake", segment: "Segment" };
const [shortestSpan, longestSpan, spanUnit] = [30, 600, 10]; // seconds; the chart widens as it fills
const margin = { left: 44, top: 8, bottom: 22 };

let previous = null;
let points = [];

export function addSample(status) {
  const elapsed = previous ? status.uptime_seconds - previous.uptime_seconds : 0;
  if (elapsed >= 0 && elapsed < 0.5 && previous) return;
  const shown = Object.keys(kinds).filter((kind) => status[kind]);
  const added = shown.map((kind) => Number(BigInt(status[kind].issued) - BigInt(previous?.[kind]?.issued ?? 0)));
  if (elapsed > 0 && added.every((n) => n >= 0)) {
    points.push({ at: status.uptime_seconds, rates: added.map((n) => n / elapsed) });
    points = points.filter((point) => status.uptime_seconds - point.at <= longestSpan);
  } else {
    points = []; // the first sample, or the server has restarted
  }
  previous = status;

  const rates = points.at(-1)?.rates;
  setText(byId("rate"), rates ? whole(Math.round(rates.reduce((a, b) => a + b))) : "–");
  setChildren(byId("rate-legend"), shown.map((kind, i) => legendItem(kind, kinds[kind], rates ? compact(rates[i]) : "–")));
  draw(shown, status.uptime_seconds);
}

// gridSpacing returns a round number of which four reach the peak.
function gridSpacing(peak) {
  const power = 10 ** Math.floor(Math.log10(Math.max(peak / 4, 1)));
  return [1, 2, 2.5, 3, 4, 5, 6, 8, 10].map((n) => n * power).find((spacing) => 4 * spacing >= peak);
}

function draw(shown, now) {
  const chart = byId("chart");
  const { width, height } = chart.getBoundingClientRect();
  const span = Math.max(shortestSpan, Math.ceil((now - (points[0]?.at ?? now)) / spanUnit) * spanUnit);
  const peak = Math.max(0, ...points.flatMap((point) => point.rates));
  const spacing = gridSpacing(peak);
  const x = (age) => width - (age / span) * (width - margin.left);
  const y = (rate) => height - margin.bottom - (rate / (4 * spacing)) * (height - margin.bottom - margin.top);
  const label = (text, atX, atY, anchor) => shape("text", { x: atX, y: atY, "text-anchor": anchor }, text);
  const ago = (seconds) => (seconds % 60 ? `${seconds} s ago` : `${seconds / 60} min ago`);

  const parts = [0, 1, 2, 3, 4].flatMap((i) => [
    shape("line", { x1: margin.left, x2: width, y1: y(i * spacing), y2: y(i * spacing) }),
    label(compact(i * spacing), margin.left - 8, y(i * spacing) + 4, "end"),
  ]);
  parts.push(label(ago(span), x(span), height - 3, "start"), label(ago(span / 2), x(span / 2), height - 3, "middle"), label("now", width, height - 3, "end"));
  if (peak === 0) {
    const advice = points.length ? `No IDs in this time. Try GET /v1/${shown[0] === "segment" ? "segment/KEY" : "snowflake"}` : "Measuring…";
    parts.push(label(advice, x(span / 2), y(2.4 * spacing), "middle"));
  } else {
    shown.forEach((kind, i) => {
      const line = points.map((point) => `${x(now - point.at)},${y(point.rates[i])}`).join(" ");
      parts.push(
        shape("polygon", { class: kind, points: `${x(now - points[0].at)},${y(0)} ${line} ${width},${y(0)}` }),
        shape("polyline", { class: kind, points: line }),
      );
    });
  }
  chart.replaceChildren(...parts);
}
