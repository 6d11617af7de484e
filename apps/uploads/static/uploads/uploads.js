"use strict";
const content = document.getElementById("id_content");
if (content) {
  const showItsOptions = () => {
    for (const input of document.querySelectorAll("[data-only-for]")) {
      input.closest(".form-row").hidden = !input.dataset.onlyFor.split(" ").includes(content.value);
    }
  };
  content.addEventListener("change", showItsOptions);
  showItsOptions();
}

// The server refuses a file that is too large as well, but only with a bare error page.
document.querySelector("[data-max-bytes]")?.addEventListener("change", ({ target }) => {
  const tooLarge = target.files[0]?.size > Number(target.dataset.maxBytes);
  target.setCustomValidity(tooLarge ? "This file is too large. Compress it, or import it from the command line." : "");
  target.reportValidity();
});
