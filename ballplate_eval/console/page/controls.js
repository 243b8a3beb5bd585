// The buttons, sliders and lists. Whatever comes from the rig is set as text.

const FIRST_KEYS = ["gravity_scale", "camera_latency_s", "delay_s", "lag_s", "noise_m", "dome_m"];
const KINDS = { twin: "Simulation", real: "Real arm", unknown: "No rig" };
const QUESTIONS = {
  enable: ["The real arm will start to tilt the plate. Is the cell clear?", "Enable the arm"],
  home: ["The real arm will move straight to its home pose, and knows of no obstacle. Is the way clear?", "Move the arm home"],
};
const LEARNT = [["latency_s", "Latency", 1000, " ms", 0], ["delay_s", "Delay", 1000, " ms", 0], ["lag_s", "Lag", 1000, " ms", 0], ["gain", "Gain", 1, " m/s²", 1]];
let asked = null, messageTimer = 0, touched = { input: null, ms: 0 };

// The arm

function ask(action) {
  asked = action;
  $("confirm").hidden = !action;
  if (!action) return;
  [$("question").textContent, $("confirmed").textContent] = QUESTIONS[action];
  $("cancel").focus();
}

function stop() {
  ask(null);
  send({ do: "stop" });
}

function updateEnabled() {
  const { state, trial, parameters = {} } = rig.status, idle = ["ready", "waiting", "stopped"].includes(state);
  const free = rig.online && !trial?.running;
  $("enable").disabled = $("home").disabled = !(rig.online && idle);
  $("path").disabled = !(free && parameters.reference_node);
  $("choice").disabled = $("trial").disabled = !(free && parameters.residual_node);
  $("physics").disabled = $("pick").disabled = !free;
  if ($("enable").disabled) ask(null);
}

// Stop acts as soon as it is touched. Space must not also press whichever button has the focus.
$("stop").onpointerdown = stop;
$("stop").onclick = (event) => event.detail || stop();
for (const name of ["keydown", "keyup"]) {
  addEventListener(name, (event) => {
    if (event.key !== " " && event.key !== "Escape") return;
    event.preventDefault();
    if (name === "keydown" && !event.repeat) stop();
  }, true);
}
for (const action of ["enable", "home"]) {
  $(action).onclick = () => (rig.status.kind === "twin" ? send({ do: action }) : ask(action));
}
$("cancel").onclick = () => ask(null);
$("confirmed").onclick = () => {
  send({ do: asked, confirmed: true });
  ask(null);
};
for (const name of ["online", "state", "trial", "parameters"]) on(name, updateEnabled);
on("state", (state) => ($("words").dataset.state = state));
on("words", (words) => ($("words").textContent = words));
on("kind", (kind) => {
  $("kind").textContent = KINDS[kind];
  document.title = `${KINDS[kind]} · ballplate`;
  $("twin").hidden = kind !== "twin";
});
on("reply", ({ error, note }) => {
  if (!error && !note) return;
  Object.assign($("message"), { hidden: false, textContent: error ?? note, className: error ? "error" : "" });
  clearTimeout(messageTimer);
  messageTimer = setTimeout(() => ($("message").hidden = true), 8000);
  if (error) showParameters(rig.status.parameters, true);
});

// Sliders act when they are let go. The rig's own values do not move one that is being held.

function slider(input, format, act) {
  input.show = (value) => {
    input.value = value;
    input.nextElementSibling.value = format(Number(value));
  };
  input.oninput = () => {
    touched = { input, ms: performance.now() };
    input.show(input.value);
  };
  input.onchange = () => act(Number(input.value));
  input.show(input.value);
}

function showParameters({ reference_node: path, residual_node: choice, twin_node: physics } = {}, refused = false) {
  const show = (input, value) => {
    if (refused || touched.input !== input || performance.now() - touched.ms > 1500) input.show(value);
  };
  for (const button of $("shapes").children) {
    const centred = button.value !== "hold" || path?.target.every((each) => each === 0);
    button.ariaPressed = button.value === path?.shape && centred;
  }
  for (const button of $("controllers").children) button.ariaPressed = button.value === choice?.controller;
  if (path) show($("size"), path.size_m);
  if (choice) show($("scale"), choice.scale);
  if (path?.speed_m_s && !preview) show($("speed"), path.speed_m_s.toFixed(2));
  for (const [key, value] of Object.entries(physics ?? {})) show($(key), value);
}

// The path and the controller

function follow(shape) {
  if (shape === "hold") return send({ do: "hold", at: [0, 0] });
  send({ do: "follow", shape, size_m: Number($("size").value), speed_m_s: Number($("speed").value) });
}

