// A line chart that stretches to its box, with its scale written beside it.
import { fill, h, svg } from "../ui/dom.js";

/**
 * @typedef {object} Line
 * @property {(number | undefined)[]} values The line has a gap where one is missing.
 * @property {string} kind
 * @property {number} [base] The area down to it is filled.
 */

/**
 * @param {object} chart
 * @param {string} chart.label What the chart shows, for screen readers.
 * @param {Line[]} chart.lines
 * @param {[number, number]} chart.range
 * @param {[string, string]} [chart.ends] Words for the bottom and the top of the scale.
 * @param {number} [chart.span] The final index, for lines that are still growing.
 * @param {(index: number) => void} [chart.onPick]
 */
export function lineChart({ label, lines, range: [low, high], ends, span = lines[0].values.length - 1, onPick }) {
  /** @param {number} index */
  const x = (index) => ((100 * index) / Math.max(1, span)).toFixed(2);
  /** @param {number} value */
  const y = (value) => (100 - (100 * (value - low)) / Math.max(1e-9, high - low)).toFixed(2);
  const curves = svg("g");
  /** @param {Line} line */
  function curve({ values, kind, base }) {
    let [line, area, from] = ["", "", 0];
    values.forEach((value, index) => {
      if (value === undefined) return;
      if (values[index - 1] === undefined) from = index;
      const step = `${from === index ? "M" : "L"}${x(index)} ${y(value)}`;
      line += step;
      area += values[index + 1] === undefined ? `${step}V${y(base ?? low)}H${x(from)}Z` : step;
    });
    if (!line) return [];
    const filled = base !== undefined && svg("path", { class: `chart-area ${kind}`, d: area });
    return [filled, svg("path", { class: `chart-line ${kind}`, d: line })];
  }
  const redraw = () => fill(curves, lines.flatMap(curve));
  redraw();
  const cursor = svg("path", { class: "chart-cursor" });
  const plot = svg(
    "svg",
    { viewBox: "0 0 100 100", preserveAspectRatio: "none", role: "img", "aria-label": label },
    svg("path", { class: "chart-grid", d: "M0 0H100M0 50H100M0 100H100" }),
    curves,
    cursor,
  );
  if (onPick) {
    plot.classList.add("pickable");
    plot.addEventListener("click", (event) => {
      const box = plot.getBoundingClientRect();
      onPick(Math.round(((event.clientX - box.left) / box.width) * span));
    });
  }
  const [bottom, top] = ends ?? [low, high];
  const scale = h("div", { class: "chart-scale", "aria-hidden": "true" }, h("span", {}, top), h("span", {}, bottom));
  return {
    root: h("div", { class: "chart" }, scale, plot),
    /** For lines whose values have grown. */
    redraw,
    /** @param {number} index */
    setCursor: (index) => cursor.setAttribute("d", `M${x(index)} 0V100`),
  };
}
