"use strict";

const items = [...document.querySelectorAll("#queue li")];
let current = 0;
// Answers go one after another, so that a correction cannot overtake what it corrects.
let saving = Promise.resolve();
let unsaved = 0;

function mark(index) {
  current = Math.max(0, Math.min(index, items.length - 1));
  items.forEach((item, i) => item.classList.toggle("current", i === current));
}

// A click or the Tab key moves the focus, and the keys follow it.
items.forEach((item, index) => item.addEventListener("focusin", () => mark(index)));

function select(index) {
  mark(index);
  items[current].focus({ preventScroll: true });
  items[current].scrollIntoView({ block: "nearest" });
}

async function save(item, button) {
  const output = item.querySelector("output");
  try {
    const body = new FormData(button.form, button);
    // A redirect is the login page, not a success.
    const reply = await fetch(location.pathname, { method: "POST", body, redirect: "error" });
    if (!reply.ok) throw new Error((await reply.json().catch(() => ({}))).error ?? `Error ${reply.status}.`);
    item.querySelectorAll("button").forEach((other) => other.setAttribute("aria-pressed", other === button));
    item.classList.remove("failed");
    output.value = "Saved";
  } catch (error) {
    item.classList.add("failed");
    output.value = `Not saved. ${error instanceof TypeError ? "You are offline or logged out." : error.message}`;
    output.scrollIntoView({ block: "nearest" });
  }
  unsaved -= 1;
}

items.forEach((item, index) =>
  item.addEventListener("submit", (event) => {
    event.preventDefault();
    unsaved += 1;
    saving = saving.then(() => save(item, event.submitter));
    if (index + 1 < items.length) return select(index + 1);
    // Past the last item no key labels anything, so typing ahead cannot overwrite an answer.
    current = items.length;
    item.classList.remove("current");
    document.getElementById("next").focus();
  }),
);

document.addEventListener("keydown", (event) => {
  if (!items.length || event.ctrlKey || event.metaKey || event.altKey || event.target.matches("input")) return;
  const key = event.key.toLowerCase();
  if (key === "j") select(current + 1);
  else if (key === "k") select(current - 1);
  else if (key === "n") saving.then(() => document.getElementById("next").click());
  else if (/^[1-5s]$/.test(key) && !event.repeat && items[current]) {
    // A text that was scrolled out of sight is brought back, and not labelled unseen.
    const { top, bottom } = items[current].getBoundingClientRect();
    if (bottom < 0 || top > innerHeight) select(current);
    else items[current].querySelector(`[data-key="${key}"]`).click();
  }
});

addEventListener("beforeunload", (event) => unsaved && event.preventDefault());
if (items.length) select(0);
