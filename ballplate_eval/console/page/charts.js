// Error and tilt over the last half minute.

const CHART_MS = 200, LEFT = 34, TOP = 20;
let chartedMs = 0;

// Each series is a label, a colour, and its place in a sample. Values are shown in thousandths.
function chart(canvas, series, signed, least) {
  const { context, width, height } = blank(canvas);
  const largest = Math.max(least, ...series.flatMap(([, , index]) => rig.samples.map((each) => 1000 * Math.abs(each[index]))));
  const decade = 10 ** Math.floor(Math.log10(largest)), top = decade * [1, 2, 5, 10].find((step) => step * decade >= largest);
  const bottom = signed ? -top : 0, y = (value) => height - 7 - ((value - bottom) / (top - bottom)) * (height - TOP - 7);
  const x = (time) => width - ((rig.now - time) / HISTORY_S) * (width - LEFT);
  Object.assign(context, { fillStyle: theme.faint, font: "11px system-ui", textAlign: "right" });
  for (const value of [bottom, (top + bottom) / 2, top]) {
    stroke(context, [[LEFT, y(value)], [width, y(value)]], theme.line, 1);
    context.fillText(value, LEFT - 5, y(value) + 4);
  }
  let left = LEFT;
  context.textAlign = "left";
  for (const [label, colour, index] of series) {
    stroke(context, rig.samples.map((each) => (each[index] === null ? null : [x(each[0]), y(1000 * each[index])])), colour, 1.3);
    context.fillStyle = colour;
    context.fillText(label, left, 12);
    left += context.measureText(label).width + 12;
  }
}

on("frame", () => {
  if (document.hidden || performance.now() - chartedMs < CHART_MS) return;
  chartedMs = performance.now();
  chart($("error"), [["Error, mm", theme.accent, 7]], false, 10);
  chart($("tilt"), [["Tilt x, mrad", theme.accent, 5], ["Tilt y, mrad", theme.second, 6]], true, 20);
});
