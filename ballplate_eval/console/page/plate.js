// The plate from above: x points right and y up. A click is a target, and a drag draws a path.

const TRAIL_S = 3, DRAG_PX = 10, ROOM = 1.04;
const plate = $("plate");
let line = null, preview = null, pointer = null, frameAsked = false;

function drawPlate() {
  frameAsked = false;
  const { edge, reach, radius, colour } = rig.constants, { context, width } = blank(plate);
  const scale = width / (2 * ROOM * edge), at = ([x, y]) => [width / 2 + scale * x, width / 2 - scale * y];
  const square = (half) => [[-1, -1], [1, -1], [1, 1], [-1, 1], [-1, -1]].map(([x, y]) => at([half * x, half * y]));
  const disc = (centre, size, fill) => {
    context.beginPath();
    context.arc(...at(centre), size, 0, 2 * Math.PI);
    context.fillStyle = fill;
    context.fill();
  };
  context.fillStyle = theme.plate;
  context.fillRect(...at([-edge, edge]), 2 * scale * edge, 2 * scale * edge);
  stroke(context, square(edge), theme.faint, 2);
  stroke(context, square(reach), theme.line, 1, [4, 6]);
  stroke(context, [at([-reach, 0]), at([reach, 0]), null, at([0, -reach]), at([0, reach])], theme.line, 1);
  Object.assign(context, { fillStyle: theme.faint, font: "12px system-ui", textAlign: "center" });
  context.fillText("+x", ...at([(edge + reach) / 2, -4 / scale]));
  context.fillText("+y", ...at([0, (edge + reach) / 2 - 4 / scale]));
  stroke(context, (rig.status.path ?? []).map(at), theme.accent, 2);
  if (preview) {
    stroke(context, preview.points.map(at), theme.good, 3, [7, 6]);
    disc(preview.points[0], 5, theme.good);
  } else if (line) {
    stroke(context, line.map(at), theme.good, 2);
  }
  const recent = rig.samples.filter((sample) => sample[0] > rig.now - TRAIL_S), last = recent.at(-1);
  stroke(context, recent.map(([, x, y]) => (x === null ? null : at([x, y]))), `rgb(${colour} / 45%)`.replaceAll(",", " "), 3);
  const fresh = last && last[0] > rig.now - 0.5;
  if (fresh && last[1] !== null) {
    disc([last[1], last[2]], scale * radius, `rgb(${colour})`);
  } else {
    Object.assign(context, { fillStyle: theme.faint, font: "16px system-ui" });
    context.fillText("The ball is not seen", ...at([0, reach / 2]));
  }
  if (fresh && last[3] !== null) disc([last[3], last[4]], 4, theme.accent);
  plate.dataset.frames = Number(plate.dataset.frames ?? 0) + 1;
}

function redraw() {
  if (frameAsked || !rig.constants) return;
  frameAsked = true;
  requestAnimationFrame(drawPlate);
}

function place(event) {
  const box = plate.getBoundingClientRect(), size = (2 * ROOM * rig.constants.edge) / box.width;
  const [x, y] = [event.clientX - box.left - box.width / 2, box.top + box.height / 2 - event.clientY];
  return [x * size, y * size].map((each) => Number(each.toFixed(4)));
}

function askForPreview() {
  if (line && !pointer) send({ do: "preview", line, speed_m_s: Number($("speed").value) });
}

function showPreview(shown) {
  preview = shown;
  $("drawn").hidden = !shown;
  $("hint").hidden = Boolean(shown);
  if (shown) $("drawn-words").textContent = `${shown.loop ? "A loop of" : "Once, in"} ${shown.seconds.toFixed(0)} s`;
  else line = null;
  redraw();
}

plate.onpointerdown = (event) => {
  if (!rig.online || pointer || event.button) return;
  plate.setPointerCapture(event.pointerId);
  pointer = { id: event.pointerId, x: event.clientX, y: event.clientY, start: place(event), dragged: false };
};
plate.onpointermove = (event) => {
  if (pointer?.id !== event.pointerId) return;
  if (!pointer.dragged && Math.hypot(event.clientX - pointer.x, event.clientY - pointer.y) > DRAG_PX) {
    showPreview(null);
    pointer.dragged = true;
    line = [pointer.start];
  }
  if (pointer.dragged && line.length < 10000) line.push(place(event));
  redraw();
};
plate.onpointerup = (event) => {
  if (pointer?.id !== event.pointerId) return;
  const { dragged, start } = pointer;
  pointer = null;
  if (dragged) askForPreview();
  else send({ do: "hold", at: start });
};
plate.onpointercancel = () => {
  pointer = null;
  showPreview(null);
};
$("discard").onclick = () => showPreview(null);
$("run").onclick = () => send({ do: "run_drawing", line, speed_m_s: Number($("speed").value) });

on("frame", redraw);
on("online", plate.onpointercancel);
on("reply", (reply) => {
  if (pointer) return;
  if (reply.preview && line) showPreview(reply.preview);
  else if (reply.done === "run_drawing" || (reply.error && !preview)) showPreview(null);
});
