// Keeps each [data-panel] filled with what the server renders for the fields named in its data-send.
"use strict";
const root = document.getElementById("workbench");
const field = (name) => root.querySelector(`[name="${name}"]`);

class Panel {
  constructor(element) {
    this.element = element;
    this.names = (element.dataset.send ?? "").split(" ").filter(Boolean);
    this.note("Loading…");
    root.addEventListener("input", ({ target }) => {
      if (this.names.includes(target.name)) this.schedule(Number(element.dataset.delay ?? 200));
    });
    // A preview is drawn against the stored series, so it waits for a rescoring to end.
    const first = document.getElementById(element.dataset.after);
    if (first) {
      this.note("Shown once the version is in the series.");
      first.addEventListener("settled", () => this.load(), { once: true });
    } else {
      this.load();
    }
  }

  note(text) {
    this.element.replaceChildren(Object.assign(document.createElement("p"), { className: "quiet", textContent: text }));
  }

  schedule(delay) {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.load(), delay);
  }

  // One request at a time: typing cannot pile up work on the server, nor replies arrive out of order.
  async load() {
    this.stale = this.busy;
    if (this.busy) return;
    this.busy = true;
    this.element.setAttribute("aria-busy", "true");
    const body = new URLSearchParams(this.names.filter(field).map((name) => [name, field(name).value]));
    const headers = { "X-CSRFToken": root.dataset.token };
    try {
      const response = await fetch(this.element.dataset.panel, { method: "POST", body, headers });
      if (response.redirected || !response.ok) throw new Error(response.redirected ? "you are logged out" : response.status);
      const html = await response.text();
      if (!this.stale) this.fill(html);
    } catch (error) {
      this.note(`This could not be loaded (${error.message}). Reload the page to try again.`);
    }
    this.busy = false;
    this.element.removeAttribute("aria-busy");
    if (this.stale) this.load();
  }

  fill(html) {
    const focused = this.element.contains(document.activeElement) && document.activeElement.name;
    this.element.innerHTML = html;
    if (this.names.includes(focused)) field(focused)?.focus();
    const again = this.element.querySelector("[data-again]");
    if (again) this.schedule(Number(again.dataset.again));
    else this.element.dispatchEvent(new Event("settled"));
  }
}

function set(name, value) {
  field(name).value = value;
  field(name).dispatchEvent(new Event("input", { bubbles: true }));
}

for (const slider of root.querySelectorAll("[data-mirror]")) {
  const input = field(slider.dataset.mirror);
  const follow = () => (slider.value = input.value || 0);
  follow();
  input.addEventListener("input", follow);
  slider.addEventListener("input", () => set(input.name, slider.value));
}

root.addEventListener("click", (event) => {
  const { dataset, value } = event.target;
  if (dataset.set) set(dataset.set, value);
  if (dataset.confirm && !confirm(dataset.confirm)) event.preventDefault();
});

// Changing a suggestion's valence ticks it.
root.addEventListener("input", ({ target }) => {
  if (target.name?.startsWith("valence:")) target.closest("tr").querySelector("[type=checkbox]").checked = true;
});

// The sentence follows the editor from page to page.
const sentence = field("sentence");
if (sentence) {
  sentence.value ||= sessionStorage.getItem("lexicon-sentence") ?? "";
  sentence.addEventListener("input", () => sessionStorage.setItem("lexicon-sentence", sentence.value));
}

for (const element of root.querySelectorAll("[data-panel]")) new Panel(element);