function followAgain() {
  const shape = rig.status.parameters.reference_node.shape;
  if (["circle", "square", "figure8"].includes(shape)) follow(shape);
}

for (const button of $("shapes").children) button.onclick = () => follow(button.value);
slider($("size"), (value) => `${Math.round(1000 * value)} mm`, followAgain);
slider($("speed"), (value) => `${Math.round(100 * value)} cm/s`, () => (preview ? askForPreview() : followAgain()));
slider($("scale"), (value) => `${Math.round(100 * value)} %`, (scale) => send({ do: "choose", scale }));
on("parameters", (parameters) => showParameters(parameters));
on("controllers", (names) => {
  const choose = (controller) => () => send({ do: "choose", controller });
  $("controllers").replaceChildren(...names.map((name) => element("button", { value: name, onclick: choose(name) }, name)));
  const box = (value) => element("input", { type: "checkbox", value, checked: ["pid", "residual"].includes(value) });
  $("entrants").replaceChildren(...names.map((name) => element("label", {}, box(name), name)));
  showParameters(rig.status.parameters);
});

function showScores() {
  const { scores = [], running } = rig.status, worst = Math.max(1e-4, ...scores.map(([, error]) => error));
  $("scores").replaceChildren(...scores.map(([name, error, seconds]) => {
    const bar = element("i", { style: `width: ${(100 * error) / worst}%` });
    const cells = [name, bar, `${(1000 * error).toFixed(1)} mm`, `${seconds} s`];
    return element("tr", { className: name === running ? "now" : "" }, ...cells.map((cell) => element("td", {}, cell)));
  }));
}

on("scores", showScores);
on("running", showScores);
on("learnt", (learnt) => {
  $("learnt").replaceChildren(...LEARNT.map(([key, label, factor, unit, digits]) => {
    const text = key in learnt ? (factor * learnt[key]).toFixed(digits) + unit : "–";
    return element("div", {}, element("dt", {}, label), element("dd", {}, text));
  }));
});
on("checks", (checks) => {
  $("checks").replaceChildren(...checks.map(({ name, passed, text }) =>
    element("li", { className: passed ? "" : "failed" }, element("b", {}, name), element("span", {}, text))));
});

// The camera

function setPicking(picking) {
  $("camera").classList.toggle("picking", picking);
  Object.assign($("pick"), { ariaPressed: picking, textContent: picking ? "Now click the ball" : "Set the ball's colour" });
}

$("pick").onclick = () => setPicking($("pick").ariaPressed !== "true");
$("camera").onclick = (event) => {
  if ($("pick").ariaPressed !== "true") return;
  const box = $("camera").getBoundingClientRect();
  send({ do: "colour", at: [(event.clientX - box.left) / box.width, (event.clientY - box.top) / box.height] });
  setPicking(false);
};
on("picture", (jpeg) => {
  $("camera").hidden = $("pick").hidden = !jpeg.size;
  $("no-camera").hidden = Boolean(jpeg.size);
  if (!jpeg.size || document.hidden) return;
  URL.revokeObjectURL($("camera").src);
  $("camera").src = URL.createObjectURL(jpeg);
});

// The twin

for (const action of ["push", "new_ball"]) $(action).onclick = () => send({ do: action });
on("constants", ({ namespace, reach, camera, keys }) => {
  $("namespace").textContent = namespace;
  $("size").max = reach;
  $("no-camera").textContent = camera ? "No picture comes. The check below says why." : "This rig runs on positions, with no camera.";
  const row = (key) => {
    const { low, high, hint } = keys[key], input = element("input", { id: key, type: "range", min: low, max: high, step: "any" });
    const label = element("label", { className: "slider", title: hint }, key, input, element("output"));
    const short = (value) => Number(value.toPrecision(2));
    slider(input, short, (value) => send({ do: "physics", values: { [key]: short(value) } }));
    return label;
  };
  $("first-keys").replaceChildren(...FIRST_KEYS.map(row));
  $("more-keys").replaceChildren(...Object.keys(keys).filter((key) => !FIRST_KEYS.includes(key)).map(row));
});

// A trial

$("start-trial").onclick = () => send({
  do: "trial",
  controllers: [...$("entrants").querySelectorAll(":checked")].map((box) => box.value),
  episodes: Number($("episodes").value),
  seconds: Number($("seconds").value),
  reference: $("reference").value,
});
$("cancel-trial").onclick = () => send({ do: "cancel_trial" });
on("trial", ({ running, lines, reports }) => {
  $("cancel-trial").hidden = !running;
  $("trial-lines").textContent = lines.join("\n");
  $("reports").replaceChildren(...reports.map((name) =>
    element("a", { href: `report/${name}${location.search}`, target: "_blank" }, `Report of ${name}`)));
});
