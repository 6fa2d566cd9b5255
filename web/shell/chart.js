// A line chart that stretches to its box, with its scale written beside it.
import { fill, h, svg } from "../ui/dom.js";

/** @typedef {{values: number[], kind: string, base?: number}} Line With `base`, the area down to it is filled. */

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
    if (!values.length) return [];
    const d = `M${values.map((value, index) => `${x(index)} ${y(value)}`).join("L")}`;
    const area = base !== undefined && svg("path", { class: `chart-area ${kind}`, d: `${d}V${y(base)}H0Z` });
    return [area, svg("path", { class: `chart-line ${kind}`, d })];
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
