// The two tabs, and the live savings. The server renders the savings and escapes every name.

import { patch } from "./patch.js";

const POLL_MS = 2000;
const byId = (id) => document.getElementById(id);
let shown = null;
let latest = 0;
let timer;

function showTab() {
  const playground = location.hash === "#playground";
  byId("playground").hidden = !playground;
  byId("savings").hidden = byId("controls").hidden = playground;
  byId("problem").hidden = byId("bad-price").hidden = true;
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent = String((link.hash === "#playground") === playground);
  }
  refresh();
}

const choices = () => ({ since: byId("since").value, price: byId("price").value.trim() });

// The choices are kept in the address, so that a reload or a bookmark has them too.
function restoreChoices() {
  const query = new URLSearchParams(location.search);
  const periods = [...byId("since").options].map((option) => option.value);
  if (periods.includes(query.get("since"))) byId("since").value = query.get("since");
  byId("price").value = query.get("price") ?? "";
}

function chosen() {
  history.replaceState(null, "", `?${new URLSearchParams(choices())}${location.hash}`);
  refresh();
}

async function load(query) {
  try {
    const response = await fetch(`savings?${new URLSearchParams(query)}`);
    return { ok: response.ok, refused: response.status === 400, text: await response.text() };
  } catch {
    return { ok: false, text: "The dashboard has stopped. Start it again with: gcf-proxy dashboard" };
  }
}

function say(id, message) {
  byId(id).hidden = !message;
  // A screen reader would repeat an alert each time that it is set.
  if (byId(id).textContent !== message) byId(id).textContent = message;
}

function show(html) {
  if (html === shown) return;
  const template = document.createElement("template");
  template.innerHTML = shown = html;
  patch(byId("savings"), template.content);
}

async function refresh() {
  const turn = ++latest;
  clearTimeout(timer);
  if (document.hidden || byId("savings").hidden) return;
  const priced = await load(choices());
  const { ok, text } = priced.refused ? await load({ ...choices(), price: "" }) : priced;
  if (turn !== latest) return;
  if (ok) show(text);
  say("problem", ok ? "" : text);
  say("bad-price", priced.refused ? priced.text : "");
  byId("price").ariaInvalid = String(Boolean(priced.refused));
  byId("live").textContent = ok ? "Live" : "Not updating";
  byId("live").classList.toggle("on", ok);
  timer = setTimeout(refresh, POLL_MS);
}

byId("since").addEventListener("change", chosen);
byId("price").addEventListener("input", chosen);
document.addEventListener("visibilitychange", refresh);
window.addEventListener("hashchange", showTab);
restoreChoices();
showTab();
