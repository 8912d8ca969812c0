"use strict";
const { column, file, model } = document.querySelector("main").dataset;
const cards = [...document.querySelectorAll("section")];
const field = (card, name) => card.querySelector(`[name=${name}]`);
const text = (card, name) => field(card, name).value.trim();
const shortcuts = () => [...document.querySelectorAll("[data-shortcut]")];
const storageKey = (card, name) => `morphbench/${model}/${column}/${card.dataset.key}/${name}`;
let current = 0;
let unsaved = false;

function select(index) {
  cards[current].classList.remove("current");
  current = Math.max(0, Math.min(cards.length - 1, index));
  cards[current].classList.add("current");
  cards[current].scrollIntoView({ block: "nearest" });
}

// A label that the user typed gets the next free digit as its key.
function offer(label) {
  const digit = document.querySelector("#own").children.length + 1;
  if (!label || digit > 9 || shortcuts().some((button) => button.value === label)) return;
  const button = Object.assign(document.createElement("button"), { value: label });
  button.dataset.shortcut = digit;
  button.append(Object.assign(document.createElement("kbd"), { textContent: digit }), ` ${label}`);
  document.querySelector("#own").append(button);
}

function refresh() {
  const done = cards.filter((card) => card.classList.toggle("done", text(card, "label") !== ""));
  document.querySelector("#progress").textContent = `${done.length} of ${cards.length} labelled`;
}

function remember(card) {
  unsaved = true;
  refresh();
  for (const name of ["label", "notes"]) localStorage.setItem(storageKey(card, name), text(card, name));
}

function setLabel(label) {
  const card = cards[current];
  field(card, "label").value = label;
  if (label) select(current + 1);
  remember(card);
}

function save() {
  // The apostrophe keeps a spreadsheet from running the text as a formula; morphbench removes it.
  const cell = (value) => `"${value.replace(/^[=+\-@]/, "'$&").replaceAll('"', '""')}"`;
  const rows = cards.map((card) => [card.dataset.key, text(card, "label"), text(card, "notes"), model].map(cell));
  const csv = [[column, "label", "notes", "model"], ...rows].join("\n") + "\n";
  const href = URL.createObjectURL(new Blob(["\ufeff", csv], { type: "text/csv" }));
  Object.assign(document.createElement("a"), { href, download: file }).click();
  unsaved = false;
}

function nextWithoutLabel() {
  const next = [...cards.slice(current + 1), ...cards].find((card) => !text(card, "label"));
  if (next) select(cards.indexOf(next));
}

const actions = {
  j: () => select(current + 1),
  k: () => select(current - 1),
  u: nextWithoutLabel,
  o: () => field(cards[current], "label").select(),
  n: () => field(cards[current], "notes").focus(),
  x: () => setLabel(""),
  w: save,
};
Object.assign(actions, { arrowdown: actions.j, arrowright: actions.j, arrowup: actions.k, arrowleft: actions.k });

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  const key = event.key.toLowerCase();
  if (event.target.matches("input")) {
    if (key === "enter" || key === "escape") event.target.blur();
    if (key === "enter" && event.target.name === "label") select(current + 1);
    return;
  }
  const shortcut = shortcuts().find((button) => button.dataset.shortcut === key);
  if (!shortcut && !Object.hasOwn(actions, key)) return;
  event.preventDefault();
  if (shortcut) setLabel(shortcut.value);
  else actions[key]();
});
document.querySelector("header").addEventListener("click", (event) => {
  const button = event.target.closest("button");
  if (button?.id === "save") save();
  else if (button) setLabel(button.value);
});
window.addEventListener("beforeunload", (event) => unsaved && event.preventDefault());
cards.forEach((card, index) => {
  for (const type of ["click", "focusin"]) card.addEventListener(type, () => select(index));
  card.addEventListener("input", () => remember(card));
  card.addEventListener("change", () => offer(text(card, "label")));
});
select(0);
refresh();

// Last, so that the page still works in a browser that forbids storage.
for (const card of cards) {
  for (const name of ["label", "notes"]) field(card, name).value = localStorage.getItem(storageKey(card, name)) ?? "";
  offer(text(card, "label"));
}
refresh();
