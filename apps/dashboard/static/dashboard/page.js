// What every page does: loading its slower parts, keeping up to date, and keyboard shortcuts.

const POLL_MS = 3000;
const SLOW_PARTS_MS = 5 * 60_000;
const loading = new WeakMap();

/** Fill `element` with a part of a page. A later call for the same element wins. */
export async function load(element, url) {
  loading.get(element)?.abort();
  const controller = new AbortController();
  loading.set(element, controller);
  element.setAttribute("aria-busy", "true");
  try {
    const response = await fetch(url, { signal: controller.signal });
    if (response.redirected) return location.reload(); // The session has ended.
    if (!response.ok) throw new Error(response.statusText);
    element.innerHTML = await response.text();
  } catch {
    if (controller.signal.aborted) return;
    element.innerHTML = '<p class="error" role="alert">This part did not load. <button>Try again</button></p>';
    element.querySelector("button").onclick = () => load(element, url);
  }
  element.removeAttribute("aria-busy");
}

let refreshing;

/** Fetch this page again and swap in the parts marked `data-part`. A later call wins. It rejects if that fails. */
export async function refresh({ gently = false } = {}) {
  refreshing?.abort();
  refreshing = new AbortController();
  const response = await fetch(location.href, { signal: refreshing.signal, headers: { "X-Parts-Only": "1" } });
  if (response.redirected) return location.reload();
  if (!response.ok) throw new Error(response.statusText);
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
  for (const part of document.querySelectorAll("[data-part]")) {
    const replacement = fresh.getElementById(part.id);
    if (replacement && !replacement.isEqualNode(part) && !(gently && isInUse(part))) swap(part, replacement);
  }
}

function isInUse(part) {
  const selection = getSelection();
  return part.querySelector("input:focus, :active") || (!selection.isCollapsed && selection.containsNode(part, true));
}

/** The keyboard's focus stays on the same link or button. */
function swap(part, replacement) {
  const name = (element) => element.id || element.getAttribute("href");
  const focused = part.contains(document.activeElement) && name(document.activeElement);
  part.replaceWith(replacement);
  [...replacement.querySelectorAll("a, button")].find((one) => name(one) === focused)?.focus({ preventScroll: true });
}

/** Ask for the data's version while the tab is in view, and refresh when it changes. */
async function stayLive(status) {
  const title = () => document.querySelector("h1").textContent;
  let version = status.dataset.version;
  let loaded = { at: Date.now(), title: title() };
  for (;;) {
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
    if (document.hidden) continue;
    try {
      const response = await fetch(status.dataset.url);
      if (response.redirected) return location.reload();
      if (!response.ok) throw new Error(response.statusText);
      const newest = await response.text();
      if (newest !== version) await refresh({ gently: true });
      version = newest;
      // The title names the period.
      if (loaded.title !== title() || Date.now() - loaded.at > SLOW_PARTS_MS) {
        loaded = { at: Date.now(), title: title() };
        loadSlowParts();
      }
      show(status, "Live", "ok");
    } catch {
      show(status, "Not connected", "warn");
    }
  }
}

function show(status, text, style) {
  // A screen reader announces each write, even of the same words.
  if (status.textContent !== text) Object.assign(status, { textContent: text, className: `chip ${style}` });
}

function loadSlowParts() {
  for (const element of document.querySelectorAll("[data-load]")) load(element, element.dataset.load);
}

loadSlowParts();
document.querySelectorAll("#live").forEach(stayLive);

addEventListener("keydown", (event) => {
  const command = event.ctrlKey || event.metaKey;
  if (event.key === "Enter" && command && event.target.matches("textarea")) {
    event.target.form.requestSubmit();
  } else if (event.key === "/" && !command && !event.target.matches("input, textarea, select")) {
    const box = [...document.querySelectorAll("[type=search]")].findLast((input) => input.offsetParent);
    if (box) {
      event.preventDefault();
      box.focus();
    }
  }
});
