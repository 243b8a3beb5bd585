// The socket. Nothing is queued: a command is sent at once, or never.

const $ = (id) => document.getElementById(id);
const SILENT_MS = 600, HISTORY_S = 30;
const events = new EventTarget();
const on = (name, handler) => events.addEventListener(name, (event) => handler(event.detail));
const emit = (name, detail) => events.dispatchEvent(new CustomEvent(name, { detail }));

// A sample is [time, x, y, target x, target y, tilt x, tilt y, error].
const rig = { constants: null, status: {}, samples: [], now: 0, online: false };
let socket = null, heardMs = performance.now(), connectedMs = 0;

function connect() {
  const scheme = location.protocol === "https:" ? "wss" : "ws";
  const own = new WebSocket(`${scheme}://${location.host}/socket${location.search}`);
  socket?.close();
  socket = own;
  connectedMs = performance.now();
  own.onmessage = ({ data }) => own === socket && receive(data);
  own.onclose = () => own === socket && setOnline(false);
}

function receive(data) {
  if (data instanceof Blob) return emit("picture", data);
  const message = JSON.parse(data);
  if (message.constants) {
    rig.samples = [];
    rig.constants = message.constants;
    emit("constants", rig.constants);
  } else if (message.samples) {
    heardMs = performance.now();
    rig.now = message.now;
    rig.samples.push(...message.samples);
    while (rig.samples[0]?.[0] < rig.now - HISTORY_S) rig.samples.shift();
    Object.assign(rig.status, message.status);
    setOnline(true);
    for (const [key, value] of Object.entries(message.status ?? {})) emit(key, value);
    emit("frame");
  } else {
    emit("reply", message);
  }
}

function setOnline(online) {
  $("offline").hidden = online;
  document.body.classList.toggle("offline", !online);
  if (online === rig.online) return;
  rig.online = online;
  emit("online", online);
}

function send(command) {
  const live = socket.readyState === WebSocket.OPEN && performance.now() - heardMs < SILENT_MS;
  if (live) socket.send(JSON.stringify({ ...command, seen: rig.now }));
  else emit("reply", { error: "There is no connection, so that was not sent." });
}

setInterval(() => {
  if (performance.now() - heardMs < SILENT_MS) return;
  setOnline(false);
  if (performance.now() - connectedMs > 2000) connect();
}, 100);
connect();

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// A canvas's context, cleared, and in CSS pixels.
function blank(canvas) {
  const { clientWidth: width, clientHeight: height } = canvas, ratio = Math.min(devicePixelRatio, 2);
  const size = [Math.round(width * ratio), Math.round(height * ratio)];
  if (canvas.width !== size[0] || canvas.height !== size[1]) [canvas.width, canvas.height] = size;
  const context = canvas.getContext("2d");
  context.setTransform(ratio, 0, 0, ratio, 0, 0);
  context.clearRect(0, 0, width, height);
  context.lineJoin = context.lineCap = "round";
  return { context, width, height };
}

// A line through points, with a gap at each null.
function stroke(context, points, colour, width, dashes = []) {
  context.beginPath();
  let down = false;
  for (const point of points) {
    if (point) context[down ? "lineTo" : "moveTo"](...point);
    down = Boolean(point);
  }
  Object.assign(context, { strokeStyle: colour, lineWidth: width });
  context.setLineDash(dashes);
  context.stroke();
}

const theme = {};
on("kind", (kind) => {
  document.documentElement.dataset.kind = kind;
  const style = getComputedStyle(document.documentElement);
  for (const name of ["plate", "line", "faint", "accent", "second", "good"]) {
    theme[name] = style.getPropertyValue(`--${name}`);
  }
});
