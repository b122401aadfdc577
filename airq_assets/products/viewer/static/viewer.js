// Names come from users' files, so they only ever enter the page as textContent.
import { drawChart } from "./chart.js";

const FRAME_MS = 500;
const $ = id => document.getElementById(id);
const span = text => Object.assign(document.createElement("span"), { textContent: text });

async function get(path) {
  const response = await fetch(path);
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

addEventListener("unhandledrejection", ({ reason }) => {
  $("problem").textContent = reason instanceof TypeError ? "airq view has stopped. Start it again." : reason.message;
  $("problem").hidden = false;
  stop();
});

const about = await get("about");
const map = L.map("map", { preferCanvas: true, zoomSnap: 0.25, minZoom: 2, maxZoom: 15, fadeAnimation: false });
const monitors = L.layerGroup().addTo(map);
const pin = L.circleMarker([0, 0], { radius: 10, color: "#ff6a00", weight: 3, fill: false, interactive: false });
const asked = new URLSearchParams(location.hash.slice(1));
const state = {
  pollutant: Object.keys(about.pollutants).find(name => name === asked.get("pollutant")) ?? Object.keys(about.pollutants)[0],
  day: null,
  layer: "estimate",
  place: null,
  series: null,
  playing: null,
};
const pollutant = () => about.pollutants[state.pollutant];
const base = () => `${state.pollutant}/${state.day}`;
let shownTiles = null, latest = 0;

// Shows the first day on or after the one wanted. The old picture stays until the new one is whole.
async function show(wanted = state.day) {
  const { days, bounds: [west, south, east, north] } = pollutant();
  state.day = days.find(day => day >= wanted) ?? days.at(-1);
  Object.assign($("date"), { min: days[0], max: days.at(-1) });
  if ($("date").value !== state.day) $("date").value = state.day;
  Object.assign($("slider"), { max: days.length - 1, value: days.indexOf(state.day) });
  history.replaceState(null, "", `#pollutant=${state.pollutant}&day=${state.day}`);

  const turn = ++latest;
  const tiles = L.tileLayer(`${base()}/tiles/${state.layer}/{z}/{x}/{y}.png`, {
    tileSize: 512, zoomOffset: -1, noWrap: true, bounds: [[south, west], [north, east]], opacity: 0,
  }).addTo(map);
  const loaded = new Promise(done => (tiles.isLoading() ? tiles.once("load", done) : done()));
  try {
    const [day] = await Promise.all([get(`${base()}/day`), loaded]);
    if (turn !== latest) return;
    shownTiles?.remove();
    shownTiles = tiles.setOpacity(1);
    $("problem").hidden = true;
    showLegend(day);
    showMonitors(day.monitors);
  } finally {
    if (tiles !== shownTiles) tiles.remove();
  }
  await showPlace();
}

function showLegend(day) {
  const { label, scales, hasReport } = pollutant();
  const { ticks, colours } = scales[state.layer];
  $("legend-title").textContent = `${label}, ${state.layer === "estimate" ? "daily mean" : "width of 90% interval"} (µg/m³)`;
  $("ramp").style.background = `linear-gradient(to right, ${colours})`;
  $("ticks").replaceChildren(...ticks.map((tick, n) => span(n < ticks.length - 1 ? tick : `${tick}+`)));
  $("status").textContent = [state.day, day.status, `model ${day.model}`, day.lacked && day.lacked !== "nothing" && `lacked ${day.lacked}`].filter(Boolean).join(" · ");
  Object.assign($("report"), { href: `reports/${state.pollutant}`, hidden: !hasReport });
}

function showMonitors(rows) {
  const { ticks, colours } = pollutant().scales.estimate;
  const shade = value => Math.max(0, Math.min(Math.floor(value / ticks.at(-1) * colours.length), colours.length - 1));
  monitors.clearLayers();
  for (const row of rows) {
    // A reading has no place on the scale of widths.
    const n = shade(row.value), isReading = state.layer === "estimate";
    const isDark = isReading && n < 0.6 * colours.length;
    L.circleMarker([row.latitude, row.longitude], { fillColor: isReading ? colours[n] : "#fff", color: isDark ? "#fff" : "#1d2733", fillOpacity: 1 })
      .bindTooltip(() => span(`${row.station_id}${row.type === "unknown" ? "" : ` (${row.type})`}: ${row.value.toFixed(1)} µg/m³`))
      .addTo(monitors);
  }
  sizeMonitors();
}

// A dense network's dots would hide the towns that they stand in.
function sizeMonitors() {
  const inView = monitors.getLayers().filter(dot => map.getBounds().contains(dot.getLatLng())).length;
  const radius = Math.max(2, Math.min(6, Math.sqrt(map.getSize().x * map.getSize().y / (120 * inView + 1))));
  monitors.eachLayer(dot => dot.setStyle({ radius, weight: radius / 4 }));
}

async function showPlace() {
  const { place } = state, name = state.pollutant;
  if (!place) return;
  const { series } = state;
  if (!(series?.place === place && series.name === name && series.rows.some(row => row.day === state.day))) {
    const rows = await get(`${base()}/series?latitude=${place.lat}&longitude=${place.lng}`);
    if (place !== state.place || name !== state.pollutant) return;
    state.series = { place, name, rows };
  }
  const today = state.series.rows.find(row => row.day === state.day);
  const degrees = (value, sides) => `${Math.abs(value).toFixed(3)}°${sides[+(value < 0)]}`;
  $("place-name").textContent = `${pollutant().label} at ${degrees(place.lat, "NS")}, ${degrees(place.lng, "EW")}`;
  $("place-value").textContent = !today ? "This place is outside the maps."
    : `${today.day}: ${today.estimate.toFixed(1)} µg/m³ (${today.lower.toFixed(1)} to ${today.upper.toFixed(1)})`
      + (today.supported ? "" : ". Unlike any monitor’s site, so take care.");
  drawChart($("chart"), state.series.rows, today);
  if (!$("place").hidden) return;
  $("place").hidden = false;
  // On a phone the chart takes room from the map.
  map.invalidateSize().panInside(place, { padding: [30, 30] });
}

function stop() {
  state.playing = null;
  $("play").textContent = "Play";
}

async function play() {
  const run = (state.playing = {});
  $("play").textContent = "Pause";
  while (state.playing === run) {
    const { days } = pollutant();
    await Promise.all([show(days[(days.indexOf(state.day) + 1) % days.length]), new Promise(done => setTimeout(done, FRAME_MS))]);
  }
}

document.title = `${about.name}${about.simulated ? " (simulated)" : ""} · airq`;
$("name").textContent = $("name").title = about.name;
$("simulated").hidden = !about.simulated;
$("pollutant").append(...Object.entries(about.pollutants).map(([name, { label }]) => new Option(label, name, false, name === state.pollutant)));
$("pollutant").onchange = ({ target }) => { state.pollutant = target.value; show(); };
$("uncertainty").onchange = ({ target }) => { state.layer = target.checked ? "width" : "estimate"; show(); };
$("date").onchange = ({ target }) => { if (target.validity.valid) show(target.value); };
$("slider").oninput = ({ target }) => show(pollutant().days[target.value]);
$("play").onclick = () => (state.playing ? stop() : play());
$("close").onclick = () => { state.place = null; $("place").hidden = true; pin.remove(); map.invalidateSize(); };
map.on("click", ({ latlng }) => { state.place = latlng; pin.setLatLng(latlng).addTo(map); showPlace(); });
map.on("moveend", sizeMonitors);
map.attributionControl.setPrefix("Leaflet");
L.control.scale({ imperial: false, position: "bottomright" }).addTo(map);

const [west, south, east, north] = pollutant().bounds;
map.fitBounds([[south, west], [north, east]], { padding: [8, 8] });
await show(asked.get("day") ?? pollutant().days.at(-1));
map.invalidateSize();
