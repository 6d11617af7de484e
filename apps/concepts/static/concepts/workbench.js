// The server renders every part of the workbench. This sends what the admin does and swaps in the parts that come back.
const byId = (id) => document.getElementById(id);
const bench = byId("workbench");
const token = bench.querySelector("[name=csrfmiddlewaretoken]").value;
const status = () => byId("status").firstElementChild.dataset;
const undos = [];

async function send(action, fields, method) {
  const data = new URLSearchParams(fields);
  const response = await (method === "POST"
    ? fetch(action, { method, body: data, headers: { "X-CSRFToken": token } })
    : fetch(`${action}?${data}`));
  const reply = await response.json().catch(() => ({ error: "That did not work. Reload the page; you may be logged out." }));
  if (reply.error) throw new Error(reply.error);
  return reply;
}

function complain(error) {
  byId("error").textContent = error?.message ?? "";
  byId("error").hidden = !error;
}

function show({ parts }) {
  for (const [id, html] of Object.entries(parts)) if (byId(id)) byId(id).innerHTML = html;
  if (!byId("publish")) return;
  byId("publish").disabled = byId("discard").disabled = status().unpublished === "0";
  byId("undo").disabled = !undos.length;
}

// Of several looks at one thing, only the last is shown, whichever answer comes first.
const looks = {};
function look(action, fields = {}, { method = "GET", after = 0 } = {}) {
  clearTimeout(looks[action]);
  const mine = (looks[action] = setTimeout(() => {
    send(action, fields, method).then((reply) => looks[action] === mine && show(reply), complain);
  }, after));
}

// Edits go one at a time, in the order they were made.
let edits = Promise.resolve();
function edit(action, fields, done = (reply) => Object.keys(reply.undo).length && undos.push(reply.undo)) {
  edits = edits
    .then(async () => {
      const reply = await send(action, typeof fields === "function" ? fields() : fields, "POST");
      const area = document.activeElement.closest("#offers, .chips[id]");
      done(reply);
      complain(null);
      show(reply);
      area?.querySelector("button")?.focus({ preventScroll: true });
      if (byId("text").value) tryText();
    })
    .catch(complain);
}

const tryText = () => look("score", { text: byId("text").value }, { method: "POST", after: 120 });
const showHistory = () => look("history", { coin: byId("coin").value });

let wasBuilding = "building" in status();
function watch() {
  const building = "building" in status();
  // Queued with the edits, so that an older status never overwrites a newer one.
  if (building) edits = edits.then(() => send("status").then(show)).catch(complain);
  else if (wasBuilding) showHistory();
  wasBuilding = building;
  edits.then(() => setTimeout(watch, 1000));
}

bench.addEventListener("click", ({ target, detail }) => {
  // After the first click of a double one, another word has moved under the pointer.
  if (detail > 1 && target.matches("[data-file]")) return;
  const { file, restore } = target.dataset;
  const week = target.closest("[data-week]");
  if (file !== undefined) {
    const chip = target.closest("[data-term]");
    const chips = chip ? [chip] : [...target.closest(".cluster").querySelectorAll("[data-term]")];
    edit("file", { filings: JSON.stringify(Object.fromEntries(chips.map((one) => [one.dataset.term, file]))) });
  } else if (restore) {
    edit("restore", { number: restore });
  } else if (target.id === "discard") {
    edit("discard", {});
  } else if (target.id === "undo") {
    edit("file", () => ({ filings: JSON.stringify(undos.at(-1) ?? {}) }), () => undos.pop());
  } else if (week) {
    look("week", { coin: byId("coin").value, start: week.dataset.week });
  }
});

bench.addEventListener("submit", (event) => {
  event.preventDefault();
  const form = event.target;
  if (form.id === "publishing") {
    edit("publish", { note: form.elements.note.value }, () => {
      form.reset();
      wasBuilding = true;
    });
  } else {
    const typed = form.elements.typed.value;
    edit("file", { typed, side: form.dataset.side }, (reply) => {
      if (Object.keys(reply.undo).length) undos.push(reply.undo);
      if (form.elements.typed.value === typed) form.reset();
    });
  }
});

bench.addEventListener("input", ({ target }) => {
  if (target.id === "text") tryText();
  else if (target.name === "typed") look("complete", { typed: target.value }, { after: 100 });
});

byId("coin").addEventListener("change", ({ target }) => {
  const link = new URL(byId("causality").href);
  if (target.value === "MARKET") link.searchParams.delete("coin");
  else link.searchParams.set("coin", target.value);
  byId("causality").href = link;
  showHistory();
});

for (const name of ["mouseover", "focusin"]) {
  bench.addEventListener(name, ({ target }) => {
    const term = target.closest("[data-term]")?.dataset.term;
    if (term) look("examples", { term }, { after: 250 });
  });
}

if (bench.matches(".read-only")) for (const button of bench.querySelectorAll("[data-file]")) button.disabled = true;
show({ parts: {} });
watch();
